//! The binary float formats, held as bits so that no host can change a NaN.

use crate::int::truth;
use crate::{Integer, Round};

/// An IEEE 754 binary format.
pub trait Format: bytemuck::Pod + Eq + core::fmt::Debug {
    /// The unsigned integer of the same width.
    type Bits: Integer;
    /// The signed integer of the same width.
    type Rank: Integer;

    /// The width in bits.
    const WIDTH: u32;
    /// How many bits follow the binary point.
    const FRACTION: u32;
    const BIAS: i32 = (1 << (Self::WIDTH - Self::FRACTION - 2)) - 1;

    const ZERO: Self;
    const ONE: Self;
    const INFINITY: Self;
    /// The negative quiet NaN with no payload.
    const DEFAULT_NAN: Self;
    /// The positive NaN with every other bit set.
    const CANONICAL_NAN: Self;

    fn from_bits(bits: Self::Bits) -> Self;
    fn to_bits(self) -> Self::Bits;
    /// Takes the low bits.
    fn from_u64(bits: u64) -> Self;
    fn to_u64(self) -> u64;

    fn is_nan(self) -> bool;
    fn is_zero(self) -> bool;
    /// Whether the sign bit is set.
    fn is_negative(self) -> bool;
    fn abs(self) -> Self;
    fn negate_if(self, negate: bool) -> Self;
    /// If `flush`, a subnormal becomes zero of the same sign.
    fn flush_if(self, flush: bool) -> Self;
    /// Sets the quiet bit.
    fn quiet(self) -> Self;
    /// An integer that sorts as the number does, with -0 below +0.
    fn rank(self) -> Self::Rank;

    /// The exact value. A NaN gives some NaN.
    fn to_f64(self) -> f64;
    /// Rounds once. A NaN gives some NaN.
    fn from_f64(value: f64, round: Round) -> Self;
}

/// Rounds the host float `$value`, which has `$bits`, to the bits of the narrower format `Self`.
macro_rules! narrow {
    ($value:expr, $round:expr, $wide:ident, $bits:ty) => {{
        let (value, round): (_, Round) = ($wide($value.to_bits()), $round);
        let magnitude = value.abs().0;
        let exponent = (magnitude >> $wide::FRACTION).max(1);
        let significand = magnitude - ((exponent - 1) << $wide::FRACTION);
        let least_normal = ($wide::BIAS - Self::BIAS + 1) as $bits;
        let dropped = ($wide::FRACTION - Self::FRACTION) as $bits + least_normal.saturating_sub(exponent);
        let dropped = dropped.min(<$bits>::BITS as $bits - 1);
        let rest: $bits = (1 << dropped) - 1;
        let outward = round.is_outward(value.is_negative());
        let tie = ((significand >> dropped) & 1) | (round == Round::NearestAway) as $bits;
        let increment = if round.is_nearest() { (rest >> 1) + tie } else { rest & truth::<$bits>(outward) };
        // The leading one of a normal significand, and any carry out of it, add to the exponent field.
        let bits = ((significand + increment) >> dropped) + (exponent.saturating_sub(least_normal) << Self::FRACTION);
        let stays_finite = !round.is_nearest() & !outward & (magnitude < $wide::INFINITY.0);
        let bits = bits.min(Self::INFINITY.0 as $bits - stays_finite as $bits);
        let bits = bits | if value.is_nan() { Self::CANONICAL_NAN.0 as $bits } else { 0 };
        Self((bits | (value.0 >> ($wide::WIDTH - 1) << (Self::WIDTH - 1))) as _)
    }};
}

