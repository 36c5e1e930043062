//! The AMD GCN instruction set, from GCN 1.0 to 1.5.1, in CLRX's syntax.
//!
//! ```text
//! text --parse--> Inst --encode--> bytes --decode--> Inst --print--> text
//! ```
//!
//! Internal to lanesmith: this crate has no stable interface.

mod gpu;
mod host;
mod inst;
mod modifiers;
mod operand;
mod row;

pub use gpu::{Generation, Gpu, Target};
pub use host::{Host, Need, Problem, Register, Reported, Value};
pub use inst::{Counters, Form, Inst, Slot};
pub use modifiers::{Modifier, Modifiers, Sdwa, Select, Shuffle, Unused};
pub use operand::{InlineFloat, Operand, Regs, Special, sreg};
pub use row::{Encoding, Row, Traits, Type};
