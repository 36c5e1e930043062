//! Accesses against a model of bytes, and their faults.

use std::num::NonZeroUsize;

use fastrand::Rng;
use lanesmith_engine::{FaultKind, Options};
use lanesmith_ir::*;

use crate::harness::*;
use crate::random::{any_word, atomic_operands, pick, word_atomics};

/// Byte offsets for 32 lanes, in a pattern that has a fast path or nearly has one.
fn offsets(rng: &mut Rng, limit: u32) -> Vec<u32> {
    let (first, stride, run) = (rng.u32(..limit / 2), pick(rng, &[0, 1, 2, 4, 4, 4, 8]), pick(rng, &[1, 1, 2, 16]));
    let mut offsets: Vec<u32> = (0..32).map(|lane| first + lane / run * stride).collect();
    if rng.bool() {
        offsets[rng.usize(..32)] = rng.u32(..limit);
    }
    offsets
}

#[test]
fn loads_and_stores_move_the_right_bytes() {
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let (size, active) = (pick(rng, &[1, 2, 4, 4, 4]), if rng.bool() { !0 } else { rng.u32(..) });
        let (from, to) = (offsets(rng, 1000), offsets(rng, 1000));
        let input: Vec<u32> = [from.clone(), to.clone(), (0..192).map(|_| rng.u32(..)).collect()].concat();
        let mut expected = vec![0u8; 1024];
        for lane in (0..32).filter(|lane| active >> lane & 1 == 1) {
            let bytes = &bytemuck::cast_slice(&input)[from[lane] as usize..][..size];
            expected[to[lane] as usize..][..size].copy_from_slice(bytes);
        }
        // The first group teaches compiled code where the buffers are, and the second uses that.
        let setup = Setup { input, output_words: 256, grid: [2, 1, 1], ..Setup::group_of(32) };
        let output = setup.agreed(&format!("seed {seed}"), &|_, b| {
            let offset = |first: u32| b.load(word(Space::Global), element(b, INPUT, b.add(item(b), first)))[0];
            let (access, from, to) = (Access::new(Space::Global, size as u8, 1), offset(0), offset(32));
            let data = b.load(access, b.add_wide(INPUT, from))[0];
            let data = b.select(b.eq(b.builtin(Builtin::GroupId(0)), 1), data, !0);
            b.when(b.lane_bit(Value::from(active)), || b.store(access, b.add_wide(OUTPUT, to), &[data]));
            b.flow(Flow::Exit);
        });
        assert_eq!(bytemuck::cast_slice::<_, u8>(&output.unwrap()), expected, "seed {seed}");
    }
}

#[test]
fn the_first_lane_past_the_end_is_blamed() {
    let setup = Setup { grid: [4, 1, 1], output_words: 3 * 64 + 37, ..Setup::group_of(64) };
    let fault = setup.agreed("overrun", &|_, b| {
        let index = b.add(b.mul(b.builtin(Builtin::GroupId(0)), 64), item(b));
        b.store(word(Space::Global), element(b, OUTPUT, index), &[index]);
        b.flow(Flow::Exit);
    });
    let fault = fault.unwrap_err();
    assert_eq!(
        (fault.kind, fault.group, fault.wave, fault.lane, fault.local_id),
        (FaultKind::OutOfBounds, [3, 0, 0], 1, 5, [37, 0, 0])
    );
    assert_eq!(fault.message, "out-of-bounds 4-byte store at offset 916 of the buffer of argument 2 (916 bytes)");
}

#[test]
fn each_bad_access_has_its_own_fault() {
    let cases = [
        (Space::Global, INPUT, FaultKind::ReadOnly, "of the buffer of argument 1 (128 bytes), which is read-only"),
        (Space::Global, OUTPUT + 2, FaultKind::Misaligned, "must be aligned to 4 bytes"),
        (Space::Global, OUTPUT - 4, FaultKind::OutOfBounds, "at offset -4 of the buffer of argument 2"),
        (Space::Global, 0, FaultKind::OutOfBounds, "at address 0x0, which is in no buffer"),
        (Space::Global, SHARED_WINDOW, FaultKind::OutOfBounds, "in no buffer"),
        (Space::Shared, SHARED_BYTES.into(), FaultKind::OutOfBounds, "at offset 4096 of shared memory (4096 bytes)"),
        (Space::Shared, 0xffff_fffc, FaultKind::OutOfBounds, "at offset -4 of shared memory"),
        (Space::Generic, PRIVATE_WINDOW + 64, FaultKind::OutOfBounds, "at offset 64 of private memory (64 bytes)"),
    ];
    for (space, address, kind, words) in cases {
        let setup = Setup { input: vec![0; 32], ..Setup::group_of(32) };
        let fault = setup.agreed(words, &|_, b| {
            b.store(word(space), Wide::from(address), &[item(b)]);
            b.flow(Flow::Exit);
        });
        let fault = fault.unwrap_err();
        assert!(fault.kind == kind && fault.message.contains(words), "{fault}");
    }
}

