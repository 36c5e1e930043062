//! Runs work-groups: waves take turns, and so do the lanes of a wave that have diverged.

mod barrier;
mod converge;
mod flow;
mod paths;
mod rounds;
mod start;
mod succession;

use std::ops::Range;

use barrier::Barriers;
use lanesmith_lanes::Row;
use paths::Wait;
pub use paths::{TURN, Wave};
pub use rounds::{Meeting, Relay};
use start::LocalIds;

use crate::execute::{Code, Departure, Workshop};
use crate::fault::{Fault, FaultKind, Outcome, Trap};
use crate::frame::Shape;
use crate::graph::{Graph, NodeId};
use crate::memory::Memory;
use crate::{Observer, Options};

/// Compiled code runs at most this many work-groups before it is asked whether to stop.
const GROUPS_AT_ONCE: u32 = 16;

/// Why a wave's turn ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Turn {
    Finished,
    /// It can go on.
    Paused,
    /// All of its lanes wait for something.
    Blocked,
}

/// One thread's share of a launch.
pub struct Worker<'a, 'o> {
    code: Code<'a>,
    memory: Memory<'a>,
    shape: Shape,
    barriers: Barriers,
    waves: Vec<Wave>,
    /// The waves that have started and not finished, in order. The rest are kept for their frames.
    unfinished: Range<usize>,
    group: [u32; 3],
    local_ids: LocalIds,
    observer: Option<&'o mut dyn Observer>,
}

impl<'a, 'o> Worker<'a, 'o> {
    pub fn new(
        graph: Graph<'a>,
        shared: &'a mut Vec<Row>,
        options: &Options,
        workshop: &'a Workshop,
        observer: Option<&'o mut dyn Observer>,
    ) -> Self {
        let shape = graph.shape;
        Self {
            memory: Memory::new(graph.map, shared),
            code: Code::new(graph, options, workshop),
            shape,
            barriers: Barriers::default(),
            waves: Vec::new(),
            unfinished: 0..0,
            group: [0; 3],
            local_ids: LocalIds::new(&shape),
            observer,
        }
    }

    /// Runs a work-group to its end, and perhaps some of the `following` ones along the x axis. Gives how many it ran.
    /// `stopped` is asked between turns.
    pub fn run_groups(
        &mut self,
        group: [u32; 3],
        following: u32,
        stopped: &impl Fn() -> bool,
    ) -> Result<u32, Box<Fault>> {
        self.begin_group(group);
        let following = following.min(GROUPS_AT_ONCE - 1);
        if self.can_start_together() {
            self.start_together();
            self.finish_waves(following, stopped)?;
        } else {
            let first = if self.code.graph.in_succession { self.run_in_succession(following, stopped)? } else { 0 };
            self.start_in_turn(first, stopped)?;
            self.finish_waves(0, stopped)?;
        }
        self.observer.iter_mut().for_each(|observer| observer.group_finished(group));
        Ok(self.group[0] - group[0] + 1)
    }

    /// Starts a group of one wave, and brings it to the end of its prologue, by running that or by skipping it.
    pub fn start_lone_wave(&mut self, run_prologue: bool) -> Result<&mut Wave, Box<Fault>> {
        self.begin_group([0; 3]);
        if run_prologue {
            self.waves.clear();
        }
        let slot = self.start_wave(0);
        self.code.graph.explore(NodeId::PROLOGUE);
        if run_prologue {
            self.code.step(&mut self.waves[slot], &mut self.memory, None).map_err(|trap| self.fault(slot, *trap))?;
        }
        self.waves[slot].path.node = self.code.graph[NodeId::PROLOGUE].next;
        Ok(&mut self.waves[slot])
    }

    /// Runs the lone wave, and gives it as it ended.
    pub fn finish_lone_wave(&mut self, stopped: &impl Fn() -> bool) -> Result<&mut Wave, Box<Fault>> {
        self.finish_waves(0, stopped)?;
        Ok(&mut self.waves[0])
    }

    fn begin_group(&mut self, group: [u32; 3]) {
        (self.group, self.unfinished) = (group, 0..0);
        self.barriers.reset(self.shape.group_size());
        self.observer.iter_mut().for_each(|observer| observer.group_started(group));
    }

    fn finish_waves(&mut self, mut following: u32, stopped: &impl Fn() -> bool) -> Result<(), Box<Fault>> {
        while !self.unfinished.is_empty() {
            let (mut slot, mut ran) = (self.unfinished.start, false);
            if self.can_run_rounds() {
                let made = self.run_rounds(std::mem::take(&mut following), stopped)?;
                (slot, ran) = (self.unfinished.start, true);
                if let Some((odd_one, departure)) = made {
                    slot = self.take_turn(odd_one, Some(departure))?;
                }
            }
            while slot < self.unfinished.end {
                if self.waves[slot].is_blocked() {
                    slot += 1;
                    continue;
                }
                if stopped() {
                    return Err(self.stopped_in(slot));
                }
                (slot, ran) = (self.take_turn(slot, None)?, true);
            }
            if !ran {
                return Err(self.deadlock());
            }
        }
        Ok(())
    }

