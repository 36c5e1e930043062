//! Moves code up from tier to tier.

use std::sync::Arc;

use super::edges::Arrival;
use super::pace::{LONG, NEARLY_DUE, WARM};
use super::workshop::{Piece, Recipe};
use super::{Code, Departure, Trace};
use crate::graph::{Graph, NodeId};
use crate::trace::{Counters, Entry, Exit, Knowledge, NextMask, translate};

impl Code<'_> {
    /// Makes sure of a trace that suits the arrival, and counts a run of it; or says that the stepper is to run.
    #[inline(never)]
    pub(super) fn prepare(&mut self, entry: Entry, arrival: Arrival) -> bool {
        self.graph.explore(entry.head);
        if self.pace.only_steps() || self.graph[entry.head].needs_stepper || self.is_cold(entry.head) {
            return false;
        }
        let trace = match self.slot_for(entry).take() {
            Some(trace) if self.edges.is_admitted(arrival, &trace) => trace,
            old => self.trace_for(arrival, entry, old),
        };
        match &mut self.slot_for(entry).insert(trace).countdown {
            Some(0) => self.compile_with_those_due(entry),
            Some(runs) => {
                *runs -= 1;
                if *runs == NEARLY_DUE {
                    self.due.push(entry);
                }
            }
            None => {}
        }
        let trace = self.slot_for(entry).take().expect("the trace has just been put there");
        self.edges.admit(arrival, entry, &trace);
        *self.slot_for(entry) = Some(trace);
        true
    }

    /// Making pages executable interrupts every thread, so it is done for a loop's traces at once.
    fn compile_with_those_due(&mut self, entry: Entry) {
        self.translate_sequels(entry);
        let (mut entries, mut pieces) = (Vec::new(), Vec::new());
        for other in std::mem::take(&mut self.due).into_iter().chain([entry]) {
            if let Some(Trace { countdown, piece, .. }) = self.slot_for(other).as_deref_mut()
                && countdown.take_if(|runs| *runs <= NEARLY_DUE || piece.is_compiled()).is_some()
            {
                pieces.push(piece.clone());
                entries.push(other);
            }
        }
        for (image, entry) in self.workshop.images(&pieces, &self.graph).into_iter().zip(entries) {
            let (compiled, version) = (self.host.adopt(image), self.next_version());
            let trace = self.slot_for(entry).as_mut().expect("each entry has a trace");
            (trace.compiled, trace.version) = (compiled, version);
            self.edges.link_start(entry, self.trace(entry).expect("each entry has a trace"));
        }
    }

    /// Straight code that is too long for one trace goes on in others, which threads can compile side by side.
    fn translate_sequels(&mut self, mut entry: Entry) {
        while let Some((sequel, arrival)) = self.missing_sequel(entry) {
            let mut trace = self.trace_for(arrival, sequel, None);
            trace.countdown =
                trace.countdown.map(|runs| if self.pace.may_compile_early(&trace.piece.plan) { 0 } else { runs });
            *self.slot_for(sequel) = Some(trace);
            entry = sequel;
        }
    }

    fn missing_sequel(&self, entry: Entry) -> Option<(Entry, Arrival)> {
        let plan = Some(&self.trace(entry)?.piece.plan).filter(|plan| plan.steps.len() >= LONG)?;
        let Exit { number, way, .. } = plan.last_exit();
        let (Departure::Goto(head), NextMask::Same(kind)) = (way.departure, way.route?.mask) else { return None };
        let (sequel, node) = (Entry { head, kind, is_wary: way.is_wary }, &self.graph[head]);
        let is_plain = node.is_explored() && !node.needs_stepper && !node.is_join;
        (is_plain && self.trace(sequel).is_none()).then_some((sequel, Arrival::by(*number)))
    }

    /// Counts a visit.
    fn is_cold(&mut self, node: NodeId) -> bool {
        if !self.pace.starts_by_stepping() {
            return false;
        }
        let visits = &mut self.visits;
        visits.resize(visits.len().max(node.index() + 1), 0);
        visits[node.index()] = visits[node.index()].saturating_add(1);
        // A trace starts only where a block does, since only there is it known which registers matter.
        visits[node.index()] <= WARM || !self.graph[node].starts_block
    }

    /// A trace that assumes no more than is known on arrival: the old one if it will do.
    fn trace_for(&mut self, arrival: Arrival, entry: Entry, old: Option<Box<Trace>>) -> Box<Trace> {
        let known = self.edges.knowledge(arrival, entry.kind);
        let (assumed, revisions) = match old {
            None => {
                let known = known.about(&self.graph.knowable_at(entry.head));
                (self.graph.long_loop_writes(entry.head).map(|writes| known.throughout(&writes)).unwrap_or(known), 0)
            }
            Some(old) => match old.assumed.revised(&known, old.revisions) {
                Some(assumed) => (assumed, old.revisions + 1),
                None => return old,
            },
        };
        let piece = self.piece_for(entry, &assumed);
        self.edges.add(&piece.plan);
        let (version, countdown) = (self.next_version(), self.pace.countdown(&piece.plan));
        self.due.push(entry);
        Box::new(Trace { version, assumed, revisions, piece, compiled: None, countdown })
    }

    fn piece_for(&mut self, entry: Entry, assumed: &Knowledge) -> Arc<Piece> {
        let (workshop, level, pace) = (self.workshop, self.host.level, self.pace);
        let make = |graph: &mut Graph, counters: &Counters| {
            Piece::new(translate(graph, entry, assumed, counters, level), entry.head)
        };
        // Threads that go on interpreting one copy of a plan run up to a fifth slower than with a copy each.
        if self.graph.map.alone || !pace.compiles || !self.graph.is_as_lent() {
            return make(&mut self.graph, self.counters.get_or_insert_with(|| workshop.counters.fork()));
        }
        workshop.piece(Recipe { entry, assumed: assumed.clone() }, &mut self.graph, |graph| {
            let piece = make(graph, &workshop.counters);
            if graph.is_as_lent() && pace.may_compile_early(&piece.plan) {
                workshop.offer(&piece);
            }
            piece
        })
    }

    fn next_version(&mut self) -> u32 {
        self.versions += 1;
        self.versions
    }
}
