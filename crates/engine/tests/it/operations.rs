//! Compiled operations against the lane library, on many operands at once.

use fastrand::Rng;
use lanesmith_engine::{Level, Options, Tier};
use lanesmith_ir::*;

use crate::harness::*;
use crate::random::{FUNCTIONS, any_half, any_op, any_word, pick};
use crate::tiers::seeds;

/// Compiles `formula` on columns of words, and compares each of its results with the interpreter's.
fn compare(name: &str, columns: &[Vec<u32>], formula: &(dyn Fn(&Builder, &[Value]) -> Args + Send + Sync)) {
    let rows = columns[0].len();
    let (grid, input) = ([rows as u32 / 64, 1, 1], columns.concat());
    let setup = Setup { grid, input, output_words: 2 * rows, ..Setup::group_of(64) };
    let code: Code = &|_, b| {
        let row = b.add(b.mul(b.builtin(Builtin::GroupId(0)), 64), item(b));
        let cell = |buffer, column: usize| element(b, buffer, b.add(row, (column * rows) as u32));
        let inputs: Vec<_> = (0..columns.len()).map(|at| b.load(word(Space::Global), cell(INPUT, at))[0]).collect();
        for (column, result) in formula(b, &inputs).into_iter().enumerate() {
            b.store(word(Space::Global), cell(OUTPUT, column), &[result]);
        }
        b.flow(Flow::Exit);
    };
    let Some(level) = Level::available().find(|level| level.has_avx2()) else { return };
    let expected = setup.run(&Options { tier: Tier::Interpreter, level, ..Options::default() }, code).unwrap();
    for options in every_way().filter(|options| options.tier == Tier::Compiled) {
        let got = setup.run(&options, code).unwrap();
        if let Some(at) = (got != expected).then(|| (0..got.len()).find(|&at| got[at] != expected[at])).flatten() {
            let operands: Vec<_> = columns.iter().map(|column| column[at % rows]).collect();
            panic!(
                "{name} on {operands:x?} gives {:#x}, not {:#x}, on {}",
                got[at],
                expected[at],
                options.level.name()
            );
        }
    }
}

fn columns(count: usize, rows: usize, mut word: impl FnMut() -> u32) -> Vec<Vec<u32>> {
    (0..count).map(|_| (0..rows).map(|_| word()).collect()).collect()
}

#[test]
fn operations_match_on_many_operands() {
    for seed in seeds(400) {
        let rng = &mut Rng::with_seed(seed);
        let op = any_op(rng);
        let operands = columns(op.inputs(), 1024, || any_word(rng));
        compare(&format!("seed {seed}, {op:?}"), &operands, &|b, inputs| b.op_words(op, inputs));
    }
}

/// A result stays in the host's form for the next operation, and its NaNs may not yet be the policy's.
#[test]
fn chains_of_float_operations_match() {
    use FloatOp::*;
    for seed in seeds(200) {
        let rng = &mut Rng::with_seed(seed);
        let format = pick(rng, &[Float::F16, Float::F16x2, Float::F32, Float::F64]);
        let words = Type::Float(format).words();
        let operands = columns(2 * words, 256, || any_word(rng));
        compare(&format!("seed {seed}"), &operands, &|b, inputs| {
            let (rng, mut values) = (&mut Rng::with_seed(!seed), inputs.to_vec());
            for _ in 0..4 {
                let nan = pick(rng, &[NanRule::Canonical, NanRule::Propagate]);
                let policy = Policy { flush_inputs: rng.bool(), flush_result: rng.bool(), nan, ..Policy::default() };
                let op = pick(rng, &[Add, Mul, Fma, Min, MaxOrNan, Sqrt]);
                let mut args = values[values.len() - words..].to_vec();
                args[words - 1] =
                    pick(rng, &[args[words - 1], b.xor(args[words - 1], 1 << 31), b.and(args[words - 1], !0 >> 1)]);
                (1..op.operands())
                    .for_each(|_| args.extend(values.chunks(words).nth(rng.usize(..values.len() / words)).unwrap()));
                values.extend(b.op_words(Op::Float(op, format, policy), &args));
            }
            values[values.len() - words..].into()
        });
    }
}

/// Traces choose a quicker conversion for an integer that they know to be small.
#[test]
fn integers_of_each_size_convert_as_the_lane_library_does() {
    let rng = &mut Rng::with_seed(1);
    let input: Vec<u32> = (0..256).map(|at| if at < 64 { !0 - at } else { rng.u32(..) }).collect();
    let setup = Setup { input: input.clone(), ..Setup::group_of(256) };
    for most in [1 << 24, (1 << 24) + 1, (1 << 31) - 1, 1 << 31, !0] {
        for (from, round) in [(Int::U32, Round::NearestEven), (Int::U32, Round::Up), (Int::S32, Round::Up)] {
            let op = Op::IntToFloat { from, to: Float::F32, round };
            let output = setup.agreed(&format!("{op:?} up to {most}"), &|_, b| {
                let loaded = b.load(word(Space::Global), element(b, INPUT, item(b)))[0];
                finish(b, b.op(op, &[b.int(IntOp::Min, Int::U32, loaded, most)]));
            });
            assert!(output.unwrap() == input.iter().map(|&word| op.eval(&[word.min(most)])[0]).collect::<Vec<_>>());
        }
    }
}

