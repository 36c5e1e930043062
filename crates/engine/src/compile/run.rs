//! Turns a run of lane-by-lane steps into host vector instructions.

use lanesmith_ir::Op;
use lanesmith_lanes::{Level, MAX_INPUTS};
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::emit::SPARE_REGISTERS;
use super::load::Promise;
use super::micro::{Args, Form, Micro, V, drop_unused, mark_used};
use super::opcodes::{self as host, Opcode};
use super::packing::{FloatNotes, Parts};
use super::stores::{Store, Stores};
use super::x86::Gpr;
use crate::frame::Source;
use crate::lookup::Expressions;
use crate::stride::Stride;
use crate::trace::{Step, VectorStep};

/// About as many as a long run has.
const MICROS_PER_STEP: usize = 2;

#[derive(Default)]
pub struct Run {
    /// Whether it is for AVX-512.
    pub wide: bool,
    pub lanes: u32,
    pub code: Vec<Micro>,
    known: Expressions,
    stores: Stores,
    /// The scalar slots of each ballot. They are written when the run ends.
    ballots: Vec<Args>,
    /// The rows that have been loaded into, and not yet read.
    promised: FxHashMap<u32, Promise>,
    /// How many registers point to the memory of those loads.
    pointers: usize,
    pub floats: FloatNotes,
}

impl Run {
    pub fn new(level: Level, lanes: u32) -> Self {
        Self { wide: level.has_avx512(), lanes, ..Self::default() }
    }

    /// Makes room for so many of a plan's steps.
    pub fn reserve(&mut self, steps: usize) {
        self.code.reserve(MICROS_PER_STEP * steps);
    }

    pub fn is_empty(&self) -> bool {
        self.code.is_empty()
    }

    /// A register to point to the memory of a load. Loads come before all else, and take the last spare registers.
    pub fn take_pointer(&mut self) -> Option<Gpr> {
        let pointer = SPARE_REGISTERS[1..].iter().rev().nth(self.pointers).filter(|_| self.is_empty())?;
        self.pointers += 1;
        Some(*pointer)
    }

    pub fn promise(&mut self, row: u32, promise: Promise) {
        self.promised.insert(row, promise);
    }

    /// Whether the step needs the result of one of the run's ballots, or a register for one more.
    pub fn must_end_before(&self, step: &Step) -> bool {
        let sources = match step {
            Step::Vector(step) => &step.inputs[..],
            Step::Fill { from, .. } => std::slice::from_ref(from),
            Step::LaneBit { mask, .. } => mask,
            _ => return self.ballots.len() + self.pointers == SPARE_REGISTERS.len(),
        };
        self.ballots.iter().flat_map(|slots| &slots[..]).any(|&slot| sources.contains(&Source::Scalar(slot)))
    }

    /// Adds a step, or says that a run cannot hold it.
    pub fn add(&mut self, step: &Step) -> bool {
        match step {
            Step::Vector(step) => return self.vector(step).is_some(),
            &Step::Fill { to, from, stride } => {
                let value = self.ramp(from, stride);
                self.store(to, value);
            }
            &Step::LaneBit { to, mask } => {
                let value = self.lane_bit(mask);
                self.store(to, value);
            }
            Step::Ballot { to, row } => {
                let value = self.source(Source::Row(*row));
                self.code.push(Micro::Ballot { to: to[..].into(), value });
                self.ballots.push(to[..].into());
            }
            _ => return false,
        }
        true
    }

    fn vector(&mut self, step: &VectorStep) -> Option<()> {
        self.operation(step.op, &step.inputs, &step.outputs, step.boolean_inputs, step.nan_matters)
    }

    /// Adds an operation whose results go to `rows`, if there is code for it.
    pub fn operation(
        &mut self,
        op: Op,
        inputs: &[Source],
        rows: &[u32],
        booleans: u8,
        nan_matters: bool,
    ) -> Option<()> {
        let mut args = [0; MAX_INPUTS];
        args.iter_mut().zip(inputs).for_each(|(arg, &input)| *arg = self.source(input));
        let results = self.compute(op, &args[..inputs.len()], booleans, nan_matters)?;
        rows.iter().zip(results).for_each(|(&row, value)| self.store(row, value));
        Some(())
    }

    /// The results of an operation, if there is code for it.
    pub fn compute(&mut self, op: Op, args: &[V], booleans: u8, nan_matters: bool) -> Option<Parts> {
        Some(smallvec![match op {
            Op::Bit(op) => self.bit_op(op, args, booleans & 1 == 1)?,
            Op::Int(op, int) => self.int_op(op, int, args)?,
            Op::Compare(relation, int) => self.compare(relation, int, args)?,
            Op::Dot4 { a_signed, b_signed } => self.dot4([a_signed, b_signed], args),
            op => return self.float(op, args, nan_matters),
        }])
    }

    fn ramp(&mut self, base: Source, stride: Stride) -> V {
        match base {
            _ if stride == Stride::NONE => self.source(base),
            Source::Const(base) => self.table(|lane| base.wrapping_add(stride.of(lane))),
            _ => {
                let terms = [self.source(base), self.table(|lane| stride.of(lane))];
                self.op(host::ADD[2], &terms)
            }
        }
    }

