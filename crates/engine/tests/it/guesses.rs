//! A guess may be true only where its condition holds in every lane that takes part.

use lanesmith_engine::{Options, Tier};
use lanesmith_ir::*;

use crate::harness::*;

const ROUNDS: u32 = 6;
const ROUND: Reg = Reg::Scalar(0);

/// Adds the lesser of a number and 1000 to a sum, and guesses that it is the number.
fn add_capped(b: &Builder) {
    let number = b.read(v(1));
    let is_small = b.below(number, 1000);
    let is_large = b.and(b.not(b.guess(is_small)), b.not(is_small));
    b.write(v(0), b.add(b.read(v(0)), b.select(is_large, 1000, number)));
}

/// One lane's number is large in one round. The first guess is made by the lanes of a `mask`, and the second by all.
#[test]
fn a_guess_that_fails_changes_no_result() {
    let masks = [!0, 0xffff_0000_ffff_0000u64, 0x5555_5555_5555_5555];
    for (lanes, mask) in [32, 64].into_iter().flat_map(|lanes| masks.map(|mask| (lanes, mask))) {
        for (odd_lane, odd_round) in [(0, 0), (1, 4), (lanes - 1, 4), (0, ROUNDS)] {
            let setup = Setup { lanes, divergence: Divergence::Mask, ..Setup::group_of(lanes) };
            let output = setup.agreed(&format!("{mask:#x}, lane {odd_lane}, round {odd_round}"), &|at, b| match at {
                0 => b.flow(Flow::SetMask(0xffff_ffff_ffff_fffd_u64.into())),
                1 => {
                    let is_odd = b.and(b.eq(item(b), odd_lane), b.eq(b.read(ROUND), odd_round));
                    b.push(Inst::WriteEvery(v(1), b.select(is_odd, 5000, b.add(item(b), b.read(ROUND)))));
                }
                2 => b.flow(Flow::SetMask((mask & !2).into())),
                3 | 5 => add_capped(b),
                4 => b.flow(Flow::SetMask((!4u64).into())),
                6 => {
                    let round = b.add(b.read(ROUND), 1);
                    b.write(ROUND, round);
                    b.guard(b.below(round, ROUNDS));
                    b.jump(1);
                }
                7 => b.flow(Flow::SetMask(u64::MAX.into())),
                _ => finish(b, b.read(v(0))),
            });
            let number = |lane, round| if (lane, round) == (odd_lane, odd_round) { 1000 } else { lane + round };
            let times = |lane: u32| ((mask & !2) >> lane & 1) as u32 + u32::from(lane != 2);
            let sum = |lane| times(lane) * (0..ROUNDS).map(|round| number(lane, round)).sum::<u32>();
            assert_eq!(output.unwrap(), (0..lanes).map(sum).collect::<Vec<_>>());
        }
    }
}

#[test]
fn traces_take_a_guess_that_holds_and_the_stepper_never_does() {
    let setup = Setup { input: (0..64).collect(), ..Setup::group_of(64) };
    let guessed = |tier| {
        setup.run(&Options { tier, ..Options::default() }, &|at, b| match at {
            0 => b.write(v(0), b.load(word(Space::Global), element(b, INPUT, item(b)))[0]),
            _ => finish(b, b.guess(b.below(b.read(v(0)), 63))),
        })
    };
    assert_eq!(guessed(Tier::Compiled).unwrap(), [[!0; 32], [0; 32]].concat());
    assert_eq!(guessed(Tier::Stepper).unwrap(), [0; 64]);
}
