//! How elements lie in the words of `N` lanes.

use bytemuck::{cast_slice, cast_slice_mut};
use lanesmith_element::{Bf16, F16, F32, F64, Format, Integer};

/// The type of one operand or result.
pub trait Element: Copy {
    /// The words that one lane's operand takes.
    const WORDS: usize = 1;
    /// The elements in one lane's operand.
    const PACKED: usize = 1;

    fn read<const N: usize>(words: &[&[u32; N]], index: usize) -> Self;
    fn write<const N: usize>(self, words: &mut [[u32; N]; 2], index: usize);
}

/// A 16-bit float alone in the low half of its word.
#[derive(Clone, Copy)]
pub struct Low<T>(pub T);

/// A view of a word as one or more floats.
pub trait Floats: Element {
    type Format: Format;
    /// What a comparison yields.
    type Truth: Element + Integer;

    fn new(value: Self::Format) -> Self;
    fn get(self) -> Self::Format;
}

macro_rules! packed {
    ($($int:ty),*) => {$(
        impl Element for $int {
            const PACKED: usize = 4 / size_of::<Self>();

            // Viewing the words as a slice gives packed host instructions, which shifting elements out would not.
            #[inline(always)]
            fn read<const N: usize>(words: &[&[u32; N]], index: usize) -> Self {
                cast_slice(words[0])[index]
            }

            #[inline(always)]
            fn write<const N: usize>(self, words: &mut [[u32; N]; 2], index: usize) {
                cast_slice_mut(&mut words[0])[index] = self;
            }
        }
    )*};
}

packed!(u8, i8, u16, i16);

impl Element for u32 {
    #[inline(always)]
    fn read<const N: usize>(words: &[&[u32; N]], index: usize) -> Self {
        words[0][index]
    }

    #[inline(always)]
    fn write<const N: usize>(self, words: &mut [[u32; N]; 2], index: usize) {
        words[0][index] = self;
    }
}

impl Element for u64 {
    const WORDS: usize = 2;

    #[inline(always)]
    fn read<const N: usize>(words: &[&[u32; N]], index: usize) -> Self {
        Self::from(words[0][index]) | Self::from(words[1][index]) << 32
    }

    #[inline(always)]
    fn write<const N: usize>(self, words: &mut [[u32; N]; 2], index: usize) {
        words[0][index] = self as u32;
        words[1][index] = (self >> 32) as u32;
    }
}

/// Lays types out as the unsigned integers that they convert from and to.
macro_rules! stored_as {
    ($($element:ty: $bits:ty, $from_bits:expr, $to_bits:expr;)*) => {$(
        impl Element for $element {
            const WORDS: usize = <$bits>::WORDS;
            const PACKED: usize = <$bits>::PACKED;

            #[inline(always)]
            fn read<const N: usize>(words: &[&[u32; N]], index: usize) -> Self {
                $from_bits(<$bits>::read(words, index))
            }

            #[inline(always)]
            fn write<const N: usize>(self, words: &mut [[u32; N]; 2], index: usize) {
                <$bits>::write($to_bits(self), words, index);
            }
        }
    )*};
}

stored_as! {
    i32: u32, u32::cast_signed, i32::cast_unsigned;
    i64: u64, u64::cast_signed, i64::cast_unsigned;
    F16: u16, F16, F16::to_bits;
    Bf16: u16, Bf16, Bf16::to_bits;
    F32: u32, F32, F32::to_bits;
    F64: u64, F64, F64::to_bits;
    Low<F16>: u32, Low::from_word, Low::to_word;
    Low<Bf16>: u32, Low::from_word, Low::to_word;
}

impl<T: Format<Bits = u16>> Low<T> {
    #[inline(always)]
    fn from_word(word: u32) -> Self {
        Self(T::from_bits(word as u16))
    }

    #[inline(always)]
    fn to_word(self) -> u32 {
        self.0.to_bits().into()
    }
}

macro_rules! floats {
    ($($view:ty: $format:ty, $truth:ty, |$value:ident| $new:expr, |$this:ident| $get:expr;)*) => {$(
        impl Floats for $view {
            type Format = $format;
            type Truth = $truth;

            #[inline(always)]
            fn new($value: $format) -> Self {
                $new
            }

            #[inline(always)]
            fn get($this) -> $format {
                $get
            }
        }
    )*};
}

floats! {
    Low<F16>: F16, u32, |value| Low(value), |self| self.0;
    Low<Bf16>: Bf16, u32, |value| Low(value), |self| self.0;
    F16: F16, u16, |value| value, |self| self;
    Bf16: Bf16, u16, |value| value, |self| self;
    F32: F32, u32, |value| value, |self| self;
    F64: F64, u32, |value| value, |self| self;
}

/// The most words that the operands of a function of elements take.
pub const ARGUMENT_WORDS: usize = 6;

/// All the operands of a function of elements.
pub trait Arguments {
    const WORDS: usize;

    fn read<const N: usize>(words: &[&[u32; N]; ARGUMENT_WORDS], index: usize) -> Self;
}

impl<A: Element> Arguments for (A,) {
    const WORDS: usize = A::WORDS;

    #[inline(always)]
    fn read<const N: usize>(words: &[&[u32; N]; ARGUMENT_WORDS], index: usize) -> Self {
        (A::read(words, index),)
    }
}

impl<A: Element, B: Element> Arguments for (A, B) {
    const WORDS: usize = A::WORDS + B::WORDS;

    #[inline(always)]
    fn read<const N: usize>(words: &[&[u32; N]; ARGUMENT_WORDS], index: usize) -> Self {
        (A::read(words, index), B::read(&[words[A::WORDS], words[A::WORDS + 1]], index))
    }
}

impl<A: Element, B: Element, C: Element> Arguments for (A, B, C) {
    const WORDS: usize = A::WORDS + B::WORDS + C::WORDS;

    #[inline(always)]
    fn read<const N: usize>(words: &[&[u32; N]; ARGUMENT_WORDS], index: usize) -> Self {
        let (a, b) = <(A, B)>::read(words, index);
        let first = <(A, B)>::WORDS;
        (a, b, C::read(&[words[first], words[first + 1]], index))
    }
}

impl<const K: usize> Arguments for [u32; K] {
    const WORDS: usize = K;

    #[inline(always)]
    fn read<const N: usize>(words: &[&[u32; N]; ARGUMENT_WORDS], index: usize) -> Self {
        std::array::from_fn(|word| words[word][index])
    }
}