    fn lane_bit(&mut self, mask: [Source; 2]) -> V {
        let word = match mask {
            [Source::Scalar(lo), _] if self.wide && self.lanes == 32 => return self.intern(Micro::MaskBits([lo; 2])),
            [Source::Scalar(lo), Source::Scalar(hi)] if self.wide => return self.intern(Micro::MaskBits([lo, hi])),
            [lo, _] if self.lanes == 32 => self.source(lo),
            [Source::Scalar(lo), Source::Scalar(hi)] => self.intern(Micro::OwnHalf([lo, hi])),
            _ => {
                let ([lo, hi], is_high) =
                    (mask.map(|word| self.source(word)), self.table(|lane| (lane / 32).wrapping_neg()));
                self.select(is_high, hi, lo)
            }
        };
        let bits = self.table(|lane| 1 << (lane % 32));
        if self.wide {
            return self.instruction(host::TEST_TO_MASK, Form::Comparison, &[word, bits], None);
        }
        let picked = self.op(host::AND, &[word, bits]);
        self.equal(picked, bits)
    }

    /// Takes the instructions out, without the stores to rows that are not `live`, and without what only they need.
    pub fn take(&mut self, live: impl Fn(u32) -> bool) -> Vec<Micro> {
        let mut unread: Vec<u32> = self.promised.keys().copied().filter(|&row| live(row)).collect();
        unread.sort_unstable();
        unread.into_iter().for_each(|row| _ = self.source(Source::Row(row)));
        self.promised.clear();
        self.pointers = 0;
        let stores = self.stores.take(live);
        let mut code = self.code_for(&stores);
        self.known.clear();
        self.floats.clear();
        self.ballots.clear();
        if self.wide {
            super::logic::fuse(&mut code);
            drop_unused(&mut code);
        }
        code
    }

    /// The stores, among the instructions that they and the ballots need.
    fn code_for(&mut self, stores: &[Store]) -> Vec<Micro> {
        let mut used = vec![false; self.code.len()];
        stores.iter().for_each(|store| used[store.value as usize] = true);
        mark_used(&self.code, &mut used);
        let (mut code, mut numbers) = (Vec::with_capacity(used.len() + stores.len()), vec![0; used.len()]);
        let mut stores = stores.iter().peekable();
        for (at, mut micro) in self.code.drain(..).enumerate() {
            if used[at] {
                micro.args_mut().iter_mut().for_each(|arg| *arg = numbers[*arg as usize]);
                numbers[at] = code.len() as V;
                code.push(micro);
            }
            while let Some(store) = stores.next_if(|store| store.position == at + 1) {
                code.push(Micro::Store { row: store.row, value: numbers[store.value as usize] });
            }
        }
        code
    }

    pub fn store(&mut self, row: u32, value: V) {
        if !self.promised.is_empty() {
            self.promised.remove(&row);
        }
        self.stores.note(Store { row, value, position: self.code.len() });
    }

    pub fn source(&mut self, source: Source) -> V {
        match source {
            Source::Const(word) => self.constant(word),
            Source::Scalar(slot) => self.intern(Micro::Splat(slot)),
            Source::Row(row) => {
                if let Some(&promise) = self.promised.get(&row) {
                    let value = self.load(promise);
                    self.store(row, value);
                }
                self.stores.value(row).unwrap_or_else(|| self.intern(Micro::Row(row)))
            }
        }
    }

    pub fn intern(&mut self, micro: Micro) -> V {
        let (code, new) = (&self.code, self.code.len());
        let latest = micro.args().iter().max().map(|&arg| arg as usize);
        self.known.find_or_note(&micro, latest, new, |at| code[at] == micro).unwrap_or_else(|| {
            self.code.push(micro);
            new as V
        })
    }

    pub fn constant(&mut self, word: u32) -> V {
        self.intern(Micro::Const(word))
    }

    pub fn as_constant(&self, value: V) -> Option<u32> {
        if let Micro::Const(word) = self.code[value as usize] { Some(word) } else { None }
    }

    pub fn table(&mut self, word: impl Fn(u32) -> u32) -> V {
        self.intern(Micro::Table((0..self.lanes).map(word).collect()))
    }

    pub fn instruction(&mut self, opcode: Opcode, form: Form, args: &[V], immediate: Option<u8>) -> V {
        self.intern(Micro::Op { opcode, form, args: args.into(), immediate })
    }

    pub fn op(&mut self, opcode: Opcode, args: &[V]) -> V {
        match *args {
            // This makes `a + b` and `b + a` one value.
            [a, b] if opcode == host::ADD[2] && a < b => self.instruction(opcode, Form::Plain, &[b, a], None),
            _ => self.instruction(opcode, Form::Plain, args, None),
        }
    }

    pub fn with_constant(&mut self, opcode: Opcode, value: V, word: u32) -> V {
        let word = self.constant(word);
        self.op(opcode, &[value, word])
    }

    /// A count beyond the element's width shifts every bit out.
    pub fn shift(&mut self, opcode: Opcode, direction: u8, value: V, count: u32) -> V {
        self.instruction(opcode, Form::Shift(direction), &[value], Some(count.min(64) as u8))
    }

    /// `condition` is all ones or zero.
    pub fn select(&mut self, condition: V, if_true: V, if_false: V) -> V {
        if let Some(opposite) = self.inverse(condition) {
            self.select(opposite, if_false, if_true)
        } else if self.wide {
            self.instruction(host::LOGIC3, Form::Replacing, &[if_false, if_true, condition], Some(host::SELECT_BY_LAST))
        } else {
            self.instruction(host::BLEND, Form::Blend, &[if_false, if_true, condition], None)
        }
    }
}
