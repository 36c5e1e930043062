//! Stores bytes and halves with AVX-512, which can leave out any byte of a vector.

use super::piece::{MOST_PIECES, Piece};
use super::{DATA, Job, SCRATCH};
use crate::compile::Compiler;
use crate::compile::emit::MASK;
use crate::compile::load::Guest;
use crate::compile::opcodes::{self as host, NO_BYTE};
use crate::compile::x86::{Mem, Rm};
use crate::stride::Stride;

const LANES: u32 = 16;
const VECTOR_BYTES: usize = 64;
/// Bytes can change places only within each group of so many.
const GROUP_BYTES: usize = 16;

/// A vector register.
const HALVES: u8 = 4;

/// How to fill a piece from a chunk's words in two steps.
pub(super) struct Filling {
    start: i32,
    /// First each group gets the low halves of up to eight lanes.
    halves: [u16; VECTOR_BYTES / 2],
    /// Then each byte is picked from its group, or is left out.
    picks: [u8; VECTOR_BYTES],
}

/// How a chunk's elements are stored.
pub(super) enum Spread {
    Adjacent,
    Apart(Vec<Filling>),
}

impl Spread {
    /// The stride must have an extent.
    pub fn of(stride: &Stride, bytes: u8) -> Option<Self> {
        if stride.step_within(LANES) == Some(bytes.into()) {
            return Some(Self::Adjacent);
        }
        Piece::all_of(stride, bytes, LANES, MOST_PIECES)?
            .iter()
            .map(Filling::of)
            .collect::<Option<_>>()
            .map(Self::Apart)
    }
}

impl Filling {
    fn of(piece: &Piece) -> Option<Self> {
        let mut filling = Self { start: piece.start, halves: [0; _], picks: [NO_BYTE; _] };
        let groups = filling.halves.chunks_mut(GROUP_BYTES / 2).zip(filling.picks.chunks_mut(GROUP_BYTES));
        for (parts, (halves, picks)) in piece.parts.chunks(GROUP_BYTES).zip(groups) {
            let mut used = 0;
            for (part, pick) in parts.iter().zip(picks).filter_map(|(&part, pick)| Some((part?, pick))) {
                // A half's second byte follows its first.
                used += usize::from(part.byte == 0 || used == 0);
                *halves.get_mut(used - 1)? = 2 * u16::from(part.lane);
                *pick = 2 * (used as u8 - 1) + part.byte;
            }
        }
        Some(filling)
    }
}

impl Compiler {
    pub(super) fn store_spread(&mut self, job: &Job, guest: Guest) {
        let spread = Spread::of(&guest.stride, job.site.access.bytes).expect("the pattern has been checked");
        for chunk in self.each_chunk() {
            let data = self.chunk_of(job.site.words()[0].1, chunk);
            let (active, to) = (job.active.map(|row| self.chunk_of(row, chunk)), chunk.of_guest(guest));
            match &spread {
                Spread::Adjacent => self.store_truncated(job.site.access.bytes, data, active, to),
                Spread::Apart(all) => all.iter().for_each(|filling| self.fill(filling, data, active, to)),
            }
        }
    }

    fn store_truncated(&mut self, bytes: u8, data: Rm, active: Option<Rm>, to: Mem) {
        let truncate = host::TRUNCATE[bytes.ilog2() as usize];
        self.asm.vector(host::LOAD, DATA, 0, data);
        if let Some(active) = active {
            self.asm.vector(host::LOAD, SCRATCH, 0, active);
            self.asm.vector(host::VECTOR_TO_MASK, MASK, 0, Rm::Register(SCRATCH));
            self.asm.evex(truncate, DATA, 0, to.into(), MASK);
        } else {
            // Some hosts are slower to truncate straight into memory.
            self.asm.vector(truncate, DATA, 0, Rm::Register(DATA));
            self.asm.vex(host::STORE, DATA, 0, to.into(), bytes == 2);
        }
    }

    fn fill(&mut self, filling: &Filling, data: Rm, active: Option<Rm>, to: Mem) {
        let [halves, picks] = [bytemuck::cast(filling.halves), bytemuck::cast::<_, [u32; 16]>(filling.picks)]
            .map(|words| self.constants(words.into()));
        self.asm.vector(host::LOAD, HALVES, 0, halves);
        let arrange = |compiler: &mut Self, register: u8, words: Rm| {
            compiler.asm.vector(host::PERMUTE_HALVES, register, HALVES, words);
            compiler.asm.vector(host::SHUFFLE_BYTES, register, register, picks);
        };
        arrange(self, DATA, data);
        if let Some(active) = active {
            arrange(self, SCRATCH, active);
            self.asm.vector(host::BYTES_TO_MASK, MASK, 0, Rm::Register(SCRATCH));
        } else {
            let used = filling.picks.iter().rev().fold(0, |bits, &pick| bits << 1 | u64::from(pick != NO_BYTE));
            let used = self.constants([used as u32, (used >> 32) as u32].repeat(LANES as usize / 2));
            self.asm.vex(host::LONG_MASK_LOAD, MASK, 0, used.into(), false);
        }
        self.asm.evex(host::STORE_BYTES, DATA, 0, to.plus(filling.start).into(), MASK);
    }
}
