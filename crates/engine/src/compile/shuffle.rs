//! Compiles a shuffle across the lanes of a wave.

use super::Compiler;
use super::opcodes::{self as host, LEFT, RIGHT_SIGNED, SHIFT_32};
use super::x86::Rm::Register;

// The registers below these hold the whole vector of values.
const SOURCES: u8 = 8;
/// The first of three, each with one bit of the sources at its top.
const CHOICES: u8 = 9;
/// The first of four.
const RESULT: u8 = 12;

impl Compiler {
    /// Each lane gets the value of the lane that it names, modulo the wave's size. The rows may be the same.
    pub(super) fn shuffle(&mut self, to: u32, values: u32, sources: u32) {
        self.vacate(usize::from(RESULT) + 4);
        let (to, values, sources) = (self.row(to), self.row(values), self.row(sources));
        let (chunks, bytes) = (self.chunks() as u8, self.asm.vector_bytes() as i32);
        for chunk in 0..chunks {
            self.asm.vector(host::LOAD, chunk, 0, values.plus(bytes * i32::from(chunk)));
        }
        self.for_each_chunk(3 * usize::from(chunks), |compiler, chunk| {
            compiler.asm.vector(host::LOAD, SOURCES, 0, chunk.of(sources));
            let first_choice = u8::from(compiler.asm.wide);
            for choice in first_choice..chunks.ilog2() as u8 {
                let bit = compiler.chunk_lanes().ilog2() as u8 + choice;
                compiler.shift_register(LEFT, CHOICES + choice, SOURCES, 31 - bit);
            }
            compiler.pick(RESULT, 0, chunks);
            compiler.asm.vector(host::STORE, RESULT, 0, chunk.of(to));
        });
    }

    /// Picks among `count` registers from `first` on. It uses those from `to` on.
    fn pick(&mut self, to: u8, first: u8, count: u8) {
        if count == 1 {
            return self.asm.vector(host::PERMUTE_WORDS, to, SOURCES, Register(first));
        }
        if count == 2 && self.asm.wide {
            self.asm.vector(host::LOAD, to, 0, Register(SOURCES));
            return self.asm.vector(host::PERMUTE_TWO, to, first, Register(first + 1));
        }
        let (half, upper) = (count / 2, to + 1);
        self.pick(to, first, half);
        self.pick(upper, first + half, half);
        let choice = CHOICES + half.ilog2() as u8;
        if self.asm.wide {
            self.shift_register(RIGHT_SIGNED, choice, choice, 31);
            self.asm.vector(host::LOGIC3, to, upper, Register(choice));
            self.asm.byte(host::SELECT_BY_LAST);
        } else {
            self.asm.vector(host::BLEND, to, to, Register(upper));
            self.asm.byte(choice << 4);
        }
    }

    fn shift_register(&mut self, direction: u8, to: u8, from: u8, count: u8) {
        self.asm.vector(SHIFT_32, direction, to, Register(from));
        self.asm.byte(count);
    }
}
