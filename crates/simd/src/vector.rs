//! The types that the integer functions take.

use core::ops::{Add, AddAssign, Index, IndexMut, Sub, SubAssign};

use bytemuck::{Pod, Zeroable, must_cast_slice, must_cast_slice_mut};
use lanesmith_element as element;

mod sealed {
    pub trait Sealed: bytemuck::Pod {}
}

use sealed::Sealed;

/// A primitive integer of 8, 16, 32 or 64 bits. This trait is sealed.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an integer of 8 to 64 bits")]
pub trait Integer: element::Integer<Double = <Self as Integer>::Wide> + Vector<Element = Self> {
    /// The integer of twice the width.
    type Wide: Pod;
}

/// An [`Integer`] with a sign. This trait is sealed.
#[diagnostic::on_unimplemented(message = "a ReLU form needs signed integers, not `{Self}`")]
pub trait Signed: Integer {}

/// An [`Integer`], an array of them or a [`Simd`]. This trait is sealed.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an integer of 8 to 64 bits, or an array or `Simd` of them")]
pub trait Vector: Sealed {
    /// The type of each element.
    type Element: Integer;
}

macro_rules! integers {
    ($($int:ty => $wide:ty),*) => {$(
        impl Sealed for $int {}

        impl Integer for $int {
            type Wide = $wide;
        }

        impl Vector for $int {
            type Element = Self;
        }
    )*};
}

integers!(u8 => u16, i8 => i16, u16 => u32, i16 => i32, u32 => u64, i32 => i64, u64 => u128, i64 => i128);

impl Signed for i8 {}
impl Signed for i16 {}
impl Signed for i32 {}
impl Signed for i64 {}

impl<T: Integer, const N: usize> Sealed for [T; N] {}

impl<T: Integer, const N: usize> Vector for [T; N] {
    type Element = T;
}

impl<T: Integer, const N: usize> Sealed for Simd<T, N> {}

impl<T: Integer, const N: usize> Vector for Simd<T, N> {
    type Element = T;
}

#[inline(always)]
pub(crate) const fn elements<V: Vector>(vector: &V) -> &[V::Element] {
    must_cast_slice(core::slice::from_ref(vector))
}

#[inline(always)]
pub(crate) const fn elements_mut<V: Vector>(vector: &mut V) -> &mut [V::Element] {
    must_cast_slice_mut(core::slice::from_mut(vector))
}

/// `N` integers, with a `+` and a `-` that work element by element and wrap.
///
/// ```
/// use lanesmith_simd::Simd;
///
/// let sum = Simd::new([i16::MAX, 5]) + Simd::splat(1);
/// assert_eq!(sum.to_array(), [i16::MIN, 6]);
/// assert_eq!(sum[1], 6);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Simd<T, const N: usize>([T; N]);

#[allow(unsafe_code)]
// SAFETY: this is a transparent wrapper of an array of integers.
unsafe impl<T: Integer, const N: usize> Zeroable for Simd<T, N> {}
#[allow(unsafe_code)]
// SAFETY: this is a transparent wrapper of an array of integers.
unsafe impl<T: Integer, const N: usize> Pod for Simd<T, N> {}

impl<T: Integer, const N: usize> Simd<T, N> {
    /// A vector of these elements.
    #[must_use]
    pub const fn new(elements: [T; N]) -> Self {
        Self(elements)
    }

    /// A vector with `value` in every element.
    #[must_use]
    pub const fn splat(value: T) -> Self {
        Self([value; N])
    }

    /// The elements.
    #[must_use]
    pub const fn to_array(self) -> [T; N] {
        self.0
    }
}

impl<T: Integer, const N: usize> Default for Simd<T, N> {
    fn default() -> Self {
        Self::zeroed()
    }
}

impl<T: Integer, const N: usize> From<[T; N]> for Simd<T, N> {
    fn from(elements: [T; N]) -> Self {
        Self(elements)
    }
}

impl<T: Integer, const N: usize> From<Simd<T, N>> for [T; N] {
    fn from(vector: Simd<T, N>) -> Self {
        vector.0
    }
}

impl<T: Integer, const N: usize> Index<usize> for Simd<T, N> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        &self.0[index]
    }
}

impl<T: Integer, const N: usize> IndexMut<usize> for Simd<T, N> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self.0[index]
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident, $assign_trait:ident $assign:ident;)*) => {$(
        impl<T: Integer, const N: usize> $trait for Simd<T, N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                crate::$method(self, other)
            }
        }

        impl<T: Integer, const N: usize> $assign_trait for Simd<T, N> {
            #[inline(always)]
            fn $assign(&mut self, other: Self) {
                *self = crate::$method(*self, other);
            }
        }
    )*};
}

operators! {
    Add add, AddAssign add_assign;
    Sub sub, SubAssign sub_assign;
}

/// The 32-bit register that holds `vector`, with the first element lowest. A vector of another size does not compile.
///
/// ```
/// use lanesmith_simd::{add, add_sat, pack, unpack};
///
/// // No carry crosses from one element to the next.
/// assert_eq!(pack(add(unpack::<[u16; 2]>(0x0001_ffff), [1, 1])), 0x0002_0000);
/// assert_eq!(pack(add_sat(unpack::<[i8; 4]>(0x7f80_0102), [1, 1, -1, 1])), 0x7f80_0203);
/// ```
///
/// ```compile_fail,E0080
/// let _ = lanesmith_simd::pack([0u16; 3]);
/// ```
#[must_use]
#[inline(always)]
pub const fn pack<V: Vector>(vector: V) -> u32 {
    low_first::<V>(bytemuck::must_cast(vector))
}

/// The elements of a 32-bit register, the lowest first: the inverse of [`pack`].
///
/// ```
/// assert_eq!(lanesmith_simd::unpack::<[i16; 2]>(0xfffc_0003), [3, -4]);
/// ```
#[must_use]
#[inline(always)]
pub const fn unpack<V: Vector>(word: u32) -> V {
    bytemuck::must_cast(low_first::<V>(word))
}

/// Reverses the elements in a word if the host keeps the highest first.
#[inline(always)]
const fn low_first<V: Vector>(word: u32) -> u32 {
    match size_of::<V::Element>() {
        1 => word.to_le(),
        2 if cfg!(target_endian = "big") => word.rotate_left(16),
        _ => word,
    }
}
