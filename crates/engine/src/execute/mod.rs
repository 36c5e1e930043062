//! One thread's translations of the guest's code, and how a wave runs them.

mod edges;
mod pace;
mod promote;
mod workshop;

use std::sync::Arc;

use edges::Edges;
pub use edges::Origin;
use lanesmith_ir::Location;
use pace::Pace;
use workshop::Piece;
pub use workshop::Workshop;

use crate::compile::{Compiled, Host, Link};
use crate::fault::Outcome;
use crate::graph::{Graph, NodeId};
use crate::interpret::interpret;
use crate::memory::Memory;
use crate::schedule::{Relay, Wave};
use crate::step::Stepper;
use crate::trace::{Counters, Entry, Knowledge, MaskKind};
use crate::{Observer, Options};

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
    piece: Arc<Piece>,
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
    /// Traces that may be ready to compile along with another. They may have been replaced since.
    due: Vec<Entry>,
    versions: u32,
    /// How often each node has been stepped through, if the launch starts by stepping.
    visits: Vec<u8>,
    pace: Pace,
    host: Host,
    workshop: &'a Workshop,
    /// In place of the workshop's, once this thread makes plans for itself alone.
    counters: Option<Counters>,
}

impl<'a> Code<'a> {
    pub fn new(graph: Graph<'a>, options: &Options, workshop: &'a Workshop) -> Self {
        let (stepper, host) = (Stepper::new(options.level), Host::new(options.level));
        let pace = Pace::new(options, &graph.shape);
        let (traces, edges, due, visits) = Default::default();
        Self { graph, stepper, traces, edges, due, versions: 0, visits, pace, host, workshop, counters: None }
    }

    /// Runs the relay's wave until the scheduler is needed. Compiled code may move the relay on meanwhile. Gives the
    /// departure of the wave that it has come to, unless that one is still to run.
    #[inline(always)]
    pub fn run(&mut self, waves: &mut [Wave], relay: &mut Relay, memory: &mut Memory) -> Outcome<Option<Departure>> {
        let wave = &mut waves[relay.slot];
        let arrival = self.edges.arrival(wave);
        let is_wary = arrival.exit.is_some_and(|exit| self.edges.exit(exit).way.is_wary);
        let entry = Entry { head: wave.path.node, kind: MaskKind::of(wave.path.mask, &self.graph.shape), is_wary };
        let is_ready = |trace: &Trace| trace.countdown.is_none() && self.edges.is_admitted(arrival, trace);
        if !self.trace(entry).is_some_and(is_ready) && !self.prepare(entry, arrival) {
            return self.step(wave, memory, None).map(Some);
        }
        let trace = self.trace(entry).expect("the trace has been prepared");
        let exit = match &trace.compiled {
            Some(compiled) => compiled.run(&self.host, waves, relay, memory)?,
            None => Some(interpret(&trace.piece.plan, &mut wave.frame, memory)?),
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
            self.due.clear();
            self.edges.flush();
            self.host.close_windows();
            (self.versions, self.counters) = (0, Some(Counters::default()));
        }
    }
}
