//! Stores words a vector at a time.

use std::mem::offset_of;

use lanesmith_ir::Space;

use super::{DATA, Job, SCRATCH};
use crate::compile::cover::Cover;
use crate::compile::emit::MASK;
use crate::compile::load::Guest;
use crate::compile::opcodes as host;
use crate::compile::x86::{Alu, Condition, Mem, Rm, Size};
use crate::compile::{Chunk, Compiler};
use crate::memory::Window;

// Vector registers.
const ORDER: u8 = 4;
const ACTIVE: u8 = 5;

impl Compiler {
    /// For a chunk whose lanes lie side by side.
    pub(super) fn store_vector(&mut self, job: &Job, start: Mem, chunk: Chunk) {
        if let Some(row) = job.active {
            let active = chunk.of(self.row(row));
            self.asm.vector(host::LOAD, ACTIVE, 0, active);
        }
        for (distance, row) in job.words(self.lanes) {
            let words = chunk.of(self.row(row));
            self.asm.vector(host::LOAD, DATA, 0, words);
            self.store_data(job, start.plus(distance), job.active.is_some());
        }
    }

    /// No two lanes of a chunk may store to one place.
    pub(super) fn store_covered(&mut self, job: &Job, guest: Guest) {
        let lanes = self.chunk_lanes();
        let cover = Cover::of(&guest.stride, 4, lanes, usize::MAX).expect("the pattern has been checked");
        self.for_each_chunk(cover.starts.len() * (2 + 3 * job.site.words().len()), |compiler, chunk| {
            for (vector, &start) in cover.starts.iter().enumerate() {
                let is_masked = compiler.choose_lanes(job, chunk, |word| cover.lane_at(vector, word));
                for (distance, row) in job.words(compiler.lanes) {
                    compiler.load_in_order(DATA, row, chunk);
                    compiler.store_data(job, chunk.of_guest(guest).plus(start + distance), is_masked);
                }
            }
            compiler.advance(guest, chunk, lanes);
        });
    }

    /// Fills [`ORDER`] with the lane for each word of a vector. If some may have none, it fills [`ACTIVE`] and says so.
    fn choose_lanes(&mut self, job: &Job, chunk: Chunk, lane_at: impl Fn(u32) -> Option<u32>) -> bool {
        let order: Vec<u32> = (0..self.chunk_lanes()).map(|word| lane_at(word).unwrap_or(0)).collect();
        let used: Vec<u32> = (0..self.chunk_lanes()).map(|word| lane_at(word).map_or(0, |_| !0)).collect();
        let order = self.constants(order);
        self.asm.vector(host::LOAD, ORDER, 0, order);
        job.active.into_iter().for_each(|row| self.load_in_order(ACTIVE, row, chunk));
        if !used.contains(&0) {
            return job.active.is_some();
        }
        let used = self.constants(used);
        match job.active {
            Some(_) => self.asm.vector(host::AND, ACTIVE, ACTIVE, used),
            None => self.asm.vector(host::LOAD, ACTIVE, 0, used),
        }
        true
    }

    fn load_in_order(&mut self, to: u8, row: u32, chunk: Chunk) {
        let words = chunk.of(self.row(row));
        self.asm.vector(host::PERMUTE_WORDS, to, ORDER, words);
    }

    fn store_data(&mut self, job: &Job, to: Mem, is_masked: bool) {
        if is_masked { self.store_active(job, to) } else { self.asm.vector(host::STORE, DATA, 0, to) }
    }

    /// Stores [`DATA`] where [`ACTIVE`] holds true.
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
