//! The barriers of one work-group.

use crate::graph::NodeId;

/// How many barriers a work-group has.
pub const BARRIERS: usize = 16;

/// Work-items that come to a barrier together.
pub struct Arrival {
    pub items: u32,
    /// How many work-items complete the barrier, or 0 for all that have not exited.
    pub expected: u32,
    /// True votes in the low half, false ones in the high half.
    pub tally: u32,
    pub node: NodeId,
}

#[derive(Default)]
pub struct Barriers {
    /// For each barrier that is in use, the sum of its arrivals, with the node of the first.
    open: [Option<Arrival>; BARRIERS],
    /// The barriers that are in use, as bits.
    in_use: u64,
    live_items: u32,
    /// Each with its tally.
    completed: Vec<(u32, u32)>,
}

impl Barriers {
    #[inline]
    pub fn reset(&mut self, items: u32) {
        crate::frame::lanes_of(std::mem::take(&mut self.in_use)).for_each(|id| self.open[id as usize] = None);
        self.completed.clear();
        self.live_items = items;
    }

    /// Whether no work-item has arrived at any.
    #[inline]
    pub fn are_idle(&self) -> bool {
        self.in_use == 0 && self.completed.is_empty()
    }

    /// Where the first work-items came to this barrier, if any have.
    #[inline]
    pub fn first_arrival(&self, id: u32) -> Option<NodeId> {
        self.open[id as usize].as_ref().map(|first| first.node)
    }

    #[inline]
    pub fn arrive(&mut self, id: u32, arrival: Arrival) {
        match &mut self.open[id as usize] {
            Some(sum) => (sum.items, sum.tally) = (sum.items + arrival.items, sum.tally.wrapping_add(arrival.tally)),
            unused => *unused = Some(arrival),
        }
        self.in_use |= 1 << id;
        self.complete_if_due(id);
    }

    #[inline]
    pub fn exit(&mut self, items: u32) {
        self.live_items -= items;
        crate::frame::lanes_of(self.in_use).for_each(|id| self.complete_if_due(id));
    }

    #[inline]
    fn needed(&self, sum: &Arrival) -> u32 {
        if sum.expected == 0 { self.live_items } else { sum.expected }
    }

    #[inline]
    fn complete_if_due(&mut self, id: u32) {
        if let Some(sum) = self.open[id as usize].as_ref().filter(|sum| sum.items >= self.needed(sum)) {
            self.completed.push((id, sum.tally));
            self.open[id as usize] = None;
            self.in_use &= !(1 << id);
        }
    }

    #[inline]
    pub fn has_completed(&self) -> bool {
        !self.completed.is_empty()
    }

    /// A barrier whose waiters are still to be released, and its tally.
    pub fn next_completed(&mut self) -> Option<(u32, u32)> {
        self.completed.pop()
    }

    pub fn shortfall(&self, id: u32) -> String {
        let (arrived, needed) = self.open[id as usize].as_ref().map_or((0, 0), |sum| (sum.items, self.needed(sum)));
        format!("{arrived} of {needed} work-items have arrived, and no other can")
    }
}
