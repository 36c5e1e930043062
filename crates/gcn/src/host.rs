//! What the parser asks of the assembler around it.

use std::ops::Range;

use lanesmith_diag::Severity;

use crate::Operand;

/// An error whose [`Problem`] the host has already.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reported;

/// An error or a warning about a stretch of the text that was parsed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// Whether the statement failed.
    pub severity: Severity,
    /// The bytes at fault.
    pub span: Range<usize>,
    /// The cause.
    pub message: String,
    /// What the user can do about it.
    pub help: Option<String>,
}

/// What an expression is needed as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// A number that is known by now. Anything else is an error.
    Now,
    /// A number, now or later.
    Number,
    /// A place in this section, now or later, as its distance in bytes from the start of this instruction.
    Distance,
}

/// The result of an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// Its value.
    Known(i64),
    /// The host's own handle for an expression that it will work out later.
    Deferred(u32),
}

/// What a register symbol or a register variable stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    /// Registers or an inline constant. A variable's registers are counted from the variable's first.
    pub operand: Operand,
    /// The host's own number for the variable, if it is one or a part of one.
    pub variable: Option<u32>,
}

/// The assembler's symbols, expressions and messages.
pub trait Host {
    /// Reads the longest expression at `text[at..]`, and returns its value and where it ends.
    ///
    /// It ends at whatever cannot continue it, such as `,`, `]`, an unmatched `)` or `:`, or the next word.
    fn expression(&mut self, text: &[u8], at: usize, need: Need) -> Result<(Value, usize), Reported>;

    /// Looks up a register symbol or variable. `name` may hold `::`. A name that is not found is not created.
    fn register(&mut self, name: &[u8]) -> Option<Register>;

    /// Takes an error or a warning.
    fn report(&mut self, problem: Problem);
}
