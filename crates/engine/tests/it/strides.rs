//! Every way in which compiled code moves a wave's elements, against a plain copy of bytes.

use fastrand::Rng;
use lanesmith_engine::FaultKind;
use lanesmith_ir::*;

use crate::harness::*;
use crate::random::pick;
use crate::tiers::seeds;

const BYTES: u32 = 1 << 14;
/// Compiled code makes an access by itself only once the loop's trace has settled and has run.
const ROUNDS: u32 = 5;
const ROUND: Reg = Reg::Scalar(0);

/// What each bit of a lane's number adds to its address.
fn weights(rng: &mut Rng, bytes: u32) -> [i32; 6] {
    let step = pick(rng, &[bytes, bytes, bytes, 0, 2 * bytes, 3 * bytes, 4 * bytes, 5 * bytes, 3, 4, 8]) as i32;
    let mut weights = std::array::from_fn(|bit| step << bit);
    match rng.u8(..4) {
        0 => weights[rng.usize(2..6)] = pick(rng, &[0, 208, -256]),
        1 => {
            rng.shuffle(&mut weights[..3]);
            weights[rng.usize(..6)] *= -1;
        }
        _ => {}
    }
    weights
}

/// Copies the input to shared memory, a row of words in each round.
fn stage(b: &Builder, lanes: u32) {
    let (done, index) = (Reg::Scalar(1), b.add(b.read(Reg::Scalar(1)), item(b)));
    b.store(word(Space::Shared), b.mul(index, 4), &b.load(word(Space::Global), element(b, INPUT, index)));
    b.write(done, b.add(b.read(done), lanes));
    b.guard(b.below(b.read(done), BYTES / 4));
    b.jump(0);
}

#[test]
fn copies_move_the_right_bytes() {
    for seed in seeds(400) {
        let rng = &mut Rng::with_seed(seed);
        let (lanes, bytes, any) = (pick(rng, &[32, 64]), pick(rng, &[1, 2, 4, 4, 8, 12, 16]), rng.u64(..));
        let (sides, mask, is_hidden) =
            ([weights(rng, bytes), weights(rng, bytes)], pick(rng, &[!0, !0, any]), rng.bool());
        let is_staged = rng.u8(..3) == 0;
        let input: Vec<u32> = (0..BYTES / 4).map(|_| rng.u32(..)).collect();
        let setup = Setup {
            lanes,
            divergence: Divergence::Mask,
            input,
            output_words: BYTES as usize / 4,
            shared_bytes: BYTES,
            ..Setup::group_of(lanes)
        };
        let output = setup.agreed(&format!("seed {seed}, {bytes} bytes, {sides:?}"), &|at, b| {
            match at {
                0 if is_staged => return stage(b, lanes),
                0 => return,
                1 => {}
                _ => return b.flow(Flow::Exit),
            }
            let reverse = |word| b.op(Op::Bit(BitOp::Reverse), &[word]);
            let lane =
                if is_hidden { reverse(reverse(b.builtin(Builtin::LaneId))) } else { b.builtin(Builtin::LaneId) };
            let address = |buffer: u64, weights: [i32; 6]| {
                let terms = (0..6).map(|bit| b.mul(b.and(b.shr(lane, bit), 1), weights[bit as usize] as u32));
                Wide { lo: terms.fold(b.add(b.read(ROUND), BYTES / 2), |sum, term| b.add(sum, term)), ..buffer.into() }
            };
            let access = Access::new(Space::Global, bytes as u8, 1);
            b.when(b.lane_bit(mask), || {
                let from = if is_staged { Access { space: Space::Shared, ..access } } else { access };
                b.store(access, address(OUTPUT, sides[1]), &b.load(from, address(INPUT, sides[0])))
            });
            let round = b.add(b.read(ROUND), 1);
            b.write(ROUND, round);
            b.guard(b.below(round, ROUNDS));
            b.jump(1);
        });
        let (from, mut expected) = (bytemuck::cast_slice::<_, u8>(&setup.input), vec![0; BYTES as usize]);
        for (round, lane) in (0..ROUNDS).flat_map(|round| (0..lanes).map(move |lane| (round, lane))) {
            let added = |weights: [i32; 6]| (0..6).map(|bit| weights[bit] * (lane >> bit & 1) as i32).sum::<i32>();
            let [source, target] =
                sides.map(|weights| (BYTES / 2 + round).wrapping_add_signed(added(weights)) as usize);
            if mask >> lane & 1 == 1 {
                expected[target..][..bytes as usize].copy_from_slice(&from[source..][..bytes as usize]);
            }
        }
        assert!(bytemuck::cast_slice::<_, u8>(&output.unwrap()) == expected, "seed {seed}");
    }
}

