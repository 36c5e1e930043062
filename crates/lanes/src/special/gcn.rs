//! GCN's arithmetic that the common operations do not compose to.

use crate::{Exact, F32, F64, Float, Format, Int, MAX_OUTPUTS, Policy, Relation, Round, Special, Type, float};

const WORD: Type = Type::Int(Int::U32);
const PAIR: Type = Type::Int(Int::U64);
const SINGLE: Type = Type::Float(Float::F32);
const DOUBLE: Type = Type::Float(Float::F64);

/// Operand `index` of operands that all have the size of `T`.
fn operand<T: Format>(words: &[u32], index: usize) -> T {
    let size = T::WIDTH as usize / 32;
    T::from_u64(words[index * size..][..size].iter().rfold(0, |bits, &word| bits << 32 | u64::from(word)))
}

fn result(bits: u64) -> [u32; MAX_OUTPUTS] {
    [bits as u32, (bits >> 32) as u32, 0, 0]
}

/// `(a, b, c, scaled)`: `a * b + c`, which if `scaled` is multiplied by a power of two before it is rounded: by 2^64
/// if `|c|` is 2 or more, and by 2^-64 if not. The parameter is [`fmas_parameter`].
pub static DIV_FMAS_F32: Special = Special {
    name: "gcn.div_fmas_f32",
    inputs: &[SINGLE, SINGLE, SINGLE, Type::Bool],
    outputs: &[SINGLE],
    approximate: false,
    eval: |parameter, words| div_fmas::<F32>(parameter, words, 64),
};

/// As [`DIV_FMAS_F32`], with 2^128.
pub static DIV_FMAS_F64: Special = Special {
    name: "gcn.div_fmas_f64",
    inputs: &[DOUBLE, DOUBLE, DOUBLE, Type::Bool],
    outputs: &[DOUBLE],
    approximate: false,
    eval: |parameter, words| div_fmas::<F64>(parameter, words, 128),
};

const ROUNDINGS: [Round; 4] = [Round::NearestEven, Round::Up, Round::Down, Round::TowardZero];

/// The rounding and the flushing of the result. Operands are never flushed: the last remainder may be subnormal.
pub fn fmas_parameter(policy: Policy) -> u32 {
    ROUNDINGS.iter().position(|&round| round == policy.round).unwrap_or(0) as u32 | u32::from(policy.flush_result) << 2
}

/// The inverse of [`fmas_parameter`].
pub(crate) fn fmas_policy(parameter: u32) -> Policy {
    Policy { round: ROUNDINGS[parameter as usize & 3], flush_result: parameter & 4 != 0, ..Policy::default() }
}

fn div_fmas<T: Format>(parameter: u32, words: &[u32], step: i32) -> [u32; MAX_OUTPUTS] {
    let policy = fmas_policy(parameter);
    let [a, b, c] = [0, 1, 2].map(|index| operand::<T>(words, index));
    let scaled = || {
        let exponent = if c.abs().to_f64() >= 2.0 { step } else { -step };
        let sum = (Exact::of(a)? * Exact::of(b)? + Exact::of(c)?).scale(exponent);
        Some(sum.round::<T>(policy.round).flush_if(policy.flush_result))
    };
    let is_scaled = words[3 * T::WIDTH as usize / 32] != 0;
    result(is_scaled.then(scaled).flatten().unwrap_or_else(|| float::fma(a, b, c, policy)).to_u64())
}

/// The 1,201 bits of 2/π that hardware holds.
#[rustfmt::skip]
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
    0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
    0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000,
];

/// `(angle, segment)`: 53 bits of 2/π, counted from the first that matters when it multiplies the angle.
pub static TRIG_PREOP: Special = Special {
    name: "gcn.trig_preop_f64",
    inputs: &[DOUBLE, WORD],
    outputs: &[DOUBLE],
    approximate: false,
    eval: |_, words| {
        let exponent = words[1] >> 20 & 0x7ff;
        let skipped = 53 * (words[2] & 31) + exponent.saturating_sub(1077);
        let limb = |index: u32| u128::from(TWO_OVER_PI.get(index as usize).copied().unwrap_or(0));
        let bits = ((limb(skipped / 64) << 64 | limb(skipped / 64 + 1)) << (skipped % 64) >> 75) as u64;
        // For the largest angles, the result is scaled up so that it does not underflow.
        let scale = if exponent >= 1968 { 128 } else { 0 } - 53 - skipped as i32;
        let policy = Policy { round: Round::TowardZero, ..Policy::default() };
        result(float::scale(F64::from_f64(bits as f64, policy.round), scale, policy).to_u64())
    },
};

/// Sixteen entries to a number, the first in the low four bits.
#[rustfmt::skip]
const SCREEN_PARTITIONS: [u64; 16] = [
    0xfffffff7fff5f731, 0xffffffbfffafe62f, 0xfffffdfff5ffc4fd, 0xffffefffafff8fb9,
    0xfffefff6fdc4ffff, 0xffdff99fb98fffff, 0xfbfff9ff31f7ffff, 0x7fff6ff62fe6ffff,
    0xfffafb32fffffffb, 0xff5fd91fffffff7f, 0xfaffc8fefffffeff, 0x5fff4f76ffffdfff,
    0xfec8fffffffdfff9, 0x764fffffffeff66f, 0x32fbfffff7fff6ff, 0x1fd9ffffbfff9ff9,
];

/// Which of four shader engines a rectangle touches, looked up by a byte.
pub static SCREEN_PARTITION: Special = Special {
    name: "gcn.screen_partition_4se",
    inputs: &[WORD],
    outputs: &[WORD],
    approximate: false,
    eval: |_, words| result(SCREEN_PARTITIONS[words[0] as usize >> 4 & 15] >> (4 * (words[0] & 15)) & 15),
};

/// What an atomic operation stores, given `old`, `a` and `b`. It is the parameter of [`UPDATE_32`] and [`UPDATE_64`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    /// `a - old`.
    ReverseSubtract,
    /// `old & !a | b`.
    MaskedOr,
    /// `old - a`, or `old + b` if that would be negative.
    Wrap,
    /// `b` if `old` equals `a` as a float.
    FloatCompareExchange,
    /// `a` without its top bit, if that is set.
    ExchangeIfMarked,
}

/// `(old, a, b)`: see [`Update`].
pub static UPDATE_32: Special =
    Special { name: "gcn.update_32", inputs: &[WORD; 3], outputs: &[WORD], approximate: false, eval: update::<F32> };

/// `(old, a, b)`: see [`Update`].
pub static UPDATE_64: Special =
    Special { name: "gcn.update_64", inputs: &[PAIR; 3], outputs: &[PAIR], approximate: false, eval: update::<F64> };

fn update<T: Format>(parameter: u32, words: &[u32]) -> [u32; MAX_OUTPUTS] {
    use Update::*;
    let floats = [0, 1, 2].map(|index| operand::<T>(words, index));
    let [old, a, b] = floats.map(T::to_u64);
    let all = [ReverseSubtract, MaskedOr, Wrap, FloatCompareExchange, ExchangeIfMarked];
    let new = match all.get(parameter as usize) {
        Some(ReverseSubtract) => a.wrapping_sub(old),
        Some(MaskedOr) => old & !a | b,
        Some(Wrap) => old.checked_sub(a).unwrap_or(old.wrapping_add(b)),
        Some(FloatCompareExchange) if float::compare(Relation::EQ, floats[0], floats[1]) => b,
        Some(ExchangeIfMarked) if floats[1].is_negative() => floats[1].abs().to_u64(),
        _ => old,
    };
    result(T::from_u64(new).to_u64())
}
