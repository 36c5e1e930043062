//! Turns a stretch of guest code into an optimised plan.
//!
//! A trace is one path through the code, with side exits. Each place has a trace for each [`MaskKind`]. A full or
//! empty mask stays so all along. Under a full one a register write is only a new name for a value, so constants,
//! uniform values and ramps (`ramp`) flow through the whole trace, and on into the next one (`knowledge`).
//!
//! ```text
//! instructions --build, simplify--> values (`dag`) --order--> a list --allocate--> steps on slots (`plan`)
//! ```

mod allocate;
mod build;
mod dag;
mod exit;
mod facts;
mod guess;
mod knowledge;
mod masks;
mod order;
mod plan;
mod ramp;
mod registers;
mod simplify;
mod steps;

pub use exit::{Exit, NextMask, Route, Split, Way};
pub use knowledge::Knowledge;
use lanesmith_lanes::Level;
pub use plan::{Counters, Mask, Plan, Step, VectorStep};

use crate::frame::Shape;
use crate::graph::{Graph, NodeId};

/// What a trace knows about the mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MaskKind {
    Full,
    Partial,
    Empty,
}

impl MaskKind {
    pub const COUNT: usize = 3;

    #[inline]
    pub fn of(mask: u64, shape: &Shape) -> Self {
        match mask {
            0 => Self::Empty,
            _ if mask == shape.full_mask() => Self::Full,
            _ => Self::Partial,
        }
    }
}

/// Which trace a wave needs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Entry {
    pub head: NodeId,
    pub kind: MaskKind,
    /// Whether a guess has failed for the wave, so that the trace must make none.
    pub is_wary: bool,
}

/// The plan for the code from the entry on, which must be explored and must not need the stepper.
pub fn translate(graph: &mut Graph, entry: Entry, assumed: &Knowledge, counters: &Counters, level: Level) -> Plan {
    let dag = build::build(graph, entry, assumed);
    allocate::allocate(&dag, &order::order(&dag), &graph.shape, counters, level)
}
