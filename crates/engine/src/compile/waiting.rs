//! Keeps the lanes that compiled code has set aside: the nearest in [`fixed::WAITING_LANES`], and the rest on a small
//! stack, in the order of their addresses.

use super::Compiler;
use super::x86::{Alu, Condition, Gpr, Label, Mem, Size};
use crate::frame::{fixed, waiting};
use crate::graph::NodeId;

// The lanes that are to wait, and where. All along, `rax` holds the code to go on with.
pub const LANES: Gpr = Gpr::R9;
pub const NODE: Gpr = Gpr::R8;
pub const ADDRESS: Gpr = Gpr::RDI;
/// The lanes that go on. With none, it is the nearest waiting ones.
pub const RUNNING: Gpr = Gpr::R10;
/// The number of the exit, in case the scheduler is needed.
const EXIT: Gpr = Gpr::R11;
/// How many bytes of the stack are in use.
const USED: Gpr = Gpr::RCX;
/// For pushing and popping, which have no more need of the node.
const SPARE: Gpr = NODE;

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

    /// Makes the node, whose address is in [`ADDRESS`], the nearest place to wait at, with no lanes yet.
    pub(super) fn push_waiting(&mut self, node: NodeId, otherwise: Label) {
        let [horizon, used, room] =
            [fixed::HORIZON, fixed::STACK_USED, fixed::STACK_ROOM].map(|slot| self.scalar(slot));
        self.asm.load(Size::Word, USED, used);
        self.asm.alu(Size::Word, Alu::Compare, USED, room);
        self.asm.jump_if(Condition::AboveOrEqual, otherwise);
        let saved_horizon = self.in_entry(waiting::HORIZON);
        self.asm.load(Size::Quad, SPARE, horizon);
        self.asm.store_quad(saved_horizon, SPARE);
        self.asm.store_quad(horizon, ADDRESS);
        for ((slot, word), new) in SAVED.into_iter().zip([node.index() as u32, 0]) {
            let (slot, saved) = (self.scalar(slot), self.in_entry(word));
            self.asm.load(Size::Word, SPARE, slot);
            self.asm.store(saved, SPARE);
            self.asm.store_immediate(slot, new);
        }
        self.asm.alu_immediate(Size::Word, Alu::Add, used, ENTRY_BYTES);
    }

    /// Makes [`LANES`] wait at a place that is not before the horizon, and jumps to `rax`.
    pub(super) fn wait_further_on(&mut self, exit: u32, (node, address): (NodeId, u64)) {
        self.store_seats();
        for (register, value) in [(EXIT, exit.into()), (NODE, node.index() as u64), (ADDRESS, address)] {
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
        self.asm.alu(Size::Quad, Alu::Compare, ADDRESS, horizon);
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
            ([fixed::STACK_USED, fixed::STACK_ROOM].map(|slot| self.scalar(slot)), (Gpr::RDX, Gpr::RSI));
        self.asm.load(Size::Word, last, used);
        self.asm.alu(Size::Word, Alu::Compare, last, room);
        self.asm.jump_if(Condition::AboveOrEqual, otherwise);
        self.asm.alu_immediate(Size::Word, Alu::Add, used, ENTRY_BYTES);
        let again = self.asm.here();
        self.asm.alu_immediate(Size::Word, Alu::Add, USED, ENTRY_BYTES);
        for (size, register, word) in [
            (Size::Word, NODE, waiting::NODE),
            (Size::Word, LANES, waiting::LANES),
            (Size::Quad, ADDRESS, waiting::HORIZON),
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

    pub(super) fn pop_waiting(&mut self) {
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
