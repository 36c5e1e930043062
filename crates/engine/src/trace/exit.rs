//! The ways out of a trace.

use lanesmith_ir::JumpKind;

use super::plan::{Mask, Step};
use super::{Knowledge, MaskKind};
use crate::execute::Departure;
use crate::frame::fixed;
use crate::graph::{Action, Graph, NodeId};
use crate::schedule::Meeting;

pub struct Exit {
    /// Unique among the traces that any one thread has.
    pub number: u32,
    /// The lanes of an action.
    pub lanes: Mask,
    pub way: Way,
    /// What it does before it leaves: it fills rows, and then sets scalars to constants.
    pub owed: Vec<Step>,
}

impl Exit {
    pub fn ends_lanes(&self) -> bool {
        self.way.route.is_some_and(|route| route.meeting == Some(Meeting::END))
    }
}

/// Where an exit leads, and what it tells the trace there.
#[derive(Clone, Debug)]
pub struct Way {
    pub departure: Departure,
    pub route: Option<Route>,
    pub known: Knowledge,
    /// Whether the next trace must make no guesses.
    pub is_wary: bool,
}

/// How an exit leads to the next trace without the scheduler.
#[derive(Clone, Copy, Debug)]
pub struct Route {
    pub to: NodeId,
    /// That of `to`.
    pub address: u64,
    pub mask: NextMask,
    /// Whether only some of the lanes may take it.
    pub may_split: bool,
    /// What then happens, if it is a plain jump.
    pub split: Option<Split>,
    /// Whether other lanes may be ready at or before the address. They go first.
    pub yields: bool,
    /// Every cycle of traces has a route that does not lead forward, and that one counts the wave's turn down.
    pub takes_fuel: bool,
    /// The wave waits here while the group's other waves run.
    pub meeting: Option<Meeting>,
}

/// The two places of lanes that have parted at a jump, each with its address.
#[derive(Clone, Copy, Debug)]
pub struct Split {
    pub behind: (NodeId, u64),
    pub ahead: (NodeId, u64),
    /// Whether it is the lanes that jump that are behind.
    pub jumps_back: bool,
}

impl Split {
    pub fn at(node: NodeId, graph: &Graph) -> Option<Self> {
        let Action::Jump(to, JumpKind::Plain) = graph[node].action else { return None };
        let [to, next] = [to, graph[node].next].map(|node| (node, graph[node].location.address));
        let jumps_back = to.1 < next.1;
        let (behind, ahead) = if jumps_back { (to, next) } else { (next, to) };
        (to.1 != next.1).then_some(Self { behind, ahead, jumps_back })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NextMask {
    Same(MaskKind),
    /// It is in the scalar slots from this one on.
    From(u32),
}

impl Route {
    /// Whether the exit's own action changes the mask.
    pub fn sets_mask(&self) -> bool {
        matches!(self.mask, NextMask::From(slot) if slot != fixed::MASK)
    }

    /// For an exit of the trace at `head`, which it takes with that `mask`.
    pub fn find(departure: Departure, head: NodeId, mask: NextMask, graph: &Graph) -> Option<Self> {
        let (shape, mut meeting) = (&graph.shape, None);
        let (to, mask) = match departure {
            Departure::Goto(to) => (to, mask),
            Departure::Act { node, .. } => match graph[node].action {
                Action::Jump(to, JumpKind::Plain) => (to, mask),
                Action::SetMask => (graph[node].next, NextMask::From(shape.home(shape.flow_scalar(0)))),
                _ => {
                    meeting = Some(Meeting::at(node, graph)?);
                    (graph[node].next, mask)
                }
            },
        };
        let (address, by_lane) = (graph[to].location.address, shape.diverges_by_lane());
        let acting = if let Departure::Act { node, .. } = departure { by_lane.then_some(node) } else { None };
        let split = acting.and_then(|node| Split::at(node, graph));
        let lowest = split.map_or(address, |split| split.behind.1);
        Some(Self {
            to,
            address,
            mask,
            may_split: acting.is_some(),
            split,
            yields: by_lane && mask != NextMask::Same(MaskKind::Full) && meeting.is_none(),
            takes_fuel: lowest <= graph[head].location.address && meeting != Some(Meeting::END),
            meeting,
        })
    }
}
