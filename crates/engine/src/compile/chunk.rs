//! Goes through a wave by *chunks*: as many lanes as one of the host's vectors holds.

use super::Compiler;
use super::load::Guest;
use super::x86::{Alu, Condition, Gpr, Mem, Size};

/// In a loop over chunks, the chunk's offset in bytes.
pub const OFFSET: Gpr = Gpr::RCX;

/// A loop over chunks is unrolled if that takes no more than about this many instructions. Twice as many are
/// allowed in a trace that loops, whose rows would otherwise lose their seats.
const UNROLLED: usize = 128;

/// Which lanes of the wave a piece of code is for.
#[derive(Clone, Copy)]
pub enum Chunk {
    /// The chunk this many bytes after [`OFFSET`].
    Looped(i32),
    /// The chunk at this offset in bytes.
    At(i32),
}

impl Chunk {
    /// The chunk that starts so many lanes further on.
    pub fn after(self, lanes: usize) -> Self {
        self.moved(4 * lanes as i32)
    }

    pub fn before(self, lanes: usize) -> Self {
        self.moved(-4 * lanes as i32)
    }

    fn moved(self, bytes: i32) -> Self {
        match self {
            Self::Looped(offset) => Self::Looped(offset + bytes),
            Self::At(offset) => Self::At(offset + bytes),
        }
    }

    /// This chunk of the vector at `start`.
    pub fn of(self, start: Mem) -> Mem {
        match self {
            Self::Looped(offset) => Mem { index: Some(OFFSET), ..start.plus(offset) },
            Self::At(offset) => start.plus(offset),
        }
    }

    /// The memory of this chunk's first lane. In a loop, the pointer moves along.
    pub fn of_guest(self, guest: Guest) -> Mem {
        let (Self::Looped(offset) | Self::At(offset)) = self;
        Mem::new(guest.pointer, guest.offset + guest.stride.of(offset as u32 / 4) as i32)
    }
}

impl Compiler {
    pub(super) fn chunk_lanes(&self) -> u32 {
        self.asm.vector_bytes() / 4
    }

    /// How many a wave has.
    pub(super) fn chunks(&self) -> usize {
        (self.lanes / self.chunk_lanes()) as usize
    }

    pub(super) fn each_chunk(&self) -> impl Iterator<Item = Chunk> + use<> {
        (0..4 * self.lanes as i32).step_by(self.asm.vector_bytes() as usize).map(Chunk::At)
    }

    /// Emits `body`, which is about `length` instructions, for each chunk of the wave.
    pub(super) fn for_each_chunk(&mut self, length: usize, body: impl FnMut(&mut Self, Chunk)) {
        self.for_each_group(1, length, body);
    }

    /// The same for groups of so many `chunks`, of which it gives the first.
    pub(super) fn for_each_group(&mut self, chunks: u32, length: usize, mut body: impl FnMut(&mut Self, Chunk)) {
        let step = chunks * self.asm.vector_bytes();
        if self.is_unrolled(chunks, length) {
            return (0..4 * self.lanes as i32).step_by(step as usize).for_each(|offset| body(self, Chunk::At(offset)));
        }
        self.repeat(step as i32, |compiler| body(compiler, Chunk::Looped(0)));
    }

    pub(super) fn is_unrolled(&self, chunks_at_once: u32, length: usize) -> bool {
        let most = if self.own_loop.is_some() { 2 * UNROLLED } else { UNROLLED };
        self.chunks() == chunks_at_once as usize || length * self.chunks() <= most
    }

    /// Emits `body` once, in a loop in which [`OFFSET`] goes along a vector by `step` bytes.
    pub(super) fn repeat(&mut self, step: i32, body: impl FnOnce(&mut Self)) {
        self.asm.alu(Size::Word, Alu::Xor, OFFSET, OFFSET);
        let again = self.asm.here();
        body(self);
        self.asm.alu_immediate(Size::Word, Alu::Add, OFFSET, step);
        self.asm.alu_immediate(Size::Word, Alu::Compare, OFFSET, 4 * self.lanes as i32);
        self.asm.jump_if(Condition::Below, again);
    }
}
