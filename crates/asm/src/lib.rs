//! The GCN assembler: the macro assembler, the instruction set and the binary formats, joined.
//!
//! Internal to lanesmith: this crate has no stable interface.

mod assembly;
mod container;
mod directives;
mod disassembly;
mod driver;
mod instruction;
mod listing;
mod regvar;
mod settings;

pub use assembly::{Assembly, Places, assemble};
pub use disassembly::{Disassembly, disassemble, disassemble_exactly};
pub use settings::{CLRX_VERSION, Format, Settings};
