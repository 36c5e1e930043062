//! Gives every value of a trace a slot in the frame.
//!
//! A value that a register will get is computed straight into that register when nothing needs the old contents
//! any more. Other values take temporaries, which are reused as soon as they are free.

use std::sync::{Arc, OnceLock};

use lanesmith_ir::{BitOp, Float, FloatOp, NanRule, Op, Value, Wide, few};
use lanesmith_lanes::{Level, MAX_INPUTS, MAX_OUTPUTS};

use super::dag::{Dag, Def, MemoryDef, MemoryKind, Owed, Pure, index};
use super::plan::{Counters, Mask, Plan, Step, VectorStep};
use super::{Exit, Way};
use crate::frame::{Shape, Source};
use crate::memory::{Site, SiteKind, Transfer};
use crate::stride::Stride;

pub fn allocate(dag: &Dag, order: &[usize], shape: &Shape, counters: &Counters, level: Level) -> Plan {
    let mut allocator = Allocator::new(dag, order, shape, counters, level);
    for (now, &at) in order.iter().enumerate() {
        allocator.now = now as u32;
        allocator.emit(at, order.get(now + 1).copied());
    }
    let Allocator { steps, rows, scalars, .. } = allocator;
    Plan { steps, rows: rows.end, scalars: scalars.end, spare_row: shape.first_temporary_row(), level }
}

/// The temporaries of one kind.
struct Pool {
    first: u32,
    end: u32,
    size: u32,
    free: Vec<u32>,
}

impl Pool {
    fn new(first: u32, size: u32) -> Self {
        Self { first, end: first, size, free: Vec::new() }
    }

    fn take(&mut self) -> u32 {
        self.free.pop().unwrap_or_else(|| {
            self.end += self.size;
            self.end - self.size
        })
    }

    fn give_back(&mut self, slot: u32) {
        self.free.extend((slot >= self.first).then_some(slot));
    }
}

/// What is known about one value. Times are positions in the order.
#[derive(Clone, Default)]
struct Life {
    place: Option<Source>,
    last_use: Option<u32>,
    /// The first register that gets it, and the time from which that register's old contents matter to no exit.
    bound_for: Option<(Source, u32)>,
    nan_matters: bool,
}

/// By slot, with the rows at the even indexes and the scalars at the odd ones.
#[derive(Default)]
struct Tenants(Vec<Option<u32>>);

impl Tenants {
    fn of(&mut self, place: Source) -> &mut Option<u32> {
        let index = 2 * slot(place) as usize + usize::from(matches!(place, Source::Scalar(_)));
        if index >= self.0.len() {
            self.0.resize(index + 1, None);
        }
        &mut self.0[index]
    }
}

struct Allocator<'d> {
    dag: &'d Dag,
    shape: &'d Shape,
    level: Level,
    lives: Vec<Life>,
    /// The value that lives in each slot, for as long as it has uses ahead.
    tenants: Tenants,
    rows: Pool,
    scalars: Pool,
    steps: Vec<Step>,
    now: u32,
    /// Consecutive loads keep their inputs until the last is done, so that they can all be done again.
    held: Vec<usize>,
    counters: &'d Counters,
}

fn slot(source: Source) -> u32 {
    let (Source::Row(slot) | Source::Scalar(slot) | Source::Const(slot)) = source;
    slot
}

impl<'d> Allocator<'d> {
    fn new(dag: &'d Dag, order: &[usize], shape: &'d Shape, counters: &'d Counters, level: Level) -> Self {
        let (mut lives, mut time) = (vec![Life::default(); dag.defs.len()], vec![0; dag.defs.len()]);
        for (now, &at) in (0..).zip(order) {
            time[at] = now;
            dag.defs[at].for_each_input(|input| lives[input].last_use = Some(now));
            if let Def::Write { home, value, after } = dag.defs[at]
                && let Some(value) = index(value).filter(|_| dag.is_uniform(value) == matches!(home, Source::Scalar(_)))
            {
                let last_exit = after.and_then(index).or(dag.check);
                lives[value].bound_for.get_or_insert((home, last_exit.map_or(0, |exit| time[exit])));
            }
        }
        for &at in order.iter().rev() {
            let matters = tells_nans_apart(&dag.defs[at], lives[at].nan_matters);
            dag.defs[at].for_each_input(|input| lives[input].nan_matters |= matters);
        }
        let mut tenants = Tenants::default();
        for (at, def) in dag.defs.iter().enumerate() {
            if let (&Def::Pure(Pure::Initial(place)), Some(_)) = (def, lives[at].last_use) {
                lives[at].place = Some(place);
                *tenants.of(place) = Some(at as u32);
            }
        }
        // The first rows are spare ones, for inputs that a kernel needs as rows.
        let rows = Pool::new(shape.first_temporary_row() + MAX_INPUTS as u32 * shape.rows(), shape.rows());
        let scalars = Pool::new(shape.first_temporary_scalar(), 1);
        Self {
            dag,
            shape,
            level,
            lives,
            tenants,
            rows,
            scalars,
            steps: Vec::with_capacity(order.len()),
            now: 0,
            held: Vec::new(),
            counters,
        }
    }

