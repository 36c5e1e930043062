//! Floating-point literals, rounded once to the width that holds them.

use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float, Round};

use crate::cursor::name_text;
use crate::{Cursor, Error, Result};

impl Cursor<'_> {
    /// Reads a literal as C writes it, or `inf` or `nan`, and returns the bits of a float of `bytes` bytes.
    pub(crate) fn float(&mut self, bytes: u8) -> Result<u64> {
        let start = self.position();
        let negative = self.text.get(start) == Some(&b'-');
        self.at += usize::from(matches!(self.text.get(start), Some(b'-' | b'+')));
        let literal = self.float_literal().ok_or_else(|| self.expected("a floating-point number"))?;
        let magnitude = match bytes {
            2 => round::<Half>(&literal),
            4 => round::<Single>(&literal),
            _ => round::<Double>(&literal),
        };
        let bits = u32::from(bytes) * 8;
        let magnitude = magnitude.ok_or_else(|| {
            Error::new(format!("this number is too large for a {bits}-bit float")).at(self.span_from(start))
        })?;
        // CLRX writes one NaN, whatever the sign.
        Ok(magnitude | u64::from(negative && !matches!(literal, Literal::Nan)) << (bits - 1))
    }

    fn float_literal(&mut self) -> Option<Literal> {
        let rest = &self.text[self.at..];
        for word in ["infinity", "inf", "nan"] {
            if rest.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes())) {
                self.at += word.len();
                return Some(if word == "nan" { Literal::Nan } else { Literal::Infinity });
            }
        }
        let hex = matches!(rest, [b'0', b'x' | b'X', ..]);
        let (radix, prefix, marker) = if hex { (16, 2, 'p') } else { (10, 0, 'e') };
        let digits = |from: usize, radix| rest[from..].iter().take_while(|&&b| char::from(b).is_digit(radix)).count();
        let whole = digits(prefix, radix);
        let point = usize::from(rest.get(prefix + whole) == Some(&b'.'));
        let fraction = digits(prefix + whole + point, radix);
        let mantissa = prefix + whole + point + fraction;
        if whole + fraction == 0 {
            return None;
        }
        let (mut end, mut exponent) = (mantissa, 0);
        if rest.get(end).is_some_and(|byte| byte.eq_ignore_ascii_case(&(marker as u8))) {
            let first = end + 1 + usize::from(matches!(rest.get(end + 1), Some(b'+' | b'-')));
            end = first + digits(first, 10);
            exponent = name_text(&rest[mantissa + 1..end]).parse::<i32>().ok()?;
        }
        self.at += end;
        Some(Literal::Finite(format!("{}{marker}{exponent}", name_text(&rest[..mantissa]))))
    }
}

enum Literal {
    Finite(String),
    Infinity,
    Nan,
}

fn round<F: Float>(literal: &Literal) -> Option<u64> {
    let value = match literal {
        Literal::Finite(text) => {
            Some(F::from_str_r(text, Round::NearestTiesToEven).ok()?.value).filter(|v| v.is_finite())?
        }
        Literal::Infinity => F::INFINITY,
        Literal::Nan => F::NAN,
    };
    Some(value.to_bits() as u64)
}
