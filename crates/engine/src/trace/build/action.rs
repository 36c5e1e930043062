//! Translates the action at the end of an instruction: into an exit, or into nothing if the trace can follow it.

use lanesmith_ir::{Int, JumpKind, Location, Op, Reg, Relation, Value, Wide};

use super::{ALWAYS, Builder};
use crate::execute::Departure;
use crate::frame::{fixed, join};
use crate::graph::{Action, NodeId};
use crate::trace::facts::Facts;
use crate::trace::simplify::{AND, OR, XOR};
use crate::trace::{MaskKind, NextMask, Split};

impl Builder<'_, '_> {
    /// Says where the trace goes on, if it can.
    pub(super) fn action(&mut self, id: NodeId) -> Option<NodeId> {
        let (action, next) = (self.graph[id].action, self.graph[id].next);
        let by_lane = self.graph.shape.diverges_by_lane();
        let guard = if by_lane { self.trace.guard } else { self.trace.for_wave() };
        let lanes = if by_lane { self.trace.taking_part() } else { guard.into() };
        if guard != Value::TRUE {
            return self.guarded_action(id, lanes);
        }
        if let Some(to) = self.within_trace(id) {
            return Some(to);
        }
        let lanes = match action {
            Action::SetMask => return self.set_mask(id),
            Action::Rejoin(barrier) => self.unless_complete(barrier),
            Action::JumpComputed(kind) if kind != JumpKind::Call && !self.may_be_split() => {
                self.try_returns(id);
                lanes
            }
            _ => lanes,
        };
        self.act(id, lanes);
        matches!(action, Action::Rejoin(_)).then_some(next)
    }

    /// An exit at which these lanes, if there are any, take the action.
    fn act(&mut self, node: NodeId, lanes: Wide) {
        if lanes == Wide::from(0) {
            return;
        }
        let mut live = self.graph.live_for_action(node);
        if self.graph.shape.diverges_by_lane() && !self.trace.dag.is_uniform(self.trace.guard) {
            live.add_all(&self.graph.live_at(self.graph[node].next));
        }
        self.exit(lanes, Departure::Act { node, lanes: 0 }, live);
    }

    fn guarded_action(&mut self, id: NodeId, lanes: Wide) -> Option<NodeId> {
        let next = self.graph[id].next;
        if let Some(target) = self.graph.past_rare_call(id).filter(|_| lanes.lo != Value::ZERO) {
            self.leave_unless_all_jump(id, lanes.lo);
            return Some(target);
        }
        if let Some(target) = self.place_to_wait(id) {
            let leaving = self.unless_they_can_wait(lanes.lo, target);
            self.act(id, leaving.into());
            self.trace.set_aside(lanes.lo);
            return Some(next);
        }
        self.act(id, lanes);
        if self.ends_loop(id) {
            // What follows would keep values alive in every round, and be translated again with the loop.
            self.leave_for(next, ALWAYS);
            return None;
        }
        Some(next)
    }

    fn leave_unless_all_jump(&mut self, id: NodeId, lanes: Value) {
        let (running, dag) = (self.trace.mask.lo, &mut self.trace.dag);
        let none_do = dag.is_zero(lanes.into());
        let some_stay = dag.binary(Op::Compare(Relation::NE, Int::U32), lanes, running);
        let parting = dag.binary(AND, some_stay, lanes);
        self.act(id, parting.into());
        if none_do != Value::FALSE {
            self.leave_for(self.graph[id].next, none_do.into());
        }
    }

    /// Leaves for one of the likely places, if all the lanes return there.
    fn try_returns(&mut self, id: NodeId) {
        let [lo, hi, state] = [0, 1, 2].map(|which| self.flow_operand(id, which));
        for place in self.graph.likely_returns(id) {
            let (there, dag) = (self.graph[place].location, &mut self.trace.dag);
            let differing = dag.binary_wide(XOR, Wide { lo, hi }, there.address.into());
            let words = [differing.lo, differing.hi, dag.binary(XOR, state, there.state)];
            let bits = words.into_iter().fold(Value::ZERO, |bits, word| dag.binary(OR, bits, word));
            let differs = dag.binary(Op::Compare(Relation::NE, Int::U32), bits, 0);
            let elsewhere = dag.ballot(differs);
            let all_do = dag.is_zero(elsewhere);
            if all_do != Value::FALSE {
                self.leave_for(place, all_do.into());
            }
        }
    }

