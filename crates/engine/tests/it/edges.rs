//! Traces guess that a wave is not at the grid's edge. The waves that are must get the right results too.

use fastrand::Rng;
use lanesmith_ir::*;

use crate::harness::*;
use crate::random::pick;
use crate::tiers::seeds;

#[test]
fn tests_of_bounds_hold_in_every_wave() {
    for seed in seeds(100) {
        let rng = &mut Rng::with_seed(seed);
        let (lanes, divergence) = pick(rng, &[(32, Divergence::Lanes), (32, Divergence::Mask), (64, Divergence::Mask)]);
        let (items, groups) = (pick(rng, &[64, 64, 96, 80]), rng.u32(36..48));
        let (count, descends, first) = (items * groups, rng.bool(), pick(rng, &[0, 0, 5, 0x7fff_f800]));
        let near = |rng: &mut Rng| pick(rng, &[0, 0, 1, 31, 32, 63, 64, 64, 70]);
        let tests: Vec<_> = (0..2)
            .map(|_| {
                let bound = first + if rng.bool() { near(rng) } else { count - 1 - near(rng) };
                (Op::Compare(Relation(rng.u8(1..7)), pick(rng, &[Int::U32, Int::S32])), bound, rng.bool())
            })
            .collect();
        let setup =
            Setup { lanes, divergence, grid: [groups, 1, 1], output_words: count as usize, ..Setup::group_of(items) };
        let output = setup.agreed(&format!("seed {seed}"), &|_, b| {
            let own = b.add(b.mul(b.builtin(Builtin::GroupId(0)), items), item(b));
            let index = if descends { b.sub(first + count - 1, own) } else { b.add(own, first) };
            let outcomes = tests.iter().fold(Value::ZERO, |bits, &(op, bound, is_first)| {
                let operands = if is_first { [bound.into(), index] } else { [index, bound.into()] };
                b.sub(b.shl(bits, 1), b.op(op, &operands))
            });
            b.store(word(Space::Global), element(b, OUTPUT, own), &[outcomes]);
            b.flow(Flow::Exit);
        });
        let outcomes = |own: u32| {
            let index = first + if descends { count - 1 - own } else { own };
            tests.iter().fold(0, |bits, &(op, bound, is_first)| {
                bits << 1 | op.eval(&if is_first { [bound, index] } else { [index, bound] })[0] & 1
            })
        };
        assert!(output.unwrap() == (0..count).map(outcomes).collect::<Vec<_>>(), "seed {seed}");
    }
}
