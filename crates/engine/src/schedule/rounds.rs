//! The usual life of a work-group: each wave in turn runs to the same barrier, or to its end.
//!
//! The order of the turns is then all that the barrier asks for, so nothing is counted until a wave does otherwise.
//! Compiled code passes the turn from wave to wave by itself.

use super::{Wave, Worker, flow};
use crate::execute::Departure;
use crate::fault::{Fault, Outcome};
use crate::graph::{Action, Graph, NodeId};

/// Where the waves of a round go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Meeting(u32);

impl Meeting {
    /// No wave has come to one yet.
    pub const OPEN: Self = Self(u32::MAX);
    /// The waves do not run in rounds.
    pub const CLOSED: Self = Self(u32::MAX - 1);
    /// They run in [succession](super::succession), and the scheduler knows of nothing that the present one has done.
    pub const SUCCESSION: Self = Self(u32::MAX - 3);
    /// Any exit.
    pub const END: Self = Self(u32::MAX - 2);

    #[inline]
    pub fn at(node: NodeId, graph: &Graph) -> Option<Self> {
        match graph[node].action {
            Action::Barrier(barrier) if barrier.is_plain() => Some(Self(node.index() as u32)),
            Action::Exit => Some(Self::END),
            _ => None,
        }
    }

    pub fn word(self) -> u32 {
        self.0
    }
}

/// How far a round has got. The waves before the slot are at the meeting.
#[derive(Clone, Copy)]
pub struct Relay {
    pub slot: usize,
    pub meeting: Meeting,
    /// How many more work-groups along the x axis compiled code may start, while it has no need of the scheduler.
    pub groups_left: u32,
}

impl Relay {
    const START: Self = Self { slot: 0, meeting: Meeting::OPEN, groups_left: 0 };
    /// For a wave that runs by itself.
    pub const NONE: Self = Self { meeting: Meeting::CLOSED, ..Self::START };
}

enum Progress {
    /// It is another wave's turn.
    Passed,
    /// The rest is for the scheduler, starting with the departure that the wave may have made.
    Broken(Option<Departure>),
}

impl Worker<'_, '_> {
    /// Runs such rounds for as long as they last. Gives the wave that ended them, if it has made a departure.
    #[inline]
    pub(super) fn run_rounds(
        &mut self,
        groups_left: u32,
        stopped: &impl Fn() -> bool,
    ) -> Result<Option<(usize, Departure)>, Box<Fault>> {
        let (first, mut relay) = (self.unfinished.start, Relay { groups_left, ..Relay::START });
        let departure = loop {
            if relay.slot == self.unfinished.len() {
                if relay.meeting == Meeting::END {
                    self.unfinished.start = self.unfinished.end;
                    return Ok(None);
                }
                relay = Relay::START;
            }
            if stopped() {
                break None;
            }
            match self.run_to_meeting(&mut relay).map_err(|trap| self.fault(first + relay.slot, *trap))? {
                Progress::Passed => {}
                Progress::Broken(departure) => break departure,
            }
        };
        self.count_arrivals(relay)?;
        Ok(departure.map(|departure| (first + relay.slot, departure)))
    }

    pub(super) fn can_run_rounds(&self) -> bool {
        let are_ready = self.waves[self.unfinished.clone()].iter().all(Wave::is_whole_and_ready);
        are_ready && self.barriers.are_idle() && self.observer.is_none()
    }

    #[inline(always)]
    fn run_to_meeting(&mut self, relay: &mut Relay) -> Outcome<Progress> {
        let (code, waves) = (&mut self.code, &mut self.waves[self.unfinished.clone()]);
        code.catch_up(&mut waves[relay.slot]);
        waves[relay.slot].refuel();
        loop {
            let (allowed, outcome) = (relay.groups_left, code.run(waves, relay, &mut self.memory));
            self.group[0] += allowed - std::mem::take(&mut relay.groups_left);
            let Some(departure) = outcome? else { break };
            let (wave, graph) = (&mut waves[relay.slot], &code.graph);
            match departure {
                Departure::Goto(node) => wave.go_to(node, graph),
                Departure::Act { node, lanes } => {
                    let is_whole = !self.shape.diverges_by_lane() || lanes == wave.live;
                    let meeting = Meeting::at(node, graph).filter(|_| is_whole);
                    if let Some(meeting) = meeting.filter(|&new| [new, Meeting::OPEN].contains(&relay.meeting)) {
                        wave.path.node = graph[node].next;
                        code.set_aside(wave);
                        (relay.slot, relay.meeting) = (relay.slot + 1, meeting);
                        break;
                    }
                    if meeting.is_some() || matches!(graph[node].action, Action::Barrier(_) | Action::FlushCode) {
                        return Ok(Progress::Broken(Some(departure)));
                    }
                    if flow::act(node, lanes, wave, code, &mut self.barriers)?.is_some() {
                        return Ok(Progress::Broken(None));
                    }
                }
            }
            if !wave.spend_fuel() {
                return Ok(Progress::Broken(None));
            }
        }
        Ok(Progress::Passed)
    }

    /// Has the waves that are at the meeting wait there, or finish, in the ordinary way.
    #[cold]
    fn count_arrivals(&mut self, relay: Relay) -> Result<(), Box<Fault>> {
        self.waves[self.unfinished.clone()].iter_mut().for_each(|wave| self.code.catch_up(wave));
        for slot in self.unfinished.clone().take(relay.slot) {
            let wave = &mut self.waves[slot];
            if relay.meeting == Meeting::END {
                self.barriers.exit(wave.live.count_ones());
                self.unfinished.start += 1;
            } else {
                let barrier = NodeId::new(relay.meeting.0 as usize);
                flow::act(barrier, wave.path.mask, wave, &mut self.code, &mut self.barriers)
                    .map_err(|trap| self.fault(slot, *trap))?;
            }
        }
        Ok(())
    }
}
