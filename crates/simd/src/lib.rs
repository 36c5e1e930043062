//! A GPU's packed integer and half-precision arithmetic, on the CPU.
//!
//! These are the functions that lanesmith's engine runs, so a host-side reference for a kernel can be both exact and
//! fast. No arithmetic here panics, and no result depends on the host.
//!
//! ```
//! use lanesmith_simd::{Simd, add_max, add_min, max_relu, min_relu};
//!
//! let (a, b, c) = ([-4i16, 8], [1, -3], [-2, 10]);
//! assert_eq!(add_max(a, b, c), [-2, 10]);
//! assert_eq!(add_min(a, b, c), [-3, 5]);
//!
//! // A vector type with `+` gives the ReLU forms.
//! let (a, b, c) = (Simd::new(a), Simd::new(b), Simd::new(c));
//! assert_eq!(max_relu(a + b, c).to_array(), [0, 10]);
//! assert_eq!(min_relu(a + b, c).to_array(), [0, 5]);
//! ```
//!
//! | For | Use |
//! | --- | --- |
//! | integers, arrays and [`Simd`] vectors | [`add_min`], [`add_max`], [`min_relu`], [`max_relu`], [`min3`], [`max3`], [`add`], [`sub`], [`add_sat`], [`sub_sat`] |
//! | wider results | [`dp4a`], [`dp4a_sat`], [`add_carry`], [`mul_add_wide`] |
//! | the elements of a 32-bit register | [`pack`], [`unpack`] |
//! | pairs of 16-bit floats | [`hadd2`], [`hmul2`], [`hfma2`] |
//! | many elements, with the host's vector instructions | [`slice`](mod@slice) |
//!
//! Every integer function on values is a `const fn`.
//!
//! # Features
//!
//! The crate is `no_std`. Its default feature, `std`, lets [`slice`](mod@slice) choose vector instructions at run
//! time; without it, those that the build enables are used.

#![no_std]
#![warn(missing_docs)]

mod elementwise;
mod half;
mod pair;
pub mod slice;
mod vector;
mod wide;

pub use elementwise::{add, add_max, add_min, add_sat, max_relu, max3, min_relu, min3, sub, sub_sat};
pub use half::{Modifiers, hadd2, hfma2, hmul2};
pub use pair::{Bfloat2, FloatPair, Half2, Swizzle};
pub use vector::{Integer, Signed, Simd, Vector, pack, unpack};
pub use wide::{Dot, add_carry, dp4a, dp4a_sat, mul_add_wide};
