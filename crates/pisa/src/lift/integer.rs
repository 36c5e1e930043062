//! Integer arithmetic and comparison. All but 64-bit division is composed of operations on single words.

use lanesmith_ir::{Builder, Int, IntOp, Op, Relation, Value, Wide};

use super::Lifter;
use super::Sign::{self, Signed};
use crate::forms::Field;

/// The two sources, element by element.
fn binary(l: &Lifter, op: IntOp, sign: Sign) -> Value {
    l.b.int(op, l.ty().int(sign.is_signed()), l.word(1), l.word(2))
}

pub fn dot_product(l: &Lifter) {
    let [a_signed, b_signed] = [0, 1].map(|letter| l.operation().as_bytes()[letter] == b's');
    let products = l.b.op(Op::Dot4 { a_signed, b_signed }, &l.read_from(2));
    let add = if l.has(Field::Dsat) { IntOp::AddSat } else { IntOp::Add };
    l.set(l.b.int(add, Int::S32, l.word(1), products));
}

pub fn absolute(l: &Lifter) {
    if l.bits() < 64 {
        return l.set(l.b.op(Op::Int(IntOp::Abs, l.ty().int(true)), &l.read(1)));
    }
    let value = l.wide(1);
    l.set_wide(l.b.select_wide(l.b.sar(value.hi, 31), l.b.sub_wide(0, value), value));
}

pub fn negate(l: &Lifter) {
    if l.bits() < 64 { l.set(l.b.sub(0, l.word(1))) } else { l.set_wide(l.b.sub_wide(0, l.wide(1))) }
}

pub fn add(l: &Lifter) {
    if l.bits() < 64 {
        return l.set(binary(l, if l.has(Field::Dsat) { IntOp::AddSat } else { IntOp::Add }, Signed));
    }
    let (b, x, y) = (l.b, l.wide(1), l.wide(2));
    let sum = b.add_wide(x, y);
    l.set_wide(saturated(l, x, sum, || b.xor(y.hi, sum.hi)));
}

pub fn subtract(l: &Lifter) {
    if l.bits() < 64 {
        return l.set(binary(l, if l.has(Field::Dsat) { IntOp::SubSat } else { IntOp::Sub }, Signed));
    }
    let (b, x, y) = (l.b, l.wide(1), l.wide(2));
    l.set_wide(saturated(l, x, b.sub_wide(x, y), || b.xor(x.hi, y.hi)));
}

/// Applies `.dsat` to a 64-bit result. It overflowed if its sign is not that of `first`, and the top bit of
/// `could_overflow` is set.
fn saturated(l: &Lifter, first: Wide, result: Wide, could_overflow: impl FnOnce() -> Value) -> Wide {
    if !l.has(Field::Dsat) {
        return result;
    }
    let b = l.b;
    let overflowed = b.sar(b.and(b.xor(first.hi, result.hi), could_overflow()), 31);
    let negative = b.sar(first.hi, 31);
    b.select_wide(overflowed, Wide { lo: b.not(negative), hi: b.xor(negative, i32::MAX as u32) }, result)
}

pub fn divide(l: &Lifter, sign: Sign) {
    let (b, bits) = (l.b, l.bits());
    let op = if l.operation() == "rem" { IntOp::Rem } else { IntOp::Div };
    let divisor = l.wide(2);
    b.require(b.ne(b.or(divisor.lo, divisor.hi), 0), "division by zero");
    if bits == 64 {
        return l.write(0, &b.op_words(Op::Int(op, l.ty().int(sign.is_signed())), &l.read_from(1)));
    }
    let int = if sign.is_signed() { Int::S32 } else { Int::U32 };
    l.set(b.int(op, int, l.extended(1, bits, sign), l.extended(2, bits, sign)));
}

/// The low half of the product, plus the third source if there is one.
pub fn multiply(l: &Lifter, sign: Sign) {
    let (b, adds) = (l.b, l.operands() == 4);
    if l.bits() < 64 {
        let product = binary(l, IntOp::Mul, sign);
        return l.set(if adds { b.int(IntOp::Add, l.ty().int(sign.is_signed()), product, l.word(3)) } else { product });
    }
    let product = b.mul_wide(l.wide(1), l.wide(2));
    l.set_wide(if adds { b.add_wide(product, l.wide(3)) } else { product });
}

/// The whole product, plus the third source if there is one.
pub fn multiply_full(l: &Lifter, sign: Sign) {
    let (b, adds) = (l.b, l.operands() == 4);
    if l.bits() == 16 {
        let product = b.mul(l.extended(1, 16, sign), l.extended(2, 16, sign));
        return l.set(if adds { b.add(product, l.word(3)) } else { product });
    }
    let product = b.mul_full(l.word(1), l.word(2), sign.is_signed());
    l.set_wide(if adds { b.add_wide(product, l.wide(3)) } else { product });
}

/// `op` is `Min` or `Max`.
pub fn extreme(l: &Lifter, op: IntOp, sign: Sign) {
    if l.bits() < 64 {
        return l.set(binary(l, op, sign));
    }
    let (x, y) = (l.wide(1), l.wide(2));
    let keeps_first = if op == IntOp::Min { Relation::LT } else { Relation::GT };
    l.set_wide(l.b.select_wide(l.b.compare_wide(keeps_first, sign.is_signed(), x, y), x, y));
}

pub fn add_with_carry(l: &Lifter) {
    with_carry(l, Builder::add_with_carry);
}

pub fn subtract_with_borrow(l: &Lifter) {
    with_carry(l, Builder::sub_with_borrow);
}

fn with_carry(l: &Lifter, compute: fn(&Builder, Value, Value, Value) -> (Value, Value)) {
    let sources = l.read_from(1 + usize::from(l.has(Field::Co)));
    let (result, carry) = compute(l.b, sources[0], sources[1], sources.get(2).copied().unwrap_or(Value::FALSE));
    l.set(result);
    if l.has(Field::Co) {
        l.write(1, &[carry]);
    }
}

pub fn compare(l: &Lifter, sign: Sign) {
    let (b, relation, shape) = (l.b, l.relation(), l.ty().shape);
    l.set(if shape.bits == 64 {
        b.compare_wide(relation, sign.is_signed(), l.wide(1), l.wide(2))
    } else if shape.count > 1 {
        b.compare(relation, l.ty().int(sign.is_signed()), l.word(1), l.word(2))
    } else {
        let int = if sign.is_signed() { Int::S32 } else { Int::U32 };
        b.compare(relation, int, l.extended(1, shape.bits, sign), l.extended(2, shape.bits, sign))
    });
}
