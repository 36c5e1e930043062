//! Translates the steps of guest instructions into a trace's values, making the mask and the guards explicit.

mod access;

use lanesmith_ir::{Args, Builtin, Inst, Reg, Scope, Value, Wide};
use lanesmith_lanes::MAX_INPUTS;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::dag::{Dag, Def, MemoryKind, Pure, index};
use super::facts::Facts;
use super::guess::Guesses;
use super::registers::Registers;
use super::simplify::{AND, OR, XOR};
use super::{Knowledge, MaskKind, Route, Way};
use crate::execute::Departure;
use crate::frame::{Shape, Source, fixed};
use crate::graph::{Graph, NodeId, RegSet};
use crate::memory::AddressMap;
use crate::stride::Stride;

pub struct Translator {
    pub dag: Dag,
    pub mask: Wide,
    /// A truth value.
    pub guard: Value,
    /// Whether the guard is uniform by the way the front end made it.
    guard_is_scalar: bool,
    shape: Shape,
    registers: Registers,
    /// For the ballots that the guest took, the truth value that each active lane's bit stands for.
    ballots: FxHashMap<Wide, Value>,
    /// The conditions that have been found to hold in all the active lanes.
    certain: Vec<Value>,
    /// The condition of the latest guess, if it was not among those.
    pub uncertain: Option<Value>,
    /// The latest effect if it is an access, and the loads since. A load may join any of them, and a store the last.
    open: Vec<Value>,
    /// The nearest waiting lanes, if the trace has added to them.
    waiting_lanes: Option<Value>,
    origin: NodeId,
    /// Room for the results of one instruction's steps.
    results: Vec<Value>,
}

impl Translator {
    pub fn new(shape: Shape, kind: MaskKind, guesses: Guesses, assumed: Knowledge) -> Self {
        let mut dag = Dag::new(shape.lanes(), guesses);
        let facts = if shape.lanes() > 32 { Facts::UNIFORM } else { Facts::new(1, !1, !0).uniform_if(true) };
        let mut word = |slot| dag.intern(Pure::Initial(Source::Scalar(slot)), facts);
        let mask = match kind {
            MaskKind::Full => shape.full_mask().into(),
            MaskKind::Empty => 0.into(),
            MaskKind::Partial if shape.lanes() > 32 => Wide { lo: word(fixed::MASK), hi: word(fixed::MASK + 1) },
            MaskKind::Partial => word(fixed::MASK).into(),
        };
        Self {
            dag,
            mask,
            guard: Value::TRUE,
            guard_is_scalar: true,
            shape,
            registers: Registers::new(shape, mask, assumed),
            ballots: FxHashMap::default(),
            certain: Vec::new(),
            uncertain: None,
            open: Vec::new(),
            waiting_lanes: None,
            origin: NodeId::PROLOGUE,
            results: Vec::new(),
        }
    }

    pub fn clear(&mut self, registers: &[Reg]) {
        registers.iter().for_each(|&reg| self.registers.write_every(&mut self.dag, reg, Value::ZERO));
    }

    pub fn read(&mut self, reg: Reg) -> Value {
        self.registers.read(&mut self.dag, reg)
    }

    /// One of the scalars that the scheduler keeps.
    pub fn fixed(&mut self, slot: u32, facts: Facts) -> Value {
        self.dag.intern(Pure::Initial(Source::Scalar(slot)), facts.uniform_if(true))
    }

    /// The trace has been left unless the condition holds in all the active lanes.
    pub fn rely_on(&mut self, condition: Value) {
        self.certain.push(condition);
    }

    /// Leaves the trace unless `lanes` is zero.
    pub fn exit(&mut self, lanes: Wide, departure: Departure, route: Option<Route>, live: RegSet, is_wary: bool) {
        self.open.clear();
        // Under a partial mask, lanes may be set aside without leaving. And a loop's way back is the usual one.
        let is_aside = lanes.lo.constant().is_none() && !route.is_some_and(|route| route.takes_fuel);
        let (may_owe, mut owed) = (is_aside && self.mask == self.shape.full_mask().into(), Vec::new());
        let mut known = self.registers.write_back(&mut self.dag, &live, may_owe.then_some(&mut owed));
        owed.sort_by_key(|debt| debt.home.row().is_none());
        if route.is_some_and(|route| route.sets_mask()) {
            known = known.in_all_lanes();
        }
        let way = Box::new(Way { departure, route, known, is_wary });
        let lanes = Wide { lo: self.dag.as_comparison(lanes.lo), ..lanes };
        let exit = self.dag.effect(Def::Exit { lanes, way, owed });
        self.registers.note_exit(exit, live);
    }

