//! The GCN front end: what each instruction means (`semantics`), and the state in which a kernel starts (`launch`).
//!
//! Internal to lanesmith: this crate has no stable interface.

mod code;
mod launch;
mod mode;
mod module;
mod registers;
mod semantics;
mod snippet;

pub use code::Places;
pub use module::GcnModule;
pub use semantics::refusal;
pub use snippet::GcnSnippet;
