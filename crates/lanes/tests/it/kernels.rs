//! Kernels against `Op::eval`.

use fastrand::Rng;
use lanesmith_lanes::special::gcn;
use lanesmith_lanes::{Float, FloatOp, Int, Kernel, Level, MAX_OUTPUTS, Op, Operands, ROW, Round, Row, Special, Type};

use crate::inputs;

const INPUTS: [u32; 8] = [0, 2, 4, 6, 8, 10, 12, 14];

fn word(rows: &mut [Row], first: u32, lane: usize) -> &mut u32 {
    &mut rows[first as usize + lane / ROW].0[lane % ROW]
}

/// Runs `op` at every level on the lanes that `operands` makes, and checks every row.
fn check(op: Op, place: Operands, mut operands: impl FnMut(usize) -> Vec<u64>) {
    let mut before = [Row::splat(0xdead_beef); 24];
    let mut expected = before;
    for lane in 0..ROW * place.rows as usize {
        let words = inputs::words(op, &operands(lane));
        for (&first, &value) in place.inputs.iter().zip(&words) {
            *word(&mut before, first, lane) = value;
            *word(&mut expected, first, lane) = value;
        }
        for (&first, value) in place.outputs[..op.outputs()].iter().zip(op.eval(&words)) {
            *word(&mut expected, first, lane) = value;
        }
    }
    for level in Level::available() {
        let mut rows = before;
        Kernel::new(op, level).run(&place, &mut rows);
        assert!(rows == expected, "{op:?} at {level:?}\nfrom {before:x?}\ngave {rows:x?}\nnot {expected:x?}");
    }
}

#[test]
fn every_kernel_equals_eval_at_every_level() {
    let mut rng = Rng::with_seed(1);
    for op in inputs::ops(&inputs::policies()) {
        for _ in 0..inputs::repeats(1) {
            let outputs = if rng.bool() { [16, 18, 20, 22] } else { [2, 0, 4, 6] };
            check(op, Operands { inputs: INPUTS, outputs, rows: rng.u32(1..=2) }, |_| inputs::operands(&mut rng, op));
        }
    }
}

/// Kernels that round to nearest have code for rows without a NaN, which rows of edge values never reach.
#[test]
fn rows_with_one_nan_or_none() {
    let mut rng = Rng::with_seed(2);
    for policy in inputs::policies().into_iter().filter(|policy| policy.round == Round::NearestEven) {
        for (format, infinity) in [(Float::F32, 0x7f80_0000), (Float::F64, 0x7ff0 << 48)] {
            for op in [FloatOp::Add, FloatOp::Sub, FloatOp::Mul, FloatOp::Fma].map(|op| Op::Float(op, format, policy)) {
                let nan_lane = rng.usize(..2 * ROW);
                check(op, Operands { inputs: INPUTS, outputs: [0, 2, 4, 6], rows: 2 }, |lane| {
                    let finite = |values: &Vec<u64>| values.iter().all(|value| value & infinity != infinity);
                    let mut values = std::iter::repeat_with(|| inputs::operands(&mut rng, op)).find(finite).unwrap();
                    values[1] |= if lane == nan_lane { infinity | 5 } else { 0 };
                    values
                });
            }
        }
    }
}

/// Two of the sums lie just short of a tie between halves, one of them subnormal, and single precision makes it one.
#[test]
fn a_row_of_ordinary_halves_with_one_hard_lane_or_none() {
    let mut rng = Rng::with_seed(5);
    let op = Op::Float(FloatOp::Fma, Float::F16x2, Default::default());
    assert_eq!(op.eval(&[0x0c01, 0x07fe, 0x0201])[0], 0x0201);
    for hard in [[0xd17e, 0xe200, 0x0894], [0x0c01, 0x07fe, 0x0201], [0x3c00, 0x7d01, 0x7e02], [0; 3]] {
        for shift in [0, 16] {
            let hard_lane = rng.usize(..2 * ROW);
            check(op, Operands { inputs: INPUTS, outputs: [0, 2, 4, 6], rows: 2 }, |lane| {
                let mut ordinary = || rng.u64(..) & 0x0700_0700 | 0x3800_3800;
                hard.map(|half| if lane == hard_lane { half << shift } else { ordinary() }).to_vec()
            });
        }
    }
}

#[test]
fn the_last_step_of_a_division_with_one_lane_scaled_or_none() {
    let mut rng = Rng::with_seed(9);
    for parameter in 0..8 {
        for op in [&gcn::DIV_FMAS_F32, &gcn::DIV_FMAS_F64].map(|special| Op::Special(special, parameter)) {
            for scaled_lane in [None, Some(3), Some(ROW + 5)] {
                check(op, Operands { inputs: INPUTS, outputs: [0, 2, 4, 6], rows: 2 }, |lane| {
                    let mut values = inputs::operands(&mut rng, op);
                    values[3] = if scaled_lane == Some(lane) { 0xffff_ffff } else { 0 };
                    values
                });
            }
        }
    }
}

#[test]
fn a_special_gets_its_parameter_and_exactly_its_words() {
    static SWAP: Special = Special {
        name: "swap",
        inputs: &[Type::Int(Int::U64), Type::Bool],
        outputs: &[Type::Bool, Type::Int(Int::U64)],
        approximate: false,
        eval: |parameter, words| match *words {
            [low, high, flag] => [flag ^ parameter, high, low, 0],
            _ => [0; MAX_OUTPUTS],
        },
    };
    let op = Op::Special(&SWAP, 8);
    assert_eq!(op.eval(&[1, 2, 3]), [11, 2, 1, 0]);
    let mut rng = Rng::with_seed(3);
    check(op, Operands { inputs: INPUTS, outputs: [0, 2, 4, 6], rows: 2 }, |_| inputs::operands(&mut rng, op));
}

#[test]
fn commutative_operations_commute() {
    let mut rng = Rng::with_seed(4);
    let commutative: Vec<Op> = inputs::ops(&inputs::policies()).into_iter().filter(Op::is_commutative).collect();
    assert!(commutative.len() > 50);
    for op in commutative {
        for _ in 0..100 {
            let [a, b] = inputs::operands(&mut rng, op)[..] else { panic!("{op:?} does not take two operands") };
            assert_eq!(inputs::eval(op, &[a, b]), inputs::eval(op, &[b, a]), "{op:?} of {a:#x} and {b:#x}");
        }
    }
}
