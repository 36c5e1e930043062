//! Which of a plan's temporaries are still to be read at each of its steps.

use crate::frame::{Shape, Source};
use crate::trace::Plan;

pub struct Liveness {
    first_row: u32,
    first_scalar: u32,
    /// How many words one step's bits take. Rows have the even bits, and scalars the odd ones.
    width: usize,
    /// For the start of each step, and for the end of the last.
    bits: Vec<u64>,
    /// For each row of the registers, the last step that reads or writes it.
    last_touched: Vec<u32>,
}

impl Liveness {
    pub fn of(plan: &Plan, shape: &Shape) -> Self {
        let (first_row, first_scalar) = (shape.first_temporary_row(), shape.first_temporary_scalar());
        let width = (plan.rows - first_row).max(plan.scalars - first_scalar).div_ceil(32) as usize;
        let (bits, last_touched) = (vec![0; width * (plan.steps.len() + 1)], vec![0; first_row as usize]);
        let mut live = Self { first_row, first_scalar, width, bits, last_touched };
        for (index, step) in plan.steps.iter().enumerate().rev() {
            live.bits.copy_within((index + 1) * width..(index + 2) * width, index * width);
            step.for_each_written(|place| live.set(index, place, false));
            step.for_each_read(|place| live.set(index, place, true));
        }
        live
    }

    /// The word and the bit for a temporary.
    fn locate(&self, step: usize, place: Source) -> Option<(usize, u64)> {
        let number = match place {
            Source::Row(row) => 2 * row.checked_sub(self.first_row)?,
            Source::Scalar(slot) => 2 * slot.checked_sub(self.first_scalar)? + 1,
            Source::Const(_) => return None,
        };
        Some((step * self.width + number as usize / 64, 1 << (number % 64)))
    }

    fn set(&mut self, step: usize, place: Source, is_live: bool) {
        if let Some((word, bit)) = self.locate(step, place) {
            self.bits[word] = if is_live { self.bits[word] | bit } else { self.bits[word] & !bit };
        } else if let Source::Row(row) = place {
            self.last_touched[row as usize] = self.last_touched[row as usize].max(step as u32);
        }
    }

    /// Whether what the place holds before the step can matter. What a register holds always can.
    pub fn before(&self, step: usize, place: Source) -> bool {
        self.locate(step, place).is_none_or(|(word, bit)| self.bits[word] & bit != 0)
    }

    /// Whether this step or a later one may read or write the row.
    pub fn touches(&self, step: usize, row: u32) -> bool {
        self.last_touched.get(row as usize).is_none_or(|&last| last as usize >= step)
    }

    pub fn is_temporary(&self, place: Source) -> bool {
        self.locate(0, place).is_some()
    }
}
