//! Seeded straight code whose branches are predicates, in waves of which all, some or none of the lanes pass.

use fastrand::Rng;
use lanesmith_ir::*;

use crate::harness::*;
use crate::random::pick;
use crate::tiers::seeds;

const GROUPS: u32 = 40;
const LENGTH: u64 = 40;
const SUM: Reg = Reg::Vector(0);
const PREDICATES: [Reg; 3] = [Reg::Vector(1), Reg::Vector(2), Reg::Scalar(0)];
/// It is often written and then read under one guard.
const LOADED: Reg = Reg::Vector(3);
const COUNT: Reg = Reg::Scalar(1);

fn own_word(b: &Builder) -> Wide {
    element(b, OUTPUT, b.add(b.mul(b.builtin(Builtin::GroupId(0)), 96), item(b)))
}

fn set_predicate(rng: &mut Rng, b: &Builder) {
    let holds = match rng.u8(..3) {
        0 => b.below(item(b), pick(rng, &[1, 16, 32, 40, 64])),
        1 => b.below(b.and(b.builtin(Builtin::GroupId(0)), 3), 2),
        _ => b.below(b.read(SUM), pick(rng, &[1 << 26, 1 << 31])),
    };
    b.write(pick(rng, &PREDICATES), holds);
}

/// Neighbouring instructions tend to have the same guard.
fn instruction(seed: u64, at: u64, b: &Builder) {
    let (stretch, rng) = (&mut Rng::with_seed(seed << 16 | (at / 6)), &mut Rng::with_seed(seed << 16 | 1 << 8 | at));
    if at.is_multiple_of(6) {
        return if rng.u8(..4) == 0 { b.flow(Flow::Barrier(Barrier::GROUP)) } else { set_predicate(rng, b) };
    }
    let predicate = b.read(pick(stretch, &PREDICATES));
    b.guard(if stretch.bool() { predicate } else { b.not(predicate) });
    let mix = |value: Value| b.write(SUM, b.add(b.mul(b.read(SUM), 0x9e37_79b1), b.add(value, item(b))));
    match rng.u8(..24) {
        0..6 => b.write(LOADED, b.load(word(Space::Global), own_word(b))[0]),
        6..11 => mix(b.read(LOADED)),
        11..16 => b.store(word(Space::Global), own_word(b), &[b.add(b.read(SUM), b.add(b.read(COUNT), at as u32))]),
        16 | 17 => b.flow(Flow::Exit),
        18 => set_predicate(rng, b),
        19 => b.write(COUNT, b.add(b.read(COUNT), 1)),
        20 => mix(b.builtin(Builtin::LiveLanes)),
        21 => _ = b.push(Inst::WriteEvery(SUM, b.add(b.builtin(Builtin::LaneId), at as u32))),
        22 => {
            // What a lane holds once it has left is not defined.
            let partner = b.xor(b.builtin(Builtin::LaneId), 1);
            let is_there = b.and(b.shr(b.builtin(Builtin::LiveLanes), partner), 1);
            mix(b.mul(b.shuffle(b.read(pick(rng, &[SUM, LOADED])), partner), is_there));
        }
        _ => mix(b.active_mask().lo),
    }
}

#[test]
fn predicated_code_gives_the_same_results_on_every_tier() {
    for seed in seeds(60) {
        let items = pick(&mut Rng::with_seed(seed), &[32, 90, 96]);
        let setup = Setup { grid: [GROUPS, 1, 1], output_words: 96 * GROUPS as usize, ..Setup::group_of(items) };
        let output = setup.agreed(&format!("seed {seed}"), &|at, b| match at {
            0 => b.store(word(Space::Global), own_word(b), &[b.add(item(b), 1)]),
            1..LENGTH => instruction(seed, at, b),
            LENGTH => b.store(word(Space::Global), own_word(b), &[b.add(b.read(SUM), b.add(b.read(COUNT), 1))]),
            _ => b.flow(Flow::Exit),
        });
        assert!(output.unwrap().iter().any(|&word| word != 0), "seed {seed} stored nothing");
    }
}

/// Checks each work-item's word, in enough groups for compiled code to start some by itself.
fn check(name: &str, code: Code, expected: impl Fn(u32) -> u32) {
    let setup = Setup { grid: [GROUPS, 1, 1], output_words: 96 * GROUPS as usize, ..Setup::group_of(96) };
    assert_eq!(setup.agreed(name, code).unwrap(), (0..96 * GROUPS).map(|at| expected(at % 96)).collect::<Vec<_>>());
}

#[test]
fn what_follows_a_guarded_exit_sees_only_the_lanes_that_stay() {
    for counts_live in [false, true] {
        let code = |at, b: &Builder| match at {
            0 | 2 => {
                b.guard(b.not(b.below(item(b), if at == 0 { 37 } else { 3 })));
                b.flow(Flow::Exit);
            }
            1 | 3 => {
                let lanes = if counts_live { b.builtin(Builtin::LiveLanes) } else { b.active_mask().lo };
                b.store(word(Space::Global), own_word(b), &[lanes]);
            }
            _ => b.flow(Flow::Exit),
        };
        check("tail", &code, |item| match item {
            0..3 => 7,
            3..32 => !0,
            32..37 => 31,
            _ => 0,
        });
    }
}

#[test]
fn a_guarded_write_hides_the_old_value_only_while_its_guard_stays_the_same() {
    let code = |at, b: &Builder| {
        if at == 3 || at == 5 {
            b.guard(b.read(PREDICATES[0]));
        }
        match at {
            0 => b.write(LOADED, b.add(item(b), 100)),
            1 => b.flow(Flow::Barrier(Barrier::GROUP)),
            2 | 4 => b.write(PREDICATES[0], b.below(item(b), 4 * at as u32)),
            3 => b.write(LOADED, 1),
            5 => b.store(word(Space::Global), own_word(b), &[b.read(LOADED)]),
            _ => b.flow(Flow::Exit),
        }
    };
    check("changed guard", &code, |item| match item {
        0..8 => 1,
        8..16 => item + 100,
        _ => 0,
    });
}