/// Loads at constant offsets from one address are made as one, and the rows of a tile may all have the same.
#[test]
fn neighbouring_bytes_and_halves_keep_apart() {
    for seed in seeds(150) {
        let rng = &mut Rng::with_seed(seed);
        let (lanes, bytes, width) = (pick(rng, &[32, 64]), pick(rng, &[1, 2]), pick(rng, &[8, 16, 32, 64]));
        let (pitch, is_scrambled) = (rng.u32(40..60), rng.bool());
        let offsets: Vec<u32> = (0..rng.u8(1..24)).map(|_| rng.u32(..20)).collect();
        let row = |lane: u32| if is_scrambled { lane * lane % 61 } else { lane % width };
        // The last round reads the buffer's last byte.
        let length = (0..lanes).map(row).max().unwrap() * pitch + offsets.iter().max().unwrap() + bytes + ROUNDS - 1;
        let start = length.next_multiple_of(4) - length;
        let input: Vec<u32> = (0..length.div_ceil(4)).map(|_| rng.u32(..)).collect();
        let setup = Setup { lanes, divergence: Divergence::Mask, input, ..Setup::group_of(lanes) };
        let output = setup.agreed(&format!("seed {seed}"), &|at, b| {
            if at > 0 {
                return finish(b, b.read(v(0)));
            }
            let (lane, round) = (b.builtin(Builtin::LaneId), b.read(ROUND));
            let row =
                if is_scrambled { b.int(IntOp::Rem, Int::U32, b.mul(lane, lane), 61) } else { b.and(lane, width - 1) };
            let base = Wide { lo: b.add(b.mul(row, pitch), b.add(round, start)), ..INPUT.into() };
            let load =
                |&offset| b.load(Access::new(Space::Global, bytes as u8, 1), Address::new(base, offset as i32))[0];
            b.write(v(0), offsets.iter().map(load).fold(b.read(v(0)), |sum, element| b.add(b.mul(sum, 31), element)));
            b.write(ROUND, b.add(round, 1));
            b.guard(b.below(round, ROUNDS - 1));
            b.jump(0);
        });
        let memory: &[u8] = bytemuck::cast_slice(&setup.input);
        let element =
            |at: u32| (0..bytes).map(|byte| u32::from(memory[(at + byte) as usize]) << (8 * byte)).sum::<u32>();
        let sum = |lane: u32| {
            let places = (0..ROUNDS).flat_map(|round| offsets.iter().map(move |offset| start + round + offset));
            places.fold(0, |sum: u32, at| sum.wrapping_mul(31).wrapping_add(element(row(lane) * pitch + at)))
        };
        assert_eq!(output.unwrap(), (0..lanes).map(sum).collect::<Vec<_>>(), "seed {seed}");
    }
}

