//! Compiles the ways out of a trace. One that has a route jumps straight to the next trace when it can, and at a
//! meeting that is the next wave's.

use std::mem::offset_of;
use std::sync::Arc;

use super::native::HANDED_OVER;
use super::run::Run;
use super::x86::{Alu, Condition, Gpr, Label, Mem, Shift, Size};
use super::{Compiler, Link, ROWS, SCALARS, WINDOWS};
use crate::frame::{Source, fixed};
use crate::schedule::{Meeting, TURN, Wave};
use crate::trace::{Exit, MaskKind, NextMask, Route, Split, Step};

const WAVE: Gpr = Gpr::RDX;

macro_rules! context {
    ($field:ident) => {
        super::x86::Mem::new(super::CONTEXT, std::mem::offset_of!(super::native::Context, $field) as i32)
    };
}
pub(super) use context;

/// A field of the berth of the wave that [`WAVE`] points to.
macro_rules! berth {
    ($field:ident) => {
        Mem::new(WAVE, offset_of!(Wave, frame.berth.$field) as i32)
    };
}

impl Compiler {
    /// An exit that is taken unless its lanes are none.
    pub(super) fn side_exit(&mut self, exit: &Arc<Exit>) {
        let (own, copies) = (exit.clone(), self.copies);
        let leave = self.detour(move |compiler| {
            compiler.copies = copies;
            compiler.pay(&own);
            compiler.leave(&own);
        });
        self.jump_unless_zero(exit.lanes, leave);
    }

    /// An exit whose lanes are the truth value of a condition on the flags, for which `slot` is meant.
    pub(super) fn exit_if(&mut self, condition: Condition, slot: u32, exit: &Arc<Exit>) {
        self.copies.forget(slot);
        let (exit, copies) = (exit.clone(), self.copies);
        let leave = self.detour(move |compiler| {
            compiler.copies = copies;
            compiler.set_scalar(slot, Source::Const(!0));
            compiler.pay(&exit);
            compiler.leave(&exit);
        });
        self.asm.jump_if(condition, leave);
    }

    /// Does what a side exit owes, and makes the frame right for its lanes.
    fn pay(&mut self, exit: &Exit) {
        let mut operands = Vec::new();
        self.plan.steps[self.step].for_each_read(|operand| operands.push(operand));
        self.store_operands(&operands);
        self.copies.clear();
        let mut run = Run::new(self.level, self.lanes);
        let rows = exit.owed.iter().take_while(|step| run.add(step)).count();
        self.drop_dead_seats(self.plan.steps.len());
        self.emit_run(&run.take(|_| true));
        for step in &exit.owed[rows..] {
            let &Step::SetScalar { to, from } = step else { unreachable!("an exit owes only rows and scalars") };
            self.set_scalar(to, from);
        }
    }

    pub(super) fn leave(&mut self, exit: &Arc<Exit>) {
        self.drop_dead_seats(self.plan.steps.len());
        // These two store them only on the ways that need it.
        let may_keep_seats = self.may_loop(exit) || exit.ends_lanes() && !self.keeps_registers;
        if !may_keep_seats {
            self.store_seats();
        }
        if let Some(route) = exit.way.route {
            let to_scheduler = self.asm.label();
            self.take_route(exit, route, to_scheduler);
            self.asm.bind(to_scheduler);
        }
        self.store_seats();
        self.give(exit.number);
    }

    fn take_route(&mut self, exit: &Arc<Exit>, route: Route, otherwise: Label) {
        if self.in_succession && exit.ends_lanes() {
            return self.end_in_succession(exit, route, otherwise);
        }
        self.require_no_scheduling(exit, route, otherwise);
        match route.meeting {
            None => self.by_mask(exit, route.mask, |compiler, link| compiler.follow(exit, link, otherwise)),
            Some(meeting) => self.meet(exit, route.mask, meeting, otherwise),
        }
    }

    pub(super) fn give(&mut self, number: u32) {
        self.asm.load_immediate(Gpr::RAX, number.into());
        self.asm.jump(self.epilogue);
    }

    pub(super) fn give_from(&mut self, number: Gpr) {
        self.asm.load(Size::Word, Gpr::RAX, number);
        self.asm.jump(self.epilogue);
    }

