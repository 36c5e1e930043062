//! Accesses whose lanes keep to a known stride. One check covers the wave, and each lane's place is a constant.

use std::mem::offset_of;

use lanesmith_ir::Space;

use super::scattered::Eight;
use super::{DATA, Job, POINTER, SCRATCH, WORD, WRONG};
use crate::compile::emit::MASK;
use crate::compile::load::{Guest, Layout, Promise, places_in_vector};
use crate::compile::opcodes as host;
use crate::compile::run::Run;
use crate::compile::x86::{Alu, Condition, Gpr, Label, Mem, Rm, Shift, Size};
use crate::compile::{Chunk, Compiler};
use crate::frame::Source;
use crate::memory::{SiteKind, Window};
use crate::stride::Stride;

// Vector registers.
const ORDER: u8 = 4;
const ACTIVE: u8 = 5;

/// A stride that there is code for.
#[derive(Clone, Copy)]
pub(super) struct Pattern {
    /// The least that a lane adds to lane 0's address, and how much more the most is.
    least: i32,
    span: u32,
    /// The stride on the host.
    stride: Stride,
    /// Whether it is a load of narrow elements, of which four lanes' lie within 16 bytes from the first.
    is_dense: bool,
}

impl Compiler {
    pub(super) fn pattern(&self, job: &Job, stride: Stride) -> Option<Pattern> {
        let (access, (least, span)) = (job.site.access, stride.extent()?);
        let is_near = |lane: u32| stride.of(lane) <= 16 - u32::from(access.bytes);
        let is_dense = !job.is_store() && access.bytes < 4 && (1..4).all(is_near);
        let mut pattern = Pattern { least, span, stride, is_dense };
        pattern.is_dense &= self.layout(job, pattern).is_none();
        if job.is_interleaved() {
            (span == 0 && access.bytes >= 4).then_some(())?;
            pattern.stride = Stride::linear(self.lanes, 4);
        }
        let has_code = match job.site.kind {
            SiteKind::Load | SiteKind::UniformLoad => true,
            SiteKind::Store => job.active.is_none() || self.stores_vectors(job, pattern),
            SiteKind::Atomic(..) => false,
        };
        (has_code && span < 1 << 30 && stride.bits().is_multiple_of(access.align.into())).then_some(pattern)
    }

    fn stores_vectors(&self, job: &Job, pattern: Pattern) -> bool {
        let fills_vectors = matches!(self.layout(job, pattern), Some(Layout::Adjacent(4) | Layout::Shuffled));
        job.is_interleaved() || job.site.access.bytes == 4 && fills_vectors
    }

    pub(super) fn layout(&self, job: &Job, pattern: Pattern) -> Option<Layout> {
        let (access, lanes) = (job.site.access, self.chunk_lanes());
        // Near the end of a buffer there is no room to read more, and a small table of words is all near its end.
        let may_overshoot = !job.is_store() && (access.bytes < 4 || access.space == Space::Shared);
        let close = || Layout::close(&pattern.stride, access.bytes, lanes).filter(|_| may_overshoot);
        Layout::of(&pattern.stride, access.bytes, lanes).or_else(close)
    }

    /// Leaves lane 0's address in [`POINTER`] if the lanes that take part have this stride, and the window's high word.
    pub(super) fn require_stride(&mut self, job: &Job, stride: Stride, otherwise: Label) {
        let has_row = job.site.has_row_of_addresses();
        if has_row {
            self.find_wrong_high_words(job);
        }
        match job.site.lo {
            Source::Row(row) => self.find_wrong_low_words(job, row, stride),
            lo => self.load_word(POINTER, lo),
        }
        if has_row {
            self.jump_if_any(WRONG, otherwise);
        }
    }

