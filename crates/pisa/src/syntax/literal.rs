//! Numbers, which mean different things in different places.

use crate::problem::{Problem, Span};

/// A number as written.
#[derive(Clone, Copy, Debug)]
pub struct Literal<'a> {
    pub negative: bool,
    pub digits: &'a str,
    /// With the sign.
    pub span: Span,
}

impl Literal<'_> {
    /// What follows `0x`.
    pub fn hex_digits(&self) -> Option<&str> {
        self.digits.strip_prefix("0x").or_else(|| self.digits.strip_prefix("0X"))
    }

    /// An integer from -2^63 to 2^64 - 1.
    pub fn integer(&self) -> Result<i128, Problem> {
        let (digits, radix) = self.hex_digits().map_or((self.digits, 10), |digits| (digits, 16));
        if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
            return Err(self.problem("is not an integer"));
        }
        let magnitude = u64::from_str_radix(digits, radix).ok().map(i128::from);
        let value = magnitude.map(|magnitude| if self.negative { -magnitude } else { magnitude });
        value.filter(|&value| value >= i64::MIN.into()).ok_or_else(|| self.problem("does not fit in 64 bits"))
    }

    /// An integer that `bits` bits hold as a signed or as an unsigned number.
    pub fn integer_of(&self, bits: u32) -> Result<i128, Problem> {
        let range = -(1 << (bits.min(64) - 1))..=(1 << bits.min(64)) - 1;
        let value = self.integer()?;
        if range.contains(&value) {
            return Ok(value);
        }
        let note = format!("the range is {} to {}", range.start(), range.end());
        Err(self.problem(&format!("does not fit in {bits} bits")).notes([note]))
    }

    /// A size or a count.
    pub fn size(&self) -> Result<u32, Problem> {
        self.integer()?.try_into().map_err(|_| self.problem(&format!("is not between 0 and {}", u32::MAX)))
    }

    pub fn alignment(&self) -> Result<u32, Problem> {
        Some(self.size()?)
            .filter(|bytes| bytes.is_power_of_two())
            .ok_or_else(|| self.problem("is not a power of two, as an alignment must be"))
    }

    /// A decimal float, as the nearest double.
    pub fn decimal(&self) -> Result<f64, Problem> {
        let magnitude: f64 = self.digits.parse().map_err(|_| self.problem("is not a number"))?;
        Ok(if self.negative { -magnitude } else { magnitude })
    }

    pub fn problem(&self, predicate: &str) -> Problem {
        Problem::new(self.span, format!("`{}{}` {predicate}", if self.negative { "-" } else { "" }, self.digits))
    }
}
