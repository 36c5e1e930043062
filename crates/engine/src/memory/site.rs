//! A memory access of the guest's, with its operands resolved.

use std::sync::atomic::{Ordering, fence};

use lanesmith_ir::{Access, AtomicOp, Order, Scope, Space};
use smallvec::SmallVec;

use super::habit::{Habit, Watch};
use super::{Hint, Memory};
use crate::Level;
use crate::fault::Outcome;
use crate::frame::{Frame, Source, join};
use crate::graph::NodeId;
use crate::stride::Stride;

#[derive(Clone, Debug)]
pub enum SiteKind {
    Load,
    /// One load for the whole wave, into scalar slots.
    UniformLoad,
    Store,
    /// With the rows of its data.
    Atomic(AtomicOp, SmallVec<[u32; 4]>),
}

/// What one guest instruction moves.
#[derive(Clone, Debug)]
pub struct Transfer {
    pub offset: i32,
    /// Where each word goes to, or comes from in a store.
    pub slots: SmallVec<[u32; 4]>,
    pub origin: NodeId,
}

/// Accesses of one manner, at constant offsets from the same addresses. No result may share a row with an operand, and
/// no two transfers may store to one address.
#[derive(Clone, Debug)]
pub struct Site {
    pub kind: SiteKind,
    pub access: Access,
    pub lo: Source,
    pub hi: Source,
    /// What each lane adds to `lo`.
    pub stride: Stride,
    pub transfers: SmallVec<[Transfer; 1]>,
    /// How many low bits of `lo` are known to be zero.
    pub zero_bits: u32,
    /// The least and the most that `lo` can be.
    pub low_range: (u32, u32),
    /// In a plan: which of a thread's [windows](super::Window) is its own.
    pub window: u32,
    /// The lowest offset of any transfer.
    pub first_offset: i32,
    pub(super) words: SmallVec<[(u32, u32); 4]>,
    pub(super) hint: Hint,
    pub(super) level: Level,
    watch: Watch,
}

impl Site {
    /// The transfers' offsets must differ by multiples of the alignment.
    pub fn new(
        kind: SiteKind,
        access: Access,
        (lo, hi, stride): (Source, Source, Stride),
        transfers: SmallVec<[Transfer; 1]>,
        (level, lanes): (Level, u32),
    ) -> Self {
        let first_offset = transfers.iter().map(|transfer| transfer.offset).min().unwrap_or(0);
        let words = transfers.iter().flat_map(|transfer| {
            let distance = transfer.offset.abs_diff(first_offset);
            (distance..).step_by(4).zip(transfer.slots.iter().copied())
        });
        let mut words: SmallVec<[_; 4]> = words.collect();
        if matches!(kind, SiteKind::Store) {
            words.sort_unstable();
        }
        let usual_step = if access.space == Space::Private { 0 } else { access.bytes.into() };
        let watch = Watch::new(Stride::linear(lanes, usual_step));
        let ((zero_bits, window, hint), low_range) = (Default::default(), (0, !0));
        Self {
            kind,
            access,
            lo,
            hi,
            stride,
            transfers,
            zero_bits,
            low_range,
            window,
            first_offset,
            words,
            hint,
            level,
            watch,
        }
    }

    pub fn is_load(&self) -> bool {
        matches!(self.kind, SiteKind::Load)
    }

    pub fn has_row_of_addresses(&self) -> bool {
        [self.lo, self.hi].iter().any(|word| matches!(word, Source::Row(_)))
    }

    /// Whether an address can be misaligned, for all that is known.
    pub fn may_be_misaligned(&self) -> bool {
        let added = self.stride.bits() | self.first_offset as u32;
        self.zero_bits.min(added.trailing_zeros()) < self.access.align.ilog2()
    }

    /// Looks at the addresses of one of its first runs.
    #[inline]
    pub fn watch(&self, frame: &Frame, lanes: u64) {
        if let Source::Row(row) = self.lo
            && !self.watch.is_over()
            && lanes != 0
        {
            self.watch.note(frame.vector(row), lanes);
        }
    }

    /// Whether its addresses are not understood, and so are watched.
    pub fn has_habit(&self) -> bool {
        matches!(self.lo, Source::Row(_))
    }

    /// What has been seen of a row of addresses.
    pub fn habit(&self) -> Habit {
        self.watch.habit()
    }

    /// Each word that is moved: its distance from the lowest offset, and its slot. A store's are in order of distance.
    pub fn words(&self) -> &[(u32, u32)] {
        &self.words
    }

    pub(super) fn writes(&self) -> bool {
        matches!(self.kind, SiteKind::Store | SiteKind::Atomic(..))
    }

    /// The rows of the data that it stores or combines with memory.
    pub fn data_rows(&self) -> impl Iterator<Item = u32> {
        let operands = if let SiteKind::Atomic(_, rows) = &self.kind { &rows[..] } else { &[] };
        self.slots_if(matches!(self.kind, SiteKind::Store)).chain(operands.iter().copied())
    }

    /// The rows or the scalar slots that it loads into.
    pub fn results(&self) -> impl Iterator<Item = Source> {
        let place = if matches!(self.kind, SiteKind::UniformLoad) { Source::Scalar } else { Source::Row };
        self.slots_if(!matches!(self.kind, SiteKind::Store)).map(place)
    }

    fn slots_if(&self, wanted: bool) -> impl Iterator<Item = u32> {
        self.words.iter().filter(move |_| wanted).map(|&(_, slot)| slot)
    }

    /// Carries the access out in the given lanes.
    #[inline]
    pub fn run(&self, frame: &mut Frame, memory: &mut Memory, lanes: u64) -> Outcome {
        if lanes == 0 {
            return Ok(());
        }
        if self.access.sync.is_some() {
            return self.run_ordered(frame, memory, lanes);
        }
        match self.run_quickly(frame, memory, lanes) {
            0 => Ok(()),
            rest => self.run_exactly(frame, memory, rest),
        }
    }

    /// Whether it promises an order to work-items that another thread of the host may run.
    pub fn orders_threads(&self) -> bool {
        matches!(self.access.sync, Some((order, Scope::Device)) if order != Order::Relaxed)
    }

    fn run_ordered(&self, frame: &mut Frame, memory: &mut Memory, lanes: u64) -> Outcome {
        let ordered = self.orders_threads() && !memory.map.alone;
        if ordered {
            fence(Ordering::SeqCst);
        }
        // Anything wider than a word must not tear, which only the exact path sees to.
        let rest = if self.access.bytes <= 4 { self.run_quickly(frame, memory, lanes) } else { lanes };
        self.run_exactly(frame, memory, rest)?;
        if ordered {
            fence(Ordering::SeqCst);
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn low_word(&self, frame: &Frame, lane: u32) -> u32 {
        frame.get(self.lo, lane).wrapping_add(self.stride.of(lane))
    }

    #[inline(always)]
    pub(super) fn address(&self, frame: &Frame, lane: u32, offset: i32) -> u64 {
        join(self.low_word(frame, lane), frame.get(self.hi, lane)).wrapping_add_signed(offset.into())
            & self.access.space.address_mask()
    }
}
