//! A streaming macro assembler in the dialect of CLRX and GNU as, which knows no instruction set.
//!
//! An [`Assembler`] reads each statement once. It handles labels, symbols, data, conditions, macros and loops itself,
//! and hands instructions and other directives to a [`Target`]. A value that is not known yet becomes a
//! [`Fixup`], which is applied as soon as its last symbol is defined. Positions are a few integers until a message
//! is shown.
//!
//! [`expand`] puts the same macros in front of a language that has a parser of its own.
//!
//! Internal to lanesmith: this crate has no stable interface.

mod assembler;
mod cursor;
mod directives;
mod error;
mod expr;
mod float;
mod guest;
mod input;
mod names;
mod options;
mod report;
mod scan;
mod scopes;
mod section;
mod symbols;
mod target;
mod transcript;

pub use assembler::Assembler;
pub use cursor::{Cursor, Span, Word};
pub use error::{Error, Result};
pub use expr::{Deferred, Expr, Value};
pub use guest::{Expansion, Guest, expand};
pub use input::{Includes, Input, Site, SourceMap};
pub use options::{Limits, Options, constant};
pub use report::Messages;
pub use section::{Holds, Labels, Section, SectionId};
pub use symbols::{Binding, Register, SymbolInfo};
pub use target::{Field, Fixup, Half, Query, Relocation, Target};
pub use transcript::{Entry, Transcript};
