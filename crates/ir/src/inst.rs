//! Values, registers and the steps of a lifted instruction.

use smallvec::SmallVec;

use crate::{Access, Address, AtomicOp, BitOp, Flow, Location, Op, Order, Scope, Type};

/// One word for each lane, valid within one guest instruction.
///
/// A truth value is all ones or zero. What an inactive lane holds is unspecified, unless the value is computed by
/// operations from constants, builtins, scalar registers and [`Inst::ReadEvery`] alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    Const(u32),
    /// The result of the step with this index.
    Result(u32),
}

impl Value {
    pub const TRUE: Self = Self::Const(!0);
    pub const FALSE: Self = Self::Const(0);
    pub const ZERO: Self = Self::Const(0);

    pub fn constant(self) -> Option<u32> {
        match self {
            Self::Const(word) => Some(word),
            Self::Result(_) => None,
        }
    }
}

impl From<u32> for Value {
    fn from(word: u32) -> Self {
        Self::Const(word)
    }
}

/// A 64-bit value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Wide {
    pub lo: Value,
    pub hi: Value,
}

impl From<u64> for Wide {
    fn from(bits: u64) -> Self {
        Self { lo: Value::Const(bits as u32), hi: Value::Const((bits >> 32) as u32) }
    }
}

/// Extends with zeros.
impl From<Value> for Wide {
    fn from(lo: Value) -> Self {
        Self { lo, hi: Value::ZERO }
    }
}

pub type Args = SmallVec<[Value; 3]>;

/// What `change` makes of each item. For up to three, this is several times as quick as `collect` or `from_slice`.
#[inline(always)]
pub fn few<T, U: Copy>(items: &[T], mut change: impl FnMut(&T) -> U) -> SmallVec<[U; 3]> {
    let all = match items {
        [a] => [change(a); 3],
        [a, b] => {
            let (a, b) = (change(a), change(b));
            [a, b, b]
        }
        [a, b, c] => [change(a), change(b), change(c)],
        _ => return items.iter().map(change).collect(),
    };
    SmallVec::from_buf_and_len(all, items.len())
}

/// `count` values, from their indexes.
#[inline]
pub fn args_from(count: u32, mut value: impl FnMut(u32) -> Value) -> Args {
    if count == 1 { few(&[0], |&index| value(index)) } else { (0..count).map(value).collect() }
}

/// A guest register of one word. Front ends number them as they like; a predicate is a register with a truth value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Reg {
    /// A word for each lane.
    Vector(u32),
    /// A word for the wave.
    Scalar(u32),
}

impl Reg {
    /// The register `steps` further on.
    #[must_use]
    pub fn offset(self, steps: u32) -> Self {
        match self {
            Self::Vector(number) => Self::Vector(number + steps),
            Self::Scalar(number) => Self::Scalar(number + steps),
        }
    }
}

/// Consecutive registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegRange {
    pub first: Reg,
    pub count: u32,
}

/// What the launch tells a lane. Axes are 0 to 2. Sizes are known when lifting, so they are constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    LaneId,
    /// Work-items fill the waves in order, x fastest.
    LocalId(u8),
    GroupId(u8),
    /// The wave's index in its work-group.
    WaveId,
    /// The lanes of a 32-lane wave that have not exited, as bits.
    LiveLanes,
    /// The low (0) or high (1) word of a counter that rises as the wave's work-group runs.
    Clock(u8),
}

