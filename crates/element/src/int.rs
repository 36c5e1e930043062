//! Integer arithmetic. Every function is total and `const`, and wraps unless its name says otherwise.

use core::fmt::Debug;
use core::hash::Hash;

use bytemuck::Pod;

/// A primitive integer of 8 to 64 bits.
pub trait Integer: Pod + Ord + Debug + Default + Hash + Send + Sync {
    /// The type of twice the width.
    type Double: Pod;

    const KIND: Kind;
    const ZERO: Self;
    const ONES: Self;
}

/// Names an [`Integer`]. A generic `const fn` cannot call a trait's methods, but it can match on this.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
}

/// Invokes a macro with its own arguments and then the list of integers.
macro_rules! for_all_kinds {
    ($macro:ident!($($argument:tt)*)) => {
        $macro! {
            $($argument)*
            U8: u8, u16; I8: i8, i16; U16: u16, u32; I16: i16, i32;
            U32: u32, u64; I32: i32, i64; U64: u64, u128; I64: i64, i128;
        }
    };
}

macro_rules! integers {
    ($($kind:ident: $int:ty, $double:ty;)*) => {$(
        impl Integer for $int {
            type Double = $double;

            const KIND: Kind = Kind::$kind;
            const ZERO: Self = 0;
            const ONES: Self = !0;
        }
    )*};
}

for_all_kinds!(integers!());

/// Evaluates `$body` with the named variables as the primitive type that `T` is.
macro_rules! primitive {
    (|$a:ident $(, $b:ident)?| $body:expr) => {
        for_all_kinds!(primitive!(@($a, $($b)?) $body;))
    };
    (@$names:tt $body:expr; $($kind:ident: $int:ty, $double:ty;)*) => {
        match T::KIND {
            $(Kind::$kind => primitive!(@arm $names $int, $body),)*
        }
    };
    (@arm ($a:ident, $($b:ident)?) $int:ty, $body:expr) => {{
        let $a: $int = same($a);
        $(let $b: $int = same($b);)?
        same($body)
    }};
}

/// Gives a value the other name of its own type.
#[inline(always)]
#[allow(unsafe_code)]
const fn same<A: Pod, B: Pod>(value: A) -> B {
    #[repr(C)]
    union Both<A: Copy, B: Copy> {
        a: A,
        b: B,
    }
    // Not checked at compile time, because the arms for the other kinds are compiled too.
    assert!(const { size_of::<A>() == size_of::<B>() });
    // SAFETY: the types have the same size, `A` has no padding, and any bits are a `B`.
    unsafe { Both { a: value }.b }
}

macro_rules! binary {
    ($($(#[$doc:meta])* $name:ident: |$a:ident, $b:ident| $body:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub const fn $name<T: Integer>($a: T, $b: T) -> T {
            primitive!(|$a, $b| $body)
        }
    )*};
}

binary! {
    add: |a, b| a.wrapping_add(b);
    sub: |a, b| a.wrapping_sub(b);
    mul: |a, b| a.wrapping_mul(b);
    add_sat: |a, b| a.saturating_add(b);
    sub_sat: |a, b| a.saturating_sub(b);
    min: |a, b| if a < b { a } else { b };
    max: |a, b| if a > b { a } else { b };
}

/// All ones or zero.
#[inline(always)]
pub const fn truth<T: Integer>(value: bool) -> T {
    if value { T::ONES } else { T::ZERO }
}

#[inline(always)]
pub const fn abs<T: Integer>(a: T) -> T {
    primitive!(|a| a.abs_diff(0))
}

/// From the width up, a count shifts every bit out.
#[inline(always)]
pub const fn shl<T: Integer>(a: T, count: u32) -> T {
    primitive!(|a| a.unbounded_shl(count))
}

/// Copies the sign in if the type has one. The count is as for [`shl`].
#[inline(always)]
pub const fn shr<T: Integer>(a: T, count: u32) -> T {
    primitive!(|a| a.unbounded_shr(count))
}

/// The sum, and the carry out of the top bit.
#[inline(always)]
pub const fn add_carry<T: Integer>(a: T, b: T, carry: bool) -> (T, bool) {
    let partial = add(a, b);
    let sum = sub(partial, truth(carry));
    (sum, is_below(partial, a) | is_below(sum, partial))
}

/// Whether `a < b` when both are read as unsigned.
#[inline(always)]
const fn is_below<T: Integer>(a: T, b: T) -> bool {
    // Extending the sign keeps the unsigned order.
    let a: u64 = primitive!(|a| a as u64);
    a < primitive!(|b| b as u64)
}

/// `a * b + addend`, at twice the width.
#[inline(always)]
pub const fn mul_add_wide<T: Integer>(a: T, b: T, addend: T::Double) -> T::Double {
    macro_rules! arms {
        ($($kind:ident: $int:ty, $double:ty;)*) => {
            match T::KIND {
                $(Kind::$kind => same((same::<T, $int>(a) as $double * same::<T, $int>(b) as $double).wrapping_add(same(addend))),)*
            }
        };
    }
    for_all_kinds!(arms!())
}

/// The upper half of the double-width product.
#[inline(always)]
pub const fn mul_high<T: Integer>(a: T, b: T) -> T {
    macro_rules! arms {
        ($($kind:ident: $int:ty, $double:ty;)*) => {
            match T::KIND {
                $(Kind::$kind => same((mul_add_wide::<$int>(same(a), same(b), 0) >> <$int>::BITS) as $int),)*
            }
        };
    }
    for_all_kinds!(arms!())
}

/// Toward zero. Division by zero gives all ones.
#[inline(always)]
pub const fn div<T: Integer>(a: T, b: T) -> T {
    primitive!(|a, b| {
        let (dividend, divisor) = (a.abs_diff(0), b.abs_diff(0));
        let magnitude = match size_of::<T>() {
            8 if divisor != 0 => dividend / divisor,
            _ => divide_words(dividend as _, divisor as _) as _,
        };
        // `< 1` tests the sign in a way that an unsigned type allows. A zero has no bearing on the result.
        let quotient = if (a < 1) != (b < 1) { magnitude.wrapping_neg() } else { magnitude };
        if b == 0 { !0 } else { quotient }
    })
}

/// Has the dividend's sign. Division by zero gives the dividend.
#[inline(always)]
pub const fn rem<T: Integer>(a: T, b: T) -> T {
    sub(a, mul(div(a, b), b))
}

/// `a / b`, or anything if `b` is zero. Hosts divide vectors of floats only, and the quotient of two words is never
/// so near to an integer that a double rounds it there.
#[inline(always)]
const fn divide_words(a: u32, b: u32) -> u32 {
    let quotient = a as f64 / b as f64;
    let nearest = quotient + crate::float::UNIT_ULP;
    (nearest.to_bits() as u32).wrapping_sub((nearest - crate::float::UNIT_ULP > quotient) as u32)
}

/// The sum of the products of the four pairs of bytes in two words.
#[inline(always)]
pub const fn dot4(a: u32, a_signed: bool, b: u32, b_signed: bool) -> i32 {
    #[inline(always)]
    const fn byte(word: u32, signed: bool, index: u32) -> i32 {
        let top = word << (24 - 8 * index);
        if signed { top as i32 >> 24 } else { (top >> 24) as i32 }
    }
    let (mut sum, mut index) = (0, 0);
    while index < 4 {
        sum += byte(a, a_signed, index) * byte(b, b_signed, index);
        index += 1;
    }
    sum
}
