//! Numbers as people write and read them: `f16x2:1.5,4.5` in, and `f16x2(1.5, 4.5)` out.
//!
//! Internal to lanesmith: this crate has no stable interface.

mod format;
mod scalar;

pub use format::{Format, hex, parse_bits};
pub use scalar::{Scalar, parse_integer};
