//! Float operations against `rustc_apfloat`.

use std::cmp::Ordering;

use fastrand::Rng;
use lanesmith_lanes::{Float, FloatOp, NanRule, Op, Policy, Round};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{self as ap, Float as _, FloatConvert};

use crate::inputs::{self, int_shape, ones};
use crate::integers::{extend, range};

trait Model: ap::Float + FloatConvert<Quad> {}

impl<T: ap::Float + FloatConvert<Quad>> Model for T {}

macro_rules! with_model {
    ($format:expr, $f:ident$arguments:tt) => {
        match $format {
            Float::F16 | Float::F16x2 => $f::<Half> $arguments,
            Float::Bf16 | Float::Bf16x2 => $f::<BFloat> $arguments,
            Float::F32 => $f::<Single> $arguments,
            Float::F64 => $f::<Double> $arguments,
        }
    };
}

fn direction(round: Round) -> ap::Round {
    match round {
        Round::NearestEven => ap::Round::NearestTiesToEven,
        Round::NearestAway => ap::Round::NearestTiesToAway,
        Round::TowardZero => ap::Round::TowardZero,
        Round::Up => ap::Round::TowardPositive,
        Round::Down => ap::Round::TowardNegative,
    }
}

fn flush<T: Model>(value: T, flush: bool) -> T {
    if flush && value.is_denormal() { T::ZERO.copy_sign(value) } else { value }
}

fn read<T: Model>(bits: u64, flush_inputs: bool) -> T {
    flush(T::from_bits((bits & ones(T::BITS as u32)).into()), flush_inputs)
}

fn quad<T: Model>(value: T) -> Quad {
    value.convert(&mut false).value
}

fn read_quad<T: Model>(bits: u64, flush_inputs: bool) -> Quad {
    quad(read::<T>(bits, flush_inputs))
}

fn write<T: Model>(result: T, first_nan: Option<T>, policy: Policy) -> u64 {
    match (result.is_nan(), policy.nan) {
        (false, _) => flush(result, policy.flush_result).to_bits() as u64,
        (true, NanRule::Canonical) => ones(T::BITS as u32 - 1),
        (true, NanRule::Propagate) => first_nan.unwrap_or(-T::NAN).to_bits() as u64 | 1 << (T::PRECISION - 2),
    }
}

fn write_quad<T: Model>(value: Quad, policy: Policy) -> u64
where
    Quad: FloatConvert<T>,
{
    let result: T = value.convert_r(direction(policy.round), &mut false).value;
    write(result, Some(result), policy)
}

/// Rounds the positive number to which `compare` compares the square of its argument. It lies near `estimate`.
fn root<T: Model>(estimate: f64, round: Round, compare: impl Fn(Quad) -> Option<Ordering>) -> T
where
    Quad: FloatConvert<T>,
{
    let side = |x: Quad| compare((x * x).value).unwrap();
    let near: T = read_quad::<Double>(estimate.to_bits(), false).convert(&mut false).value;
    let mut low = near.next_up().value.next_up().value;
    while side(quad(low)).is_gt() {
        low = low.next_down().value;
    }
    let high = low.next_up().value;
    assert!(side(quad(high)).is_gt());
    let middle = (quad(low) + quad(high)).value.scalbn(-1);
    match round {
        _ if side(quad(low)).is_eq() => low,
        Round::Up => high,
        Round::Down | Round::TowardZero => low,
        // A root is never a tie.
        _ if side(middle).is_lt() => high,
        _ => low,
    }
}

fn extreme<T: Model>(a: T, b: T, wanted: Ordering, nan_wins: bool) -> T {
    match a.partial_cmp(&b) {
        Some(order) if order.then(b.is_negative().cmp(&a.is_negative())) == wanted => a,
        None if a.is_nan() == nan_wins => a,
        _ => b,
    }
}

