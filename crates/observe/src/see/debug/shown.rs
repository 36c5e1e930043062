//! The type in which registers and memory are shown.

use std::fmt;
use std::str::FromStr;

use lanesmith_values::{Format, Scalar, hex};

use super::pass::History;
use crate::see::register::{Register, filling, fitted, widened};

/// It parses from `auto`, `hex`, a type such as `f16`, or one of gdb's letters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shown {
    /// For a register, the type of the instruction that last wrote it. For an array, that of its elements.
    #[default]
    Auto,
    Hex,
    As(Scalar),
}

impl Shown {
    /// The one that is `steps` further on in a cycle of all of them.
    #[must_use]
    pub fn cycled(self, steps: isize) -> Self {
        use Scalar::*;
        let types = [F32, F16, Bf16, F64, I32, U32, I16, U16, I8, U8, I64, U64].map(Self::As);
        let all = [&[Self::Auto, Self::Hex][..], &types].concat();
        let index = all.iter().position(|&shown| shown == self).unwrap_or(0);
        all[(index as isize + steps).rem_euclid(all.len() as isize) as usize]
    }

    /// `None` is for bits.
    pub(super) fn format(self, register: &Register, history: &History) -> Option<Format> {
        match self {
            _ if register.is_flag() => None,
            Self::Auto => fitted(history.writer(register.parts().next()?)?.format?, register.bytes()),
            Self::Hex => None,
            Self::As(scalar) => filling(scalar, register.bytes()),
        }
    }

    pub(super) fn check(self, register: &Register) -> Result<(), String> {
        match self {
            Self::As(scalar) if filling(scalar, register.bytes()).is_none() && !register.is_flag() => {
                Err(format!("`{}` has {} bits, which is too few for {scalar}", register.name, 8 * register.bytes()))
            }
            _ => Ok(()),
        }
    }
}

/// A value as briefly as can be, for a table.
pub fn cell(value: &[u8], format: Option<Format>) -> String {
    let Some(Format { scalar, count }) = format.map(|format| widened(format, value)) else { return hex(value) };
    scalar.split(value).take(count.into()).map(|bits| scalar.show(bits)).collect::<Vec<_>>().join(",")
}

impl FromStr for Shown {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Ok(match name {
            "auto" => Self::Auto,
            "hex" | "x" => Self::Hex,
            "d" => Self::As(Scalar::I32),
            "u" => Self::As(Scalar::U32),
            "f" => Self::As(Scalar::F32),
            _ => Self::As(name.parse::<Format>().map_err(|error| format!("{error}; or `hex`, or `auto`"))?.scalar),
        })
    }
}

impl fmt::Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Auto => f.write_str("auto"),
            Self::Hex => f.write_str("hex"),
            Self::As(scalar) => scalar.fmt(f),
        }
    }
}
