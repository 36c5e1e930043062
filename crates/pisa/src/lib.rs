//! Intel's PISA, version 0.1: parses, validates, links and lifts it.
//!
//! Text passes through `syntax` (its shape), `check` (its names, and each instruction against the table in `forms`)
//! and `link`, which leave a `model::Image`. For a launch, `plan` gives the code, registers and variables their
//! places, and `lift` says what each instruction does.
//!
//! Internal to lanesmith: this crate has no stable interface.

mod check;
mod executable;
mod forms;
mod lift;
mod link;
mod model;
mod names;
mod plan;
mod problem;
mod statements;
mod syntax;
mod types;

use lanesmith_diag::{Diagnostic, Source};

pub use executable::Executable;
pub use statements::Statements;

/// Checks one module against the specification.
///
/// # Errors
/// Everything that is wrong with it, in order.
pub fn validate(source: Source) -> Result<(), Vec<Diagnostic>> {
    check::modules(vec![source]).map(drop)
}

/// Validates modules and links them.
///
/// # Errors
/// Everything that is wrong with them. An import that nothing defines is an error only for a launch that needs it.
pub fn load(sources: Vec<Source>) -> Result<Executable, Vec<Diagnostic>> {
    let mut image = check::modules(sources)?;
    link::link(&mut image)?;
    Ok(Executable::new(image))
}

/// Validates the statements of a kernel's body, with no module around them.
///
/// # Errors
/// Everything that is wrong with them.
pub fn snippet(source: Source) -> Result<Statements, Vec<Diagnostic>> {
    Statements::new(check::statements(source)?).map_err(|error| vec![error])
}
