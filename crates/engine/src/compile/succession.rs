//! Compiles the ends of waves that run in [succession](crate::graph::Graph::in_succession).

use super::exit::context;
use super::native::HANDED_OVER;
use super::waiting::NODE;
use super::x86::{Alu, Condition, Gpr, Label, Size};
use super::{Compiler, Link};
use crate::frame::{Source, fixed};
use crate::schedule::{Meeting, TURN};
use crate::trace::{Exit, MaskKind, NextMask, Route};

const LEAVING: Gpr = Gpr::RDX;
const STAYING: Gpr = Gpr::RSI;

impl Compiler {
    /// The exit's lanes finish. If they are the wave's last, the next wave starts.
    pub(super) fn end_in_succession(&mut self, exit: &Exit, route: Route, otherwise: Label) {
        self.asm.alu_immediate(Size::Word, Alu::Compare, context!(meeting), Meeting::SUCCESSION.word() as i32);
        self.asm.jump_if(Condition::NotEqual, otherwise);
        if route.may_split && exit.lanes[0] != Source::Const(!0) {
            let (live, number) = (self.scalar(fixed::LIVE_LANES), exit.number);
            let some = self.detour(move |compiler| compiler.let_some_lanes_exit(number, route, otherwise));
            self.load_word(LEAVING, exit.lanes[0]);
            self.asm.alu(Size::Word, Alu::Compare, LEAVING, live);
            self.asm.jump_if(Condition::NotEqual, some);
        }
        // A trace that has run all of a wave has changed nothing that the next one starts with.
        if let Some(start) = self.wave_start.filter(|_| !exit.way.is_wary) {
            return self.count_ids_on(start);
        }
        let (counted, give_up) = (self.asm.label(), self.detour(|compiler| compiler.give(HANDED_OVER)));
        self.reset_wave(route);
        self.count_ids_on(counted);
        self.asm.bind(counted);
        self.find_target(Link::start(MaskKind::Full), give_up);
        self.asm.jump_to(Gpr::RAX);
    }

    fn reset_wave(&mut self, route: Route) {
        let is_full = route.mask == NextMask::Same(MaskKind::Full);
        let masks = (fixed::MASK..).take(self.lanes as usize / 32).chain(route.may_split.then_some(fixed::LIVE_LANES));
        for (slot, word) in masks.filter(|_| !is_full).map(|slot| (slot, !0)).chain([(fixed::FUEL, TURN)]) {
            let slot = self.scalar(slot);
            self.asm.store_immediate(slot, word);
        }
    }

    /// Counts as an odometer does, and jumps to `then`. After the last work-group it returns to the scheduler.
    fn count_ids_on(&mut self, then: Label) {
        let ([wave, group], mut items) = ([fixed::WAVE_ID, fixed::GROUP_ID].map(|slot| self.scalar(slot)), 1);
        self.asm.alu_immediate(Size::Word, Alu::Add, wave, 1);
        for (slot, size) in (fixed::FIRST_ID..).zip(self.block) {
            let (id, step) = (self.scalar(slot), (self.lanes / items).max(1));
            if step < size {
                self.asm.alu_immediate(Size::Word, Alu::Add, id, step as i32);
                self.asm.alu_immediate(Size::Word, Alu::Compare, id, size as i32);
                self.asm.jump_if(Condition::Below, then);
                self.asm.store_immediate(id, 0);
            }
            items *= size;
        }
        let give_up = self.detour(|compiler| compiler.give(HANDED_OVER));
        self.asm.alu_immediate(Size::Word, Alu::Compare, context!(groups_left), 0);
        self.asm.jump_if(Condition::Equal, give_up);
        self.asm.alu_immediate(Size::Word, Alu::Sub, context!(groups_left), 1);
        self.asm.alu_immediate(Size::Word, Alu::Add, group, 1);
        self.asm.store_immediate(wave, 0);
        self.asm.jump(then);
    }

    /// The [`LEAVING`] lanes exit. The other running ones go on, or else the nearest waiting ones do.
    fn let_some_lanes_exit(&mut self, exit: u32, route: Route, otherwise: Label) {
        let [mask, live] = [fixed::MASK, fixed::LIVE_LANES].map(|slot| self.scalar(slot));
        let found = self.asm.label();
        let resume = self.detour(move |compiler| {
            let [node, lanes] = [fixed::WAITING_NODE, fixed::WAITING_LANES].map(|slot| compiler.scalar(slot));
            compiler.asm.load(Size::Word, NODE, node);
            compiler.find_resumed(exit, NODE, otherwise);
            compiler.asm.load(Size::Word, STAYING, lanes);
            compiler.pop_waiting();
            compiler.asm.jump(found);
        });
        self.asm.load(Size::Word, STAYING, mask);
        self.asm.alu(Size::Word, Alu::Xor, STAYING, LEAVING);
        self.asm.jump_if(Condition::Equal, resume);
        self.compare_with_horizon(Gpr::RAX, route.address);
        self.asm.jump_if(Condition::AboveOrEqual, otherwise);
        self.find_target(Link::after(exit, MaskKind::Partial), otherwise);
        self.asm.bind(found);
        self.asm.store(mask, STAYING);
        self.asm.alu(Size::Word, Alu::Xor, LEAVING, live);
        self.asm.store(live, LEAVING);
        self.jump_elsewhere();
    }
}
