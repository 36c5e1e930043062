//! One thread's translations of the guest's code, and the choice between the tiers.

use crate::fault::Outcome;
use crate::graph::{Graph, NodeId};
use crate::memory::Memory;
use crate::schedule::Wave;
use crate::step::Stepper;
use crate::{Observer, Options};

/// How a stretch of code ended.
#[derive(Clone, Copy, Debug)]
pub enum Departure {
    /// All the running lanes go on there.
    Goto(NodeId),
    /// These lanes take the action of that node.
    Act { node: NodeId, lanes: u64 },
}

pub struct Code<'a> {
    pub graph: Graph<'a>,
    stepper: Stepper,
}

impl<'a> Code<'a> {
    pub fn new(graph: Graph<'a>, options: &Options) -> Self {
        Self { graph, stepper: Stepper::new(options.level) }
    }

    /// Runs the wave's running lanes until the scheduler is needed.
    #[inline]
    pub fn run(&mut self, wave: &mut Wave, memory: &mut Memory) -> Outcome<Departure> {
        self.step(wave, memory, None)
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
        }
    }
}
