//! Floating-point arithmetic and comparison.

use lanesmith_ir::{Args, Float, FloatOp, NanRule, Note, Op, Policy, Relation, Round, Value};

use super::Lifter;
use crate::forms::Field;

impl Lifter<'_> {
    /// The format of a qualifier that the form limits to floats.
    pub(super) fn format(&self, field: Field) -> Float {
        self.mnemonic.data_type(field).format().expect("the table gives this form a float type")
    }

    pub(super) fn policy(&self) -> Policy {
        let round = match self.mnemonic.name(Field::Rndmode) {
            "rd" => Round::Down,
            "ru" => Round::Up,
            "rz" => Round::TowardZero,
            "rna" => Round::NearestAway,
            _ => Round::NearestEven,
        };
        let flush = self.has(Field::Ftz);
        Policy { round, flush_inputs: flush, flush_result: flush, nan: NanRule::Propagate }
    }

    /// An operation in `.type`, under the instruction's qualifiers.
    pub(super) fn float_op(&self, op: FloatOp) -> Op {
        Op::Float(op, self.format(Field::Type), self.policy())
    }
}

/// The sign bits in the last word of a value.
pub fn sign_bits(format: Float) -> u32 {
    match format {
        Float::F16 | Float::Bf16 => 0x8000,
        Float::F16x2 | Float::Bf16x2 => 0x8000_8000,
        Float::F32 | Float::F64 => 0x8000_0000,
    }
}

pub fn maximum(l: &Lifter) -> FloatOp {
    if l.has(Field::Nanp) { FloatOp::MaxOrNan } else { FloatOp::Max }
}

pub fn minimum(l: &Lifter) -> FloatOp {
    if l.has(Field::Nanp) { FloatOp::MinOrNan } else { FloatOp::Min }
}

pub fn exact(l: &Lifter, op: FloatOp) {
    compute(l, op, l.format(Field::Type), &l.read_from(1));
}

/// Gives the correctly rounded value, which is within every bound that the specification states.
pub fn approximate(l: &Lifter, op: FloatOp) {
    l.b.note(Note::Approximate);
    exact(l, op);
}

fn compute(l: &Lifter, op: FloatOp, format: Float, sources: &[Value]) {
    let mut result = l.b.op_words(Op::Float(op, format, l.policy()), sources);
    if l.has(Field::Dsat) {
        result = l.b.op_words(Op::Float(FloatOp::Saturate, format, Policy::default()), &result);
    }
    l.write(0, &result);
}

pub fn multiply_full(l: &Lifter) {
    let widen = Op::FloatToFloat { from: l.format(Field::Type), to: Float::F32, policy: l.policy() };
    compute(l, FloatOp::Mul, Float::F32, &[1, 2].map(|index| l.b.op(widen, &l.read(index))));
}

pub fn absolute(l: &Lifter) {
    let quiet = l.b.op_words(l.float_op(FloatOp::Canonicalize), &l.read(1));
    change_sign(l, quiet, |word, sign| l.b.and(word, !sign));
}

pub fn negate(l: &Lifter) {
    let source = l.read(1);
    let flushed = if l.has(Field::Ftz) { l.b.op_words(l.float_op(FloatOp::Canonicalize), &source) } else { source };
    change_sign(l, flushed, |word, sign| l.b.xor(word, sign));
}

fn change_sign(l: &Lifter, mut value: Args, change: impl FnOnce(Value, u32) -> Value) {
    let last = value.len() - 1;
    value[last] = change(value[last], sign_bits(l.format(Field::Type)));
    l.write(0, &value);
}

/// Rounds the difference down too, which keeps the fraction of a tiny negative number below 1.
pub fn fraction(l: &Lifter) {
    let (b, source) = (l.b, l.word(1));
    let down = |op| Op::Float(op, Float::F32, Policy { round: Round::Down, ..l.policy() });
    let fraction = b.op(down(FloatOp::Sub), &[source, b.op(down(FloatOp::RoundToIntegral), &[source])]);
    // Rounding down makes the fraction of an integer -0.
    l.set(b.select(b.eq(fraction, sign_bits(Float::F32)), 0, fraction));
}

pub fn compare(l: &Lifter) {
    let relation = match l.relation() {
        Relation::NE => Relation::NE.or_unordered(),
        ordered => ordered,
    };
    let compare = Op::FloatCompare { relation, format: l.format(Field::Type), flush: l.has(Field::Ftz) };
    l.set(l.b.op(compare, &l.read_from(1)));
}
