//! One thread's translations of the guest's code, and the choice between the tiers.

mod edges;

use std::rc::Rc;

pub use edges::Origin;
use edges::{Arrival, Edges};
use lanesmith_ir::Location;

use crate::compile::{Compiled, Host, Link, compile};
use crate::fault::Outcome;
use crate::graph::{Graph, NodeId};
use crate::interpret::interpret;
use crate::memory::Memory;
use crate::schedule::{Relay, Wave};
use crate::step::Stepper;
use crate::trace::{Entry, Knowledge, MaskKind, Plan, Step, translate};
use crate::{Observer, Options, Tier};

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

/// How a stretch of code ended.
#[derive(Clone, Copy, Debug)]
pub enum Departure {
    /// All the running lanes go on there.
    Goto(NodeId),
    /// These lanes take the action of that node.
    Act { node: NodeId, lanes: u64 },
}

struct Trace {
    /// It changes whenever the trace is translated or compiled. None has 0.
    version: u32,
    assumed: Knowledge,
    revisions: u32,
    plan: Rc<Plan>,
    compiled: Option<Compiled>,
    /// How many more times it is interpreted before it is compiled, if it ever is.
    countdown: Option<u32>,
}

/// The traces that start at one node: for each kind of mask, the one that guesses and the wary one.
type Traces = [[Option<Box<Trace>>; 2]; MaskKind::COUNT];

pub struct Code<'a> {
    pub graph: Graph<'a>,
    stepper: Stepper,
    /// By node.
    traces: Vec<Option<Box<Traces>>>,
    edges: Edges,
    /// Traces that were to be compiled at their next run. They may have been replaced since.
    due: Vec<Entry>,
    versions: u32,
    /// How often each node has been stepped through, if the launch starts by stepping.
    visits: Option<Vec<u8>>,
    /// How many the launch has.
    waves: u64,
    tier: Tier,
    host: Host,
}

impl<'a> Code<'a> {
    pub fn new(graph: Graph<'a>, &Options { tier, level, .. }: &Options) -> Self {
        let (stepper, host) = (Stepper::new(level), Host::new(level));
        let waves = graph.shape.grid.into_iter().map(u64::from).fold(graph.shape.waves().into(), u64::saturating_mul);
        let visits = (tier == Tier::Auto && waves <= FEW_WAVES).then(Vec::new);
        let (traces, edges, due) = Default::default();
        Self { graph, stepper, traces, edges, due, versions: 0, visits, waves, tier, host }
    }

    /// Runs the relay's wave until the scheduler is needed. Compiled code may move the relay on meanwhile. Gives the
    /// departure of the wave that it has come to, unless that one is still to run.
    #[inline(always)]
    pub fn run(&mut self, waves: &mut [Wave], relay: &mut Relay, memory: &mut Memory) -> Outcome<Option<Departure>> {
        let wave = &mut waves[relay.slot];
        let arrival = self.edges.arrival(wave);
        let is_wary = arrival.exit.is_some_and(|exit| self.edges.exit(exit).way.is_wary);
        let entry = Entry { head: wave.path.node, kind: MaskKind::of(wave.path.mask, &self.graph.shape), is_wary };
        let is_ready = |trace: &Trace| trace.compiled.is_some() && self.edges.is_admitted(arrival, trace);
        if !self.trace(entry).is_some_and(is_ready) && !self.prepare(entry, arrival) {
            return self.step(wave, memory, None).map(Some);
        }
        let trace = self.trace(entry).expect("the trace has been prepared");
        let exit = match &trace.compiled {
            Some(compiled) => compiled.run(&self.host, waves, relay, memory)?,
            None => Some(interpret(&trace.plan, &mut wave.frame, memory)?),
        };
        let Some(exit) = exit else { return Ok(None) };
        Ok(Some(self.depart(exit, &mut waves[relay.slot])))
    }

    /// Runs the wave's running lanes until the scheduler is needed.
    #[inline(always)]
    pub fn run_alone(&mut self, wave: &mut Wave, memory: &mut Memory) -> Outcome<Departure> {
        let departure = self.run(std::slice::from_mut(wave), &mut { Relay::NONE }, memory)?;
        Ok(departure.expect("only a relay passes the turn on"))
    }

