//! Diagnostics as data, and the source text that they point into.
//!
//! Internal to lanesmith: this crate has no stable interface.

mod diagnostic;
mod render;
mod source;
mod suggest;
pub mod text;

pub use diagnostic::{Diagnostic, Label, Place, Severity};
pub use source::{Origin, Source};
pub use suggest::{closest, did_you_mean};
