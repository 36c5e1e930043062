//! The storage of a register.

#![allow(unsafe_code)]

/// The lanes in a row.
pub const ROW: usize = 32;

/// One word of each of [`ROW`] lanes, aligned for any vector load.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, align(64))]
pub struct Row(pub [u32; ROW]);

const _: () = assert!(size_of::<Row>() == size_of::<[u32; ROW]>());

// SAFETY: a row is an array of integers.
unsafe impl bytemuck::Zeroable for Row {}
// SAFETY: a row is an array of integers, and the assertion above shows that it has no padding.
unsafe impl bytemuck::Pod for Row {}

impl Row {
    /// The same word in every lane.
    #[inline(always)]
    pub const fn splat(word: u32) -> Self {
        Self([word; ROW])
    }
}
