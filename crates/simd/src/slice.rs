//! The functions over slices, with the best vector instructions that the host has.
//!
//! Each writes its results to `out`. If the slices differ in length it returns an error, and leaves `out` alone.
//!
//! ```
//! use lanesmith_simd::slice;
//!
//! let mut out = [0i16; 3];
//! slice::add_max(&[-4, 8, 1], &[1, -3, 1], &[-2, 10, 0], &mut out)?;
//! assert_eq!(out, [-2, 10, 2]);
//!
//! let error = slice::add_max(&[1], &[2], &[3], &mut out).unwrap_err();
//! assert_eq!(error.to_string(), "slices differ in length: an input has 1 and the output 3");
//! # Ok::<(), slice::LengthMismatch>(())
//! ```

use core::fmt;

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use lanesmith_element::Level;

use crate::half::{Operation, compute};
use crate::{FloatPair, Integer, Modifiers, Signed};

/// The error for slices of unequal length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LengthMismatch {
    input: usize,
    output: usize,
}

impl fmt::Display for LengthMismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "slices differ in length: an input has {} and the output {}", self.input, self.output)
    }
}

impl core::error::Error for LengthMismatch {}

#[inline(always)]
fn check<T>(inputs: &[&[T]], out: &[T]) -> Result<(), LengthMismatch> {
    match inputs.iter().find(|input| input.len() != out.len()) {
        Some(input) => Err(LengthMismatch { input: input.len(), output: out.len() }),
        None => Ok(()),
    }
}

#[inline(always)]
fn integers<T: Integer>(
    level: Level,
    inputs: [&[T]; 3],
    out: &mut [T],
    f: impl Fn(T, T, T) -> T,
) -> Result<(), LengthMismatch> {
    check(&inputs, out)?;
    level.dispatch(
        #[inline(always)]
        move |_| {
            // Indexes, because nested `zip`s are not always inlined in time to give a clean vector loop.
            let (a, b, c) = (&inputs[0][..out.len()], &inputs[1][..out.len()], &inputs[2][..out.len()]);
            for i in 0..out.len() {
                out[i] = f(a[i], b[i], c[i]);
            }
        },
    );
    Ok(())
}

macro_rules! binary {
    ($($name:ident: $bound:ident;)*) => {$(
        #[doc = concat!("[`", stringify!($name), "`](crate::", stringify!($name), ") of each element.")]
        #[inline]
        pub fn $name<T: $bound>(a: &[T], b: &[T], out: &mut [T]) -> Result<(), LengthMismatch> {
            integers(Level::detect(), [a, b, b], out, |a, b, _| crate::$name(a, b))
        }
    )*};
}

macro_rules! ternary {
    ($($name:ident: $bound:ident, $formula:literal, $f:expr;)*) => {$(
        #[doc = concat!("`", $formula, "` of each element.")]
        #[inline]
        pub fn $name<T: $bound>(a: &[T], b: &[T], c: &[T], out: &mut [T]) -> Result<(), LengthMismatch> {
            integers(Level::detect(), [a, b, c], out, $f)
        }
    )*};
}

binary! {
    min_relu: Signed;
    max_relu: Signed;
    add: Integer;
    sub: Integer;
    add_sat: Integer;
    sub_sat: Integer;
}

ternary! {
    add_min: Integer, "min(a + b, c)", crate::add_min;
    add_max: Integer, "max(a + b, c)", crate::add_max;
    add_min_relu: Signed, "min_relu(a + b, c)", |a, b, c| crate::min_relu(crate::add(a, b), c);
    add_max_relu: Signed, "max_relu(a + b, c)", |a, b, c| crate::max_relu(crate::add(a, b), c);
    min3: Integer, "min(a, b, c)", crate::min3;
    max3: Integer, "max(a, b, c)", crate::max3;
}

/// The 16-bit floats that are computed together.
const BLOCK: usize = 32;

