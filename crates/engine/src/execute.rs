//! One thread's translations of the guest's code, and the choice between the tiers.

use lanesmith_lanes::Level;

use crate::compile::{Compiled, compile};
use crate::fault::Outcome;
use crate::graph::{Graph, NodeId};
use crate::interpret::interpret;
use crate::memory::Memory;
use crate::schedule::Wave;
use crate::step::Stepper;
use crate::trace::{MaskKind, Plan, Step, translate};
use crate::{Observer, Options, Tier};

/// Compiling a trace takes about as long as interpreting it this many times.
const HOT: u32 = 40;

/// How a stretch of code ended.
#[derive(Clone, Copy, Debug)]
pub enum Departure {
    /// All the running lanes go on there.
    Goto(NodeId),
    /// These lanes take the action of that node.
    Act { node: NodeId, lanes: u64 },
}

struct Trace {
    plan: Plan,
    compiled: Option<Compiled>,
    /// How many more times it is interpreted before it is compiled, if it ever is.
    countdown: Option<u32>,
}

pub struct Code<'a> {
    pub graph: Graph<'a>,
    stepper: Stepper,
    /// By node, then by kind of mask.
    traces: Vec<Option<Box<Trace>>>,
    tier: Tier,
    level: Level,
}

impl<'a> Code<'a> {
    pub fn new(graph: Graph<'a>, &Options { tier, level, .. }: &Options) -> Self {
        Self { graph, stepper: Stepper::new(level), traces: Vec::new(), tier, level }
    }

    /// Runs the wave's running lanes until the scheduler is needed.
    #[inline(always)]
    pub fn run(&mut self, wave: &mut Wave, memory: &mut Memory) -> Outcome<Departure> {
        let key = wave.path.node.index() * MaskKind::COUNT + MaskKind::of(wave.path.mask, &self.graph.shape) as usize;
        if let Some(Some(trace)) = self.traces.get(key)
            && let Some(compiled) = &trace.compiled
        {
            let exit = compiled.run(&trace.plan, &mut wave.frame, memory)?;
            return Ok(departure(&trace.plan, exit, wave));
        }
        self.run_uncompiled(key, wave, memory)
    }

    #[inline(never)]
    fn run_uncompiled(&mut self, key: usize, wave: &mut Wave, memory: &mut Memory) -> Outcome<Departure> {
        let head = wave.path.node;
        self.graph.explore(head);
        if self.tier == Tier::Stepper || self.graph[head].needs_stepper {
            return self.step(wave, memory, None);
        }
        if self.traces.len() <= key {
            self.traces.resize_with(key + 1, || None);
        }
        let trace = self.traces[key].get_or_insert_with(|| {
            let kind = MaskKind::of(wave.path.mask, &self.graph.shape);
            let countdown = [(Tier::Compiled, 0), (Tier::Auto, HOT)].into_iter().find(|&(tier, _)| tier == self.tier);
            let plan = translate(&mut self.graph, head, kind, self.level);
            Box::new(Trace { plan, compiled: None, countdown: countdown.map(|(_, runs)| runs) })
        });
        if trace.countdown == Some(0) {
            trace.compiled = compile(&trace.plan, head, &self.graph, self.level);
        }
        trace.countdown = trace.countdown.and_then(|runs| runs.checked_sub(1));
        let exit = match &trace.compiled {
            Some(compiled) => compiled.run(&trace.plan, &mut wave.frame, memory)?,
            None => {
                wave.frame.reserve(trace.plan.rows, trace.plan.scalars);
                interpret(&trace.plan, &mut wave.frame, memory, self.level)?
            }
        };
        Ok(departure(&trace.plan, exit, wave))
    }

    /// Runs one guest instruction.
    pub fn step(
        &mut self,
        wave: &mut Wave,
        memory: &mut Memory,
        observer: Option<&mut dyn Observer>,
    ) -> Outcome<Departure> {
        self.graph.explore(wave.path.node);
        self.stepper.step(&self.graph, wave, memory, observer)
    }

    /// Forgets code that the guest may have rewritten.
    pub fn flush(&mut self) {
        if self.graph.flush() {
            self.stepper.forget();
            self.traces.clear();
        }
    }
}

#[inline(always)]
fn departure(plan: &Plan, exit: usize, wave: &Wave) -> Departure {
    match &plan.steps[exit] {
        Step::Exit { lanes, departure: Departure::Act { node, .. } } => {
            Departure::Act { node: *node, lanes: wave.frame.mask(lanes) }
        }
        Step::Exit { departure, .. } => *departure,
        _ => unreachable!("a trace ends at an exit"),
    }
}
