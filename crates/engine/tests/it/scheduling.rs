//! Barriers, divergence, and launches that do not end by themselves.

use std::num::NonZeroUsize;

use lanesmith_engine::{FaultKind, Options};
use lanesmith_ir::*;

use crate::harness::*;

fn flag() -> Access {
    Access { sync: Some((Order::Relaxed, Scope::Group)), ..word(Space::Shared) }
}

/// Enough work-groups for the code to be compiled and linked, with waves that exit, diverge and run short.
#[test]
fn a_tree_sum_is_right_in_every_group() {
    for (lanes, divergence, items) in
        [(32, Divergence::Lanes, 256), (32, Divergence::Lanes, 200), (64, Divergence::Mask, 256)]
    {
        let setup = Setup { lanes, divergence, grid: [50, 1, 1], output_words: 50, ..Setup::group_of(items) };
        let output = setup.agreed("tree", &|at, b| {
            let (group, reach) = (b.builtin(Builtin::GroupId(0)), b.read(Reg::Scalar(0)));
            let place = |index| b.mul(index, 4);
            let sum_at = |index| b.load(word(Space::Shared), place(index))[0];
            match at {
                0 => {
                    b.store(word(Space::Shared), place(item(b)), &[b.add(item(b), group)]);
                    b.write(Reg::Scalar(0), 128);
                    b.guard(b.eq(b.builtin(Builtin::WaveId), 128 / lanes));
                    b.flow(Flow::Exit);
                }
                1 => b.flow(Flow::Barrier(Barrier::GROUP)),
                2 if divergence == Divergence::Lanes => {
                    b.guard(b.not(b.below(item(b), reach)));
                    b.jump(4);
                }
                2 => {}
                3 => {
                    b.guard(b.and(b.below(item(b), reach), b.below(b.add(item(b), reach), items)));
                    b.store(
                        word(Space::Shared),
                        place(item(b)),
                        &[b.add(sum_at(item(b)), sum_at(b.add(item(b), reach)))],
                    );
                }
                4 => {
                    b.write(Reg::Scalar(0), b.shr(reach, 1));
                    b.guard(b.ne(reach, 1));
                    b.jump(1);
                }
                5 => {
                    b.guard(b.eq(item(b), 0));
                    b.store(word(Space::Global), element(b, OUTPUT, group), &[sum_at(Value::ZERO)]);
                }
                _ => b.flow(Flow::Exit),
            }
        });
        assert_eq!(output.unwrap(), (0..50).map(|group| items * (items - 1) / 2 + items * group).collect::<Vec<_>>());
    }
}

#[test]
fn waves_that_run_straight_to_their_exit_know_their_ids() {
    for (lanes, block) in [(32, [128, 1, 1]), (32, [12, 5, 3]), (64, [16, 16, 1]), (64, [150, 1, 1])] {
        let items: u32 = block.iter().product();
        let setup = Setup { lanes, divergence: Divergence::Mask, grid: [3, 1, 1], block, ..Setup::group_of(3 * items) };
        let output = setup.agreed("ids", &|_, b| {
            let ids = [0, 1, 2].map(|axis| b.builtin(Builtin::LocalId(axis)));
            let in_group = b.add(b.mul(b.builtin(Builtin::WaveId), lanes), b.builtin(Builtin::LaneId));
            let place = element(b, OUTPUT, b.add(b.mul(b.builtin(Builtin::GroupId(0)), items), in_group));
            b.store(
                word(Space::Global),
                place,
                &[b.add(ids[0], b.mul(b.add(ids[1], b.mul(ids[2], block[1])), block[0]))],
            );
            b.flow(Flow::Exit);
        });
        assert_eq!(output.unwrap(), (0..3 * items).map(|item| item % items).collect::<Vec<_>>());
    }
}

