//! Assembling and disassembling.

use std::path::PathBuf;

use lanesmith::Assembler;
use pyo3::prelude::*;

use crate::raise;

/// Gives the binary, the warnings, and what the source printed.
#[pyfunction]
pub fn assemble(
    py: Python,
    name: &str,
    source: Vec<u8>,
    target: Option<String>,
    format: Option<String>,
    defines: Vec<String>,
    include_dirs: Vec<PathBuf>,
) -> PyResult<(Vec<u8>, Vec<String>, String)> {
    let mut assembler = target.into_iter().fold(Assembler::new(), Assembler::target);
    assembler = format.into_iter().fold(assembler, Assembler::format);
    assembler = defines.iter().fold(assembler, |assembler, definition| assembler.define(definition));
    assembler = include_dirs.into_iter().fold(assembler, Assembler::include_dir);
    let binary = py.detach(|| assembler.assemble(name, source)).map_err(raise)?;
    Ok((binary.bytes().to_vec(), crate::texts(binary.warnings()), binary.printed().to_owned()))
}
