//! Instructions that are lifted once for all of a launch's threads.

use crate::tidy::tidy;
use crate::{Builder, Flow, Inst, Location};

/// About as many steps as an instruction has, or a few more.
const USUAL_STEPS: usize = 6;

/// An instruction whose flow is [`Flow::Next`], as nearly all are.
#[derive(Clone, Copy)]
pub struct Plain<'a> {
    pub steps: &'a [Inst],
    pub next: Location,
}

/// The plain instructions of a stretch of code, with their steps end to end.
#[derive(Default)]
pub struct Stretch {
    steps: Vec<Inst>,
    /// In order of address.
    entries: Vec<Entry>,
}

struct Entry {
    at: Location,
    next: Location,
    /// Its steps start where those of the entry before end.
    end: usize,
}

impl Stretch {
    pub fn with_capacity(instructions: usize) -> Self {
        Self { steps: Vec::with_capacity(USUAL_STEPS * instructions), entries: Vec::with_capacity(instructions) }
    }

    /// Takes the instruction out of the builder, and keeps it if it is plain. It must lie after those that are here.
    pub fn add(&mut self, at: Location, b: &mut Builder, next: Location) {
        if let (steps, flow @ Flow::Next) = b.parts() {
            tidy(steps, flow, &mut self.steps);
            self.entries.push(Entry { at, next, end: self.steps.len() });
        }
        b.clear();
    }

    /// It is as [`Builder::finish_tidily`] would give it.
    pub fn get(&self, at: Location) -> Option<Plain<'_>> {
        let index = self.entries.binary_search_by_key(&at.address, |entry| entry.at.address).ok()?;
        let (entry, start) = (&self.entries[index], index.checked_sub(1).map_or(0, |before| self.entries[before].end));
        (entry.at == at).then(|| Plain { steps: &self.steps[start..entry.end], next: entry.next })
    }

    pub fn steps_mut(&mut self) -> &mut [Inst] {
        &mut self.steps
    }
}
