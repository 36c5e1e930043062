//! What each guest register holds at a point of a trace. A register is written back only at an exit that needs it.

use lanesmith_ir::{Reg, Value, Wide};

use super::Knowledge;
use super::dag::{Dag, Pure};
use super::knowledge::Known;
use crate::frame::{Shape, Source, fixed};
use crate::graph::{RegMap, RegSet};

#[derive(Clone, Copy)]
struct Contents {
    /// Right in the active lanes.
    active: Value,
    /// Right in the others, and in all if it `is_merged`.
    inactive: Value,
    is_merged: bool,
    /// What the frame holds.
    stored: Value,
    /// Whether it is among the changed ones.
    is_listed: bool,
}

pub struct Registers {
    shape: Shape,
    mask: Wide,
    /// The mask that the frame holds.
    stored_mask: Wide,
    /// The mask at the start, for as long as no lane has become active since.
    first_mask: Option<Wide>,
    assumed: Knowledge,
    contents: RegMap<Contents>,
    /// Those that may differ from the frame, in the order of their first change.
    changed: Vec<Reg>,
    /// The exits so far, with the registers that matter at each.
    exits: Vec<(Value, RegSet)>,
}

impl Registers {
    pub fn new(shape: Shape, mask: Wide, assumed: Knowledge) -> Self {
        let (contents, changed, exits) = Default::default();
        Self { shape, mask, stored_mask: mask, first_mask: Some(mask), assumed, contents, changed, exits }
    }

    fn contents(&mut self, dag: &mut Dag, reg: Reg) -> &mut Contents {
        self.contents.get_or_insert_with(reg, || {
            let known = self.assumed.get(reg);
            let stored = initial(dag, self.shape.place(reg), known);
            let active = match (known.ramp, self.first_mask) {
                (Some((facts, stride)), Some(mask)) if known.only_active => dag.ramp_in(stored, mask, facts, stride),
                _ => stored,
            };
            Contents { active, inactive: stored, is_merged: true, stored, is_listed: false }
        })
    }

    pub fn read(&mut self, dag: &mut Dag, reg: Reg) -> Value {
        self.contents(dag, reg).active
    }

    /// A value that is right in every lane.
    pub fn read_every(&mut self, dag: &mut Dag, reg: Reg) -> Value {
        let mask = self.mask;
        self.contents(dag, reg).merged(dag, mask)
    }

    /// Writes a scalar register, or the active lanes of a vector one.
    pub fn write(&mut self, dag: &mut Dag, reg: Reg, value: Value) {
        self.change(dag, reg, value, matches!(reg, Reg::Scalar(_)));
    }

    pub fn write_every(&mut self, dag: &mut Dag, reg: Reg, value: Value) {
        self.change(dag, reg, value, true);
    }

    fn change(&mut self, dag: &mut Dag, reg: Reg, value: Value, is_everywhere: bool) {
        let contents = self.contents(dag, reg);
        contents.is_merged = is_everywhere || contents.is_merged && value == contents.active;
        contents.active = value;
        if is_everywhere {
            contents.inactive = value;
        }
        if !std::mem::replace(&mut contents.is_listed, true) {
            self.changed.push(reg);
        }
    }

    /// Makes the frame right for the `live` registers, and says what is then known about them.
    pub fn write_back(&mut self, dag: &mut Dag, live: &RegSet) -> Knowledge {
        let due: Vec<Reg> = self.changed.extract_if(.., |reg| live.contains(*reg)).collect();
        for reg in due {
            let value = self.read_every(dag, reg);
            let contents = self.contents(dag, reg);
            contents.is_listed = false;
            if std::mem::replace(&mut contents.stored, value) != value {
                let after = self.exits.iter().rev().find(|(_, live)| live.contains(reg)).map(|&(exit, _)| exit);
                dag.write(self.shape.place(reg), value, after);
            }
        }
        let (new, old) = (self.mask, std::mem::replace(&mut self.stored_mask, self.mask));
        for (slot, value, stored) in [(fixed::MASK, new.lo, old.lo), (fixed::MASK + 1, new.hi, old.hi)] {
            if value != stored {
                self.write_slot(dag, slot, value);
            }
        }
        self.knowledge(dag, live)
    }

    /// Writes one of the scheduler's scalars, which matter at every exit.
    pub fn write_slot(&self, dag: &mut Dag, slot: u32, value: Value) {
        dag.write(Source::Scalar(slot), value, self.exits.last().map(|&(exit, _)| exit));
    }

    fn knowledge(&self, dag: &Dag, live: &RegSet) -> Knowledge {
        let holds = |known: &Known| !known.only_active || self.first_mask.is_some();
        let untouched = self.assumed.iter().filter(|(reg, known)| !self.contents.contains(*reg) && holds(known));
        let touched = self.contents.iter().filter(|&(reg, _)| live.contains(reg));
        let touched = touched.map(|(reg, contents)| (reg, contents.known(dag, reg)));
        untouched.filter(|&(reg, _)| live.contains(reg)).chain(touched).collect()
    }

    /// `narrows` says that no lane becomes active.
    pub fn set_mask(&mut self, dag: &mut Dag, mask: Wide, narrows: bool) {
        for contents in self.contents.values_mut() {
            let merged = contents.merged(dag, self.mask);
            if !narrows {
                contents.active = merged;
            }
        }
        self.mask = mask;
        self.first_mask = self.first_mask.filter(|_| narrows);
    }

    pub fn note_exit(&mut self, exit: Value, live: RegSet) {
        self.exits.push((exit, live));
    }
}

impl Contents {
    fn merged(&mut self, dag: &mut Dag, mask: Wide) -> Value {
        if !std::mem::replace(&mut self.is_merged, true) {
            let is_active = dag.lane_bit(mask);
            self.inactive = dag.select(is_active, self.active, self.inactive);
        }
        self.inactive
    }

    /// The frame must be right.
    fn known(&self, dag: &Dag, reg: Reg) -> Known {
        let ramp = |value| dag.as_ramp(value).map(|(base, stride)| (dag.facts(base), stride));
        let facts = dag.facts(self.stored).uniform_if(false);
        match (reg, ramp(self.stored), ramp(self.active)) {
            (Reg::Scalar(_), ..) => Known { facts, ..Known::NOTHING },
            (_, None, ramp @ Some(_)) => Known { facts, ramp, only_active: true },
            (_, ramp, _) => Known { facts, ramp, only_active: false },
        }
    }
}

/// What a register holds in all lanes when the trace starts.
fn initial(dag: &mut Dag, place: Source, known: Known) -> Value {
    let value = dag.intern(Pure::Initial(place), known.facts.uniform_if(matches!(place, Source::Scalar(_))));
    match known.ramp.filter(|_| !known.only_active && value.constant().is_none()) {
        Some((facts, stride)) => dag.ramp_in(value, Wide::from(1), facts, stride),
        None => value,
    }
}
