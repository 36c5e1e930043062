//! Compiles the ways out of a trace. One that has a route jumps straight to the next trace when it can.

use super::Compiler;
use super::x86::{Alu, Condition, Gpr, Label, Mem, Size};
use crate::frame::fixed;
use crate::trace::{Exit, MaskKind, NextMask, Route};

impl Compiler {
    pub(super) fn leave(&mut self, exit: &Exit) {
        if let Some(route) = exit.route {
            let to_scheduler = self.asm.label();
            self.require_no_scheduling(exit, route, to_scheduler);
            match route.mask {
                NextMask::Same(kind) => self.follow_link(exit, kind, to_scheduler),
                NextMask::From(slot) => self.set_mask(exit, slot, to_scheduler),
            }
            self.asm.bind(to_scheduler);
        }
        self.asm.load_immediate(Gpr::RAX, exit.number.into());
        self.asm.jump(self.epilogue);
    }

    fn require_no_scheduling(&mut self, exit: &Exit, route: Route, otherwise: Label) {
        if route.may_split {
            let mask = self.scalar(fixed::MASK);
            self.load_word(Gpr::RAX, exit.lanes[0]);
            self.asm.alu(Size::Word, Alu::Compare, Gpr::RAX, mask);
            self.asm.jump_if(Condition::NotEqual, otherwise);
        }
        if let Some(address) = route.yields_at {
            let horizon = self.scalar(fixed::HORIZON);
            self.asm.load_immediate(Gpr::RAX, address);
            self.asm.alu(Size::Quad, Alu::Compare, Gpr::RAX, horizon);
            self.asm.jump_if(Condition::AboveOrEqual, otherwise);
        }
        if route.takes_fuel {
            let fuel = self.scalar(fixed::FUEL);
            self.asm.alu_immediate(Size::Word, Alu::Sub, fuel, 1);
            self.asm.jump_if(Condition::Equal, otherwise);
        }
    }

    /// The mask goes word by word, since the host is slow to read as one what was just written as two.
    fn set_mask(&mut self, exit: &Exit, slot: u32, to_scheduler: Label) {
        let (any, all) = (Gpr::RAX, Gpr::RDX);
        for word in 0..self.lanes / 32 {
            let (to, from) = (self.scalar(fixed::MASK + word), self.scalar(slot + word));
            self.asm.load(Size::Word, Gpr::RCX, from);
            self.asm.store(to, Gpr::RCX);
            for (op, register) in [(Alu::Or, any), (Alu::And, all)] {
                match word {
                    0 => self.asm.load(Size::Word, register, Gpr::RCX),
                    _ => self.asm.alu(Size::Word, op, register, Gpr::RCX),
                }
            }
        }
        for (kind, register, bits) in [(MaskKind::Full, all, -1), (MaskKind::Empty, any, 0)] {
            let other = self.asm.label();
            self.asm.alu_immediate(Size::Word, Alu::Compare, register, bits);
            self.asm.jump_if(Condition::NotEqual, other);
            self.follow_link(exit, kind, to_scheduler);
            self.asm.bind(other);
        }
        self.follow_link(exit, MaskKind::Partial, to_scheduler);
    }

    fn follow_link(&mut self, exit: &Exit, kind: MaskKind, unlinked: Label) {
        self.asm.load_immediate(Gpr::RAX, exit.links[kind as usize].address());
        self.asm.load(Size::Quad, Gpr::RAX, Mem::new(Gpr::RAX, 0));
        self.asm.alu_immediate(Size::Quad, Alu::Compare, Gpr::RAX, 0);
        self.asm.jump_if(Condition::Equal, unlinked);
        self.asm.jump_to(Gpr::RAX);
    }
}
