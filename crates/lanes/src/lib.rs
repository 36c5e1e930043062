//! All of the engine's arithmetic. An [`Op`] is a pure, total function from 32-bit words to 32-bit words; it knows
//! nothing of registers, masks or instruction sets, and its result never depends on the host.
//!
//! Each operation is one function of elements. [`Op::eval`] applies it to one lane, and a [`Kernel`] to a whole wave,
//! in a loop that is compiled for each [`Level`].
//!
//! Internal to lanesmith: this crate has no stable interface.

mod approximate;
mod catalog;
mod combine;
mod exact;
pub mod float;
mod kernel;
mod layout;
mod mode;
mod op;
mod row;
pub mod series;
mod shortcut;
pub mod special;

pub use exact::Exact;
pub use kernel::{Kernel, Operands};
pub use lanesmith_element::{Bf16, F16, F32, F64, Format, Level, NanRule, Policy, Round};
pub use mode::with_ieee_mode;
pub use op::*;
pub use row::{ROW, Row};