/// Enough work-groups for compiled code to go from one to the next by itself, in rows that end between its batches.
#[test]
fn every_group_of_a_large_grid_runs_once_and_names_itself_in_a_fault() {
    let setup = Setup { grid: [701, 5, 1], output_words: 3505, ..Setup::group_of(40) };
    let count_up_to = |limit: u32| {
        setup.agreed("groups", &|at, b| {
            let group = b.add(b.mul(b.builtin(Builtin::GroupId(1)), 701), b.builtin(Builtin::GroupId(0)));
            let (place, add) = (element(b, OUTPUT, group), AtomicOp::Apply(Op::Int(IntOp::Add, Int::U32)));
            b.require(b.below(group, limit), "too far");
            b.atomic(word(Space::Global), place, add, &[group]);
            b.flow(if at == 0 { Flow::Barrier(Barrier::GROUP) } else { Flow::Exit });
        })
    };
    assert_eq!(count_up_to(3505).unwrap(), (0..3505).map(|group| 80 * group).collect::<Vec<_>>());
    assert_eq!(count_up_to(3000).unwrap_err().group, [196, 4, 0]);
}

/// The second target lies in the middle of the first one's straight code.
#[test]
fn lanes_meet_where_one_case_of_a_computed_jump_falls_into_another() {
    let output = Setup::group_of(32).agreed("cases", &|at, b| match at {
        0 => {
            let address = b.add(b.and(item(b), 1), 1).into();
            b.flow(Flow::Jump(Target::Computed { address, state: Value::ZERO }, JumpKind::Plain));
        }
        1 => b.write(v(0), 1),
        _ => finish(b, b.active_mask().lo),
    });
    assert_eq!(output.unwrap(), [!0; 32]);
}

#[test]
fn a_mask_may_be_made_of_halves_of_two_ballots() {
    let setup = Setup { lanes: 64, divergence: Divergence::Mask, ..Setup::group_of(64) };
    let output = setup.agreed("halves", &|_, b| {
        let [low, high] = [5, 40].map(|lane| b.ballot(b.eq(item(b), lane)));
        finish(b, b.and(b.lane_bit(Wide { lo: low.lo, hi: high.hi }), 1));
    });
    assert_eq!(output.unwrap(), (0..64).map(|lane| u32::from(lane == 5 || lane == 40)).collect::<Vec<_>>());
}

#[test]
fn a_barrier_orders_waves_and_ignores_those_that_exited() {
    let output = Setup::group_of(100).agreed("barrier", &|at, b| match at {
        0 => {
            b.guard(b.below(69, item(b)));
            b.flow(Flow::Exit);
        }
        1 => {
            b.store(word(Space::Shared), b.mul(item(b), 4), &[item(b)]);
            b.flow(Flow::Barrier(Barrier { vote: Some((b.below(item(b), 50), v(0))), ..Barrier::GROUP }));
        }
        _ => finish(b, b.add(b.read(v(0)), b.load(word(Space::Shared), b.mul(b.sub(69, item(b)), 4))[0])),
    });
    let expected = (0..100).map(|item| if item < 70 { (20 << 16) + 50 + 69 - item } else { 0 });
    assert_eq!(output.unwrap(), expected.collect::<Vec<_>>());
}

#[test]
fn a_barrier_that_cannot_complete_names_everyone_who_waits() {
    let fault = Setup::group_of(64).agreed("deadlock", &|at, b| match at {
        0 => {
            b.guard(b.below(item(b), 32));
            b.jump(2);
        }
        1 | 2 => b.flow(Flow::Barrier(Barrier { id: (at as u32).into(), ..Barrier::GROUP })),
        _ => b.flow(Flow::Exit),
    });
    let fault = fault.unwrap_err();
    assert_eq!((fault.kind, fault.location.address), (FaultKind::Barrier, 2));
    assert!(fault.message.contains("32 of 64 work-items"), "{fault}");
    assert_eq!(fault.related.iter().map(|(_, other)| &other.text[..]).collect::<Vec<_>>(), ["instruction 1"]);
}

#[test]
fn lanes_meet_again_after_a_loop_that_outlasts_a_turn() {
    let output = Setup::group_of(32).agreed("loop", &|at, b| match at {
        0 => {
            b.write(v(0), b.add(b.read(v(0)), 1));
            b.guard(b.below(b.read(v(0)), b.mul(item(b), 50)));
            b.jump(0);
        }
        _ => finish(b, b.active_mask().lo),
    });
    assert_eq!(output.unwrap(), [!0; 32]);
}

