//! The kernel's code, lifted once by all of a launch's threads together.
//!
//! One thread builds the graph, and the others lift ahead of it. If it needs a stretch which one of them is lifting, it
//! takes on a later one meanwhile.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use lanesmith_ir::{Builder, Location, Plain, Program, Stretch};

use super::{LOOK_AHEAD, WatchedReader};
use crate::frame::join;
use crate::memory::AddressMap;
use crate::threads::{Task, spin_until};

/// About how many instructions a stretch has.
const STRETCH: usize = 48;
/// How many stretches on a thread may look for work.
const REACH: usize = 32;

pub struct Library<'a> {
    program: &'a dyn Program,
    map: &'a AddressMap<'a>,
    addresses: Range<u64>,
    /// How many addresses each stretch spans.
    width: u64,
    stretches: Vec<Task<Stretch>>,
    /// The stretch that was last asked for, above the state in which it was.
    latest: AtomicU64,
}

impl<'a> Library<'a> {
    pub fn new(program: &'a dyn Program, map: &'a AddressMap<'a>) -> Self {
        let (addresses, usual_length) = program.extent().unwrap_or((0..0, 1));
        let width = usual_length * STRETCH as u64;
        let count = addresses.end.saturating_sub(addresses.start).div_ceil(width).min((LOOK_AHEAD / STRETCH) as u64);
        let stretches = (0..count).map(|_| Task::default()).collect();
        Self { program, map, addresses, width, stretches, latest: AtomicU64::new(u64::MAX) }
    }

    /// `None` if the caller must lift the instruction for itself.
    pub fn get(&self, at: Location) -> Option<Plain<'_>> {
        self.program.lifted(at).or_else(|| self.stretch_with(at)?.get(at))
    }

    fn stretch_with(&self, at: Location) -> Option<&Stretch> {
        let index = usize::try_from(at.address.checked_sub(self.addresses.start)? / self.width).ok()?;
        let wanted = self.stretches.get(index)?;
        let latest = join(at.state, index as u32);
        if self.latest.load(Relaxed) != latest {
            self.latest.store(latest, Relaxed);
        }
        while wanted.result().is_none() && self.lift_one(latest) {}
        wanted.result()
    }

    /// Lifts code before it is asked for, until `is_done` or until none has been asked for in a while.
    pub fn work_ahead(&self, is_done: impl Fn() -> bool) {
        while spin_until(|| is_done() || self.lift_one(self.latest.load(Relaxed))) && !is_done() {}
    }

    /// Lifts the first stretch from the `latest` on that no thread has claimed, and says whether there was one.
    fn lift_one(&self, latest: u64) -> bool {
        let mut near = self.stretches.iter().enumerate().skip((latest >> 32) as usize).take(REACH);
        near.any(|(index, task)| task.try_to_do(|| self.lift(index, latest as u32)))
    }

    /// The start is a guess. One in the middle of an instruction nearly always leads on to the start of the next.
    fn lift(&self, index: usize, state: u32) -> Stretch {
        let mut at = Location { address: self.addresses.start + index as u64 * self.width, state };
        let end = self.addresses.end.min(at.address.saturating_add(self.width));
        let (mut stretch, mut b) = (Stretch::with_capacity(STRETCH), Builder::default());
        let reader = WatchedReader { map: self.map, saw_writable: Cell::new(false) };
        while at.address < end
            && let Ok(next) = self.program.lift(at, &reader, &b)
            && !reader.saw_writable.get()
        {
            stretch.add(at, &mut b, next);
            if next.address <= at.address {
                break;
            }
            at = next;
        }
        stretch
    }
}
