//! Moves code up from tier to tier.

use std::rc::Rc;
use std::sync::Arc;

use super::edges::Arrival;
use super::workshop::{self, Recipe};
use super::{Code, Departure, Trace};
use crate::Tier;
use crate::compile::{can_compile, compile};
use crate::graph::NodeId;
use crate::trace::{Entry, Exit, NextMask, Plan, Step, translate};

/// Compiling a trace takes about as long as interpreting it this many times.
const HOT: u32 = 40;
/// A launch of more waves than this is sure to get that far, so it only waits for what traces assume to settle.
const MANY_WAVES: u64 = 256;
const SETTLED: u32 = 8;
/// A plan of this many steps seldom assumes too much, so it waits only if the habits of its accesses are to be seen.
const LONG: usize = 256;
/// Translating code takes about as long as stepping through it this many times.
const WARM: u8 = 16;
/// Only a launch of at most this many waves starts by stepping. A larger one is sure to repay the translation, and
/// what traces know of the registers is lost wherever a wave steps.
const FEW_WAVES: u64 = 2 * WARM as u64;

impl Code<'_> {
    /// Makes sure of a trace that suits the arrival, and counts a run of it; or says that the stepper is to run.
    #[inline(never)]
    pub(super) fn prepare(&mut self, entry: Entry, arrival: Arrival) -> bool {
        self.graph.explore(entry.head);
        if self.tier == Tier::Stepper || self.graph[entry.head].needs_stepper || self.is_cold(entry.head) {
            return false;
        }
        let trace = match self.slot_for(entry).take() {
            Some(trace) if self.edges.is_admitted(arrival, &trace) => trace,
            old => self.trace_for(arrival, entry, old),
        };
        let countdown = &mut self.slot_for(entry).insert(trace).countdown;
        match std::mem::replace(countdown, countdown.and_then(|runs| runs.checked_sub(1))) {
            Some(0) => self.compile_with_those_due(entry),
            Some(1) => self.due.push(entry),
            _ => {}
        }
        let trace = self.slot_for(entry).take().expect("the trace has just been put there");
        self.edges.admit(arrival, entry, &trace);
        *self.slot_for(entry) = Some(trace);
        true
    }

    /// Making pages executable interrupts every thread, so it is done for a loop's traces at once.
    fn compile_with_those_due(&mut self, entry: Entry) {
        self.translate_sequels(entry);
        let mut entries = vec![entry];
        for other in std::mem::take(&mut self.due) {
            if self.slot_for(other).as_mut().is_some_and(|trace| trace.countdown.take_if(|runs| *runs == 0).is_some()) {
                entries.push(other);
            }
        }
        let traces: Vec<_> = entries.iter().filter_map(|&entry| self.trace(entry)).collect();
        let (orders, plans): (Vec<_>, Vec<_>) = traces.iter().map(|trace| (&*trace.order, &trace.plan)).unzip();
        let images = workshop::fill(&orders, |at| compile(plans[at], entries[at].head, &self.graph));
        for (compiled, entry) in self.host.install(images, &plans).into_iter().flatten().zip(entries) {
            let version = self.next_version();
            let trace = self.slot_for(entry).as_mut().expect("each entry has a trace");
            (trace.compiled, trace.version) = (Some(compiled), version);
        }
    }

    /// Straight code that is too long for one trace goes on in others, which threads can compile side by side.
    fn translate_sequels(&mut self, mut entry: Entry) {
        while let Some((sequel, arrival)) = self.missing_sequel(entry) {
            *self.slot_for(sequel) = Some(self.trace_for(arrival, sequel, None));
            self.due.push(sequel);
            entry = sequel;
        }
    }

    fn missing_sequel(&self, entry: Entry) -> Option<(Entry, Arrival)> {
        let plan = Some(&self.trace(entry)?.plan).filter(|plan| plan.steps.len() >= LONG)?;
        let Exit { number, way, .. } = &**plan.exits().last()?;
        let (Departure::Goto(head), NextMask::Same(kind)) = (way.departure, way.route?.mask) else { return None };
        let (sequel, node) = (Entry { head, kind, is_wary: way.is_wary }, &self.graph[head]);
        let is_plain = node.is_explored() && !node.needs_stepper && !node.is_join;
        (is_plain && self.trace(sequel).is_none()).then_some((sequel, Arrival::by(*number)))
    }

    /// Counts a visit.
    fn is_cold(&mut self, node: NodeId) -> bool {
        if self.tier != Tier::Auto || self.waves > FEW_WAVES {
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
        let first_exit = self.edges.next_number();
        let plan = translate(&mut self.graph, entry, &assumed, first_exit, self.host.level);
        let workshop = self.workshop.filter(|_| self.graph.is_as_lent());
        let order =
            workshop.map_or_else(Arc::default, |it| it.order(Recipe { entry, assumed: assumed.clone(), first_exit }));
        self.edges.add(&plan);
        let (version, countdown) = (self.next_version(), self.countdown_for(&plan));
        Box::new(Trace { version, assumed, revisions, plan: Rc::new(plan), order, compiled: None, countdown })
    }

    /// How often the plan is interpreted before it is compiled, if it ever is.
    fn countdown_for(&self, plan: &Plan) -> Option<u32> {
        let is_watched = |step: &Step| matches!(step, Step::Memory { site, .. } if site.has_habit());
        match self.tier {
            Tier::Stepper | Tier::Interpreter => None,
            _ if !can_compile(self.host.level) => None,
            Tier::Compiled => Some(0),
            Tier::Auto if self.waves <= MANY_WAVES => Some(HOT),
            Tier::Auto if plan.steps.len() >= LONG && !plan.steps.iter().any(is_watched) => Some(0),
            Tier::Auto => Some(SETTLED),
        }
    }

    fn next_version(&mut self) -> u32 {
        self.versions += 1;
        self.versions
    }
}