    /// Goes on under another mask, and says whether that is sure to add no lane.
    pub fn set_mask(&mut self, mask: Wide) -> bool {
        let narrows = self.dag.is_within(mask, self.mask);
        self.change_mask(mask, narrows);
        narrows
    }

    fn change_mask(&mut self, mask: Wide, narrows: bool) {
        if !narrows {
            self.ballots.clear();
            self.certain.clear();
        }
        self.registers.set_mask(&mut self.dag, mask, narrows);
        self.mask = mask;
    }

    /// These running lanes join the nearest waiting ones.
    pub fn set_aside(&mut self, lanes: Value) {
        let before = self.waiting_lanes.unwrap_or_else(|| self.fixed(fixed::WAITING_LANES, Facts::UNIFORM));
        let (waiting, others) = (self.dag.binary(OR, before, lanes), self.dag.binary(XOR, lanes, !0));
        self.registers.write_slot(&mut self.dag, fixed::WAITING_LANES, waiting);
        self.waiting_lanes = Some(waiting);
        let staying = self.dag.binary(AND, others, self.mask.lo);
        self.change_mask(staying.into(), true);
    }

    /// The active lanes that pass the guard.
    pub fn taking_part(&mut self) -> Wide {
        self.active_where(self.guard)
    }

    pub fn active_where(&mut self, condition: Value) -> Wide {
        let ballot = self.dag.ballot(condition);
        self.dag.binary_wide(AND, ballot, self.mask)
    }

    /// Whether steps for the wave happen.
    pub fn for_wave(&mut self) -> Value {
        if self.guard_is_scalar { self.guard } else { self.any_takes_part() }
    }

    fn any_takes_part(&mut self) -> Value {
        let lanes = self.taking_part();
        let none = self.dag.is_zero(lanes);
        self.dag.binary(XOR, none, !0)
    }

    /// The value in the first lane that takes part, or in lane 0.
    fn first_lane(&mut self, value: Value) -> Value {
        if self.dag.is_uniform(value) {
            return value;
        }
        let lanes = self.taking_part();
        let lane = self.dag.lowest_lane(lanes);
        self.dag.shuffle(value, lane)
    }

    /// Translates the steps of one instruction, or its first few, and leaves the last guard in force.
    pub fn steps(&mut self, id: NodeId, steps: &[Inst], graph: &Graph) {
        let node = &graph[id];
        (self.origin, self.guard, self.guard_is_scalar) = (id, Value::TRUE, true);
        let mut values = std::mem::take(&mut self.results);
        values.clear();
        // Once nothing can look at the lanes that fail the guard, registers need be right only in the others.
        let mut passing = Value::TRUE;
        for step in steps {
            let resolved = |value: Value| index(value).map_or(value, |at| values[at]);
            match step {
                Inst::Next => {}
                // These three are most of all steps.
                &Inst::Read(reg) => {
                    let value = self.read(reg);
                    values.push(self.dag.assuming(passing, value));
                }
                Inst::Op(op, args) if op.outputs() == 1 => {
                    let mut operands = [Value::ZERO; MAX_INPUTS];
                    operands.iter_mut().zip(args).for_each(|(operand, &arg)| *operand = resolved(arg));
                    values.push(self.dag.word(*op, &operands[..args.len()]));
                }
                &Inst::Write(reg @ Reg::Vector(_), value) if self.guard == Value::TRUE => {
                    self.registers.write(&mut self.dag, reg, resolved(value));
                    values.push(Value::ZERO);
                }
                _ => {
                    if let Inst::Guard(guard) = step {
                        self.guard_is_scalar = node.is_uniform(*guard);
                        if node.sole_guard().is_some() {
                            passing = resolved(*guard);
                        }
                    }
                    let mut step = step.clone();
                    step.for_each_input_mut(|value| *value = resolved(*value));
                    values.extend_from_slice(&self.step(step, graph.map));
                }
            }
        }
        self.results = values;
    }

