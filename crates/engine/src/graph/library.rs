//! The kernel's code, lifted once by all of a launch's threads together.
//!
//! No thread waits for another. One that needs a stretch which another is lifting takes on a later one meanwhile.

use std::cell::Cell;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use lanesmith_ir::{Builder, Location, Plain, Program, Stretch};

use super::{LOOK_AHEAD, WatchedReader};
use crate::memory::AddressMap;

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
    shelves: Vec<Shelf>,
}

#[derive(Default)]
struct Shelf {
    is_claimed: AtomicBool,
    stretch: OnceLock<Stretch>,
}

impl<'a> Library<'a> {
    pub fn new(program: &'a dyn Program, map: &'a AddressMap<'a>) -> Self {
        let (addresses, usual_length) = program.extent().unwrap_or((0..0, 1));
        let width = usual_length * STRETCH as u64;
        let count = addresses.end.saturating_sub(addresses.start).div_ceil(width).min((LOOK_AHEAD / STRETCH) as u64);
        Self { program, map, addresses, width, shelves: (0..count).map(|_| Shelf::default()).collect() }
    }

    /// `None` if the caller must lift the instruction for itself.
    pub fn get(&self, at: Location) -> Option<Plain<'_>> {
        self.program.lifted(at).or_else(|| self.stretch_with(at)?.get(at))
    }

    fn stretch_with(&self, at: Location) -> Option<&Stretch> {
        let index = usize::try_from(at.address.checked_sub(self.addresses.start)? / self.width).ok()?;
        let wanted = &self.shelves.get(index)?.stretch;
        for (index, shelf) in self.shelves.iter().enumerate().skip(index).take(REACH) {
            if wanted.get().is_some() {
                break;
            }
            if !shelf.is_claimed.swap(true, Relaxed) {
                shelf.stretch.get_or_init(|| self.lift(index, at.state));
            }
        }
        wanted.get()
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