fn arithmetic<T: Model>(op: FloatOp, policy: Policy, bits: &[u64]) -> Option<u64>
where
    Quad: FloatConvert<T>,
{
    let [a, b, c] = [0, 1, 2].map(|index| read::<T>(bits.get(index).copied().unwrap_or(0), policy.flush_inputs));
    let (round, one) = (direction(policy.round), T::from_u128(1).value);
    let host = f64::from_bits(write_quad::<Double>(quad(a), Policy::default()));
    let is_positive = a.is_finite_non_zero() && !a.is_negative();
    let result = match op {
        FloatOp::Add => a.add_r(b, round).value,
        FloatOp::Sub => a.sub_r(b, round).value,
        FloatOp::Mul => a.mul_r(b, round).value,
        FloatOp::Fma => a.mul_add_r(b, c, round).value,
        FloatOp::Div => a.div_r(b, round).value,
        FloatOp::Rcp => one.div_r(a, round).value,
        FloatOp::Sqrt if is_positive => root(host.sqrt(), policy.round, |square| square.partial_cmp(&quad(a))),
        FloatOp::Rsqrt if is_positive => root(1.0 / host.sqrt(), policy.round, |square| {
            square.mul_add(quad(a), -quad(one)).value.partial_cmp(&Quad::ZERO)
        }),
        FloatOp::Sqrt | FloatOp::Rsqrt if a < T::ZERO => T::NAN,
        FloatOp::Sqrt | FloatOp::Canonicalize => a,
        FloatOp::Rsqrt => (one / a).value,
        FloatOp::Min => extreme(a, b, Ordering::Less, false),
        FloatOp::Max => extreme(a, b, Ordering::Greater, false),
        FloatOp::MinOrNan => extreme(a, b, Ordering::Less, true),
        FloatOp::MaxOrNan => extreme(a, b, Ordering::Greater, true),
        FloatOp::RoundToIntegral => a.round_to_integral(round).value,
        FloatOp::Scale => return Some(write_quad::<T>(quad(a).scalbn((bits[1] as i32).clamp(-9999, 9999)), policy)),
        FloatOp::Saturate if a > T::ZERO => extreme(a, one, Ordering::Less, false),
        FloatOp::Saturate => T::ZERO,
        _ => return None,
    };
    Some(write(result, [a, b, c].into_iter().find(|operand| operand.is_nan()), policy))
}

fn is_packed(format: Float) -> bool {
    matches!(format, Float::F16x2 | Float::Bf16x2)
}

fn model(op: Op, operands: &[u64]) -> Option<u64> {
    let mut upper: Vec<u64> = operands.iter().map(|operand| operand >> 16).collect();
    Some(match op {
        Op::Float(op, format, policy) if is_packed(format) => {
            if op == FloatOp::Scale {
                upper[1] = operands[1];
            }
            let half = |bits| with_model!(format, arithmetic(op, policy, bits));
            half(operands)? | half(&upper)? << 16
        }
        Op::Float(op, format, policy) => with_model!(format, arithmetic(op, policy, operands))?,
        Op::FloatCompare { relation, format, flush } => {
            let truth = |bits: &[u64]| {
                let [a, b] = [bits[0], bits[1]].map(|bits| with_model!(format, read_quad(bits, flush)));
                u64::from(relation.0 >> a.partial_cmp(&b).map_or(3, |order| order as i8 + 1) & 1) * 0xffff
            };
            truth(operands) | truth(if is_packed(format) { &upper } else { operands }) << 16
        }
        Op::FloatToFloat { from, to, policy } => {
            let value = with_model!(from, read_quad(operands[0], policy.flush_inputs));
            with_model!(to, write_quad(value, policy))
        }
        Op::IntToFloat { from, to, round } => {
            let (width, signed) = int_shape(from);
            let value = Quad::from_i128(extend(operands[0], width, signed)).value;
            with_model!(to, write_quad(value, Policy { round, ..Policy::default() }))
        }
        Op::FloatToInt { from, to, round, flush } => {
            let (width, signed) = int_shape(to);
            let (least, greatest) = range(width, signed);
            let value = with_model!(from, read_quad(operands[0], flush));
            value.to_i128_r(128, direction(round), &mut false).value.clamp(least, greatest) as u64 & ones(width)
        }
        _ => return None,
    })
}

#[test]
fn every_operation_equals_apfloat() {
    let mut rng = Rng::with_seed(7);
    for op in inputs::ops(&inputs::policies()) {
        for _ in 0..inputs::repeats(24) {
            let operands = inputs::operands(&mut rng, op);
            let Some(expected) = model(op, &operands) else { break };
            let actual = inputs::eval(op, &operands);
            assert!(actual == expected, "{op:?} of {operands:x?} gave {actual:x}, not {expected:x}");
        }
    }
}

#[test]
fn a_half_multiply_add_rounds_once() {
    let fma = Op::Float(FloatOp::Fma, Float::F16, Policy::default());
    assert_eq!(fma.eval(&[0xd17e, 0xe200, 0x0894])[0], 0x781f);
}

/// Random operands seldom land a scaled double among the subnormals, where rounding twice would show.
#[test]
fn doubles_scaled_to_the_edges_of_the_range() {
    let mut rng = Rng::with_seed(10);
    let op = Op::Float(FloatOp::Scale, Float::F64, Policy::default());
    for _ in 0..inputs::repeats(5000) {
        let a = inputs::float(&mut rng, Float::F64);
        let n = if rng.bool() { rng.i32(-60..4) } else { rng.i32(2040..2110) } - (a >> 52 & 0x7ff) as i32;
        let operands = [a, u64::from(n as u32)];
        assert_eq!(Some(inputs::eval(op, &operands)), model(op, &operands), "{a:#x} by {n}");
    }
}