    fn find_wrong_low_words(&mut self, job: &Job, row: u32, stride: Stride) {
        let (addresses, added) = (self.row(row), self.constants((0..self.lanes).map(|lane| stride.of(lane)).collect()));
        if job.active.is_some() {
            self.load_mask(POINTER, job.lanes);
            self.asm.count_trailing_zeros(WORD, POINTER);
            self.asm.shift(Size::Word, Shift::Left, WORD, 2);
            self.asm.load(Size::Word, POINTER, Mem { index: Some(WORD), ..addresses });
            self.asm.alu(Size::Word, Alu::Sub, POINTER, Mem { index: Some(WORD), ..added });
        } else {
            self.asm.load(Size::Word, POINTER, addresses);
        }
        self.broadcast(DATA, POINTER);
        self.for_each_chunk(4, |compiler, chunk| {
            compiler.asm.vector(host::ADD[2], SCRATCH, DATA, chunk.of(added));
            compiler.note_difference(job, SCRATCH, chunk.of(addresses), chunk);
        });
    }

    /// Given lane 0's address in [`POINTER`], goes to `otherwise` unless every lane's is aligned and in the window.
    pub(super) fn point_into(&mut self, job: &Job, pattern: Pattern, pointer: Gpr, otherwise: Label) -> Guest {
        self.asm.alu(Size::Word, Alu::Add, POINTER, job.field(offset_of!(Window, bias)));
        if pattern.least != 0 {
            self.asm.alu_immediate(Size::Word, Alu::Add, POINTER, pattern.least);
        }
        self.asm.load_address(WORD, Mem::new(POINTER, pattern.span as i32));
        let overshoots = pattern.is_dense || matches!(self.layout(job, pattern), Some(Layout::Close(_)));
        let bound = if overshoots { offset_of!(Window, roomy) } else { offset_of!(Window, count) };
        self.asm.alu(Size::Quad, Alu::Compare, WORD, job.field(bound));
        self.asm.jump_if(Condition::AboveOrEqual, otherwise);
        if job.site.may_be_misaligned() {
            self.asm.test_immediate(POINTER, u32::from(job.site.access.align) - 1);
            self.asm.jump_if(Condition::NotEqual, otherwise);
        }
        if job.is_interleaved() {
            self.asm.shift(Size::Word, Shift::Left, POINTER, self.lanes.ilog2() as u8);
        }
        self.find_base(job, pointer);
        self.asm.alu(Size::Quad, Alu::Add, pointer, POINTER);
        let guest = Guest { pointer, offset: -pattern.least, stride: pattern.stride };
        self.prefetch_rows(job, guest);
        guest
    }

    /// A load fills the lanes that take no part too.
    pub(super) fn move_strided(&mut self, job: &Job, pattern: Pattern, guest: Guest) {
        if !job.is_store()
            && let Some(layout) = self.layout(job, pattern)
        {
            let mut run = Run::new(self.level, self.lanes);
            self.promise(job, guest, layout, &mut run);
            self.emit_run(&run.take(|_| true));
        } else if job.is_store() && self.stores_vectors(job, pattern) {
            let (start, order) = self.order_in_memory(guest.stride);
            self.for_each_chunk(3 * job.site.words().len(), |compiler, chunk| {
                compiler.store_vector(job, chunk.of_guest(guest).plus(start), chunk, order);
                compiler.advance(guest, chunk, compiler.chunk_lanes());
            });
        } else if !job.is_store() || job.site.access.bytes >= 4 || self.store_narrow(job, guest).is_none() {
            self.move_by_eights(job, pattern, guest);
        }
    }

    fn move_by_eights(&mut self, job: &Job, pattern: Pattern, guest: Guest) {
        let (lanes, words) = (self.chunk_lanes(), job.site.words().len());
        let length = if pattern.is_dense { 5 * words } else { 16 * words };
        self.for_each_chunk(length * lanes as usize / 8, |compiler, whole| {
            for (chunk, is_upper) in compiler.eights(whole) {
                let places = std::array::from_fn(|lane| chunk.after(lane).of_guest(guest));
                let go = if pattern.is_dense { Self::load_dense } else { Self::move_eight };
                go(compiler, job, Eight { chunk, is_upper, places });
            }
            compiler.advance(guest, whole, lanes);
        });
    }