    fn require_no_scheduling(&mut self, exit: &Arc<Exit>, route: Route, otherwise: Label) {
        if route.takes_fuel {
            let fuel = self.scalar(fixed::FUEL);
            self.asm.alu_immediate(Size::Word, Alu::Sub, fuel, 1);
            self.asm.jump_if(Condition::Equal, otherwise);
        }
        if route.may_split && exit.lanes[0] != Source::Const(!0) {
            let exit = exit.clone();
            let lanes = exit.lanes[0];
            let split = route.split.map(|split| self.detour(move |compiler| compiler.split(&exit, split, otherwise)));
            // Once lanes have left a loop, it is quicker to treat every round alike than to guess when more do.
            if let (Some(label), Some(Split { jumps_back: true, ahead, .. }), true) = (split, route.split, route.yields)
            {
                self.compare_waiting(ahead.0);
                self.asm.jump_if(Condition::Equal, label);
            }
            let all = self.scalar(if route.meeting.is_some() { fixed::LIVE_LANES } else { fixed::MASK });
            self.load_word(Gpr::RAX, lanes);
            self.asm.alu(Size::Word, Alu::Compare, Gpr::RAX, all);
            self.asm.jump_if(Condition::NotEqual, split.unwrap_or(otherwise));
        }
        if route.yields {
            let exit = exit.clone();
            let merge = self.detour(move |compiler| compiler.merge(&exit, (route.to, route.address), otherwise));
            self.compare_with_horizon(Gpr::RAX, route.address);
            self.asm.jump_if(Condition::AboveOrEqual, merge);
        }
    }

    /// It leaves the address in the register.
    pub(super) fn compare_with_horizon(&mut self, register: Gpr, address: u64) {
        let horizon = self.scalar(fixed::HORIZON);
        self.asm.load_immediate(register, address);
        self.asm.alu(Size::Quad, Alu::Compare, register, horizon);
    }

    /// Emits `go`, which must end in a jump, for the link of each kind that the next mask may have.
    fn by_mask(&mut self, exit: &Exit, mask: NextMask, mut go: impl FnMut(&mut Self, Link)) {
        let mut go = |compiler: &mut Self, kind| go(compiler, Link::after(exit.number, kind));
        let (any, all) = match mask {
            NextMask::Same(kind) => return go(self, kind),
            NextMask::From(slot) => self.set_mask(slot),
        };
        for (kind, register, bits) in [(MaskKind::Full, all, -1), (MaskKind::Empty, any, 0)] {
            let other = self.asm.label();
            self.asm.alu_immediate(Size::Word, Alu::Compare, register, bits);
            self.asm.jump_if(Condition::NotEqual, other);
            go(self, kind);
            self.asm.bind(other);
        }
        go(self, MaskKind::Partial);
    }

    /// Gives the registers with the bits that any of the mask's words has, and that all have. It goes word by word,
    /// since the host is slow to read as one what was just written as two.
    fn set_mask(&mut self, slot: u32) -> (Gpr, Gpr) {
        let words = [Gpr::RAX, Gpr::RCX];
        for (word, register) in (0..self.lanes / 32).zip(words) {
            let (to, from) = (self.scalar(fixed::MASK + word), self.scalar(slot + word));
            self.asm.load(Size::Word, register, from);
            if to != from {
                self.asm.store(to, register);
            }
        }
        if self.lanes == 32 {
            return (words[0], words[0]);
        }
        self.asm.load(Size::Word, Gpr::RSI, words[0]);
        self.asm.alu(Size::Word, Alu::Or, Gpr::RSI, words[1]);
        self.asm.alu(Size::Word, Alu::And, words[0], words[1]);
        (Gpr::RSI, words[0])
    }

    fn follow(&mut self, exit: &Exit, link: Link, unlinked: Label) {
        self.find_target(link, unlinked);
        self.jump_to_target(exit);
    }

    /// Leaves the address that the link leads to in `rax`.
    pub(super) fn find_target(&mut self, link: Link, unlinked: Label) {
        self.links = self.links.max(link.index() + 1);
        self.asm.load(Size::Quad, Gpr::RAX, context!(links));
        self.load_target(Mem::new(Gpr::RAX, 8 * link.index() as i32), unlinked);
    }

    /// The same for lanes that have waited at a node, whose index is in the register. It overwrites `rcx`.
    pub(super) fn find_resumed(&mut self, exit: u32, node: Gpr, unlinked: Label) {
        let first = Link::resumed(exit, 0).index();
        self.links = self.links.max(first + Link::RESUMED as usize);
        self.asm.load(Size::Word, Gpr::RCX, node);
        self.asm.alu_immediate(Size::Word, Alu::And, Gpr::RCX, Link::RESUMED as i32 - 1);
        self.asm.shift(Size::Word, Shift::Left, Gpr::RCX, 3);
        self.asm.alu(Size::Quad, Alu::Add, Gpr::RCX, context!(links));
        self.load_target(Mem::new(Gpr::RCX, 8 * first as i32), unlinked);
        // A trace's body comes right after the index of its first node.
        self.asm.alu(Size::Word, Alu::Compare, node, Mem::new(Gpr::RAX, -4));
        self.asm.jump_if(Condition::NotEqual, unlinked);
    }

    fn load_target(&mut self, entry: Mem, unlinked: Label) {
        self.asm.load(Size::Quad, Gpr::RAX, entry);
        self.asm.alu_immediate(Size::Quad, Alu::Compare, Gpr::RAX, 0);
        self.asm.jump_if(Condition::Equal, unlinked);
    }

