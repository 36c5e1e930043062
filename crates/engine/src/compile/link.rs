//! The numbers by which compiled traces find each other.

use crate::trace::MaskKind;

/// An index into a thread's table of code addresses. There is one for each way on from each exit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Link(u32);

const KINDS: u32 = MaskKind::COUNT as u32;
const PER_EXIT: u32 = KINDS + 1 + Link::RESUMED;

impl Link {
    /// How many places an exit remembers at which waiting lanes have gone on. It is a power of two.
    pub const RESUMED: u32 = 16;
    /// It is never linked, since no wave starts with an empty mask.
    pub const NOWHERE: Self = Self::start(MaskKind::Empty);

    /// Leads to the trace with which a wave starts.
    pub const fn start(kind: MaskKind) -> Self {
        Self(kind as u32)
    }

    pub fn after(exit: u32, kind: MaskKind) -> Self {
        Self((exit + 1) * PER_EXIT + kind as u32)
    }

    /// For the lanes that go on when the exit splits them. Where lanes split, a mask is never empty.
    pub fn behind(exit: u32) -> Self {
        Self::after(exit, MaskKind::Empty)
    }

    /// For a partial mask that waiting lanes have just joined.
    pub fn merged(exit: u32) -> Self {
        Self((exit + 1) * PER_EXIT + KINDS)
    }

    /// For lanes that waited at the node with this index, and that the running ones have passed. Other nodes have the
    /// same link, so it may lead elsewhere.
    pub fn resumed(exit: u32, node: usize) -> Self {
        Self(Self::merged(exit).0 + 1 + node as u32 % Self::RESUMED)
    }

    pub fn exit(self) -> Option<u32> {
        (self.0 / PER_EXIT).checked_sub(1)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}
