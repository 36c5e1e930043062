//! Compiles a multiply-add of halves, which is wrong now and then if it is rounded to a single first.

use super::Compiler;
use super::opcodes::{self as host, Opcode, RIGHT_SIGNED, SHIFT_32};
use super::x86::Rm::Register;

/// The exponent and the fraction's top in the high half of a single, and in its low half the bits that a normal half
/// has no room for.
const EXAMINED: u32 = 0x7fff_1fff;
/// Adding these takes a half above [`LIMITS`] just if the single is below the normal halves but not zero, or if it
/// lies halfway between two.
const OFFSETS: u32 = (0x1_0000 - ((127 - 14) << 7)) << 16 | (0xffff - 0x1000);
const LIMITS: u32 = OFFSETS & 0xffff_0000 | 0xfffe;

impl Compiler {
    /// Leaves in `to` a single that rounds to the same half as `a * b + c`. Only the operands may share a register.
    pub(super) fn fused_for_halves(&mut self, to: u8, [a, b, c]: [u8; 3], spare: [u8; 2]) {
        self.asm.vector(host::LOAD, to, 0, Register(c));
        self.asm.vector(host::FLOAT_FMA, to, a, Register(b));
        let doubt = spare[0];
        self.apply_constant(host::AND, doubt, to, EXAMINED);
        self.apply_constant(host::ADD[1], doubt, doubt, OFFSETS);
        self.apply_constant(host::SUB_SAT_UNSIGNED[1], doubt, doubt, LIMITS);
        let done = self.asm.label();
        let careful = self.detour(move |compiler| {
            compiler.round_to_odd(to, [a, b, c], spare);
            compiler.asm.jump(done);
        });
        self.jump_if_any(doubt, careful);
        self.asm.bind(done);
    }

    /// Truncates the sum and sets its last bit, where it is inexact.
    fn round_to_odd(&mut self, sum: u8, [a, b, c]: [u8; 3], [x, y]: [u8; 2]) {
        // The product is exact. So of the two orders in which to take the sum off its terms, one gives the error, and
        // the other zero or the same sign.
        self.asm.vector(host::FLOAT_SUB, x, c, Register(sum));
        self.asm.vector(host::FLOAT_FMA, x, a, Register(b));
        self.asm.vector(host::LOAD, y, 0, Register(sum));
        self.asm.vector(host::FLOAT_FMS, y, a, Register(b));
        self.asm.vector(host::FLOAT_ADD, y, y, Register(c));
        self.asm.vector(host::FLOAT_ADD, x, x, Register(y));
        self.asm.vector(host::FLOAT_MUL, x, x, Register(sum));
        // Negative where the sum is too far from zero, and positive where it is too near. A NaN is neither.
        self.apply_constant(host::FLOAT_MIN, y, x, 0);
        self.apply_constant(host::FLOAT_MAX, x, x, 0);
        self.asm.vector(host::OR, x, x, Register(y));
        self.apply_constant(host::MIN_UNSIGNED[2], x, x, 1);
        self.asm.vector(SHIFT_32, RIGHT_SIGNED, y, Register(y));
        self.asm.byte(31);
        self.asm.vector(host::ADD[2], sum, sum, Register(y));
        self.asm.vector(host::OR, sum, sum, Register(x));
    }

    fn apply_constant(&mut self, opcode: Opcode, to: u8, from: u8, word: u32) {
        let word = self.constant(word);
        self.asm.vector(opcode, to, from, word);
    }
}
