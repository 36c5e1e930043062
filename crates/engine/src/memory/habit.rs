//! Watches an access whose addresses were not understood, to see whether they keep to a stride all the same.

use crate::frame::lanes_of;
use crate::stride::Stride;

/// How many runs are watched.
const WATCHED: u8 = 32;

#[derive(Clone, Copy, Debug)]
pub struct Habit {
    stride: Stride,
    runs: u8,
    /// How many runs did not have the stride of the one before.
    changes: u8,
}

impl Habit {
    /// Until it is seen, it is taken to have that stride.
    pub fn new(stride: Stride) -> Self {
        Self { stride, runs: 0, changes: 0 }
    }

    pub fn is_settled(&self) -> bool {
        self.runs == WATCHED
    }

    /// The stride that it will most likely have, if it has one.
    pub fn stride(&self) -> Option<Stride> {
        (self.changes <= self.runs / 4).then_some(self.stride)
    }

    /// `lanes` must not be empty.
    pub fn note(&mut self, addresses: &[u32], lanes: u64) {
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
        self.runs += 1;
    }
}
