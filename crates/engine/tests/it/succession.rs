//! Seeded kernels whose waves run one after another, and whose lanes exit in many places.

use fastrand::Rng;
use lanesmith_engine::FaultKind;
use lanesmith_ir::*;

use crate::harness::*;
use crate::random::pick;
use crate::tiers::seeds;

const GRID: [u32; 3] = [37, 2, 1];
const SUM: Reg = Reg::Vector(0);
const COUNTER: Reg = Reg::Scalar(0);

fn setup(rng: &mut Rng) -> Setup {
    let (lanes, by_lane) = pick(rng, &[(32, true), (32, true), (32, false), (64, false)]);
    let block = pick(rng, &[[64, 1, 1], [192, 1, 1], [64, 3, 1], [16, 12, 1], [4, 2, 24], [128, 1, 2], [8, 16, 2]]);
    let output_words = 1 + block.iter().chain(&GRID).product::<u32>() as usize;
    let divergence = if by_lane { Divergence::Lanes } else { Divergence::Mask };
    Setup { lanes, divergence, grid: GRID, block, output_words, ..Setup::group_of(1) }
}

/// The work-item's number in the launch, from 1 up.
fn number(b: &Builder, setup: &Setup) -> Value {
    let groups = (0..2).rev().map(|axis| (Builtin::GroupId(axis), GRID[axis as usize]));
    let items = (0..3).rev().map(|axis| (Builtin::LocalId(axis), setup.block[axis as usize]));
    b.add(groups.chain(items).fold(Value::ZERO, |sum, (id, size)| b.add(b.mul(sum, size), b.builtin(id))), 1)
}

fn store_sum(b: &Builder, setup: &Setup) {
    b.store(word(Space::Global), element(b, OUTPUT, number(b, setup)), &[b.or(b.read(SUM), 1)]);
}

/// The sum depends on which lanes run together, which have exited, and the order of all that has run before.
fn work(b: &Builder, rng: &mut Rng, setup: &Setup) {
    let term = match rng.u8(..5) {
        0 => b.atomic(
            word(Space::Global),
            Wide::from(OUTPUT),
            AtomicOp::Apply(Op::Int(IntOp::Add, Int::U32)),
            &[1.into()],
        )[0],
        1 if setup.divergence == Divergence::Lanes => b.builtin(Builtin::LiveLanes),
        2 => b.builtin(Builtin::WaveId),
        _ => b.read(v(rng.u32(1..4))),
    };
    let terms = [term, number(b, setup), b.active_mask().lo];
    b.write(SUM, b.mul(terms.into_iter().fold(b.read(SUM), |sum, term| b.add(sum, term)), 0x9e37_79b9));
    // These cost nothing to make, so a side exit may owe them.
    b.write(v(rng.u32(1..4)), if rng.bool() { rng.u32(..).into() } else { b.mul(number(b, setup), rng.u32(..9)) });
}

fn condition(b: &Builder, rng: &mut Rng, setup: &Setup) -> Value {
    let holds = b.below(b.read(SUM), pick(rng, &[1 << 25, 1 << 30, 1 << 31, !0 << 25]));
    if setup.divergence == Divergence::Lanes && rng.u8(..4) > 0 { holds } else { b.push(Inst::FirstLane(holds)) }
}

#[test]
fn waves_and_lanes_run_in_the_same_order_on_every_tier() {
    for seed in seeds(24) {
        let rng = &mut Rng::with_seed(seed);
        let (setup, length) = (setup(rng), rng.u64(1..16));
        let output = setup.agreed(&format!("seed {seed}"), &|at, b| {
            let rng = &mut Rng::with_seed(seed << 8 | at);
            work(b, rng, &setup);
            let kind = if at == length { 0 } else { rng.u8(..8) };
            if kind >= 6 {
                return;
            }
            if kind > 0 {
                b.guard(condition(b, rng, &setup));
            }
            match kind {
                ..3 => {
                    store_sum(b, &setup);
                    b.flow(Flow::Exit);
                }
                3 => b.jump(length.min(at + 2)),
                _ => b.jump(rng.u64(at + 1..=length)),
            }
        });
        assert!(!output.unwrap()[1..].contains(&0), "seed {seed} has left a work-item out");
    }
}

