//! Compiles the common ways in which lanes part and meet again: an `if` without an `else`, and leaving a loop.
//!
//! The lanes that are ahead wait in the frame: the nearest in [`fixed::WAITING_LANES`], and the rest on a small stack.
//! Anything else is left to the scheduler, which first takes them over. Nothing is changed before it is sure that the
//! code can go on.

use super::x86::{Alu, Condition, Gpr, Label, Mem, Size};
use super::{Compiler, Link};
use crate::frame::{fixed, waiting};
use crate::graph::NodeId;
use crate::trace::{Exit, MaskKind, Split};

/// How many bytes of the stack are in use.
const USED: Gpr = Gpr::RCX;
const TAKEN: Gpr = Gpr::RDX;
const OTHERS: Gpr = Gpr::RSI;
const SPARE: Gpr = Gpr::RDI;

const ENTRY_BYTES: i32 = 4 * waiting::WORDS as i32;
/// The slots that an entry saves, and their places in it.
const SAVED: [(u32, u32); 2] = [(fixed::WAITING_NODE, waiting::NODE), (fixed::WAITING_LANES, waiting::LANES)];

impl Compiler {
    fn in_entry(&mut self, word: u32) -> Mem {
        Mem { index: Some(USED), ..self.scalar(fixed::STACK + word) }
    }

    /// Sets the flags by whether the nearest lanes wait at this node.
    pub(super) fn compare_waiting(&mut self, node: NodeId) {
        let waits_at = self.scalar(fixed::WAITING_NODE);
        self.asm.alu_immediate(Size::Word, Alu::Compare, waits_at, node.index() as i32);
    }

    /// Some of the running lanes take the exit. Those that are then behind go on.
    pub(super) fn split(&mut self, exit: &Exit, split: Split, otherwise: Label) {
        let (mask, waiting_lanes) = (self.scalar(fixed::MASK), self.scalar(fixed::WAITING_LANES));
        let (behind, ahead) = if split.jumps_back { (TAKEN, OTHERS) } else { (OTHERS, TAKEN) };
        self.compare_with_horizon(split.behind.1);
        self.asm.jump_if(Condition::AboveOrEqual, otherwise);
        self.load_word(TAKEN, exit.lanes[0]);
        self.asm.load(Size::Word, OTHERS, mask);
        self.asm.alu(Size::Word, Alu::Xor, OTHERS, TAKEN);
        self.find_target(Link::behind(exit.number), otherwise);
        let waits_there = self.asm.label();
        let push = self.detour(move |compiler| {
            compiler.push_waiting(split.ahead, otherwise);
            compiler.asm.jump(waits_there);
        });
        self.compare_waiting(split.ahead.0);
        self.asm.jump_if(Condition::NotEqual, push);
        self.asm.bind(waits_there);
        self.asm.alu(Size::Word, Alu::Or, ahead, waiting_lanes);
        self.asm.store(waiting_lanes, ahead);
        self.asm.store(mask, behind);
        self.asm.jump_to(Gpr::RAX);
    }

    /// Makes the node the nearest place to wait at, with no lanes yet, if it comes before all the others.
    fn push_waiting(&mut self, (node, address): (NodeId, u64), otherwise: Label) {
        let [horizon, used, room] =
            [fixed::HORIZON, fixed::STACK_USED, fixed::STACK_ROOM].map(|slot| self.scalar(slot));
        self.asm.load(Size::Word, USED, used);
        self.asm.alu(Size::Word, Alu::Compare, USED, room);
        self.asm.jump_if(Condition::AboveOrEqual, otherwise);
        let saved_horizon = self.in_entry(waiting::HORIZON);
        self.asm.load(Size::Quad, SPARE, horizon);
        self.asm.store_quad(saved_horizon, SPARE);
        self.asm.load_immediate(SPARE, address);
        self.asm.alu(Size::Quad, Alu::Compare, SPARE, horizon);
        self.asm.jump_if(Condition::AboveOrEqual, otherwise);
        self.asm.store_quad(horizon, SPARE);
        for ((slot, word), new) in SAVED.into_iter().zip([node.index() as u32, 0]) {
            let (slot, saved) = (self.scalar(slot), self.in_entry(word));
            self.asm.load(Size::Word, SPARE, slot);
            self.asm.store(saved, SPARE);
            self.asm.store_immediate(slot, new);
        }
        self.asm.alu_immediate(Size::Word, Alu::Add, used, ENTRY_BYTES);
    }

    /// The running lanes have come to the horizon, at `node`. If the nearest lanes wait there, all go on together.
    pub(super) fn merge(&mut self, exit: &Exit, node: NodeId, otherwise: Label) {
        let (mask, waiting_lanes) = (self.scalar(fixed::MASK), self.scalar(fixed::WAITING_LANES));
        self.compare_waiting(node);
        self.asm.jump_if(Condition::NotEqual, otherwise);
        self.asm.load(Size::Word, TAKEN, mask);
        self.asm.alu(Size::Word, Alu::Or, TAKEN, waiting_lanes);
        let (found, number) = (self.asm.label(), exit.number);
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
        self.asm.jump_to(Gpr::RAX);
    }

    fn pop_waiting(&mut self) {
        let [horizon, used] = [fixed::HORIZON, fixed::STACK_USED].map(|slot| self.scalar(slot));
        self.asm.load(Size::Word, USED, used);
        self.asm.alu_immediate(Size::Word, Alu::Sub, USED, ENTRY_BYTES);
        self.asm.store(used, USED);
        for (slot, word) in SAVED {
            let (slot, saved) = (self.scalar(slot), self.in_entry(word));
            self.asm.load(Size::Word, SPARE, saved);
            self.asm.store(slot, SPARE);
        }
        let saved_horizon = self.in_entry(waiting::HORIZON);
        self.asm.load(Size::Quad, SPARE, saved_horizon);
        self.asm.store_quad(horizon, SPARE);
    }
}
