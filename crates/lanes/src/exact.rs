//! Float arithmetic in integers, for what the host's doubles cannot do.

use std::ops::{Add, Div, Mul};

use lanesmith_element::{Format, Round};

/// The finite number `significand * 2^exponent`.
///
/// Sums and products of floats are exact here. Where a result cannot be held, the last bit of a long significand is
/// set instead, so that [`round`](Self::round) still gives what rounding the exact result would.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exact {
    pub negative: bool,
    pub significand: u128,
    pub exponent: i32,
}

impl Exact {
    /// `None` for an infinity or a NaN.
    #[inline]
    pub fn of<T: Format>(value: T) -> Option<Self> {
        let magnitude = value.abs().to_u64();
        let field = (magnitude >> T::FRACTION).max(1);
        (magnitude < T::INFINITY.to_u64()).then(|| Self {
            negative: value.is_negative(),
            significand: (magnitude - ((field - 1) << T::FRACTION)).into(),
            exponent: field as i32 - T::BIAS - T::FRACTION as i32,
        })
    }

    /// `self * 2^n`.
    #[must_use]
    pub fn scale(self, n: i32) -> Self {
        // Far enough to take any float out of range.
        const LIMIT: i32 = 1 << 16;
        Self { exponent: self.exponent + n.clamp(-LIMIT, LIMIT), ..self }
    }

    /// Rounds once.
    #[inline]
    pub fn round<T: Format>(self, round: Round) -> T {
        if self.significand == 0 {
            return T::ZERO.negate_if(self.negative);
        }
        // Reduce to 62 bits, which leaves room for the increment.
        let wide = self.normalize(127);
        let significand = shift_sticky(wide.significand, 66) as u64;
        let field = wide.exponent + 127 + T::BIAS;
        let dropped = 61 - T::FRACTION + (1 - field).max(0) as u32;
        let (significand, dropped) = if dropped > 63 { (1, 63) } else { (significand, dropped) };
        let rest = (1u64 << dropped) - 1;
        let outward = round.is_outward(self.negative);
        let increment = match round {
            Round::NearestEven => (rest >> 1) + (significand >> dropped & 1),
            Round::NearestAway => (rest >> 1) + 1,
            _ if outward => rest,
            _ => 0,
        };
        let base = ((field - 1).clamp(0, 2 * T::BIAS) as u64) << T::FRACTION;
        let largest = T::INFINITY.to_u64() - u64::from(!round.is_nearest() && !outward);
        T::from_u64((base + ((significand + increment) >> dropped)).min(largest)).negate_if(self.negative)
    }

    /// The root of the magnitude.
    #[must_use]
    pub fn sqrt(self) -> Self {
        let square = self.normalize(126);
        let square = if square.exponent % 2 == 0 { square } else { square.normalize(127) };
        let root = square.significand.isqrt();
        let inexact = root * root != square.significand;
        Self { significand: root | u128::from(inexact), exponent: square.exponent / 2, ..self }
    }

    /// `1 / sqrt(self)`, for a positive float.
    #[must_use]
    pub fn rsqrt(self) -> Self {
        // The root needs a reciprocal of over 110 bits, which takes two steps of long division.
        let Self { significand: divisor, exponent, .. } = self.normalize(52);
        let extra = 48 + (exponent + 1).rem_euclid(2);
        let rest = ((1 << 127) % divisor) << extra;
        let reciprocal = (((1 << 127) / divisor) << extra) | (rest / divisor);
        let root = reciprocal.isqrt();
        let inexact = rest % divisor != 0 || root * root != reciprocal;
        Self { significand: root | u128::from(inexact), exponent: -(exponent + 127 + extra) / 2, ..self }
    }

    /// Moves the leading one up to bit `top`.
    #[inline]
    fn normalize(self, top: u32) -> Self {
        let shift = self.significand.leading_zeros().saturating_sub(127 - top).min(127);
        Self { significand: self.significand << shift, exponent: self.exponent - shift as i32, ..self }
    }
}

/// Shifts right, and sets the last bit if a one is lost.
#[inline]
fn shift_sticky(value: u128, count: u32) -> u128 {
    let kept = value.unbounded_shr(count);
    kept | u128::from(kept.unbounded_shl(count) != value)
}

impl Add for Exact {
    type Output = Self;

    /// For significands of up to 120 bits. Terms that cancel give +0.
    #[inline]
    fn add(self, other: Self) -> Self {
        match (self.significand, other.significand) {
            (0, 0) => return Self { negative: self.negative && other.negative, ..self },
            (0, _) => return other,
            (_, 0) => return self,
            _ => {}
        }
        let (a, b) = (self.normalize(126), other.normalize(126));
        let (large, small) = if (a.exponent, a.significand) >= (b.exponent, b.significand) { (a, b) } else { (b, a) };
        let aligned = shift_sticky(small.significand, large.exponent.abs_diff(small.exponent));
        let significand =
            if large.negative == small.negative { large.significand + aligned } else { large.significand - aligned };
        Self { negative: large.negative && significand != 0, significand, exponent: large.exponent }
    }
}

impl Mul for Exact {
    type Output = Self;

    /// For significands of up to 64 bits.
    #[inline]
    fn mul(self, other: Self) -> Self {
        Self {
            negative: self.negative != other.negative,
            significand: self.significand * other.significand,
            exponent: self.exponent + other.exponent,
        }
    }
}

impl Div for Exact {
    type Output = Self;

    /// For a divisor of up to 64 bits that is not zero.
    fn div(self, other: Self) -> Self {
        let dividend = self.normalize(127);
        let quotient = dividend.significand / other.significand;
        Self {
            negative: self.negative != other.negative,
            significand: quotient | u128::from(quotient * other.significand != dividend.significand),
            exponent: dividend.exponent - other.exponent,
        }
    }
}
