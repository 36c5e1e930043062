//! What each guest register holds at a point of a trace. A register is written back only at an exit that needs it.

use lanesmith_ir::{Reg, Value, Wide};
use rustc_hash::FxHashMap;

use super::dag::{Dag, Def, Pure};
use super::facts::Facts;
use crate::frame::{Shape, Source};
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
    contents: FxHashMap<Reg, Contents>,
    /// Those that may differ from the frame, in the order of their first change.
    changed: Vec<Reg>,
    /// The exits so far, with the registers that matter at each.
    exits: Vec<(Value, RegSet)>,
}

impl Registers {
    pub fn new(shape: Shape, mask: Wide) -> Self {
        Self { shape, mask, contents: FxHashMap::default(), changed: Vec::new(), exits: Vec::new() }
    }

    fn contents(&mut self, dag: &mut Dag, reg: Reg) -> &mut Contents {
        let home = self.shape.home(reg);
        self.contents.entry(reg).or_insert_with(|| {
            let initial = match reg {
                Reg::Vector(_) => dag.intern(Pure::Initial(Source::Row(home)), Facts::VARYING),
                Reg::Scalar(_) => dag.intern(Pure::Initial(Source::Scalar(home)), Facts::UNIFORM),
            };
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

    /// Adds an exit, after the writes that make the frame right for the `live` registers.
    pub fn exit(&mut self, dag: &mut Dag, exit: Def, live: RegSet) {
        let (due, later) = self.changed.iter().partition(|&&reg| live.contains(reg));
        let due: Vec<Reg> = due;
        self.changed = later;
        for reg in due {
            let value = self.read_every(dag, reg);
            if std::mem::replace(&mut self.contents(dag, reg).stored, value) != value {
                let after = self.exits.iter().rev().find(|(_, live)| live.contains(reg)).map(|&(exit, _)| exit);
                dag.effect(Def::Write { reg, value, after });
            }
        }
        self.exits.push((dag.effect(exit), live));
    }
}