/// When the last of several loads has left its window, the earlier ones are made again.
#[test]
fn loads_before_one_that_changes_buffers_keep_their_addresses() {
    let setup = Setup { input: (0..64).collect(), ..Setup::group_of(32) };
    let output = setup.agreed("replay", &|at, b| {
        let (round, load) = (b.read(ROUND), |address: Wide| b.load(word(Space::Global), address)[0]);
        if at > 0 {
            return finish(b, b.read(v(0)));
        }
        let near = load(element(b, INPUT, b.add(item(b), b.and(round, 7))));
        let same = load(element(b, INPUT, b.and(b.add(round, 16), 31)));
        let either = load(Wide { lo: b.mul(item(b), 4), hi: b.add(b.and(round, 1), 1) });
        b.write(v(0), b.add(b.add(b.read(v(0)), near), b.add(same, either)));
        b.write(ROUND, b.add(round, 1));
        b.guard(b.below(round, 3));
        b.jump(0);
    });
    assert_eq!(output.unwrap(), (0..32).map(|lane| 6 * lane + 76).collect::<Vec<_>>());
}

/// Compiled code has settled on the first buffer by the last round, in which one lane reads the other.
#[test]
fn a_lane_may_leave_the_buffer_that_the_others_read() {
    for (lanes, factor, mask) in [32, 64].into_iter().flat_map(|n| [(n, 1, !0), (n, 1, !2), (n, 37, !0), (n, 37, !2)]) {
        let setup = Setup { lanes, divergence: Divergence::Mask, input: (1..=64).collect(), ..Setup::group_of(lanes) };
        let output = setup.agreed(&format!("{lanes} lanes, by {factor}"), &|at, b| {
            if at > 0 {
                return finish(b, b.read(v(0)));
            }
            let round = b.add(b.read(ROUND), 1);
            let leaves = b.and(b.eq(round, ROUNDS), b.eq(item(b), lanes - 1));
            let index = if factor == 1 { item(b) } else { b.and(b.mul(item(b), factor), 31) };
            let address = Wide { lo: b.mul(index, 4), hi: b.sub(1, leaves) };
            b.when(b.lane_bit(mask), || b.write(v(0), b.add(b.read(v(0)), b.load(word(Space::Global), address)[0])));
            b.write(ROUND, round);
            b.guard(b.below(round, ROUNDS));
            b.jump(0);
        });
        let read = |lane: u32| if factor == 1 { lane + 1 } else { lane * factor % 32 + 1 };
        let rounds = |lane: u32| (mask >> lane & 1) as u32 * (ROUNDS - u32::from(lane == lanes - 1));
        assert_eq!(output.unwrap(), (0..lanes).map(|lane| rounds(lane) * read(lane)).collect::<Vec<_>>());
    }
}

#[test]
fn an_access_that_has_settled_still_faults() {
    let ways = [1, 37].into_iter().flat_map(|factor| [(factor, true), (factor, false)]);
    for ((factor, moves_all), (step, kind)) in
        ways.flat_map(|way| [(2, FaultKind::Misaligned), (4, FaultKind::OutOfBounds)].map(|fault| (way, fault)))
    {
        let setup = Setup { input: vec![0; if step == 2 { 64 } else { 32 }], ..Setup::group_of(32) };
        let name = format!("by {factor}, {moves_all}, {kind:?}");
        let outcome = setup.agreed(&name, &|at, b| {
            if at > 0 {
                return finish(b, b.read(v(0)));
            }
            let round = b.add(b.read(ROUND), 1);
            let index = if factor == 1 { item(b) } else { b.and(b.mul(item(b), factor), 31) };
            let moves = b.and(b.eq(round, ROUNDS), if moves_all { Value::TRUE } else { b.eq(index, 31) });
            let address = Wide { lo: b.add(b.mul(index, 4), b.and(moves, step)), ..INPUT.into() };
            b.write(v(0), b.load(word(Space::Global), address)[0]);
            b.write(ROUND, round);
            b.guard(b.below(round, ROUNDS));
            b.jump(0);
        });
        assert_eq!(outcome.unwrap_err().kind, kind, "{name}");
    }
}