/// `op` is a function so that each operation's loop is compiled alone.
#[inline(always)]
fn floats<P: FloatPair>(
    level: Level,
    op: impl Fn() -> Operation,
    modifiers: Modifiers,
    inputs: [&[P]; 3],
    out: &mut [P],
) -> Result<(), LengthMismatch> {
    check(&inputs, out)?;
    let [a, b, c] = inputs.map(|input| cast_slice::<P, P::Format>(input).as_chunks::<BLOCK>());
    let (blocks, rest) = cast_slice_mut::<P, P::Format>(out).as_chunks_mut::<BLOCK>();
    let run = |a: &[[_; BLOCK]], b: &[[_; BLOCK]], c: &[[_; BLOCK]], out: &mut [[_; BLOCK]]| {
        level.dispatch(
            #[inline(always)]
            |level| {
                for (((out, &a), &b), &c) in out.iter_mut().zip(a).zip(b).zip(c) {
                    *out = compute(level, op(), modifiers, [a, b, c]);
                }
            },
        );
    };
    run(a.0, b.0, c.0, blocks);
    if !rest.is_empty() {
        let [a, b, c, mut out] = [a.1, b.1, c.1, &[]].map(padded);
        run(&a, &b, &c, &mut out);
        rest.copy_from_slice(&out[0][..rest.len()]);
    }
    Ok(())
}

fn padded<T: Zeroable + Copy>(part: &[T]) -> [[T; BLOCK]; 1] {
    let mut block = [T::zeroed(); BLOCK];
    block[..part.len()].copy_from_slice(part);
    [block]
}

/// [`hadd2`](crate::hadd2) of each pair.
pub fn hadd2<P: FloatPair>(a: &[P], b: &[P], out: &mut [P], modifiers: Modifiers) -> Result<(), LengthMismatch> {
    floats(Level::detect(), || Operation::Add, modifiers, [a, b, b], out)
}

/// [`hmul2`](crate::hmul2) of each pair.
pub fn hmul2<P: FloatPair>(a: &[P], b: &[P], out: &mut [P], modifiers: Modifiers) -> Result<(), LengthMismatch> {
    floats(Level::detect(), || Operation::Mul, modifiers, [a, b, b], out)
}

/// [`hfma2`](crate::hfma2) of each pair.
///
/// ```
/// use lanesmith_simd::{Half2, Modifiers, slice};
///
/// let (a, b, c) = ([Half2::new(2.0, 3.0); 100], [Half2::new(4.0, -5.0); 100], [Half2::new(1.0, 1.0); 100]);
/// let mut out = [Half2::default(); 100];
/// slice::hfma2(&a, &b, &c, &mut out, Modifiers::RELU)?;
/// assert_eq!(out, [Half2::new(9.0, 0.0); 100]);
/// # Ok::<(), slice::LengthMismatch>(())
/// ```
pub fn hfma2<P: FloatPair>(
    a: &[P],
    b: &[P],
    c: &[P],
    out: &mut [P],
    modifiers: Modifiers,
) -> Result<(), LengthMismatch> {
    floats(Level::detect(), || Operation::Fma, modifiers, [a, b, c], out)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Half2;

    /// The public functions reach only the host's best level.
    #[test]
    fn every_level_gives_the_same_bits() {
        let mut rng = fastrand::Rng::with_seed(1);
        let [a, b, c]: [[u32; 1001]; 3] = core::array::from_fn(|_| core::array::from_fn(|_| rng.u32(..)));
        for level in Level::available() {
            let mut out = [0; 1001];
            integers(level, [&a, &b, &c], &mut out, crate::add_max).unwrap();
            assert_eq!(out, crate::add_max(a, b, c), "{level:?}");

            let [a, b, c, mut out] = [a, b, c, out].map(|words| words.map(Half2::from_bits));
            for modifiers in [Modifiers::NONE, Modifiers::FMZ | Modifiers::RELU] {
                floats(level, || Operation::Fma, modifiers, [&a, &b, &c], &mut out).unwrap();
                assert_eq!(out, core::array::from_fn(|i| crate::hfma2(a[i], b[i], c[i], modifiers)), "{level:?}");
            }
        }
    }
}
