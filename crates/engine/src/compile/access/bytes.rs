//! Stores bytes and halves with AVX-512, which can leave out any byte of a vector.

use super::piece::{MOST_PIECES, Piece};
use super::vectors::ORDER;
use super::{DATA, Job, SCRATCH};
use crate::compile::emit::MASK;
use crate::compile::load::Guest;
use crate::compile::opcodes as host;
use crate::compile::x86::{Mem, Rm};
use crate::compile::{Chunk, Compiler};
use crate::memory::Site;
use crate::stride::Stride;

const LANES: u32 = 16;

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

    fn store_bytes(&mut self, job: &Job, piece: &Piece, chunk: Chunk, to: Mem) {
        let order = piece.by_byte(|part| part.word % 2 * 64 + 4 * part.lane + part.byte);
        self.arrange(job, piece, chunk, order, [host::PERMUTE_BYTES, host::PERMUTE_BYTES_OF_TWO]);
        let mask = self.choose_bytes(job, piece, chunk);
        self.asm.evex(host::STORE_BYTES, DATA, 0, to.into(), mask);
    }

    /// Gives the mask register with the bytes of the piece that are to be stored, or 0 for all.
    fn choose_bytes(&mut self, job: &Job, piece: &Piece, chunk: Chunk) -> u8 {
        let used = piece.parts.iter().rev().fold(0, |bits, part| bits << 1 | u64::from(part.is_some()));
        if let Some(row) = job.active {
            let (active, used) = (self.chunk_of(row, chunk), self.constants(piece.by_byte(|_| !0)));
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
