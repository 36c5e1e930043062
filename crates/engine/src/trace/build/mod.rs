//! Follows the guest's code to form a trace, and gives it its exits.

mod action;

use lanesmith_ir::{Value, Wide};
use rustc_hash::FxHashSet;

use super::dag::{Dag, Def, Pure, index};
use super::facts::Facts;
use super::guess::Guesses;
use super::simplify::XOR;
use super::steps::Translator;
use super::{Entry, Knowledge, MaskKind, NextMask, Route, Way};
use crate::execute::Departure;
use crate::graph::{Action, Graph, NodeId, RegSet};

/// A trace of this many instructions ends at the next place where paths join. Code after a join is translated once
/// for each trace that runs through it, so this bounds the waste.
const UP_TO_A_JOIN: usize = 96;
/// A trace of this many instructions ends with its block.
const UP_TO_A_BLOCK: usize = 320;

/// The waves at the grid's edge need all the code translated again. That pays only up to this many instructions.
const SHORT_KERNEL: usize = 128;

/// About as many as a long trace has.
const VALUES_PER_INSTRUCTION: usize = 2;

/// An exit that is always taken.
const ALWAYS: Wide = Wide { lo: Value::TRUE, hi: Value::ZERO };

pub fn build(graph: &mut Graph, entry: Entry, assumed: &Knowledge) -> Dag {
    let (trace, head) = (Translator::new(graph.shape, entry.kind, guesses(graph, entry), assumed.clone()), entry.head);
    let mut builder = Builder { first_mask: trace.mask, trace, graph, entry, mask: NextMask::Same(entry.kind) };
    builder.trace.dag.reserve(VALUES_PER_INSTRUCTION * UP_TO_A_JOIN);
    if head == NodeId::PROLOGUE {
        builder.trace.clear(&builder.graph.cleared);
    }
    let (mut at, mut length, mut seen) = (head, 0, FxHashSet::from_iter([head]));
    while let Some(next) = builder.instruction(at) {
        // A path comes back to an instruction only by a jump, or where paths join.
        let may_repeat = builder.graph[at].ends_block() || builder.graph[next].starts_block;
        length += 1;
        if may_repeat && !seen.insert(next) || builder.stops_before(next, length) {
            builder.leave_for(next, ALWAYS);
            break;
        }
        builder.yield_to_waiting_lanes(next);
        at = next;
    }
    builder.check_guesses(assumed);
    builder.trace.dag
}

fn guesses(graph: &Graph, entry: Entry) -> Guesses {
    match entry {
        Entry { is_wary: true, .. } => Guesses::None,
        Entry { head: NodeId::PROLOGUE, .. } if graph.explored().nth(SHORT_KERNEL).is_none() => {
            Guesses::AddressesAndEdges
        }
        _ => Guesses::Addresses,
    }
}

struct Builder<'g, 'a> {
    graph: &'g mut Graph<'a>,
    trace: Translator,
    entry: Entry,
    first_mask: Wide,
    /// What is known about the present mask.
    mask: NextMask,
}

impl Builder<'_, '_> {
    /// Translates one instruction, and says where the trace goes on, if it can.
    fn instruction(&mut self, id: NodeId) -> Option<NodeId> {
        self.skip_idle_body(id);
        self.make_guess(id);
        self.trace.steps(id, self.graph[id].steps(), self.graph);
        if self.graph[id].action == Action::Next { Some(self.graph[id].next) } else { self.action(id) }
    }

    /// Jumps over the instructions under this one's guard, if no lane passes it.
    fn skip_idle_body(&mut self, id: NodeId) {
        let node = &self.graph[id];
        let Some((after, test)) = node.skips_to.and_then(|after| Some((after, node.sole_guard()?))) else { return };
        self.trace.steps(id, test, self.graph);
        let lanes = self.trace.taking_part();
        let is_idle = self.trace.dag.is_zero(lanes);
        if is_idle.constant().is_none() {
            self.leave_for(after, is_idle.into());
        }
    }

    /// Leaves for a wary trace unless what this instruction guesses is so.
    fn make_guess(&mut self, id: NodeId) {
        let node = &self.graph[id];
        let Some(test) = (node.starts_block && !self.entry.is_wary).then(|| node.guess()).flatten() else { return };
        self.trace.steps(id, test, self.graph);
        let Some(condition) = self.trace.uncertain.filter(|&condition| condition != Value::FALSE) else { return };
        let fails = self.trace.dag.binary(XOR, condition, !0);
        let lanes = self.trace.active_where(fails);
        if lanes != Wide::from(0) {
            self.exit_to(lanes, Departure::Goto(id), self.graph.live_at(id), true);
        }
        self.trace.rely_on(condition);
    }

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
        self.exit_to(lanes, departure, live, self.entry.is_wary);
    }

    fn exit_to(&mut self, lanes: Wide, departure: Departure, live: RegSet, is_wary: bool) {
        let route = Route::find(departure, self.entry.head, self.mask, self.graph);
        self.trace.exit(lanes, departure, route, live, is_wary);
    }

    /// If a guess fails, the wave starts again from the same place.
    fn check_guesses(&mut self, assumed: &Knowledge) {
        let (Entry { head, kind, .. }, dag) = (self.entry, &mut self.trace.dag);
        let (doubts, departure) = (dag.doubts(), Departure::Goto(head));
        if doubts != Value::ZERO {
            let route = Route::find(departure, head, NextMask::Same(kind), self.graph);
            let way = Box::new(Way { departure, route, known: assumed.clone(), is_wary: true });
            dag.check = index(dag.effect(Def::Exit { lanes: doubts.into(), way, owed: Vec::new() }));
        }
    }
}
