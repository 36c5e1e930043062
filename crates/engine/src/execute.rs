//! One thread's translations of the guest's code, and the choice between the tiers.

use std::rc::Rc;

use lanesmith_ir::Location;

use crate::compile::{Compiled, Host, Link, compile};
use crate::fault::Outcome;
use crate::graph::{Graph, NodeId};
use crate::interpret::interpret;
use crate::memory::Memory;
use crate::schedule::{Relay, Wave};
use crate::step::Stepper;
use crate::trace::{Entry, Exit, Knowledge, MaskKind, Plan, translate};
use crate::{Observer, Options, Tier};

/// Compiling a trace takes about as long as interpreting it this many times.
const HOT: u32 = 40;
/// A launch of more waves than this is sure to get that far, so it only waits for what traces assume to settle.
const MANY_WAVES: u64 = 256;
const SETTLED: u32 = 8;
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

/// The exit by which a wave last left a trace, which says what is known about its registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    exit: u64,
    /// The lanes that were active then.
    mask: u64,
}

impl Origin {
    pub const UNKNOWN: Self = Self { exit: u64::MAX, mask: 0 };
}

/// How a wave comes to a trace.
#[derive(Clone, Copy)]
struct Arrival {
    edge: Option<usize>,
    /// Whether lanes are active that were not at the exit. What it knew about active lanes then no longer holds.
    has_new_lanes: bool,
}

impl Arrival {
    /// What an edge remembers of a trace that suits this arrival.
    #[inline(always)]
    fn pass(self, trace: &Trace) -> u32 {
        trace.version << 1 | u32::from(self.has_new_lanes)
    }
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

struct Edge {
    exit: Rc<Exit>,
    /// The passes of the latest traces that were found to assume no more than the exit knows.
    admitted_to: [u32; 4],
}

/// The traces that start at one node: for each kind of mask, the one that guesses and the wary one.
type Traces = [[Option<Box<Trace>>; 2]; MaskKind::COUNT];

pub struct Code<'a> {
    pub graph: Graph<'a>,
    stepper: Stepper,
    /// By node.
    traces: Vec<Option<Box<Traces>>>,
    /// By the exit's number.
    edges: Vec<Edge>,
    /// How many exits have been flushed. An [`Origin`] counts them too, so that an old one names no new exit.
    flushed_edges: u64,
    versions: u32,
    /// How often each node has been stepped through, if the launch starts by stepping.
    visits: Option<Vec<u8>>,
    /// How often a new trace is interpreted before it is compiled, if it ever is.
    countdown: Option<u32>,
    tier: Tier,
    host: Host,
}

impl<'a> Code<'a> {
    pub fn new(graph: Graph<'a>, &Options { tier, level, .. }: &Options) -> Self {
        let (stepper, host) = (Stepper::new(level), Host::new(level));
        let waves = graph.shape.grid.into_iter().map(u64::from).fold(graph.shape.waves().into(), u64::saturating_mul);
        let visits = (tier == Tier::Auto && waves <= FEW_WAVES).then(Vec::new);
        let countdown = match tier {
            Tier::Compiled => Some(0),
            Tier::Auto => Some(if waves > MANY_WAVES { SETTLED } else { HOT }),
            Tier::Stepper | Tier::Interpreter => None,
        };
        let (traces, edges) = Default::default();
        Self { graph, stepper, traces, edges, flushed_edges: 0, versions: 0, visits, countdown, tier, host }
    }

