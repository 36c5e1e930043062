//! Seeded loops whose registers stay in the host's, while their accesses keep changing their ways.

use fastrand::Rng;
use lanesmith_ir::*;

use crate::harness::*;
use crate::random::{any_op, any_word, pick};
use crate::tiers::seeds;

const WORDS: u32 = 2048;
const ROUNDS: u32 = 24;
const ROUND: Reg = Reg::Scalar(0);

struct Body<'a> {
    b: &'a Builder,
    rng: Rng,
    registers: u32,
    by_lane: bool,
}

impl Body<'_> {
    fn register(&mut self) -> Reg {
        v(self.rng.u32(..self.registers))
    }

    fn value(&mut self) -> Value {
        self.b.read(self.register())
    }

    /// It keeps what the register held, so that nothing that goes wrong is forgotten.
    fn mix(&mut self, word: Value) {
        let reg = self.register();
        self.b.write(reg, self.b.add(self.b.mul(self.b.read(reg), 33), word));
    }

    /// True in every few rounds.
    fn now_and_then(&mut self) -> Value {
        self.b.eq(self.b.and(self.b.read(ROUND), 3), self.rng.u32(..4))
    }

    fn address(&mut self, is_store: bool) -> Wide {
        let (b, any) = (self.b, self.value());
        let index = match self.rng.u8(..4) {
            0 => b.add(item(b), b.read(ROUND)),
            1 => b.mul(item(b), self.rng.u32(2..20)),
            2 => b.select(self.now_and_then(), b.and(any, 1023), item(b)),
            _ => b.and(any, pick(&mut self.rng, &[15, 1023])),
        };
        let changes = if is_store || self.rng.bool() { Value::FALSE } else { self.now_and_then() };
        Wide { lo: b.mul(index, 4), hi: b.add(changes, 2) }
    }

    fn instruction(&mut self) {
        let (b, bytes) = (self.b, pick(&mut self.rng, &[1, 4, 4, 4, 8, 16]));
        let access = Access::new(Space::Global, bytes, bytes.min(4));
        if self.rng.u8(..5) == 0 {
            b.guard(if self.rng.bool() { self.now_and_then() } else { b.below(self.value(), 1 << 31) });
        }
        match self.rng.u8(..10) {
            0 | 1 => b.load(access, self.address(false)).into_iter().for_each(|word| self.mix(word)),
            2 => b.store(access, self.address(true), &(0..access.words()).map(|_| self.value()).collect::<Vec<_>>()),
            3 if !self.by_lane => {
                let shuffled = b.shuffle(b.push(Inst::ReadEvery(self.register())), self.value());
                self.mix(shuffled);
            }
            4 => {
                let (first, second) = (self.register(), self.register());
                let words = [first, second].map(|reg| b.read(reg));
                [second, first].into_iter().zip(words).for_each(|(reg, word)| b.write(reg, word));
            }
            5 => {
                let first = b.push(Inst::FirstLane(self.value()));
                self.mix(first);
            }
            _ => {
                let op = any_op(&mut self.rng);
                let args: Vec<Value> = (0..op.inputs()).map(|_| self.value()).collect();
                b.op_words(op, &args).into_iter().for_each(|word| self.mix(word));
            }
        }
    }

    /// Some lanes may leave early.
    fn repeat(&mut self) {
        let (b, round) = (self.b, self.b.add(self.b.read(ROUND), 1));
        let rounds = if self.by_lane && self.rng.bool() { b.add(b.and(item(b), 15), 9) } else { ROUNDS.into() };
        b.write(ROUND, round);
        b.guard(b.below(round, rounds));
        b.jump(1);
    }
}

#[test]
fn loops_give_the_same_results_on_every_tier() {
    for seed in seeds(200) {
        let rng = &mut Rng::with_seed(seed);
        let (lanes, by_lane) = pick(rng, &[(32, true), (32, false), (64, false)]);
        let (registers, length) = (pick(rng, &[1, 2, 4, 14]), rng.u64(2..14));
        let (divergence, input) =
            (if by_lane { Divergence::Lanes } else { Divergence::Mask }, (0..WORDS).map(|_| any_word(rng)).collect());
        let items = pick(rng, &[lanes, lanes, lanes - 5]);
        let setup = Setup { lanes, divergence, input, output_words: 2 * WORDS as usize, ..Setup::group_of(items) };
        let output = setup.agreed(&format!("seed {seed}"), &|at, b| {
            let mut body = Body { b, rng: Rng::with_seed(seed << 8 | at), registers, by_lane };
            let place = |buffer, number: u32| element(b, buffer, b.add(item(b), 64 * number));
            if at == 0 {
                (0..registers).for_each(|at| b.write(v(at), b.load(word(Space::Global), place(INPUT, at))[0]));
            } else if at < length {
                body.instruction();
            } else if at == length {
                body.repeat();
            } else {
                (0..registers).for_each(|at| b.store(word(Space::Global), place(OUTPUT, 32 + at), &[b.read(v(at))]));
                b.store(word(Space::Global), place(OUTPUT, 63), &[b.read(ROUND)]);
                b.flow(Flow::Exit);
            }
        });
        assert_eq!(output.unwrap()[64 * 63], ROUNDS, "seed {seed}");
    }
}
