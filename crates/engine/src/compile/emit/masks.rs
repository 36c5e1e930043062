//! Keeps truth values in AVX-512's mask registers. One becomes a vector only if something needs it as a vector.

use super::Emitter;
use crate::compile::Chunk;
use crate::compile::logic::{INPUTS, apply};
use crate::compile::micro::V;
use crate::compile::opcodes::{self as host, Opcode};
use crate::compile::x86::Rm;

/// The mask register that holds nothing from one of a run's instructions to the next.
pub const MASK: u8 = 1;
/// The others follow it.
pub const HELD_MASKS: usize = 6;

/// A truth value in a mask register.
#[derive(Clone, Copy)]
pub struct InMask {
    pub register: u8,
    /// Whether each bit stands for 64 bits of the vector.
    is_quad: bool,
}

impl InMask {
    fn holder(self) -> usize {
        usize::from(self.register - MASK - 1)
    }

    fn sized(self, opcode: Opcode) -> Opcode {
        Opcode { evex_w: self.is_quad, ..opcode }
    }

    /// The instruction that makes a vector of it.
    pub fn spread(self) -> Opcode {
        self.sized(host::MASK_TO_VECTOR)
    }
}

impl Emitter<'_> {
    /// The value's mask register, if it has one with a bit for each lane.
    pub(super) fn lane_mask(&self, value: V) -> Option<u8> {
        self.places[value as usize].mask.filter(|mask| !mask.is_quad).map(|mask| mask.register)
    }

    pub(super) fn comparison(&mut self, at: V, opcode: Opcode, [a, b]: [V; 2], predicate: Option<u8>) {
        self.make_room_for_mask();
        let (first, second) = (self.register(a), self.operand(b));
        self.used(&[a, b]);
        let to = self.take_mask(at, opcode.evex_w);
        self.compiler.asm.vector(opcode, to, first, second);
        predicate.into_iter().for_each(|byte| self.compiler.asm.byte(byte));
    }

    pub(super) fn mask_bits(&mut self, at: V, slots: [u32; 2], chunk: Chunk) {
        self.make_room_for_mask();
        let (bits, to) = (self.part_of_mask(slots, chunk, 16), self.take_mask(at, false));
        self.compiler.asm.vex(host::MASK_LOAD, to, 0, bits.into(), false);
    }

    /// Emits an operation by the mask registers, if enough of its operands are in them.
    pub(super) fn with_masks(&mut self, at: V, opcode: Opcode, args: &[V], table: Option<u8>) -> Option<()> {
        let (opcode, a, b) = match (opcode, args) {
            (host::LOGIC3, &[a, b, c]) if table == Some(host::SELECT_BY_LAST) => return self.blend(at, [a, b, c]),
            (host::LOGIC3, &[a, b, c]) => return self.logic_under_mask(at, table?, [a, b, c]),
            (_, &[a, b]) if opcode == host::SUB[2] => return self.subtract_truth(at, [a, b]),
            (host::XOR, &[a, b]) if self.code[b as usize].is_all_ones() => (host::MASK_NOT, a, a),
            (host::AND, &[a, b]) => (host::MASK_AND, a, b),
            (host::AND_NOT, &[a, b]) => (host::MASK_AND_NOT, a, b),
            (host::OR, &[a, b]) => (host::MASK_OR, a, b),
            (host::XOR, &[a, b]) => (host::MASK_XOR, a, b),
            _ => return None,
        };
        self.lane_mask(a).and(self.lane_mask(b))?;
        self.make_room_for_mask();
        let (a, b) = (self.lane_mask(a)?, self.lane_mask(b)?);
        self.used(args);
        let (to, is_binary) = (self.take_mask(at, false), opcode != host::MASK_NOT);
        self.compiler.asm.vex(opcode, to, if is_binary { a } else { 0 }, Rm::Register(b), is_binary);
        Some(())
    }

    fn blend(&mut self, at: V, args @ [if_false, if_true, condition]: [V; 3]) -> Option<()> {
        let mask = self.places[condition as usize].mask?;
        let (first, second) = (self.register(if_false), self.operand(if_true));
        let to = self.result_register(at, &args);
        self.compiler.asm.evex(mask.sized(host::BLEND_BY_MASK), to, first, second, mask.register);
        Some(())
    }

    /// For a bitwise operation that leaves one operand as it is wherever another is false.
    fn logic_under_mask(&mut self, at: V, table: u8, args: [V; 3]) -> Option<()> {
        let (truth, mask) = args.into_iter().find_map(|arg| Some((arg, self.lane_mask(arg)?)))?;
        let others = || args.into_iter().filter(|&arg| arg != truth);
        let given = |kept: V, truths: u8| {
            apply(table, args.map(|arg| if arg == truth { truths } else { INPUTS[if arg == kept { 0 } else { 2 }] }))
        };
        let kept = others().find(|&kept| given(kept, 0) == INPUTS[0])?;
        let other = self.operand(others().find(|&arg| arg != kept).unwrap_or(kept));
        let to = self.copy_to_replace(at, kept, &args);
        self.compiler.asm.evex(host::LOGIC3, to, to, other, mask);
        self.compiler.asm.byte(given(kept, !0));
        Some(())
    }

    fn subtract_truth(&mut self, at: V, args @ [value, truth]: [V; 2]) -> Option<()> {
        let mask = self.lane_mask(truth)?;
        let (to, ones) = (self.copy_to_replace(at, value, &args), self.compiler.constant(!0));
        self.compiler.asm.evex(host::SUB[2], to, to, ones.into(), mask);
        Some(())
    }

    /// If no mask register is free, the value that is needed latest gives its own up.
    fn make_room_for_mask(&mut self) {
        if self.mask_holders.contains(&None) {
            return;
        }
        let held = self.mask_holders.into_iter().flatten();
        let Some(victim) = held.max_by_key(|&value| self.uses.next(value)) else { return };
        if self.places[victim as usize].home.is_none() {
            self.register(victim);
        }
        self.drop_mask(victim);
    }

    pub(super) fn drop_mask(&mut self, value: V) {
        self.places[value as usize].mask.take().into_iter().for_each(|mask| self.mask_holders[mask.holder()] = None);
    }

    fn take_mask(&mut self, value: V, is_quad: bool) -> u8 {
        let free = self.mask_holders.iter().position(Option::is_none).expect("room has been made");
        let register = MASK + 1 + free as u8;
        (self.mask_holders[free], self.places[value as usize].mask) = (Some(value), Some(InMask { register, is_quad }));
        register
    }
}
