//! Tells the [order](super::order) of fences, waits, barriers and meetings of lanes.

use lanesmith_ir::{self as ir, Flow, Inst, Scope};

use super::Races;
use super::stamp::Time;
use crate::check::summary::{Counting, meets};
use crate::check::{LANES, Moment, lanes_of};

/// What a wave has begun and not finished.
#[derive(Clone)]
pub struct Waiting {
    /// The lanes that have stopped to wait for others of the wave, and have not run since.
    lanes: u64,
    /// For each lane, when it last stopped, and the lanes that it named.
    arrivals: [(Time, u64); LANES],
    /// The counter of its latest store to global memory, until it has waited for that.
    pub store_counter: Option<usize>,
}

impl Waiting {
    pub const NOTHING: Self = Self { lanes: 0, arrivals: [(0, 0); LANES], store_counter: None };

    pub fn reset(&mut self) {
        (self.lanes, self.store_counter) = (0, None);
    }
}

pub fn releases(order: ir::Order) -> bool {
    matches!(order, ir::Order::Release | ir::Order::AcquireRelease)
}

pub fn acquires(order: ir::Order) -> bool {
    matches!(order, ir::Order::Acquire | ir::Order::AcquireRelease)
}

impl Races {
    #[inline]
    pub fn after(&mut self, moment: &Moment) {
        self.resume(moment);
        if moment.summary.orders {
            self.follow_steps(moment);
            self.follow_flow(moment);
        }
        if let Some(Counting::Await(limits)) = &moment.summary.counting
            && self.waves[moment.wave()].store_counter.take_if(|counter| limits.contains(&(*counter, 0))).is_some()
        {
            self.order.release(moment.wave(), Scope::Device);
        }
    }

    /// Lanes that were waiting for others and run again have met them.
    #[inline]
    pub(super) fn resume(&mut self, moment: &Moment) {
        let (index, wave) = (moment.wave(), &moment.event.wave);
        let Waiting { lanes, arrivals, .. } = &mut self.waves[index];
        if *lanes == 0 {
            return;
        }
        let resumed = *lanes & wave.mask();
        *lanes &= !resumed;
        if resumed == wave.live() {
            self.order.meet_now(index, resumed, wave.live());
        } else if resumed != 0 {
            let named = lanes_of(resumed).fold(resumed, |named, lane| named | arrivals[lane].1);
            let now = self.order.now + 1;
            let arrival = |lane: usize| if wave.live() >> lane & 1 == 1 { arrivals[lane].0 } else { now };
            self.order.meet(index, resumed, named, arrival);
        }
    }

    fn follow_steps(&mut self, moment: &Moment) {
        let (event, index) = (moment.event, moment.wave());
        for (step, inst) in event.wave.instruction().steps.iter().enumerate().filter(|&(step, _)| event.for_wave(step))
        {
            if !self.machine.lockstep && meets(inst) {
                self.order.meet_now(index, event.lanes(step), event.wave.live());
            }
            if let Inst::Fence(order, scope) = *inst {
                if acquires(order) {
                    self.order.acquire(index, scope);
                }
                if releases(order) {
                    self.order.release(index, scope);
                }
            }
        }
    }

    fn follow_flow(&mut self, moment: &Moment) {
        let (event, index) = (moment.event, moment.wave());
        let (instruction, waiting) = (event.wave.instruction(), &mut self.waves[index]);
        let lanes = instruction.steps.len().checked_sub(1).map_or(event.wave.mask(), |last| event.lanes(last));
        match instruction.flow {
            Flow::Barrier(barrier) if lanes != 0 => {
                let first = lanes.trailing_zeros() as usize;
                if moment.word(barrier.expected, first) != 0 {
                    self.order.arrive(moment.word(barrier.id, first) as usize, index);
                }
            }
            Flow::Rejoin(_) | Flow::SyncLanes { .. } if lanes == event.wave.live() => {
                self.order.meet_now(index, lanes, lanes)
            }
            Flow::Rejoin(_) | Flow::SyncLanes { .. } => {
                waiting.lanes |= lanes;
                for lane in lanes_of(lanes) {
                    let named =
                        if let Flow::SyncLanes { mask, .. } = instruction.flow { moment.word(mask, lane) } else { 0 };
                    waiting.arrivals[lane] = (self.order.now + 1, named.into());
                }
            }
            _ => {}
        }
    }
}