#[test]
fn lanes_that_pass_an_exit_join_those_that_jumped_over_it() {
    let setup = Setup { grid: GRID, output_words: 1 + 32 * 74, ..Setup::group_of(32) };
    let output = setup.agreed("over an exit", &|at, b| {
        if at < 2 {
            b.guard(b.eq(b.and(item(b), 3), at as u32));
            return if at == 0 { b.jump(2) } else { b.flow(Flow::Exit) };
        }
        b.write(SUM, b.active_mask().lo);
        store_sum(b, &setup);
        b.flow(Flow::Exit);
    });
    assert_eq!(output.unwrap()[1..], [0xdddd_dddd, 0, 0xdddd_dddd, 0xdddd_dddd].repeat(8 * 74));
}

#[test]
fn a_fault_names_the_wave_that_compiled_code_has_come_to() {
    for seed in seeds(12) {
        let rng = &mut Rng::with_seed(seed);
        let setup = setup(rng);
        let (size, guilty) = (setup.block.iter().product::<u32>(), rng.u32(..setup.output_words as u32 - 1));
        let outcome = setup.agreed(&format!("seed {seed}"), &|_, b| {
            let index = b.or(number(b, &setup), b.and(b.eq(number(b, &setup), guilty + 1), 1 << 20));
            b.store(word(Space::Global), element(b, OUTPUT, index), &[index]);
            b.flow(Flow::Exit);
        });
        let (fault, group, item) = (outcome.unwrap_err(), guilty / size, guilty % size);
        let expected = (FaultKind::OutOfBounds, [group % GRID[0], group / GRID[0], 0], item / setup.lanes);
        assert_eq!((fault.kind, fault.group, fault.wave), expected, "seed {seed}");
    }
}

fn jump_out_of_sight(b: &Builder, to: u32) {
    let address = b.add(b.shr(b.builtin(Builtin::GroupId(0)), 9), to).into();
    b.flow(Flow::Jump(Target::Computed { address, state: Value::ZERO }, JumpKind::Plain));
}

#[test]
fn a_barrier_remembers_a_wave_that_arrived_and_finished() {
    let output = Setup::group_of(64).agreed("arrival", &|at, b| match at {
        0 => jump_out_of_sight(b, 1),
        1 | 2 => {
            b.guard(b.eq(b.builtin(Builtin::WaveId), at as u32 - 1));
            b.flow(Flow::Barrier(Barrier { expected: 64.into(), waits: at == 2, same_place: false, ..Barrier::GROUP }));
        }
        _ => finish(b, item(b)),
    });
    assert_eq!(output.unwrap(), (0..64).collect::<Vec<_>>());
}

/// The barrier comes into sight only by a computed jump, and counts neither the waves nor the lanes that have exited.
#[test]
fn waves_may_turn_out_to_wait_for_each_other() {
    for seed in seeds(12) {
        let rng = &mut Rng::with_seed(seed);
        let (setup, limit) = (setup(rng), rng.u32(1 << 30..3 << 30));
        let output = setup.agreed_on_threads(&format!("seed {seed}"), &|at, b| match at {
            0 => {
                b.write(SUM, b.mul(number(b, &setup), 0x9e37_79b9));
                store_sum(b, &setup);
                let leaves = b.below(b.read(SUM), limit);
                let is_early = b.below(b.builtin(Builtin::WaveId), b.and(b.builtin(Builtin::GroupId(0)), 7));
                b.guard(if setup.divergence == Divergence::Lanes { b.or(leaves, is_early) } else { is_early });
                b.flow(Flow::Exit);
            }
            1 => jump_out_of_sight(b, 2),
            2 => b.flow(Flow::Barrier(Barrier::GROUP)),
            _ => {
                b.write(SUM, 2);
                store_sum(b, &setup);
                b.flow(Flow::Exit);
            }
        });
        assert!(output.contains(&3) && !output[1..].contains(&0), "seed {seed}");
    }
}

#[test]
fn a_wave_that_outlasts_its_turn_is_finished_later() {
    for seed in seeds(4) {
        let setup = setup(&mut Rng::with_seed(seed));
        let output = setup.agreed_on_threads(&format!("seed {seed}"), &|at, b| match at {
            0 => {
                let is_long = b.eq(b.add(b.mul(b.builtin(Builtin::WaveId), 8), 20), b.builtin(Builtin::GroupId(0)));
                b.write(COUNTER, b.select(is_long, 1500, 1));
            }
            1 => {
                b.write(SUM, b.add(b.read(SUM), 2));
                b.write(COUNTER, b.sub(b.read(COUNTER), 1));
                b.guard(b.ne(b.read(COUNTER), 0));
                b.jump(1);
            }
            _ => {
                store_sum(b, &setup);
                b.flow(Flow::Exit);
            }
        });
        assert!(output.contains(&3001) && output[1..].iter().all(|word| [3, 3001].contains(word)), "seed {seed}");
    }
}