    /// The step's results. One that has none gives a word all the same, to keep its place.
    fn step(&mut self, step: Inst, map: &AddressMap) -> Args {
        let value = match step {
            Inst::Op(op, args) => return self.dag.op_words(op, &args),
            Inst::Load(access, address) => return self.load(access, address, map),
            Inst::Atomic(access, address, op, data) => {
                let data = data.iter().map(|&word| self.dag.in_row(word)).collect();
                return self.access(MemoryKind::Atomic(op, data), access, address, Args::new());
            }
            Inst::Builtin(builtin) => self.builtin(builtin),
            Inst::ReadEvery(reg) => self.registers.read_every(&mut self.dag, reg),
            Inst::Ballot { condition, half } => {
                let condition = self.dag.binary(AND, condition, self.guard);
                let ballot = self.active_where(condition);
                self.ballots.insert(ballot, condition);
                if half == 0 { ballot.lo } else { ballot.hi }
            }
            Inst::LaneBit(mask) => self.lane_bit(mask),
            Inst::FirstLane(value) => self.first_lane(value),
            Inst::Guess(condition) => {
                self.uncertain = (condition != Value::TRUE && !self.certain.contains(&condition)).then_some(condition);
                self.uncertain.map_or(Value::TRUE, |_| Value::FALSE)
            }
            Inst::Shuffle { value, lane } => self.dag.shuffle(value, lane),
            Inst::Reduce(op, value) => {
                let (value, lanes) = (self.dag.in_row(value), self.taking_part());
                self.dag.intern(Pure::Reduce { op, value, lanes }, Facts::UNIFORM)
            }
            effect => {
                self.effect(effect, map.alone);
                Value::ZERO
            }
        };
        smallvec![value]
    }

    fn effect(&mut self, step: Inst, alone: bool) {
        match step {
            Inst::Guard(guard) => self.guard = guard,
            Inst::Write(reg, value) => {
                let (value, when) = match reg {
                    Reg::Vector(_) => (value, self.guard),
                    Reg::Scalar(_) => (self.first_lane(value), self.for_wave()),
                };
                let old = if when == Value::TRUE { value } else { self.read(reg) };
                let new = self.dag.select(when, value, old);
                self.registers.write(&mut self.dag, reg, new);
            }
            Inst::WriteEvery(reg, value) => self.registers.write_every(&mut self.dag, reg, value),
            Inst::Store(access, address, data) => {
                let data = data.iter().map(|&word| self.dag.in_row(word)).collect();
                self.access(MemoryKind::Store, access, address, data);
            }
            // A work-group runs on one thread of the host.
            Inst::Fence(_, scope) if alone || scope < Scope::Device => self.open.clear(),
            Inst::Fence(..) => self.ordered(Def::Fence),
            Inst::Require(holds, message) => {
                let (lanes, passing) = (self.taking_part(), self.dag.ballot(holds));
                let passing = self.dag.binary_wide(AND, lanes, passing);
                let failing = self.dag.binary_wide(XOR, lanes, passing);
                if failing != Wide::from(0) {
                    self.ordered(Def::Require { failing, message, origin: self.origin });
                }
            }
            Inst::Note(_) => {}
            other => unreachable!("{other:?} is left to the stepper"),
        }
    }

    /// Adds an effect that no access moves across.
    fn ordered(&mut self, def: Def) {
        self.open.clear();
        self.dag.effect(def);
    }

    fn lane_bit(&mut self, mask: Wide) -> Value {
        let hi = if self.shape.lanes() > 32 { self.first_lane(mask.hi) } else { Value::ZERO };
        let mask = Wide { lo: self.first_lane(mask.lo), hi };
        match self.ballots.get(&mask) {
            Some(&condition) => self.dag.truth(condition),
            None => self.dag.lane_bit(mask),
        }
    }

    fn builtin(&mut self, builtin: Builtin) -> Value {
        let (grid, below) = (self.shape.grid, |count: u32| Facts::up_to(count.saturating_sub(1)));
        match builtin {
            Builtin::LaneId => self.dag.ramp(Value::ZERO, Stride::linear(self.shape.lanes(), 1)),
            Builtin::LocalId(axis) => self.local_id(axis),
            Builtin::GroupId(axis) => self.fixed(fixed::GROUP_ID + u32::from(axis), below(grid[usize::from(axis)])),
            Builtin::WaveId => self.fixed(fixed::WAVE_ID, below(self.shape.waves())),
            Builtin::LiveLanes => self.fixed(fixed::LIVE_LANES, Facts::UNIFORM),
            Builtin::Clock(_) => unreachable!("the clock is left to the stepper"),
        }
    }

    fn local_id(&mut self, axis: u8) -> Value {
        let last = self.shape.block[usize::from(axis)] - 1;
        let Some(stride) = self.shape.id_stride(axis) else {
            let row = self.shape.place(self.shape.id_register(axis));
            return self.dag.intern(Pure::Initial(row), Facts::up_to(last));
        };
        let first = self.fixed(fixed::FIRST_ID + u32::from(axis), Facts::new(0, last & !stride.bits(), !stride.bits()));
        self.dag.ramp(first, stride)
    }
}
