//! One thread's translations of the guest's code, and the choice between the tiers.

use std::rc::Rc;

use lanesmith_ir::Location;

use crate::compile::{Compiled, Host, compile};
use crate::fault::Outcome;
use crate::frame::{Shape, Source, fixed};
use crate::graph::{Graph, NodeId};
use crate::interpret::interpret;
use crate::memory::Memory;
use crate::schedule::Wave;
use crate::step::Stepper;
use crate::trace::{Exit, Knowledge, MaskKind, Plan, translate};
use crate::{Observer, Options, Tier};

/// Compiling a trace takes about as long as interpreting it this many times.
const HOT: u32 = 40;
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
pub struct Origin(u64);

impl Origin {
    pub const UNKNOWN: Self = Self(u64::MAX);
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
    /// The latest versions of traces that were found to assume no more than the exit knows.
    admitted_to: [u32; 4],
    /// The node of its action, if that is sure to be taken by the whole wave.
    taken_by_all: Option<NodeId>,
}

impl Edge {
    fn new(exit: &Rc<Exit>, shape: &Shape) -> Self {
        let is_whole = !shape.diverges_by_lane() || exit.lanes[0] == Source::Const(!0);
        let taken_by_all =
            if let Departure::Act { node, .. } = exit.departure { is_whole.then_some(node) } else { None };
        Self { exit: exit.clone(), admitted_to: [0; 4], taken_by_all }
    }
}

pub struct Code<'a> {
    pub graph: Graph<'a>,
    stepper: Stepper,
    /// By node, then by kind of mask.
    traces: Vec<Option<Box<Trace>>>,
    /// By the exit's number.
    edges: Vec<Edge>,
    /// How many exits have been flushed. An [`Origin`] counts them too, so that an old one names no new exit.
    flushed_edges: u64,
    versions: u32,
    /// How often each node has been stepped through, if the launch starts by stepping.
    visits: Option<Vec<u8>>,
    tier: Tier,
    host: Host,
}

impl<'a> Code<'a> {
    pub fn new(graph: Graph<'a>, &Options { tier, level, .. }: &Options) -> Self {
        let (stepper, host) = (Stepper::new(level), Host::new(level));
        let waves = graph.shape.grid.into_iter().map(u64::from).fold(graph.shape.waves().into(), u64::saturating_mul);
        let visits = (tier == Tier::Auto && waves <= FEW_WAVES).then(Vec::new);
        let (traces, edges) = Default::default();
        Self { graph, stepper, traces, edges, flushed_edges: 0, versions: 0, visits, tier, host }
    }

    /// Runs the wave's running lanes until the scheduler is needed.
    #[inline(always)]
    pub fn run(&mut self, wave: &mut Wave, memory: &mut Memory) -> Outcome<Departure> {
        let Some(compiled) = self.compiled_for(wave) else { return self.run_slowly(wave, memory) };
        let exit = self.run_compiled(compiled, wave, memory)?;
        Ok(self.depart(exit, wave))
    }

    /// The compiled code that the wave runs next, if there is any yet. It suits any wave that came the same way.
    #[inline(always)]
    pub fn compiled_for(&self, wave: &Wave) -> Option<&Compiled> {
        let kind = MaskKind::of(wave.path.mask, &self.graph.shape);
        let trace = self.traces.get(key(wave.path.node, kind))?.as_ref()?;
        trace.compiled.as_ref().filter(|_| self.is_admitted(wave.origin, trace))
    }

    /// Gives the exit that the wave takes. It is still to [`depart`](Self::depart) by it.
    #[inline(always)]
    pub fn run_compiled(&self, compiled: &Compiled, wave: &mut Wave, memory: &mut Memory) -> Outcome<u32> {
        compiled.run(&self.host, &mut wave.frame, memory)
    }

    /// The node of an exit's action, if that is sure to be taken by the whole wave.
    #[inline(always)]
    pub fn taken_by_all(&self, exit: u32) -> Option<NodeId> {
        self.edges[exit as usize].taken_by_all
    }

    #[inline(always)]
    fn edge_index(&self, origin: Origin) -> usize {
        usize::try_from(origin.0.wrapping_sub(self.flushed_edges)).unwrap_or(usize::MAX)
    }

    #[inline(always)]
    fn is_admitted(&self, origin: Origin, trace: &Trace) -> bool {
        match self.edges.get(self.edge_index(origin)) {
            Some(edge) => edge.admitted_to.contains(&trace.version),
            None => trace.assumed.iter().next().is_none(),
        }
    }

