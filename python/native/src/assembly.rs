//! Assembling and disassembling.

use std::path::PathBuf;

use lanesmith::{Assembler, Disassembler};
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

#[pyfunction]
pub fn disassemble(
    py: Python,
    name: &str,
    binary: Vec<u8>,
    target: Option<String>,
    raw: bool,
    wave32: bool,
    exact: bool,
) -> PyResult<String> {
    let mut disassembler = target.into_iter().fold(Disassembler::new(), Disassembler::target);
    disassembler = if raw { disassembler.raw() } else { disassembler };
    disassembler = if wave32 { disassembler.wave32() } else { disassembler };
    disassembler = if exact { disassembler.exact() } else { disassembler };
    py.detach(|| disassembler.disassemble(name, binary)).map_err(raise)
}
