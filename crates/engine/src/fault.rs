//! Why a launch ended early.

use std::fmt;

use lanesmith_ir::{Description, Location};

use crate::graph::NodeId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    OutOfBounds,
    Misaligned,
    ReadOnly,
    /// An instruction that cannot be run, or undefined behaviour that the front end reports.
    Instruction,
    /// A barrier that can never complete.
    Barrier,
    /// The [`Control`](crate::Control) or an observer stopped the launch.
    Stopped,
}

/// What went wrong, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
    pub location: Location,
    pub instruction: Description,
    pub group: [u32; 3],
    /// The wave's index in its work-group.
    pub wave: u32,
    /// The first lane at fault.
    pub lane: u32,
    /// That lane's work-item.
    pub local_id: [u32; 3],
    /// Other instructions that have a part in it, each with a remark.
    pub related: Vec<(String, Description)>,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { message, instruction, group, wave, lane, .. } = self;
        write!(f, "{message}: `{}` in work-group {group:?}, wave {wave}, lane {lane}", instruction.text)
    }
}

impl std::error::Error for Fault {}

/// A fault as the running code knows it. The scheduler adds who was running.
#[derive(Debug)]
pub(crate) struct Trap {
    pub kind: FaultKind,
    pub message: String,
    pub node: NodeId,
    pub lane: u32,
    pub related: Vec<(String, NodeId)>,
}

pub(crate) type Outcome<T = ()> = Result<T, Box<Trap>>;

impl Trap {
    /// Blames the lowest of `lanes`, or lane 0 if there is none.
    #[cold]
    pub fn new(kind: FaultKind, message: impl Into<String>, node: NodeId, lanes: u64) -> Box<Self> {
        let lane = lanes.trailing_zeros() % 64;
        Box::new(Self { kind, message: message.into(), node, lane, related: Vec::new() })
    }
}
