//! Numbers that go into an instruction's bytes, at once or when they become known.

use crate::Need;

/// The values that a field of some bits takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sign {
    Unsigned,
    Signed,
    /// Signed, but a value out of range is truncated to the bits below the sign, which are all that CLRX knows of.
    SignedOrPositive,
    /// Those of both signed and unsigned fields.
    Either,
    /// A distance in bytes from the instruction, kept as words from the next one.
    Branch,
}

/// A field that waits for the value of an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fixup {
    at: u8,
    bits: u8,
    sign: Sign,
}

impl Fixup {
    pub(crate) const BRANCH: Self = Self::new(0, 16, Sign::Branch);

    /// `bits` bits from bit `at` of the instruction.
    pub(crate) const fn new(at: u32, bits: u32, sign: Sign) -> Self {
        Self { at: at as u8, bits: bits as u8, sign }
    }

    /// What the value must be.
    pub fn need(self) -> Need {
        if self.sign == Sign::Branch { Need::Distance } else { Need::Number }
    }

    /// Where the field starts within the instruction, if it is a 32-bit literal and so can take a relocation.
    pub fn literal_offset(self) -> Option<usize> {
        (self.bits == 32).then_some(usize::from(self.at / 8))
    }

    /// Puts `value` into the instruction at the start of `code`. Returns a warning if it was truncated.
    ///
    /// # Errors
    /// A branch that cannot reach its target.
    pub fn apply(self, code: &mut [u8], value: i64) -> Result<Option<String>, String> {
        let (field, warning) = self.fit(value)?;
        let (mask, field) = (self.mask() << (self.at % 8), u64::from(field) << (self.at % 8));
        let bytes = usize::from(self.at / 8)..usize::from((self.at + self.bits).div_ceil(8));
        for ((byte, mask), field) in code[bytes].iter_mut().zip(mask.to_le_bytes()).zip(field.to_le_bytes()) {
            *byte = *byte & !mask | field;
        }
        Ok(warning)
    }

    /// The field's bits for `value`, and a warning if it was truncated.
    #[inline]
    pub(crate) fn fit(self, value: i64) -> Result<(u32, Option<String>), String> {
        let half = 1 << (self.bits - 1);
        let range = match self.sign {
            Sign::Unsigned => 0..2 * half,
            Sign::Signed | Sign::SignedOrPositive => -half..half,
            Sign::Either => -half..2 * half,
            Sign::Branch => return Ok((branch_field(value)?, None)),
        };
        if range.contains(&value) {
            return Ok(((value as u64 & self.mask()) as u32, None));
        }
        let field = (value as u64 & self.mask() >> u8::from(self.sign == Sign::SignedOrPositive)) as u32;
        Ok((field, Some(truncated(value, field, range))))
    }

    /// The field's bits as a number, which is signed unless the field is unsigned.
    pub(crate) fn value(self, field: u32) -> i32 {
        let spare = if self.sign == Sign::Unsigned { 0 } else { 32 - self.bits };
        (field as i32) << spare >> spare
    }

    fn mask(self) -> u64 {
        (1 << self.bits) - 1
    }
}

#[cold]
fn truncated(value: i64, field: u32, range: std::ops::Range<i64>) -> String {
    format!("the value {value} is outside {} to {}, and is truncated to {field:#x}", range.start, range.end - 1)
}

fn branch_field(distance: i64) -> Result<u32, String> {
    if distance % 4 != 0 {
        return Err("the branch target is not aligned to a 4-byte word".into());
    }
    match i16::try_from(distance / 4 - 1) {
        Ok(words) => Ok((words as u16).into()),
        Err(_) => {
            Err(format!("the branch target is {distance} bytes away, but a branch reaches only -131068 to 131072"))
        }
    }
}