    fn source(&self, value: Value) -> Source {
        match value {
            Value::Const(word) => Source::Const(word),
            Value::Result(at) => self.lives[at as usize].place.expect("a value is computed before it is used"),
        }
    }

    fn row(&self, value: Value) -> u32 {
        slot(self.source(value))
    }

    fn mask(&self, mask: Wide) -> Mask {
        [self.source(mask.lo), self.source(mask.hi)]
    }

    fn temporary(&mut self, uniform: bool) -> Source {
        if uniform { Source::Scalar(self.scalars.take()) } else { Source::Row(self.rows.take()) }
    }

    /// Finds a slot for the value that is defined at `at`.
    fn define(&mut self, at: usize) -> u32 {
        let free = |&(home, since): &(Source, u32)| since <= self.now && self.tenants.of(home).is_none();
        let place = match self.lives[at].bound_for.filter(free) {
            Some((home, _)) => home,
            None => self.temporary(self.dag.is_uniform(Value::Result(at as u32))),
        };
        self.lives[at].place = Some(place);
        *self.tenants.of(place) = Some(at as u32);
        slot(place)
    }

    /// Frees the slot of a value that has no use ahead.
    fn release(&mut self, at: usize) {
        let Life { place: Some(place), last_use, .. } = self.lives[at] else { return };
        if last_use.is_none_or(|last| last <= self.now)
            && self.tenants.of(place).take_if(|tenant| *tenant as usize == at).is_some()
        {
            if let Source::Row(row) = place { self.rows.give_back(row) } else { self.scalars.give_back(slot(place)) }
        }
    }

    fn release_inputs(&mut self, at: usize) {
        self.dag.defs[at].for_each_input(|input| self.release(input));
    }

    /// Slots for the `count` results of a step that reads all of its inputs before it writes.
    fn results(&mut self, at: usize, count: usize) -> [u32; MAX_OUTPUTS] {
        self.release_inputs(at);
        let mut slots = [0; MAX_OUTPUTS];
        (0..count).for_each(|which| slots[which] = self.define(at + which));
        (at..at + count).for_each(|result| self.release(result));
        slots
    }

    fn result(&mut self, at: usize) -> u32 {
        self.results(at, 1)[0]
    }

    fn emit(&mut self, at: usize, next: Option<usize>) {
        let step = match &self.dag.defs[at] {
            Def::Pure(pure) => {
                let step = self.pure(at, pure);
                return self.steps.push(step);
            }
            &Def::Write { home, value, .. } => self.write(home, value),
            Def::Memory(memory) => Some(self.memory(memory)),
            Def::Fence => Some(Step::Fence),
            &Def::Require { failing, message, origin } => {
                Some(Step::Require { failing: self.mask(failing), message, origin })
            }
            Def::Exit { lanes, way, owed } => Some(Step::Exit(Arc::new(self.exit(*lanes, way, owed)))),
            Def::Part(_) => None,
        };
        self.steps.extend(step);
        self.held.push(at);
        if !(self.dag.defs[at].is_load() && next.is_some_and(|next| self.dag.defs[next].is_load())) {
            while let Some(at) = self.held.pop() {
                self.release_inputs(at);
            }
        }
    }

    fn pure(&mut self, at: usize, pure: &Pure) -> Step {
        let uniform = self.dag.is_uniform(Value::Result(at as u32));
        match *pure {
            Pure::Op(op, ref args) => self.operation(at, op, args, uniform),
            Pure::Ramp { base, stride } => Step::Fill { from: self.source(base), stride, to: self.result(at) },
            Pure::Reached(address) => Step::Reached { address, to: self.result(at) },
            Pure::Ballot(value) => {
                let (row, count) = (self.row(value), self.shape.rows() as usize);
                Step::Ballot { row, to: self.results(at, count)[..count].into() }
            }
            Pure::LaneBit(mask) => Step::LaneBit { mask: self.mask(mask), to: self.result(at) },
            Pure::Shuffle { value, lane } if uniform => {
                Step::PickLane { values: self.row(value), lane: self.source(lane), to: self.result(at) }
            }
            Pure::Shuffle { value, lane } => {
                Step::Shuffle { values: self.row(value), lanes: self.row(lane), to: self.result(at) }
            }
            Pure::Reduce { op, value, lanes } => {
                Step::Reduce { op, values: self.row(value), lanes: self.mask(lanes), to: self.result(at) }
            }
            Pure::Initial(_) => unreachable!("an initial value takes no step"),
        }
    }

