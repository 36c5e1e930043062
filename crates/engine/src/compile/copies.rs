//! Keeps the latest scalar results in host registers.
//!
//! A register's home in the frame is always right. A temporary is stored only if it is still to be read when its host
//! register is needed, or when a step comes that is not scalar. Code that overwrites the host registers, or that a
//! call may rejoin, then drops the copies.

use super::Compiler;
use super::x86::{Gpr, Size};
use crate::frame::Source;

/// Ballots take them in the opposite order.
const REGISTERS: [Gpr; 6] = [Gpr::R11, Gpr::R10, Gpr::R9, Gpr::R8, Gpr::RDI, Gpr::RSI];

#[derive(Clone, Copy)]
struct Held {
    slot: u32,
    /// Whether the frame has it too.
    is_stored: bool,
    /// The step that computed it.
    step: usize,
}

/// By host register.
#[derive(Clone, Copy, Default)]
pub struct Copies([Option<Held>; REGISTERS.len()]);

impl Copies {
    pub fn find(&self, source: Source) -> Option<Gpr> {
        let is_source = |held: &Option<Held>| held.is_some_and(|held| Source::Scalar(held.slot) == source);
        self.0.iter().position(is_source).map(|at| REGISTERS[at])
    }

    fn of(&mut self, register: Gpr) -> Option<&mut Option<Held>> {
        REGISTERS.iter().position(|&own| own == register).map(|at| &mut self.0[at])
    }

    /// The slot is about to be overwritten.
    pub fn forget(&mut self, slot: u32) {
        self.0.iter_mut().for_each(|held| _ = held.take_if(|held| held.slot == slot));
    }

    /// The register is needed for something else.
    pub fn give_up(&mut self, register: Gpr) {
        self.of(register).map(Option::take);
    }

    pub fn clear(&mut self) {
        *self = Self::default();
    }
}

impl Compiler {
    /// A register for the present step's result. It holds nothing that is lost by it, and none of the `spared`.
    pub(super) fn free_register(&mut self, spared: &[Source]) -> Gpr {
        let cost = |held: Held| {
            let place = Source::Scalar(held.slot);
            (spared.contains(&place), self.live.before(self.step, place), held.step)
        };
        let at = (0..REGISTERS.len()).min_by_key(|&at| self.copies.0[at].map(cost)).unwrap_or(0);
        self.store_copy(at);
        self.copies.0[at] = None;
        REGISTERS[at]
    }

    /// The register of an operand that no later step reads, if it has one.
    pub(super) fn dying_register(&self, operand: Source, result: u32) -> Option<Gpr> {
        let dies = operand == Source::Scalar(result) || !self.live.before(self.step + 1, operand);
        self.copies.find(operand).filter(|_| dies)
    }

    /// Notes that one of those registers has the slot's new word.
    pub(super) fn define(&mut self, slot: u32, register: Gpr) {
        let (is_stored, step) = (!self.live.is_temporary(Source::Scalar(slot)), self.step);
        if is_stored {
            self.store_scalar(slot, register)
        } else {
            self.copies.forget(slot)
        }
        self.copies.of(register).map(|held| held.insert(Held { slot, is_stored, step }));
    }

    /// Takes the slot's new word from a register of the caller's. It must be the last that the step does.
    pub(super) fn define_from(&mut self, slot: u32, register: Gpr) {
        self.copies.forget(slot);
        let to = self.free_register(&[]);
        self.asm.load(Size::Word, to, register);
        self.define(slot, to);
    }

    /// Puts the slot's new word straight in the frame, as a step with several results must.
    pub(super) fn store_scalar(&mut self, slot: u32, from: Gpr) {
        self.copies.forget(slot);
        let to = self.scalar(slot);
        self.asm.store(to, from);
    }

    /// Keeps a copy of a word that has just been stored.
    pub(super) fn copy_stored(&mut self, slot: u32, from: Gpr) {
        let (to, step) = (self.free_register(&[]), self.step);
        self.asm.load(Size::Word, to, from);
        self.copies.of(to).map(|held| held.insert(Held { slot, is_stored: true, step }));
    }

    /// Makes the frame right for the present step, and for all that follow.
    pub(super) fn store_copies(&mut self) {
        (0..REGISTERS.len()).for_each(|at| self.store_copy(at));
    }

    /// Makes the frame right for these operands.
    pub(super) fn store_operands(&mut self, operands: &[Source]) {
        for at in 0..REGISTERS.len() {
            if self.copies.0[at].is_some_and(|held| operands.contains(&Source::Scalar(held.slot))) {
                self.store_copy(at);
            }
        }
    }

    fn store_copy(&mut self, at: usize) {
        let Some(held @ Held { slot, is_stored: false, .. }) = self.copies.0[at] else { return };
        self.copies.0[at] = self.live.before(self.step, Source::Scalar(slot)).then(|| {
            let to = self.scalar(slot);
            self.asm.store(to, REGISTERS[at]);
            Held { is_stored: true, ..held }
        });
    }
}
