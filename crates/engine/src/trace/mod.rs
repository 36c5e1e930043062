//! Turns a stretch of guest code into an optimised plan.
//!
//! A trace is one path through the code, with side exits, along which **the mask never changes**. Each place has a
//! trace for each [`MaskKind`]. Under a full mask a register write is only a new name for a value, so constants,
//! uniform values and ramps (`base + stride * lane`) flow through the whole trace, and on into the next one
//! (`knowledge`).
//!
//! ```text
//! instructions --build, simplify--> values (`dag`) --order--> a list --allocate--> steps on slots (`plan`)
//! ```

mod allocate;
mod build;
mod dag;
mod exit;
mod facts;
mod knowledge;
mod order;
mod plan;
mod registers;
mod simplify;
mod steps;

pub use exit::{Exit, NextMask, Route};
pub use knowledge::Knowledge;
use lanesmith_lanes::Level;
pub use plan::{Mask, Plan, Step, VectorStep};

use crate::frame::Shape;
use crate::graph::{Graph, NodeId};

/// What a trace knows about the mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// The plan for the code from `head` on, which must be explored and must not need the stepper. Its exits are numbered
/// from `first_exit`.
pub fn translate(
    graph: &mut Graph,
    head: NodeId,
    mask: MaskKind,
    assumed: &Knowledge,
    first_exit: u32,
    level: Level,
) -> Plan {
    let dag = build::build(graph, head, mask, assumed);
    allocate::allocate(&dag, &order::order(&dag), &graph.shape, first_exit, level)
}
