//! Follows the guest's code to form a trace, and gives it its exits.

use lanesmith_ir::{Int, JumpKind, Location, Op, Relation, Value, Wide};
use rustc_hash::FxHashSet;

use super::dag::Dag;
use super::facts::Facts;
use super::simplify::XOR;
use super::steps::Translator;
use super::{Knowledge, MaskKind, Route};
use crate::execute::Departure;
use crate::frame::{fixed, join};
use crate::graph::{Action, Graph, NodeId, RegSet};

/// A trace of this many instructions ends at the next place where paths join. Code after a join is translated once
/// for each trace that runs through it, so this bounds the waste.
const UP_TO_A_JOIN: usize = 96;
/// A trace of this many instructions ends with its block.
const UP_TO_A_BLOCK: usize = 512;

/// An exit that is always taken.
const ALWAYS: Wide = Wide { lo: Value::TRUE, hi: Value::ZERO };

pub fn build(graph: &mut Graph, head: NodeId, kind: MaskKind, assumed: &Knowledge) -> Dag {
    let mut builder = Builder { trace: Translator::new(graph.shape, kind, assumed.clone()), graph, head, kind };
    if head == NodeId::PROLOGUE {
        builder.trace.clear(&builder.graph.cleared);
    }
    let mut seen = FxHashSet::default();
    let mut at = head;
    while let Some(next) = builder.instruction(at) {
        seen.insert(at);
        if seen.contains(&next) || builder.stops_before(next, seen.len()) {
            builder.leave_for(next, ALWAYS);
            break;
        }
        builder.yield_to_waiting_lanes(next);
        at = next;
    }
    builder.trace.dag
}

struct Builder<'g, 'a> {
    graph: &'g mut Graph<'a>,
    trace: Translator,
    head: NodeId,
    kind: MaskKind,
}

impl Builder<'_, '_> {
    fn stops_before(&self, id: NodeId, length: usize) -> bool {
        let node = &self.graph[id];
        let is_long = length >= if node.is_join { UP_TO_A_JOIN } else { UP_TO_A_BLOCK };
        !node.is_explored() || node.needs_stepper || node.is_loop_head || node.starts_block && is_long
    }

    /// Whether other lanes of the wave may be somewhere else.
    fn may_be_split(&self) -> bool {
        self.graph.shape.diverges_by_lane() && self.kind != MaskKind::Full
    }

    fn yield_to_waiting_lanes(&mut self, next: NodeId) {
        if self.may_be_split() && self.graph[next].starts_block {
            let address = Wide::from(self.graph[next].location.address);
            let [lo, hi] = [0, 1].map(|word| self.trace.fixed(fixed::HORIZON + word, Facts::VARYING));
            let dag = &mut self.trace.dag;
            // The horizon's high word is reached if it is below the address's, or equal with the low word reached.
            let low_reached = dag.binary(Op::Compare(Relation::LE, Int::U32), lo, address.lo);
            let [below, up_to] = [Relation::LT, Relation::LE]
                .map(|relation| dag.binary(Op::Compare(relation, Int::U32), hi, address.hi));
            let reached = dag.select(low_reached, up_to, below);
            self.leave_for(next, reached.into());
        }
    }

    fn leave_for(&mut self, node: NodeId, when: Wide) {
        self.exit(when, Departure::Goto(node), self.graph.live_at(node));
    }

    fn exit(&mut self, lanes: Wide, departure: Departure, live: RegSet) {
        let route = Route::find(departure, self.head, self.kind, self.graph);
        self.trace.exit(lanes, departure, route, live);
    }

    /// Translates one instruction, and says where the trace goes on, if it can.
    fn instruction(&mut self, id: NodeId) -> Option<NodeId> {
        self.trace.steps(id, self.graph);
        let (action, next) = (self.graph[id].action, self.graph[id].next);
        if action == Action::Next {
            return Some(next);
        }
        let by_lane = self.graph.shape.diverges_by_lane();
        let guard = if by_lane { self.trace.guard } else { self.trace.for_wave() };
        let mut lanes = if by_lane { self.trace.taking_part() } else { guard.into() };
        let mut always = guard == Value::TRUE;
        if always && let Some(to) = self.within_trace(id) {
            return Some(to);
        }
        if action == Action::SetMask && always {
            let new = Wide { lo: self.flow_operand(id, 0), hi: self.flow_operand(id, 1) };
            lanes = self.trace.dag.binary_wide(XOR, new, self.trace.mask);
            always = [lanes.lo, lanes.hi].iter().any(|word| matches!(word, Value::Const(1..)));
        }
        if lanes == Wide::from(0) {
            return Some(next);
        }
        let mut live = self.graph.live_for_action(id);
        if by_lane && !self.trace.dag.is_uniform(guard) {
            live.add_all(&self.graph.live_at(next));
        }
        self.exit(lanes, Departure::Act { node: id, lanes: 0 }, live);
        (!always).then_some(next)
    }

    /// The value of one of the action's operands, or 0 if it has no such operand.
    fn flow_operand(&mut self, id: NodeId, which: usize) -> Value {
        self.graph[id].operands.get(which).map_or(Value::ZERO, |&reg| self.trace.read(reg))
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
