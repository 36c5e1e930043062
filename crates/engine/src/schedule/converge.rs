//! Opens the barriers at which the lanes of one wave wait for each other.

use super::paths::{Path, Wait, Wave};
use crate::frame::lanes_of;

/// After this many yields in a row, lanes at a convergence barrier stop waiting: they may hold the lock that the
/// others spin on. A loop in which one lane succeeds in each round never gets this far.
const PATIENCE: u32 = 256;

impl Wave {
    /// With no lanes ready: opens the convergence barriers that are complete, then starts a new round of yields.
    pub(super) fn wake(&mut self) {
        let impatient = self.yields > PATIENCE;
        // Lanes in a call may have put their caller's barriers aside, so those stay shut while such lanes can go on.
        self.parked.sort_by_key(|path| std::cmp::Reverse(path.depth));
        let mut busy_depth = i32::MIN;
        let waiting: smallvec::SmallVec<[u64; 8]> =
            self.parked.iter().map(|path| self.lanes_waiting(path.wait)).collect();
        // The mask of the lanes that have just been let through an exclusive wait.
        let mut chosen = None;
        for (index, peers) in waiting.into_iter().enumerate() {
            let path = self.parked[index];
            let free = match path.wait {
                Wait::Rejoin(_) if impatient => path.mask,
                Wait::Rejoin(row) if path.depth >= busy_depth => self.rejoined(row, path.mask, peers),
                Wait::SyncLanes { row, exclusive } => {
                    self.synced(row, path.mask, peers, exclusive.then_some(&mut chosen))
                }
                _ => 0,
            };
            if free != 0 || path.wait == Wait::Yielded {
                busy_depth = busy_depth.max(path.depth);
            }
            if let Wait::Rejoin(row) = path.wait {
                // They leave the barrier, or else any lanes that come later would wait for them.
                lanes_of(free).for_each(|lane| self.frame.vector_mut(row)[lane as usize] = 0);
            }
            if free != 0 {
                self.yields = 0;
                self.parked[index].mask &= !free;
                self.parked.push(Path { mask: free, wait: Wait::Ready, ..path });
            }
        }
        self.parked.retain(|path| path.mask != 0);
        self.parked.iter_mut().filter(|path| path.wait == Wait::Yielded).for_each(|path| path.wait = Wait::Ready);
    }

    fn lanes_waiting(&self, wait: Wait) -> u64 {
        let alike = |other| other == wait || matches!((other, wait), (Wait::SyncLanes { .. }, Wait::SyncLanes { .. }));
        self.parked.iter().filter(|path| alike(path.wait)).fold(0, |lanes, path| lanes | path.mask)
    }

    /// Those of `lanes` whose mask in `row` names only lanes among the `waiting` that have the same mask.
    fn synced(&self, row: u32, mut lanes: u64, waiting: u64, mut chosen: Option<&mut Option<u64>>) -> u64 {
        let mask_of = |lane: u32| u64::from(self.frame.vector(row)[lane as usize]) & self.live;
        let mut free = 0;
        while lanes != 0 {
            let mask = mask_of(lanes.trailing_zeros());
            let alike = lanes_of(waiting).filter(|&lane| mask_of(lane) == mask).fold(0, |all, lane| all | 1 << lane);
            if mask & !alike == 0 && chosen.as_mut().is_none_or(|chosen| *chosen.get_or_insert(mask) == mask) {
                free |= lanes & alike;
            }
            lanes &= !alike;
        }
        free
    }

    /// Those of `lanes` whose barrier in `row` is complete. A lane that holds the same mask is in the same barrier.
    /// One that waits with a part of that mask is in a barrier of a recursive call, and is still to come.
    fn rejoined(&self, row: u32, mut lanes: u64, waiting: u64) -> u64 {
        let mask_of = |lane: u32| u64::from(self.frame.vector(row)[lane as usize]);
        let mut free = 0;
        while lanes != 0 {
            let mask = mask_of(lanes.trailing_zeros());
            let alike = lanes_of(lanes).filter(|&lane| mask_of(lane) == mask).fold(0, |all, lane| all | 1 << lane);
            let is_awaited = |lane: u32| match (mask_of(lane), waiting >> lane & 1 != 0) {
                (other, false) => other == mask,
                (other, true) => other != mask && other != 0 && other & !mask == 0,
            };
            free |= if lanes_of(mask & self.live & !alike).any(is_awaited) { 0 } else { alike };
            lanes &= !alike;
        }
        free
    }

    /// Whether the convergence barrier in `row` is for the running lanes and no others.
    pub fn completes(&self, row: u32) -> bool {
        self.frame.lanes_holding(row, self.path.mask as u32, self.path.mask) == self.path.mask
    }
}
