//! What became of finite operands in one float operation.

use lanesmith_ir::{Float, FloatOp, Int, Op, Policy, Round, Type};
use lanesmith_values::Format;
use smallvec::SmallVec;

use crate::check::lanes_where;

/// One element of an operand or a result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Number {
    /// Never a packed float.
    pub ty: Type,
    pub bits: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Zero,
    Subnormal,
    Normal,
    Infinite,
    Nan,
}

/// What an operation can do that is worth telling.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mishap {
    Invalid,
    /// A NaN, from an infinity that was given.
    InvalidOnInfinity,
    Overflow,
    Pole,
    ToSubnormal,
    ToZero,
}

pub fn halves(format: Float) -> usize {
    if matches!(format, Float::F16x2 | Float::Bf16x2) { 2 } else { 1 }
}

/// The bits of the exponent, in the last word of an element.
fn exponent_mask(format: Float) -> u32 {
    match format {
        Float::F16 | Float::F16x2 => 0x7c00,
        Float::Bf16 | Float::Bf16x2 => 0x7f80,
        Float::F32 => 0x7f80_0000,
        Float::F64 => 0x7ff0_0000,
    }
}

/// The lanes with an element that is not a normal number, given the last word of each.
pub fn abnormal_lanes(format: Float, words: &[u32]) -> u64 {
    let (mask, high) = (exponent_mask(format), 16 * (halves(format) - 1));
    let is_abnormal = |word: u32| (word & mask == 0) | (word & mask == mask);
    lanes_where(words, |word| is_abnormal(word) | is_abnormal(word >> high))
}

impl Number {
    /// The element in this half of the words, if the type has halves, and otherwise the only one.
    pub fn new(ty: Type, words: &[u32], half: usize) -> Self {
        let narrow =
            |format, half: usize| Self { ty: Type::Float(format), bits: (words[0] >> (16 * half) & 0xffff).into() };
        match ty {
            Type::Float(Float::F16x2) => narrow(Float::F16, half),
            Type::Float(Float::Bf16x2) => narrow(Float::Bf16, half),
            Type::Float(format @ (Float::F16 | Float::Bf16)) => narrow(format, 0),
            _ => Self { ty, bits: words[..ty.words()].iter().rfold(0, |bits, &word| bits << 32 | u64::from(word)) },
        }
    }

    /// An integer counts as normal.
    pub fn class(self) -> Class {
        let Type::Float(format) = self.ty else { return Class::Normal };
        let infinity = u64::from(exponent_mask(format)) << (32 * (self.ty.words() - 1));
        let least_normal = infinity & infinity.wrapping_neg();
        match self.bits & (infinity | (least_normal - 1)) {
            0 => Class::Zero,
            magnitude if magnitude < least_normal => Class::Subnormal,
            magnitude if magnitude < infinity => Class::Normal,
            magnitude if magnitude == infinity => Class::Infinite,
            _ => Class::Nan,
        }
    }

    pub fn format(self) -> Format {
        Format::of(self.ty).or(Format::of(Type::Int(Int::S32))).expect("an integer has a format")
    }

    pub fn show(self) -> String {
        self.format().show(&self.bits.to_le_bytes())
    }
}

/// One element of one lane's operation.
pub struct Computation {
    pub operands: SmallVec<[Number; 4]>,
    pub result: Number,
    pub mishap: Option<Mishap>,
}

impl Computation {
    pub fn new(op: Op, format: Float, inputs: &[u32], outputs: &[u32], half: usize) -> Self {
        let operand = |next: &mut usize, ty: Type| {
            *next += ty.words();
            Some(Number::new(ty, &inputs[*next - ty.words()..], half))
        };
        let operands: SmallVec<[Number; 4]> = op.input_types().scan(0, operand).collect();
        let result = Number::new(Type::Float(format), outputs, half);
        let has = |class| operands.iter().any(|operand| operand.class() == class);
        let mishap = match result.class() {
            _ if has(Class::Nan) => None,
            Class::Nan if has(Class::Infinite) => Some(Mishap::InvalidOnInfinity),
            _ if has(Class::Infinite) => None,
            Class::Nan => Some(Mishap::Invalid),
            Class::Infinite if is_pole(op, &operands) => Some(Mishap::Pole),
            Class::Infinite => Some(Mishap::Overflow),
            Class::Subnormal => (!has(Class::Subnormal)).then_some(Mishap::ToSubnormal),
            Class::Zero => is_lost(op, inputs, &operands, half).then_some(Mishap::ToZero),
            Class::Normal => None,
        };
        Self { operands, result, mishap }
    }
}

fn is_pole(op: Op, operands: &[Number]) -> bool {
    let is_zero = operands.last().is_some_and(|last| last.class() == Class::Zero);
    is_zero && matches!(op, Op::Float(FloatOp::Div | FloatOp::Rcp | FloatOp::Rsqrt | FloatOp::Log2, ..))
}

/// Whether the exact result is other than the zero that was given.
fn is_lost(op: Op, inputs: &[u32], operands: &[Number], half: usize) -> bool {
    use FloatOp::*;
    let is_zero = |index: usize| operands[index].class() == Class::Zero;
    match op {
        Op::Float(Exp2 | Rcp, ..) => true,
        Op::Float(Div | Scale, ..) | Op::FloatToFloat { .. } => !is_zero(0),
        Op::Float(Mul, ..) => !is_zero(0) && !is_zero(1),
        Op::Float(Add | Sub | Fma, ..) if is_zero(0) && is_zero(operands.len() - 1) => false,
        Op::Float(sum @ (Add | Sub | Fma), format, _) => [Round::Up, Round::Down].into_iter().any(|round| {
            let outward = Op::Float(sum, format, Policy { round, ..Policy::default() }).eval(inputs);
            Number::new(Type::Float(format), &outward, half).class() != Class::Zero
        }),
        _ => false,
    }
}
