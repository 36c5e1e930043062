//! A lane's neighbouring stores, which may be made as one, against the same stores made in turn.

use fastrand::Rng;
use lanesmith_engine::FaultKind;
use lanesmith_ir::*;

use crate::harness::*;
use crate::random::pick;
use crate::tiers::seeds;

const BYTES: u32 = 1 << 13;
const ROUNDS: u32 = 5;
const ROUND: Reg = Reg::Scalar(0);

struct Record {
    lanes: u32,
    bytes: u32,
    /// Between neighbours, and between the halves of a wave of 32.
    steps: [i32; 2],
    offsets: Vec<u32>,
    mask: u64,
}

impl Record {
    fn new(rng: &mut Rng) -> Self {
        let (bytes, count, any) = (pick(rng, &[1, 1, 2, 4, 4, 8]), rng.u32(2..6), rng.u64(..));
        let mut offsets: Vec<u32> = (0..count + rng.u32(..2)).map(|at| at * bytes).collect();
        rng.shuffle(&mut offsets);
        offsets.truncate(count as usize);
        if rng.u8(..6) == 0 {
            offsets[1] = offsets[0] + rng.u32(..bytes);
        }
        let step = (bytes * pick(rng, &[count, count, count + 1, count - 1, 11])) as i32 * pick(rng, &[1, 1, -1]);
        let steps = [step, pick(rng, &[16 * step, 16 * step, 15 * step, 1001])];
        Self { lanes: pick(rng, &[32, 64]), bytes, steps, offsets, mask: pick(rng, &[!0, !0, any]) }
    }

    /// It moves a byte along in each round.
    fn run(&self, name: &str, start: u32) -> Result<Vec<u32>, Box<lanesmith_engine::Fault>> {
        let (lanes, output_words) = (self.lanes, BYTES as usize / 4);
        let setup = Setup { lanes, divergence: Divergence::Mask, output_words, ..Setup::group_of(lanes) };
        setup.agreed(name, &|at, b| {
            let (lane, round) = (b.builtin(Builtin::LaneId), b.read(ROUND));
            if at > 0 {
                return b.flow(Flow::Exit);
            }
            let terms = [b.mul(b.and(lane, 15), self.steps[0] as u32), b.mul(b.shr(lane, 4), self.steps[1] as u32)];
            let base = Wide { lo: b.add(b.add(terms[0], terms[1]), b.add(round, start)), ..OUTPUT.into() };
            let access = Access::new(Space::Global, self.bytes as u8, 1);
            b.when(b.lane_bit(self.mask), || {
                for (which, &offset) in (1..).zip(&self.offsets) {
                    let data = [0, 1].map(|word| b.mul(b.add(b.add(lane, round), 1), factor(which, word)));
                    b.store(access, Address::new(base, offset as i32), &data[..access.words()]);
                }
            });
            b.write(ROUND, b.add(round, 1));
            b.guard(b.below(round, ROUNDS - 1));
            b.jump(0);
        })
    }

    /// Each store in turn, with its address.
    fn stores(&self, start: u32) -> impl Iterator<Item = (usize, Vec<u8>)> {
        let stores = (0..ROUNDS).flat_map(|round| (1..).zip(&self.offsets).map(move |store| (round, store)));
        stores.flat_map(move |(round, (which, offset))| {
            (0..self.lanes).filter(|lane| self.mask >> lane & 1 == 1).map(move |lane| {
                let added = (lane % 16) as i32 * self.steps[0] + (lane / 16) as i32 * self.steps[1];
                let data = (0..2).flat_map(|word| (lane + round + 1).wrapping_mul(factor(which, word)).to_le_bytes());
                (
                    start.wrapping_add(round + offset).wrapping_add_signed(added) as usize,
                    data.take(self.bytes as usize).collect(),
                )
            })
        })
    }

    /// How many bytes the stores span, and the start that puts the lowest at 0.
    fn extent(&self) -> (u32, u32) {
        let ends = |(at, data): (usize, Vec<u8>)| [at as u32, (at + data.len()) as u32];
        let places: Vec<u32> = self.stores(BYTES).flat_map(ends).collect();
        let (least, most) = (places.iter().min().unwrap(), places.iter().max().unwrap());
        (most - least, BYTES.wrapping_sub(*least))
    }
}

fn factor(which: u32, word: u32) -> u32 {
    (2 * which + word).wrapping_mul(0x9e37_79b9) | 1
}

#[test]
fn records_end_up_as_if_stored_field_by_field() {
    for seed in seeds(250) {
        let record = Record::new(&mut Rng::with_seed(seed));
        let (length, first) = record.extent();
        // The last round ends with the buffer.
        let start = first.wrapping_add(BYTES - length);
        let mut expected = vec![0; BYTES as usize];
        record.stores(start).for_each(|(at, data)| expected[at..][..data.len()].copy_from_slice(&data));
        let output = record.run(&format!("seed {seed}"), start).unwrap();
        assert!(bytemuck::cast_slice::<_, u8>(&output) == expected, "seed {seed}");
        let fault = record.run(&format!("seed {seed}, a byte on"), start.wrapping_add(1)).unwrap_err();
        assert_eq!(fault.kind, FaultKind::OutOfBounds, "seed {seed}");
    }
}

#[test]
fn a_load_sees_the_store_before_it_and_not_the_one_after() {
    let setup = Setup { output_words: 96, ..Setup::group_of(32) };
    let output = setup.agreed("fields", &|at, b| {
        if at > 0 {
            return b.flow(Flow::Exit);
        }
        let field = |which: i32| Address::new(element(b, OUTPUT, b.mul(item(b), 3)), 4 * which);
        let (round, access) = (b.add(b.read(ROUND), 1), word(Space::Global));
        b.store(access, field(0), &[round]);
        let sum = b.add(b.load(access, field(0))[0], b.load(access, field(1))[0]);
        b.store(access, field(1), &[sum]);
        b.store(access, field(2), &[item(b)]);
        b.write(ROUND, round);
        b.guard(b.below(round, ROUNDS));
        b.jump(0);
    });
    assert_eq!(output.unwrap(), (0..32).flat_map(|lane| [5, 15, lane]).collect::<Vec<_>>());
}
