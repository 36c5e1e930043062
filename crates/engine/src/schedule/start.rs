//! Starts a work-group's waves.

use lanesmith_lanes::{ROW, Row};

use super::{Wave, Worker};
use crate::fault::Fault;
use crate::frame::{Shape, fixed};
use crate::trace::MaskKind;

/// A work-group whose waves may use more private memory than this starts them one at a time.
const MOST_PRIVATE_BYTES: u64 = 16 << 20;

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
        let varies = |&axis: &u8| shape.id_stride(axis).is_none() && shape.block[usize::from(axis)] > 1;
        let first = (0..shape.waves()).map(|wave| shape.local_id(wave * shape.lanes())).collect();
        Self { first, others: (0..3).filter(varies).map(along).collect() }
    }

    /// Tells a wave which one of its work-group it is.
    fn assign(&self, index: u32, wave: &mut Wave) {
        wave.index = index;
        wave.frame.set_scalar(fixed::WAVE_ID, index);
        wave.frame.scalars[fixed::FIRST_ID as usize..][..3].copy_from_slice(&self.first[index as usize]);
        let count = wave.frame.lanes / ROW;
        for (home, rows) in &self.others {
            wave.frame.rows[*home..][..count].copy_from_slice(&rows[index as usize * count..][..count]);
        }
    }
}

impl Worker<'_, '_> {
    #[inline]
    pub(super) fn can_start_together(&self) -> bool {
        let private_bytes = u64::from(self.memory.map.private_bytes) * u64::from(self.shape.group_size());
        self.observer.is_none() && !self.code.graph.in_succession && private_bytes <= MOST_PRIVATE_BYTES
    }

    #[inline]
    pub(super) fn start_together(&mut self) {
        for index in 0..self.local_ids.first.len() as u32 {
            let slot = self.start_wave(index);
            let wave = &mut self.waves[slot];
            wave.frame.berth.point_at_start(wave.live, MaskKind::of(wave.live, &self.shape));
        }
    }

    /// Gives each wave from the `first` on its first turn. One that finishes in it leaves its frame to the next.
    pub(super) fn start_in_turn(&mut self, first: u32, stopped: &impl Fn() -> bool) -> Result<(), Box<Fault>> {
        for index in first..self.local_ids.first.len() as u32 {
            let slot = self.start_wave(index);
            if stopped() {
                return Err(self.stopped_in(slot));
            }
            self.take_turn(slot, None)?;
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn start_wave(&mut self, index: u32) -> usize {
        let (slot, shape) = (self.unfinished.end, &self.shape);
        if slot == self.waves.len() {
            self.waves.push(Wave::new(shape));
        }
        self.unfinished.end += 1;
        let wave = &mut self.waves[slot];
        wave.start(!0 >> (64 - (shape.group_size() - index * shape.lanes()).min(shape.lanes())));
        wave.frame.scalars[fixed::GROUP_ID as usize..][..3].copy_from_slice(&self.group);
        if wave.index != index {
            self.local_ids.assign(index, wave);
        }
        slot
    }
}
