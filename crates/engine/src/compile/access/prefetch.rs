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
use crate::trace::Step;

pub(super) const CACHE_LINE: u32 = 64;
pub(super) const MOST_LINES: usize = 16;
/// Later waves and work-groups tend to go on along the same rows, so memory this many bytes on is fetched.
const AHEAD: i32 = 4 * CACHE_LINE as i32;
/// Where they lie in one line, it is so many, since a small kernel gets there in the time that a fetch takes.
const STREAM_AHEAD: i32 = 32 * CACHE_LINE as i32;
/// In a loop, it is the memory of this many rounds on.
const TURNS_AHEAD: u32 = 4;

/// How many steps back an access to the same rows is looked for.
const REACH: usize = 256;

#[derive(Clone, Copy)]
struct Leader {
    window: u32,
    first_offset: i32,
}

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
        let leader = self.leader_of(job);
        if lines.len() <= MOST_LINES {
            if leader.is_some_and(|leader| leader.first_offset.abs_diff(job.site.first_offset) < CACHE_LINE) {
                return;
            }
            let (cache, start) = self.later_place(job, guest);
            lines.into_iter().for_each(|line| self.asm.prefetch(cache, start.plus(line as i32)));
        } else if let Some(pitch) = guest.stride.step_within(self.lanes) {
            let window = leader.map_or(job.window, |leader| self.window(leader.window));
            self.follow_rows(&Job { window, ..job.clone() }, Mem::new(guest.pointer, guest.offset), pitch);
        }
    }

    /// The first of the accesses just before that have the same addresses, apart from their offsets.
    fn leader_of(&self, job: &Job) -> Option<Leader> {
        let (own, mut leader) = (&job.site, None);
        for step in self.plan.steps[..self.step].iter().rev().take(REACH) {
            let mut moves_on = false;
            step.for_each_written(|place| moves_on |= place == own.lo || place == own.hi);
            match step {
                _ if moves_on => break,
                Step::Memory { site, .. } if (site.lo, site.hi, site.stride) == (own.lo, own.hi, own.stride) => {
                    leader = Some(Leader { window: site.window, first_offset: site.first_offset });
                }
                _ => {}
            }
        }
        leader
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
