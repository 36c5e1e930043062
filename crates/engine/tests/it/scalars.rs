//! Seeded loops that are dense in scalar work, masks and the accesses that depend on them.

use fastrand::Rng;
use lanesmith_ir::*;

use crate::harness::*;
use crate::random::pick;
use crate::tiers::seeds;

const LENGTH: u64 = 24;
const ROUNDS: u32 = 6;
/// The scalars before this one are mixed.
const ROUND: u32 = 6;
const SUM: Reg = Reg::Vector(0);
const LAST: Reg = Reg::Vector(1);

fn scalar(rng: &mut Rng) -> Reg {
    Reg::Scalar(rng.u32(..ROUND))
}

fn combine(rng: &mut Rng, b: &Builder, x: Wide, y: Wide) -> Wide {
    let op = Op::Bit(pick(rng, &[BitOp::And, BitOp::Or, BitOp::Xor]));
    Wide { lo: b.op(op, &[x.lo, y.lo]), hi: b.op(op, &[x.hi, y.hi]) }
}

fn mask(rng: &mut Rng, b: &Builder, depth: u32) -> Wide {
    match rng.u8(..if depth == 0 { 4 } else { 9 }) {
        0 => b.active_mask(),
        1 => b.read_wide(Reg::Scalar(rng.u32(..ROUND - 1))),
        2 | 3 => b.ballot(b.below(b.mul(b.read(SUM), rng.u32(..) | 1), 0xc000_0000)),
        _ => {
            let [x, y] = [(); 2].map(|()| mask(rng, b, depth - 1));
            combine(rng, b, x, y)
        }
    }
}

/// Now and then it is in the other buffer, so that an access leaves its window.
fn address(rng: &mut Rng, b: &Builder, step: Value) -> Wide {
    let (word, reach) = (b.read(scalar(rng)), pick(rng, &[0, 0, 1]));
    Wide { lo: b.mul(b.add(b.and(word, 63), step), 4), hi: b.add(b.and(word, reach), 1) }
}

/// Floats and integers in turn, with results on the way that later instructions read too.
fn float_chain(rng: &mut Rng, b: &Builder, x: Value, y: Value) -> Value {
    (0..rng.u8(1..6)).fold(x, |word, _| {
        let round = pick(rng, &[Round::NearestEven, Round::NearestEven, Round::Up, Round::TowardZero]);
        let float = |op, format| Op::Float(op, format, Policy { round, nan: NanRule::Canonical, ..Policy::default() });
        let result = match rng.u8(..7) {
            0 => b.op(Op::IntToFloat { from: pick(rng, &[Int::U32, Int::S32]), to: Float::F32, round }, &[word]),
            1 => b.op(Op::FloatToInt { from: Float::F32, to: Int::S32, round, flush: true }, &[word]),
            2 => b.op(float(FloatOp::Mul, Float::F32), &[word, y]),
            3 => b.op(float(FloatOp::Fma, Float::F32), &[x, word, y]),
            4 => {
                b.op_words(float(FloatOp::Add, Float::F64), &[word, x, y, word]).into_iter().fold(y, |a, c| b.xor(a, c))
            }
            5 => b.op(float(FloatOp::Tanh, Float::F32), &[word]),
            _ => b.add(word, b.shr(y, 9)),
        };
        if rng.u8(..4) == 0 {
            b.write(scalar(rng), result);
        }
        result
    })
}

fn instruction(rng: &mut Rng, b: &Builder, lanes: u32) {
    let (to, x, y) = (scalar(rng), b.read(scalar(rng)), b.read(scalar(rng)));
    let mix = |value: Value| {
        b.write(SUM, b.add(b.mul(b.read(SUM), 0x0101_0123), b.add(value, b.read(LAST))));
        b.write(LAST, b.add(y, item(b)));
    };
    match rng.u8(..18) {
        0 => b.write(to, rng.u32(..)),
        1 => b.write(to, x),
        2..5 => b.write(to, b.add(b.mul(x, 0x9e37_79b1), y)),
        5 => b.write(to, b.load(Access { for_wave: true, ..word(Space::Global) }, address(rng, b, Value::ZERO))[0]),
        6 | 7 => mix(b.load(word(Space::Global), address(rng, b, item(b)))[0]),
        8 => mix(b.load(word(Space::Global), address(rng, b, b.shr(b.read(SUM), 26)))[0]),
        9 => b.write_wide(Reg::Scalar(rng.u32(..ROUND - 1)), mask(rng, b, 3)),
        10 => {
            let Wide { lo, hi } = mask(rng, b, 2);
            b.flow(Flow::SetMask(Wide { lo, hi: if lanes == 64 { hi } else { Value::ZERO } }));
        }
        11 => mix((0..4).fold(x, |sum, _| b.add(sum, b.load(word(Space::Global), address(rng, b, item(b)))[0]))),
        12 => {
            let [first, second] = [x, y].map(|index| element(b, INPUT, b.add(b.and(index, 63), item(b))));
            let first = b.load(word(Space::Global), first)[0];
            let offset = b.load(
                Access { for_wave: true, ..Access::new(Space::Global, 1, 1) },
                Wide { lo: b.and(x, 255), hi: 1.into() },
            )[0];
            let chased = b.load(Access::new(Space::Global, 1, 1), Wide { lo: b.add(offset, item(b)), hi: 1.into() })[0];
            mix(b.add(b.add(first, chased), b.load(word(Space::Global), second)[0]));
        }
        13 => {
            let (chosen, place) =
                (b.lane_bit(mask(rng, b, 2)), element(b, OUTPUT, b.add(b.and(b.mul(item(b), 37), 63), 64)));
            b.when(chosen, || b.store(word(Space::Global), place, &[b.read(SUM)]));
        }
        14..17 => b.write(to, b.add(float_chain(rng, b, x, y), x)),
        _ => mix(x),
    }
}

#[test]
fn scalar_work_gives_the_same_results_on_every_tier() {
    for seed in seeds(100) {
        let rng = &mut Rng::with_seed(seed);
        let (lanes, input) = (pick(rng, &[32, 64]), (0..128).map(|_| rng.u32(..)).collect());
        let setup = Setup { lanes, divergence: Divergence::Mask, input, output_words: 128, ..Setup::group_of(lanes) };
        let (first_mask, all) = (pick(rng, &[!0, !4]), !0 >> (64 - lanes));
        let output = setup.agreed(&format!("seed {seed}"), &|at, b| match at.checked_sub(LENGTH) {
            None if at == 0 => b.write(SUM, b.load(word(Space::Global), element(b, INPUT, item(b)))[0]),
            None => instruction(&mut Rng::with_seed(seed << 8 | at), b, lanes),
            Some(0) => b.flow(Flow::SetMask((first_mask & all).into())),
            Some(1) => {
                let round = b.add(b.read(Reg::Scalar(ROUND)), 1);
                b.write(Reg::Scalar(ROUND), round);
                b.guard(b.below(round, ROUNDS));
                b.jump(1);
            }
            Some(_) => {
                let sum = (0..ROUND).fold(b.read(SUM), |sum, at| b.add(b.mul(sum, 31), b.read(Reg::Scalar(at))));
                finish(b, sum);
            }
        });
        assert!(output.unwrap().iter().any(|&word| word != 0), "seed {seed} stored nothing");
    }
}
