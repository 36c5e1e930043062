//! Fetches global memory early. The host finds a few streams by itself, but not one for each row of a tile, nor a walk
//! from page to page.

use std::mem::offset_of;

use lanesmith_ir::Space;

use super::{Job, WORD};
use crate::compile::Compiler;
use crate::compile::load::Guest;
use crate::compile::x86::{Alu, Cache, Condition, Mem, Shift, Size};
use crate::memory::Window;
use crate::stride::Stride;

const CACHE_LINE: u32 = 64;
const MOST_LINES: usize = 16;
/// Later waves and work-groups tend to go on along the same rows, so memory this many bytes on is fetched.
const AHEAD: i32 = 4 * CACHE_LINE as i32;
/// Where they lie in one line, it is so many, since a small kernel gets there in the time that a fetch takes.
const STREAM_AHEAD: i32 = 32 * CACHE_LINE as i32;
/// In a loop, it is the memory of this many rounds on.
const TURNS_AHEAD: u32 = 4;
/// With longer rows than this many bytes for each lane, the next wave's would not stay in the cache.
const LONGEST_OWN_ROW: u32 = 4096;

impl Job {
    fn is_global(&self) -> bool {
        matches!(self.site.access.space, Space::Global | Space::Generic)
    }
}

impl Compiler {
    pub(super) fn prefetch_after(&mut self, job: &Job, start: Mem) {
        if job.is_global() {
            self.asm.prefetch(Cache::Second, start.plus(AHEAD));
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
            let (cache, start) = self.later_place(job, guest);
            lines.into_iter().for_each(|line| self.asm.prefetch(cache, start.plus(line as i32)));
        } else if let Some(step @ ..=LONGEST_OWN_ROW) = guest.stride.step_within(self.lanes).filter(|_| self.is_loop) {
            self.prefetch_next_wave(job, guest, step * self.lanes);
        }
    }

    /// Where each lane walks a row of its own, the next wave's rows follow this one's, which `span` so many bytes. Each
    /// round fetches a little more of them than it reads of these.
    fn prefetch_next_wave(&mut self, job: &Job, guest: Guest, span: u32) {
        let round = self.lanes * job.site.words().len() as u32 * u32::from(job.site.access.bytes.min(4));
        let lines = (round.div_ceil(CACHE_LINE) + 1).min(MOST_LINES as u32);
        let (last, is_ahead) = (job.field(offset_of!(Window, last)), self.asm.label());
        self.asm.load(Size::Quad, WORD, last);
        self.asm.alu(Size::Quad, Alu::Sub, WORD, guest.pointer);
        self.asm.alu_immediate(Size::Quad, Alu::Compare, WORD, span as i32);
        self.asm.jump_if(Condition::Below, is_ahead);
        self.asm.load_immediate(WORD, 0);
        self.asm.bind(is_ahead);
        self.asm.alu(Size::Quad, Alu::Add, WORD, guest.pointer);
        (0..lines).for_each(|line| {
            self.asm.prefetch(Cache::Second, Mem::new(WORD, guest.offset + (span + line * CACHE_LINE) as i32))
        });
        self.asm.alu_immediate(Size::Quad, Alu::Add, WORD, (lines * CACHE_LINE) as i32);
        self.asm.store_quad(last, WORD);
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