    /// Runs the relay's wave until the scheduler is needed. Compiled code may move the relay on meanwhile. Gives the
    /// departure of the wave that it has come to, unless that one is still to run.
    #[inline(always)]
    pub fn run(&mut self, waves: &mut [Wave], relay: &mut Relay, memory: &mut Memory) -> Outcome<Option<Departure>> {
        let wave = &mut waves[relay.slot];
        let arrival = self.arrival(wave);
        let is_wary = arrival.edge.is_some_and(|edge| self.edges[edge].exit.way.is_wary);
        let entry = Entry { head: wave.path.node, kind: MaskKind::of(wave.path.mask, &self.graph.shape), is_wary };
        let is_ready = |trace: &Trace| trace.compiled.is_some() && self.is_admitted(arrival, trace);
        if !self.trace(entry).is_some_and(is_ready) && !self.prepare(entry, arrival) {
            return self.step(wave, memory, None).map(Some);
        }
        let trace = self.trace(entry).expect("the trace has been prepared");
        let exit = match &trace.compiled {
            Some(compiled) => compiled.run(&self.host, waves, relay, memory)?,
            None => Some(interpret(&trace.plan, &mut wave.frame, memory, self.host.level)?),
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
        if let Some(edge) = self.arrival(wave).edge {
            let kind = MaskKind::of(wave.path.mask, &self.graph.shape);
            self.host.point(&mut wave.frame, Link::after(edge as u32, kind));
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
    fn arrival(&self, wave: &Wave) -> Arrival {
        let edge = usize::try_from(wave.origin.exit.wrapping_sub(self.flushed_edges)).ok();
        let has_new_lanes = wave.path.mask & !wave.origin.mask != 0;
        Arrival { edge: edge.filter(|&edge| edge < self.edges.len()), has_new_lanes }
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
    fn is_admitted(&self, arrival: Arrival, trace: &Trace) -> bool {
        match arrival.edge {
            Some(edge) => self.edges[edge].admitted_to.contains(&arrival.pass(trace)),
            None => trace.assumed.iter().next().is_none(),
        }
    }

    #[inline(always)]
    fn depart(&self, exit: u32, wave: &mut Wave) -> Departure {
        wave.frame.berth.take_resume();
        wave.take_over();
        wave.origin = Origin { exit: self.flushed_edges + u64::from(exit), mask: wave.path.mask };
        let exit = &self.edges[exit as usize].exit;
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
        let mut trace = match self.slot_for(entry).take() {
            Some(trace) if self.is_admitted(arrival, &trace) => trace,
            old => self.trace_for(arrival, entry, old),
        };
        if trace.countdown == Some(0) {
            trace.compiled = compile(&trace.plan, &self.graph, &self.host);
            trace.version = self.next_version();
        }
        trace.countdown = trace.countdown.and_then(|runs| runs.checked_sub(1));
        self.admit(arrival, entry, &trace);
        *self.slot_for(entry) = Some(trace);
        true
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
        let known = arrival.edge.map(|edge| &self.edges[edge].exit.way.known);
        let known = &known.map_or_else(Knowledge::default, |known| match entry.kind {
            MaskKind::Full if !arrival.has_new_lanes => known.for_full_mask(),
            MaskKind::Partial if !arrival.has_new_lanes => known.clone(),
            _ => known.in_all_lanes(),
        });
        let (assumed, revisions) = match old {
            None => {
                let known = known.about(&self.graph.knowable_at(entry.head));
                (self.graph.long_loop_writes(entry.head).map(|writes| known.throughout(&writes)).unwrap_or(known), 0)
            }
            Some(old) => match old.assumed.revised(known, old.revisions) {
                Some(assumed) => (assumed, old.revisions + 1),
                None => return old,
            },
        };
        let plan = translate(&mut self.graph, entry, &assumed, self.edges.len() as u32, self.host.level);
        self.edges.extend(plan.exits().map(|exit| Edge { exit: exit.clone(), admitted_to: [0; 4] }));
        let version = self.next_version();
        Box::new(Trace { version, assumed, revisions, plan: Rc::new(plan), compiled: None, countdown: self.countdown })
    }

    fn next_version(&mut self) -> u32 {
        self.versions += 1;
        self.versions
    }

    /// Notes that the trace suits the exit, and lets compiled code go straight from the one to the other.
    fn admit(&mut self, arrival: Arrival, Entry { head, kind, .. }: Entry, trace: &Trace) {
        let receive = |link| trace.compiled.iter().for_each(|compiled| compiled.receive(link));
        let Some(Edge { exit, admitted_to }) = arrival.edge.map(|edge| &mut self.edges[edge]) else {
            return (head == NodeId::PROLOGUE && kind != MaskKind::Empty)
                .then_some(Link::start(kind))
                .map_or((), receive);
        };
        if admitted_to.contains(&arrival.pass(trace)) {
            return;
        }
        admitted_to.rotate_right(1);
        admitted_to[0] = arrival.pass(trace);
        let Some(route) = exit.way.route else { return };
        let is_partial = kind == MaskKind::Partial;
        if route.to == head {
            receive(Link::after(exit.number, kind));
        }
        if is_partial && route.to == head && arrival.has_new_lanes {
            receive(Link::merged(exit.number));
        }
        if is_partial && route.split.is_some_and(|split| split.behind.0 == head) {
            receive(Link::behind(exit.number));
        }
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
            self.flushed_edges += self.edges.drain(..).len() as u64;
            self.versions = 0;
        }
    }
}
