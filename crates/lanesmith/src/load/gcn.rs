//! AMD GCN, from source or from a binary.

use lanesmith_diag::Diagnostic;
use lanesmith_ir::{Module, Snippet};

use super::{Input, Kind, LoadOptions};
use crate::{Error, Result};

pub fn load(
    _inputs: Vec<Input>,
    kind: Kind,
    _options: &LoadOptions,
    _warnings: &mut Vec<Diagnostic>,
) -> Result<Box<dyn Module>> {
    Err(Error::new(format!("{kind} cannot be loaded")))
}

pub fn snippet(_target: &str, _code: &str) -> Result<Box<dyn Snippet>> {
    Err(Error::new("this target cannot be evaluated"))
}