    /// Runs a wave, from a departure that it has made or else from where it is. Gives the next wave's slot.
    #[inline]
    fn take_turn(&mut self, slot: usize, departure: Option<Departure>) -> Result<usize, Box<Fault>> {
        let turn = self.run_wave(slot, departure).map_err(|trap| self.fault(slot, *trap))?;
        let next = if turn == Turn::Finished { self.retire(slot) } else { slot + 1 };
        if self.barriers.has_completed() {
            self.release_barriers();
        }
        Ok(next)
    }

    /// Gives the next wave's slot.
    #[inline]
    fn retire(&mut self, slot: usize) -> usize {
        if slot + 1 < self.unfinished.end {
            if slot == self.unfinished.start {
                self.unfinished.start += 1;
                return slot + 1;
            }
            self.waves[slot..self.unfinished.end].rotate_left(1);
        }
        self.unfinished.end -= 1;
        slot
    }

    #[inline]
    fn run_wave(&mut self, slot: usize, mut made: Option<Departure>) -> Outcome<Turn> {
        let wave = &mut self.waves[slot];
        if made.is_none() && !wave.parked.is_empty() {
            wave.settle(&self.code.graph);
        }
        wave.refuel();
        loop {
            let departure = match (made.take(), &mut self.observer) {
                (Some(departure), _) => departure,
                (None, None) => self.code.run_alone(wave, &mut self.memory)?,
                (None, Some(observer)) => self.code.step(wave, &mut self.memory, Some(&mut **observer))?,
            };
            match departure {
                Departure::Goto(node) => wave.go_to(node, &self.code.graph),
                Departure::Act { node, lanes } => {
                    if let Some(turn) = flow::act(node, lanes, wave, &mut self.code, &mut self.barriers)? {
                        return Ok(turn);
                    }
                }
            }
            if !wave.spend_fuel() {
                return Ok(Turn::Paused);
            }
        }
    }

    fn release_barriers(&mut self) {
        while let Some((id, tally)) = self.barriers.next_completed() {
            let waves = &mut self.waves[self.unfinished.clone()];
            if let Some(observer) = &mut self.observer {
                let waiting: Vec<_> = waves.iter().map(|wave| (wave.index, wave.lanes_at_barrier(id))).collect();
                observer.barrier_completed(id, &waiting);
            }
            waves.iter_mut().for_each(|wave| wave.release(id, tally, &self.code.graph));
        }
    }

    #[cold]
    fn stopped_in(&self, slot: usize) -> Box<Fault> {
        let path = self.waves[slot].path;
        self.fault(slot, *Trap::new(FaultKind::Stopped, "stopped", path.node, path.mask))
    }

    /// Every unfinished wave is blocked.
    #[cold]
    fn deadlock(&self) -> Box<Fault> {
        let waves = &self.waves[self.unfinished.clone()];
        let blamed = waves[0].path;
        let message = match blamed.wait {
            Wait::Barrier(id) => format!("this barrier can never complete: {}", self.barriers.shortfall(id)),
            _ => "this convergence barrier can never complete: the lanes that it waits for wait elsewhere".to_owned(),
        };
        let mut trap = Trap::new(FaultKind::Barrier, message, blamed.origin, blamed.mask);
        for (wave, path) in waves.iter().flat_map(|wave| wave.paths().map(move |path| (wave, path))) {
            if path.origin != blamed.origin && trap.related.iter().all(|&(_, node)| node != path.origin) {
                let remark = format!("wave {}, lane {} waits here", wave.index, path.mask.trailing_zeros() % 64);
                trap.related.push((remark, path.origin));
            }
        }
        self.fault(self.unfinished.start, *trap)
    }

    #[cold]
    fn fault(&self, slot: usize, trap: Trap) -> Box<Fault> {
        let (graph, wave) = (&self.code.graph, self.waves[slot].index);
        Box::new(Fault {
            kind: trap.kind,
            message: trap.message,
            location: graph[trap.node].location,
            instruction: graph.describe(trap.node),
            group: self.group,
            wave,
            lane: trap.lane,
            local_id: self.shape.local_id(wave * self.shape.lanes() + trap.lane),
            related: trap.related.into_iter().map(|(remark, node)| (remark, graph.describe(node))).collect(),
        })
    }
}
