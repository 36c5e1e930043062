//! The operations to try, and values that lean toward the edges.

use fastrand::Rng;
use lanesmith_lanes::{BitOp, Float, FloatOp, Int, IntOp, NanRule, Op, Policy, Relation, Round, Type};

pub const INTS: [Int; 8] = [Int::U8x4, Int::S8x4, Int::U16x2, Int::S16x2, Int::U32, Int::S32, Int::U64, Int::S64];
pub const FLOATS: [Float; 6] = [Float::F16, Float::F16x2, Float::Bf16, Float::Bf16x2, Float::F32, Float::F64];
pub const ROUNDS: [Round; 5] = [Round::NearestEven, Round::NearestAway, Round::TowardZero, Round::Up, Round::Down];

/// Every operation that is not special, in every type, under `policies`.
pub fn ops(policies: &[Policy]) -> Vec<Op> {
    use {BitOp::*, FloatOp as F, IntOp::*};
    let whole = [Int::U32, Int::S32, Int::U64, Int::S64];
    let single = [Float::F16, Float::Bf16, Float::F32, Float::F64];
    let bits = [And, Or, Xor, Select, FunnelRight, Permute, CountOnes, LeadingZeros, TrailingZeros, Reverse];
    let mut ops = bits.map(Op::Bit).to_vec();
    for int in INTS {
        let all = [Add, Sub, Mul, MulHigh, AddSat, SubSat, Min, Max, Abs, Shl, Shr, Div, Rem];
        ops.extend(all.map(|op| Op::Int(op, int)));
        ops.extend((0..8).map(|relation| Op::Compare(Relation(relation), int)));
    }
    ops.extend((0..4).map(|signs| Op::Dot4 { a_signed: signs & 1 != 0, b_signed: signs & 2 != 0 }));
    for format in FLOATS {
        ops.extend((0..32).map(|n| Op::FloatCompare { relation: Relation(n % 16), format, flush: n >= 16 }));
    }
    for &policy in policies {
        let Policy { round, flush_inputs: flush, .. } = policy;
        for format in FLOATS {
            let rounded = [F::Add, F::Sub, F::Mul, F::Fma, F::Div, F::Sqrt, F::RoundToIntegral, F::Scale];
            let unrounded = [F::Min, F::Max, F::MinOrNan, F::MaxOrNan, F::Saturate, F::Canonicalize];
            let approximate = [F::Rcp, F::Rsqrt, F::Exp2, F::Log2, F::Sin, F::Cos, F::SinTurns, F::CosTurns, F::Tanh];
            let all = rounded.into_iter().chain(unrounded).chain(approximate);
            ops.extend(all.map(|op| Op::Float(op, format, policy)));
        }
        for float in single {
            ops.extend(single.map(|to| Op::FloatToFloat { from: float, to, policy }));
            if !policy.flush_result && policy.nan == NanRule::Propagate {
                ops.extend(whole.map(|to| Op::FloatToInt { from: float, to, round, flush }));
                ops.extend(whole.map(|from| Op::IntToFloat { from, to: float, round }).into_iter().filter(|_| !flush));
            }
        }
    }
    ops
}

pub fn policies() -> Vec<Policy> {
    let policy = |round, flags: u8| Policy {
        round,
        flush_inputs: flags & 1 != 0,
        flush_result: flags & 2 != 0,
        nan: if flags & 4 != 0 { NanRule::Canonical } else { NanRule::Propagate },
    };
    ROUNDS.into_iter().flat_map(|round| (0..8).map(move |flags| policy(round, flags))).collect()
}

/// The width of an element, and whether it has a sign.
pub fn int_shape(int: Int) -> (u32, bool) {
    let index = INTS.iter().position(|&other| other == int).unwrap();
    (8 << (index / 2), index % 2 == 1)
}

/// The width of an element, and of its fraction.
pub fn float_shape(format: Float) -> (u32, u32) {
    match format {
        Float::F16 | Float::F16x2 => (16, 10),
        Float::Bf16 | Float::Bf16x2 => (16, 7),
        Float::F32 => (32, 23),
        Float::F64 => (64, 52),
    }
}

pub fn ones(width: u32) -> u64 {
    !0 >> (64 - width)
}

