//! The contents of a register or an argument: little-endian bytes, read as one number or as several.

use std::fmt;
use std::str::FromStr;

use lanesmith_lanes::{Float, Int, Type};

use crate::{Scalar, parse_integer};

/// A type such as `u32` or `f16x2`. Element 0 is in the low bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    pub scalar: Scalar,
    pub count: u8,
}

impl Format {
    /// How a lane operation's value is shown. A truth value has no format.
    pub fn of(lane_type: Type) -> Option<Self> {
        let (scalar, count) = match lane_type {
            Type::Bool => return None,
            Type::Int(Int::U8x4) => (Scalar::U8, 4),
            Type::Int(Int::S8x4) => (Scalar::I8, 4),
            Type::Int(Int::U16x2) => (Scalar::U16, 2),
            Type::Int(Int::S16x2) => (Scalar::I16, 2),
            Type::Int(Int::U32) => (Scalar::U32, 1),
            Type::Int(Int::S32) => (Scalar::I32, 1),
            Type::Int(Int::U64) => (Scalar::U64, 1),
            Type::Int(Int::S64) => (Scalar::I64, 1),
            Type::Float(Float::F16) => (Scalar::F16, 1),
            Type::Float(Float::F16x2) => (Scalar::F16, 2),
            Type::Float(Float::Bf16) => (Scalar::Bf16, 1),
            Type::Float(Float::Bf16x2) => (Scalar::Bf16, 2),
            Type::Float(Float::F32) => (Scalar::F32, 1),
            Type::Float(Float::F64) => (Scalar::F64, 1),
        };
        Some(Self { scalar, count })
    }

    pub fn bytes(self) -> usize {
        self.scalar.bytes() * usize::from(self.count)
    }

    /// Reads the elements, with commas between them.
    ///
    /// # Errors
    /// If there are too few or too many, or one is not valid.
    pub fn parse(self, text: &str) -> Result<Vec<u8>, String> {
        let given = text.split(',').count();
        if given != usize::from(self.count) {
            let numbers = if self.count == 1 { "number" } else { "numbers" };
            return Err(format!("{self} takes {} {numbers}, not {given}", self.count));
        }
        self.scalar.parse_list(text)
    }

    /// Such as `f16x2(1.5, 4.5)`, from the low bytes of `bytes`.
    pub fn show(self, bytes: &[u8]) -> String {
        let elements = self.scalar.split(bytes).take(self.count.into()).map(|bits| self.scalar.show(bits));
        format!("{self}({})", elements.collect::<Vec<_>>().join(", "))
    }
}

impl Scalar {
    /// Reads numbers with commas between them into little-endian bytes.
    ///
    /// # Errors
    /// If one is not valid.
    pub fn parse_list(self, text: &str) -> Result<Vec<u8>, String> {
        let mut bytes = Vec::new();
        for number in text.split(',') {
            bytes.extend_from_slice(&self.parse(number)?.to_le_bytes()[..self.bytes()]);
        }
        Ok(bytes)
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let (scalar, count) = name.split_once(['x', 'X']).unwrap_or((name, "1"));
        let scalar = scalar.parse()?;
        let count = count.parse().ok().filter(|&count| count > 0);
        Ok(Self { scalar, count: count.ok_or_else(|| format!("`{name}` must end in a count from 1 to 255"))? })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.count == 1 { self.scalar.fmt(f) } else { write!(f, "{}x{}", self.scalar, self.count) }
    }
}

/// Little-endian bytes as one hexadecimal number, with all its leading zeros.
pub fn hex(bytes: &[u8]) -> String {
    std::iter::once("0x".to_owned()).chain(bytes.iter().rev().map(|byte| format!("{byte:02x}"))).collect()
}

/// Reads the value of a register `width` bits wide: hexadecimal of any length, a whole number, or `TYPE:ELEMENTS`.
///
/// # Errors
/// If it is none of those, or does not fit.
pub fn parse_bits(text: &str, width: usize) -> Result<Vec<u8>, String> {
    let too_wide = || format!("{text} does not fit in {width} {}", if width == 1 { "bit" } else { "bits" });
    let size = width.div_ceil(8);
    let mut bytes = if let Some((format, elements)) = text.split_once(':') {
        format.parse::<Format>()?.parse(elements)?
    } else if let Some(bytes) = parse_hex(text) {
        bytes
    } else {
        let help = "write bits as 0x3c00, or give a type as in f32:1.5";
        let value = parse_integer(text).ok_or_else(|| format!("`{text}` is not a whole number: {help}"))?;
        let mut bytes = value.to_le_bytes().to_vec();
        if value < 0 {
            if value >> width.saturating_sub(1).min(127) != -1 {
                return Err(too_wide());
            }
            bytes.resize(size, 0xff);
        }
        bytes
    };
    let used = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |top| top * 8 + bytes[top].ilog2() as usize + 1);
    bytes.resize(size, 0);
    if used > width { Err(too_wide()) } else { Ok(bytes) }
}

fn parse_hex(text: &str) -> Option<Vec<u8>> {
    let digits = text.strip_prefix("0x").or(text.strip_prefix("0X"))?.chars().filter(|&digit| digit != '_');
    let digits: Vec<u32> = digits.map(|digit| digit.to_digit(16)).collect::<Option<_>>()?;
    let bytes = digits.rchunks(2).map(|pair| pair.iter().fold(0, |byte, &digit| byte << 4 | digit as u8));
    (!digits.is_empty()).then(|| bytes.collect())
}

#[cfg(test)]
mod tests {
    use super::{Format, hex, parse_bits};

    #[test]
    fn element_0_is_in_the_low_bits() {
        let bytes = parse_bits("f16x2:1.5,4.5", 32).unwrap();
        assert_eq!(hex(&bytes), "0x44803e00");
        assert_eq!("f16x2".parse::<Format>().unwrap().show(&bytes), "f16x2(1.5, 4.5)");
        assert_eq!("s8x4".parse::<Format>().unwrap().show(&[1, 0xff, 0x80, 0]), "i8x4(1, -1, -128, 0)");
    }

    #[test]
    fn values_take_the_width_of_the_register() {
        let bits = |text, width| parse_bits(text, width).map(|bytes| hex(&bytes));
        assert_eq!(bits("-2", 16).unwrap(), "0xfffe");
        assert_eq!(bits("0x00000001", 1).unwrap(), "0x01");
        assert_eq!(bits("f16:1", 32).unwrap(), "0x00003c00");
        let long = format!("0x8{}", "0".repeat(63));
        assert_eq!(bits(&long, 256).unwrap(), long);
        for (text, width) in [("2", 1), ("-1", 1), ("-129", 8), ("0x100", 8), ("f64:1", 32), ("1.5", 32), ("0x", 32)] {
            assert!(bits(text, width).is_err(), "{text}");
        }
    }
}
