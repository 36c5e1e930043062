//! The grammar that all instructions share: `@guard OPCODE.MODIFIER... operand, ...`.

mod cursor;
mod expression;
mod number;
mod operand;

pub use cursor::{Cursor, is_name_byte};
pub use expression::{Symbols, evaluate};
pub use number::{Real, integer, real};
pub use operand::{Bracket, Kind, Operand};
use smallvec::SmallVec;

use crate::error::{Result, Span};

/// One instruction.
#[derive(Debug)]
pub struct Statement<'a> {
    pub guard: Option<Operand<'a>>,
    pub opcode: &'a str,
    pub modifiers: SmallVec<[&'a str; 6]>,
    /// The opcode with its modifiers.
    pub mnemonic: Span,
    pub operands: Vec<Operand<'a>>,
}

impl<'a> Statement<'a> {
    /// Reads as far as the operands, whose grammar is unknown for instructions that are not implemented.
    pub fn head(cursor: &mut Cursor<'a>) -> Result<Self> {
        let guard = if cursor.eat('@') { Some(Operand::parse(cursor)?) } else { None };
        let start = cursor.skip_space();
        let opcode = cursor.take_while(|byte| is_name_byte(byte) && byte != b'.');
        let mut modifiers = SmallVec::new();
        while let Some(modifier) = cursor.suffix() {
            modifiers.push(modifier);
        }
        if opcode.is_empty() && modifiers.is_empty() {
            return Err(cursor.expected("an instruction"));
        }
        Ok(Self { guard, opcode, modifiers, mnemonic: cursor.since(start), operands: Vec::with_capacity(7) })
    }

    pub fn read_operands(&mut self, cursor: &mut Cursor<'a>) -> Result<()> {
        // An indirect jump has only a space between its register and its offset.
        let needs_commas = !matches!(self.opcode, "BRX" | "BRXU" | "RET" | "CALL");
        // Its operands name scoreboards, in a grammar of their own.
        let has_operands = self.opcode != "DEPBAR";
        while has_operands && !cursor.is_done() {
            if !self.operands.is_empty() && !cursor.eat(',') && needs_commas {
                return Err(cursor.expected("`,` or `;`"));
            }
            self.operands.push(Operand::parse(cursor)?);
        }
        Ok(())
    }
}