#[test]
fn the_three_views_of_private_memory_agree() {
    let output = Setup::group_of(32).agreed("private", &|_, b| {
        b.store(Access::new(Space::Private, 4, 1), Value::from(6), &[b.add(b.mul(item(b), 0x0001_0001), 0x0100_0200)]);
        let low = b.load(Access::new(Space::Generic, 2, 2), Wide::from(PRIVATE_WINDOW + 6))[0];
        let high = b.load(Access::new(Space::Global, 2, 2), element(b, SCRATCH_WINDOW, b.add(item(b), 2 * 32)))[0];
        finish(b, b.add(low, high));
    });
    assert_eq!(output.unwrap(), (0..32).map(|lane| 0x300 + 2 * lane).collect::<Vec<_>>());
}

#[test]
fn atomics_of_every_size_are_indivisible_across_threads() {
    let setup = Setup { grid: [200, 1, 1], output_words: 4, ..Setup::group_of(32) };
    let options = Options { threads: NonZeroUsize::new(4).unwrap(), ..Options::default() };
    let output = setup.run(&options, &|_, b| {
        let add = |int| AtomicOp::Apply(Op::Int(IntOp::Add, int));
        b.atomic(
            Access::new(Space::Global, 8, 8),
            Wide::from(OUTPUT),
            add(Int::U64),
            &[0x8000_0000.into(), Value::ZERO],
        );
        b.atomic(word(Space::Global), Wide::from(OUTPUT + 8), add(Int::U32), &[3.into()]);
        b.atomic(Access::new(Space::Global, 2, 2), Wide::from(OUTPUT + 14), add(Int::U32), &[11.into()]);
        b.flow(Flow::Exit);
    });
    assert_eq!(output.unwrap(), [0, 3200, 19200, (70400 - 65536) << 16]);
}

/// Four lanes share each word, and compiled code makes the access by itself from the second round on.
#[test]
fn atomics_on_words_go_lane_by_lane() {
    let rng = &mut fastrand::Rng::with_seed(1);
    let choices: Vec<u32> = (0..12).map(|_| any_word(rng)).chain([0; 4]).collect();
    let setup =
        Setup { input: (0..256).map(|_| pick(rng, &choices)).collect(), output_words: 40, ..Setup::group_of(32) };
    for op in word_atomics() {
        let output = setup.agreed(&format!("{op:?}"), &|at, b| {
            let (round, own) = (b.read(Reg::Scalar(0)), |offset| b.add(item(b), offset));
            if at > 0 {
                return finish(b, b.read(v(0)));
            }
            let data =
                [0, 128].map(|first| b.load(word(Space::Global), element(b, INPUT, own(b.add(round, first))))[0]);
            let place = element(b, OUTPUT, b.add(b.and(item(b), 7), 32));
            let old = b.atomic(word(Space::Global), place, op, &data[..atomic_operands(op)])[0];
            b.write(v(0), b.add(b.mul(b.read(v(0)), 31), old));
            b.write(Reg::Scalar(0), b.add(round, 32));
            b.guard(b.below(round, 96));
            b.jump(0);
        });
        let mut expected = [0u32; 40];
        for (at, &first) in setup.input[..128].iter().enumerate() {
            let old = expected[32 + at % 8];
            expected[at % 32] = expected[at % 32].wrapping_mul(31).wrapping_add(old);
            expected[32 + at % 8] = match op {
                AtomicOp::Apply(op) => op.eval(&[old, first])[0],
                AtomicOp::CompareExchange if old == first => setup.input[128 + at],
                AtomicOp::CompareExchange => old,
                _ => first,
            };
        }
        assert_eq!(output.unwrap(), expected, "{op:?}");
    }
}