    #[inline(always)]
    pub fn note_exit(&self, exit: u32, wave: &mut Wave) {
        wave.origin = Origin(self.flushed_edges + u64::from(exit));
        // Compiled code may have changed it on its way from trace to trace.
        wave.path.mask = wave.frame.scalar_pair(fixed::MASK);
    }

    #[inline(always)]
    pub fn depart(&self, exit: u32, wave: &mut Wave) -> Departure {
        self.note_exit(exit, wave);
        match *self.edges[exit as usize].exit {
            Exit { departure: Departure::Act { node, .. }, ref lanes, .. } => {
                Departure::Act { node, lanes: wave.frame.mask(lanes) }
            }
            Exit { departure, .. } => departure,
        }
    }

    #[inline(never)]
    fn run_slowly(&mut self, wave: &mut Wave, memory: &mut Memory) -> Outcome<Departure> {
        let (head, kind) = (wave.path.node, MaskKind::of(wave.path.mask, &self.graph.shape));
        self.graph.explore(head);
        if self.tier == Tier::Stepper || self.graph[head].needs_stepper || self.is_cold(head) {
            return self.step(wave, memory, None);
        }
        let key = key(head, kind);
        self.traces.resize_with(self.traces.len().max(key + 1), || None);
        let mut trace = match self.traces[key].take() {
            Some(trace) if self.is_admitted(wave.origin, &trace) => trace,
            old => self.trace_for(wave.origin, head, kind, old),
        };
        if trace.countdown == Some(0) {
            trace.compiled = compile(&trace.plan, &self.graph, &self.host);
            trace.version = self.next_version();
        }
        trace.countdown = trace.countdown.and_then(|runs| runs.checked_sub(1));
        self.admit(wave.origin, head, kind, &trace);
        let trace = self.traces[key].insert(trace);
        let exit = match &trace.compiled {
            Some(compiled) => compiled.run(&self.host, &mut wave.frame, memory)?,
            None => interpret(&trace.plan, &mut wave.frame, memory, self.host.level)?,
        };
        Ok(self.depart(exit, wave))
    }

    /// Counts a visit.
    fn is_cold(&mut self, node: NodeId) -> bool {
        let Some(visits) = &mut self.visits else { return false };
        visits.resize(visits.len().max(node.index() + 1), 0);
        visits[node.index()] = visits[node.index()].saturating_add(1);
        // A trace starts only where a block does, since only there is it known which registers matter.
        visits[node.index()] <= WARM || !self.graph[node].starts_block
    }

    /// A trace that assumes no more than `origin` knows: the old one if it will do.
    fn trace_for(&mut self, origin: Origin, head: NodeId, kind: MaskKind, old: Option<Box<Trace>>) -> Box<Trace> {
        let nothing = Knowledge::default();
        let known = self.edges.get(self.edge_index(origin)).map_or(&nothing, |edge| &edge.exit.known);
        let (assumed, revisions) = match old {
            None => (known.about(&self.graph.live_at(head)), 0),
            Some(old) => match old.assumed.revised(known, old.revisions) {
                Some(assumed) => (assumed, old.revisions + 1),
                None => return old,
            },
        };
        let plan = translate(&mut self.graph, head, kind, &assumed, self.edges.len() as u32, self.host.level);
        self.edges.extend(plan.exits().map(|exit| Edge::new(exit, &self.graph.shape)));
        let countdown = match self.tier {
            Tier::Compiled => Some(0),
            Tier::Auto => Some(HOT),
            Tier::Stepper | Tier::Interpreter => None,
        };
        let version = self.next_version();
        Box::new(Trace { version, assumed, revisions, plan: Rc::new(plan), compiled: None, countdown })
    }

    fn next_version(&mut self) -> u32 {
        self.versions += 1;
        self.versions
    }

    /// Notes that the trace suits the exit, and lets compiled code go straight from the one to the other.
    fn admit(&mut self, origin: Origin, head: NodeId, kind: MaskKind, trace: &Trace) {
        let index = self.edge_index(origin);
        let Some(edge) = self.edges.get_mut(index).filter(|edge| !edge.admitted_to.contains(&trace.version)) else {
            return;
        };
        edge.admitted_to.rotate_right(1);
        edge.admitted_to[0] = trace.version;
        if let Some(compiled) = trace.compiled.as_ref().filter(|_| edge.exit.route.is_some_and(|way| way.to == head)) {
            compiled.receive(&edge.exit.links[kind as usize]);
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

#[inline(always)]
fn key(node: NodeId, kind: MaskKind) -> usize {
    node.index() * MaskKind::COUNT + kind as usize
}
