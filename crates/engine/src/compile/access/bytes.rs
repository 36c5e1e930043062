//! Stores bytes and halves with AVX-512, which can leave out any byte of a vector.

use super::piece::{MOST_PIECES, Part, Piece};
use super::{DATA, Job, OTHER, SCRATCH};
use crate::compile::emit::MASK;
use crate::compile::load::Guest;
use crate::compile::opcodes as host;
use crate::compile::x86::{Mem, Rm};
use crate::compile::{Chunk, Compiler};
use crate::memory::Site;
use crate::stride::Stride;

const LANES: u32 = 16;

/// A vector register.
const ORDER: u8 = 4;

/// How a chunk's elements are stored.
pub(super) enum Spread {
    Adjacent,
    Apart(Vec<Piece>),
}

impl Spread {
    /// The stride must have an extent.
    pub fn of(stride: &Stride, site: &Site) -> Option<Self> {
        if stride.step_within(LANES) == Some(site.access.bytes.into()) {
            return Some(Self::Adjacent);
        }
        host::has_vbmi().then(|| Piece::all_of(stride, site, LANES, MOST_PIECES))?.map(Self::Apart)
    }
}

impl Compiler {
    pub(super) fn store_spread(&mut self, job: &Job, guest: Guest) {
        let spread = Spread::of(&guest.stride, &job.site).expect("the pattern has been checked");
        for chunk in self.each_chunk() {
            let to = chunk.of_guest(guest);
            let Spread::Apart(pieces) = &spread else {
                let data = self.chunk_of(job.site.words()[0].1, chunk);
                let active = job.active.map(|row| self.chunk_of(row, chunk));
                self.store_truncated(job.site.access.bytes, data, active, to);
                continue;
            };
            pieces.iter().for_each(|piece| self.store_bytes(job, piece, chunk, to.plus(piece.start)));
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

    /// A byte for each of the piece's: what `byte` makes of its part, or else zero.
    fn by_byte(&mut self, piece: &Piece, byte: impl Fn(Part) -> u8) -> Mem {
        let bytes = piece.parts.as_chunks().0.iter().map(|parts| parts.map(|part| part.map_or(0, &byte)));
        self.constants(bytes.map(u32::from_le_bytes).collect())
    }

    /// Takes the rows two at a time.
    fn store_bytes(&mut self, job: &Job, piece: &Piece, chunk: Chunk, to: Mem) {
        let (order, words) =
            (self.by_byte(piece, |part| part.word % 2 * 64 + 4 * part.lane + part.byte), job.site.words());
        self.asm.vector(host::LOAD, ORDER, 0, order);
        for (to, pair) in [DATA, OTHER].into_iter().zip(words.chunks(2)) {
            let (first, last) = (self.chunk_of(pair[0].1, chunk), self.chunk_of(pair[pair.len() - 1].1, chunk));
            if pair.len() == 1 {
                self.asm.vector(host::PERMUTE_BYTES, to, ORDER, first);
            } else {
                self.asm.vector(host::LOAD, to, 0, first);
                self.asm.vector(host::PERMUTE_BYTES_OF_TWO, to, ORDER, last);
            }
        }
        if words.len() > 2 {
            let is_later = self.by_byte(piece, |part| (part.word / 2).wrapping_neg());
            self.logic(DATA, OTHER, is_later.into(), |earlier, later, is_later| earlier & !is_later | later & is_later);
        }
        let mask = self.choose_bytes(job, piece, chunk);
        self.asm.evex(host::STORE_BYTES, DATA, 0, to.into(), mask);
    }

    /// Gives the mask register with the bytes of the piece that are to be stored, or 0 for all.
    fn choose_bytes(&mut self, job: &Job, piece: &Piece, chunk: Chunk) -> u8 {
        let used = piece.parts.iter().rev().fold(0, |bits, part| bits << 1 | u64::from(part.is_some()));
        if let Some(row) = job.active {
            let (active, used) = (self.chunk_of(row, chunk), self.by_byte(piece, |_| !0));
            self.asm.vector(host::PERMUTE_BYTES, SCRATCH, ORDER, active);
            self.asm.vector(host::TEST_BYTES_TO_MASK, MASK, SCRATCH, used);
        } else if used == !0 {
            return 0;
        } else {
            let used = self.constants([used as u32, (used >> 32) as u32].repeat(LANES as usize / 2));
            self.asm.vex(host::LONG_MASK_LOAD, MASK, 0, used.into(), false);
        }
        MASK
    }
}
