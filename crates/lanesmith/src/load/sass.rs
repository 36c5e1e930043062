//! NVIDIA SASS, from a listing or through NVIDIA's tools.

use lanesmith_diag::{Diagnostic, Source};
use lanesmith_ir::{Module, Snippet};
use lanesmith_macros::Guest;

use super::{Input, Kind, LoadOptions, macros};
use crate::{Result, nvidia};

pub fn load(
    mut inputs: Vec<Input>,
    kind: Kind,
    options: &LoadOptions,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Box<dyn Module>> {
    let input = inputs.remove(0);
    let source = if kind == Kind::Sass {
        text(input, options, warnings)?
    } else {
        let disassemble = || nvidia::listing(&input, kind, options, warnings).map(String::into_bytes);
        let listing = options.snapshot.get(format!("listing {}", input.name), disassemble)?;
        Source::decode(format!("{} (disassembled)", input.name), listing)?
    };
    Ok(Box::new(lanesmith_sass::load(source, options.target.as_deref())?))
}

/// A listing as it is, or SASS written directly with its macros expanded.
fn text(input: Input, options: &LoadOptions, warnings: &mut Vec<Diagnostic>) -> Result<Source> {
    let source = Source::decode(&input.name, &input.bytes[..])?;
    if lanesmith_sass::is_listing(source.text()) {
        Ok(source)
    } else {
        macros::expand(input, Guest::Sass, options, warnings)
    }
}

pub fn snippet(target: &str, code: &str) -> Result<Box<dyn Snippet>> {
    Ok(Box::new(lanesmith_sass::snippet(target, Source::new("<code>", code))?))
}