    fn operation(&mut self, at: usize, op: Op, args: &[Value], is_uniform: bool) -> Step {
        let inputs = few(args, |&arg| self.source(arg));
        let count = op.outputs();
        let outputs = self.results(at, count);
        if is_uniform {
            return Step::Scalar { op, inputs, outputs: outputs[..count].into() };
        }
        Step::Vector(VectorStep {
            op: self.dag.narrowed(op, args),
            inputs,
            outputs,
            call: OnceLock::new(),
            boolean_inputs: args.iter().rev().fold(0, |bits, &arg| bits << 1 | u8::from(self.dag.facts(arg).boolean)),
            nan_matters: self.lives[at].nan_matters || count > 1,
        })
    }

    fn write(&mut self, home: Source, value: Value) -> Option<Step> {
        if self.source(value) == home {
            return None;
        }
        self.clear_out(home);
        Some(copy(home, self.source(value)))
    }

    /// Moves any value that lives there to a temporary.
    fn clear_out(&mut self, home: Source) {
        if let Some(tenant) = self.tenants.of(home).take() {
            let refuge = self.temporary(matches!(home, Source::Scalar(_)));
            self.steps.push(copy(refuge, home));
            self.lives[tenant as usize].place = Some(refuge);
            *self.tenants.of(refuge) = Some(tenant);
        }
    }

    fn exit(&mut self, lanes: Wide, way: &Way, owed: &[Owed]) -> Exit {
        // The lanes are read again once the debts are paid.
        for debt in owed {
            if self.mask(lanes).contains(&debt.home) {
                self.clear_out(debt.home);
            }
        }
        let owed = owed.iter().map(|debt| fill(debt.home, self.source(debt.base), debt.stride)).collect();
        Exit { number: self.counters.next_exit(), lanes: self.mask(lanes), way: way.clone(), owed }
    }

    /// The inputs keep their slots until the results have theirs, because an access goes lane by lane.
    fn memory(&mut self, memory: &MemoryDef) -> Step {
        let kind = match &memory.kind {
            MemoryKind::Load => SiteKind::Load,
            MemoryKind::UniformLoad => SiteKind::UniformLoad,
            MemoryKind::Store => SiteKind::Store,
            MemoryKind::Atomic(op, data) => SiteKind::Atomic(*op, data.iter().map(|&word| self.row(word)).collect()),
        };
        let mut slot_of =
            |at| if memory.kind == MemoryKind::Store { self.row(Value::Result(at as u32)) } else { self.define(at) };
        let transfers = memory.transfers.iter().map(|&(offset, origin, ref words)| Transfer {
            offset,
            origin,
            slots: words.iter().filter_map(|&word| index(word)).map(&mut slot_of).collect(),
        });
        let transfers = transfers.collect();
        let address = (self.source(memory.base.lo), self.source(memory.base.hi), memory.stride);
        let mut site = Box::new(Site::new(kind, memory.access, address, transfers, (self.level, self.shape.lanes())));
        let low = self.dag.facts(memory.base.lo);
        (site.zero_bits, site.low_range) = (low.alignment(), (low.min, low.max));
        site.window = self.counters.next_window();
        let (lanes, active) = (self.mask(memory.lanes), memory.active.map(|value| self.row(value)));
        memory
            .transfers
            .iter()
            .flat_map(|(_, _, words)| words)
            .filter_map(|&word| index(word))
            .for_each(|at| self.release(at));
        Step::Memory { site, lanes, active }
    }
}

fn copy(to: Source, from: Source) -> Step {
    fill(to, from, Stride::NONE)
}

fn fill(to: Source, from: Source, stride: Stride) -> Step {
    if let Source::Row(to) = to { Step::Fill { to, from, stride } } else { Step::SetScalar { to: slot(to), from } }
}

/// Whether the result can depend on which single-precision NaN an input is, given whether that matters of the result.
fn tells_nans_apart(def: &Def, result_matters: bool) -> bool {
    use FloatOp::*;
    let Def::Pure(Pure::Op(op, args)) = def else { return true };
    match (*op, &args[..]) {
        (Op::Float(Add | Sub | Mul | Fma, Float::F32, policy), _) => policy.nan != NanRule::Canonical && result_matters,
        (Op::FloatCompare { format: Float::F32, .. }, _) => false,
        (Op::Bit(BitOp::Xor), [_, Value::Const(0x8000_0000)])
        | (Op::Bit(BitOp::And), [_, Value::Const(0x7fff_ffff)]) => result_matters,
        _ => true,
    }
}
