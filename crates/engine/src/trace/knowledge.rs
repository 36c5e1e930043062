//! What one trace tells the next about a wave's registers.
//!
//! Knowledge describes the frame, and the frame is always right by itself: to forget is always safe. A trace is first
//! translated under all that its first caller knew. When a caller comes that knows less, it is translated again under
//! what both know. So none of it is tested while the code runs.

use lanesmith_ir::Reg;

use super::facts::Facts;
use crate::graph::{LoopWrites, RegSet};
use crate::stride::Stride;

/// After this many revisions a register that changes is forgotten outright, and after that many all are. Without
/// them, a value that moves one register along in each round of a loop would cost a translation for each register.
const PATIENT_REVISIONS: u32 = 6;
const LAST_REVISION: u32 = 24;

/// What is known about one register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Known {
    /// These hold in every lane.
    pub facts: Facts,
    /// If it is a ramp: the facts of the base, and the stride. The base is then in a scalar slot too.
    pub ramp: Option<(Facts, Stride)>,
    /// Whether it is that ramp only in the active lanes, as a counter is in a loop that some lanes have left.
    pub only_active: bool,
}

impl Known {
    pub const NOTHING: Self = Self { facts: Facts::VARYING, ramp: None, only_active: false };

    /// The nearest that holds for both.
    fn widened(self, other: Self) -> Self {
        let ramp = match (self.ramp, other.ramp) {
            (Some((base, stride)), Some((other_base, other_stride))) if stride == other_stride => {
                Some((base.widened(other_base), stride))
            }
            _ => None,
        };
        let only_active = ramp.is_some() && (self.only_active || other.only_active);
        Self { facts: self.facts.widened(other.facts), ramp, only_active }
    }
}

/// In the order of the registers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Knowledge(Vec<(Reg, Known)>);

impl FromIterator<(Reg, Known)> for Knowledge {
    fn from_iter<I: IntoIterator<Item = (Reg, Known)>>(entries: I) -> Self {
        let mut entries: Vec<_> = entries.into_iter().filter(|&(_, known)| known != Known::NOTHING).collect();
        entries.sort_unstable_by_key(|&(reg, _)| reg);
        Self(entries)
    }
}

impl Knowledge {
    pub fn get(&self, reg: Reg) -> Known {
        self.0.binary_search_by_key(&reg, |&(reg, _)| reg).map_or(Known::NOTHING, |at| self.0[at].1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Reg, Known)> {
        self.0.iter().copied()
    }

    pub fn about(&self, registers: &RegSet) -> Self {
        self.iter().filter(|&(reg, _)| registers.contains(reg)).collect()
    }

    /// What holds whichever lanes are active.
    pub fn in_all_lanes(&self) -> Self {
        let plain =
            |known: Known| Known { ramp: known.ramp.filter(|_| !known.only_active), only_active: false, ..known };
        self.iter().map(|(reg, known)| (reg, plain(known))).collect()
    }

    /// What holds when every lane is active.
    pub fn for_full_mask(&self) -> Self {
        self.iter().map(|(reg, known)| (reg, Known { only_active: false, ..known })).collect()
    }

    /// What is likely to hold in every round of a loop.
    pub fn throughout(&self, writes: &LoopWrites) -> Self {
        let stepped = |known: Known| Known {
            ramp: known.ramp.map(|(_, stride)| (Facts::UNIFORM, stride)),
            facts: Facts::VARYING,
            ..known
        };
        let kept = self.iter().filter(|&(reg, _)| !writes.mixed.contains(reg));
        kept.map(|(reg, known)| (reg, if writes.written.contains(reg) { stepped(known) } else { known })).collect()
    }

    /// What holds under `other` too, or `None` if all of it does. `revisions` counts the earlier times.
    pub fn revised(&self, other: &Self, revisions: u32) -> Option<Self> {
        let widened = |(reg, known): (Reg, Known)| known.widened(other.get(reg));
        if self.iter().all(|entry| widened(entry) == entry.1) {
            return None;
        }
        let kept = self.iter().filter(|&entry| revisions < PATIENT_REVISIONS || widened(entry) == entry.1);
        Some(kept.filter(|_| revisions < LAST_REVISION).map(|entry| (entry.0, widened(entry))).collect())
    }
}
