//! A trace that leads back to itself keeps the rows that it changes in their [seats](super::seats).

use super::Compiler;
use super::x86::{Alu, Condition, Gpr, Label, Size};
use crate::frame::Source;
use crate::graph::NodeId;
use crate::trace::{Exit, Plan, Step};

/// In a loop of more steps, the stores and loads between rounds hardly count.
const LONGEST_LOOP: usize = 128;

#[derive(Clone, Copy)]
pub struct Loop {
    head: NodeId,
    /// Where links to the trace lead.
    body: Label,
    /// The same place, with the rows seated.
    again: Label,
}

impl Plan {
    /// Where a guess fails, an exit leads to the same place but to a wary trace.
    fn may_loop_by(&self, exit: &Exit, head: NodeId) -> bool {
        let is_alike = self.last_exit().way.is_wary == exit.way.is_wary;
        is_alike && exit.way.route.is_some_and(|route| route.to == head && route.meeting.is_none())
    }
}

impl Compiler {
    pub(super) fn start_loop(&mut self, head: NodeId, body: Label) {
        let (plan, is_short) = (&self.plan, self.plan.steps.len() <= LONGEST_LOOP);
        if self.is_loop && is_short && plan.exits().any(|exit| plan.may_loop_by(exit, head)) {
            let (rows, again) = (self.carried_rows(), self.asm.label());
            self.seat_for_loop(rows.into_iter().take(self.seats_above(self.asm.vector_registers() / 2)));
            self.bind_join(again);
            self.own_loop = Some(Loop { head, body, again });
        }
    }

    /// The registers that runs write. Those that a round takes from the one before come first.
    fn carried_rows(&self) -> Vec<u32> {
        let (mut read, mut written) = (Vec::new(), Vec::<(u32, bool)>::new());
        for step in &self.plan.steps {
            step.for_each_read(|place| read.push(place));
            step.for_each_written(|place| {
                if let (Source::Row(row), Step::Vector(_) | Step::Fill { .. }) = (place, step)
                    && !self.live.is_temporary(place)
                    && written.iter().all(|&(other, _)| other != row)
                {
                    written.push((row, read.contains(&place)));
                }
            });
        }
        written.sort_by_key(|&(_, is_carried)| !is_carried);
        written.into_iter().map(|(row, _)| row).collect()
    }

    pub(super) fn may_loop(&self, exit: &Exit) -> bool {
        self.own_loop.is_some_and(|own| self.plan.may_loop_by(exit, own.head))
    }

    /// Jumps to the trace whose address is in `rax`. Only the link can tell whether that is this one.
    pub(super) fn jump_to_target(&mut self, exit: &Exit) {
        let Some(own) = self.own_loop.filter(|_| self.may_loop(exit)) else { return self.jump_elsewhere() };
        let (seats, elsewhere) = (self.seats, self.detour(Self::jump_elsewhere));
        self.asm.load_label(Gpr::RDX, own.body);
        self.asm.alu(Size::Quad, Alu::Compare, Gpr::RAX, Gpr::RDX);
        self.asm.jump_if(Condition::NotEqual, elsewhere);
        self.rejoin(own.again);
        self.seats = seats;
    }

    pub(super) fn jump_elsewhere(&mut self) {
        let seats = self.seats;
        self.store_seats();
        self.asm.jump_to(Gpr::RAX);
        self.seats = seats;
    }
}
