//! What each guest register holds at a point of a trace. A register is written back only at an exit that needs it.

use lanesmith_ir::{Reg, Value, Wide};

use super::Knowledge;
use super::dag::{Dag, Def, Owed, Pure};
use super::knowledge::Known;
use crate::frame::{Shape, Source, fixed};
use crate::graph::{RegMap, RegSet};
use crate::stride::Stride;

/// Each exit that owes a register has code for it, so after this many it is written.
const MOST_DEBTS: u8 = 8;

#[derive(Clone, Copy)]
struct Contents {
    /// Right in the active lanes.
    active: Value,
    /// Right in the others, and in all if it `is_merged`.
    inactive: Value,
    is_merged: bool,
    /// What the frame holds.
    stored: Value,
    /// What its [base slot](Shape::base_slot) holds, if that is known.
    stored_base: Option<Value>,
    /// Whether it is among the changed ones.
    is_listed: bool,
    /// How many exits have owed it.
    debts: u8,
}

pub struct Registers {
    shape: Shape,
    mask: Wide,
    /// The mask that the frame holds.
    stored_mask: Wide,
    /// Whether a lane has become active since the start.
    has_new_lanes: bool,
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
        Self { shape, mask, stored_mask: mask, has_new_lanes: false, assumed, contents, changed, exits }
    }

    fn contents(&mut self, dag: &mut Dag, reg: Reg) -> &mut Contents {
        self.contents.get_or_insert_with(reg, || {
            let (known, place) = (self.assumed.get(reg), self.shape.place(reg));
            let row = dag.intern(Pure::Initial(place), known.facts.uniform_if(matches!(place, Source::Scalar(_))));
            let ramp = known.ramp.filter(|_| !(known.only_active && self.has_new_lanes)).map(|(facts, stride)| {
                (dag.intern(Pure::Initial(Source::Scalar(self.shape.base_slot(reg))), facts), stride)
            });
            let active = ramp.filter(|_| row.constant().is_none()).map_or(row, |(base, stride)| dag.ramp(base, stride));
            let (stored, stored_base) = (if known.only_active { row } else { active }, ramp.map(|(base, _)| base));
            Contents { active, inactive: stored, is_merged: true, stored, stored_base, is_listed: false, debts: 0 }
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

    /// Makes the frame right for the `live` registers, and says what is then known about them. With `owed`, what takes
    /// no vector to make is left to the exit.
    pub fn write_back(&mut self, dag: &mut Dag, live: &RegSet, mut owed: Option<&mut Vec<Owed>>) -> Knowledge {
        let (due, mut unpaid): (Vec<Reg>, _) =
            (self.changed.extract_if(.., |reg| live.contains(*reg)).collect(), vec![]);
        for reg in due {
            let (value, home) = (self.read_every(dag, reg), self.shape.place(reg));
            let contents = self.contents(dag, reg);
            let old = std::mem::replace(&mut contents.stored, value);
            contents.is_listed = false;
            match (owed.as_mut(), Owed::of(home, value, dag)) {
                _ if old == value => {}
                (Some(owed), Some(debt)) if contents.debts < MOST_DEBTS => {
                    owed.push(debt);
                    unpaid.push((reg, old));
                }
                _ => dag.write(home, value, last_exit_for(reg, &self.exits)),
            }
        }
        self.write_mask(dag);
        self.write_bases(dag, live, owed);
        let known = self.knowledge(dag, live);
        for (reg, stored) in unpaid {
            let contents = self.contents(dag, reg);
            (contents.stored, contents.is_listed, contents.debts) = (stored, true, contents.debts + 1);
            self.changed.push(reg);
        }
        known
    }

    fn write_mask(&mut self, dag: &mut Dag) {
        let (new, old) = (self.mask, std::mem::replace(&mut self.stored_mask, self.mask));
        for (slot, value, stored) in [(fixed::MASK, new.lo, old.lo), (fixed::MASK + 1, new.hi, old.hi)] {
            if value != stored {
                self.write_slot(dag, slot, value);
            }
        }
    }

    /// The next trace could take a base from the register, but would then wait for the vector and for the mask.
    fn write_bases(&mut self, dag: &mut Dag, live: &RegSet, mut owed: Option<&mut Vec<Owed>>) {
        for (reg, contents) in self.contents.iter_mut().filter(|&(reg, _)| live.contains(reg)) {
            let Some((base, ..)) = contents.ramp(dag, reg).filter(|ramp| contents.stored_base != Some(ramp.0)) else {
                continue;
            };
            let home = Source::Scalar(self.shape.base_slot(reg));
            if let (Some(owed), Some(debt), ..MOST_DEBTS) = (owed.as_mut(), Owed::of(home, base, dag), contents.debts) {
                owed.push(debt);
            } else {
                contents.stored_base = Some(base);
                dag.effect(Def::Write { home, value: base, after: last_exit_for(reg, &self.exits) });
            }
        }
    }

    /// Writes one of the scheduler's scalars, which matter at every exit.
    pub fn write_slot(&self, dag: &mut Dag, slot: u32, value: Value) {
        dag.write(Source::Scalar(slot), value, self.exits.last().map(|&(exit, _)| exit));
    }

    fn knowledge(&self, dag: &Dag, live: &RegSet) -> Knowledge {
        let holds = |known: &Known| !known.only_active || !self.has_new_lanes;
        let untouched = self.assumed.iter().filter(|(reg, known)| !self.contents.contains(*reg) && holds(known));
        let touched = self.contents.iter().filter(|&(reg, _)| live.contains(reg));
        let touched = touched.map(|(reg, contents)| (reg, contents.known(dag, reg)));
        untouched.filter(|&(reg, _)| live.contains(reg)).chain(touched).collect()
    }

    /// `narrows` says that no lane becomes active.
    pub fn set_mask(&mut self, dag: &mut Dag, mask: Wide, narrows: bool) {
        for (_, contents) in self.contents.iter_mut() {
            let merged = contents.merged(dag, self.mask);
            if !narrows {
                contents.active = merged;
            }
        }
        self.mask = mask;
        self.has_new_lanes |= !narrows;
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

    /// The base and the stride, and whether they hold only in the active lanes. The frame must be right.
    fn ramp(&self, dag: &Dag, reg: Reg) -> Option<(Value, Stride, bool)> {
        matches!(reg, Reg::Vector(_)).then_some(())?;
        let ramp = |value, only_active| dag.as_ramp(value).map(|(base, stride)| (base, stride, only_active));
        ramp(self.stored, false).or_else(|| ramp(self.active, true))
    }

    /// The frame must be right.
    fn known(&self, dag: &Dag, reg: Reg) -> Known {
        let ramp = self.ramp(dag, reg);
        Known {
            facts: dag.facts(self.stored).uniform_if(false),
            ramp: ramp.map(|(base, stride, _)| (dag.facts(base), stride)),
            only_active: ramp.is_some_and(|(.., only_active)| only_active),
        }
    }
}

fn last_exit_for(reg: Reg, exits: &[(Value, RegSet)]) -> Option<Value> {
    exits.iter().rev().find(|(_, live)| live.contains(reg)).map(|&(exit, _)| exit)
}