    fn set_mask(&mut self, id: NodeId) -> Option<NodeId> {
        let (new, next) = (Wide { lo: self.flow_operand(id, 0), hi: self.flow_operand(id, 1) }, self.graph[id].next);
        if self.entry.kind == MaskKind::Partial {
            return self.set_partial_mask(new, next);
        }
        let changed = self.trace.dag.binary_wide(XOR, new, self.trace.mask);
        self.act(id, changed);
        [changed.lo, changed.hi].iter().all(|word| !matches!(word, Value::Const(1..))).then_some(next)
    }

    /// A trace for a partial mask is right for any, so it goes on, unless a trace for a full one can take over.
    fn set_partial_mask(&mut self, new: Wide, next: NodeId) -> Option<NodeId> {
        self.mask = NextMask::From(fixed::MASK);
        let stays_partial = self.trace.set_mask(new) || self.trace.dag.is_within(new, self.first_mask);
        if stays_partial || self.graph[next].is_loop_head {
            return Some(next);
        }
        let dag = &mut self.trace.dag;
        let lacking = dag.binary_wide(XOR, new, self.graph.shape.full_mask().into());
        let is_full = dag.is_zero(lacking);
        if is_full != Value::FALSE {
            self.leave_for(next, is_full.into());
        }
        (is_full != Value::TRUE).then_some(next)
    }

    fn ends_loop(&self, id: NodeId) -> bool {
        let (graph, node) = (&self.graph, &self.graph[id]);
        matches!(node.action, Action::Jump(to, _) if graph[to].is_loop_head && graph[to].location.address <= node.location.address)
    }

    /// Where the lanes that take a jump go, if they may be some of a split wave's and go ahead.
    fn place_to_wait(&self, id: NodeId) -> Option<NodeId> {
        (self.may_be_split() && !self.trace.dag.is_uniform(self.trace.guard)).then_some(())?;
        Split::at(id, self.graph).filter(|split| !split.jumps_back).map(|split| split.ahead.0)
    }

    /// The lanes, unless others wait at their target already and yet others stay. Then the host need not guess which
    /// way the jump goes.
    fn unless_they_can_wait(&mut self, lanes: Value, target: NodeId) -> Value {
        let (nearest, running) = (self.trace.fixed(fixed::WAITING_NODE, Facts::UNIFORM), self.trace.mask.lo);
        let dag = &mut self.trace.dag;
        let is_elsewhere = dag.binary(Op::Compare(Relation::NE, Int::U32), nearest, target.index() as u32);
        let are_all = dag.binary(Op::Compare(Relation::EQ, Int::U32), lanes, running);
        let must_leave = dag.binary(OR, is_elsewhere, are_all);
        dag.binary(AND, must_leave, lanes)
    }

    /// The running lanes, unless their convergence barrier is for them and no others.
    fn unless_complete(&mut self, barrier: Reg) -> Wide {
        let (awaited, running) = (self.trace.read(barrier), self.trace.mask.lo);
        let differs = self.trace.dag.binary(Op::Compare(Relation::NE, Int::U32), awaited, running);
        let (differing, dag) = (self.trace.active_where(differs).lo, &mut self.trace.dag);
        let must_wait = dag.binary(Op::Compare(Relation::NE, Int::U32), differing, 0);
        dag.binary(AND, must_wait, running).into()
    }

    /// The value of one of the action's operands, or 0 if it has no such operand.
    fn flow_operand(&mut self, id: NodeId, which: usize) -> Value {
        self.graph[id].operands().nth(which).map_or(Value::ZERO, |reg| self.trace.read(reg))
    }

    /// Where all the running lanes go by the action of `id`, if the scheduler need not know.
    fn within_trace(&mut self, id: NodeId) -> Option<NodeId> {
        // Call depth only orders lanes that have split.
        let together = !self.may_be_split();
        match self.graph[id].action {
            Action::Jump(to, kind) if together || kind == JumpKind::Plain => Some(to),
            Action::JumpComputed(_) if together => {
                let [lo, hi, state] = [0, 1, 2].map(|which| self.flow_operand(id, which).constant());
                let address = join(lo?, hi?);
                // Code in a buffer may not have been written yet.
                self.graph.may_lift_early(address).then_some(())?;
                let to = self.graph.node_at(Location { address, state: state? });
                self.graph.explore(to);
                Some(to)
            }
            // Other waves get their turn when this one's fuel runs out.
            Action::Rejoin(_) | Action::SyncLanes { exclusive: false } | Action::Yield if together => {
                Some(self.graph[id].next)
            }
            _ => None,
        }
    }
}
