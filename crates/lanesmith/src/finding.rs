//! The checks that a launch can run, and what they find.

use std::fmt;
use std::str::FromStr;

use lanesmith_observe::check::{self, Kind};

use crate::{Error, Message};

/// Something to look for while a kernel runs. It parses from its name in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Check {
    /// Conflicting accesses to shared or global memory with nothing to order them.
    Race,
    /// A value that was never written, where it reaches an output, an address or a branch.
    Uninit,
    /// A GCN register used before the `s_waitcnt` that covers its load.
    Wait,
    /// A NaN or an infinity made from finite inputs. It also warns of underflow.
    Nan,
    /// The checks that correct code always passes: `Race`, `Uninit` and `Wait`.
    All,
}

impl Check {
    pub(crate) fn enable(self, settings: &mut check::Settings) {
        settings.race |= matches!(self, Self::Race | Self::All);
        settings.uninit |= matches!(self, Self::Uninit | Self::All);
        settings.wait |= matches!(self, Self::Wait | Self::All);
        settings.nan |= self == Self::Nan;
    }
}

impl FromStr for Check {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "race" => Ok(Self::Race),
            "uninit" => Ok(Self::Uninit),
            "wait" => Ok(Self::Wait),
            "nan" => Ok(Self::Nan),
            "all" => Ok(Self::All),
            _ => Err(Error::new(format!("the checks are race, uninit, wait, nan and all, not `{name}`"))),
        }
    }
}

/// A place where findings are not wanted. It parses from `FILE:LINE`, `LINE` or `0xADDRESS`, after `CHECK@` if it is
/// for one check alone: `race@queue.s:41`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Silence(pub(crate) check::Silence);

impl FromStr for Silence {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        text.parse().map(Self).map_err(Error::new)
    }
}

/// One kind of trouble at one place, however often it happened. The details are those of the first time.
#[derive(Clone, Debug)]
pub struct Finding(pub(crate) check::Finding);

/// The sort of a [`Finding`]. Its `Display` form is the name in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FindingKind {
    /// From [`Check::Race`].
    Race,
    /// From [`Check::Uninit`].
    Uninit,
    /// From [`Check::Wait`].
    Wait,
    /// From [`Check::Nan`]: an invalid operation.
    Nan,
    /// From [`Check::Nan`]: an overflow, or a pole such as a division by zero.
    Infinity,
    /// From [`Check::Nan`]: a result too small to be a normal number. It is only a warning.
    Underflow,
}

impl Finding {
    /// What sort of finding it is.
    pub fn kind(&self) -> FindingKind {
        match self.0.kind {
            Kind::Race => FindingKind::Race,
            Kind::Uninit => FindingKind::Uninit,
            Kind::Wait => FindingKind::Wait,
            Kind::Nan => FindingKind::Nan,
            Kind::Infinity => FindingKind::Infinity,
            Kind::Underflow => FindingKind::Underflow,
        }
    }

    /// Whether it fails the launch.
    pub fn is_error(&self) -> bool {
        self.0.is_error()
    }

    /// What is wrong, in words.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The instructions that had a part in it. The first is where it was noticed; a second is the other access of a
    /// race, the load that was not waited for, or the read of what was never written.
    pub fn sides(&self) -> impl ExactSizeIterator<Item = Side<'_>> {
        self.0.sides.iter().map(Side)
    }

    /// How many times it happened, counting each lane.
    pub fn count(&self) -> u64 {
        self.0.count
    }

    /// For [`Check::Nan`]: whether the value, or a NaN or an infinity that came of it, was stored in global memory.
    pub fn reached_output(&self) -> Option<bool> {
        self.0.reached_output
    }

    /// What would mend it, such as the `s_waitcnt` to add.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    pub(crate) fn to_message(&self) -> Message {
        Message(self.0.diagnostic())
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.diagnostic().fmt(f)
    }
}

impl fmt::Display for FindingKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Race => "race",
            Self::Uninit => "uninit",
            Self::Wait => "wait",
            Self::Nan => "nan",
            Self::Infinity => "infinity",
            Self::Underflow => "underflow",
        })
    }
}

/// One lane's run of one instruction, as a part of a [`Finding`].
#[derive(Clone, Copy, Debug)]
pub struct Side<'a>(&'a check::Side);

impl<'a> Side<'a> {
    /// What it did, such as "reads 4 bytes".
    pub fn action(self) -> &'a str {
        &self.0.action
    }

    /// The instruction, in its own syntax.
    pub fn instruction(self) -> &'a str {
        &self.0.instruction.text
    }

    /// The instruction's source file, if it came from text or has line information.
    pub fn file(self) -> Option<&'a str> {
        Some(&self.0.instruction.place.as_ref()?.file)
    }

    /// Its line in that file, counted from 1.
    pub fn line(self) -> Option<u32> {
        Some(self.0.instruction.place.as_ref()?.line)
    }

    /// The instruction's address, as a listing shows it.
    pub fn address(self) -> Option<u64> {
        self.0.instruction.address
    }

    /// The work-group's place in the grid.
    pub fn group(self) -> [u32; 3] {
        self.0.group
    }

    /// The work-item's place in its work-group.
    pub fn work_item(self) -> [u32; 3] {
        self.0.work_item
    }

    /// The wave's index in its work-group.
    pub fn wave(self) -> u32 {
        self.0.wave
    }

    /// The lane in that wave.
    pub fn lane(self) -> u32 {
        self.0.lane
    }

    /// The values that matter, each with its name, as text.
    pub fn values(self) -> impl ExactSizeIterator<Item = (&'a str, &'a str)> {
        self.0.values.iter().map(|(name, value)| (&**name, &**value))
    }
}
