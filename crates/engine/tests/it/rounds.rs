//! Seeded work-groups that pass values round through shared memory, while their waves diverge, leave and loop.

use fastrand::Rng;
use lanesmith_ir::*;

use crate::harness::*;
use crate::random::pick;
use crate::tiers::seeds;

const GROUPS: u32 = 14;
const SUM: Reg = Reg::Vector(0);
const ROUND: Reg = Reg::Vector(1);
const CONVERGENCE: Reg = Reg::Vector(2);
const COUNTER: Reg = Reg::Vector(3);
const ALL_LANES: Reg = Reg::Scalar(0);
/// The instructions of one stage: publish, barrier, open a branch, its body, close it, barrier.
const STAGE: u64 = 6;

struct Stages {
    seed: u64,
    count: u64,
    setup: Setup,
}

impl Stages {
    fn by_lane(&self) -> bool {
        self.setup.divergence == Divergence::Lanes
    }

    /// True in some lanes, some waves or some groups.
    fn condition(&self, rng: &mut Rng, b: &Builder) -> Value {
        let (group, items) = (b.builtin(Builtin::GroupId(0)), self.setup.block[0]);
        match rng.u8(..4) {
            0 => b.below(item(b), rng.u32(..items)),
            1 => b.below(b.builtin(Builtin::WaveId), b.and(group, 7)),
            2 => b.below(b.read(SUM), rng.u32(..)),
            _ => b.eq(group, rng.u32(GROUPS / 2..GROUPS)),
        }
    }

    fn stage(&self, at: u64, rng: &mut Rng, b: &Builder) {
        let (slot, sum) = (|index| b.mul(index, 4), b.read(SUM));
        match (at - 1) % STAGE {
            0 => {
                b.store(word(Space::Shared), slot(item(b)), &[sum]);
                b.store(word(Space::Global), self.place(b), &[sum]);
                b.write(CONVERGENCE, b.active_mask().lo);
                b.write(COUNTER, b.and(b.shr(sum, 9), 3));
            }
            1 | 5 => b.flow(Flow::Barrier(Barrier { same_place: rng.bool(), ..Barrier::GROUP })),
            2 if self.by_lane() => {
                b.guard(self.condition(rng, b));
                if rng.u8(..4) == 0 { b.flow(Flow::Exit) } else { b.jump(at + 2) }
            }
            2 if rng.u8(..4) == 0 => {
                b.guard(b.below(b.add(b.builtin(Builtin::WaveId), 10), b.builtin(Builtin::GroupId(0))));
                b.flow(Flow::Exit);
            }
            2 => b.flow(Flow::SetMask(b.ballot(self.condition(rng, b)))),
            3 => {
                let other = b.op(
                    Op::Int(IntOp::Min, Int::U32),
                    &[b.xor(item(b), rng.u32(..256)), (self.setup.block[0] - 1).into()],
                );
                let mixed = b.add(b.mul(sum, 0x0101_0123), b.load(word(Space::Shared), slot(other))[0]);
                b.write(SUM, b.add(mixed, b.active_mask().lo));
                if self.by_lane() && rng.bool() {
                    b.write(COUNTER, b.sub(b.read(COUNTER), 1));
                    b.guard(b.below(b.read(COUNTER), 4));
                    b.jump(at);
                }
            }
            _ if self.by_lane() => b.flow(Flow::Rejoin(CONVERGENCE)),
            _ => b.flow(Flow::SetMask(b.read_wide(ALL_LANES))),
        }
    }

    fn place(&self, b: &Builder) -> Wide {
        element(b, OUTPUT, b.add(b.mul(b.builtin(Builtin::GroupId(0)), self.setup.block[0]), item(b)))
    }

    fn lift(&self, at: u64, b: &Builder) {
        match at.checked_sub(1 + self.count * STAGE) {
            None if at == 0 => {
                b.write(SUM, b.mul(b.add(item(b), b.builtin(Builtin::GroupId(0))), 0x9e37_79b9));
                b.write_wide(ALL_LANES, b.active_mask());
            }
            None => self.stage(at, &mut Rng::with_seed(self.seed << 8 | at), b),
            Some(0) => {
                b.write(ROUND, b.add(b.read(ROUND), 1));
                b.guard(b.push(Inst::FirstLane(b.below(b.read(ROUND), 3))));
                b.jump(1);
            }
            Some(_) => {
                b.store(word(Space::Global), self.place(b), &[b.read(SUM)]);
                b.flow(Flow::Exit);
            }
        }
    }
}

#[test]
fn groups_with_barriers_give_the_same_results_on_every_tier() {
    for seed in seeds(30) {
        let rng = &mut Rng::with_seed(seed);
        let (lanes, divergence) = pick(rng, &[(32, Divergence::Lanes), (32, Divergence::Mask), (64, Divergence::Mask)]);
        let (block, grid) = ([pick(rng, &[32, 128, 150]), 1, 1], [GROUPS, 1, 1]);
        let setup = Setup { lanes, divergence, grid, block, ..Setup::group_of(GROUPS * block[0]) };
        let stages = Stages { seed, count: rng.u64(1..4), setup };
        let output = stages.setup.agreed(&format!("seed {seed}"), &|at, b| stages.lift(at, b));
        assert!(output.unwrap().iter().any(|&word| word != 0), "seed {seed} stored nothing");
    }
}
