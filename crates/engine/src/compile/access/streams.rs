//! Fetches the next wave's memory early, where each lane walks a row of its own and the rows lie end to end.
//!
//! Such a wave touches all of its rows at once, which the host cannot foresee. Nor can it fetch many lines at once, so
//! they are asked for a few at a time, between the gathers that follow. A *cursor* holds the address to fetch next.

use std::mem::offset_of;

use super::prefetch::{CACHE_LINE, MOST_LINES};
use super::{BASE, Job, POINTER, WORD};
use crate::compile::native::Context;
use crate::compile::x86::{Alu, Cache, Condition, Gpr, Mem, Size};
use crate::compile::{CONTEXT, Compiler};
use crate::memory::Window;
use crate::trace::Step;

/// With longer rows than this many bytes, the next wave's would not stay in the cache.
const LONGEST_ROW: u32 = 4096;
/// How many steps on gathers are looked for.
const REACH: usize = 256;

const CURSOR: Gpr = Gpr::RCX;

/// Where a cursor is kept, by way of a field of the access's window.
#[derive(Clone, Copy)]
enum Cursor {
    /// For a loop with a known stride, which may walk several parts of one buffer.
    Own(Mem),
    /// A walk that a compiler has unrolled goes through several accesses in turn, so they use their buffer's.
    Buffers(Mem),
}

/// Lines that are still to be asked for.
pub(in crate::compile) struct Debt {
    cursor: Cursor,
    lines: u32,
    instalment: u32,
}

fn is_gather(step: &Step) -> bool {
    matches!(step, Step::Memory { site, .. } if site.has_habit())
}

impl Compiler {
    /// For rows that start `pitch` bytes apart, of which lane 0's is at `first`. It overwrites [`POINTER`], [`WORD`]
    /// and [`CURSOR`].
    pub(super) fn follow_rows(&mut self, job: &Job, first: Mem, pitch: u32) {
        if pitch > LONGEST_ROW {
            return;
        }
        let cursor = if self.is_loop && !job.site.has_habit() {
            Cursor::Own(job.field(offset_of!(Window, last)))
        } else {
            Cursor::Buffers(job.field(offset_of!(Window, cursor)))
        };
        let (span, place) = ((pitch * self.lanes) as i32, self.find_cursor(cursor));
        self.asm.load_address(WORD, first.plus(span));
        // A cursor that has fallen behind, or has run too far ahead, goes to the next wave's first row.
        self.asm.load(Size::Quad, POINTER, place);
        self.asm.alu(Size::Quad, Alu::Sub, POINTER, WORD);
        self.asm.alu_immediate(Size::Quad, Alu::Compare, POINTER, 2 * span);
        let zero = self.constant(0);
        self.asm.move_if(Condition::AboveOrEqual, POINTER, zero);
        self.asm.alu(Size::Quad, Alu::Add, WORD, POINTER);
        // A little more is fetched than is read.
        let bytes = self.lanes * job.site.words().len() as u32 * u32::from(job.site.access.bytes.min(4));
        let lines = bytes.div_ceil(CACHE_LINE) + 1;
        let gathers = self.plan.steps[self.step + 1..].iter().take(REACH).filter(|step| is_gather(step)).count();
        let instalment = lines.div_ceil(gathers as u32 + 1).clamp(3, MOST_LINES as u32).min(lines);
        self.fetch_lines(instalment, place);
        self.debts.push(Debt { cursor, lines: lines - instalment, instalment });
    }

    /// As `follow_rows`, for an access that has been examined.
    pub(super) fn follow_seen_rows(&mut self, job: &Job) {
        let Some(pitch) = job.site.habit().pitch().filter(|&pitch| job.is_global() && pitch <= LONGEST_ROW) else {
            return;
        };
        let offsets = self.offsets_row();
        if job.active.is_none() {
            self.asm.load(Size::Word, WORD, offsets);
        } else {
            self.find_first_lane(job, POINTER);
            self.asm.load(Size::Word, WORD, Mem { index: Some(POINTER), ..offsets });
            self.asm.multiply_immediate(POINTER, pitch / 4);
            self.asm.alu(Size::Quad, Alu::Sub, WORD, POINTER);
        }
        self.follow_rows(job, Mem { index: Some(WORD), ..Mem::new(BASE, 0) }, pitch);
    }

    fn find_cursor(&mut self, cursor: Cursor) -> Mem {
        match cursor {
            Cursor::Own(place) => place,
            Cursor::Buffers(offset) => {
                self.asm.load(Size::Quad, CURSOR, offset);
                self.asm.alu(Size::Quad, Alu::Add, CURSOR, Mem::new(CONTEXT, offset_of!(Context, cursors) as i32));
                Mem::new(CURSOR, 0)
            }
        }
    }

    /// From the address in [`WORD`] on, and moves the cursor past them.
    fn fetch_lines(&mut self, lines: u32, cursor: Mem) {
        (0..lines).for_each(|line| self.asm.prefetch(Cache::Second, Mem::new(WORD, (line * CACHE_LINE) as i32)));
        self.asm.alu_immediate(Size::Quad, Alu::Add, WORD, (lines * CACHE_LINE) as i32);
        self.asm.store_quad(cursor, WORD);
    }

    /// It overwrites [`WORD`] and [`CURSOR`].
    pub(super) fn pay_instalments(&mut self) {
        for mut debt in std::mem::take(&mut self.debts).into_iter().filter(|debt| debt.lines > 0) {
            let place = self.find_cursor(debt.cursor);
            self.asm.load(Size::Quad, WORD, place);
            self.fetch_lines(debt.instalment, place);
            debt.lines = debt.lines.saturating_sub(debt.instalment);
            self.debts.push(debt);
        }
    }
}
