//! The values and effects of a trace, each defined once.

use lanesmith_ir::{Access, Args, AtomicOp, Op, Value, Wide, args_from};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Way;
use super::facts::Facts;
use super::guess::Guesses;
use crate::frame::Source;
use crate::graph::NodeId;
use crate::lookup::Expressions;
use crate::stride::Stride;

/// A pure value. Unlike the IR's steps, these ignore the mask: it is an operand wherever it matters.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Pure {
    /// What a row or a scalar slot holds when the trace starts.
    Initial(Source),
    Op(Op, Args),
    /// A uniform base, and what each lane adds. It counts as varying even with no stride.
    Ramp {
        base: Value,
        stride: Stride,
    },
    /// Whether other lanes of the wave are ready to run at or before this address.
    Reached(u64),
    /// The top bits of all lanes: one word for each row.
    Ballot(Value),
    LaneBit(Wide),
    Shuffle {
        value: Value,
        lane: Value,
    },
    Reduce {
        op: Op,
        value: Value,
        lanes: Wide,
    },
}

#[derive(Clone, Debug)]
pub enum Def {
    Pure(Pure),
    /// A further result of that value, or a word that that access reads.
    Part(Value),
    /// Puts a value in all lanes of a register's home. `after` is the last exit at which its old contents matter.
    Write {
        home: Source,
        value: Value,
        after: Option<Value>,
    },
    Memory(Box<MemoryDef>),
    Fence,
    Require {
        failing: Wide,
        message: &'static str,
        origin: NodeId,
    },
    /// Leaves the trace unless `lanes` is zero.
    Exit {
        lanes: Wide,
        way: Box<Way>,
        owed: Vec<Owed>,
    },
}

/// A write that an exit makes only if it is taken.
#[derive(Clone, Copy, Debug)]
pub struct Owed {
    pub home: Source,
    pub base: Value,
    pub stride: Stride,
}

