//! The private memory of one wave.

use std::ops::{Deref, DerefMut};

use lanesmith_lanes::{ROW, Row};

/// Rows that are zero at first, and grow on demand.
///
/// NVIDIA's stacks start at the top, and most of what lies below is never used. So the rows are taken as plain words,
/// which the allocator, unlike aligned ones, can supply without touching their pages.
#[derive(Default)]
pub struct Private {
    words: Vec<u32>,
    rows: usize,
}

impl Private {
    /// It may move.
    pub fn grow(&mut self, rows: usize) {
        // One row more leaves room to align them.
        if (rows + 1) * ROW > self.words.len() {
            let mut larger = Self { words: vec![0; (rows + rows / 2 + 1) * ROW], rows: self.rows };
            larger.copy_from_slice(self);
            *self = larger;
        }
        self.rows = rows;
    }

    /// The words that the rows take.
    fn span(&self) -> std::ops::Range<usize> {
        let start = self.words.as_ptr().addr().wrapping_neg() % align_of::<Row>() / size_of::<u32>();
        start..start + self.rows * ROW
    }
}

impl Deref for Private {
    type Target = [Row];

    #[inline]
    fn deref(&self) -> &[Row] {
        self.words.get(self.span()).map_or(&[], bytemuck::cast_slice)
    }
}

impl DerefMut for Private {
    #[inline]
    fn deref_mut(&mut self) -> &mut [Row] {
        let span = self.span();
        self.words.get_mut(span).map_or(&mut [], bytemuck::cast_slice_mut)
    }
}