    /// Lets compiled code take up a wave that has just come to a meeting.
    pub fn set_aside(&self, wave: &mut Wave) {
        wave.refuel();
        if let Some(exit) = self.edges.arrival(wave).exit {
            let kind = MaskKind::of(wave.path.mask, &self.graph.shape);
            self.host.point(&mut wave.frame, Link::after(exit, kind));
        }
    }

    /// Takes a wave back from compiled code, which notes only the link by which it left it.
    #[inline(always)]
    pub fn catch_up(&self, wave: &mut Wave) {
        if let Some(exit) = wave.frame.berth.take_resume().exit()
            && let Departure::Act { node, .. } = self.depart(exit, wave)
        {
            wave.path.node = self.graph[node].next;
        }
    }

    #[inline(always)]
    fn trace(&self, Entry { head, kind, is_wary }: Entry) -> Option<&Trace> {
        self.traces.get(head.index())?.as_ref()?[kind as usize][usize::from(is_wary)].as_deref()
    }

    fn slot_for(&mut self, Entry { head, kind, is_wary }: Entry) -> &mut Option<Box<Trace>> {
        self.traces.resize_with(self.traces.len().max(head.index() + 1), || None);
        &mut self.traces[head.index()].get_or_insert_default()[kind as usize][usize::from(is_wary)]
    }

    #[inline(always)]
    fn depart(&self, exit: u32, wave: &mut Wave) -> Departure {
        wave.frame.berth.take_resume();
        wave.take_over();
        wave.origin = self.edges.origin(exit, wave.path.mask);
        let exit = self.edges.exit(exit);
        match exit.way.departure {
            Departure::Act { node, .. } => Departure::Act { node, lanes: wave.frame.mask(&exit.lanes) },
            departure => departure,
        }
    }

    /// Makes sure of a trace that suits the arrival, and counts a run of it; or says that the stepper is to run.
    #[inline(never)]
    fn prepare(&mut self, entry: Entry, arrival: Arrival) -> bool {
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
        let mut entries = vec![entry];
        for other in std::mem::take(&mut self.due) {
            if self.slot_for(other).as_mut().is_some_and(|trace| trace.countdown.take_if(|runs| *runs == 0).is_some()) {
                entries.push(other);
            }
        }
        let plans: Vec<_> = entries.iter().filter_map(|&entry| Some((&self.trace(entry)?.plan, entry.head))).collect();
        for (compiled, entry) in compile(&plans, &self.graph, &self.host).into_iter().flatten().zip(entries) {
            let version = self.next_version();
            let trace = self.slot_for(entry).as_mut().expect("each entry has a trace");
            (trace.compiled, trace.version) = (Some(compiled), version);
        }
    }

    /// Counts a visit.
    fn is_cold(&mut self, node: NodeId) -> bool {
        let Some(visits) = &mut self.visits else { return false };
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
        let plan = translate(&mut self.graph, entry, &assumed, self.edges.next_number(), self.host.level);
        self.edges.add(&plan);
        let (version, countdown) = (self.next_version(), self.countdown_for(&plan));
        Box::new(Trace { version, assumed, revisions, plan: Rc::new(plan), compiled: None, countdown })
    }

    /// How often the plan is interpreted before it is compiled, if it ever is.
    fn countdown_for(&self, plan: &Plan) -> Option<u32> {
        let is_watched = |step: &Step| matches!(step, Step::Memory { site, .. } if site.has_habit());
        match self.tier {
            Tier::Stepper | Tier::Interpreter => None,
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

    /// Runs one guest instruction.
    pub fn step(
        &mut self,
        wave: &mut Wave,
        memory: &mut Memory,
        observer: Option<&mut dyn Observer>,
    ) -> Outcome<Departure> {
        wave.origin = Origin::UNKNOWN;
        wave.take_over();
        self.graph.explore(wave.path.node);
        self.stepper.step(&self.graph, wave, memory, observer)
    }

    /// The node where some lanes of a wave are to wait. No trace may then run past it without looking for them.
    pub fn meeting_place(&mut self, location: Location) -> NodeId {
        let node = self.graph.node_at(location);
        if self.graph.start_block(node) {
            self.traces.clear();
        }
        node
    }

    /// Forgets code that the guest may have rewritten.
    pub fn flush(&mut self) {
        if self.graph.flush() {
            self.stepper.forget();
            self.traces.clear();
            self.edges.flush();
            self.versions = 0;
        }
    }
}
