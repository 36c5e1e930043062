//! Diagnostics as data, and the source text that they point into.
//!
//! Internal to lanesmith: this crate has no stable interface.

mod diagnostic;
mod source;

pub use diagnostic::{Diagnostic, Label, Place, Severity};
pub use source::Source;
