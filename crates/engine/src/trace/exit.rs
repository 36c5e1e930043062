//! The ways out of a trace.

use lanesmith_ir::JumpKind;

use super::plan::Mask;
use super::{Knowledge, MaskKind};
use crate::compile::Link;
use crate::execute::Departure;
use crate::graph::{Action, Graph, NodeId};

pub struct Exit {
    /// Unique among one thread's traces.
    pub number: u32,
    /// The lanes of an action.
    pub lanes: Mask,
    pub departure: Departure,
    pub known: Knowledge,
    pub route: Option<Route>,
    /// The compiled code at the route's end, for each kind of mask.
    pub links: [Link; MaskKind::COUNT],
}

/// How an exit leads to the next trace without the scheduler.
#[derive(Clone, Copy, Debug)]
pub struct Route {
    pub to: NodeId,
    pub mask: NextMask,
    /// Whether only some of the running lanes may take it, which is a case for the scheduler.
    pub may_split: bool,
    /// The address of `to`, if other lanes may be ready at or before it. They go first.
    pub yields_at: Option<u64>,
    /// Every cycle of traces has a route that does not lead forward, and that one counts the wave's turn down.
    pub takes_fuel: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum NextMask {
    Same(MaskKind),
    /// It is in the scalar slots from this one on.
    From(u32),
}

impl Route {
    /// For an exit of the trace at `head`.
    pub fn find(departure: Departure, head: NodeId, kind: MaskKind, graph: &Graph) -> Option<Self> {
        let (shape, same) = (&graph.shape, NextMask::Same(kind));
        let (to, mask) = match departure {
            Departure::Goto(to) => (to, same),
            Departure::Act { node, .. } => match graph[node].action {
                Action::Jump(to, JumpKind::Plain) => (to, same),
                Action::SetMask => (graph[node].next, NextMask::From(shape.home(shape.flow_scalar(0)))),
                _ => return None,
            },
        };
        let (address, by_lane) = (graph[to].location.address, shape.diverges_by_lane());
        Some(Self {
            to,
            mask,
            may_split: by_lane && matches!(departure, Departure::Act { .. }),
            yields_at: (by_lane && kind != MaskKind::Full).then_some(address),
            takes_fuel: address <= graph[head].location.address,
        })
    }
}
