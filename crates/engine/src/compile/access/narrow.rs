//! Stores bytes and halves that lie side by side, with AVX2.

use super::{DATA, Job, SCRATCH};
use crate::compile::load::Guest;
use crate::compile::opcodes::{self as host, NO_BYTE};
use crate::compile::x86::{Mem, Rm};
use crate::compile::{Chunk, Compiler};

impl Compiler {
    /// Eight words, whatever the size of the host's vectors.
    fn eight_words(&mut self, word: impl Fn(usize) -> u32) -> Mem {
        self.constants((0..self.chunk_lanes() as usize).map(|lane| word(lane % 8)).collect())
    }

    /// Each half of the vector gets the bytes that `pick` chooses from that half, by their places.
    fn shuffle_bytes(&mut self, register: u8, pick: impl Fn(usize) -> u8) {
        let picks = self.eight_words(|lane| u32::from_le_bytes(std::array::from_fn(|byte| pick(lane % 4 * 4 + byte))));
        self.asm.vex(host::SHUFFLE_BYTES, register, register, picks.into(), true);
    }

    /// Stores bytes or halves, if enough of them lie side by side.
    pub(super) fn store_narrow(&mut self, job: &Job, guest: Guest) -> Option<()> {
        let bytes = u32::from(job.site.access.bytes);
        let lanes = [32 / bytes, 8].into_iter().find(|&lanes| guest.stride.step_within(lanes) == Some(bytes))?;
        (0..self.lanes).step_by(lanes as usize).for_each(|first| self.store_packed(job, guest, first, lanes));
        Some(())
    }

    /// Stores the elements of so many `lanes` side by side: eight, or as many as fill 32 bytes.
    fn store_packed(&mut self, job: &Job, guest: Guest, first: u32, lanes: u32) {
        let (bytes, (_, row)) = (usize::from(job.site.access.bytes), job.site.words()[0]);
        let chunk = Chunk::At(4 * first as i32);
        // In each half of the vector, each eight's four elements follow those of the eight before.
        for eight in 0..lanes as usize / 8 {
            let (register, chunk) = (if eight == 0 { DATA } else { SCRATCH }, chunk.after(8 * eight));
            let from = if self.asm.wide { chunk.of(self.row(row)).into() } else { self.chunk_of(row, chunk) };
            let pick =
                |at: usize| if at / bytes / 4 == eight { (at / bytes % 4 * 4 + at % bytes) as u8 } else { NO_BYTE };
            self.asm.vex(host::LOAD, register, 0, from, true);
            self.shuffle_bytes(register, pick);
            if eight > 0 {
                self.asm.vex(host::OR, DATA, DATA, Rm::Register(SCRATCH), true);
            }
        }
        let order = self.eight_words(|word| (word / bytes % 2 * 4 + word / bytes / 2 * bytes + word % bytes) as u32);
        self.asm.vex(host::LOAD, SCRATCH, 0, order.into(), true);
        self.asm.vex(host::PERMUTE_WORDS, DATA, SCRATCH, Rm::Register(DATA), true);
        let length = lanes as usize * bytes;
        let store = if length == 8 { host::STORE_LOW_PAIR } else { host::STORE };
        self.asm.vex(store, DATA, 0, chunk.of_guest(guest).into(), length == 32);
    }
}
