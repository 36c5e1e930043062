//! Starts a work-group's waves, each with its first turn.

use lanesmith_lanes::{ROW, Row};

use super::{TURN, Wave, Worker};
use crate::execute::Departure;
use crate::fault::{Fault, Outcome};
use crate::frame::{Shape, fixed};
use crate::graph::Action;

/// The local ids of a work-group's work-items.
pub struct LocalIds {
    /// Those of each wave's first lane.
    first: Vec<[u32; 3]>,
    /// For each axis on which the others do not follow from those: its register's first row, and all its rows.
    others: Vec<(usize, Vec<Row>)>,
}

impl LocalIds {
    pub fn new(shape: &Shape) -> Self {
        let along = |axis: u8| {
            let row = |row: u32| {
                Row(std::array::from_fn(|lane| shape.local_id(row * ROW as u32 + lane as u32)[axis as usize]))
            };
            (shape.home(shape.id_register(axis)) as usize, (0..shape.waves() * shape.rows()).map(row).collect())
        };
        let varies = |&axis: &u8| !shape.has_straight_waves() && shape.block[usize::from(axis)] > 1;
        let first = (0..shape.waves()).map(|wave| shape.local_id(wave * shape.lanes())).collect();
        Self { first, others: (0..3).filter(varies).map(along).collect() }
    }

    /// Tells a wave which one of its work-group it is.
    #[inline(always)]
    fn assign(&self, index: u32, wave: &mut Wave) {
        wave.index = index;
        wave.frame.set_scalar(fixed::WAVE_ID, index);
        wave.frame.scalars[fixed::FIRST_ID as usize..][..3].copy_from_slice(&self.first[index as usize]);
        let is_long = wave.frame.lanes > ROW;
        for (home, rows) in &self.others {
            let first = (index as usize) << u32::from(is_long);
            wave.frame.rows[*home] = rows[first];
            if is_long {
                wave.frame.rows[home + 1] = rows[first + 1];
            }
        }
    }
}

impl Worker<'_, '_> {
    pub(super) fn start_waves(&mut self, stopped: &impl Fn() -> bool) -> Result<(), Box<Fault>> {
        let mut index = 0;
        while (index as usize) < self.local_ids.first.len() {
            let slot = self.start_wave(index);
            if index == 0 && stopped() {
                return Err(self.stopped_in(slot));
            }
            let made = self.run_outright(slot).map_err(|trap| self.fault(slot, *trap))?;
            index = self.waves[slot].index + 1;
            self.take_turn(slot, made)?;
        }
        Ok(())
    }

    /// A wave that never waits finishes in its first turn, so the next one reuses its frame while that is in the cache.
    #[inline]
    pub(super) fn start_wave(&mut self, index: u32) -> usize {
        let (slot, shape) = (self.unfinished.end, &self.shape);
        if slot == self.waves.len() {
            self.waves.push(Wave::new(shape));
        }
        self.unfinished.end += 1;
        let wave = &mut self.waves[slot];
        wave.start(!0 >> (64 - (shape.group_size() - index * shape.lanes()).min(shape.lanes())));
        wave.frame.scalars[fixed::GROUP_ID as usize..][..3].copy_from_slice(&self.group);
        self.local_ids.assign(index, wave);
        slot
    }

    /// While compiled code takes a whole wave from its start to its exit, the next whole wave takes its place, with
    /// nothing else to set up. Gives the last one's departure.
    #[inline]
    fn run_outright(&mut self, slot: usize) -> Outcome<Option<Departure>> {
        let (code, shape, wave) = (&self.code, &self.shape, &mut self.waves[slot]);
        let Some(compiled) = code.compiled_for(wave) else { return Ok(None) };
        let (whole_waves, mut known_exit) = (shape.group_size() >> shape.lanes().ilog2(), None);
        loop {
            wave.frame.set_scalar(fixed::FUEL, TURN);
            let exit = code.run_compiled(compiled, wave, &mut self.memory)?;
            let is_exit = || code.taken_by_all(exit).is_some_and(|node| code.graph[node].action == Action::Exit);
            if wave.index + 1 >= whole_waves || known_exit != Some(exit) && !is_exit() {
                return Ok(Some(code.depart(exit, wave)));
            }
            known_exit = Some(exit);
            self.barriers.exit(shape.lanes());
            wave.frame.set_scalar_pair(fixed::MASK, shape.full_mask());
            self.local_ids.assign(wave.index + 1, wave);
        }
    }
}
