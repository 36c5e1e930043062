//! Compiles the common memory accesses: whole words, at addresses that lie close together.
//!
//! Each access has a [`Window`](super::native::Window) onto the memory that it used last. The code checks that all
//! that it is about to touch lies inside. If not, the interpreter does the access, and moves the window.

use std::mem::offset_of;

use super::emit::MASK;
use super::native::Window;
use super::opcodes as host;
use super::x86::{Alu, Condition, Gpr, Label, Mem, Rm, Shift, Size};
use super::{Chunk, Compiler, WINDOWS};
use crate::frame::Source;
use crate::memory::{Site, SiteKind};
use lanesmith_ir::Space;

/// The guest address, and then the host's.
const POINTER: Gpr = Gpr::RAX;
const HIGH: Gpr = Gpr::RDX;
/// The lanes of a store that are still to do.
const LANES: Gpr = Gpr::RSI;

// Vector registers.
const DISTANCES: u8 = 0;
const SCRATCH: u8 = 1;
const WRONG: u8 = 2;
const LOADED: u8 = 3;

/// How the lanes' addresses are related, as far as is known before they are seen.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pattern {
    Uniform,
    Adjacent,
    /// They are in this row.
    Unknown(u32),
}

impl Compiler {
    pub(super) fn access(&mut self, index: usize, site: &Site, lanes: [Source; 2]) {
        let done = self.asm.label();
        if self.test_mask(lanes).is_none() {
            self.asm.jump_if(Condition::Equal, done);
        }
        let all = [!0, if self.lanes > 32 { !0 } else { 0 }].map(Source::Const);
        // A load may as well fill the lanes that take no part, but a store needs a mask, and AVX2's is too slow.
        let store_mask = (matches!(site.kind, SiteKind::Store) && lanes != all).then_some(lanes);
        match pattern(site).filter(|_| store_mask.is_none() || self.asm.wide) {
            Some(pattern) => self.access_directly(index, site, pattern, store_mask, done),
            None => self.call_step(index, Chunk::At(0)),
        }
        self.asm.bind(done);
    }

    fn access_directly(
        &mut self,
        index: usize,
        site: &Site,
        pattern: Pattern,
        store_mask: Option<[Source; 2]>,
        done: Label,
    ) {
        let span = match pattern {
            Pattern::Uniform => 4,
            Pattern::Adjacent => 4 * self.lanes,
            Pattern::Unknown(_) => self.asm.vector_bytes(),
        };
        let furthest = site.words().iter().map(|&(distance, _)| distance).max().unwrap_or(0);
        let window = Mem::new(WINDOWS, (self.windows.len() * size_of::<Window>()) as i32);
        self.windows.push((index, u64::from(furthest) + u64::from(span)));
        if let Some([lo, hi]) = store_mask {
            self.load_pair(LANES, lo, hi, Chunk::At(0));
        }
        let give_up = |compiler: &mut Self, chunk: Chunk| {
            compiler.detour(move |compiler| {
                compiler.call_step(index, chunk);
                compiler.asm.jump(done);
            })
        };
        if !matches!(pattern, Pattern::Unknown(_)) {
            let slow = give_up(self, Chunk::At(0));
            self.point_into(window, site, Chunk::At(0), slow);
        }
        let length = 2 * site.words().len();
        match pattern {
            Pattern::Uniform => self.load_scalars(site),
            Pattern::Adjacent => self.for_each_chunk(length, |compiler, chunk| {
                compiler.move_adjacent(site, chunk.of(Mem::new(POINTER, 0)), chunk, store_mask.is_some());
            }),
            Pattern::Unknown(row) => self.for_each_chunk(length + 16, |compiler, chunk| {
                let slow = give_up(compiler, chunk);
                compiler.require_close(site, row, chunk, slow);
                compiler.point_into(window, site, chunk, slow);
                if matches!(site.kind, SiteKind::Store) {
                    compiler.move_adjacent(site, Mem::new(POINTER, 0), chunk, store_mask.is_some());
                } else {
                    compiler.load_close(site, chunk);
                }
            }),
        }
    }

    /// A uniform word, or the word of the chunk's first lane.
    fn load_first(&mut self, to: Gpr, from: Source, chunk: Chunk) {
        let Source::Row(row) = from else { return self.load_word(to, from) };
        let word = chunk.of(self.row(row));
        self.asm.load(Size::Word, to, word);
    }

    fn load_pair(&mut self, to: Gpr, lo: Source, hi: Source, chunk: Chunk) {
        self.load_first(to, lo, chunk);
        self.add_high_word(to, hi, chunk);
    }

    fn add_high_word(&mut self, to: Gpr, hi: Source, chunk: Chunk) {
        match hi {
            Source::Const(0) => return,
            Source::Const(word) => self.asm.load_immediate(HIGH, u64::from(word) << 32),
            _ => {
                self.load_first(HIGH, hi, chunk);
                self.asm.shift(Size::Quad, Shift::Left, HIGH, 32);
            }
        }
        self.asm.alu(Size::Quad, Alu::Or, to, HIGH);
    }

