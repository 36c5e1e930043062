//! All of the engine's arithmetic. An [`Op`] is a pure, total function from 32-bit words to 32-bit words; it knows
//! nothing of registers, masks or instruction sets, and its result never depends on the host.
//!
//! Internal to lanesmith: this crate has no stable interface.

mod op;

pub use op::*;
