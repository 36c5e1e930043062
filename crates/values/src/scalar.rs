//! One number. Its bits are the low bits of a `u64`.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert};

/// The type of a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    Bf16,
    F32,
    F64,
}

impl Scalar {
    pub const ALL: [Self; 12] = {
        use Scalar::*;
        [I8, I16, I32, I64, U8, U16, U32, U64, F16, Bf16, F32, F64]
    };

    pub const fn name(self) -> &'static str {
        ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "bf16", "f32", "f64"][self as usize]
    }

    pub const fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::Bf16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    pub const fn is_signed_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub const fn is_float(self) -> bool {
        self.precision().is_some()
    }

    /// The bits in a float's significand.
    pub const fn precision(self) -> Option<u32> {
        match self {
            Self::F16 => Some(11),
            Self::Bf16 => Some(8),
            Self::F32 => Some(24),
            Self::F64 => Some(53),
            _ => None,
        }
    }

    /// What an integer of this size and signedness can hold.
    pub const fn integers(self) -> RangeInclusive<i128> {
        let count = 1 << (8 * self.bytes());
        if self.is_signed_integer() { -count / 2..=count / 2 - 1 } else { 0..=count - 1 }
    }

    /// Reads a number, rounded once. For every type, `0x` and hexadecimal digits give the bits themselves.
    ///
    /// # Errors
    /// If it is no number, or one that the type cannot hold.
    pub fn parse(self, text: &str) -> Result<u64, String> {
        let text = text.trim();
        let mask = u64::MAX >> (64 - 8 * self.bytes());
        let bits = match parse_integer(text) {
            Some(bits) if text.starts_with("0x") || text.starts_with("0X") => {
                u64::try_from(bits).ok().filter(|&bits| bits <= mask)
            }
            _ if self.is_float() => {
                let bits = self.parse_float(text).ok_or_else(|| format!("`{text}` is not a number"))?;
                let overflowed = self.to_f64(bits).is_infinite() && text.contains(|c: char| c.is_ascii_digit());
                (!overflowed).then_some(bits)
            }
            Some(value) => self.integers().contains(&value).then_some(value as u64 & mask),
            None => return Err(format!("`{text}` is not a whole number")),
        };
        bits.ok_or_else(|| format!("{text} does not fit in {self}"))
    }

    fn parse_float(self, text: &str) -> Option<u64> {
        let wide: f64 = text.parse().ok()?;
        Some(match self {
            _ if !wide.is_normal() => self.round(wide),
            // Going through `wide` would round twice.
            Self::F16 => text.parse::<Half>().ok()?.to_bits() as u64,
            Self::Bf16 => text.parse::<BFloat>().ok()?.to_bits() as u64,
            Self::F32 => text.parse::<f32>().ok()?.to_bits().into(),
            _ => wide.to_bits(),
        })
    }

    /// The bits of the float nearest to `value`.
    pub fn round(self, value: f64) -> u64 {
        match self {
            Self::F16 => convert::<Double, Half>(value.to_bits()),
            Self::Bf16 => convert::<Double, BFloat>(value.to_bits()),
            // A cast may do as it likes with a NaN's bits.
            Self::F32 if value.is_nan() => convert::<Double, Single>(value.to_bits()),
            Self::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    /// The value of `bits`, which is exact except for the largest 64-bit integers.
    pub fn to_f64(self, bits: u64) -> f64 {
        match self {
            Self::F16 => f64::from_bits(convert::<Half, Double>(bits & 0xffff)),
            Self::Bf16 => f32::from_bits((bits as u32) << 16).into(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
            _ => self.to_integer(bits) as f64,
        }
    }

    /// The value of `bits`, for an integer type.
    pub fn to_integer(self, bits: u64) -> i128 {
        let unused = 64 - 8 * self.bytes();
        let top = bits << unused;
        if self.is_signed_integer() { (top as i64 >> unused).into() } else { (top >> unused).into() }
    }

    /// The numbers in little-endian `bytes`. A last one that is cut short is padded with zeros.
    pub fn split(self, bytes: &[u8]) -> impl Iterator<Item = u64> + '_ {
        bytes.chunks(self.bytes()).map(|bytes| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    /// The number in decimal. A float gets the fewest digits that read back as it, unless it is a modest whole number.
    pub fn show(self, bits: u64) -> String {
        if !self.is_float() {
            return self.to_integer(bits).to_string();
        }
        let value = self.to_f64(bits);
        match self {
            _ if value.is_nan() => "nan".to_owned(),
            _ if value.fract() == 0.0 && value.abs() < 1e10 => format!("{value:?}"),
            Self::F32 => format!("{:?}", value as f32),
            Self::F16 | Self::Bf16 => {
                let mut shorter = (0..5).filter_map(|digits| format!("{value:.digits$e}").parse::<f64>().ok());
                format!("{:?}", shorter.find(|&short| self.round(short) == bits & 0xffff).unwrap_or(value))
            }
            _ => format!("{value:?}"),
        }
    }
}

fn convert<From: FloatConvert<To>, To: Float>(bits: u64) -> u64 {
    From::from_bits(bits.into()).convert(&mut false).value.to_bits() as u64
}

/// Reads a whole number, in decimal or after `0x` or `0b`, with an optional sign and underscores.
pub fn parse_integer(text: &str) -> Option<i128> {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text).replace('_', "").to_ascii_lowercase();
    let (radix, digits) = match digits.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, &*digits),
    };
    let size = i128::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with(['-', '+']))?;
    Some(if text.starts_with('-') { -size } else { size })
}

