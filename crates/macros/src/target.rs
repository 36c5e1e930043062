//! What the assembler asks of an instruction set and its binary formats.

use crate::{Assembler, Cursor, Register, Result, SectionId, Span, Value};

/// Bytes that are waiting for the value of an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixup {
    /// The section that holds the bytes.
    pub section: SectionId,
    /// Where they start in it.
    pub offset: u64,
    /// How the value is stored.
    pub field: Field,
}

/// How the value of a [`Fixup`] is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// A little-endian integer of this many bytes. Only one of four bytes can become a [`Relocation`].
    Integer(u8),
    /// A kind that [`Target::patch`] knows.
    Custom(u32),
}

/// One half of a 64-bit address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Half {
    /// Written `address`, `address & 0xffffffff` or `address % (1 << 32)`.
    Low,
    /// Written `address >> 32` or `address / (1 << 32)`.
    High,
}

/// A 32-bit word that the loader fills in with half of an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// The section that holds the word.
    pub section: SectionId,
    /// Where the word starts in it.
    pub offset: u64,
    /// Which half goes there.
    pub half: Half,
    /// A place in a section whose labels are [`Relocated`](crate::Labels::Relocated).
    pub address: Value,
}

/// A condition that only the target can decide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    /// `.ifarch NAME`
    Architecture,
    /// `.ifgpu NAME`
    Device,
    /// `.iffmt NAME`
    Format,
    /// `.if64`
    Bits64,
}

/// An instruction set with its binary formats. An error with no place of its own points at the statement.
pub trait Target {
    /// Creates the first section and enters it. [`Assembler::begin`] calls this once, as late as it can, so that
    /// the source may choose a format first.
    fn begin(&mut self, asm: &mut Assembler) -> Result<()>;

    /// Assembles the statement `text`, whose operands follow `mnemonic`.
    fn instruction(&mut self, asm: &mut Assembler, mnemonic: Span, text: &[u8]) -> Result<()>;

    /// Carries out a directive that the assembler lacks, or returns false. `name` is in lower case, with its dot.
    /// The assembler refuses any text that is left over.
    fn directive(&mut self, asm: &mut Assembler, name: &str, args: &mut Cursor) -> Result<bool>;

    /// The names of the target's directives, with their dots.
    fn directives(&self) -> Vec<&'static str>;

    /// Reads the arguments of a condition and decides it.
    fn query(&mut self, query: Query, args: &mut Cursor) -> Result<bool>;

    /// Reads the register in `name = %REGISTER`.
    fn register(&mut self, asm: &mut Assembler, args: &mut Cursor) -> Result<Register>;

    /// Advice on a symbol that was used and never defined.
    fn explain_undefined(&self, _name: &[u8]) -> Option<String> {
        None
    }

    /// Hears that a label was defined at the current position.
    fn label(&mut self, asm: &mut Assembler, name: &[u8]) -> Result<()>;

    /// Fills the zeroed gap before an aligned position in code with instructions that do nothing.
    fn pad(&self, gap: &mut [u8]);

    /// Stores `value` in a [`Field::Custom`] of that `kind`.
    fn patch(&mut self, asm: &mut Assembler, fixup: Fixup, kind: u32, value: Value) -> Result<()>;

    /// Records a relocation, and returns the word that stands in for it.
    fn relocate(&mut self, asm: &mut Assembler, relocation: Relocation) -> Result<u32>;

    /// After the last statement, gives each [`Linked`](crate::Labels::Linked) section its address.
    fn lay_out(&mut self, asm: &mut Assembler) -> Result<()>;
}
