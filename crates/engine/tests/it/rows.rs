//! Each lane walks a row of its own, as in a sparse matrix. Compiled code then prefetches between its gathers.

use fastrand::Rng;
use lanesmith_ir::*;

use crate::harness::*;
use crate::random::pick;
use crate::tiers::seeds;

/// Enough for accesses to be watched before they are compiled.
const GROUPS: u32 = 260;
const PITCH: u32 = 24;
const TABLE: u32 = 512;
const SUM: Reg = Reg::Vector(0);
const AT: Reg = Reg::Vector(1);
const LEFT: Reg = Reg::Vector(2);

#[derive(Clone, Copy, Debug)]
struct Rows {
    lanes: u32,
    divergence: Divergence,
    /// How far from its usual place a row may start.
    jitter: u32,
    /// How many entries each round takes.
    width: u32,
}

impl Rows {
    /// The table comes first, and each row's start and length follow from a word of it.
    fn sum(self, input: &[u32], row: u32) -> u32 {
        let word = input[(row % TABLE) as usize];
        let entries = &input[(TABLE + PITCH * row + (word & self.jitter)) as usize..];
        let entries = &entries[..(self.width * (1 + (word >> 30))) as usize];
        entries.iter().fold(0, |sum, entry| sum.wrapping_mul(33) ^ input[(entry % TABLE) as usize])
    }

    fn lift(self, at: u64, b: &Builder) {
        let row = b.add(b.mul(b.builtin(Builtin::GroupId(0)), self.lanes), item(b));
        let load = |index, offset| b.load(word(Space::Global), Address::new(element(b, INPUT, index), offset))[0];
        let by_lane = self.divergence == Divergence::Lanes;
        match at {
            0 => {
                let word = load(b.and(row, TABLE - 1), 0);
                b.write(AT, b.add(b.add(b.mul(row, PITCH), TABLE), b.and(word, self.jitter)));
                b.write(LEFT, b.shr(word, 30));
            }
            1 => {
                let entries: Vec<_> = (0..self.width as i32).map(|entry| load(b.read(AT), 4 * entry)).collect();
                let mix = |sum, entry| b.xor(b.mul(sum, 33), load(b.and(entry, TABLE - 1), 0));
                b.write(SUM, entries.into_iter().fold(b.read(SUM), mix));
                b.write(AT, b.add(b.read(AT), self.width));
                b.write(LEFT, b.sub(b.read(LEFT), 1));
            }
            2 if !by_lane => b.flow(Flow::SetMask(b.ballot(b.ne(b.read(LEFT), !0)))),
            3 => {
                let any = b.ne(b.or(b.active_mask().lo, b.active_mask().hi), 0);
                b.guard(if by_lane { b.ne(b.read(LEFT), !0) } else { any });
                b.jump(1);
            }
            4 if !by_lane => b.flow(Flow::SetMask((!0 >> (64 - self.lanes)).into())),
            5 => {
                b.store(word(Space::Global), element(b, OUTPUT, row), &[b.read(SUM)]);
                b.flow(Flow::Exit);
            }
            _ => {}
        }
    }
}

#[test]
fn ragged_rows_give_their_sums() {
    for seed in seeds(6) {
        let rng = &mut Rng::with_seed(seed);
        let (lanes, divergence) =
            [(32, Divergence::Lanes), (32, Divergence::Mask), (64, Divergence::Mask)][seed as usize % 3];
        let rows = Rows { lanes, divergence, jitter: [0, 7][seed as usize % 2], width: pick(rng, &[1, 2, 4]) };
        let input: Vec<_> = (0..TABLE + PITCH * lanes * GROUPS).map(|_| rng.u32(..)).collect();
        let sums: Vec<_> = (0..lanes * GROUPS).map(|row| rows.sum(&input, row)).collect();
        let grid = [GROUPS, 1, 1];
        let setup = Setup { lanes, divergence, grid, input, output_words: sums.len(), ..Setup::group_of(lanes) };
        assert!(setup.agreed_on_threads(&format!("{rows:?}"), &|at, b| rows.lift(at, b)) == sums, "{rows:?}");
    }
}

/// The stride is seen only as the code runs, so the code for other addresses is compiled after the whole trace.
#[test]
fn rows_of_one_length_may_be_read_by_straight_code() {
    let setup = Setup { grid: [300, 1, 1], input: (0..32 * 40).collect(), ..Setup::group_of(32) };
    let output = setup.agreed("rows", &|_, b| {
        let reverse = |word| b.op(Op::Bit(BitOp::Reverse), &[word]);
        let address = Wide { lo: b.mul(reverse(reverse(item(b))), 160), ..INPUT.into() };
        finish(b, b.load(word(Space::Global), address)[0]);
    });
    assert_eq!(output.unwrap(), (0..32).map(|row| 40 * row).collect::<Vec<_>>());
}
