//! The marks on shared or private memory.

use std::ops::Range;

use lanesmith_engine::ExtentKind;
use rustc_hash::FxHashMap;

use super::{Origin, UNSEEN};
use crate::check::reach::Run;
use crate::check::span;

/// A flag for each byte answers nearly every question. Only a word that was stored with marks has more.
#[derive(Clone, Default)]
pub struct Memory {
    /// Set for a byte that has marks.
    flags: Vec<u64>,
    /// What the flags start as.
    initial: u64,
    /// The flags that may have changed since.
    touched: Range<usize>,
    /// By word: its marked bits and their origin. A flagged byte with no entry is marked as a whole.
    details: FxHashMap<usize, (u32, Origin)>,
}

impl Memory {
    pub fn new(starts_marked: bool) -> Self {
        Self { initial: u64::from(starts_marked).wrapping_neg(), ..Self::default() }
    }

    #[inline]
    pub fn reset(&mut self) {
        self.flags[std::mem::take(&mut self.touched)].fill(self.initial);
        self.details.clear();
    }

    #[inline]
    pub fn any_marked(&self, bytes: Range<usize>) -> bool {
        masks(bytes).any(|(index, mask)| self.flags.get(index).unwrap_or(&self.initial) & mask != 0)
    }

    #[inline]
    pub fn set_flags(&mut self, bytes: Range<usize>, marked: bool) {
        let (start, end) = (bytes.start / 64, bytes.end.div_ceil(64));
        if self.flags.len() < end {
            self.flags.resize(end, self.initial);
        }
        let Range { start: low, end: high } = if self.touched.is_empty() { start..end } else { self.touched.clone() };
        self.touched = low.min(start)..high.max(end);
        for (index, mask) in masks(bytes) {
            self.flags[index] = self.flags[index] & !mask | if marked { mask } else { 0 };
        }
    }

    /// The marks on the bytes at these places, the first in the low bits.
    pub fn load(&self, places: impl Iterator<Item = usize>) -> (u32, Origin) {
        let marked = places.enumerate().filter(|&(_, place)| self.any_marked(place..place + 1));
        marked.fold((0, UNSEEN), |(all, _), (index, place)| {
            let (bits, origin) = self.details.get(&(place / 4)).copied().unwrap_or((!0, UNSEEN));
            (all | (bits >> (place % 4 * 8) & 0xff) << (8 * index), origin)
        })
    }

    pub fn store(&mut self, places: impl Iterator<Item = usize>, bits: u32, origin: Origin) {
        for (place, byte) in places.zip(bits.to_le_bytes()) {
            self.set_flags(place..place + 1, byte != 0);
            if byte != 0 {
                let (entry, shift) = (self.details.entry(place / 4).or_insert((!0, origin)), place % 4 * 8);
                *entry = (entry.0 & !(0xff << shift) | u32::from(byte) << shift, origin);
            }
        }
    }
}

/// The flags of some bytes, a word of flags at a time.
#[inline]
fn masks(Range { start, end }: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    (start / 64..end.div_ceil(64)).map(move |index| {
        let first = start.max(index * 64);
        (index, span(first % 64, end.min(index * 64 + 64) - first))
    })
}

/// Where a lane's byte lies in the marks. Private memory is interleaved by word there, as scratch addresses see it.
#[inline]
pub fn place(run: &Run, lane: usize, byte: usize, wave_size: usize) -> usize {
    let offset = run.only(lane).offset as usize + byte;
    if run.memory == ExtentKind::Private { (offset / 4 * wave_size + lane) * 4 + offset % 4 } else { offset }
}

/// Visits the stretches of the marks that a run covers.
#[inline]
pub fn for_each_stretch(run: &Run, wave_size: usize, mut visit: impl FnMut(Range<usize>)) {
    let mut stretch = |lane, byte, length| {
        let start = place(run, lane, byte, wave_size);
        visit(start..start + length);
    };
    let is_words = run.offset.is_multiple_of(4) && run.bytes.is_multiple_of(4);
    match run.memory {
        ExtentKind::Private if is_words && run.stride == 0 => {
            (0..run.bytes).step_by(4).for_each(|byte| stretch(run.first, byte, 4 * run.lanes));
        }
        ExtentKind::Private => {
            let length = if is_words { 4 } else { 1 };
            for lane in run.first..run.first + run.lanes {
                (0..run.bytes).step_by(length).for_each(|byte| stretch(lane, byte, length));
            }
        }
        _ => stretch(run.first, 0, run.length()),
    }
}
