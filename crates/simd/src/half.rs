//! NVIDIA's arithmetic on pairs of 16-bit floats.

use core::ops::BitOr;

use bytemuck::must_cast;
use lanesmith_element::{Bf16, F16, Format, Level, NanRule, Policy, Round, float, half};

use crate::FloatPair;

pub(crate) const NVIDIA: Policy =
    Policy { round: Round::NearestEven, flush_inputs: false, flush_result: false, nan: NanRule::Canonical };

/// The modifiers of [`hadd2`], [`hmul2`] and [`hfma2`]. Combine them with `|`.
///
/// ```
/// use lanesmith_simd::{Half2, Modifiers, hmul2};
///
/// let (a, b) = (Half2::new(0.0, 3.0), Half2::new(f32::INFINITY, 2.0));
/// assert_eq!(hmul2(a, b, Modifiers::NONE).to_bits(), 0x4600_7fff);
/// assert_eq!(hmul2(a, b, Modifiers::FMZ | Modifiers::SAT).to_f32s(), [0.0, 1.0]);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Modifiers {
    flush: bool,
    zero_wins: bool,
    saturate: bool,
    relu: bool,
}

impl Modifiers {
    /// Subnormals are kept, and nothing is clamped.
    pub const NONE: Self = Self { flush: false, zero_wins: false, saturate: false, relu: false };
    /// Subnormal operands, and results that are subnormal after rounding, become zero of the same sign.
    pub const FTZ: Self = Self { flush: true, ..Self::NONE };
    /// [`FTZ`](Self::FTZ), and a zero factor gives a product of +0, even against an infinity or a NaN.
    pub const FMZ: Self = Self { zero_wins: true, ..Self::FTZ };
    /// The result is clamped to [+0, 1], and a NaN becomes +0.
    pub const SAT: Self = Self { saturate: true, ..Self::NONE };
    /// A negative result becomes +0, and a NaN is kept.
    pub const RELU: Self = Self { relu: true, ..Self::NONE };

    /// `self | other`, for constants.
    #[must_use]
    pub const fn union(self, other: Self) -> Self {
        Self {
            flush: self.flush | other.flush,
            zero_wins: self.zero_wins | other.zero_wins,
            saturate: self.saturate | other.saturate,
            relu: self.relu | other.relu,
        }
    }
}

impl BitOr for Modifiers {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        self.union(other)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Add,
    Mul,
    Fma,
}

/// A 16-bit format, and the route by which it is rounded once.
pub trait Arithmetic: Format {
    /// Only a multiply-add reads the third operand.
    fn apply<const N: usize>(level: Level, op: Operation, policy: Policy, operands: [[Self; N]; 3]) -> [Self; N];
}

impl Arithmetic for F16 {
    #[inline(always)]
    fn apply<const N: usize>(level: Level, op: Operation, policy: Policy, [a, b, c]: [[Self; N]; 3]) -> [Self; N] {
        match op {
            Operation::Add => half::apply(level, policy, [a, b], |[a, b]| a + b),
            Operation::Mul => half::apply(level, policy, [a, b], |[a, b]| a * b),
            Operation::Fma => half::apply(level, policy, [a, b, c], half::fused),
        }
    }
}

impl Arithmetic for Bf16 {
    #[inline(always)]
    fn apply<const N: usize>(_: Level, op: Operation, policy: Policy, [mut a, b, c]: [[Self; N]; 3]) -> [Self; N] {
        for (i, slot) in a.iter_mut().enumerate() {
            let (a, b, c) = (policy.input(*slot), policy.input(b[i]), policy.input(c[i]));
            let result = match op {
                Operation::Add => float::narrow_add(a, b, policy.round),
                Operation::Mul => float::narrow_mul(a, b, policy.round),
                Operation::Fma => float::narrow_fma(a, b, c, policy.round),
            };
            *slot = policy.output(result, [a, b, c]);
        }
        a
    }
}

/// Applies an operation and its modifiers to `N` elements.
#[inline(always)]
pub(crate) fn compute<T: Arithmetic, const N: usize>(
    level: Level,
    op: Operation,
    modifiers: Modifiers,
    [mut a, mut b, c]: [[T; N]; 3],
) -> [T; N] {
    if modifiers.zero_wins && op != Operation::Add {
        for (a, b) in a.iter_mut().zip(&mut b) {
            let has_zero = a.flush_if(true).is_zero() | b.flush_if(true).is_zero();
            (*a, *b) = if has_zero { (T::ZERO, T::ZERO) } else { (*a, *b) };
        }
    }
    let policy = Policy { flush_inputs: modifiers.flush, flush_result: modifiers.flush, ..NVIDIA };
    let mut results = T::apply(level, op, policy, [a, b, c]);
    if modifiers.saturate {
        for result in &mut results {
            *result = float::saturate(*result);
        }
    } else if modifiers.relu {
        for result in &mut results {
            // The canonical NaN is positive.
            *result = if result.is_negative() { T::ZERO } else { *result };
        }
    }
    results
}

#[inline(always)]
fn one<P: FloatPair>(op: Operation, modifiers: Modifiers, operands: [P; 3]) -> P {
    must_cast(compute::<P::Format, 2>(Level::BASELINE, op, modifiers, must_cast(operands)))
}

/// `a + b` in each half, rounded once to nearest even, as `HADD2` computes it. A NaN result is `0x7fff`.
///
/// ```
/// use lanesmith_simd::{Half2, Modifiers, hadd2};
///
/// let sum = hadd2(Half2::new(1.5, 2048.0), Half2::new(-4.0, 1.0), Modifiers::NONE);
/// assert_eq!(sum.to_f32s(), [-2.5, 2048.0]);
/// ```
#[must_use]
#[inline(always)]
pub fn hadd2<P: FloatPair>(a: P, b: P, modifiers: Modifiers) -> P {
    one(Operation::Add, modifiers, [a, b, b])
}

/// `a * b` in each half, rounded once to nearest even, as `HMUL2` computes it. A NaN result is `0x7fff`.
///
/// ```
/// use lanesmith_simd::{Bfloat2, Modifiers, hmul2};
///
/// let product = hmul2(Bfloat2::new(0.5, 3.0), Bfloat2::new(0.5, 3.0), Modifiers::SAT);
/// assert_eq!(product.to_f32s(), [0.25, 1.0]);
/// ```
#[must_use]
#[inline(always)]
pub fn hmul2<P: FloatPair>(a: P, b: P, modifiers: Modifiers) -> P {
    one(Operation::Mul, modifiers, [a, b, b])
}

/// `a * b + c` in each half, rounded once to nearest even, as `HFMA2` computes it. A NaN result is `0x7fff`.
///
/// ```
/// use lanesmith_simd::{Half2, Modifiers, hfma2};
///
/// // Computing this in `f32` would round twice, and give 0x7820.
/// let [a, b, c] = [0xd17e, 0xe200, 0x0894].map(Half2::from_bits);
/// assert_eq!(hfma2(a, b, c, Modifiers::NONE).to_bits(), 0x781f);
/// ```
#[must_use]
#[inline(always)]
pub fn hfma2<P: FloatPair>(a: P, b: P, c: P, modifiers: Modifiers) -> P {
    one(Operation::Fma, modifiers, [a, b, c])
}