    fn meet(&mut self, exit: &Exit, mask: NextMask, meeting: Meeting, otherwise: Label) {
        let (agreed, noted) = (self.asm.label(), self.asm.label());
        let first = self.detour(move |compiler| {
            compiler.asm.alu_immediate(Size::Word, Alu::Compare, context!(meeting), Meeting::OPEN.word() as i32);
            compiler.asm.jump_if(Condition::NotEqual, otherwise);
            compiler.asm.store_immediate(context!(meeting), meeting.word());
            compiler.asm.jump(agreed);
        });
        self.asm.alu_immediate(Size::Word, Alu::Compare, context!(meeting), meeting.word() as i32);
        self.asm.jump_if(Condition::NotEqual, first);
        self.asm.bind(agreed);
        self.asm.load(Size::Quad, WAVE, context!(wave));
        if meeting == Meeting::END {
            self.start_again(noted);
        } else {
            self.by_mask(exit, mask, |compiler, link| {
                compiler.links = compiler.links.max(link.index() + 1);
                compiler.asm.store_immediate(berth!(resume), link.index() as u32);
                if !matches!(mask, NextMask::Same(_)) {
                    compiler.asm.jump(noted);
                }
            });
        }
        self.asm.bind(noted);
        self.hand_over(meeting);
    }

    /// Readies the wave for the next work-group, if compiled code may start one.
    fn start_again(&mut self, otherwise: Label) {
        let [group, mask, fuel] = [fixed::GROUP_ID, fixed::MASK, fixed::FUEL].map(|slot| self.scalar(slot));
        self.asm.alu_immediate(Size::Word, Alu::Compare, context!(groups_left), 0);
        self.asm.jump_if(Condition::Equal, otherwise);
        self.asm.alu_immediate(Size::Word, Alu::Add, group, 1);
        self.asm.store_immediate(fuel, TURN);
        self.asm.load(Size::Quad, Gpr::RAX, berth!(start_mask));
        self.asm.store_quad(mask, Gpr::RAX);
        self.asm.load(Size::Word, Gpr::RAX, berth!(start));
        self.asm.store(berth!(resume), Gpr::RAX);
    }

    /// Takes the next wave up. After the last one, the next round or the next work-group starts with the first.
    fn hand_over(&mut self, meeting: Meeting) {
        let chosen = self.asm.label();
        let give_up = self.detour(|compiler| {
            compiler.asm.store_quad(context!(wave), WAVE);
            compiler.give(HANDED_OVER);
        });
        let next_round = self.detour(move |compiler| {
            if meeting == Meeting::END {
                compiler.asm.alu_immediate(Size::Word, Alu::Compare, context!(groups_left), 0);
                compiler.asm.jump_if(Condition::Equal, give_up);
                compiler.asm.alu_immediate(Size::Word, Alu::Sub, context!(groups_left), 1);
            }
            compiler.asm.store_immediate(context!(meeting), Meeting::OPEN.word());
            compiler.asm.load(Size::Quad, WAVE, context!(first));
            compiler.asm.jump(chosen);
        });
        self.asm.alu_immediate(Size::Quad, Alu::Add, WAVE, size_of::<Wave>() as i32);
        self.asm.alu(Size::Quad, Alu::Compare, WAVE, context!(end));
        self.asm.jump_if(Condition::Equal, next_round);
        self.asm.bind(chosen);
        self.asm.load(Size::Word, Gpr::RAX, berth!(generation));
        self.asm.alu(Size::Word, Alu::Compare, Gpr::RAX, context!(generation));
        self.asm.jump_if(Condition::NotEqual, give_up);
        self.asm.load(Size::Word, Gpr::RAX, berth!(resume));
        self.asm.shift(Size::Quad, Shift::Left, Gpr::RAX, 3);
        self.asm.alu(Size::Quad, Alu::Add, Gpr::RAX, context!(links));
        self.load_target(Mem::new(Gpr::RAX, 0), give_up);
        self.asm.store_quad(context!(wave), WAVE);
        self.take_frame();
        self.asm.jump_to(Gpr::RAX);
    }

    fn take_frame(&mut self) {
        self.asm.load(Size::Quad, ROWS, berth!(rows));
        self.asm.load(Size::Quad, SCALARS, berth!(scalars));
    }

    pub(super) fn take_context(&mut self) {
        self.asm.load(Size::Quad, WINDOWS, context!(windows));
        self.asm.load(Size::Quad, WAVE, context!(wave));
        self.take_frame();
    }

    pub(super) fn load_private_address(&mut self, to: Gpr) {
        self.asm.load(Size::Quad, to, context!(wave));
        self.asm.load(Size::Quad, to, Mem { base: to, ..berth!(private) });
    }
}
