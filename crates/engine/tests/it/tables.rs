//! Loads whose addresses are known to lie in a small range.

use fastrand::Rng;
use lanesmith_engine::FaultKind;
use lanesmith_ir::*;

use crate::harness::*;
use crate::random::pick;
use crate::tiers::seeds;

const ROUNDS: u32 = 5;
const ROUND: Reg = Reg::Scalar(0);

/// A number with no pattern from lane to lane.
fn scrambled(item: u32, round: u32) -> u32 {
    (item + 64 * round).wrapping_mul(0x9e37_79b1) >> 20
}

/// Sums the element that each round picks from a table of `entries`. Only the last round reaches its end.
fn sums(setup: &Setup, name: &str, access: Access, start: u32, entries: u32, mask: u64) -> Result<Vec<u32>, FaultKind> {
    let outcome = setup.agreed(name, &|at, b| match at {
        0 => (0..setup.input.len() as u32).step_by(32).for_each(|first| {
            let index = b.add(item(b), first);
            b.when(b.below(index, setup.input.len() as u32), || {
                b.store(word(Space::Shared), b.mul(index, 4), &b.load(word(Space::Global), element(b, INPUT, index)));
            });
        }),
        1 => {
            let round = b.read(ROUND);
            let any = b.shr(b.mul(b.add(item(b), b.mul(round, 64)), 0x9e37_79b1), 20);
            let index = b.op(
                Op::Int(IntOp::Min, Int::U32),
                &[b.and(any, entries.next_power_of_two() - 1), (entries - 1).into()],
            );
            let index = b.select(b.eq(round, ROUNDS - 1), index, b.shr(index, 1));
            let address = Wide { lo: b.add(b.mul(index, u32::from(access.bytes)), start), ..INPUT.into() };
            b.when(b.lane_bit(mask), || b.write(v(0), b.add(b.read(v(0)), b.load(access, address)[0])));
            b.write(ROUND, b.add(round, 1));
            b.guard(b.below(round, ROUNDS - 1));
            b.jump(1);
        }
        _ => finish(b, b.read(v(0))),
    });
    outcome.map_err(|fault| fault.kind)
}

#[test]
fn lookups_give_the_right_elements_and_fault_past_the_end() {
    for seed in seeds(200) {
        let rng = &mut Rng::with_seed(seed);
        let (lanes, bytes, any) = (pick(rng, &[32, 64]), pick(rng, &[1, 2, 4]), rng.u32(2..300));
        let (entries, start) = (pick(rng, &[any, any, 16, 64, 256]), pick(rng, &[0, 0, 4, 20, 64, 3]));
        let words = (start + entries * bytes).div_ceil(4).saturating_add_signed(pick(rng, &[0, 0, 1, 20, -1])).max(1);
        let input: Vec<u32> = (0..words).map(|_| rng.u32(..)).collect();
        let setup =
            Setup { lanes, divergence: Divergence::Mask, input, shared_bytes: 4 * words, ..Setup::group_of(lanes) };
        let (space, mask) = (pick(rng, &[Space::Global, Space::Shared]), pick(rng, &[!0, !0, 0x5a5a_0ff0_1234_fedc]));
        let memory: &[u8] = bytemuck::cast_slice(&setup.input);
        let looked_up = |item: u32, round: u32| {
            let index = (scrambled(item, round) % entries.next_power_of_two()).min(entries - 1);
            let index = if round == ROUNDS - 1 { index } else { index / 2 };
            let element = memory.get((start + index * bytes) as usize..)?.get(..bytes as usize)?;
            Some(element.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte)))
        };
        let sum = |item: u32| {
            let mut rounds = (0..ROUNDS).filter(|_| mask >> item & 1 == 1);
            rounds.try_fold(0, |sum: u32, round| Some(sum.wrapping_add(looked_up(item, round)?)))
        };
        let (name, access) = (format!("seed {seed}"), Access::new(space, bytes as u8, 1));
        let expected = (0..lanes).map(sum).collect::<Option<_>>().ok_or(FaultKind::OutOfBounds);
        assert_eq!(sums(&setup, &name, access, start, entries, mask), expected, "{name}");
    }
}
