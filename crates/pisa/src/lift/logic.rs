//! Bitwise operations, shifts and bit fields.

use lanesmith_ir::{Args, BitOp, Int, IntOp, Op, Value, args_from};

use super::{Lifter, Sign};

pub fn bitwise(l: &Lifter, op: BitOp) {
    let (x, y) = (l.read(1), l.read(2));
    l.write(0, &args_from(x.len().min(y.len()) as u32, |at| l.b.op(Op::Bit(op), &[x[at as usize], y[at as usize]])));
}

pub fn not(l: &Lifter) {
    l.write(0, &l.read(1).into_iter().map(|word| l.b.not(word)).collect::<Args>());
}

pub fn unary(l: &Lifter, op: BitOp) {
    l.set(l.b.op(Op::Bit(op), &l.read(1)));
}

/// PISA's tables stand the first source for 0xaa and the last for 0xf0, which is the builder's order reversed.
pub fn truth_table(l: &Lifter) {
    l.set(l.b.logic3(l.mnemonic.number as u8, [3, 2, 1].map(|index| l.word(index))));
}

pub fn first_from_top(l: &Lifter) {
    first_set(l, BitOp::LeadingZeros, 32 - l.bits());
}

pub fn first_from_bottom(l: &Lifter) {
    first_set(l, BitOp::TrailingZeros, 0);
}

/// All ones for zero. `padding` is how many of the counted zeros are not the operand's.
fn first_set(l: &Lifter, count: BitOp, padding: u32) {
    let (b, source) = (l.b, l.word(1));
    l.set(b.or(b.sub(b.op(Op::Bit(count), &[source]), padding), b.eq(source, 0)));
}

/// Six bits of the count matter at every width, so a narrow value can be shifted out altogether.
pub fn shift(l: &Lifter, op: IntOp, sign: Sign) {
    let (b, shape) = (l.b, l.ty().shape);
    let count = b.and(l.word(2), if shape.count > 1 { 0x003f_003f } else { 0x3f });
    if shape.count > 1 || shape.bits == 64 {
        let mut sources = l.read(1);
        sources.push(count);
        return l.write(0, &b.op_words(Op::Int(op, l.ty().int(sign.is_signed())), &sources));
    }
    l.set(b.int(op, if sign.is_signed() { Int::S32 } else { Int::U32 }, l.extended(1, shape.bits, sign), count));
}

pub fn funnel(l: &Lifter) {
    let (b, high, low, count) = (l.b, l.word(1), l.word(2), l.word(3));
    l.set(match (l.operation(), count.constant().map(|count| count % 32)) {
        ("r", _) => b.funnel_right(low, high, count),
        (_, Some(0)) => high,
        (_, Some(count)) => b.funnel_right(low, high, 32 - count),
        // Right by 32 - count, in two steps because that may be 32.
        (_, None) => b.funnel_right(b.funnel_right(low, high, 1), b.shr(high, 1), b.not(count)),
    });
}

/// The offset and the width of the field that the last two operands give, cut off at the top of the word.
fn field(l: &Lifter) -> (Value, Value) {
    let (b, last) = (l.b, l.operands() - 1);
    let offset = b.and(l.word(last), 31);
    (offset, b.int(IntOp::Min, Int::U32, b.and(l.word(last - 1), 63), b.sub(32, offset)))
}

/// `width` ones, from 0 to 32.
fn ones(l: &Lifter, width: Value) -> Value {
    l.b.not(l.b.shl(!0, width))
}

pub fn insert_field(l: &Lifter) {
    let (b, (offset, width)) = (l.b, field(l));
    l.set(b.merge_bits(b.shl(ones(l, width), offset), b.shl(l.word(2), offset), l.word(1)));
}

pub fn extract_field(l: &Lifter, sign: Sign) {
    let (b, (offset, width)) = (l.b, field(l));
    let low = b.shr(l.word(1), offset);
    l.set(match sign {
        Sign::Signed => b.sar(b.shl(low, b.sub(32, width)), b.sub(32, width)),
        Sign::Unsigned => b.and(low, ones(l, width)),
    });
}
