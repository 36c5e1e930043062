//! A trace, ready to run: steps on the slots of a frame. The interpreter and the compiler both work from it.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use lanesmith_ir::Op;
use lanesmith_lanes::{Kernel, Level, MAX_OUTPUTS, Operands};
use smallvec::SmallVec;

use super::Exit;
use crate::frame::Source;
use crate::graph::NodeId;
use crate::memory::Site;
use crate::stride::Stride;

/// A mask of lanes: its low word and its high word.
pub type Mask = [Source; 2];

pub struct Plan {
    /// The last is an exit that is always taken.
    pub steps: Vec<Step>,
    /// How much of a frame the steps use.
    pub rows: u32,
    pub scalars: u32,
    /// From here on there is a vector for each input of an operation, which holds nothing from one step to the next.
    pub spare_row: u32,
    pub level: Level,
}

impl Plan {
    pub fn last_exit(&self) -> &Exit {
        let Some(Step::Exit(exit)) = self.steps.last() else { unreachable!("a plan ends with an exit") };
        exit
    }

    pub fn exits(&self) -> impl Iterator<Item = &Arc<Exit>> {
        self.steps.iter().filter_map(|step| if let Step::Exit(exit) = step { Some(exit) } else { None })
    }
}

/// Numbers the exits and the accesses of plans. A thread keeps what is its own of each in a table.
#[derive(Default)]
pub struct Counters {
    exits: AtomicU32,
    windows: AtomicU32,
}

impl Counters {
    pub(super) fn next_exit(&self) -> u32 {
        self.exits.fetch_add(1, Relaxed)
    }

    pub(super) fn next_window(&self) -> u32 {
        self.windows.fetch_add(1, Relaxed)
    }

    /// Others, which go on from where these are.
    pub fn fork(&self) -> Self {
        Self { exits: self.exits.load(Relaxed).into(), windows: self.windows.load(Relaxed).into() }
    }
}

/// Results go to rows, except where a step says that they go to scalar slots.
pub enum Step {
    Vector(VectorStep),
    /// Adds the stride to `from`. A row is copied as it is.
    Fill {
        to: u32,
        from: Source,
        stride: Stride,
    },
    /// Into a scalar slot: whether the wave's horizon is at or before the address.
    Reached {
        to: u32,
        address: u64,
    },
    LaneBit {
        to: u32,
        mask: Mask,
    },
    /// Into a scalar slot for each row of the wave.
    Ballot {
        to: SmallVec<[u32; 2]>,
        row: u32,
    },
    /// Into scalar slots.
    Scalar {
        op: Op,
        inputs: SmallVec<[Source; 3]>,
        outputs: SmallVec<[u32; 2]>,
    },
    SetScalar {
        to: u32,
        from: Source,
    },
    Shuffle {
        to: u32,
        values: u32,
        lanes: u32,
    },
    /// Into a scalar slot.
    PickLane {
        to: u32,
        values: u32,
        lane: Source,
    },
    /// Into a scalar slot.
    Reduce {
        to: u32,
        op: Op,
        values: u32,
        lanes: Mask,
    },
    Memory {
        site: Box<Site>,
        lanes: Mask,
        /// The lanes again, as a row of truth values, unless they are all or none.
        active: Option<u32>,
    },
    Fence,
    Require {
        failing: Mask,
        message: &'static str,
        origin: NodeId,
    },
    /// Taken unless its lanes are none.
    Exit(Arc<Exit>),
}

/// An operation on every lane.
pub struct VectorStep {
    pub op: Op,
    pub inputs: SmallVec<[Source; 3]>,
    pub outputs: [u32; MAX_OUTPUTS],
    /// How the interpreter does it, once it has had to.
    pub call: OnceLock<Box<(Kernel, Operands)>>,
    /// Which inputs hold nothing but all ones or zero, as bits.
    pub boolean_inputs: u8,
    /// False if nothing can tell one NaN result from another.
    pub nan_matters: bool,
}

impl Step {
    /// Calls `visit` with each operand that the step reads, apart from the scheduler's scalars.
    pub fn for_each_read(&self, mut visit: impl FnMut(Source)) {
        let mut all = |sources: &[Source]| sources.iter().copied().for_each(&mut visit);
        match *self {
            Self::Vector(ref step) => all(&step.inputs),
            Self::Scalar { ref inputs, .. } => all(inputs),
            Self::Fill { from, .. } | Self::SetScalar { from, .. } => all(&[from]),
            Self::LaneBit { mask, .. } | Self::Require { failing: mask, .. } => all(&mask),
            Self::Exit(ref exit) => {
                all(&exit.lanes);
                let base = |step: &Self| if let Self::Fill { from, .. } = *step { Some(from) } else { None };
                exit.owed.iter().filter_map(base).for_each(visit);
            }
            Self::Ballot { row, .. } => all(&[Source::Row(row)]),
            Self::Shuffle { values, lanes, .. } => all(&[values, lanes].map(Source::Row)),
            Self::PickLane { values, lane, .. } => all(&[Source::Row(values), lane]),
            Self::Reduce { values, lanes: [lo, hi], .. } => all(&[Source::Row(values), lo, hi]),
            Self::Memory { ref site, lanes: [lo, hi], active } => {
                all(&[site.lo, site.hi, lo, hi]);
                site.data_rows().chain(active).map(Source::Row).for_each(visit);
            }
            Self::Reached { .. } | Self::Fence => {}
        }
    }

    /// Calls `visit` with each row or scalar slot whose earlier contents the step makes worthless.
    pub fn for_each_written(&self, mut visit: impl FnMut(Source)) {
        match *self {
            Self::Vector(ref step) => step.outputs[..step.op.outputs()].iter().for_each(|&to| visit(Source::Row(to))),
            Self::Fill { to, .. } | Self::LaneBit { to, .. } | Self::Shuffle { to, .. } => visit(Source::Row(to)),
            Self::Scalar { outputs: ref slots, .. } | Self::Ballot { to: ref slots, .. } => {
                slots.iter().for_each(|&to| visit(Source::Scalar(to)))
            }
            Self::SetScalar { to, .. }
            | Self::Reached { to, .. }
            | Self::PickLane { to, .. }
            | Self::Reduce { to, .. } => visit(Source::Scalar(to)),
            Self::Memory { ref site, .. } => site.results().for_each(visit),
            Self::Fence | Self::Require { .. } | Self::Exit(_) => {}
        }
    }
}
