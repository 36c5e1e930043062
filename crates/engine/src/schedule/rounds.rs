//! The usual life of a work-group with barriers: each wave in turn runs to the same one.
//!
//! The order of the turns is then all that the barrier asks for, so nothing is counted until a wave does otherwise.

use super::{TURN, Wave, Worker, flow};
use crate::execute::Departure;
use crate::fault::{Fault, Outcome};
use crate::frame::fixed;
use crate::graph::{Action, NodeId};

/// How far a wave got in a round.
enum Reached {
    /// All of it is at this plain barrier.
    Barrier(NodeId),
    /// This is for the scheduler.
    Other(Option<Departure>),
}

impl Worker<'_, '_> {
    /// Runs such rounds for as long as they last. Gives the wave that ended them, if it has made a departure.
    #[inline]
    pub(super) fn run_rounds(&mut self, stopped: &impl Fn() -> bool) -> Result<Option<(usize, Departure)>, Box<Fault>> {
        let are_ready = self.waves[self.unfinished.clone()].iter().all(|wave| wave.is_whole_and_ready());
        if !are_ready || !self.barriers.are_idle() || self.observer.is_some() {
            return Ok(None);
        }
        while !stopped() {
            let (mut slot, mut barrier, mut made) = (self.unfinished.start, None, None);
            while slot < self.unfinished.end {
                let node = match self.run_to_barrier(slot, barrier, made).map_err(|trap| self.fault(slot, *trap))? {
                    Reached::Barrier(node) => *barrier.insert(node),
                    Reached::Other(departure) => {
                        barrier.map_or(Ok(()), |node| self.count_arrivals(node, slot))?;
                        return Ok(departure.map(|departure| (slot, departure)));
                    }
                };
                slot += 1;
                made = self.run_alike(&mut slot, node).map_err(|trap| self.fault(slot, *trap))?;
            }
        }
        Ok(None)
    }

    /// Moves `slot` past the waves that start alike and go straight to the barrier. Gives the next one's departure, if
    /// it has made one.
    #[inline(always)]
    fn run_alike(&mut self, slot: &mut usize, barrier: NodeId) -> Outcome<Option<Departure>> {
        let (code, waves) = (&self.code, &mut self.waves[*slot..self.unfinished.end]);
        let start = |wave: &Wave| (wave.origin, wave.path.node, wave.path.mask);
        let Some((compiled, model)) = waves.first().and_then(|wave| Some((code.compiled_for(wave)?, start(wave))))
        else {
            return Ok(None);
        };
        let next = code.graph[barrier].next;
        for wave in waves.iter_mut().take_while(|wave| start(wave) == model) {
            wave.frame.set_scalar(fixed::FUEL, TURN);
            let exit = code.run_compiled(compiled, wave, &mut self.memory)?;
            if code.taken_by_all(exit) != Some(barrier) {
                return Ok(Some(code.depart(exit, wave)));
            }
            code.note_exit(exit, wave);
            (wave.path.node, *slot) = (next, *slot + 1);
        }
        Ok(None)
    }

    /// `barrier` is where the waves before it are, if there are any. The wave may have `made` a departure already.
    #[inline(always)]
    fn run_to_barrier(
        &mut self,
        slot: usize,
        barrier: Option<NodeId>,
        mut made: Option<Departure>,
    ) -> Outcome<Reached> {
        let wave = &mut self.waves[slot];
        wave.frame.set_scalar(fixed::FUEL, TURN);
        loop {
            let departure = made.take().map_or_else(|| self.code.run(wave, &mut self.memory), Ok)?;
            let graph = &self.code.graph;
            match departure {
                Departure::Goto(node) => wave.go_to(node, graph),
                Departure::Act { node, lanes } => {
                    let is_whole = !self.shape.diverges_by_lane() || lanes == wave.live;
                    let is_plain = || matches!(graph[node].action, Action::Barrier(barrier) if barrier.is_plain());
                    if is_whole && barrier.map_or_else(is_plain, |barrier| barrier == node) {
                        wave.path.node = graph[node].next;
                        return Ok(Reached::Barrier(node));
                    }
                    if matches!(graph[node].action, Action::Barrier(_) | Action::Exit) {
                        return Ok(Reached::Other(Some(departure)));
                    }
                    if flow::act(node, lanes, wave, &mut self.code, &mut self.barriers)?.is_some() {
                        return Ok(Reached::Other(None));
                    }
                }
            }
            if !wave.spend_fuel() {
                return Ok(Reached::Other(None));
            }
        }
    }

    /// Makes the waves before `end` wait at the barrier in the ordinary way.
    fn count_arrivals(&mut self, barrier: NodeId, end: usize) -> Result<(), Box<Fault>> {
        for slot in self.unfinished.start..end {
            let wave = &mut self.waves[slot];
            flow::act(barrier, wave.path.mask, wave, &mut self.code, &mut self.barriers)
                .map_err(|trap| self.fault(slot, *trap))?;
        }
        Ok(())
    }
}
