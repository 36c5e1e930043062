//! The arithmetic instructions that only sm_53 to sm_61 have.

use lanesmith_ir::{BitOp, Float, FloatOp, Int, IntOp, Op, Relation, Value};

use super::Lifter;
use super::float::HALVES;
use super::integer::{LOGIC, RELATIONS, Term, int32};
use super::operands::Destination;

/// A product of two halves plus a word: three of these make a 32-bit product.
pub fn xmad(x: &Lifter) {
    #[derive(Clone, Copy)]
    enum Addend {
        Low,
        High,
        PlusShiftedB,
    }
    let d = x.destination(1);
    let [(_, a), (whole_b, b)] = [x.take(), x.take()].map(|mut operand| {
        let (first, signed) = (operand.suffix(&HALVES).unwrap_or(0), x.choice(&[("U16", false), ("S16", true)]));
        let word = x.word_of(&operand);
        (word, x.field(word, first, 16, signed == Some(true)))
    });
    let (product, c) = (x.shl(x.mul(a, b), if x.flag("PSL") { 16 } else { 0 }), x.word());
    let addend = match x.choice(&[("CLO", Addend::Low), ("CHI", Addend::High), ("CBCC", Addend::PlusShiftedB)]) {
        None => c,
        Some(Addend::Low) => x.and(c, 0xffff),
        Some(Addend::High) => x.shr(c, 16),
        Some(Addend::PlusShiftedB) => x.add(c, x.shl(whole_b, 16)),
    };
    let sum = x.add(product, addend);
    x.set(d, if x.flag("MRG") { x.merge_bits(0xffff, sum, x.shl(whole_b, 16)) } else { sum });
}

/// `(a << shift) + b`
pub fn iscadd(x: &Lifter) {
    let (sum, a, b) = (x.sum_destination(1, 0), x.term(1), x.term(1));
    let shifted = Term { negated: a.negated, ..Term::plain(&[x.shl(a.words[0], x.immediate(31))]) };
    x.set_sum(&sum, 0, &[shifted, b], &[]);
}

pub fn shift(x: &Lifter, op: IntOp) {
    let (int, d, a, count) = (int32(x.signed()), x.destination(1), x.word(), x.word());
    x.set(d, x.int(op, int, a, if x.flag("W") { x.and(count, 31) } else { count }));
}

pub fn lop(x: &Lifter) {
    let op =
        x.required(&[("AND", Some(BitOp::And)), ("OR", Some(BitOp::Or)), ("XOR", Some(BitOp::Xor)), ("PASS_B", None)]);
    let nonzero = if x.flag("NZ") { x.predicate_destination() } else { Destination::NONE };
    let (d, inputs): (_, [Value; 2]) = (x.destination(1), [x.invertible_word(), x.invertible_word()]);
    let result = op.map_or(inputs[1], |op| x.op(Op::Bit(op), &inputs));
    x.set(d, result);
    x.set(nonzero, x.ne(result, 0));
}

/// Takes a word that holds a field's first bit in its low byte and its length in the next.
fn bit_field(x: &Lifter) -> (Value, Value) {
    let word = x.word();
    (x.field(word, 0, 8, false), x.int(IntOp::Min, Int::U32, x.field(word, 8, 8, false), 32))
}

pub fn bfe(x: &Lifter) {
    let (int, d, a, (first, length)) = (int32(x.signed()), x.destination(1), x.word(), bit_field(x));
    let a = if x.flag("BREV") { x.op(Op::Bit(BitOp::Reverse), &[a]) } else { a };
    let unused = x.sub(32, length);
    x.set(d, x.int(IntOp::Shr, int, x.shl(x.int(IntOp::Shr, int, a, first), unused), unused));
}

/// Puts the low bits of `a` in a field of `c`.
pub fn bfi(x: &Lifter) {
    let (d, a, (first, length), c) = (x.destination(1), x.word(), bit_field(x), x.word());
    x.set(d, x.merge_bits(x.shl(x.not(x.shl(!0, length)), first), x.shl(a, first), c));
}

/// `a` if `c` has the relation to zero, and otherwise `b`.
pub fn icmp(x: &Lifter) {
    let (relation, int) = (Relation(x.required(&RELATIONS).0 & 7), int32(x.signed()));
    let (d, a, b, c) = (x.destination(1), x.word(), x.word(), x.word());
    x.set(d, x.select(x.compare(relation, int, c, 0), a, b));
}

/// Joins two predicates, and then a third as a comparison does.
pub fn psetp(x: &Lifter) {
    let op = Op::Bit(x.required(&LOGIC));
    let destinations = [x.predicate_destination(), x.predicate_destination()];
    x.set_outcome(destinations, x.op(op, &[x.predicate(), x.predicate()]), x.combiner());
}

/// Prepares the input of a `MUFU`, which here takes plain floats, and angles in turns.
pub fn rro(x: &Lifter) {
    const TURNS_IN_A_RADIAN: u32 = (std::f32::consts::FRAC_1_PI / 2.0).to_bits();
    let (is_angle, d, a) = (x.required(&[("SINCOS", true), ("EX2", false)]), x.destination(1), x.single());
    x.set(d, if is_angle { x.plain_float(FloatOp::Mul, Float::F32, &[a, TURNS_IN_A_RADIAN.into()]) } else { a });
}
