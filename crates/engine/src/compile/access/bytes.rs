//! Stores bytes and halves with AVX-512, which can leave out any byte of a vector.

use std::collections::BTreeMap;

use super::{DATA, Job, SCRATCH};
use crate::compile::emit::MASK;
use crate::compile::load::Guest;
use crate::compile::opcodes::{self as host, NO_BYTE};
use crate::compile::x86::{Mem, Rm};
use crate::compile::{Chunk, Compiler};
use crate::stride::Stride;

const LANES: u32 = 16;
const VECTOR_BYTES: usize = 64;
/// Bytes can change places only within each group of so many.
const GROUP_BYTES: usize = 16;
/// With more vectors than this for a chunk, it is as quick to store lane by lane.
const MOST_VECTORS: usize = 4;

/// A vector register.
const HALVES: u8 = 4;

/// One vector of memory, and how to fill it from a chunk's words in two steps.
pub(super) struct Piece {
    /// From lane 0's element.
    start: i32,
    /// First each group gets the low halves of up to eight lanes.
    halves: [u16; VECTOR_BYTES / 2],
    /// Then each byte is picked from its group, or is left out.
    picks: [u8; VECTOR_BYTES],
}

/// How a chunk's elements are stored.
pub(super) enum Spread {
    Adjacent,
    Pieces(Vec<Piece>),
}

impl Spread {
    /// `None` if lanes store over each other, or lie too far apart. The stride must have an extent.
    pub fn of(stride: &Stride, bytes: u8) -> Option<Self> {
        if stride.step_within(LANES) == Some(bytes.into()) {
            return Some(Self::Adjacent);
        }
        let mut sources = BTreeMap::new();
        for (lane, byte) in (0..LANES).flat_map(|lane| (0..bytes).map(move |byte| (lane, byte))) {
            sources.insert(stride.of(lane) as i32 + i32::from(byte), (lane, byte)).is_none().then_some(())?;
        }
        let mut pieces = Vec::new();
        while let Some((&start, _)) = sources.first_key_value() {
            (pieces.len() < MOST_VECTORS).then_some(())?;
            pieces.push(Piece::new(start, |offset| sources.remove(&offset))?);
        }
        Some(Self::Pieces(pieces))
    }
}

impl Piece {
    /// `source` gives the lane that stores at an offset, and which of its bytes.
    fn new(start: i32, mut source: impl FnMut(i32) -> Option<(u32, u8)>) -> Option<Self> {
        let mut piece = Self { start, halves: [0; _], picks: [NO_BYTE; _] };
        let groups = piece.halves.chunks_mut(GROUP_BYTES / 2).zip(piece.picks.chunks_mut(GROUP_BYTES));
        for (first, (halves, picks)) in (start..).step_by(GROUP_BYTES).zip(groups) {
            let mut used = 0;
            for (offset, pick) in (first..).zip(picks) {
                let Some((lane, byte)) = source(offset) else { continue };
                // A half's second byte follows its first.
                used += usize::from(byte == 0 || used == 0);
                *halves.get_mut(used - 1)? = 2 * lane as u16;
                *pick = 2 * (used as u8 - 1) + byte;
            }
        }
        Some(piece)
    }
}

impl Compiler {
    pub(super) fn store_spread(&mut self, job: &Job, guest: Guest) {
        let spread = Spread::of(&guest.stride, job.site.access.bytes).expect("the pattern has been checked");
        for chunk in (0..self.lanes).step_by(LANES as usize).map(|first| Chunk::At(0).after(first as usize)) {
            let data = chunk.of(self.row(job.site.words()[0].1));
            let (active, to) = (job.active.map(|row| chunk.of(self.row(row))), chunk.of_guest(guest));
            match &spread {
                Spread::Adjacent => self.store_truncated(job.site.access.bytes, data, active, to),
                Spread::Pieces(pieces) => pieces.iter().for_each(|piece| self.store_piece(piece, data, active, to)),
            }
        }
    }

    fn store_truncated(&mut self, bytes: u8, data: Mem, active: Option<Mem>, to: Mem) {
        if let Some(active) = active {
            self.asm.vector(host::LOAD, SCRATCH, 0, active);
            self.asm.vector(host::VECTOR_TO_MASK, MASK, 0, Rm::Register(SCRATCH));
        }
        self.asm.vector(host::LOAD, DATA, 0, data);
        self.asm.evex(host::TRUNCATE[bytes.ilog2() as usize], DATA, 0, to.into(), active.map_or(0, |_| MASK));
    }

    fn store_piece(&mut self, piece: &Piece, data: Mem, active: Option<Mem>, to: Mem) {
        let [halves, picks] = [bytemuck::cast(piece.halves), bytemuck::cast::<_, [u32; 16]>(piece.picks)]
            .map(|words| self.constants(words.into()));
        self.asm.vector(host::LOAD, HALVES, 0, halves);
        let arrange = |compiler: &mut Self, register: u8, words: Mem| {
            compiler.asm.vector(host::PERMUTE_HALVES, register, HALVES, words);
            compiler.asm.vector(host::SHUFFLE_BYTES, register, register, picks);
        };
        arrange(self, DATA, data);
        if let Some(active) = active {
            arrange(self, SCRATCH, active);
            self.asm.vector(host::BYTES_TO_MASK, MASK, 0, Rm::Register(SCRATCH));
        } else {
            let used = piece.picks.iter().rev().fold(0, |bits, &pick| bits << 1 | u64::from(pick != NO_BYTE));
            let used = self.constants([used as u32, (used >> 32) as u32].repeat(LANES as usize / 2));
            self.asm.vex(host::LONG_MASK_LOAD, MASK, 0, used.into(), false);
        }
        self.asm.evex(host::STORE_BYTES, DATA, 0, to.plus(piece.start).into(), MASK);
    }
}
