//! Compiles the ways in which lanes part and meet again at plain jumps.
//!
//! The lanes that are ahead wait in the frame: the nearest in [`fixed::WAITING_LANES`], and the rest on a small stack,
//! in the order of their addresses. Anything else is left to the scheduler, which first takes them over. Nothing is changed before it is sure that the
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

// What the code that makes lanes wait further on is given, apart from their address in `SPARE` and a target in `rax`.
const NODE: Gpr = Gpr::R8;
const LANES: Gpr = Gpr::R9;
/// The lanes that go on. With none, it is the nearest waiting ones.
const RUNNING: Gpr = Gpr::R10;
/// The number of the exit, in case the scheduler is needed.
const EXIT: Gpr = Gpr::R11;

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
        self.compare_with_horizon(SPARE, split.behind.1);
        self.asm.jump_if(Condition::AboveOrEqual, otherwise);
        self.load_word(TAKEN, exit.lanes[0]);
        self.asm.load(Size::Word, OTHERS, mask);
        self.asm.alu(Size::Word, Alu::Xor, OTHERS, TAKEN);
        self.find_target(Link::behind(exit.number), otherwise);
        let waits_there = self.asm.label();
        let number = exit.number;
        let push = self.detour(move |compiler| {
            let further = compiler.detour(move |compiler| {
                compiler.asm.load(Size::Word, LANES, ahead);
                compiler.asm.load(Size::Word, RUNNING, behind);
                compiler.wait_further_on(number, split.ahead);
            });
            compiler.compare_with_horizon(SPARE, split.ahead.1);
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
        self.asm.jump_to(Gpr::RAX);
    }

    /// Makes the node, whose address is in [`SPARE`], the nearest place to wait at, with no lanes yet.
    fn push_waiting(&mut self, node: NodeId, otherwise: Label) {
        let [horizon, used, room] =
            [fixed::HORIZON, fixed::STACK_USED, fixed::STACK_ROOM].map(|slot| self.scalar(slot));
        self.asm.load(Size::Word, USED, used);
        self.asm.alu(Size::Word, Alu::Compare, USED, room);
        self.asm.jump_if(Condition::AboveOrEqual, otherwise);
        let saved_horizon = self.in_entry(waiting::HORIZON);
        self.asm.load(Size::Quad, NODE, horizon);
        self.asm.store_quad(saved_horizon, NODE);
        self.asm.store_quad(horizon, SPARE);
        for ((slot, word), new) in SAVED.into_iter().zip([node.index() as u32, 0]) {
            let (slot, saved) = (self.scalar(slot), self.in_entry(word));
            self.asm.load(Size::Word, SPARE, slot);
            self.asm.store(saved, SPARE);
            self.asm.store_immediate(slot, new);
        }
        self.asm.alu_immediate(Size::Word, Alu::Add, used, ENTRY_BYTES);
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
        self.asm.jump_to(Gpr::RAX);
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

    /// Makes [`LANES`] wait at a place that is not before the horizon, and jumps to `rax`.
    fn wait_further_on(&mut self, exit: u32, (node, address): (NodeId, u64)) {
        for (register, value) in [(EXIT, exit.into()), (NODE, node.index() as u64), (SPARE, address)] {
            self.asm.load_immediate(register, value);
        }
        let shared = self.wait_further_on.unwrap_or_else(|| self.detour(Self::file_waiting_lanes));
        self.asm.jump(*self.wait_further_on.insert(shared));
    }

    /// All of a trace's exits share this code.
    fn file_waiting_lanes(&mut self) {
        let [mask, waiting_lanes, used] =
            [fixed::MASK, fixed::WAITING_LANES, fixed::STACK_USED].map(|slot| self.scalar(slot));
        let [node, lanes, horizon] = [waiting::NODE, waiting::LANES, waiting::HORIZON].map(|word| self.in_entry(word));
        let [joins, filed, chosen] = [(); 3].map(|()| self.asm.label());
        let give_up = self.detour(|compiler| compiler.give_from(EXIT));
        self.asm.load(Size::Word, USED, used);
        let deeper = self.asm.here();
        self.asm.alu_immediate(Size::Word, Alu::Sub, USED, ENTRY_BYTES);
        self.asm.jump_if(Condition::Below, give_up);
        self.asm.alu(Size::Word, Alu::Compare, NODE, node);
        self.asm.jump_if(Condition::Equal, joins);
        self.asm.alu(Size::Quad, Alu::Compare, SPARE, horizon);
        self.asm.jump_if(Condition::AboveOrEqual, deeper);
        self.insert_entry(give_up);
        self.asm.jump(filed);
        self.asm.bind(joins);
        self.asm.alu(Size::Word, Alu::Or, LANES, lanes);
        self.asm.store(lanes, LANES);
        self.asm.bind(filed);
        self.asm.test(RUNNING, RUNNING);
        self.asm.jump_if(Condition::NotEqual, chosen);
        self.asm.load(Size::Word, RUNNING, waiting_lanes);
        self.pop_waiting();
        self.asm.bind(chosen);
        self.asm.store(mask, RUNNING);
        self.asm.jump_to(Gpr::RAX);
    }

    /// Puts a new entry after the one at [`USED`], and moves the later ones along.
    fn insert_entry(&mut self, otherwise: Label) {
        let ([used, room], (last, held)) =
            ([fixed::STACK_USED, fixed::STACK_ROOM].map(|slot| self.scalar(slot)), (TAKEN, OTHERS));
        self.asm.load(Size::Word, last, used);
        self.asm.alu(Size::Word, Alu::Compare, last, room);
        self.asm.jump_if(Condition::AboveOrEqual, otherwise);
        self.asm.alu_immediate(Size::Word, Alu::Add, used, ENTRY_BYTES);
        let again = self.asm.here();
        self.asm.alu_immediate(Size::Word, Alu::Add, USED, ENTRY_BYTES);
        for (size, register, word) in [
            (Size::Word, NODE, waiting::NODE),
            (Size::Word, LANES, waiting::LANES),
            (Size::Quad, SPARE, waiting::HORIZON),
        ] {
            let place = self.in_entry(word);
            self.asm.load(size, held, place);
            if word == waiting::HORIZON {
                self.asm.store_quad(place, register)
            } else {
                self.asm.store(place, register)
            }
            self.asm.load(size, register, held);
        }
        self.asm.alu(Size::Word, Alu::Compare, USED, last);
        self.asm.jump_if(Condition::Below, again);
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
