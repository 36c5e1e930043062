//! Fetches global memory early. The host finds a few streams by itself, but not one for each row of a tile, nor a walk
//! from page to page.

use std::mem::offset_of;

use lanesmith_ir::Space;

use super::{Job, WORD};
use crate::compile::Compiler;
use crate::compile::load::Guest;
use crate::compile::x86::{Alu, Mem, Shift, Size};
use crate::memory::Window;
use crate::stride::Stride;

const CACHE_LINE: u32 = 64;
const MOST_LINES: usize = 16;
/// Later waves and work-groups tend to go on along the same rows, so memory this many bytes on is fetched.
const AHEAD: i32 = 4 * CACHE_LINE as i32;
/// Where a wave's elements lie side by side, it is the memory of this many waves on, or of this many rounds of a loop.
const TURNS_AHEAD: u32 = 4;

impl Job {
    fn is_global(&self) -> bool {
        matches!(self.site.access.space, Space::Global | Space::Generic)
    }
}

impl Compiler {
    pub(super) fn prefetch_after(&mut self, job: &Job, start: Mem) {
        if job.is_global() {
            self.asm.prefetch(start.plus(AHEAD));
        }
    }

    /// It overwrites [`WORD`].
    pub(super) fn prefetch_rows(&mut self, job: &Job, guest: Guest) {
        if !job.is_global() || guest.stride == Stride::NONE {
            return;
        }
        let mut lines: Vec<_> = (0..self.lanes).map(|lane| guest.stride.of(lane) / CACHE_LINE * CACHE_LINE).collect();
        lines.dedup();
        if lines.len() <= MOST_LINES {
            let start = self.later_place(job, guest);
            lines.into_iter().for_each(|line| self.asm.prefetch(start.plus(line as i32)));
        }
    }

    /// Where lane 0 is likely to be soon.
    fn later_place(&mut self, job: &Job, guest: Guest) -> Mem {
        let (start, bytes) = (Mem::new(guest.pointer, guest.offset), job.site.access.bytes.into());
        if guest.stride.step_within(self.lanes) != Some(bytes) {
            return start.plus(AHEAD);
        }
        if !self.is_loop {
            return start.plus(AHEAD.max((TURNS_AHEAD * self.lanes * bytes) as i32));
        }
        let last = job.field(offset_of!(Window, last));
        self.asm.load(Size::Quad, WORD, guest.pointer);
        self.asm.alu(Size::Quad, Alu::Sub, WORD, last);
        self.asm.store_quad(last, guest.pointer);
        self.asm.shift(Size::Quad, Shift::Left, WORD, TURNS_AHEAD.ilog2() as u8);
        Mem { index: Some(WORD), ..start }
    }
}
