//! Formulas that the scalar and the vector unit share.

use lanesmith_ir::{BitOp, Builder, Int, IntOp, Op, Relation, Value, Wide};

use super::Mnemonic;

pub fn unary(b: &Builder, op: BitOp, word: Value) -> Value {
    b.op(Op::Bit(op), &[word])
}

pub fn min(b: &Builder, int: Int, x: Value, y: impl Into<Value>) -> Value {
    b.int(IntOp::Min, int, x, y)
}

pub fn max(b: &Builder, int: Int, x: Value, y: impl Into<Value>) -> Value {
    b.int(IntOp::Max, int, x, y)
}

/// The low `width` bits set; all of them from 32 up.
pub fn ones(b: &Builder, width: impl Into<Value>) -> Value {
    b.not(b.shl(!0, width))
}

/// `width` bits from bit `first` on, extended. They may reach past the top.
pub fn extract(b: &Builder, word: Value, first: Value, width: Value, signed: bool) -> Value {
    if !signed {
        return b.and(b.shr(word, first), ones(b, width));
    }
    let spare = b.sub(32, min(b, Int::U32, width, 32));
    b.sar(b.shl(b.sar(word, first), spare), spare)
}

/// The low halves of two words.
pub fn pack(b: &Builder, low: Value, high: Value) -> Value {
    b.or(b.and(low, 0xffff), b.shl(high, 16))
}

/// Clamps a word to the range of a narrower type with the same sign.
pub fn saturate(b: &Builder, word: Value, bits: u32, signed: bool) -> Value {
    if signed {
        let largest = !0 >> (33 - bits);
        max(b, Int::S32, min(b, Int::S32, word, largest), !largest)
    } else {
        min(b, Int::U32, word, !0 >> (32 - bits))
    }
}

pub fn count_ones(b: &Builder, value: Wide) -> Value {
    b.add(unary(b, BitOp::CountOnes, value.lo), unary(b, BitOp::CountOnes, value.hi))
}

/// How many bits come before the first one, as `zeros` counts them in each of the words; -1 if there is none.
pub fn find_one(b: &Builder, zeros: BitOp, words: &[Value]) -> Value {
    words.iter().enumerate().rfold(Value::TRUE, |later, (index, &word)| {
        b.select(b.eq(word, 0), later, b.add(unary(b, zeros, word), 32 * index as u32))
    })
}

/// How many bits, from the top of the first word, are zero (or equal the sign); -1 if all are.
pub fn find_leading(b: &Builder, words: &[Value], signed: bool) -> Value {
    let sign = if signed { b.sar(words[0], 31) } else { Value::ZERO };
    let words: Vec<Value> = words.iter().map(|&word| b.xor(word, sign)).collect();
    find_one(b, BitOp::LeadingZeros, &words)
}

/// `lshl`, `lshr` or `ashr` at the mnemonic's width, which also bounds the count. A half must be extended to a word.
pub fn shift(b: &Builder, name: Mnemonic, value: Wide, count: Value) -> Wide {
    let count = b.and(count, name.bits() - 1);
    match (name.stem.starts_with("lshl"), name.bits()) {
        (true, 64) => b.shl_wide(value, count),
        (false, 64) => b.shr_wide(value, count, name.signed()),
        (true, _) => b.shl(value.lo, count).into(),
        (false, _) => b.int(IntOp::Shr, name.int(), value.lo, count).into(),
    }
}

/// The comparison that the end of a stem names, as in `cmp_nlt`.
pub fn relation(stem: &str) -> Option<Relation> {
    const NAMES: [&str; 16] =
        ["f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"];
    let (_, name) = stem.split_once('_')?;
    NAMES.iter().position(|&known| known == name).map(|outcomes| Relation(outcomes as u8))
}

/// Compares integers of the mnemonic's type. Halves must be extended to words.
pub fn compare(b: &Builder, name: Mnemonic, x: Wide, y: Wide) -> Option<Value> {
    let relation = Relation(relation(name.stem)?.0 & Relation::ORDERED.0);
    Some(match name.bits() {
        64 => b.compare_wide(relation, name.signed(), x, y),
        _ => b.compare(relation, name.int(), x.lo, y.lo),
    })
}
