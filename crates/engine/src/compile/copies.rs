//! Keeps the latest scalar results in host registers too, since many hosts are slow to read what was just written.
//!
//! The frame is always right by itself. Code that overwrites these registers, or that a call may rejoin, drops the
//! copies.

use super::x86::Gpr;

/// They are handed out in this order, the opposite of that in which ballots take them.
const REGISTERS: [Gpr; 6] = [Gpr::R11, Gpr::R10, Gpr::R9, Gpr::R8, Gpr::RDI, Gpr::RSI];

#[derive(Default)]
pub struct Copies {
    /// By register.
    slots: [Option<u32>; REGISTERS.len()],
    oldest: usize,
}

impl Copies {
    pub fn find(&self, slot: u32) -> Option<Gpr> {
        self.slots.iter().position(|&held| held == Some(slot)).map(|at| REGISTERS[at])
    }

    /// A register for the slot's new word, which the caller must put there.
    pub fn register_for(&mut self, slot: u32) -> Gpr {
        self.forget(slot);
        let at = self.oldest;
        (self.slots[at], self.oldest) = (Some(slot), (at + 1) % REGISTERS.len());
        REGISTERS[at]
    }

    pub fn forget(&mut self, slot: u32) {
        self.slots.iter_mut().filter(|held| **held == Some(slot)).for_each(|held| *held = None);
    }

    /// The register is needed for something else.
    pub fn give_up(&mut self, register: Gpr) {
        self.slots.iter_mut().zip(REGISTERS).filter(|&(_, own)| own == register).for_each(|(held, _)| *held = None);
    }

    pub fn clear(&mut self) {
        *self = Self::default();
    }
}
