//! NVIDIA's SASS, from the text that `cuobjdump` and `nvdisasm` print or that people write.
//!
//! - `listing` finds a file's sections, symbols and instructions, without looking inside the instructions.
//! - `syntax` splits one instruction into modifiers and operands, the same way for every opcode.
//! - `lift` gives each opcode its meaning. It is the validator too: an instruction is legal if its lifter takes every
//!   modifier and operand, so nothing can be accepted and then ignored.
//! - `launch` lays out the constant banks and the variables, as NVIDIA's driver would.
//!
//! Internal to lanesmith: this crate has no stable interface.

mod error;
mod launch;
mod lift;
mod listing;
mod module;
mod program;
mod register;
mod snippet;
mod survey;
mod syntax;
mod target;

pub use listing::is_listing;
pub use module::{SassModule, load, validate};
pub use snippet::{SassSnippet, snippet};
pub use target::same_chip;
