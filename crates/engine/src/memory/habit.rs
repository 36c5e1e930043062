//! Watches an access whose addresses were not understood, to see whether they keep to a pattern all the same.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::OVERSHOOT;
use crate::frame::lanes_of;
use crate::stride::Stride;

/// How many runs are watched.
const WATCHED: u8 = 32;
/// Fewer lanes than this often have rising addresses by chance.
const TELLING_LANES: u32 = 6;
/// The lanes that are not the last of eight.
const WITHIN_EIGHTS: u64 = 0x7f7f_7f7f_7f7f_7f7f;

#[derive(Clone, Copy, Debug, Default)]
pub struct Habit {
    stride: Stride,
    runs: u8,
    /// How many runs did not have the stride of the one before.
    changes: u8,
    /// In how many runs neighbouring lanes were far apart.
    scatterings: u8,
    /// In how many runs enough lanes had rising addresses, and in how many they did not.
    rises: u8,
    falls: u8,
    /// The sum, over the rises, of the mean distance between neighbours.
    pitches: u64,
}

impl Habit {
    /// The stride that it will most likely have, if it has one.
    pub fn stride(&self) -> Option<Stride> {
        (self.changes <= self.runs / 4).then_some(self.stride)
    }

    pub fn is_scattered(&self) -> bool {
        self.scatterings > self.runs / 2
    }

    /// If each lane has a row of its own, after that of the lane before: about how many bytes apart they start.
    pub fn pitch(&self) -> Option<u32> {
        (self.falls < self.rises.div_ceil(4)).then(|| (self.pitches / u64::from(self.rises)) as u32)
    }

    fn note_order(&mut self, addresses: &[u32], lanes: u64) {
        let (first, last) = (lanes.trailing_zeros(), lanes.ilog2());
        if !lanes_of(lanes).map(|lane| addresses[lane as usize]).is_sorted() {
            self.falls += 1;
        } else if lanes.count_ones() >= TELLING_LANES {
            self.rises += 1;
            self.pitches += u64::from((addresses[last as usize] - addresses[first as usize]) / (last - first));
        }
    }

    fn note(&mut self, addresses: &[u32], lanes: u64) {
        let base = |lane: u32| addresses[lane as usize].wrapping_sub(self.stride.of(lane));
        let first = base(lanes.trailing_zeros());
        if lanes_of(lanes).any(|lane| base(lane) != first) {
            self.changes += 1;
            self.stride = Stride::new(addresses.len() as u32, |distance| {
                let pair = lanes_of(lanes & lanes >> distance).find(|lane| lane & distance == 0);
                let weight = |lane: u32| addresses[(lane + distance) as usize].wrapping_sub(addresses[lane as usize]);
                pair.map_or(self.stride.of(distance), weight)
            });
        }
        let is_far = |lane: u32| addresses[lane as usize].abs_diff(addresses[lane as usize + 1]) as usize > OVERSHOOT;
        self.scatterings += u8::from(lanes_of(lanes & lanes >> 1 & WITHIN_EIGHTS).any(is_far));
        self.note_order(addresses, lanes);
        self.runs += 1;
    }
}

/// A habit, to which all the threads that run the access add what they see.
#[derive(Debug)]
pub struct Watch {
    habit: Mutex<Habit>,
    is_over: AtomicBool,
}

impl Watch {
    /// Until the access is seen, it is taken to have that stride.
    pub fn new(stride: Stride) -> Self {
        Self { habit: Habit { stride, ..Habit::default() }.into(), is_over: false.into() }
    }

    #[inline]
    pub fn is_over(&self) -> bool {
        self.is_over.load(Relaxed)
    }

    pub fn habit(&self) -> Habit {
        *self.habit.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `lanes` must not be empty. A run is not worth waiting for another thread.
    pub fn note(&self, addresses: &[u32], lanes: u64) {
        if let Some(mut habit) = self.habit.try_lock().ok().filter(|habit| habit.runs < WATCHED) {
            habit.note(addresses, lanes);
            self.is_over.store(habit.runs == WATCHED, Relaxed);
        }
    }
}

/// The copy keeps what has been seen so far.
impl Clone for Watch {
    fn clone(&self) -> Self {
        Self { habit: self.habit().into(), is_over: self.is_over().into() }
    }
}
