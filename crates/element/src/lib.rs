//! Arithmetic on single numbers, shared by the engine's kernels and the SIMD library. The functions have no branch
//! that depends on data and are always inlined, so a loop over one becomes vector code at each [`Level`].
//!
//! Internal to lanesmith: this crate has no stable interface.

#![no_std]

#[cfg(feature = "std")]
extern crate std;

pub mod float;
mod format;
pub mod half;
pub mod int;
mod level;
mod policy;

pub use format::{Bf16, F16, F32, F64, Format};
pub use int::Integer;
pub use level::{Level, Routine};
pub use policy::{NanRule, Policy, Round};
