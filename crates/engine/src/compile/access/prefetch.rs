//! Fetches global memory early. The host finds a few streams by itself, but not one for each row of a tile, nor a walk
//! from page to page.

use std::mem::offset_of;

use lanesmith_ir::Space;

use super::{Job, WORD};
use crate::compile::Compiler;
use crate::compile::load::Guest;
use crate::compile::x86::{Alu, Cache, Mem, Shift, Size};
use crate::memory::Window;
use crate::stride::Stride;

pub(super) const CACHE_LINE: u32 = 64;
pub(super) const MOST_LINES: usize = 16;
/// Later waves and work-groups tend to go on along the same rows, so memory this many bytes on is fetched.
const AHEAD: i32 = 4 * CACHE_LINE as i32;
/// Where they lie in one line, it is so many, since a small kernel gets there in the time that a fetch takes.
const STREAM_AHEAD: i32 = 32 * CACHE_LINE as i32;
/// In a loop, it is the memory of this many rounds on.
const TURNS_AHEAD: u32 = 4;

impl Job {
    pub(super) fn is_global(&self) -> bool {
        matches!(self.site.access.space, Space::Global | Space::Generic)
    }
}

impl Compiler {
    pub(super) fn prefetch_after(&mut self, job: &Job, start: Mem) {
        if job.is_global() {
            self.asm.prefetch(Cache::Second, start.plus(AHEAD));
        }
    }

    /// It overwrites the registers that `follow_rows` does.
    pub(super) fn prefetch_rows(&mut self, job: &Job, guest: Guest) {
        if !job.is_global() || guest.stride == Stride::NONE {
            return;
        }
        let mut lines: Vec<_> = (0..self.lanes).map(|lane| guest.stride.of(lane) / CACHE_LINE * CACHE_LINE).collect();
        lines.dedup();
        if lines.len() <= MOST_LINES {
            let (cache, start) = self.later_place(job, guest);
            lines.into_iter().for_each(|line| self.asm.prefetch(cache, start.plus(line as i32)));
        } else if let Some(pitch) = guest.stride.step_within(self.lanes) {
            self.follow_rows(job, Mem::new(guest.pointer, guest.offset), pitch);
        }
    }

    /// Where lane 0 is likely to be soon. The rows of a tile would fight for a few sets of the first cache.
    fn later_place(&mut self, job: &Job, guest: Guest) -> (Cache, Mem) {
        let (start, step) = (Mem::new(guest.pointer, guest.offset), guest.stride.step_within(self.lanes));
        if step.is_some() && !self.is_loop {
            return (Cache::First, start.plus(STREAM_AHEAD));
        }
        if step != Some(job.site.access.bytes.into()) {
            return (Cache::Second, start.plus(AHEAD));
        }
        let last = job.field(offset_of!(Window, last));
        self.asm.load(Size::Quad, WORD, guest.pointer);
        self.asm.alu(Size::Quad, Alu::Sub, WORD, last);
        self.asm.store_quad(last, guest.pointer);
        self.asm.shift(Size::Quad, Shift::Left, WORD, TURNS_AHEAD.ilog2() as u8);
        (Cache::Second, Mem { index: Some(WORD), ..start })
    }
}
