//! Waves that never wait for each other run one after another, on one frame.
//!
//! Compiled code starts each next wave, and each next work-group, by counting the frame's ids on. It lets lanes exit
//! too. The scheduler learns of all that from the frame, when the code next needs it.

use super::{Meeting, Relay, Worker};
use crate::fault::Fault;
use crate::frame::fixed;

impl Worker<'_, '_> {
    /// Runs the work-group's waves, and perhaps those of some `following` ones, until a wave is left unfinished. Gives
    /// the index of the first wave that has not started.
    pub(super) fn run_in_succession(
        &mut self,
        mut following: u32,
        stopped: &impl Fn() -> bool,
    ) -> Result<u32, Box<Fault>> {
        let (mut index, count) = (0, self.shape.waves());
        while index < count && self.unfinished.is_empty() && self.barriers.are_idle() {
            let slot = self.start_wave(index);
            if stopped() {
                return Err(self.stopped_in(slot));
            }
            let mut relay = Relay { slot, meeting: Meeting::SUCCESSION, groups_left: following };
            let outcome = self.code.run(&mut self.waves, &mut relay, &mut self.memory);
            self.group[0] += std::mem::replace(&mut following, relay.groups_left) - relay.groups_left;
            index = self.follow_frame(slot);
            if let Some(departure) = outcome.map_err(|trap| self.fault(slot, *trap))? {
                self.take_turn(slot, Some(departure))?;
                index += 1;
            } else {
                // That wave is still to start, unless the work-group is done.
                self.unfinished.end = slot;
            }
        }
        Ok(index)
    }

    /// Finds which wave the frame has come to hold, and which of the work-group's lanes are left.
    fn follow_frame(&mut self, slot: usize) -> u32 {
        let wave = &mut self.waves[slot];
        wave.index = wave.frame.scalar(fixed::WAVE_ID);
        let live = wave.frame.scalar(fixed::LIVE_LANES);
        wave.live = wave.live >> 32 << 32 | u64::from(live);
        self.barriers.reset((self.shape.waves() - wave.index) * self.shape.lanes() - live.count_zeros());
        wave.index
    }
}
