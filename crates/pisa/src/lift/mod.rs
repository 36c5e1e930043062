//! What each instruction does, in the engine's terms. The table in `forms` names the function for each form.
//!
//! A value narrower than its last word is kept zero-extended: reads give that, and writes see to it.

pub mod control;
pub mod convert;
pub mod float;
pub mod integer;
pub mod logic;
pub mod memory;
pub mod movement;
pub mod subgroup;

use lanesmith_ir::{Args, Builder, Builtin, Float, Location, Op, Policy, Relation, Value, Wide, args_from};
use smallvec::smallvec;

use crate::forms::{Field, Mnemonic};
use crate::model::{Held, Instruction, Operand, Slice, Special, SymbolId};
use crate::plan::{Home, Instance, LANES, Plan, Routine, Step};
use crate::types::{DataType, Shape, low_mask};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Signed,
    Unsigned,
}

impl Sign {
    fn is_signed(self) -> bool {
        self == Self::Signed
    }
}

/// One step of a plan, and the builder that gets its meaning. Operands are named by their index.
pub struct Lifter<'a> {
    b: &'a Builder,
    plan: &'a Plan,
    address: usize,
    step: Step,
    instance: Instance,
    routine: &'a Routine,
    instruction: &'a Instruction,
    mnemonic: &'a Mnemonic,
}

impl<'a> Lifter<'a> {
    pub fn new(plan: &'a Plan, address: usize, step: Step, b: &'a Builder) -> Self {
        let (instance, routine, instruction) =
            (plan.code.instances[step.instance], plan.routine(step), plan.instruction(step));
        Self { b, plan, address, step, instance, routine, instruction, mnemonic: &instruction.mnemonic }
    }

    /// Lifts the step, and says where the next one is.
    pub fn lift(&self) -> Location {
        if self.step.is_resumption {
            control::resume(self);
        } else {
            (self.mnemonic.form.lift)(self);
        }
        self.location(self.step.index + 1)
    }

    /// Where the instruction at `index` lies. One that cannot be reached lies outside the code.
    fn location(&self, index: usize) -> Location {
        (self.plan.code.address(self.instance, index).unwrap_or(self.plan.code.steps.len()) as u64).into()
    }

    fn has(&self, field: Field) -> bool {
        self.mnemonic.has(field)
    }