#[test]
fn a_convergence_barrier_waits_for_lanes_at_higher_addresses_but_not_for_those_that_left() {
    let output = Setup::group_of(32).agreed("rejoin", &|at, b| match at {
        0 => {
            b.write(v(0), b.active_mask().lo);
            b.guard(b.below(15, item(b)));
            b.flow(Flow::Jump(Target::Fixed(3.into()), JumpKind::Call));
        }
        1 => b.flow(Flow::Rejoin(v(0))),
        2 => finish(b, b.active_mask().lo),
        3 => {
            b.guard(b.below(item(b), 24));
            b.jump(1);
        }
        4 => {
            b.write(v(0), 0);
            b.flow(Flow::Barrier(Barrier::GROUP));
        }
        _ => finish(b, 7.into()),
    });
    assert_eq!(output.unwrap(), [[0x00ff_ffff; 24].as_slice(), &[7; 8]].concat());
}

/// The scheduler clears the barrier's register, so a trace must write it again even with the same mask.
#[test]
fn a_convergence_barrier_holds_in_every_round_of_a_loop() {
    let output = Setup::group_of(32).agreed("again", &|at, b| match at {
        0 | 1 => b.write(v(0), b.active_mask().lo),
        2 => {
            b.guard(b.below(15, item(b)));
            b.jump(6);
        }
        3 => b.flow(Flow::Rejoin(v(0))),
        4 => {
            let (sum, round) = (b.add(b.read(v(1)), b.active_mask().lo), b.add(b.read(v(2)), 1));
            b.write_wide(v(1), Wide { lo: sum, hi: round });
            b.guard(b.below(round, 5));
            b.jump(1);
        }
        5 => finish(b, b.read(v(1))),
        6 => b.flow(Flow::Yield),
        _ => b.jump(3),
    });
    assert_eq!(output.unwrap(), [5u32.wrapping_neg(); 32]);
}

#[test]
fn a_wave_may_spin_on_a_later_wave() {
    let output = Setup::group_of(64).agreed("spin", &|at, b| match at {
        0 => b.when(b.eq(item(b), 63), || b.store(flag(), Value::ZERO, &[5.into()])),
        1 => {
            b.write(v(0), b.load(flag(), Value::ZERO)[0]);
            b.guard(b.eq(b.read(v(0)), 0));
            b.jump(1);
        }
        _ => finish(b, b.read(v(0))),
    });
    assert_eq!(output.unwrap(), [5; 64]);
}

#[test]
fn lanes_of_one_wave_may_contend_for_a_lock() {
    let output = Setup::group_of(4).agreed("lock", &|at, b| match at {
        0 => b.write(v(0), b.active_mask().lo),
        1 => b.flow(Flow::Yield),
        2 => {
            b.guard(b.ne(b.atomic(flag(), Value::ZERO, AtomicOp::Exchange, &[1.into()])[0], 0));
            b.jump(1);
        }
        3 => b.flow(Flow::Rejoin(v(0))),
        _ => {
            let turn = b.add(b.load(word(Space::Shared), Value::from(4))[0], 1);
            b.store(word(Space::Shared), Value::from(4), &[turn]);
            b.store(flag(), Value::ZERO, &[Value::ZERO]);
            finish(b, turn);
        }
    });
    assert_eq!(output.unwrap(), [1, 2, 3, 4]);
}

#[test]
fn an_endless_kernel_stops_when_asked_and_says_where_it_was() {
    for options in every_way() {
        let fault = std::thread::scope(|scope| {
            scope.spawn(|| (std::thread::sleep(std::time::Duration::from_millis(20)), options.control.stop()));
            Setup::group_of(32).run(&options, &|_, b| b.jump(0))
        });
        assert_eq!(fault.map_err(|fault| (fault.kind, fault.location.address)), Err((FaultKind::Stopped, 0)));
    }
}

#[test]
fn the_lowest_faulting_group_is_reported_on_any_number_of_threads() {
    let setup = Setup { grid: [10, 10, 10], ..Setup::group_of(32) };
    for threads in 1..5 {
        let options = Options { threads: NonZeroUsize::new(threads).unwrap(), ..Options::default() };
        let fault = setup.run(&options, &|_, b| {
            b.require(b.below(b.add(b.builtin(Builtin::GroupId(1)), b.builtin(Builtin::GroupId(2))), 12), "too far");
            b.flow(Flow::Exit);
        });
        assert_eq!(fault.map_err(|fault| (fault.message, fault.group)), Err(("too far".to_owned(), [0, 9, 3])));
    }
}