/// A fact for observers, with no effect on results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Note {
    /// The instruction raises `counter` until it completes, and only then are the registers that it writes ready.
    /// If `ordered`, it completes after the earlier ordered ones.
    Issue { counter: &'static str, ordered: bool },
    /// Where the instruction's generic address is one of shared memory, it raises `counter` in place of the one that
    /// it issues to, and completes in any order.
    IssueIfShared { counter: &'static str },
    /// The instruction waits until `counter` is at most `most`.
    Await { counter: &'static str, most: u32 },
    /// The memory accesses of the lanes that take part are ordered here, as by a barrier among them.
    Meet,
    /// Hardware may give other bits than the exact ones computed here.
    Approximate,
}

/// One step of a guest instruction. Steps take effect in order, so read every source before the first write.
///
/// A lane *takes part* if it is active and passes the guard. A step *for the wave* happens if a uniform guard is true,
/// even with no lane active, or if any lane passes a varying one; of a varying operand it takes the first such lane's.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Inst {
    /// The next result of the step before, for steps with several.
    Next,
    /// The guard from here to the next one. The last also guards the instruction's [`Flow`].
    Guard(Value),
    Builtin(Builtin),
    Op(Op, Args),
    Read(Reg),
    /// Writes a vector register in the lanes that take part, or a scalar one for the wave.
    Write(Reg, Value),
    /// Reads a vector register in inactive lanes too.
    ReadEvery(Reg),
    /// Writes a vector register in every lane, whatever the mask and the guard.
    WriteEvery(Reg, Value),
    /// Reads the register at a uniform index. An index outside the range is a fault.
    ReadIndexed(RegRange, Value),
    /// `(range, index, value)`: as `Write`, at a uniform index.
    WriteIndexed(RegRange, Value, Value),
    /// Yields `access.words()` results, the last extended with zeros. Unspecified in lanes that take no part.
    Load(Access, Address),
    Store(Access, Address, Box<[Value]>),
    /// Lane by lane from the lowest; yields what memory held before.
    Atomic(Access, Address, AtomicOp, Box<[Value]>),
    Fence(Order, Scope),
    /// The lanes that take part and hold true, as bits: lanes 0 to 31 (half 0) or 32 to 63 (half 1). Uniform.
    Ballot {
        condition: Value,
        half: u8,
    },
    /// Each lane's own bit of a uniform mask, as a truth value.
    LaneBit(Wide),
    /// The value in the first lane that takes part, or in lane 0 if none does. Uniform.
    FirstLane(Value),
    /// The value in the lane that `lane` names, modulo the wave's size. Uniform if `lane` is.
    Shuffle {
        value: Value,
        lane: Value,
    },
    /// Each lane that takes part sends its value to the lane that it names, modulo the wave's size. The highest
    /// sender wins, and a lane that gets nothing holds 0.
    Scatter {
        value: Value,
        lane: Value,
    },
    /// Folds the lanes that take part with an operation on two words, from the lowest; 0 if none does. Uniform.
    Reduce(Op, Value),
    /// The lanes of a 32-lane wave that take part and hold the same value as this one, as bits.
    Match(Value),
    /// A uniform truth value that is true only if the condition holds in every lane that takes part, as it nearly always
    /// should. It may be false even then, so it can only choose between two ways to the same result. The engine makes
    /// use of it where nothing but reads and operations comes before it.
    Guess(Value),
    /// A fault with this message, unless the value is true in every lane that takes part.
    Require(Value, &'static str),
    Note(Note),
}

// Every lifted step is kept, and touching fresh memory is much of what lifting costs.
const _: () = assert!(size_of::<Inst>() <= 64);

/// Calls `$visit` with a reference to each input of `$step`; shared or mutable, as `$step` is.
macro_rules! visit_inputs {
    ($step:expr, $visit:expr) => {
        match $step {
            Inst::Next | Inst::Builtin(_) | Inst::Read(_) | Inst::ReadEvery(_) | Inst::Fence(..) | Inst::Note(_) => {}
            Inst::Op(_, args) => args.into_iter().for_each($visit),
            Inst::Store(_, Address { base: Wide { lo, hi }, .. }, data)
            | Inst::Atomic(_, Address { base: Wide { lo, hi }, .. }, _, data) => {
                [lo, hi].into_iter().chain(data).for_each($visit)
            }
            Inst::Load(_, Address { base: Wide { lo: a, hi: b }, .. })
            | Inst::WriteIndexed(_, a, b)
            | Inst::LaneBit(Wide { lo: a, hi: b })
            | Inst::Shuffle { value: a, lane: b }
            | Inst::Scatter { value: a, lane: b } => [a, b].into_iter().for_each($visit),
            Inst::Guard(value)
            | Inst::Write(_, value)
            | Inst::WriteEvery(_, value)
            | Inst::ReadIndexed(_, value)
            | Inst::Ballot { condition: value, .. }
            | Inst::FirstLane(value)
            | Inst::Reduce(_, value)
            | Inst::Match(value)
            | Inst::Guess(value)
            | Inst::Require(value, _) => [value].into_iter().for_each($visit),
        }
    };
}

impl Inst {
    /// Calls `visit` with each value that the step reads.
    #[inline]
    pub fn for_each_input(&self, mut visit: impl FnMut(Value)) {
        visit_inputs!(self, |value| visit(*value));
    }

    pub fn for_each_input_mut(&mut self, visit: impl FnMut(&mut Value)) {
        visit_inputs!(self, visit);
    }

    /// The register that the step reads or writes, or the first of its range.
    #[inline]
    pub fn register_mut(&mut self) -> Option<&mut Reg> {
        match self {
            Self::Read(reg) | Self::Write(reg, _) | Self::ReadEvery(reg) | Self::WriteEvery(reg, _) => Some(reg),
            Self::ReadIndexed(range, _) | Self::WriteIndexed(range, ..) => Some(&mut range.first),
            _ => None,
        }
    }
}

/// One guest instruction, lifted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub steps: Vec<Inst>,
    pub flow: Flow,
    /// Where lanes go on that the flow does not send elsewhere.
    pub next: Location,
}

impl Instruction {
    /// The type that `value` was computed in, looking through the selections and masks that put it in place.
    pub fn type_of(&self, value: Value) -> Option<Type> {
        self.type_within(value, 4)
    }

    fn type_within(&self, value: Value, depth: u32) -> Option<Type> {
        let Value::Result(index) = value else { return None };
        let through = |args: &[Value]| args.iter().find_map(|&arg| self.type_within(arg, depth.checked_sub(1)?));
        match &self.steps[index as usize] {
            Inst::Next => self.type_within(Value::Result(index - 1), depth),
            Inst::Op(Op::Bit(BitOp::Select), args) => through(&args[1..]),
            Inst::Op(Op::Bit(BitOp::And | BitOp::Or | BitOp::Xor), args) => through(args),
            Inst::Op(op, _) | Inst::Reduce(op, _) => op.result_type(),
            _ => None,
        }
    }
}
