//! Reaches single lanes of a vector that has just been stored.
//!
//! An Intel host cannot pass the upper half of a 64-byte store on to a load into an integer register. That load waits
//! until the store has reached the cache, and so until all before it is done. A load into a vector register does not.

use super::Compiler;
use super::opcodes as host;
use super::x86::{Gpr, Mem, Rm, Size};

/// A vector register that holds nothing wherever these are used.
const PASSAGE: u8 = 7;

impl Compiler {
    /// Stores a vector whose lanes are to be read one by one.
    pub(super) fn store_for_lanes(&mut self, to: Mem, register: u8) {
        self.asm.vex(host::STORE, register, 0, to.into(), true);
        if self.asm.wide {
            self.asm.vector(host::EXTRACT_HALF_VECTOR[1], register, 0, to.plus(32));
            self.asm.byte(1);
        }
    }

    /// Reads a lane of a vector that was stored whole.
    pub(super) fn load_lane(&mut self, to: Gpr, word: Mem) {
        if !self.asm.wide {
            return self.asm.load(Size::Word, to, word);
        }
        self.asm.vex(host::FROM_INTEGER, PASSAGE, 0, word.into(), false);
        self.asm.vex(host::TO_INTEGER, PASSAGE, 0, Rm::from(to), false);
    }

    /// Copies a lane of such a vector to memory.
    pub(super) fn copy_lane(&mut self, to: Mem, word: Mem) {
        self.asm.vex(host::FROM_INTEGER, PASSAGE, 0, word.into(), false);
        self.asm.vex(host::TO_INTEGER, PASSAGE, 0, to.into(), false);
    }
}