#[test]
fn a_multiply_add_of_halves_rounds_once() {
    let op = Op::Float(FloatOp::Fma, Float::F16x2, Policy::default());
    for seed in seeds(1) {
        let rng = &mut Rng::with_seed(seed);
        let mut operands = columns(3, 1 << 14, || any_half(rng) << 16 | any_half(rng));
        // Through a single, this would be 0x7820.
        (operands[0][0], operands[1][0], operands[2][0]) = (0xd17e, 0xe200, 0x0894);
        compare(&format!("seed {seed}"), &operands, &|b, inputs| b.op_words(op, inputs));
    }
}

/// One lane in doubt sends its wave the slow way, so those that lie near a tie or out of range get a wave each.
#[test]
fn reciprocal_roots_of_doubles_round_once() {
    let rng = &mut Rng::with_seed(1);
    let ordinary = (0..4096).map(|at| if at % 50 == 0 { 0 } else { rng.u64(500 << 52..1500 << 52) });
    // Found by a search: each root is within 2^-30 of a unit of a tie.
    let near_ties = [0x3fef_ffff_ffff_fffe, 0x3ff3_7780_66f4_b3af, 0x3ff4_f1e1_877d_0ab8, 0x3ff6_7e8a_0857_d1bb];
    let extremes = [1 << 63, 1, 3 << 52 | 12345, 2046 << 52 | 54321, 2047 << 52, 2047 << 52 | 1, 3000 << 52];
    let numbers: Vec<u64> =
        ordinary.chain(near_ties.into_iter().chain(extremes).flat_map(|number| [number; 64])).collect();
    let operands = [0, 32].map(|shift| numbers.iter().map(|number| (number >> shift) as u32).collect());
    for flush in [false, true] {
        let op = Op::Float(FloatOp::Rsqrt, Float::F64, Policy { flush_inputs: flush, ..Policy::default() });
        compare(&format!("{op:?}"), &operands, &|b, inputs| b.op_words(op, inputs));
    }
}

#[test]
fn long_integers_convert_both_ways() {
    let rng = &mut Rng::with_seed(1);
    let near_limits = [62, 63, 64].into_iter().flat_map(|power| [1.0, -1.0].map(|sign| sign * 2f64.powi(power)));
    let floats = near_limits.flat_map(|number| [number.next_down(), number, number.next_up()].map(f64::to_bits));
    let singles = floats.clone().map(|bits| u64::from((f64::from_bits(bits) as f32).to_bits() - (bits & 1) as u32));
    let any = std::iter::repeat_with(|| (rng.i64(..) >> rng.u32(..64) << rng.u32(..40)) as u64);
    let numbers: Vec<u64> = floats.chain(singles).chain(any).take(512).collect();
    let operands = [0, 32].map(|shift| numbers.iter().map(|number| (number >> shift) as u32).collect());
    for (int, float) in [Int::U64, Int::S64].into_iter().flat_map(|int| [(int, Float::F32), (int, Float::F64)]) {
        for round in [Round::NearestEven, Round::Up, Round::Down, Round::TowardZero] {
            for op in [
                Op::IntToFloat { from: int, to: float, round },
                Op::FloatToInt { from: float, to: int, round, flush: false },
            ] {
                compare(&format!("{op:?}"), &operands, &|b, inputs| b.op_words(op, &inputs[..op.inputs()]));
            }
        }
    }
}

fn compare_functions(singles: impl Iterator<Item = u32>) {
    let operands = [singles.collect()];
    for function in FUNCTIONS {
        let op = Op::Float(function, Float::F32, Policy::default());
        compare(&format!("{function:?}"), &operands, &|b, inputs| b.op_words(op, inputs));
    }
}

#[test]
fn functions_match_the_lane_library_on_a_spread_of_singles() {
    compare_functions((0..1u32 << 15).map(|step| step.wrapping_mul(0x0002_0003)));
}

#[test]
#[ignore = "takes about eight minutes with optimisation"]
fn functions_match_the_lane_library_on_every_single() {
    (0..1 << 12).for_each(|top| compare_functions((0..1 << 20).map(|rest| top << 20 | rest)));
}

#[test]
fn shuffles_reach_every_lane() {
    for (lanes, divergence) in [(32, Divergence::Lanes), (64, Divergence::Mask)] {
        let rng = &mut Rng::with_seed(lanes.into());
        let input: Vec<u32> = (0..1024).map(|_| rng.u32(..)).collect();
        let setup = Setup { lanes, divergence, input: input.clone(), ..Setup::group_of(1024) };
        let output = setup.agreed("shuffle", &|_, b| {
            let own = b.load(word(Space::Global), element(b, INPUT, item(b)))[0];
            finish(b, b.shuffle(own, own));
        });
        let expected =
            input.chunks(lanes as usize).flat_map(|wave| wave.iter().map(|&own| wave[(own % lanes) as usize]));
        assert_eq!(output.unwrap(), expected.collect::<Vec<_>>());
    }
}