    /// Leaves the host address of the chunk's first lane in [`POINTER`], or goes to `slow`.
    fn point_into(&mut self, window: Mem, site: &Site, chunk: Chunk, slow: Label) {
        let size = if site.access.space == Space::Shared { Size::Word } else { Size::Quad };
        self.load_first(POINTER, site.lo, chunk);
        if size == Size::Quad {
            // A later lane's low word could wrap, with no carry into its high word.
            self.asm.alu_immediate(Size::Word, Alu::Compare, POINTER, -4 * self.lanes as i32);
            self.asm.jump_if(Condition::Above, slow);
            self.add_high_word(POINTER, site.hi, chunk);
        }
        if site.first_offset() != 0 {
            self.asm.alu_immediate(size, Alu::Add, POINTER, site.first_offset());
        }
        if site.access.align > 1 {
            self.asm.test_immediate(POINTER, u32::from(site.access.align) - 1);
            self.asm.jump_if(Condition::NotEqual, slow);
        }
        self.asm.alu(Size::Quad, Alu::Sub, POINTER, window.plus(offset_of!(Window, start) as i32));
        self.asm.alu(Size::Quad, Alu::Compare, POINTER, window.plus(offset_of!(Window, limit) as i32));
        self.asm.jump_if(Condition::AboveOrEqual, slow);
        self.asm.alu(Size::Quad, Alu::Add, POINTER, window.plus(offset_of!(Window, host) as i32));
    }

    /// Goes to `slow` unless a store's lanes are adjacent, or a load's all lie within one vector from the first lane's.
    /// Leaves each lane's distance from that in [`DISTANCES`].
    fn require_close(&mut self, site: &Site, row: u32, chunk: Chunk, slow: Label) {
        self.distances_from_first(DISTANCES, row, chunk);
        if matches!(site.kind, SiteKind::Store) {
            let adjacent = self.constants((0..self.chunk_lanes()).map(|lane| 4 * lane).collect());
            self.asm.vector(host::XOR, WRONG, DISTANCES, adjacent);
        } else {
            let allowed = (self.asm.vector_bytes() - 4) & !(u32::from(site.access.align) - 1);
            let forbidden = self.constant(!allowed);
            self.asm.vector(host::AND, WRONG, DISTANCES, forbidden);
        }
        if let Source::Row(row) = site.hi {
            self.distances_from_first(SCRATCH, row, chunk);
            self.asm.vector(host::OR, WRONG, WRONG, Rm::Register(SCRATCH));
        }
        if self.asm.wide {
            self.asm.vector(host::TEST_TO_MASK, MASK, WRONG, Rm::Register(WRONG));
            self.asm.vex(host::MASK_TEST, MASK, 0, Rm::Register(MASK), false);
        } else {
            self.asm.vector(host::TEST, WRONG, 0, Rm::Register(WRONG));
        }
        self.asm.jump_if(Condition::NotEqual, slow);
    }

    fn distances_from_first(&mut self, to: u8, row: u32, chunk: Chunk) {
        let words = chunk.of(self.row(row));
        self.asm.vector(host::BROADCAST, to, 0, words);
        self.asm.vector(host::LOAD, LOADED, 0, words);
        self.asm.vector(host::SUB[2], to, LOADED, Rm::Register(to));
    }

    /// Reads a vector for each word, and gives each lane its own element of it.
    fn load_close(&mut self, site: &Site, chunk: Chunk) {
        self.asm.vector(host::SHIFT_32, host::RIGHT, DISTANCES, Rm::Register(DISTANCES));
        self.asm.byte(2);
        for &(distance, row) in site.words() {
            let to = chunk.of(self.row(row));
            self.asm.vector(host::PERMUTE_WORDS, SCRATCH, DISTANCES, Mem::new(POINTER, distance as i32));
            self.asm.vector(host::STORE, SCRATCH, 0, to);
        }
    }

    fn move_adjacent(&mut self, site: &Site, start: Mem, chunk: Chunk, masked: bool) {
        if masked {
            let lanes = self.chunk_lanes() as u8;
            self.asm.vex(host::MASK_FROM_INTEGER, MASK, 0, LANES.into(), false);
            self.asm.shift(Size::Quad, Shift::Right, LANES, lanes);
        }
        for &(distance, row) in site.words() {
            let (guest, row) = (start.plus(distance as i32), chunk.of(self.row(row)));
            let (to, from) = if matches!(site.kind, SiteKind::Store) { (guest, row) } else { (row, guest) };
            self.asm.vector(host::LOAD, SCRATCH, 0, from);
            if masked {
                self.asm.evex(host::STORE, SCRATCH, 0, to.into(), MASK)
            } else {
                self.asm.vector(host::STORE, SCRATCH, 0, to)
            }
        }
    }

    fn load_scalars(&mut self, site: &Site) {
        for &(distance, slot) in site.words() {
            let to = self.scalar(slot);
            self.asm.load(Size::Word, HIGH, Mem::new(POINTER, distance as i32));
            self.asm.store(to, HIGH);
        }
    }
}

/// `None` if the access is left to the interpreter.
fn pattern(site: &Site) -> Option<Pattern> {
    let access = site.access;
    if access.bytes < 4 || access.sync.is_some() || access.space == Space::Private {
        return None;
    }
    // Lanes that are a word apart can store only one word each, and be aligned to no more.
    let can_be_adjacent = access.align <= 4 && (access.bytes == 4 || matches!(site.kind, SiteKind::Load));
    match (&site.kind, site.lo) {
        (SiteKind::UniformLoad, _) => Some(Pattern::Uniform),
        (SiteKind::Load, Source::Row(row)) => Some(Pattern::Unknown(row)),
        (SiteKind::Store, Source::Row(row)) if can_be_adjacent => Some(Pattern::Unknown(row)),
        (SiteKind::Load | SiteKind::Store, _)
            if can_be_adjacent && site.stride == 4 && !matches!(site.hi, Source::Row(_)) =>
        {
            Some(Pattern::Adjacent)
        }
        _ => None,
    }
}