    fn operation(&self) -> &'static str {
        self.mnemonic.name(Field::Op)
    }

    fn ty(&self) -> DataType {
        self.mnemonic.data_type(Field::Type)
    }

    /// The bits of one element of `.type`.
    fn bits(&self) -> u32 {
        self.ty().shape.bits
    }

    fn operands(&self) -> usize {
        self.instruction.operands.len()
    }

    /// What `.cop` asks of two ordered values.
    fn relation(&self) -> Relation {
        match self.operation() {
            "eq" => Relation::EQ,
            "ne" => Relation::NE,
            "gt" => Relation::GT,
            "ge" => Relation::GE,
            "lt" => Relation::LT,
            _ => Relation::LE,
        }
    }

    fn read(&self, index: usize) -> Args {
        match self.instruction.operands[index] {
            Operand::Register(slice) => self.read_slice(slice),
            Operand::Not(slice) => smallvec![self.b.not(self.read_slice(slice)[0])],
            Operand::Special(special) => self.read_special(special),
            Operand::Immediate(value, bits) => constant_words(value, bits),
            Operand::Decimal(value, Float::F64) => constant_words(value.to_bits().into(), 64),
            Operand::Decimal(value, to) => {
                let round = Op::FloatToFloat { from: Float::F64, to, policy: Policy::default() };
                self.b.op_words(round, &constant_words(value.to_bits().into(), 64))
            }
            Operand::Symbol(id) => words(self.address_of(id)),
            ref other => unreachable!("validation lets no {other:?} stand for a value"),
        }
    }

    fn word(&self, index: usize) -> Value {
        self.read(index)[0]
    }

    fn wide(&self, index: usize) -> Wide {
        wide(&self.read(index))
    }

    /// The words of all operands from `first` on.
    fn read_from(&self, first: usize) -> Args {
        (first..self.operands()).flat_map(|index| self.read(index)).collect()
    }

    /// A scalar of `bits` bits or fewer, extended to a word.
    fn extended(&self, index: usize, bits: u32, sign: Sign) -> Value {
        let word = self.word(index);
        if bits < 32 && sign.is_signed() { self.b.field(word, 0, bits, true) } else { word }
    }

    fn read_held(&self, held: Held) -> Args {
        match held {
            Held::Register(slice) => self.read_slice(slice),
            Held::Special(special) => self.read_special(special),
        }
    }

    fn read_slice(&self, slice: Slice) -> Args {
        let element =
            |word| slice.within_word.map_or(word, |first| self.b.field(word, first, slice.shape.total_bits(), false));
        args_from(slice.shape.words(), |word| element(self.b.read(self.routine.base.offset(slice.word + word))))
    }

    fn read_special(&self, special: Special) -> Args {
        let Plan { grid, block, .. } = self.plan;
        let global_size = |axis: usize| u64::from(grid[axis]) * u64::from(block[axis]);
        let value = match special {
            Special::ActiveMask => self.b.active_mask().lo,
            Special::GlobalOffset | Special::PrintfBuffer => return words(0.into()),
            Special::GlobalSize(axis) => return words(global_size(axis.into()).into()),
            Special::GroupCount(axis) => grid[usize::from(axis)].into(),
            Special::GroupId(axis) => self.b.builtin(Builtin::GroupId(axis)),
            Special::LaneId => self.b.builtin(Builtin::LaneId),
            Special::LocalId(axis) => self.b.builtin(Builtin::LocalId(axis)),
            Special::LocalSize(axis) => block[usize::from(axis)].into(),
            Special::SubgroupSize => LANES.into(),
            Special::WorkDim => (0..3).rfind(|&axis| global_size(axis) > 1).map_or(1, |axis| axis as u32 + 1).into(),
        };
        smallvec![value]
    }

    /// The address of a symbol in its own space.
    fn address_of(&self, id: SymbolId) -> Wide {
        match self.plan.memory.homes[&self.plan.image.definition(id)] {
            Home::Fixed(address) => address.into(),
            Home::Stack(offset) => self.b.add(self.b.read(self.plan.code.stack_pointer), offset).into(),
        }
    }

    fn slice(&self, index: usize) -> Slice {
        match self.instruction.operands[index] {
            Operand::Register(slice) => slice,
            ref other => unreachable!("validation lets no {other:?} stand for a register"),
        }
    }

    /// Writes as many of the low bits of `value` as the operand holds.
    fn write(&self, index: usize, value: &[Value]) {
        self.write_slice(self.slice(index), value);
    }

    fn write_slice(&self, slice: Slice, value: &[Value]) {
        let b = self.b;
        for ((reg, &word), done) in slice.regs(self.routine.base).zip(value).zip((0..).step_by(32)) {
            let mask = low_mask(slice.shape.total_bits() - done);
            match slice.within_word {
                Some(first) => b.write(reg, b.merge_bits(mask << first, b.shl(word, first), b.read(reg))),
                None if mask == !0 || slice.shape == Shape::PREDICATE => b.write(reg, word),
                None => b.write(reg, b.and(word, mask)),
            }
        }
    }

    /// Writes the first operand.
    fn set(&self, value: Value) {
        self.write(0, &[value]);
    }

    fn set_wide(&self, value: Wide) {
        self.write(0, &words(value));
    }
}

fn constant_words(value: u128, bits: u32) -> Args {
    args_from(bits.div_ceil(32), |word| Value::Const((value >> (32 * word)) as u32))
}

fn words(Wide { lo, hi }: Wide) -> Args {
    smallvec![lo, hi]
}

/// One or two words, extended with zeros.
fn wide(words: &[Value]) -> Wide {
    Wide { lo: words[0], hi: words.get(1).copied().unwrap_or(Value::ZERO) }
}