impl Owed {
    /// A row may be owed a ramp, but a scalar only a constant, since another debt may need what it holds.
    pub fn of(home: Source, value: Value, dag: &Dag) -> Option<Self> {
        let (base, stride) = dag.as_ramp(value)?;
        (home.row().is_some() || value.constant().is_some()).then_some(Self { home, base, stride })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MemoryKind {
    Load,
    UniformLoad,
    Store,
    Atomic(AtomicOp, Args),
}

#[derive(Clone, Debug)]
pub struct MemoryDef {
    pub kind: MemoryKind,
    pub access: Access,
    pub base: Wide,
    /// What each lane adds to the base's low word.
    pub stride: Stride,
    pub lanes: Wide,
    /// The lanes again, as truth values, unless they are all or none.
    pub active: Option<Value>,
    /// For each guest access: its offset, its instruction, and the words that it reads or stores.
    pub transfers: Vec<(i32, NodeId, Args)>,
}

impl Def {
    /// Whether it is a load that may be done twice.
    pub fn is_load(&self) -> bool {
        let Self::Memory(memory) = self else { return false };
        matches!(memory.kind, MemoryKind::Load | MemoryKind::UniformLoad) && memory.access.sync.is_none()
    }

    /// Calls `visit` with the index of each definition that this one reads.
    #[inline(always)]
    pub fn for_each_input(&self, mut visit: impl FnMut(usize)) {
        let mut visit = |values: &[Value]| values.iter().filter_map(|&value| index(value)).for_each(&mut visit);
        // Most are operations, and each pass over a trace comes here.
        if let Self::Pure(Pure::Op(_, args)) = self { visit(args) } else { self.for_each_operand_list(&mut visit) }
    }

    fn for_each_operand_list(&self, visit: &mut dyn FnMut(&[Value])) {
        match self {
            Self::Pure(Pure::Initial(_) | Pure::Reached(_)) | Self::Fence => {}
            Self::Pure(Pure::Op(_, args)) => visit(args),
            &(Self::Pure(Pure::Ramp { base: value, .. } | Pure::Ballot(value))
            | Self::Part(value)
            | Self::Write { value, .. }) => {
                visit(&[value]);
            }
            &Self::Pure(Pure::Shuffle { value, lane }) => visit(&[value, lane]),
            &Self::Pure(Pure::Reduce { value, lanes, .. }) => visit(&[value, lanes.lo, lanes.hi]),
            Self::Pure(Pure::LaneBit(wide)) | Self::Require { failing: wide, .. } => visit(&[wide.lo, wide.hi]),
            Self::Exit { lanes, owed, .. } => {
                visit(&[lanes.lo, lanes.hi]);
                owed.iter().for_each(|debt| visit(&[debt.base]));
            }
            Self::Memory(memory) => {
                visit(&[memory.base.lo, memory.base.hi, memory.lanes.lo, memory.lanes.hi]);
                visit(memory.active.as_slice());
                match &memory.kind {
                    MemoryKind::Store => memory.transfers.iter().for_each(|(_, _, words)| visit(words)),
                    MemoryKind::Atomic(_, data) => visit(data),
                    MemoryKind::Load | MemoryKind::UniformLoad => {}
                }
            }
        }
    }
}

/// Where a value that is not constant is defined.
pub fn index(value: Value) -> Option<usize> {
    if let Value::Result(index) = value { Some(index as usize) } else { None }
}

pub struct Dag {
    pub lanes: u32,
    pub defs: Vec<Def>,
    facts: Vec<Facts>,
    /// For each value, whether it is scalar work on nothing but what the frame holds at the start.
    early: Vec<bool>,
    known: Expressions,
    /// The truth values that masks have been found to stand for.
    pub(super) truths: FxHashMap<Wide, Value>,
    /// The values that have been written to registers, and so cost nothing to use again.
    pub(super) stored: FxHashSet<Value>,
    pub guesses: Guesses,
    /// For each guess, whether it fails.
    pub(super) doubted: Vec<Value>,
    /// The exit that is taken if a guess fails. It is defined last, but comes first.
    pub check: Option<usize>,
}

impl Dag {
    pub fn new(lanes: u32, guesses: Guesses) -> Self {
        let (defs, facts, early, known, truths, stored) = Default::default();
        Self { lanes, defs, facts, early, known, truths, stored, guesses, doubted: Vec::new(), check: None }
    }

    pub fn reserve(&mut self, values: usize) {
        self.defs.reserve(values);
        self.facts.reserve(values);
        self.early.reserve(values);
    }

    pub fn is_early(&self, value: Value) -> bool {
        index(value).is_none_or(|at| self.early[at])
    }

    pub fn facts(&self, value: Value) -> Facts {
        match value {
            Value::Const(word) => Facts::constant(word),
            Value::Result(index) => self.facts[index as usize],
        }
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        self.facts(value).uniform
    }

    pub fn pure(&self, value: Value) -> Option<&Pure> {
        if let Def::Pure(pure) = &self.defs[index(value)?] { Some(pure) } else { None }
    }

    /// The operands of `value`, if `op` computes it.
    pub fn operands(&self, value: Value, op: Op) -> Option<&[Value]> {
        match self.pure(value)? {
            Pure::Op(found, args) if *found == op => Some(args),
            _ => None,
        }
    }

    pub fn push(&mut self, def: Def, facts: Facts) -> Value {
        let mut is_early = match def {
            Def::Pure(Pure::Initial(_)) => true,
            Def::Pure(Pure::Op(..) | Pure::Shuffle { .. }) => facts.uniform,
            _ => false,
        };
        if is_early {
            def.for_each_input(|input| is_early &= self.early[input]);
        }
        self.early.push(is_early);
        self.defs.push(def);
        self.facts.push(facts);
        Value::Result(self.defs.len() as u32 - 1)
    }

    pub fn effect(&mut self, def: Def) -> Value {
        self.push(def, Facts::UNIFORM)
    }

    /// Moves an effect that has no results to the end. What stays in its place is part of nothing, and is not needed.
    pub fn put_off(&mut self, at: usize) -> Value {
        let def = std::mem::replace(&mut self.defs[at], Def::Part(Value::ZERO));
        self.effect(def)
    }

    pub fn write(&mut self, home: Source, value: Value, after: Option<Value>) {
        self.stored.insert(value);
        self.effect(Def::Write { home, value, after });
    }

    /// The value, computed at most once, or the constant that the facts prove it to be.
    pub fn intern(&mut self, pure: Pure, facts: Facts) -> Value {
        if facts.min == facts.max {
            return Value::Const(facts.min);
        }
        Value::Result(self.first_word(pure, facts, 1))
    }

    /// A value with `count` results, of which the facts hold for all.
    pub fn intern_words(&mut self, pure: Pure, facts: Facts, count: usize) -> Args {
        let first = self.first_word(pure, facts, count);
        args_from(count as u32, |word| Value::Result(first + word))
    }

    fn first_word(&mut self, pure: Pure, facts: Facts, count: usize) -> u32 {
        let (defs, new) = (&self.defs, self.defs.len());
        let is_equal = |at: usize| matches!(&defs[at], Def::Pure(other) if *other == pure);
        let latest = if let Pure::Op(_, args) = &pure { args.iter().filter_map(|&arg| index(arg)).max() } else { None };
        self.known.find_or_note(&pure, latest, new, is_equal).unwrap_or_else(|| {
            let first = self.push(Def::Pure(pure), facts);
            (1..count).for_each(|_| _ = self.push(Def::Part(first), facts));
            new as u32
        })
    }

    /// The value in a row of its own, even if it is uniform.
    pub fn in_row(&mut self, value: Value) -> Value {
        if self.is_uniform(value) {
            self.intern(Pure::Ramp { base: value, stride: Stride::NONE }, Facts::VARYING)
        } else {
            value
        }
    }
}
