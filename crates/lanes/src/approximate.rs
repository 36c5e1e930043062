//! The functions that hardware approximates. Each is computed as a double, to within a few of its last places, and
//! then rounded.
//!
//! Formats narrower than a double use series that have no branch and no table, and so become vector code. These use
//! no fused multiply-add, which keeps them quick on a host that has none.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, TAU};

use lanesmith_element::float::UNIT_ULP;
use lanesmith_element::{F64, Format, Policy};

use crate::float::power_of_two;
use crate::series::{ATANH, EXPONENTIAL, SINE};

macro_rules! through_double {
    ($($name:ident: $for_narrow:expr, $for_double:expr;)*) => {$(
        #[inline(always)]
        pub fn $name<T: Format>(a: T, policy: Policy) -> T {
            let x = policy.input(a).to_f64();
            let y = if T::WIDTH < 64 { $for_narrow(x) } else { $for_double(x) };
            policy.output(T::from_f64(y, policy.round), [a])
        }
    )*};
}

through_double! {
    exp2: narrow_exp2, libm::exp2;
    log2: narrow_log2, libm::log2;
    tanh: narrow_tanh, libm::tanh;
    sin: libm::sin, libm::sin;
    cos: libm::cos, libm::cos;
    sin_turns: sine_of_turns, sine_of_turns;
    cos_turns: cosine_of_turns, cosine_of_turns;
}

/// `lead` times a series whose first term is 1. That term is added last, which halves the error.
#[inline(always)]
fn series<const N: usize>(lead: f64, terms: &[f64; N], x: f64) -> f64 {
    let mut sum = terms[N - 1];
    let mut i = N - 1;
    while i > 1 {
        i -= 1;
        sum = sum * x + terms[i];
    }
    lead + lead * x * sum
}

/// `2^x` as `scale * (1 + rest)`, where `scale` is a power of two.
#[inline(always)]
fn split_exp2(x: f64) -> (f64, f64) {
    // The limit takes any single out of range, and leaves it in a double's.
    let x = x.clamp(-512.0, 512.0);
    let shifted = x + 1.5 * UNIT_ULP;
    let r = (x - (shifted - 1.5 * UNIT_ULP)) * LN_2;
    (power_of_two(shifted.to_bits() as i32), series(r, &EXPONENTIAL, r))
}

#[inline(always)]
fn narrow_exp2(x: f64) -> f64 {
    let (scale, rest) = split_exp2(x);
    if x.is_infinite() { x.max(0.0) } else { scale + scale * rest }
}

#[inline(always)]
fn narrow_tanh(x: f64) -> f64 {
    let (scale, rest) = split_exp2(x.abs() * (2.0 * LOG2_E));
    let exp_m1 = (scale - 1.0) + scale * rest;
    (exp_m1 / (exp_m1 + 2.0)).copysign(x)
}

#[inline(always)]
fn narrow_log2(x: f64) -> f64 {
    // x = m * 2^exponent, with m within a factor of sqrt(2) of 1.
    let offset = x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits());
    let exponent = (offset >> 32) as i32 >> (F64::FRACTION - 32);
    let m = f64::from_bits(x.to_bits().wrapping_sub(offset >> F64::FRACTION << F64::FRACTION));
    let s = (m - 1.0) / (m + 1.0);
    let finite = f64::from(exponent) + series(s * (2.0 * LOG2_E), &ATANH, s * s);
    let edge = if x == 0.0 {
        f64::NEG_INFINITY
    } else if x < 0.0 {
        f64::NAN
    } else {
        x
    };
    if (x > 0.0) & (x < f64::INFINITY) { finite } else { edge }
}

/// For a magnitude up to a quarter of a turn.
#[inline(always)]
fn sine_in_quadrant(turns: f64) -> f64 {
    let x = TAU * turns;
    let sine = series(x, &SINE, -(x * x)).clamp(-1.0, 1.0);
    if turns.abs() == 0.25 { 4.0 * turns } else { sine }
}

#[inline(always)]
fn sine_of_turns(turns: f64) -> f64 {
    let part = turns - turns.round_ties_even();
    let folded = if part.abs() > 0.25 { 0.5 - part.abs() } else { part.abs() };
    sine_in_quadrant(folded).copysign(if folded == 0.0 { turns } else { part })
}

#[inline(always)]
fn cosine_of_turns(turns: f64) -> f64 {
    sine_in_quadrant(0.25 - (turns - turns.round_ties_even()).abs())
}
