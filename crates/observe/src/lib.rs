//! Observers of a launch, each written once over the IR, for every instruction set.
//!
//! Internal to lanesmith: this crate has no stable interface.

pub mod check;
pub mod see;
mod several;

pub use several::Several;
