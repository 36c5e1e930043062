//! Integer and bit operations against 128-bit arithmetic.

use fastrand::Rng;
use lanesmith_lanes::{BitOp, Int, IntOp, Op};

use crate::inputs::{self, int_shape, ones};

pub fn extend(bits: u64, width: u32, signed: bool) -> i128 {
    let value = i128::from(bits & ones(width));
    if signed && value >> (width - 1) == 1 { value - (1 << width) } else { value }
}

pub fn range(width: u32, signed: bool) -> (i128, i128) {
    if signed { (-(1 << (width - 1)), (1 << (width - 1)) - 1) } else { (0, (1 << width) - 1) }
}

fn elementwise(int: Int, operands: &[u64], f: impl Fn(i128, i128) -> i128) -> u64 {
    let (width, signed) = int_shape(int);
    (0..32).step_by(width as usize).fold(0, |packed, shift| {
        let element = |index| extend(operands.get(index).unwrap_or(&0) >> shift, width, signed);
        packed | (f(element(0), element(1)) as u64 & ones(width)) << shift
    })
}

fn arithmetic(op: IntOp, int: Int, a: i128, b: i128) -> i128 {
    let (width, signed) = int_shape(int);
    let (least, greatest) = range(width, signed);
    let count = (b as u64 & ones(width.min(32))).min(64);
    match op {
        IntOp::Add => a + b,
        IntOp::Sub => a - b,
        IntOp::Mul => a.wrapping_mul(b),
        IntOp::MulHigh => a.wrapping_mul(b) >> width,
        IntOp::AddSat => (a + b).clamp(least, greatest),
        IntOp::SubSat => (a - b).clamp(least, greatest),
        IntOp::Min => a.min(b),
        IntOp::Max => a.max(b),
        IntOp::Abs => a.abs(),
        IntOp::Shl => a << count,
        IntOp::Shr => a >> count,
        IntOp::Div => a.checked_div(b).unwrap_or(-1),
        IntOp::Rem => a.checked_rem(b).unwrap_or(a),
    }
}

fn bits(op: BitOp, operands: &[u64]) -> u64 {
    let [a, b, c] = [0, 1, 2].map(|index| operands.get(index).copied().unwrap_or(0));
    let set = || (0..32).filter(|bit| a >> bit & 1 == 1);
    let pick = |selector: u8| match (selector, (b << 32 | a).to_le_bytes()) {
        (0..8, bytes) => bytes[usize::from(selector)],
        (8..16, bytes) => (bytes[usize::from(selector - 8)] as i8 >> 7) as u8,
        _ => 0,
    };
    match op {
        BitOp::And => a & b,
        BitOp::Or => a | b,
        BitOp::Xor => a ^ b,
        BitOp::Select => [c, b][(a >> 31) as usize],
        BitOp::FunnelRight => (b << 32 | a) >> (c % 32) & ones(32),
        BitOp::Permute => u32::from_le_bytes((c as u32).to_le_bytes().map(pick)).into(),
        BitOp::CountOnes => set().count() as u64,
        BitOp::LeadingZeros => set().next_back().map_or(32, |bit| 31 - bit),
        BitOp::TrailingZeros => set().next().unwrap_or(32),
        BitOp::Reverse => set().map(|bit| 1 << (31 - bit)).sum(),
    }
}

fn model(op: Op, operands: &[u64]) -> Option<u64> {
    Some(match op {
        Op::Bit(op) => bits(op, operands),
        Op::Int(op, int) => elementwise(int, operands, |a, b| arithmetic(op, int, a, b)),
        Op::Compare(relation, int) => {
            let holds = |a: i128, b: i128| relation.0 >> (a.cmp(&b) as i8 + 1) & 1;
            elementwise(int, operands, |a, b| -i128::from(holds(a, b))) & ones(32)
        }
        Op::Dot4 { a_signed, b_signed } => {
            let product = |shift| extend(operands[0] >> shift, 8, a_signed) * extend(operands[1] >> shift, 8, b_signed);
            [0, 8, 16, 24].map(product).iter().sum::<i128>() as u64 & ones(32)
        }
        _ => return None,
    })
}

#[test]
fn every_operation_equals_the_wide_model() {
    let mut rng = Rng::with_seed(5);
    for op in inputs::ops(&[]) {
        for _ in 0..inputs::repeats(500) {
            let operands = inputs::operands(&mut rng, op);
            let Some(expected) = model(op, &operands) else { break };
            assert_eq!(inputs::eval(op, &operands), expected, "{op:?} of {operands:#x?}");
        }
    }
}

#[test]
fn quotients_next_to_an_integer() {
    let mut rng = Rng::with_seed(6);
    for _ in 0..inputs::repeats(5000) {
        let b = (rng.u32(..) >> rng.u32(..32)).max(1);
        let multiple = rng.u32(..) / b * b;
        for a in [multiple.wrapping_sub(1), multiple, multiple.wrapping_add(1)] {
            assert_eq!(Op::Int(IntOp::Div, Int::U32).eval(&[a, b])[0], a / b, "{a} / {b}");
        }
    }
}
