//! What each guest register holds at a point of a trace. A register is written back only at an exit that needs it.

use lanesmith_ir::{Reg, Value, Wide};
use rustc_hash::FxHashMap;

use super::Knowledge;
use super::dag::{Dag, Def, Pure};
use super::knowledge::Known;
use crate::frame::{Shape, Source, fixed};
use crate::graph::RegSet;

#[derive(Clone, Copy)]
struct Contents {
    /// Right in the active lanes.
    active: Value,
    /// Right in the others.
    inactive: Value,
    /// What the frame holds.
    stored: Value,
}

pub struct Registers {
    shape: Shape,
    mask: Wide,
    /// The mask that the frame holds.
    stored_mask: Wide,
    assumed: Knowledge,
    contents: FxHashMap<Reg, Contents>,
    /// Those that may differ from the frame, in the order of their first change.
    changed: Vec<Reg>,
    /// The exits so far, with the registers that matter at each.
    exits: Vec<(Value, RegSet)>,
}

impl Registers {
    pub fn new(shape: Shape, mask: Wide, assumed: Knowledge) -> Self {
        let (contents, changed, exits) = Default::default();
        Self { shape, mask, stored_mask: mask, assumed, contents, changed, exits }
    }

    fn contents(&mut self, dag: &mut Dag, reg: Reg) -> &mut Contents {
        self.contents.entry(reg).or_insert_with(|| {
            let initial = initial(dag, reg, self.shape.home(reg), self.assumed.get(reg));
            Contents { active: initial, inactive: initial, stored: initial }
        })
    }

    pub fn read(&mut self, dag: &mut Dag, reg: Reg) -> Value {
        self.contents(dag, reg).active
    }

    /// A value that is right in every lane.
    pub fn read_every(&mut self, dag: &mut Dag, reg: Reg) -> Value {
        let mask = self.mask;
        let contents = self.contents(dag, reg);
        if matches!(reg, Reg::Scalar(_)) {
            return contents.active;
        }
        let is_active = dag.lane_bit(mask);
        contents.inactive = dag.select(is_active, contents.active, contents.inactive);
        contents.inactive
    }

    /// Writes a scalar register, or the active lanes of a vector one.
    pub fn write(&mut self, dag: &mut Dag, reg: Reg, value: Value) {
        self.contents(dag, reg).active = value;
        if !self.changed.contains(&reg) {
            self.changed.push(reg);
        }
    }

    pub fn write_every(&mut self, dag: &mut Dag, reg: Reg, value: Value) {
        self.write(dag, reg, value);
        self.contents(dag, reg).inactive = value;
    }

    /// Makes the frame right for the `live` registers, and says what is then known about them.
    pub fn write_back(&mut self, dag: &mut Dag, live: &RegSet) -> Knowledge {
        let (due, later) = self.changed.iter().partition(|&&reg| live.contains(reg));
        let due: Vec<Reg> = due;
        self.changed = later;
        for reg in due {
            let value = self.read_every(dag, reg);
            if std::mem::replace(&mut self.contents(dag, reg).stored, value) != value {
                let after = self.exits.iter().rev().find(|(_, live)| live.contains(reg)).map(|&(exit, _)| exit);
                dag.effect(Def::Write { home: self.shape.place(reg), value, after });
            }
        }
        self.write_mask_back(dag);
        let untouched = self.assumed.iter().filter(|(reg, _)| !self.contents.contains_key(reg));
        let touched = self.contents.iter().map(|(&reg, contents)| (reg, known(dag, reg, contents.stored)));
        untouched.chain(touched).filter(|&(reg, _)| live.contains(reg)).collect()
    }

    fn write_mask_back(&mut self, dag: &mut Dag) {
        let (new, old) = (self.mask, std::mem::replace(&mut self.stored_mask, self.mask));
        for (slot, value, stored) in [(fixed::MASK, new.lo, old.lo), (fixed::MASK + 1, new.hi, old.hi)] {
            if value != stored {
                let after = self.exits.last().map(|&(exit, _)| exit);
                dag.effect(Def::Write { home: Source::Scalar(slot), value, after });
            }
        }
    }

    /// `narrows` says that no lane becomes active.
    pub fn set_mask(&mut self, dag: &mut Dag, mask: Wide, narrows: bool) {
        let was_active = dag.lane_bit(self.mask);
        for (_, contents) in self.contents.iter_mut().filter(|(reg, _)| matches!(reg, Reg::Vector(_))) {
            contents.inactive = dag.select(was_active, contents.active, contents.inactive);
            if !narrows {
                contents.active = contents.inactive;
            }
        }
        self.mask = mask;
    }

    pub fn note_exit(&mut self, exit: Value, live: RegSet) {
        self.exits.push((exit, live));
    }
}

/// What a register holds when the trace starts.
fn initial(dag: &mut Dag, reg: Reg, home: u32, known: Known) -> Value {
    if matches!(reg, Reg::Scalar(_)) {
        return dag.intern(Pure::Initial(Source::Scalar(home)), known.facts.uniform_if(true));
    }
    let row = dag.intern(Pure::Initial(Source::Row(home)), known.facts);
    let Some((facts, stride)) = known.ramp.filter(|_| row.constant().is_none()) else { return row };
    let base = dag.intern(Pure::Shuffle { value: row, lane: Value::ZERO }, facts);
    dag.ramp(base, stride)
}

fn known(dag: &Dag, reg: Reg, value: Value) -> Known {
    let ramp = dag.as_ramp(value).filter(|_| matches!(reg, Reg::Vector(_)));
    Known { facts: dag.facts(value).uniform_if(false), ramp: ramp.map(|(base, stride)| (dag.facts(base), stride)) }
}
