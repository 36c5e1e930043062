//! Stores words a vector at a time.

use std::mem::offset_of;

use lanesmith_ir::Space;

use super::piece::{MOST_PIECES, Piece};
use super::{DATA, Job, OTHER, SCRATCH};
use crate::compile::emit::MASK;
use crate::compile::load::Guest;
use crate::compile::opcodes::{self as host, Opcode};
use crate::compile::x86::{Alu, Condition, Mem, Rm, Size};
use crate::compile::{Chunk, Compiler};
use crate::memory::Window;

// Vector registers.
pub(super) const ORDER: u8 = 4;
const ACTIVE: u8 = 5;

impl Compiler {
    /// For a chunk whose lanes lie side by side.
    pub(super) fn store_vector(&mut self, job: &Job, start: Mem, chunk: Chunk) {
        let active = job.active.map(|row| self.chunk_in_register(row, chunk, ACTIVE));
        for (distance, row) in job.words(self.lanes) {
            let data = self.chunk_in_register(row, chunk, DATA);
            self.store_data(job, start.plus(distance), data, active);
        }
    }

    pub(super) fn store_pieces(&mut self, job: &Job, guest: Guest) {
        let pieces = Piece::all_of(&guest.stride, &job.site, self.chunk_lanes(), MOST_PIECES);
        let pieces = pieces.expect("the pattern has been checked");
        for chunk in self.each_chunk() {
            for piece in &pieces {
                let order = piece.by_word(|part| u32::from(part.lane + part.word % 2 * 16));
                self.arrange(job, piece, chunk, order, [host::PERMUTE_WORDS, host::PERMUTE_FIRST_AND_LAST]);
                let active = self.choose_words(job, piece, chunk).then_some(ACTIVE);
                self.store_data(job, chunk.of_guest(guest).plus(piece.start), DATA, active);
            }
        }
    }

    /// Fills [`ORDER`] with the `order`, and [`DATA`] with the piece. The opcodes permute one row and two. Only AVX-512
    /// takes several rows, which it does two at a time.
    pub(super) fn arrange(&mut self, job: &Job, piece: &Piece, chunk: Chunk, order: Vec<u32>, [one, two]: [Opcode; 2]) {
        let (order, words) = (self.constants(order), job.site.words());
        self.asm.vector(host::LOAD, ORDER, 0, order);
        for (to, pair) in [DATA, OTHER].into_iter().zip(words.chunks(2)) {
            let (first, last) = (self.chunk_of(pair[0].1, chunk), self.chunk_of(pair[pair.len() - 1].1, chunk));
            if pair.len() == 1 {
                self.asm.vector(one, to, ORDER, first);
            } else {
                self.asm.vector(host::LOAD, to, 0, first);
                self.asm.vector(two, to, ORDER, last);
            }
        }
        if words.len() > 2 {
            let is_later = self.constants(piece.by_byte(|part| (part.word / 2).wrapping_neg()));
            self.logic(DATA, OTHER, is_later.into(), |earlier, later, is_later| earlier & !is_later | later & is_later);
        }
    }

    /// If some words of the piece may be left as they are, it fills [`ACTIVE`] and says so.
    fn choose_words(&mut self, job: &Job, piece: &Piece, chunk: Chunk) -> bool {
        if let Some(row) = job.active {
            let active = self.chunk_of(row, chunk);
            self.asm.vector(host::PERMUTE_WORDS, ACTIVE, ORDER, active);
        }
        let used = piece.by_word(|_| !0);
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

    /// Stores a register, where another holds true if there is one.
    fn store_data(&mut self, job: &Job, to: Mem, data: u8, active: Option<u8>) {
        let Some(active) = active else { return self.asm.vector(host::STORE, data, 0, to) };
        if self.asm.wide {
            self.asm.vector(host::VECTOR_TO_MASK, MASK, 0, Rm::Register(active));
            return self.asm.evex(host::STORE, data, 0, to.into(), MASK);
        }
        // AVX2's masked store is slow on some hosts. Memory that no other thread can see is rewritten instead.
        if matches!(job.site.access.space, Space::Shared | Space::Private) {
            return self.blend_into(to, data, active);
        }
        let done = self.asm.label();
        if self.has_private_memory {
            let private = self.detour(move |compiler| {
                compiler.blend_into(to, data, active);
                compiler.asm.jump(done);
            });
            self.asm.alu_immediate(Size::Word, Alu::Compare, job.field(offset_of!(Window, private)), 0);
            self.asm.jump_if(Condition::NotEqual, private);
        }
        self.asm.vector(host::MASKED_STORE, data, active, to);
        self.asm.bind(done);
    }

    fn blend_into(&mut self, to: Mem, data: u8, active: u8) {
        self.asm.vector(host::LOAD, SCRATCH, 0, to);
        self.asm.vector(host::BLEND, DATA, SCRATCH, Rm::Register(data));
        self.asm.byte(active << 4);
        self.asm.vector(host::STORE, DATA, 0, to);
    }
}
