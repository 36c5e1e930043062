//! Accesses whose addresses must be looked at: all the lanes are checked at once, and then their pattern is chosen.

use std::mem::offset_of;

use super::{BASE, DATA, Job, POINTER, SCRATCH, WRONG};
use crate::compile::opcodes as host;
use crate::compile::x86::{Alu, Gpr, Label, Mem, Rm, Size};
use crate::compile::{Chunk, Compiler};
use crate::memory::{SiteKind, Window};

// Vector registers. A lane that takes no part counts as being at offset 0, which is in every window that is not empty.
const OFFSETS: u8 = 4;
/// What turns the low word of an address into an offset.
const BIAS: u8 = 5;
const HIGHEST: u8 = 6;
/// The bits that any offset has.
const OFFSET_BITS: u8 = 7;
/// The bits that any lane's distance from its chunk's first lane has, or that set it apart from its place in a row.
const DISTANCE_BITS: u8 = DATA;
/// For after the checks.
const SHIFTS: u8 = BIAS;

/// A mask register.
const OTHER_MASK: u8 = 2;

impl Compiler {
    /// One of the vectors that hold nothing from one access to the next.
    pub(super) fn working_row(&mut self, which: u32) -> Mem {
        self.row(self.first_spill_row + 2 * which)
    }

    /// Holds each lane's offset on the host.
    pub(super) fn offsets_row(&mut self) -> Mem {
        self.working_row(0)
    }

    /// Holds each lane's distance from its chunk's first lane.
    fn distances_row(&mut self) -> Mem {
        self.working_row(1)
    }

    pub(super) fn access_examined(&mut self, job: &Job) {
        let tries_close = self.may_be_close(job);
        self.find_wrong_high_words(job);
        self.find_offsets(job, tries_close);
        if job.site.may_be_misaligned() {
            let misaligned = self.constant(u32::from(job.site.access.align) - 1);
            self.asm.vector(host::AND, SCRATCH, OFFSET_BITS, misaligned);
            self.asm.vector(host::OR, WRONG, WRONG, Rm::Register(SCRATCH));
        }
        self.require_below(job.field(offset_of!(Window, count)), job.slow);
        self.find_base(job, BASE);
        if !tries_close {
            self.follow_seen_rows(job);
            return self.access_scattered(job);
        }
        let scattered = self.fallback(job, Self::access_scattered);
        let allowed =
            if job.is_store() { 0 } else { self.asm.vector_bytes() - u32::from(job.site.access.bytes.min(4)) };
        let forbidden = self.constant(!allowed);
        self.asm.vector(host::AND, WRONG, DISTANCE_BITS, forbidden);
        self.require_below(job.field(offset_of!(Window, roomy)), scattered);
        self.for_each_chunk(2 * job.site.words().len() + 3, |compiler, chunk| compiler.move_close(job, chunk));
    }

    /// A store's lanes must be adjacent, and a load's must lie within one vector from the first lane's.
    fn may_be_close(&self, job: &Job) -> bool {
        let (access, step) = (job.site.access, job.site.stride.of(1));
        let is_open = job.site.has_habit() || job.is_interleaved();
        if job.site.habit().is_scattered() {
            return false;
        }
        match job.site.kind {
            SiteKind::Load => is_open || step <= 4,
            SiteKind::Store if job.is_interleaved() => access.bytes >= 4,
            SiteKind::Store => access.bytes == 4 && (is_open || step == 4),
            _ => false,
        }
    }

    fn find_offsets(&mut self, job: &Job, tries_close: bool) {
        // The offsets are a row plus a word, or else a word plus a table.
        let bias = job.field(offset_of!(Window, bias));
        let table = if job.site.has_habit() {
            self.asm.vector(host::BROADCAST, BIAS, 0, bias);
            None
        } else {
            self.load_word(POINTER, job.site.lo);
            self.asm.alu(Size::Word, Alu::Add, POINTER, bias);
            self.broadcast(BIAS, POINTER);
            Some(self.constants((0..self.lanes).map(|lane| job.site.stride.of(lane)).collect()))
        };
        let tests_bits = job.site.may_be_misaligned();
        let sums = [Some(HIGHEST), tests_bits.then_some(OFFSET_BITS), tries_close.then_some(DISTANCE_BITS)];
        sums.into_iter().flatten().for_each(|register| self.clear(register));
        self.for_each_chunk(if tries_close { 20 } else { 10 }, |compiler, chunk| {
            let row = job.site.lo.row().map(|row| compiler.chunk_of(row, chunk));
            let varying = row.or(table.map(|table| chunk.of(table).into())).expect("it is a row or else a table");
            compiler.asm.vector(host::ADD[2], OFFSETS, BIAS, varying);
            compiler.keep_active(job, OFFSETS, chunk);
            compiler.asm.vector(host::MAX_UNSIGNED[2], HIGHEST, HIGHEST, Rm::Register(OFFSETS));
            if tests_bits {
                compiler.asm.vector(host::OR, OFFSET_BITS, OFFSET_BITS, Rm::Register(OFFSETS));
            }
            if job.is_interleaved() {
                compiler.interleave(job, chunk);
            }
            let offsets = chunk.of(compiler.offsets_row());
            compiler.store_for_lanes(offsets, OFFSETS);
            if tries_close {
                compiler.find_distances(job, chunk);
            }
        });
    }

