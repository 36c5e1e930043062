//! Writes that a side exit makes only if it is taken.

use lanesmith_ir::*;

use crate::harness::*;

const FLAGS: Reg = Reg::Scalar(0);
const COPY: Reg = Reg::Scalar(1);

#[test]
fn a_jump_keeps_its_lanes_when_their_register_is_overwritten() {
    let setup = Setup { input: vec![0x0f0f_1234], ..Setup::group_of(32) };
    let output = setup.agreed("overwritten", &|at, b| match at {
        0 => {
            b.write(FLAGS, b.load(Access { for_wave: true, ..word(Space::Global) }, Wide::from(INPUT))[0]);
            b.flow(Flow::Barrier(Barrier::GROUP));
        }
        1 => {
            b.write(COPY, b.read(FLAGS));
            b.write(FLAGS, 6);
        }
        2 => {
            b.guard(b.lane_bit(b.read(COPY)));
            b.jump(4);
        }
        3 => finish(b, 1.into()),
        _ => finish(b, b.read(FLAGS)),
    });
    let expected = |lane| if 0x0f0f_1234 >> lane & 1 == 1 { 6 } else { 1 };
    assert_eq!(output.unwrap(), (0..32).map(expected).collect::<Vec<_>>());
}

/// The second jump only adds its lanes to those that wait already, and the lanes that go on have no use for the flags.
#[test]
fn lanes_that_are_set_aside_find_what_was_written_before_their_jump() {
    let setup = Setup { grid: [20, 1, 1], output_words: 640, ..Setup::group_of(32) };
    let output = setup.agreed("set aside", &|at, b| {
        let finish = |result: Value| {
            let index = b.add(b.mul(b.builtin(Builtin::GroupId(0)), 32), item(b));
            b.store(word(Space::Global), element(b, OUTPUT, index), &[result]);
            b.flow(Flow::Exit);
        };
        match at {
            0 | 3 => {
                b.guard(b.eq(b.and(item(b), 3), at as u32));
                b.jump(5);
            }
            1 => {}
            2 => b.write(FLAGS, 6),
            4 => finish(1.into()),
            _ => finish(b.read(FLAGS)),
        }
    });
    assert_eq!(output.unwrap(), [6, 1, 1, 6].repeat(160));
}
