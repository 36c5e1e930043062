//! Follows the guest's code to form a trace, and gives it its exits.

use lanesmith_ir::{Int, JumpKind, Location, Op, Reg, Relation, Value, Wide};
use rustc_hash::FxHashSet;

use super::dag::{Dag, Def, Pure, index};
use super::facts::Facts;
use super::simplify::{AND, OR, XOR};
use super::steps::Translator;
use super::{Entry, Knowledge, MaskKind, NextMask, Route, Split, Way};
use crate::execute::Departure;
use crate::frame::{fixed, join};
use crate::graph::{Action, Graph, NodeId, RegSet};

/// A trace of this many instructions ends at the next place where paths join. Code after a join is translated once
/// for each trace that runs through it, so this bounds the waste.
const UP_TO_A_JOIN: usize = 96;
/// A trace of this many instructions ends with its block.
const UP_TO_A_BLOCK: usize = 512;

/// About as many as a long trace has.
const VALUES_PER_INSTRUCTION: usize = 4;

/// An exit that is always taken.
const ALWAYS: Wide = Wide { lo: Value::TRUE, hi: Value::ZERO };

pub fn build(graph: &mut Graph, entry: Entry, assumed: &Knowledge) -> Dag {
    let (trace, head) = (Translator::new(graph.shape, entry, assumed.clone()), entry.head);
    let mut builder = Builder { trace, graph, entry, mask: NextMask::Same(entry.kind) };
    builder.trace.dag.reserve(VALUES_PER_INSTRUCTION * builder.graph.block_length(head));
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
    builder.check_guesses(assumed);
    builder.trace.dag
}

struct Builder<'g, 'a> {
    graph: &'g mut Graph<'a>,
    trace: Translator,
    entry: Entry,
    /// What is known about the present mask.
    mask: NextMask,
}

impl Builder<'_, '_> {
    fn stops_before(&self, id: NodeId, length: usize) -> bool {
        let node = &self.graph[id];
        let is_long = length >= if node.is_join { UP_TO_A_JOIN } else { UP_TO_A_BLOCK };
        !node.is_explored() || node.needs_stepper || node.is_loop_head || node.starts_block && is_long
    }

    /// Whether other lanes of the wave may be somewhere else.
    fn may_be_split(&self) -> bool {
        self.graph.shape.diverges_by_lane() && self.entry.kind != MaskKind::Full
    }

    fn yield_to_waiting_lanes(&mut self, next: NodeId) {
        if self.may_be_split() && self.graph[next].starts_block {
            let reached = Pure::Reached(self.graph[next].location.address);
            let reached = self.trace.dag.intern(reached, Facts::TRUTH.uniform_if(true));
            self.leave_for(next, reached.into());
        }
    }

    fn leave_for(&mut self, node: NodeId, when: Wide) {
        self.exit(when, Departure::Goto(node), self.graph.live_at(node));
    }

    fn exit(&mut self, lanes: Wide, departure: Departure, live: RegSet) {
        let route = Route::find(departure, self.entry.head, self.mask, self.graph);
        self.trace.exit(lanes, departure, route, live);
    }

    /// If a guess fails, the wave starts again from the same place.
    fn check_guesses(&mut self, assumed: &Knowledge) {
        let (Entry { head, kind, .. }, dag) = (self.entry, &mut self.trace.dag);
        let (doubts, departure) = (dag.doubts(), Departure::Goto(head));
        if doubts != Value::ZERO {
            let route = Route::find(departure, head, NextMask::Same(kind), self.graph);
            let way = Box::new(Way { departure, route, known: assumed.clone(), is_wary: true });
            dag.check = index(dag.effect(Def::Exit { lanes: doubts.into(), way }));
        }
    }

    /// A trace for a partial mask is right for any, so it goes on, unless a trace for a full one can take over.
    fn set_partial_mask(&mut self, new: Wide, next: NodeId) -> Option<NodeId> {
        self.mask = NextMask::From(fixed::MASK);
        if self.trace.set_mask(new) || self.graph[next].is_loop_head {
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
            if self.entry.kind == MaskKind::Partial {
                return self.set_partial_mask(new, next);
            }
            lanes = self.trace.dag.binary_wide(XOR, new, self.trace.mask);
            always = [lanes.lo, lanes.hi].iter().any(|word| matches!(word, Value::Const(1..)));
        }
        if let Action::Rejoin(barrier) = action
            && always
        {
            (lanes, always) = (self.unless_complete(barrier), false);
        }
        if lanes == Wide::from(0) {
            return Some(next);
        }
        let mut live = self.graph.live_for_action(id);
        if by_lane && !self.trace.dag.is_uniform(guard) {
            live.add_all(&self.graph.live_at(next));
        }
        let departure = Departure::Act { node: id, lanes: 0 };
        if let Some(target) = self.place_to_wait(id) {
            let leaving = self.unless_they_can_wait(lanes.lo, target);
            self.exit(leaving.into(), departure, live);
            self.trace.set_aside(lanes.lo);
            return Some(next);
        }
        self.exit(lanes, departure, live);
        if !always && self.ends_loop(id) {
            // What follows would keep values alive in every round, and be translated again with the loop.
            self.leave_for(next, ALWAYS);
            return None;
        }
        (!always).then_some(next)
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
