//! Watches an access whose addresses were not understood, to see whether they keep to a pattern all the same.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::OVERSHOOT;
use crate::frame::lanes_of;
use crate::stride::Stride;

/// How many runs are watched.
const WATCHED: u8 = 32;
/// The lanes that are not the last of eight.
const WITHIN_EIGHTS: u64 = 0x7f7f_7f7f_7f7f_7f7f;

#[derive(Clone, Copy, Debug)]
pub struct Habit {
    stride: Stride,
    runs: u8,
    /// How many runs did not have the stride of the one before.
    changes: u8,
    /// In how many runs neighbouring lanes were far apart.
    scatterings: u8,
}

impl Habit {
    /// The stride that it will most likely have, if it has one.
    pub fn stride(&self) -> Option<Stride> {
        (self.changes <= self.runs / 4).then_some(self.stride)
    }

    pub fn is_scattered(&self) -> bool {
        self.scatterings > self.runs / 2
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
        Self { habit: Habit { stride, runs: 0, changes: 0, scatterings: 0 }.into(), is_over: false.into() }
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
