//! The transcendental functions against the platform's doubles.

use std::f64::consts::TAU;

use fastrand::Rng;
use lanesmith_lanes::{Bf16, Exact, F16, F32, F64, Float, FloatOp, Format, Op, Policy, Round, float};

use crate::inputs;

type Reference = fn(f64) -> f64;

const FUNCTIONS: [(FloatOp, Reference); 7] = [
    (FloatOp::Exp2, f64::exp2),
    (FloatOp::Log2, f64::log2),
    (FloatOp::Tanh, f64::tanh),
    (FloatOp::Sin, f64::sin),
    (FloatOp::Cos, f64::cos),
    (FloatOp::SinTurns, |x| sine(x % 1.0, 0.0)),
    (FloatOp::CosTurns, |x| sine(x % 1.0, 1.0)),
];

/// The sine of `turns` and `quarters` quarter turns, reduced to an eighth of a turn without error.
fn sine(turns: f64, quarters: f64) -> f64 {
    let whole = (4.0 * turns).round();
    let (sin, cos) = (TAU * (turns - whole / 4.0)).sin_cos();
    [sin, cos, -sin, -cos][(whole + quarters).rem_euclid(4.0) as usize]
}

/// The result must be what some double within a few last places of the reference rounds to.
fn check<T: Format>(format: Float, bits: u64) {
    let x = T::from_u64(bits).to_f64();
    for (op, reference) in FUNCTIONS {
        let actual = T::from_u64(inputs::eval(Op::Float(op, format, Policy::default()), &[bits])).to_f64();
        let y = reference(x);
        let bounds = (0..4).fold([y, y], |[low, high], _| [low.next_down(), high.next_up()]);
        let [low, high] = bounds.map(|bound| T::from_f64(bound, Round::NearestEven).to_f64());
        let agrees = if y.is_nan() { actual.is_nan() } else { (low..=high).contains(&actual) };
        assert!(agrees, "{op:?} of {format:?} {bits:#x} gave {actual:e}, not {y:e}");
        // No 16-bit operand has a result so near to a tie that this leaves a choice, except for powers of two.
        let is_decided = low == high || y.is_nan() || (op == FloatOp::Exp2 && x.fract() == 0.0);
        assert!(is_decided || T::WIDTH > 16, "{op:?} of {format:?} {bits:#x} is too near to a tie");
    }
}

#[test]
fn functions_are_rounded_from_a_double() {
    let mut rng = Rng::with_seed(8);
    for _ in 0..inputs::repeats(4000) {
        check::<F32>(Float::F32, inputs::float(&mut rng, Float::F32));
        check::<F64>(Float::F64, inputs::float(&mut rng, Float::F64));
    }
}

#[test]
fn functions_of_16_bits_are_correctly_rounded() {
    for bits in inputs::sweep(0..1 << 16, 13) {
        check::<F16>(Float::F16, bits);
        check::<Bf16>(Float::Bf16, bits);
    }
}

/// Two binades hold every pair of a significand and an exponent's parity.
#[test]
fn the_reciprocal_root_of_a_single_is_correctly_rounded() {
    for bits in inputs::sweep(0x3f80_0000..0x4080_0000, 997) {
        let exact = Exact::of(F32::from_u64(bits)).unwrap().rsqrt();
        for round in [Round::NearestEven, Round::Up, Round::Down] {
            let actual = float::rsqrt(F32::from_u64(bits), Policy { round, ..Policy::default() });
            assert_eq!(actual, exact.round(round), "{bits:#x} {round:?}");
        }
    }
}

/// The roots of the numbers next to 1 lie very near ties.
#[test]
fn the_reciprocal_root_of_a_double_is_correctly_rounded() {
    let mut rng = Rng::with_seed(11);
    let near_one = 1f64.to_bits() - 500..1f64.to_bits() + 500;
    for bits in near_one.chain((0..20_000).map(|_| rng.u64(1..f64::INFINITY.to_bits()))) {
        let exact = Exact::of(F64(bits)).unwrap().rsqrt().round(Round::NearestEven);
        assert_eq!(float::rsqrt(F64(bits), Policy::default()), exact, "{bits:#x}");
    }
}

#[test]
fn exact_values_are_exact_in_every_direction() {
    use FloatOp::*;
    let infinity = f32::INFINITY;
    let cases: [(FloatOp, &[(f32, f32)]); 5] = [
        (Exp2, &[(0.0, 1.0), (10.0, 1024.0), (-149.0, 1e-45), (-infinity, 0.0), (infinity, infinity)]),
        (Log2, &[(1.0, 0.0), (1e-45, -149.0), (-0.0, -infinity), (infinity, infinity)]),
        (Tanh, &[(-0.0, -0.0), (infinity, 1.0), (-infinity, -1.0)]),
        (SinTurns, &[(-0.0, -0.0), (0.25, 1.0), (0.5, 0.0), (0.75, -1.0), (-3.0, -0.0), (1e30, 0.0)]),
        (CosTurns, &[(0.0, 1.0), (0.25, 0.0), (-0.5, -1.0), (0.75, 0.0), (1e30, 1.0)]),
    ];
    for round in inputs::ROUNDS {
        for (op, values) in cases {
            let op = Op::Float(op, Float::F32, Policy { round, ..Policy::default() });
            for (x, y) in values {
                assert_eq!(op.eval(&[x.to_bits()])[0], y.to_bits(), "{op:?} of {x}");
            }
        }
    }
}
