//! The integer instructions that only sm_53 to sm_61 have.

use lanesmith_ir::{BitOp, IntOp, Op, Value};

use super::Lifter;
use super::float::HALVES;
use super::integer::{Term, int32};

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
    let (d, inputs): (_, [Value; 2]) = (x.destination(1), [x.invertible_word(), x.invertible_word()]);
    x.set(d, op.map_or(inputs[1], |op| x.op(Op::Bit(op), &inputs)));
}
