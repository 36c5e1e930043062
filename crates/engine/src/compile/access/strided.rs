//! Accesses whose lanes keep to a known stride. One check covers the wave, and each lane's place is a constant.

use std::mem::offset_of;

use lanesmith_ir::Space;

use super::bytes::Spread;
use super::piece::{MOST_PIECES, Piece};
use super::scattered::Eight;
use super::{DATA, Job, POINTER, SCRATCH, WORD, WRONG};
use crate::compile::cover::Cover;
use crate::compile::load::{Guest, Layout, Promise};
use crate::compile::opcodes as host;
use crate::compile::run::Run;
use crate::compile::x86::{Alu, Condition, Gpr, Label, Mem, Shift, Size};
use crate::compile::{Chunk, Compiler};
use crate::frame::Source;
use crate::memory::{SiteKind, Window};
use crate::stride::Stride;

/// A stride that there is code for.
#[derive(Clone, Copy)]
pub(super) struct Pattern {
    /// The least that a lane adds to lane 0's address, and how much more the most is.
    pub least: i32,
    pub span: u32,
    /// The stride on the host.
    pub stride: Stride,
    pub way: Way,
    /// Whether more is read than the lanes ask for.
    pub overshoots: bool,
}

/// How the elements are moved.
#[derive(Clone, Copy)]
pub(super) enum Way {
    Load(Layout),
    StoreAdjacent,
    /// Words, into those of a few vectors.
    StorePieces,
    /// Bytes or halves, into some of the bytes of a few vectors.
    StoreSpread,
    ByLane,
}

impl Compiler {
    pub(super) fn pattern(&self, job: &Job, mut stride: Stride) -> Option<Pattern> {
        let (access, (least, span)) = (job.site.access, stride.extent()?);
        (span < 1 << 30 && stride.bits().is_multiple_of(access.align.into())).then_some(())?;
        if job.is_interleaved() {
            (span == 0 && access.bytes >= 4).then_some(())?;
            stride = Stride::linear(self.lanes, 4);
        }
        let (way, overshoots) = match job.site.kind {
            SiteKind::Load | SiteKind::UniformLoad => {
                self.load_layout(job, &stride).map_or((Way::ByLane, false), |(layout, more)| (Way::Load(layout), more))
            }
            SiteKind::Store => {
                (self.way_to_store(job, &stride).or(job.active.is_none().then_some(Way::ByLane))?, false)
            }
            SiteKind::Atomic(..) => return None,
        };
        Some(Pattern { least, span, stride, way, overshoots })
    }

    /// With whether it overshoots.
    fn load_layout(&self, job: &Job, stride: &Stride) -> Option<(Layout, bool)> {
        let (access, lanes) = (job.site.access, self.chunk_lanes());
        if let Some(layout) = Layout::plain(stride, access.bytes, lanes) {
            return Some((layout, false));
        }
        let (layout, bytes) = match access.bytes.min(4) {
            2 if stride.bits() % 2 == 1 => (Layout::OddHalves, 1),
            bytes => (Layout::Covered(bytes), bytes.into()),
        };
        // Where each lane has many words, or the lanes are far apart, it is as quick to transpose.
        let most = match job.site.words().len() {
            1 if self.asm.wide => 4,
            2 | 3 if self.asm.wide => 3,
            _ => 2,
        };
        let cover = Cover::of(stride, bytes, lanes, most)?;
        let overshoots = (0..lanes).all(|lane| cover.place(lane).1 + bytes < self.asm.vector_bytes());
        // Near the end of a buffer there is no room to read more, and a small table of words is all near its end.
        (!overshoots || bytes < 4 || access.space == Space::Shared).then_some((layout, overshoots))
    }

