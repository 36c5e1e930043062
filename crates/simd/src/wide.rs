//! Integer functions whose result is wider than their operands.

use lanesmith_element::int::{self, Kind};

use crate::{Integer, pack, unpack};

/// A byte that [`dp4a`] can multiply by the byte `B`: each is a `u8` or an `i8`. This trait is sealed.
pub trait Dot<B: Integer>: Integer + sealed::Sealed<B> {
    /// The accumulator: `u32` if both bytes are unsigned, otherwise `i32`.
    type Sum: Integer;
}

mod sealed {
    pub trait Sealed<B> {}
}

macro_rules! dots {
    ($($a:ty, $b:ty => $sum:ty;)*) => {$(
        impl sealed::Sealed<$b> for $a {}

        impl Dot<$b> for $a {
            type Sum = $sum;
        }
    )*};
}

dots! {
    u8, u8 => u32;
    u8, i8 => i32;
    i8, u8 => i32;
    i8, i8 => i32;
}

#[inline(always)]
const fn dot<A: Dot<B>, B: Integer>(a: [A; 4], b: [B; 4]) -> A::Sum {
    unpack(int::dot4(pack(a), matches!(A::KIND, Kind::I8), pack(b), matches!(B::KIND, Kind::I8)) as u32)
}

/// `sum` plus the four products of `a` and `b`, wrapping.
///
/// ```
/// use lanesmith_simd::dp4a;
///
/// assert_eq!(dp4a([1u8, 2, 3, 255], [1i8, 1, 1, -1], 100), -149);
/// ```
#[must_use]
#[inline(always)]
pub const fn dp4a<A: Dot<B>, B: Integer>(a: [A; 4], b: [B; 4], sum: A::Sum) -> A::Sum {
    int::add(sum, dot(a, b))
}

/// [`dp4a`], clamped once, at the end, to the accumulator's range.
///
/// ```
/// use lanesmith_simd::dp4a_sat;
///
/// assert_eq!(dp4a_sat([255u8; 4], [255u8; 4], u32::MAX - 9), u32::MAX);
/// assert_eq!(dp4a_sat([9i8, -9, 0, 0], [1i8; 4], i32::MAX), i32::MAX);
/// ```
#[must_use]
#[inline(always)]
pub const fn dp4a_sat<A: Dot<B>, B: Integer>(a: [A; 4], b: [B; 4], sum: A::Sum) -> A::Sum {
    int::add_sat(sum, dot(a, b))
}

/// `a + b + carry` in each element, wrapping, and the carry out of each element's top bit.
///
/// ```
/// use lanesmith_simd::add_carry;
///
/// assert_eq!(add_carry([u32::MAX, 1], [0, 2], [true, true]), ([0, 4], [true, false]));
/// ```
#[must_use]
#[inline(always)]
pub const fn add_carry<T: Integer, const N: usize>(a: [T; N], b: [T; N], carry: [bool; N]) -> ([T; N], [bool; N]) {
    let (mut sums, mut carries, mut index) = (a, carry, 0);
    while index < N {
        (sums[index], carries[index]) = int::add_carry(a[index], b[index], carry[index]);
        index += 1;
    }
    (sums, carries)
}

/// `a * b + c` in each element, at twice the width of `a` and `b`. The product is exact, and the sum wraps.
///
/// ```
/// use lanesmith_simd::mul_add_wide;
///
/// assert_eq!(mul_add_wide([i32::MIN, 3], [2, 4], [1, 5]), [-4_294_967_295i64, 17]);
/// ```
#[must_use]
#[inline(always)]
pub const fn mul_add_wide<T: Integer, const N: usize>(a: [T; N], b: [T; N], c: [T::Wide; N]) -> [T::Wide; N] {
    let (mut results, mut index) = (c, 0);
    while index < N {
        results[index] = int::mul_add_wide(a[index], b[index], c[index]);
        index += 1;
    }
    results
}
