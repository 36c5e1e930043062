//! What atomic operations store.

use lanesmith_ir::{AtomicOp, Op};
use lanesmith_lanes::MAX_INPUTS;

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
    match (op, data) {
        (AtomicOp::Exchange, &[new]) => new,
        (AtomicOp::CompareExchange, &[expected, new]) if old == expected => new,
        (AtomicOp::CompareExchange, _) => old,
        (AtomicOp::Apply(op), &[word]) => op.combine(old, word),
        _ => apply(op, 4, old.into(), data) as u32,
    }
}
