//! Immediates. What one means depends on the instruction, so operands keep them as text.

/// Reads a decimal or hexadecimal integer of up to 64 bits, with any sign.
pub fn integer(text: &str) -> Option<i128> {
    let (negative, digits) = split_sign(text);
    let (radix, digits) = digits.strip_prefix("0x").map_or((10, digits), |digits| (16, digits));
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?);
    Some(if negative { -magnitude } else { magnitude })
}

/// A float immediate.
#[derive(Clone, Copy, Debug)]
pub enum Real {
    /// The nearest float and the nearest double: neither follows from the other.
    Number(f32, f64),
    /// Listings do not print the payload.
    Nan { negative: bool },
    /// Written in hexadecimal.
    Bits(u64),
}

pub fn real(text: &str) -> Option<Real> {
    let (negative, digits) = split_sign(text);
    match digits {
        "QNAN" | "SNAN" | "NAN" => Some(Real::Nan { negative }),
        _ if digits.starts_with("0x") => integer(text)?.try_into().ok().map(Real::Bits),
        _ => Some(Real::Number(text.parse().ok()?, text.parse().ok()?)),
    }
}

fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text))
}
