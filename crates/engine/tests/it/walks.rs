//! Loops whose accesses walk towards an end of memory. Compiled code has a window by then, and must stop at the same
//! byte as the stepper.

use fastrand::Rng;
use lanesmith_ir::*;

use crate::harness::*;
use crate::random::pick;
use crate::tiers::seeds;

const BYTES: u32 = 4096;
const ROUNDS: u32 = 12;
const ROUND: Reg = Reg::Scalar(0);
const SUM: Reg = Reg::Vector(0);
const INDEX: Reg = Reg::Vector(1);

#[derive(Debug)]
struct Walk {
    lanes: u32,
    access: Access,
    /// The memory's address and size.
    memory: (u64, u32),
    stride: u32,
    /// Lanes in groups of this power of two share an address.
    sharing: u32,
    /// The bits of the lane's number that are inverted, so that addresses fall as well as rise.
    flipped: u32,
    /// Whether the optimiser is kept from seeing the pattern.
    is_hidden: bool,
    mask: u64,
    first: u32,
    step: u32,
    offset: i32,
    stores: bool,
}

impl Walk {
    fn new(rng: &mut Rng) -> Self {
        let (lanes, bytes) = (pick(rng, &[32, 64]), pick(rng, &[1, 2, 4, 4, 4, 8, 12, 16]));
        let align = pick(rng, &[1, 4, 4, 16]).min(1 << u8::trailing_zeros(bytes));
        let (space, memory) = match rng.u8(..6) {
            0 => (Space::Shared, (0, SHARED_BYTES)),
            1 => (Space::Generic, (SHARED_WINDOW, SHARED_BYTES)),
            2 => (Space::Private, (0, PRIVATE_BYTES)),
            3 => (Space::Global, (SCRATCH_WINDOW, PRIVATE_BYTES * lanes)),
            _ => (Space::Global, (OUTPUT, BYTES)),
        };
        let stride = pick(rng, &[0, 4, 4, bytes.into(), bytes.into(), 3, 20]) / u32::from(align) * u32::from(align);
        let sharing = if space == Space::Private { 5 } else { pick(rng, &[0, 0, 0, 2, 4]) };
        let flipped = pick(rng, &[0, 0, 0, 1, 16, lanes - 1]);
        let (any, some) = (rng.u64(..), !0 >> rng.u32(..64));
        let mask = pick(rng, &[!0, !0, any, some, !some]);
        let step = pick(rng, &[1, 1, 1, 2]) * u32::from(align) - u32::from(rng.u8(..12) == 0);
        let (span, way) = (stride * ((lanes - 1) >> sharing) + u32::from(bytes), step * rng.u32(4..3 * ROUNDS));
        let (first, step) = match rng.bool() {
            true => (memory.1.saturating_sub(span + way), step),
            false => (way, step.wrapping_neg()),
        };
        let (access, first) = (Access::new(space, bytes, align), first & !(u32::from(align) - 1));
        let (offset, is_hidden, stores) = (pick(rng, &[0, 0, 16, -16, 3]), rng.bool(), rng.bool());
        Self { lanes, access, memory, stride, sharing, flipped, is_hidden, mask, first, step, offset, stores }
    }

    fn lift(&self, at: u64, b: &Builder) {
        let lane = b.builtin(Builtin::LaneId);
        match at {
            0 => {
                self.fill(b);
                let reverse = |word| b.op(Op::Bit(BitOp::Reverse), &[word]);
                let lane = if self.is_hidden { reverse(reverse(lane)) } else { lane };
                b.write(INDEX, b.add(b.mul(b.shr(b.xor(lane, self.flipped), self.sharing), self.stride), self.first));
            }
            1 => self.access(b, lane),
            2 => {
                b.write(INDEX, b.add(b.read(INDEX), self.step));
                b.write(ROUND, b.add(b.read(ROUND), 1));
                b.guard(b.below(b.read(ROUND), ROUNDS));
                b.jump(1);
            }
            _ => {
                let sum = self.words(b).fold(b.read(SUM), |sum, (_, at)| mix(b, sum, b.load(self.word(), at)[0]));
                finish(b, sum);
            }
        }
    }

    fn word(&self) -> Access {
        word(self.access.space)
    }

    /// A word's number and address, for each word of the memory that a lane fills.
    fn words(&self, b: &Builder) -> impl Iterator<Item = (Value, Wide)> {
        let share = if self.access.space == Space::Private { 1 } else { self.lanes };
        let own = b.and(b.builtin(Builtin::LaneId), share - 1);
        let numbers = (0..self.memory.1 / 4 / share).map(move |row| b.add(own, row * share));
        numbers.map(|number| (number, element(b, self.memory.0, number)))
    }

    fn fill(&self, b: &Builder) {
        for (number, at) in self.words(b) {
            b.store(self.word(), at, &[b.mul(b.add(number, b.builtin(Builtin::LaneId)), 0x9e37_79b9)]);
        }
    }

    fn access(&self, b: &Builder, lane: Value) {
        let base = self.memory.0.wrapping_add_signed((-self.offset).into());
        let address = Address::new(b.add_wide(base, b.extend(b.read(INDEX), true)), self.offset);
        b.guard(b.lane_bit(self.mask));
        if self.stores {
            let data: Vec<_> =
                (0..self.access.words() as u32).map(|at| mix(b, b.add(lane, at), b.read(ROUND))).collect();
            b.store(self.access, address, &data);
        } else {
            b.write(SUM, b.load(self.access, address).into_iter().fold(b.read(SUM), |sum, word| mix(b, sum, word)));
        }
    }
}

fn mix(b: &Builder, sum: Value, word: Value) -> Value {
    b.add(b.mul(sum, 0x0101_0123), word)
}

#[test]
fn walks_give_the_same_data_and_the_same_faults_on_every_tier() {
    let (mut faults, mut clean) = (0, 0);
    for seed in seeds(200) {
        let walk = Walk::new(&mut Rng::with_seed(seed));
        let (lanes, output_words) = (walk.lanes, BYTES as usize / 4);
        let setup = Setup { lanes, divergence: Divergence::Mask, output_words, ..Setup::group_of(lanes) };
        let outcome = setup.agreed(&format!("seed {seed}, {walk:?}"), &|at, b| walk.lift(at, b));
        *(if outcome.is_ok() { &mut clean } else { &mut faults }) += 1;
    }
    assert!(faults > clean / 8 && clean > faults / 8, "{faults} faults and {clean} clean walks");
}
