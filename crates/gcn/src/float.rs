//! Floating-point numbers as text.

use rustc_apfloat::ieee::{Half, IeeeFloat, Semantics, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

/// The format of a floating-point literal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Precision {
    Half,
    Single,
    /// The high 32 bits of a double.
    Double,
}

impl Precision {
    pub(crate) fn name(self) -> &'static str {
        ["half", "single", "double"][self as usize]
    }
}

struct HighWord;

impl Semantics for HighWord {
    const BITS: usize = 32;
    const EXP_BITS: usize = 11;
}

/// Rounds a decimal or hexadecimal number once, to nearest even; `None` if it is too large.
pub(crate) fn parse(text: &str, precision: Precision) -> Option<u32> {
    fn round<S: Semantics>(text: &str) -> Option<u32> {
        let parsed = IeeeFloat::<S>::from_str_r(text, Round::NearestTiesToEven).ok()?;
        (!parsed.status.contains(Status::OVERFLOW)).then(|| parsed.value.to_bits() as u32)
    }
    let is_hex = text.contains(['x', 'X']);
    if is_hex && !text.contains(['p', 'P']) {
        return parse(&format!("{text}p0"), precision);
    }
    match precision {
        Precision::Single if !is_hex => text.parse().ok().filter(|value: &f32| value.is_finite()).map(f32::to_bits),
        Precision::Single => round::<rustc_apfloat::ieee::SingleS>(text),
        Precision::Half => round::<rustc_apfloat::ieee::HalfS>(text),
        Precision::Double => round::<HighWord>(text),
    }
}

/// The shortest text that gives these bits.
pub(crate) fn show_single(bits: u32) -> String {
    let value = f32::from_bits(bits);
    layout(value, &format!("{value:e}"))
}

/// The shortest text that gives these bits.
pub(crate) fn show_half(bits: u16) -> String {
    let single: Single = Half::from_bits(bits.into()).convert(&mut false).value;
    let value = f32::from_bits(single.to_bits() as u32);
    let mut candidates = (0..5).map(|digits| format!("{value:.digits$e}"));
    layout(value, &candidates.find(|text| parse(text, Precision::Half) == Some(bits.into())).unwrap_or_default())
}

/// Rewrites `scientific` with no exponent where that is short, and with a signed one elsewhere.
fn layout(value: f32, scientific: &str) -> String {
    let Some((digits, exponent)) = scientific.split_once('e').filter(|_| value.is_finite()) else {
        return value.to_string().to_lowercase();
    };
    match (exponent.parse::<i32>(), scientific.parse::<f64>()) {
        (Ok(-5..=5), Ok(rounded)) => rounded.to_string(),
        _ if exponent.starts_with('-') => scientific.to_owned(),
        _ => format!("{digits}e+{exponent}"),
    }
}
