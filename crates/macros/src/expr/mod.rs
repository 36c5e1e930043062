//! Expressions: parsed to postfix operations, folded as they are read, and kept if a symbol is missing.

mod eval;
mod formula;
mod operators;
mod parse;
mod pending;

use crate::symbols::SymbolId;
use crate::{Assembler, Cursor, Error, Labels, Result, SectionId};
use operators::{Binary, Unary};
pub(crate) use parse::Scratch;
use parse::Unknown;
pub(crate) use pending::{Pending, PendingId, Ready, Waiters};

/// A number, or a place in a section.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    /// The number, or the offset in the section.
    pub number: u64,
    /// [`SectionId::ABSOLUTE`] for a number.
    pub section: SectionId,
}

impl Value {
    /// A plain number.
    #[inline]
    pub fn absolute(number: u64) -> Self {
        Self { number, section: SectionId::ABSOLUTE }
    }

    /// The number, or an error if this is a place.
    #[inline]
    pub fn to_number(self) -> Result<u64> {
        if self.section == SectionId::ABSOLUTE { Ok(self.number) } else { Err(not_a_number()) }
    }
}

#[cold]
fn not_a_number() -> Error {
    Error::new("expected a number, found a place in a section").help("the difference of two labels is a number")
}

/// An expression that was read.
#[derive(Clone, Copy, Debug)]
pub enum Expr {
    /// It has a value already.
    Known(Value),
    /// It gets one later.
    Deferred(Deferred),
}

/// An expression without a value yet. Pass it to [`Assembler::defer`] before the statement ends, or drop it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deferred(PendingId);

/// One step of an expression in postfix order.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Op {
    Known(u64, SectionId),
    Symbol(SymbolId),
    /// The result of another expression.
    Pending(PendingId),
    Unary(Unary),
    Binary(Binary),
    Choice,
}

impl Assembler {
    /// Reads an expression that may use symbols that are defined later.
    #[inline]
    pub fn expression(&mut self, args: &mut Cursor) -> Result<Expr> {
        let start = args.position();
        match self.parse(args, Unknown::Wait)? {
            Some(number) => Ok(Expr::Known(Value::absolute(number))),
            None => self.evaluate_or_keep(args.span_from(start)),
        }
    }

    /// Reads an expression that must have a value now.
    #[inline]
    pub fn value(&mut self, args: &mut Cursor) -> Result<Value> {
        let start = args.position();
        match self.parse(args, Unknown::Refuse)? {
            Some(number) => Ok(Value::absolute(number)),
            None => self.evaluate_now(args.span_from(start)),
        }
    }

    /// Reads an expression that must be a number now.
    #[inline]
    pub fn number(&mut self, args: &mut Cursor) -> Result<u64> {
        let start = args.position();
        self.value(args)?.to_number().map_err(|error| error.at(args.span_from(start)))
    }

    /// Reads a number, and warns if it does not fit in `bits` bits, as signed or as unsigned.
    pub fn number_of_width(&mut self, args: &mut Cursor, bits: u32) -> Result<u64> {
        let start = args.position();
        let number = self.number(args)?;
        if let Some(warning) = truncation(number, bits) {
            self.warn(warning.at(args.span_from(start)));
        }
        Ok(number)
    }

    /// A value as an operand: a label in a section of absolute labels is a number.
    #[inline]
    fn operand(&self, number: u64, section: SectionId) -> Op {
        let absolute = section == SectionId::ABSOLUTE || self.section(section).labels == Labels::Absolute;
        Op::Known(number, if absolute { SectionId::ABSOLUTE } else { section })
    }
}

/// The warning for a number that does not fit in `bits` bits, as signed or as unsigned.
#[inline]
pub(crate) fn truncation(number: u64, bits: u32) -> Option<Error> {
    let fits = bits == 0 || bits >= 64 || (-1i128 << (bits - 1)..1 << bits).contains(&i128::from(number as i64));
    (!fits).then(|| Error::new(format!("the value {number:#x} is truncated to {:#x}", number & !(u64::MAX << bits))))
}
