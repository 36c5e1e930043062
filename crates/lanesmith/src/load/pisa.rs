//! Intel PISA, from one module or several.

use lanesmith_diag::{Diagnostic, Source};
use lanesmith_ir::{Module, Snippet};
use lanesmith_macros::Guest;

use super::{Input, Kind, LoadOptions, macros};
use crate::Result;

pub fn load(
    inputs: Vec<Input>,
    _kind: Kind,
    options: &LoadOptions,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Box<dyn Module>> {
    let sources = inputs.into_iter().map(|input| macros::expand(input, Guest::Pisa, options, warnings));
    Ok(Box::new(lanesmith_pisa::load(sources.collect::<Result<_>>()?)?))
}

pub fn snippet(code: &str) -> Result<Box<dyn Snippet>> {
    Ok(Box::new(lanesmith_pisa::snippet(Source::decode("<code>", code)?)?))
}
