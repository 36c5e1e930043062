//! The steps from which float operations are built.

use crate::{Format, NanRule, Policy, Round};

/// The least double whose last place is worth one. Adding it to a smaller magnitude rounds that to an integer, and
/// leaves the integer in the low bits.
pub const UNIT_ULP: f64 = (1u64 << 52) as f64;

impl Policy {
    /// An operand as the operation sees it.
    #[inline(always)]
    pub fn input<T: Format>(self, operand: T) -> T {
        operand.flush_if(self.flush_inputs)
    }

    /// Applies the rules to the rounded `result` of `operands`.
    #[inline(always)]
    pub fn output<T: Format, const N: usize>(self, result: T, operands: [T; N]) -> T {
        let mut nan = T::DEFAULT_NAN;
        let mut i = N;
        while i > 0 {
            i -= 1;
            nan = if operands[i].is_nan() { operands[i] } else { nan };
        }
        let nan = if self.nan == NanRule::Canonical { T::CANONICAL_NAN } else { nan.quiet() };
        if result.is_nan() { nan } else { result.flush_if(self.flush_result) }
    }
}

/// Clamps to [+0, 1]. NaN gives +0.
#[inline(always)]
pub fn saturate<T: Format>(a: T) -> T {
    if a.is_nan() | a.is_negative() { T::ZERO } else { T::from_bits(a.to_bits().min(T::ONE.to_bits())) }
}

/// The smaller number, with -0 below +0. A NaN loses to a number.
#[inline(always)]
pub fn min<T: Format>(a: T, b: T) -> T {
    if b.is_nan() | (!a.is_nan() & (a.rank() < b.rank())) { a } else { b }
}

/// The larger number, with +0 above -0. A NaN loses to a number.
#[inline(always)]
pub fn max<T: Format>(a: T, b: T) -> T {
    if b.is_nan() | (!a.is_nan() & (a.rank() > b.rank())) { a } else { b }
}

/// `a + b`, rounded once, for a format narrower than a double.
#[inline(always)]
pub fn narrow_add<T: Format>(a: T, b: T, round: Round) -> T {
    T::from_f64(odd_sum_f64(a.to_f64(), b.to_f64(), round), round)
}

/// `a * b`, rounded once, for a format narrower than a double, in which the product is exact.
#[inline(always)]
pub fn narrow_mul<T: Format>(a: T, b: T, round: Round) -> T {
    T::from_f64(a.to_f64() * b.to_f64(), round)
}

/// `a * b + c`, rounded once, for a format narrower than a double.
#[inline(always)]
pub fn narrow_fma<T: Format>(a: T, b: T, c: T, round: Round) -> T {
    T::from_f64(odd_sum_f64(a.to_f64() * b.to_f64(), c.to_f64(), round), round)
}

macro_rules! odd_sum {
    ($(#[$doc:meta])* $name:ident, $float:ty, $bits:ty) => {
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(a: $float, b: $float, round: Round) -> $float {
            let sum = a + b;
            // Knuth's two-sum: what rounding lost, exactly. It is NaN if the sum is not finite.
            let b_part = sum - a;
            let error = (a - (sum - b_part)) + (b - b_part);
            let overshot = (sum.to_bits() ^ error.to_bits()) >> (<$bits>::BITS - 1);
            let odd = <$float>::from_bits(sum.to_bits().wrapping_sub(overshot) | 1);
            let exact = if round == Round::Down { -(-a - b) } else { sum };
            if error.abs() > 0.0 { odd } else { exact }
        }
    };
}

odd_sum! {
    /// `a + b`, with the last bit set if it is inexact. Rounding this to a format of at least two bits less gives what
    /// rounding the exact sum would. `round` is that later rounding, which decides the sign of a zero.
    odd_sum_f64, f64, u64
}

odd_sum! {
    /// [`odd_sum_f64`] in single precision.
    odd_sum_f32, f32, u32
}
