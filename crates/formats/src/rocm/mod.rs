//! ROCm code objects: versions 2 and 3 as clrxasm writes them, and versions 2 to 6 as compilers do.

mod metadata;
mod read;
mod tree;
mod write;
mod yaml;

pub use metadata::{ACCESSES, ADDRESS_SPACES, HsaArg, Printf, QUALIFIERS, VALUE_KINDS, VALUE_TYPES, ValueKind};
pub(crate) use read::{describe, load, read};
pub(crate) use write::{addresses, write};

const NOTE_YAML: u32 = 10;
const NOTE_TARGET: u32 = 11;
const NOTE_MESSAGE_PACK: u32 = 32;

/// The ELF flags of a gfx1010, which clrxasm gives to version 3 objects for every device.
pub(crate) const DEFAULT_V3_FLAGS: u32 = 0x33;