    /// `None` unless whole vectors will do.
    fn way_to_store(&self, job: &Job, stride: &Stride) -> Option<Way> {
        let (bytes, lanes) = (job.site.access.bytes, self.chunk_lanes());
        let words = job.site.words().len();
        if job.is_interleaved() || bytes == 4 && stride.step_within(lanes) == Some(4) {
            return Some(Way::StoreAdjacent);
        }
        if bytes < 4 && self.asm.wide {
            return Spread::of(stride, &job.site).map(|_| Way::StoreSpread);
        }
        (bytes % 4 == 0 && words <= if self.asm.wide { 4 } else { 1 }).then_some(())?;
        // AVX2's masked store is slow on some hosts, so it takes only lanes that fill one vector.
        let pieces = Piece::all_of(stride, &job.site, lanes, if self.asm.wide { MOST_PIECES } else { 1 })?;
        pieces.iter().all(Piece::has_whole_words).then_some(Way::StorePieces)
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
        let added = self.constants((0..self.lanes).map(|lane| stride.of(lane)).collect());
        if job.active.is_some() {
            let addresses = self.row(row);
            self.find_first_lane(job, WORD);
            self.load_lane(POINTER, Mem { index: Some(WORD), ..addresses });
            self.asm.alu(Size::Word, Alu::Sub, POINTER, Mem { index: Some(WORD), ..added });
            self.broadcast(DATA, POINTER);
        } else {
            let first = self.chunk_of(row, Chunk::At(0));
            self.asm.vector(host::BROADCAST, DATA, 0, first);
            self.asm.vex(host::TO_INTEGER, DATA, 0, POINTER.into(), false);
        }
        self.for_each_chunk(4, |compiler, chunk| {
            compiler.asm.vector(host::ADD[2], SCRATCH, DATA, chunk.of(added));
            compiler.note_difference(job, SCRATCH, row, chunk);
        });
    }

    /// Given lane 0's address in [`POINTER`], goes to `otherwise` unless every lane's is aligned and in the window.
    pub(super) fn point_into(&mut self, job: &Job, pattern: Pattern, pointer: Gpr, otherwise: Label) -> Guest {
        self.asm.alu(Size::Word, Alu::Add, POINTER, job.field(offset_of!(Window, bias)));
        if pattern.least != 0 {
            self.asm.alu_immediate(Size::Word, Alu::Add, POINTER, pattern.least);
        }
        self.asm.load_address(WORD, Mem::new(POINTER, pattern.span as i32));
        let bound = if pattern.overshoots { offset_of!(Window, roomy) } else { offset_of!(Window, count) };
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
        match pattern.way {
            Way::Load(layout) => {
                let mut run = Run::new(self.level, self.lanes);
                self.promise(job, guest, layout, &mut run);
                self.emit_run(&run.take(|_| true));
            }
            Way::StoreAdjacent => self.for_each_chunk(3 * job.site.words().len(), |compiler, chunk| {
                compiler.store_vector(job, chunk.of_guest(guest), chunk);
                compiler.advance(guest, chunk, compiler.chunk_lanes());
            }),
            Way::StorePieces => self.store_pieces(job, guest),
            Way::StoreSpread => self.store_spread(job, guest),
            Way::ByLane if job.is_store() && job.site.access.bytes < 4 && self.store_narrow(job, guest).is_some() => {}
            Way::ByLane => self.move_by_eights(job, guest),
        }
    }

    fn move_by_eights(&mut self, job: &Job, guest: Guest) {
        self.make_way_for_lanes(job);
        let lanes = self.chunk_lanes();
        let move_chunk = |compiler: &mut Self, whole: Chunk| {
            for (chunk, is_upper) in compiler.eights(whole) {
                let places = std::array::from_fn(|lane| chunk.after(lane).of_guest(guest));
                compiler.move_eight(job, Eight { chunk, is_upper, places });
            }
            compiler.advance(guest, whole, lanes);
        };
        // The rows of a tile often read the same memory.
        let distinct = guest.stride.period().max(lanes);
        if distinct < self.lanes && !job.is_store() {
            (0..distinct as usize)
                .step_by(lanes as usize)
                .for_each(|first| move_chunk(self, Chunk::At(0).after(first)));
            self.repeat_lanes(job, distinct);
        } else {
            self.for_each_chunk(2 * job.site.words().len() * lanes as usize, move_chunk);
        }
        self.open_bundles(job);
    }

    /// Copies what the first so many lanes have loaded to all the others.
    fn repeat_lanes(&mut self, job: &Job, distinct: u32) {
        for (_, row) in job.gathered(self.lanes).0 {
            let row = self.row(row);
            for first in (0..distinct).step_by(self.chunk_lanes() as usize) {
                self.asm.vector(host::LOAD, DATA, 0, row.plus(4 * first as i32));
                for lane in (first..self.lanes).step_by(distinct as usize).skip(1) {
                    self.asm.vector(host::STORE, DATA, 0, row.plus(4 * lane as i32));
                }
            }
        }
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
}