macro_rules! format {
    (
        $(#[$doc:meta])*
        $name:ident($bits:ty, $signed:ty), fraction $fraction:literal,
        |$this:ident| $to_f64:expr,
        |$value:ident, $round:ident| $from_f64:expr
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name(pub $bits);

        #[allow(unsafe_code)]
        // SAFETY: this is a transparent wrapper of an integer.
        unsafe impl bytemuck::Zeroable for $name {}
        #[allow(unsafe_code)]
        // SAFETY: this is a transparent wrapper of an integer.
        unsafe impl bytemuck::Pod for $name {}

        impl $name {
            const SIGN: $bits = 1 << (<$bits>::BITS - 1);
            const QUIET: $bits = 1 << ($fraction - 1);
        }

        impl Format for $name {
            type Bits = $bits;
            type Rank = $signed;

            const WIDTH: u32 = <$bits>::BITS;
            const FRACTION: u32 = $fraction;

            const ZERO: Self = Self(0);
            const ONE: Self = Self((Self::BIAS as $bits) << $fraction);
            const INFINITY: Self = Self(!Self::SIGN >> $fraction << $fraction);
            const DEFAULT_NAN: Self = Self(Self::SIGN | Self::INFINITY.0 | Self::QUIET);
            const CANONICAL_NAN: Self = Self(!Self::SIGN);

            #[inline(always)]
            fn from_bits(bits: $bits) -> Self {
                Self(bits)
            }

            #[inline(always)]
            fn to_bits(self) -> $bits {
                self.0
            }

            #[inline(always)]
            fn from_u64(bits: u64) -> Self {
                Self(bits as $bits)
            }

            #[inline(always)]
            fn to_u64(self) -> u64 {
                self.0.into()
            }

            #[inline(always)]
            fn is_nan(self) -> bool {
                self.abs().0 as $signed > Self::INFINITY.0 as $signed
            }

            #[inline(always)]
            fn is_zero(self) -> bool {
                self.abs().0 == 0
            }

            #[inline(always)]
            fn is_negative(self) -> bool {
                (self.0 as $signed) < 0
            }

            #[inline(always)]
            fn abs(self) -> Self {
                Self(self.0 & !Self::SIGN)
            }

            #[inline(always)]
            fn negate_if(self, negate: bool) -> Self {
                Self(self.0 ^ if negate { Self::SIGN } else { 0 })
            }

            #[inline(always)]
            fn flush_if(self, flush: bool) -> Self {
                let kept = if flush { Self::SIGN } else { !0 };
                Self(if self.0 & Self::INFINITY.0 == 0 { self.0 & kept } else { self.0 })
            }

            #[inline(always)]
            fn quiet(self) -> Self {
                Self(self.0 | Self::QUIET)
            }

            #[inline(always)]
            fn rank(self) -> $signed {
                (self.0 ^ (truth::<$bits>(self.is_negative()) >> 1)) as $signed
            }

            #[inline(always)]
            fn to_f64($this) -> f64 {
                $to_f64
            }

            #[inline(always)]
            fn from_f64($value: f64, $round: Round) -> Self {
                $from_f64
            }
        }
    };
}

format! {
    /// IEEE 754 binary16.
    F16(u16, i16), fraction 10,
    |self| self.to_f32().into(),
    |value, round| narrow!(value, round, F64, u64)
}

format! {
    /// The upper half of a binary32.
    Bf16(u16, i16), fraction 7,
    |self| self.to_f32().into(),
    |value, round| narrow!(value, round, F64, u64)
}

format! {
    /// IEEE 754 binary32.
    F32(u32, i32), fraction 23,
    |self| f32::from_bits(self.0).into(),
    |value, round| if round == Round::NearestEven { Self((value as f32).to_bits()) } else { narrow!(value, round, F64, u64) }
}

format! {
    /// IEEE 754 binary64.
    F64(u64, i64), fraction 52,
    |self| f64::from_bits(self.0),
    |value, _round| Self(value.to_bits())
}

impl F16 {
    const LEAST_NORMAL: f32 = 1.0 / (1 << 14) as f32;

    /// The exact value. A NaN gives some NaN.
    #[inline(always)]
    pub fn to_f32(self) -> f32 {
        const REBIAS: u32 = ((F32::BIAS - F16::BIAS) as u32) << F32::FRACTION;
        const LEAST_SUBNORMAL: f32 = 1.0 / (1 << 24) as f32;
        let bits = u32::from(self.0);
        let magnitude = bits & 0x7fff;
        let normal = (magnitude << 13) + if magnitude >= 0x7c00 { 2 * REBIAS } else { REBIAS };
        let subnormal = (magnitude as i32 as f32 * LEAST_SUBNORMAL).to_bits();
        f32::from_bits(if magnitude < 0x400 { subnormal } else { normal } | (bits >> 15 << 31))
    }

    /// Rounds once. A NaN gives some NaN.
    #[inline(always)]
    pub fn from_f32(value: f32, round: Round) -> Self {
        if round != Round::NearestEven {
            return narrow!(value, round, F32, u32);
        }
        // This avoids shifting each element by its own count, which hosts without F16C cannot do either.
        const OVERFLOW: f32 = 65536.0;
        let magnitude = if value.abs() < OVERFLOW { value.abs() } else { OVERFLOW };
        let binade = f32::from_bits(magnitude.to_bits() & F32::INFINITY.0);
        let binade = if binade > Self::LEAST_NORMAL { binade } else { Self::LEAST_NORMAL };
        // In this sum the last place is the half's, so the host rounds, and the significand lands in the low bits.
        let sum = (magnitude + binade * (1 << 13) as f32).to_bits();
        let bits = ((binade.to_bits() - Self::LEAST_NORMAL.to_bits()) >> 13) + (sum & 0xfff);
        Self((if value.is_nan() { 0x7fff } else { bits } | (value.to_bits() >> 31 << 15)) as u16)
    }
}

impl Bf16 {
    /// The exact value.
    #[inline(always)]
    pub fn to_f32(self) -> f32 {
        f32::from_bits(u32::from(self.0) << 16)
    }

    /// Rounds once. A NaN gives some NaN.
    #[inline(always)]
    pub fn from_f32(value: f32, round: Round) -> Self {
        narrow!(value, round, F32, u32)
    }
}