    pub(super) fn promise(&self, job: &Job, guest: Guest, layout: Layout, run: &mut Run) {
        for (which, (distance, row)) in job.words(self.lanes).into_iter().enumerate() {
            run.promise(row, Promise { at: guest.plus(distance), layout, is_high: which % 2 == 1 });
        }
    }

    /// In a loop over chunks of so many `lanes`, moves the pointer on to the next chunk.
    pub(in crate::compile) fn advance(&mut self, guest: Guest, chunk: Chunk, lanes: u32) {
        if matches!(chunk, Chunk::At(_)) {
            return;
        }
        let mut steps = vec![0; self.lanes as usize];
        for first in (0..self.lanes - lanes).step_by(lanes as usize) {
            let step = guest.stride.of(first + lanes).wrapping_sub(guest.stride.of(first)) as i32;
            steps[first as usize..][..2].copy_from_slice(&[step as u32, (step >> 31) as u32]);
        }
        let steps = self.constants(steps);
        self.asm.alu(Size::Quad, Alu::Add, guest.pointer, chunk.of(steps));
    }

    /// Where a chunk's vector starts. If its lanes are not in order, [`ORDER`] is filled with the lane of each word.
    fn order_in_memory(&mut self, stride: Stride) -> (i32, Option<u8>) {
        let lanes = self.chunk_lanes();
        if stride.step_within(lanes) == Some(4) {
            return (0, None);
        }
        let ((start, place), mut order) = (places_in_vector(stride, lanes), (0..lanes).collect::<Vec<_>>());
        order.sort_by_key(|&lane| place(lane));
        let order = self.constants(order);
        self.asm.vector(host::LOAD, ORDER, 0, order);
        (start, Some(ORDER))
    }

    pub(super) fn store_vector(&mut self, job: &Job, start: Mem, chunk: Chunk, order: Option<u8>) {
        let load = |compiler: &mut Self, to: u8, row: u32| {
            let from = chunk.of(compiler.row(row));
            compiler.asm.vector(order.map_or(host::LOAD, |_| host::PERMUTE_WORDS), to, order.unwrap_or(0), from);
        };
        job.active.into_iter().for_each(|active| load(self, ACTIVE, active));
        for (distance, row) in job.words(self.lanes) {
            load(self, DATA, row);
            match job.active {
                Some(_) => self.store_active(job, start.plus(distance)),
                None => self.asm.vector(host::STORE, DATA, 0, start.plus(distance)),
            }
        }
    }

    fn store_active(&mut self, job: &Job, to: Mem) {
        if self.asm.wide {
            self.asm.vector(host::VECTOR_TO_MASK, MASK, 0, Rm::Register(ACTIVE));
            return self.asm.evex(host::STORE, DATA, 0, to.into(), MASK);
        }
        // AVX2's masked store is slow on some hosts. Memory that no other thread can see is rewritten instead.
        if matches!(job.site.access.space, Space::Shared | Space::Private) {
            return self.blend_into(to);
        }
        let done = self.asm.label();
        if self.has_private_memory {
            let private = self.detour(move |compiler| {
                compiler.blend_into(to);
                compiler.asm.jump(done);
            });
            self.asm.alu_immediate(Size::Word, Alu::Compare, job.field(offset_of!(Window, private)), 0);
            self.asm.jump_if(Condition::NotEqual, private);
        }
        self.asm.vector(host::MASKED_STORE, DATA, ACTIVE, to);
        self.asm.bind(done);
    }

    fn blend_into(&mut self, to: Mem) {
        self.asm.vector(host::LOAD, SCRATCH, 0, to);
        self.asm.vector(host::BLEND, DATA, SCRATCH, Rm::Register(DATA));
        self.asm.byte(ACTIVE << 4);
        self.asm.vector(host::STORE, DATA, 0, to);
    }
}
