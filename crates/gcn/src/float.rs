//! Floating-point numbers as text.

use rustc_apfloat::ieee::{Double, Half, HalfS, IeeeFloat, Semantics, Single, SingleS};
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
    let is_hex = text.contains(['x', 'X']);
    if is_hex && !text.contains(['p', 'P']) {
        return parse(&format!("{text}p0"), precision);
    }
    match precision {
        Precision::Single if !is_hex => text.parse().ok().filter(|value: &f32| value.is_finite()).map(f32::to_bits),
        Precision::Single => round::<SingleS>(text),
        Precision::Half => round::<HalfS>(text),
        Precision::Double => round::<HighWord>(text),
    }
}

fn round<S: Semantics>(text: &str) -> Option<u32>
where
    Double: FloatConvert<IeeeFloat<S>>,
{
    // The nearest double is far quicker to find. Rounding it again does no harm unless it lies halfway between two
    // results, and then its low 31 bits are clear.
    let rounded = match text.parse::<f64>() {
        Ok(near) if near.is_infinite() => return None,
        Ok(near) if near == 0.0 || near.to_bits() & 0x7fff_ffff != 0 => {
            Double::from_bits(near.to_bits().into()).convert(&mut false)
        }
        _ => IeeeFloat::<S>::from_str_r(text, Round::NearestTiesToEven).ok()?,
    };
    (!rounded.status.contains(Status::OVERFLOW)).then(|| rounded.value.to_bits() as u32)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn going_through_a_double_never_rounds_twice() {
        fn exact<S: Semantics>(text: &str) -> Option<u32> {
            let value = IeeeFloat::<S>::from_str_r(text, Round::NearestTiesToEven).unwrap().value;
            value.is_finite().then(|| value.to_bits() as u32)
        }
        let mut rng = fastrand::Rng::with_seed(1);
        // The first two lie just past a halfway point, by less than a double can show.
        let edges =
            ["1.000488281250000000001", "1.00000047683715820312500001", "65519.9", "-1e-400", "2.99e-8", "3e-318"];
        let random = std::iter::repeat_with(|| format!("{}.{}e{}", rng.i32(-9..10), rng.u32(..), rng.i32(-9..7)));
        for text in edges.map(String::from).into_iter().chain(random.take(1000)) {
            assert_eq!(parse(&text, Precision::Half), exact::<HalfS>(&text), "{text}");
            assert_eq!(parse(&text, Precision::Double), exact::<HighWord>(&text), "{text}");
        }
    }
}
