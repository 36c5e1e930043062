//! Arithmetic on lane numbers and local ids, which the optimiser does on scalars, and partly by guessing.

use fastrand::Rng;
use lanesmith_ir::*;

use crate::harness::*;
use crate::random::pick;
use crate::tiers::seeds;

const ROUNDS: u32 = 3;
const ROUND: Reg = Reg::Scalar(0);
const OFFSET: Reg = Reg::Scalar(1);
/// The registers before this one hold ramps.
const SUM: u32 = 4;

fn constant(rng: &mut Rng) -> u32 {
    let (bit, near) = (1u32 << rng.u32(..32), rng.u32(..70));
    let edge = pick(rng, &[0, 0, bit, 1 << 30, 1 << 31]);
    pick(rng, &[near, bit, bit - 1, bit.wrapping_neg(), edge.wrapping_sub(near), edge + near, bit | bit >> 3])
}

fn ramp(rng: &mut Rng, b: &Builder, depth: u32) -> Value {
    if depth == 0 {
        return match rng.u8(..8) {
            0 => b.builtin(Builtin::LaneId),
            1..4 => b.builtin(Builtin::LocalId(rng.u8(..3))),
            4 => b.shl(b.builtin(Builtin::GroupId(0)), rng.u32(..32)),
            5 => b.read(pick(rng, &[ROUND, OFFSET])),
            _ => b.read(v(rng.u32(..SUM))),
        };
    }
    let (a, word, count) = (ramp(rng, b, depth - 1), constant(rng), pick(rng, &[1, 2, 3, 4, 5, 12, 24, 28, 30, 31]));
    match rng.u8(..14) {
        0 | 1 => b.add(a, ramp(rng, b, depth - 1)),
        2 if rng.bool() => b.add(b.not(a), ramp(rng, b, depth - 1)),
        2 => b.sub(a, ramp(rng, b, depth - 1)),
        3 | 4 => b.add(a, word),
        5 => b.mul(a, word),
        6 => b.shl(a, count),
        7 => b.shr(a, count),
        8 => b.sar(a, count),
        9 => b.and(a, word),
        10 => b.or(a, word),
        11 => b.xor(a, word),
        12 => b.compare(Relation(rng.u8(1..7)), pick(rng, &[Int::U32, Int::S32]), a, word),
        _ => {
            let addend = if rng.bool() { word.into() } else { b.read(ROUND) };
            let (x, y) = if rng.bool() { (a, addend) } else { (addend, a) };
            b.add_wide(x, b.mul_full(y, 4, rng.bool())).hi
        }
    }
}

#[test]
fn ramps_give_the_same_results_on_every_tier() {
    for seed in seeds(300) {
        let rng = &mut Rng::with_seed(seed);
        let lanes = pick(rng, &[32, 64]);
        let block = pick(rng, &[[128, 1, 1], [100, 1, 1], [16, 8, 1], [4, 2, 16], [8, 8, 2], [64, 2, 1], [16, 3, 2]]);
        let setup = Setup { lanes, divergence: Divergence::Mask, grid: [3, 1, 1], block, ..Setup::group_of(384) };
        let output = setup.agreed(&format!("seed {seed}"), &|at, b| {
            let rng = &mut Rng::with_seed(seed << 8 | at);
            match at {
                ..8 => {
                    let depth = rng.u32(1..5);
                    let offset = b.add(b.read(OFFSET), constant(rng));
                    b.write(OFFSET, offset);
                    let high = b.shr(b.add(b.builtin(Builtin::LaneId), offset), pick(rng, &[30, 32, 32]));
                    let value = b.add(ramp(rng, b, depth), high);
                    b.write(v(rng.u32(..SUM)), value);
                    b.write(v(SUM), b.add(b.mul(b.read(v(SUM)), 0x0101_0123), value));
                }
                8 => {
                    b.write(ROUND, b.add(b.read(ROUND), 1));
                    b.guard(b.below(b.read(ROUND), ROUNDS));
                    b.jump(3);
                }
                _ => {
                    let first =
                        b.add(b.mul(b.builtin(Builtin::GroupId(0)), 128), b.mul(b.builtin(Builtin::WaveId), lanes));
                    let place = element(b, OUTPUT, b.add(first, b.builtin(Builtin::LaneId)));
                    b.store(word(Space::Global), place, &[b.or(b.read(v(SUM)), 1)]);
                    b.flow(Flow::Exit);
                }
            }
        });
        assert_eq!(output.unwrap()[0] & 1, 1);
    }
}

#[test]
fn a_ramp_keeps_its_base_at_an_exit_before_it_steps() {
    let (pointer, stepped, round) = (v(0), v(1), Reg::Scalar(0));
    let code: Code = &|at, b| match at {
        0 => b.write(pointer, item(b)),
        1 => {
            b.write(stepped, b.add(b.read(pointer), 100));
            b.write(round, b.add(b.read(round), 1));
            b.guard(b.eq(b.read(round), 5));
            b.jump(3);
        }
        2 => {
            b.write(pointer, b.read(stepped));
            b.jump(1);
        }
        _ => finish(b, b.read(pointer)),
    };
    assert_eq!(Setup::group_of(32).agreed("step", code).unwrap(), (400..432).collect::<Vec<_>>());
}
