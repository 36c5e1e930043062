//! Integer arithmetic. Every function is total.

use core::fmt::Debug;
use core::ops::{BitAnd, BitOr, Not};

/// A primitive integer of 8 to 64 bits. Results wrap unless the name says otherwise.
pub trait Integer:
    bytemuck::Pod + Ord + Debug + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self>
{
    /// The unsigned type of the same width.
    type Unsigned: Integer;
    /// The type of twice the width.
    type Wide: Copy;

    const ZERO: Self;

    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    /// `self * other + addend`, at twice the width.
    fn mul_add_wide(self, other: Self, addend: Self::Wide) -> Self::Wide;
    /// The upper half of the double-width product.
    fn mul_high(self, other: Self) -> Self;
    fn add_sat(self, other: Self) -> Self;
    fn sub_sat(self, other: Self) -> Self;
    /// The sum, and the carry out of the top bit.
    fn add_carry(self, other: Self, carry: bool) -> (Self, bool);
    /// From the width up, a count shifts every bit out.
    fn shl(self, count: u32) -> Self;
    /// Copies the sign in if the type has one.
    fn shr(self, count: u32) -> Self;
    /// Toward zero. Division by zero gives all ones.
    fn div(self, other: Self) -> Self;

    /// Has the dividend's sign. Division by zero gives the dividend.
    #[inline(always)]
    fn rem(self, other: Self) -> Self {
        self.sub(self.div(other).mul(other))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        if self < Self::ZERO { Self::ZERO.sub(self) } else { self }
    }

    /// All ones or zero.
    #[inline(always)]
    fn truth(value: bool) -> Self {
        if value { !Self::ZERO } else { Self::ZERO }
    }
}

macro_rules! integers {
    ($($int:ty, $unsigned:ty, $wide:ty;)*) => {$(
        impl Integer for $int {
            type Unsigned = $unsigned;
            type Wide = $wide;

            const ZERO: Self = 0;

            #[inline(always)]
            fn add(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn sub(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }

            #[inline(always)]
            fn mul(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }

            #[inline(always)]
            fn mul_add_wide(self, other: Self, addend: $wide) -> $wide {
                (self as $wide * other as $wide).wrapping_add(addend)
            }

            #[inline(always)]
            fn mul_high(self, other: Self) -> Self {
                (self.mul_add_wide(other, 0) >> Self::BITS) as Self
            }

            #[inline(always)]
            fn add_sat(self, other: Self) -> Self {
                self.saturating_add(other)
            }

            #[inline(always)]
            fn sub_sat(self, other: Self) -> Self {
                self.saturating_sub(other)
            }

            #[inline(always)]
            fn add_carry(self, other: Self, carry: bool) -> (Self, bool) {
                let partial = self.add(other) as $unsigned;
                let sum = partial.wrapping_add(carry as $unsigned);
                (sum as Self, (partial < self as $unsigned) | (sum < partial))
            }

            #[inline(always)]
            fn shl(self, count: u32) -> Self {
                self.unbounded_shl(count)
            }

            #[inline(always)]
            fn shr(self, count: u32) -> Self {
                self.unbounded_shr(count)
            }

            #[inline(always)]
            fn div(self, other: Self) -> Self {
                if Self::BITS == 64 {
                    return if other == 0 { !0 } else { self.wrapping_div(other) };
                }
                let magnitude = divide_words(self.abs_diff(0) as u32, other.abs_diff(0) as u32) as Self;
                let quotient = if (self ^ other) < Self::ZERO { magnitude.wrapping_neg() } else { magnitude };
                if other == 0 { !0 } else { quotient }
            }
        }
    )*};
}

integers! {
    u8, u8, u16;
    i8, u8, i16;
    u16, u16, u32;
    i16, u16, i32;
    u32, u32, u64;
    i32, u32, i64;
    u64, u64, u128;
    i64, u64, i128;
}

/// `a / b`, for a `b` other than zero. Hosts divide vectors of floats only, and the quotient of two words is never so
/// near to an integer that a double rounds it there.
#[inline(always)]
fn divide_words(a: u32, b: u32) -> u32 {
    const UNIT_ULP: f64 = (1u64 << 52) as f64;
    let quotient = f64::from(a) / f64::from(b);
    let nearest = quotient + UNIT_ULP;
    (nearest.to_bits() as u32).wrapping_sub(u32::from(nearest - UNIT_ULP > quotient))
}

/// The sum of the products of four pairs of bytes.
#[inline(always)]
pub fn dot4<A: Into<i32> + Copy, B: Into<i32> + Copy>(a: [A; 4], b: [B; 4]) -> i32 {
    a[0].into() * b[0].into() + a[1].into() * b[1].into() + a[2].into() * b[2].into() + a[3].into() * b[3].into()
}
