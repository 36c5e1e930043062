//! What atomic operations store.

use lanesmith_ir::{AtomicOp, BitOp, Float, FloatOp, Int, IntOp, Op};
use lanesmith_lanes::{F32, MAX_INPUTS, float};

/// The number whose words these are, the lowest first.
#[inline]
pub fn from_words(words: &[u32]) -> u128 {
    words.iter().rev().fold(0, |number, &word| number << 32 | u128::from(word))
}

/// The new contents of `size` bytes that hold `old`. Bits above them are ignored.
#[inline]
pub fn apply(op: &AtomicOp, size: usize, old: u128, data: &[u32]) -> u128 {
    let words = size.div_ceil(4);
    let operand = || from_words(&data[..words]) & u128::MAX >> (128 - 8 * size);
    let old_word = |index: usize| (old >> (32 * index)) as u32;
    match op {
        AtomicOp::Exchange => operand(),
        AtomicOp::CompareExchange if old == operand() => from_words(&data[words..]),
        AtomicOp::CompareExchange => old,
        AtomicOp::IncrementWrap if old >= operand() => 0,
        AtomicOp::IncrementWrap => old + 1,
        AtomicOp::DecrementWrap if old == 0 || old > operand() => operand(),
        AtomicOp::DecrementWrap => old - 1,
        AtomicOp::Apply(op @ Op::Bit(_)) => {
            (0..words).rev().fold(0, |new, index| new << 32 | u128::from(op.eval(&[old_word(index), data[index]])[0]))
        }
        AtomicOp::Apply(op) => {
            let mut inputs = [0; MAX_INPUTS];
            for (input, word) in inputs.iter_mut().zip((0..words).map(old_word).chain(data.iter().copied())) {
                *input = word;
            }
            from_words(&op.eval(&inputs[..words + data.len()]))
        }
    }
}

/// The same for a word, and several times as quick for the common operations.
#[inline(always)]
pub fn apply_to_word(op: &AtomicOp, old: u32, data: &[u32]) -> u32 {
    let (word, signed) = (data[0], [old, data[0]].map(u32::cast_signed));
    match *op {
        AtomicOp::Exchange => word,
        AtomicOp::CompareExchange if old == word => data[1],
        AtomicOp::CompareExchange => old,
        AtomicOp::Apply(Op::Int(IntOp::Add, Int::U32 | Int::S32)) => old.wrapping_add(word),
        AtomicOp::Apply(Op::Int(IntOp::Sub, Int::U32 | Int::S32)) => old.wrapping_sub(word),
        AtomicOp::Apply(Op::Int(IntOp::Min, Int::U32)) => old.min(word),
        AtomicOp::Apply(Op::Int(IntOp::Max, Int::U32)) => old.max(word),
        AtomicOp::Apply(Op::Int(IntOp::Min, Int::S32)) => signed[0].min(signed[1]).cast_unsigned(),
        AtomicOp::Apply(Op::Int(IntOp::Max, Int::S32)) => signed[0].max(signed[1]).cast_unsigned(),
        AtomicOp::Apply(Op::Bit(BitOp::And)) => old & word,
        AtomicOp::Apply(Op::Bit(BitOp::Or)) => old | word,
        AtomicOp::Apply(Op::Bit(BitOp::Xor)) => old ^ word,
        AtomicOp::Apply(Op::Float(FloatOp::Add, Float::F32, policy)) => float::add(F32(old), F32(word), policy).0,
        _ => apply(op, 4, old.into(), data) as u32,
    }
}