/// Bits with long runs, which is where carries and ties are.
fn pattern(rng: &mut Rng, width: u32) -> u64 {
    let bit = 1u64 << rng.u32(..width);
    let value = match rng.u8(..8) {
        0 => rng.u64(..3),
        1 => bit.wrapping_add(rng.u64(..3)).wrapping_sub(1),
        2 => (1u64 << (width - 1)).wrapping_add(rng.u64(..3)).wrapping_sub(1),
        3 => bit | 1 << rng.u32(..width),
        4 => rng.u64(..) & (bit - 1),
        5 => rng.u64(..) & !(bit - 1),
        _ => rng.u64(..),
    };
    (if rng.u8(..4) == 0 { !value } else { value }) & ones(width)
}

pub fn float(rng: &mut Rng, format: Float) -> u64 {
    let (width, fraction) = float_shape(format);
    let top = ones(width - fraction - 1);
    let near = |rng: &mut Rng, centre: u64, reach: u64| (centre + rng.u64(..=2 * reach)).saturating_sub(reach).min(top);
    let exponent = match rng.u8(..10) {
        0 => near(rng, 0, 2),
        1 => near(rng, top, 2),
        2 => near(rng, top / 4, fraction.into()),
        3 | 4 => near(rng, top / 2, 2),
        5 | 6 => near(rng, top / 2, 66),
        7 => near(rng, top / 2, 152),
        _ => rng.u64(..=top),
    };
    u64::from(rng.bool()) << (width - 1) | exponent << fraction | pattern(rng, fraction)
}

fn operand(rng: &mut Rng, kind: Type) -> u64 {
    let width = match kind {
        Type::Bool => 32,
        Type::Int(int) => int_shape(int).0,
        Type::Float(format) => float_shape(format).0,
    };
    (0..32u32.div_ceil(width)).fold(0, |packed, index| {
        let element = match kind {
            Type::Float(format) => float(rng, format),
            _ if rng.u8(..4) == 0 => (rng.i64(-70..70) << rng.u32(..5)) as u64 & ones(width),
            _ => pattern(rng, width),
        };
        packed | element << (index * width)
    })
}

/// One value for each of `op`'s operands.
pub fn operands(rng: &mut Rng, op: Op) -> Vec<u64> {
    let types: Vec<Type> = op.input_types().collect();
    let mut values: Vec<u64> = types.iter().map(|&kind| operand(rng, kind)).collect();
    // Chance alone would seldom give equal operands, or terms that cancel.
    if let [first, .., last] = types[..]
        && first == last
        && rng.u8(..4) == 0
    {
        let twin = match op {
            Op::Float(FloatOp::Fma, format, policy) => eval(Op::Float(FloatOp::Mul, format, policy), &values[..2]),
            _ => values[0],
        };
        let signs = match first {
            Type::Float(Float::F64) => 1 << 63,
            Type::Float(Float::F32) => 1 << 31,
            Type::Float(_) => 0x8000_8000,
            _ => 0,
        };
        *values.last_mut().unwrap() = twin ^ rng.u64(..3).saturating_sub(1) ^ if rng.bool() { signs } else { 0 };
    }
    values
}

pub fn words(op: Op, operands: &[u64]) -> Vec<u32> {
    let split = |(kind, &value): (Type, &u64)| [value as u32, (value >> 32) as u32].into_iter().take(kind.words());
    op.input_types().zip(operands).flat_map(split).collect()
}

pub fn eval(op: Op, operands: &[u64]) -> u64 {
    let [low, high, ..] = op.eval(&words(op, operands));
    u64::from(low) | u64::from(high) << 32
}

/// How many times to repeat a test: `quick`, times `LANESMITH_TEST_SCALE` if that is set.
pub fn repeats(quick: usize) -> usize {
    quick * std::env::var("LANESMITH_TEST_SCALE").map_or(1, |scale| scale.parse().expect("a whole number"))
}

/// Every `quick`th value of `range`, or more of them as `LANESMITH_TEST_SCALE` grows.
pub fn sweep(range: std::ops::Range<u64>, quick: usize) -> impl Iterator<Item = u64> {
    range.step_by(quick.div_ceil(repeats(1)))
}
