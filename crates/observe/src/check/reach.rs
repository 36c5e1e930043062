//! The memory that an instruction's accesses reach, as runs of lanes at adjacent addresses or at one.

use lanesmith_engine::{Event, Extent, ExtentKind};
use lanesmith_ir::{Access, Address, Inst};

use super::span;

/// The manner and the address of a step that reaches memory.
#[inline]
pub fn access_of(step: &Inst) -> Option<(&Access, &Address)> {
    match step {
        Inst::Load(access, address) | Inst::Store(access, address, _) | Inst::Atomic(access, address, ..) => {
            Some((access, address))
        }
        _ => None,
    }
}

/// Consecutive lanes in one memory.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub memory: ExtentKind,
    /// The address at which that memory starts.
    pub base: u64,
    /// Where the first lane's bytes lie in it.
    pub offset: u64,
    pub first: usize,
    pub lanes: usize,
    /// What each lane moves.
    pub bytes: usize,
    /// `bytes`, or 0 if all lanes have the same address.
    pub stride: usize,
}

impl Run {
    #[inline]
    pub fn mask(&self) -> u64 {
        span(self.first, self.lanes)
    }

    /// The bytes from the first lane's first to the last lane's last.
    #[inline]
    pub fn length(&self) -> usize {
        (self.lanes - 1) * self.stride + self.bytes
    }

    /// The part of it that is one lane's.
    #[inline]
    pub fn only(&self, lane: usize) -> Self {
        Self { offset: self.offset + ((lane - self.first) * self.stride) as u64, first: lane, lanes: 1, ..*self }
    }
}

/// The accesses of the running instruction. Memory that cannot be written is left out, and so is a lane that faults.
#[derive(Default)]
pub struct Reach {
    runs: Vec<Run>,
    /// Each access's step, and where its runs end.
    accesses: Vec<(usize, usize)>,
}

impl Reach {
    #[inline]
    pub fn clear(&mut self) {
        self.runs.clear();
        self.accesses.clear();
    }

    #[inline]
    pub fn all(&self) -> &[Run] {
        &self.runs
    }

    /// Each access's step and its runs.
    #[inline]
    pub fn accesses(&self) -> impl Iterator<Item = (usize, &[Run])> {
        self.accesses.iter().scan(0, |start, &(step, end)| Some((step, &self.runs[std::mem::replace(start, end)..end])))
    }

    #[inline]
    pub fn of(&self, step: usize) -> &[Run] {
        self.accesses().find(|access| access.0 == step).map_or(&[], |access| access.1)
    }

    #[inline(always)]
    pub fn add(&mut self, event: &Event, step: usize, lanes: u64) {
        let Some((access, address)) = access_of(&event.wave.instruction().steps[step]) else { return };
        let (lo, hi) = (event.words(address.base.lo), event.words(address.base.hi));
        // The lanes whose address is `stride` beyond that of the lane before.
        let linked = lanes & lanes << 1;
        let (same, adjacent) = match linked {
            0 => (0, 0),
            _ => (linked & following(lo, hi, 0), linked & following(lo, hi, access.bytes.into())),
        };
        let (mut rest, mut known) = (lanes, None);
        while rest != 0 {
            let first = rest.trailing_zeros() as usize;
            let [same, adjacent] = [same, adjacent].map(|links| (links >> first >> 1).trailing_ones() as usize);
            let (bytes, mut lanes) = (usize::from(access.bytes), 1 + same.max(adjacent));
            let stride = if same > 0 { 0 } else { bytes };
            let at = (u64::from(hi[first]) << 32 | u64::from(lo[first])).wrapping_add_signed(address.offset.into())
                & access.space.address_mask();
            let holds = |extent: &Extent, length: usize| {
                extent.bytes.checked_sub(at.wrapping_sub(extent.start)).is_some_and(|room| room >= length as u64)
            };
            if !known.is_some_and(|extent| holds(&extent, bytes)) {
                known = event.wave.extent(access.space, at).filter(|extent| holds(extent, bytes));
            }
            if !known.is_some_and(|extent| holds(&extent, (lanes - 1) * stride + bytes)) {
                lanes = 1;
            }
            if let Some(Extent { kind, start, .. }) = known.filter(|extent| extent.kind != ExtentKind::ReadOnly) {
                self.runs.push(Run { memory: kind, base: start, offset: at - start, first, lanes, bytes, stride });
            }
            rest &= !span(first, lanes);
        }
        self.accesses.push((step, self.runs.len()));
    }
}

/// The lanes whose address is `stride` beyond that of the lane before. Lane 0's bit means nothing.
#[inline(always)]
fn following(lo: &[u32], hi: &[u32], stride: u32) -> u64 {
    let row = |first: usize, count: usize| {
        let (lo, hi) = (&lo[first - 1..][..=count], &hi[first - 1..][..=count]);
        let follows = |lane: usize| (lo[lane + 1].wrapping_sub(lo[lane]) == stride) & (hi[lane + 1] == hi[lane]);
        u64::from((0..count).fold(0, |mask, lane| mask | u32::from(follows(lane)) << lane)) << first
    };
    // Overlapping rows of whole vectors are quicker than one of 31 lanes.
    row(1, 16) | row(16, 16) | if lo.len() > 32 { row(32, 32) } else { 0 }
}
