//! The AMD GCN instruction set, from GCN 1.0 to 1.5.1, in CLRX's syntax.
//!
//! ```text
//! text --parse--> Inst --encode--> bytes --decode--> Inst --print--> text
//! ```
//!
//! Internal to lanesmith: this crate has no stable interface.

mod decode;
mod encode;
mod fixup;
mod flaw;
mod float;
mod gpu;
mod host;
mod inst;
mod layout;
mod listing;
mod modifiers;
mod names;
mod operand;
mod parse;
mod plain;
mod print;
pub mod regvar;
mod row;
mod starts;
mod table;
mod usage;

pub use decode::{DecodeError, decode};
pub use encode::{Code, NOP};
pub use fixup::Fixup;
pub use gpu::{Generation, Gpu, Target};
pub use host::{Host, Need, Problem, Register, Reported, Value};
pub use inst::{Counters, Form, Inst, Slot};
pub use listing::{Listing, ListingOptions};
pub use modifiers::{Modifier, Modifiers, Sdwa, Select, Shuffle, Unused};
pub use operand::{InlineFloat, Operand, Regs, Special, sreg};
pub use parse::{Parsed, Parser, Position, VariableUse, is_mnemonic, is_register_name, register_elsewhere};
pub use plain::{assemble_line, exact_text};
pub use row::{Encoding, Row, Traits, Type};
pub use table::rows;
pub use usage::RegisterUse;
