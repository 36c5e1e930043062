//! Compiles the ways in which lanes part and meet again at plain jumps.
//!
//! The lanes that are ahead wait in the frame (`waiting`). Anything else is left to the scheduler, which first takes
//! them over. Nothing is changed before it is sure that the code can go on.

use super::waiting::{ADDRESS, LANES, NODE, RUNNING};
use super::x86::{Alu, Condition, Gpr, Label, Size};
use super::{Compiler, Link};
use crate::frame::fixed;
use crate::graph::NodeId;
use crate::trace::{Exit, MaskKind, Split};

const TAKEN: Gpr = Gpr::RDX;
const OTHERS: Gpr = Gpr::RSI;

impl Compiler {
    /// Some of the running lanes take the exit. Those that are then behind go on.
    pub(super) fn split(&mut self, exit: &Exit, split: Split, otherwise: Label) {
        let (mask, waiting_lanes) = (self.scalar(fixed::MASK), self.scalar(fixed::WAITING_LANES));
        let (behind, ahead) = if split.jumps_back { (TAKEN, OTHERS) } else { (OTHERS, TAKEN) };
        self.compare_with_horizon(ADDRESS, split.behind.1);
        self.asm.jump_if(Condition::AboveOrEqual, otherwise);
        self.load_word(TAKEN, exit.lanes[0]);
        self.asm.load(Size::Word, OTHERS, mask);
        self.asm.alu(Size::Word, Alu::Xor, OTHERS, TAKEN);
        self.find_target(Link::behind(exit.number), otherwise);
        let (waits_there, number) = (self.asm.label(), exit.number);
        let push = self.detour(move |compiler| {
            let further = compiler.detour(move |compiler| {
                compiler.asm.load(Size::Word, LANES, ahead);
                compiler.asm.load(Size::Word, RUNNING, behind);
                compiler.wait_further_on(number, split.ahead);
            });
            compiler.compare_with_horizon(ADDRESS, split.ahead.1);
            compiler.asm.jump_if(Condition::AboveOrEqual, further);
            compiler.push_waiting(split.ahead.0, otherwise);
            compiler.asm.jump(waits_there);
        });
        self.compare_waiting(split.ahead.0);
        self.asm.jump_if(Condition::NotEqual, push);
        self.asm.bind(waits_there);
        self.asm.alu(Size::Word, Alu::Or, ahead, waiting_lanes);
        self.asm.store(waiting_lanes, ahead);
        self.asm.store(mask, behind);
        self.jump_to_target(exit);
    }

    /// The running lanes have come to the horizon, or past it. If the nearest lanes wait there, all go on together.
    pub(super) fn merge(&mut self, exit: &Exit, place: (NodeId, u64), otherwise: Label) {
        let (mask, waiting_lanes, number) = (self.scalar(fixed::MASK), self.scalar(fixed::WAITING_LANES), exit.number);
        let passed = self.detour(move |compiler| compiler.change_places(number, place, otherwise));
        self.compare_waiting(place.0);
        self.asm.jump_if(Condition::NotEqual, passed);
        self.asm.load(Size::Word, TAKEN, mask);
        self.asm.alu(Size::Word, Alu::Or, TAKEN, waiting_lanes);
        let found = self.asm.label();
        let partial = self.detour(move |compiler| {
            compiler.find_target(Link::merged(number), otherwise);
            compiler.asm.jump(found);
        });
        self.asm.alu_immediate(Size::Word, Alu::Compare, TAKEN, -1);
        self.asm.jump_if(Condition::NotEqual, partial);
        self.find_target(Link::after(number, MaskKind::Full), otherwise);
        self.asm.bind(found);
        self.asm.store(mask, TAKEN);
        self.pop_waiting();
        self.jump_elsewhere();
    }

    /// The running lanes wait at this place, and the nearest waiting ones go on, as at the end of an `if` with an `else`.
    fn change_places(&mut self, exit: u32, place: (NodeId, u64), otherwise: Label) {
        let [mask, nearest] = [fixed::MASK, fixed::WAITING_NODE].map(|slot| self.scalar(slot));
        self.asm.load(Size::Word, NODE, nearest);
        self.find_resumed(exit, NODE, otherwise);
        self.asm.load(Size::Word, LANES, mask);
        self.asm.load_immediate(RUNNING, 0);
        self.wait_further_on(exit, place);
    }
}
