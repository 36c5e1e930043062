//! Compiles the common ways in which lanes part and meet again: an `if` without an `else`, and leaving a loop.
//!
//! The lanes that are ahead wait on a small stack in the frame, with the lowest address on top. Anything else is left
//! to the scheduler, which first takes the stack over. Nothing is changed before it is sure that the code can go on.

use super::x86::{Alu, Condition, Gpr, Label, Mem, Size};
use super::{Compiler, Link};
use crate::frame::{fixed, waiting};
use crate::graph::NodeId;
use crate::trace::{Exit, MaskKind, Split};

/// The offset of the top entry, in bytes.
const TOP: Gpr = Gpr::RCX;
const TAKEN: Gpr = Gpr::RDX;
const OTHERS: Gpr = Gpr::RSI;
const ADDRESS: Gpr = Gpr::RDI;
const OLD_HORIZON: Gpr = Gpr::R8;

const ENTRY_BYTES: i32 = 4 * waiting::WORDS as i32;

impl Compiler {
    fn on_top(&mut self, word: u32) -> Mem {
        Mem { index: Some(TOP), ..self.scalar(fixed::WAITING + word) }
    }

    /// Sets the flags by whether the lanes on top of the stack wait at this node.
    fn compare_top(&mut self, node: NodeId) {
        let (top, waits_at) = (self.scalar(fixed::WAITING_TOP), self.on_top(waiting::NODE));
        self.asm.load(Size::Word, TOP, top);
        self.asm.alu_immediate(Size::Word, Alu::Compare, waits_at, node.index() as i32);
    }

    /// Some of the running lanes take the exit. Those that are then behind go on.
    pub(super) fn split(&mut self, exit: &Exit, split: Split, otherwise: Label) {
        let (mask, waiting_lanes) = (self.scalar(fixed::MASK), self.on_top(waiting::LANES));
        let (behind, ahead) = if split.jumps_back { (TAKEN, OTHERS) } else { (OTHERS, TAKEN) };
        self.compare_with_horizon(split.behind.1);
        self.asm.jump_if(Condition::AboveOrEqual, otherwise);
        self.load_word(TAKEN, exit.lanes[0]);
        self.asm.load(Size::Word, OTHERS, mask);
        self.asm.alu(Size::Word, Alu::Xor, OTHERS, TAKEN);
        self.find_target(Link::behind(exit.number), otherwise);
        self.compare_top(split.ahead.0);
        let has_entry = self.asm.label();
        self.asm.jump_if(Condition::Equal, has_entry);
        self.push_entry(split.ahead, otherwise);
        self.asm.bind(has_entry);
        self.asm.alu(Size::Word, Alu::Or, ahead, waiting_lanes);
        self.asm.store(waiting_lanes, ahead);
        self.asm.store(mask, behind);
        self.asm.jump_to(Gpr::RAX);
    }

    /// Adds an entry with no lanes, if it comes before all other waiting lanes.
    fn push_entry(&mut self, (node, address): (NodeId, u64), otherwise: Label) {
        let [horizon, top, room] =
            [fixed::HORIZON, fixed::WAITING_TOP, fixed::WAITING_ROOM].map(|slot| self.scalar(slot));
        self.asm.load_immediate(ADDRESS, address);
        self.asm.load(Size::Quad, OLD_HORIZON, horizon);
        self.asm.alu(Size::Quad, Alu::Compare, ADDRESS, OLD_HORIZON);
        self.asm.jump_if(Condition::AboveOrEqual, otherwise);
        self.asm.alu(Size::Word, Alu::Compare, TOP, room);
        self.asm.jump_if(Condition::AboveOrEqual, otherwise);
        self.asm.alu_immediate(Size::Word, Alu::Add, TOP, ENTRY_BYTES);
        self.asm.store(top, TOP);
        self.asm.store_address(horizon, ADDRESS);
        let [at, lanes, saved] = [waiting::NODE, waiting::LANES, waiting::HORIZON].map(|word| self.on_top(word));
        self.asm.store_immediate(at, node.index() as u32);
        self.asm.store_immediate(lanes, 0);
        self.asm.store_address(saved, OLD_HORIZON);
    }

    /// The running lanes have come to the horizon, at `node`. If lanes on the stack wait there, all go on together.
    pub(super) fn merge(&mut self, exit: &Exit, node: NodeId, otherwise: Label) {
        let [mask, horizon, top] = [fixed::MASK, fixed::HORIZON, fixed::WAITING_TOP].map(|slot| self.scalar(slot));
        let [lanes, saved] = [waiting::LANES, waiting::HORIZON].map(|word| self.on_top(word));
        self.compare_top(node);
        self.asm.jump_if(Condition::NotEqual, otherwise);
        self.asm.load(Size::Word, TAKEN, mask);
        self.asm.alu(Size::Word, Alu::Or, TAKEN, lanes);
        self.asm.load(Size::Quad, OLD_HORIZON, saved);
        self.asm.alu_immediate(Size::Word, Alu::Compare, TAKEN, -1);
        let partial = self.asm.label();
        self.asm.jump_if(Condition::NotEqual, partial);
        for kind in [MaskKind::Full, MaskKind::Partial] {
            if kind == MaskKind::Partial {
                self.asm.bind(partial);
            }
            self.find_target(Link::after(exit.number, kind), otherwise);
            self.asm.store(mask, TAKEN);
            self.asm.store_address(horizon, OLD_HORIZON);
            self.asm.alu_immediate(Size::Word, Alu::Sub, top, ENTRY_BYTES);
            self.asm.jump_to(Gpr::RAX);
        }
    }
}
