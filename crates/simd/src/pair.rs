//! Two 16-bit floats in a register, and what an instruction can do to one as it reads or writes it.

use core::fmt;
use core::ops::Neg;

use bytemuck::{Pod, Zeroable};
use lanesmith_element::{Bf16, F16, F32, Round};

use crate::half::{Arithmetic, NVIDIA};
use crate::{pack, unpack};

/// [`Half2`] or [`Bfloat2`]. This trait is sealed.
pub trait FloatPair: sealed::Sealed {}

pub(crate) mod sealed {
    pub trait Sealed: bytemuck::Pod {
        type Format: super::Arithmetic;
    }
}

/// Which half of a source each lane reads. As in SASS, the high lane's source is named first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Swizzle {
    /// Each lane reads its own half.
    #[default]
    H1H0,
    /// Both read the low half.
    H0H0,
    /// Both read the high half.
    H1H1,
    /// The high lane reads the low half, and the low lane the negated high half.
    H0NegH1,
}

const SIGNS: u32 = 0x8000_8000;
const LOW: u32 = 0xffff;

macro_rules! pair {
    ($(#[$doc:meta])* $name:ident($format:ident)) => {
        $(#[$doc])*
        ///
        /// `==` compares bits, so a NaN equals itself and the two zeros differ.
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name(u32);

        #[allow(unsafe_code)]
        // SAFETY: this is a transparent wrapper of an integer.
        unsafe impl Zeroable for $name {}
        #[allow(unsafe_code)]
        // SAFETY: this is a transparent wrapper of an integer.
        unsafe impl Pod for $name {}

        impl sealed::Sealed for $name {
            type Format = $format;
        }

        impl FloatPair for $name {}

        impl $name {
            /// Rounds each number to nearest even.
            #[must_use]
            #[inline]
            pub fn new(low: f32, high: f32) -> Self {
                Self::rounded([low, high], Round::NearestEven)
            }

            /// Rounds toward zero and fills both halves, as `.F32` on a source does.
            #[must_use]
            #[inline]
            pub fn splat_toward_zero(value: f32) -> Self {
                Self::rounded([value; 2], Round::TowardZero)
            }

            #[inline(always)]
            fn rounded(values: [f32; 2], round: Round) -> Self {
                Self(pack(values.map(|value| NVIDIA.output($format::from_f32(value, round), []).0)))
            }

            /// The exact values, the low one first. A NaN becomes `0x7fffffff`, as it does in `HADD2.F32`.
            #[must_use]
            #[inline]
            pub fn to_f32s(self) -> [f32; 2] {
                let widen = |half| NVIDIA.output(F32($format(half).to_f32().to_bits()), []).0;
                unpack::<[u16; 2]>(self.0).map(|half| f32::from_bits(widen(half)))
            }

            /// The pair that a register holds.
            #[must_use]
            pub const fn from_bits(bits: u32) -> Self {
                Self(bits)
            }

            /// The register that holds the pair.
            #[must_use]
            pub const fn to_bits(self) -> u32 {
                self.0
            }

            /// Clears both signs.
            #[must_use]
            pub const fn abs(self) -> Self {
                Self(self.0 & !SIGNS)
            }

            /// Rearranges the halves.
            #[must_use]
            pub const fn swizzle(self, swizzle: Swizzle) -> Self {
                let [low, high] = unpack::<[u16; 2]>(self.0);
                Self(pack(match swizzle {
                    Swizzle::H1H0 => [low, high],
                    Swizzle::H0H0 => [low, low],
                    Swizzle::H1H1 => [high, high],
                    Swizzle::H0NegH1 => [high ^ SIGNS as u16, low],
                }))
            }

            /// Takes the low half of `result` and keeps the high one, as `.MRG_H0` does to a destination.
            #[must_use]
            pub const fn merge_low(self, result: Self) -> Self {
                Self((self.0 & !LOW) | (result.0 & LOW))
            }

            /// Takes the high half of `result` and keeps the low one, as `.MRG_H1` does to a destination.
            #[must_use]
            pub const fn merge_high(self, result: Self) -> Self {
                result.merge_low(self)
            }
        }

        /// Flips both signs.
        impl Neg for $name {
            type Output = Self;

            #[inline]
            fn neg(self) -> Self {
                Self(self.0 ^ SIGNS)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let [low, high] = self.to_f32s();
                write!(f, "{}({:#010x}: low {low:?}, high {high:?})", stringify!($name), self.0)
            }
        }
    };
}

pair! {
    /// Two IEEE 754 binary16 numbers in a 32-bit register.
    ///
    /// ```
    /// use lanesmith_simd::{Half2, Swizzle};
    ///
    /// let pair = Half2::new(1.0, -2.5);
    /// assert_eq!(pair.to_bits(), 0xc100_3c00);
    /// assert_eq!((-pair.abs()).to_f32s(), [-1.0, -2.5]);
    /// assert_eq!(pair.swizzle(Swizzle::H0NegH1).to_f32s(), [2.5, 1.0]);
    /// assert_eq!(pair.merge_high(Half2::new(7.0, 8.0)).to_f32s(), [1.0, 8.0]);
    /// ```
    Half2(F16)
}

pair! {
    /// Two bfloat16 numbers in a 32-bit register, as `.BF16_V2` reads one.
    ///
    /// ```
    /// assert_eq!(lanesmith_simd::Bfloat2::new(1.0, -2.5).to_bits(), 0xc020_3f80);
    /// ```
    Bfloat2(Bf16)
}
