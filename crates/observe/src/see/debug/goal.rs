//! Where a launch is, and where it is to stop next.

use std::fmt;

use lanesmith_diag::Diagnostic;

use crate::see::CodePlace;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaveId {
    pub group: [u32; 3],
    pub index: u32,
}

impl fmt::Display for WaveId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [x, y, z] = self.group;
        write!(f, "({x},{y},{z}) wave {}", self.index)
    }
}

/// A point in a launch that is the same in every run of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    pub wave: WaveId,
    /// How many instructions the wave ran before this one.
    pub count: u64,
    /// Whether this one has written its results.
    pub is_after: bool,
}

/// How deep a wave is in calls. Deeper is greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Depth {
    pub calls: i32,
    /// Within the last of those.
    pub inlined: u32,
}

/// Why the launch stopped.
#[derive(Clone, Debug, Default)]
pub struct Cause {
    pub remarks: Vec<String>,
    /// Findings, or the fault.
    pub diagnostics: Vec<Diagnostic>,
    /// The lane that it is about.
    pub lane: Option<u32>,
    pub is_fault: bool,
}

impl Cause {
    pub fn remark(remark: impl Into<String>) -> Self {
        Self { remarks: vec![remark.into()], ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.remarks.is_empty() && self.diagnostics.is_empty()
    }
}

#[derive(Clone, Debug)]
pub enum Goal {
    /// The next instruction of any wave.
    Any(Cause),
    /// The wave's instruction with this count.
    Step(WaveId, u64),
    /// The wave's next instruction that is less deep in calls, or as deep and on another line.
    Next {
        wave: WaveId,
        depth: Depth,
        line: Option<(String, u32)>,
    },
    /// The wave's next instruction that is less deep in calls.
    Finish {
        wave: WaveId,
        depth: Depth,
    },
    Until(WaveId, CodePlace),
    /// A breakpoint, a watchpoint or a finding, after passing this many breakpoints.
    Continue {
        passing: u64,
    },
    /// The wave's next instruction.
    Wave(WaveId),
    Replay(Moment, Cause),
    /// Notes the last thing before `end` that `Continue` would stop for, and then replays to that.
    Search {
        end: Moment,
        last: Option<(Moment, Cause)>,
    },
}

impl Goal {
    /// The wave that is being stepped. Other waves pass breakpoints meanwhile.
    pub fn stepping(&self) -> Option<WaveId> {
        match *self {
            Self::Step(wave, _) | Self::Next { wave, .. } | Self::Finish { wave, .. } | Self::Until(wave, _) => {
                Some(wave)
            }
            _ => None,
        }
    }

    /// Whether it passes breakpoints, watchpoints and findings.
    pub fn is_direct(&self) -> bool {
        matches!(self, Self::Wave(_) | Self::Replay(..))
    }

    pub fn is_backward(&self) -> bool {
        matches!(self, Self::Replay(..) | Self::Search { .. })
    }
}
