//! Conversions between types.

use lanesmith_ir::{Args, Float, Int, IntOp, Op, Value};

use super::float::sign_bits;
use super::{Lifter, Sign};
use crate::forms::Field;
use crate::types::{Class, DataType, element_format, low_mask};

/// The sign that a type such as `.s8` has, and the type of one or two words that holds it.
fn widened(ty: DataType) -> (Sign, Int) {
    let sign = if ty.class == Class::Signed { Sign::Signed } else { Sign::Unsigned };
    (sign, DataType::bits(ty.shape.bits.max(32)).int(sign.is_signed()))
}

pub fn resize(l: &Lifter, sign: Sign) {
    let low = l.extended(1, l.mnemonic.data_type(Field::From).shape.bits, sign);
    l.set_wide(l.b.extend(low, sign.is_signed()));
}

pub fn float_to_integer(l: &Lifter) {
    l.write(0, &to_integer(l, &l.read(1)));
}

pub fn packed_to_integers(l: &Lifter) {
    let source = l.word(1);
    l.set(pack(l, [0, 16].map(|first| to_integer(l, &[l.b.field(source, first, 16, false)])[0])));
}

/// One element, clamped to the range of an element of `.to`.
fn to_integer(l: &Lifter, source: &[Value]) -> Args {
    let (b, ty) = (l.b, l.mnemonic.data_type(Field::To));
    let (from, (sign, to)) = (element_format(l.format(Field::From)), widened(ty));
    let mut result = b.op_words(Op::FloatToInt { from, to, round: l.policy().round, flush: false }, source);
    if ty.shape.bits < 32 {
        let most = low_mask(ty.shape.bits - u32::from(sign.is_signed()));
        result[0] = b.int(IntOp::Min, to, result[0], most);
        if sign.is_signed() {
            result[0] = b.int(IntOp::Max, to, result[0], !most);
        }
    }
    result
}

pub fn integer_to_float(l: &Lifter) {
    let (ty, to) = (l.mnemonic.data_type(Field::From), l.format(Field::To));
    let (sign, from) = widened(ty);
    let source = if ty.shape.bits == 64 { l.read(1) } else { Args::from_elem(l.extended(1, ty.shape.bits, sign), 1) };
    l.write(0, &finite(l, to, l.b.op_words(Op::IntToFloat { from, to, round: l.policy().round }, &source)));
}

pub fn float_to_float(l: &Lifter) {
    l.write(0, &to_float(l, l.format(Field::From), &l.read(1)));
}

pub fn pack_floats(l: &Lifter) {
    l.set(pack(l, [1, 2].map(|index| to_float(l, Float::F32, &l.read(index))[0])));
}

fn to_float(l: &Lifter, from: Float, source: &[Value]) -> Args {
    let to = element_format(l.format(Field::To));
    finite(l, to, l.b.op_words(Op::FloatToFloat { from, to, policy: l.policy() }, source))
}

/// Applies the `.dsat` of conversions: an infinity becomes the largest finite value, whose bits are one less.
fn finite(l: &Lifter, format: Float, mut value: Args) -> Args {
    let infinity = match format {
        _ if !l.has(Field::Dsat) => return value,
        Float::F16 | Float::F16x2 => 0x7c00,
        Float::Bf16 | Float::Bf16x2 => 0x7f80,
        Float::F32 => 0x7f80_0000,
        // Only integers saturate to it, and none is that large.
        Float::F64 => return value,
    };
    value[0] = l.b.add(value[0], l.b.eq(l.b.and(value[0], !sign_bits(format)), infinity));
    value
}

fn pack(l: &Lifter, [low, high]: [Value; 2]) -> Value {
    l.b.or(l.b.and(low, 0xffff), l.b.shl(high, 16))
}
