//! Evaluating expressions that involve places in sections.

use smallvec::SmallVec;

use super::Op;
use super::operators::{Binary, Unary};
use crate::{Error, Half, Labels, Section, SectionId, Value};

/// Why an expression has no value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fault {
    DivisionByZero,
    /// The result depends on where sections are loaded.
    Relative,
}

impl From<Fault> for Error {
    #[cold]
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::DivisionByZero => Error::new("division by zero"),
            Fault::Relative => Error::new("this expression is neither a number nor a place in one section")
                .note("a label is a place; the difference of two labels in one section is a number"),
        }
    }
}

/// A number plus multiples of the unknown addresses of sections.
#[derive(Clone, Default)]
struct Linear {
    number: u64,
    /// Sorted by section. No factor is zero.
    terms: SmallVec<[(SectionId, u64); 1]>,
}

impl Linear {
    fn constant(number: u64) -> Self {
        Self { number, ..Self::default() }
    }

    fn as_number(&self) -> Result<u64, Fault> {
        if self.terms.is_empty() { Ok(self.number) } else { Err(Fault::Relative) }
    }

    fn times(mut self, factor: u64) -> Self {
        self.number = self.number.wrapping_mul(factor);
        self.terms.retain(|term| {
            term.1 = term.1.wrapping_mul(factor);
            term.1 != 0
        });
        self
    }

    fn plus(mut self, other: &Self) -> Self {
        self.number = self.number.wrapping_add(other.number);
        for &(section, factor) in &other.terms {
            match self.terms.binary_search_by_key(&section, |term| term.0) {
                Ok(at) if self.terms[at].1 == factor.wrapping_neg() => drop(self.terms.remove(at)),
                Ok(at) => self.terms[at].1 = self.terms[at].1.wrapping_add(factor),
                Err(at) => self.terms.insert(at, (section, factor)),
            }
        }
        self
    }

    fn unary(self, operator: Unary) -> Result<Self, Fault> {
        Ok(match operator {
            Unary::Negate => self.times(u64::MAX),
            Unary::Invert => Self { number: !self.number, ..self.times(u64::MAX) },
            Unary::Not => Self::constant(operator.apply(self.as_number()?)),
        })
    }

    fn binary(self, operator: Binary, right: Self) -> Result<Self, Fault> {
        if self.terms == right.terms && (self.terms.is_empty() || operator.compares()) {
            return operator.apply(self.number, right.number).map(Self::constant).ok_or(Fault::DivisionByZero);
        }
        match operator {
            Binary::Add => Ok(self.plus(&right)),
            Binary::Subtract => Ok(self.plus(&right.times(u64::MAX))),
            Binary::ShiftLeft => Ok(self.times(1u64.unbounded_shl(right.as_number()?.min(64) as u32))),
            Binary::OrNot => self.binary(Binary::Or, right.unary(Unary::Invert)?),
            _ if self.terms.is_empty() => right.with_number(operator, self.number),
            _ => self.with_number(operator, right.as_number()?),
        }
    }

    /// The commutative operations on a place and a number whose result is known whatever the place's address is.
    fn with_number(self, operator: Binary, number: u64) -> Result<Self, Fault> {
        match (operator, number) {
            (Binary::Multiply, _) => Ok(self.times(number)),
            (Binary::And, u64::MAX) | (Binary::Or | Binary::Xor, 0) => Ok(self),
            (Binary::And | Binary::LogicalAnd, 0) | (Binary::Or, u64::MAX) => Ok(Self::constant(number)),
            (Binary::LogicalOr, 1..) => Ok(Self::constant(1)),
            _ => Err(Fault::Relative),
        }
    }
}

/// Evaluates expressions in which every symbol has been replaced by its value.
#[derive(Default)]
pub(super) struct Evaluator {
    stack: Vec<Linear>,
    /// Set when a shift leaves no bits.
    pub overshifted: bool,
}

impl Evaluator {
    pub fn evaluate(&mut self, ops: &[Op]) -> Result<Value, Fault> {
        // What most forward references come to.
        match *ops {
            [Op::Known(number, section)] => return Ok(Value { number, section }),
            [Op::Known(end, a), Op::Known(start, b), Op::Binary(Binary::Subtract)] if a == b => {
                return Ok(Value::absolute(end.wrapping_sub(start)));
            }
            _ => self.stack.clear(),
        }
        for &op in ops {
            let result = match op {
                Op::Known(number, SectionId::ABSOLUTE) => Linear::constant(number),
                Op::Known(number, section) => Linear { number, terms: [(section, 1)].into() },
                Op::Symbol(_) | Op::Pending(_) => return Err(Fault::Relative),
                Op::Unary(operator) => self.pop().unary(operator)?,
                Op::Binary(operator) => {
                    let (right, left) = (self.pop(), self.pop());
                    self.overshifted |= operator.overshifts(right.number);
                    left.binary(operator, right)?
                }
                Op::Choice => {
                    let (otherwise, then) = (self.pop(), self.pop());
                    if self.pop().as_number()? != 0 { then } else { otherwise }
                }
            };
            self.stack.push(result);
        }
        let Linear { number, terms } = self.pop();
        match terms[..] {
            [] => Ok(Value::absolute(number)),
            [(section, 1)] => Ok(Value { number, section }),
            _ => Err(Fault::Relative),
        }
    }

    fn pop(&mut self) -> Linear {
        self.stack.pop().unwrap_or_default()
    }

    /// Evaluates as if the linked sections, which have their addresses, were all one.
    pub fn evaluate_linked(&mut self, ops: &[Op], sections: &[Section]) -> Result<Value, Fault> {
        let linked = || (0..).map(SectionId).zip(sections).filter(|(_, section)| section.labels == Labels::Linked);
        let (first, _) = linked().next().ok_or(Fault::Relative)?;
        let merge = |&op| match op {
            Op::Known(offset, SectionId(id)) if sections[id as usize].labels == Labels::Linked => {
                Op::Known(sections[id as usize].address.wrapping_add(offset), first)
            }
            _ => op,
        };
        let value = self.evaluate(&ops.iter().map(merge).collect::<Vec<_>>())?;
        if value.section != first {
            return Ok(value);
        }
        let places =
            linked().map(|(id, section)| Value { number: value.number.wrapping_sub(section.address), section: id });
        places.min_by_key(|place| place.number).ok_or(Fault::Relative)
    }

    /// Recognises an expression that takes one half of an address, and returns the address.
    pub fn half_of_address(&mut self, ops: &[Op]) -> Option<(Half, Value)> {
        const WORD: u64 = 1 << 32;
        let [address @ .., Op::Known(right, SectionId::ABSOLUTE), Op::Binary(operator)] = ops else { return None };
        let half = match operator {
            Binary::And if *right as u32 == u32::MAX => Half::Low,
            Binary::Remainder | Binary::RemainderUnsigned if *right != 0 && right % WORD == 0 => Half::Low,
            Binary::Divide | Binary::DivideUnsigned if *right == WORD => Half::High,
            Binary::ShiftRight if *right == 32 => Half::High,
            _ => return None,
        };
        Some((half, self.evaluate(address).ok()?))
    }
}