    pub(super) fn broadcast(&mut self, to: u8, from: Gpr) {
        if self.asm.wide {
            return self.asm.vector(host::BROADCAST_INTEGER, to, 0, from);
        }
        self.asm.vex(host::FROM_INTEGER, to, 0, from.into(), false);
        self.asm.vector(host::BROADCAST, to, 0, Rm::Register(to));
    }

    /// Turns offsets into one lane's private memory into offsets into the wave's.
    fn interleave(&mut self, job: &Job, chunk: Chunk) {
        let (in_word, lanes) = (self.constant(3), self.constants((0..self.lanes).map(|lane| 4 * lane).collect()));
        let is_narrow = job.site.access.bytes < 4;
        if is_narrow {
            self.asm.vector(host::AND, SCRATCH, OFFSETS, in_word);
            self.asm.vector(host::XOR, OFFSETS, OFFSETS, Rm::Register(SCRATCH));
        }
        self.shift_vector(host::LEFT, OFFSETS, OFFSETS, self.lanes.ilog2() as u8);
        self.asm.vector(host::OR, OFFSETS, OFFSETS, chunk.of(lanes));
        if is_narrow {
            self.asm.vector(host::OR, OFFSETS, OFFSETS, Rm::Register(SCRATCH));
        }
    }

    fn shift_vector(&mut self, direction: u8, to: u8, from: u8, count: u8) {
        self.asm.vector(host::SHIFT_32, direction, to, Rm::Register(from));
        self.asm.byte(count);
    }

    fn find_distances(&mut self, job: &Job, chunk: Chunk) {
        self.asm.vector(host::BROADCAST, SCRATCH, 0, Rm::Register(OFFSETS));
        self.asm.vector(host::SUB[2], SCRATCH, OFFSETS, Rm::Register(SCRATCH));
        if job.is_store() {
            let adjacent = self.constants((0..self.chunk_lanes()).map(|lane| 4 * lane).collect());
            self.asm.vector(host::XOR, SCRATCH, SCRATCH, adjacent);
        } else {
            let distances = chunk.of(self.distances_row());
            self.asm.vector(host::STORE, SCRATCH, 0, distances);
        }
        self.keep_active(job, SCRATCH, chunk);
        self.asm.vector(host::OR, DISTANCE_BITS, DISTANCE_BITS, Rm::Register(SCRATCH));
    }

    /// Goes to `otherwise` unless [`WRONG`] is zero and every offset is below the word at `bound`.
    fn require_below(&mut self, bound: Mem, otherwise: Label) {
        self.asm.vector(host::BROADCAST, SCRATCH, 0, bound);
        if self.asm.wide {
            self.asm.vector(host::COMPARE_UNSIGNED, OTHER_MASK, HIGHEST, Rm::Register(SCRATCH));
            self.asm.byte(host::NOT_LESS);
            return self.jump_if_any_or_mask(WRONG, OTHER_MASK, otherwise);
        }
        self.asm.vector(host::MAX_UNSIGNED[2], SCRATCH, SCRATCH, Rm::Register(HIGHEST));
        self.asm.vector(host::EQUAL, SCRATCH, SCRATCH, Rm::Register(HIGHEST));
        self.asm.vector(host::OR, WRONG, WRONG, Rm::Register(SCRATCH));
        self.jump_if_any(WRONG, otherwise);
    }

    /// A load reads a vector for each word, and gives each lane its own element of that.
    fn move_close(&mut self, job: &Job, chunk: Chunk) {
        let (first, start) = (chunk.of(self.offsets_row()), Mem { index: Some(POINTER), ..Mem::new(BASE, 0) });
        self.asm.load(Size::Word, POINTER, first);
        self.prefetch_after(job, start);
        if job.is_store() {
            return self.store_vector(job, start, chunk);
        }
        let (distances, bytes) = (chunk.of(self.distances_row()), job.site.access.bytes);
        self.asm.vector(host::LOAD, OFFSETS, 0, distances);
        if bytes < 4 {
            let in_word = self.constant(24);
            self.shift_vector(host::LEFT, SHIFTS, OFFSETS, 3);
            self.asm.vector(host::AND, SHIFTS, SHIFTS, in_word);
        }
        self.shift_vector(host::RIGHT, OFFSETS, OFFSETS, 2);
        for (distance, row) in job.words(self.lanes) {
            self.asm.vector(host::PERMUTE_WORDS, DATA, OFFSETS, start.plus(distance));
            if bytes < 4 {
                let element = self.constant((1 << (8 * bytes)) - 1);
                self.asm.vector(host::SHIFT_RIGHT_BY_LANE, DATA, DATA, Rm::Register(SHIFTS));
                self.asm.vector(host::AND, DATA, DATA, element);
            }
            let to = chunk.of(self.row(row));
            self.asm.vector(host::STORE, DATA, 0, to);
        }
    }
}