impl FromStr for Scalar {
    type Err = String;

    /// Also takes `s32` for `i32`, as the instruction sets do.
    fn from_str(name: &str) -> Result<Self, String> {
        let lower = name.to_ascii_lowercase();
        let usual = lower.strip_prefix('s').map_or(lower.clone(), |bits| format!("i{bits}"));
        let known = Self::ALL.into_iter().find(|scalar| scalar.name() == usual);
        known.ok_or_else(|| format!("`{name}` is not a type: the types are {}", Self::ALL.map(Self::name).join(", ")))
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::Scalar::{self, *};

    #[test]
    fn reads_numbers_and_bits() {
        let cases = [
            (I8, "-128", 0x80),
            (I32, "0xffff_ffff", 0xffff_ffff),
            (I16, "-0x10", 0xfff0),
            (U64, "18446744073709551615", u64::MAX),
            (F16, "1.5", 0x3e00),
            (F16, "-inf", 0xfc00),
            (F16, "1e-99999999999999999999", 0),
            (Bf16, "-0", 0x8000),
            (F32, "1e-05", 0x3727_c5ac),
            (F32, "nan", 0x7fc0_0000),
            (F32, "0x7f800001", 0x7f80_0001),
        ];
        for (scalar, text, bits) in cases {
            assert_eq!(scalar.parse(text), Ok(bits), "{scalar}:{text}");
        }
    }

    #[test]
    fn rounds_once() {
        // Just above a tie, by less than a double can hold.
        assert_eq!(F16.parse("1.00048828125000000000001"), Ok(0x3c01));
        assert_eq!(F16.parse("1.00048828125"), Ok(0x3c00));
    }

    #[test]
    fn refuses_what_does_not_fit() {
        let cases =
            [(I8, "128"), (U32, "-1"), (U8, "0x100"), (F16, "65520"), (F64, "1e999"), (I32, "1.5"), (I32, "--1")];
        for (scalar, text) in cases {
            assert!(scalar.parse(text).is_err(), "{scalar}:{text}");
        }
    }

    #[test]
    fn short_floats_read_back() {
        for scalar in [F16, Bf16] {
            for bits in (0..=0xffff).step_by(23).filter(|&bits| !scalar.to_f64(bits).is_nan()) {
                assert_eq!(scalar.parse(&scalar.show(bits)), Ok(bits), "{scalar} {bits:#x}");
            }
        }
        assert_eq!([0x2e66, 0x7bff, 0x0001, 0x8000].map(|bits| F16.show(bits)), ["0.1", "65504.0", "6e-8", "-0.0"]);
    }

    #[test]
    fn every_type_is_found_by_its_name() {
        assert!(Scalar::ALL.iter().all(|scalar| format!("{scalar:?}").parse() == Ok(*scalar)));
        assert_eq!("s16".parse(), Ok(I16));
    }
}
