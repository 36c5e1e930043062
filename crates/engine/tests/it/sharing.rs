//! Threads lift and compile code for each other.

use std::num::NonZeroUsize;
use std::ops::Range;

use fastrand::Rng;
use lanesmith_engine::{Options, Tier};
use lanesmith_ir::*;

use crate::harness::*;
use crate::tiers::seeds;

#[derive(Clone, Copy)]
enum Statement {
    /// Mixes this word and the state into a hash.
    Mix(u32),
    /// Mixes in the first word of the output, as it is when the statement is lifted.
    MixCode,
    /// Mixes in the work-item's word of this buffer. The input is all zeros.
    MixFrom(u64),
    SetState(u32),
    /// Jumps over so many statements.
    Skip(usize),
    /// Stores the hash in the output, and flushes the code.
    Rewrite,
}

/// Statements of several lengths, each with its address. Between their starts lie others, which must not run.
struct Script(Vec<(u64, Statement)>);

impl Script {
    fn new(rng: &mut Rng, mut statements: Vec<Statement>) -> Self {
        statements.extend([Statement::Mix(0); 100]);
        let addresses = std::iter::successors(Some(0), |address| Some(address + rng.u64(1..4)));
        Self(addresses.zip(statements).collect())
    }

    /// The hash that the work-item brings to the statement at `end`.
    fn hash(&self, item: u32, end: usize) -> u32 {
        let (mut at, mut hash, mut state, mut code, mut own) = (0, item, 0, 0, 0);
        while at < end {
            at += 1;
            match self.0[at - 1].1 {
                Statement::Mix(word) => hash = hash.wrapping_mul(33) ^ word ^ state,
                Statement::MixCode => hash = hash.wrapping_mul(33) ^ code ^ state,
                Statement::MixFrom(buffer) => hash = hash.wrapping_mul(33) ^ if buffer == OUTPUT { own } else { 0 },
                Statement::SetState(new) => state = new,
                Statement::Skip(count) => at += count,
                Statement::Rewrite => (code, own) = (self.hash(0, at - 1), hash),
            }
        }
        hash
    }
}

impl Program for &Script {
    fn machine(&self) -> Machine {
        Machine { lanes: 32, vector_registers: 200, scalar_registers: 1, divergence: Divergence::Mask, lockstep: true }
    }

    fn prologue(&self, b: &Builder) -> Location {
        b.write(v(0), b.add(b.mul(b.builtin(Builtin::GroupId(0)), 32), item(b)));
        b.write(v(7), b.read(v(0)));
        0.into()
    }

    fn extent(&self) -> Option<(Range<u64>, u64)> {
        Some((0..self.0[self.0.len() - 1].0 + 500, 2))
    }

    fn lift(&self, at: Location, memory: &dyn CodeReader, b: &Builder) -> Result<Location, String> {
        let index = self.0.partition_point(|&(address, _)| address <= at.address) - 1;
        let place = |index: usize| Location { address: self.0[index].0, ..at };
        let mix = |word: u32| b.write(v(7), b.xor(b.mul(b.read(v(7)), 33), word ^ at.state));
        if self.0[index].0 != at.address {
            mix(!0);
            return if at.address.is_multiple_of(5) { Err("no".into()) } else { Ok((at.address + 1).into()) };
        }
        if index + 1 == self.0.len() {
            b.store(word(Space::Global), element(b, OUTPUT, b.read(v(0))), &[b.read(v(7))]);
            b.flow(Flow::Exit);
            return Ok((at.address + 1).into());
        }
        match self.0[index].1 {
            Statement::Mix(word) => mix(word),
            Statement::MixCode => {
                let mut bytes = [0; 4];
                memory.read(OUTPUT, &mut bytes);
                mix(u32::from_le_bytes(bytes));
            }
            Statement::MixFrom(buffer) => {
                let loaded = b.load(word(Space::Global), element(b, buffer, item(b)))[0];
                b.write(v(7), b.xor(b.mul(b.read(v(7)), 33), loaded));
            }
            Statement::SetState(state) => return Ok(Location { state, ..place(index + 1) }),
            Statement::Skip(count) => b.jump(place(index + 1 + count)),
            Statement::Rewrite => {
                b.store(word(Space::Global), element(b, OUTPUT, b.read(v(0))), &[b.read(v(7))]);
                b.flow(Flow::FlushCode);
            }
        }
        Ok(place(index + 1))
    }

    fn describe(&self, _: Location, _: &dyn CodeReader) -> Description {
        Description::default()
    }

    fn register_name(&self, _: Reg) -> Option<String> {
        None
    }
}

#[test]
fn long_code_runs_alike_on_any_number_of_threads() {
    for seed in seeds(12) {
        let rng = &mut Rng::with_seed(seed);
        let statement = |rng: &mut Rng| match rng.u8(..60) {
            0 => Statement::SetState(rng.u32(..2)),
            1 => Statement::Skip(rng.usize(..90)),
            _ => Statement::Mix(rng.u32(..)),
        };
        let statements = (0..rng.usize(..1500)).map(|_| statement(rng)).collect();
        let code = Script::new(rng, statements);
        let setup = Setup { grid: [8, 1, 1], output_words: 256, ..Setup::group_of(32) };
        let expected: Vec<_> = (0..256).map(|item| code.hash(item, code.0.len() - 1)).collect();
        for threads in [1, 2, 5].into_iter().filter_map(NonZeroUsize::new) {
            let options = Options { threads, tier: Tier::Compiled, ..Options::default() };
            assert!(setup.run_program(&options, &code).unwrap() == expected, "seed {seed}, {threads} threads");
        }
    }
}

#[test]
fn code_that_the_guest_can_write_is_lifted_again() {
    use Statement::*;
    let code = Script::new(&mut Rng::with_seed(1), vec![Mix(5), MixFrom(INPUT), Rewrite, MixCode, MixFrom(OUTPUT)]);
    let expected: Vec<_> = (0..32).map(|item| code.hash(item, code.0.len() - 1)).collect();
    let setup = Setup { input: vec![0; 64], ..Setup::group_of(32) };
    every_way().for_each(|options| assert_eq!(setup.run_program(&options, &code).unwrap(), expected));
}

/// Two work-groups wait for each other, so each has a thread. They then come to one loop by different ways.
#[test]
fn threads_share_compiled_code_only_where_it_is_the_same() {
    let (factor, round, flag) =
        (Reg::Scalar(0), Reg::Scalar(1), |b: &Builder, group| element(b, OUTPUT, b.add(group, 64)));
    let access = Access { sync: Some((Order::Relaxed, Scope::Device)), ..word(Space::Global) };
    for (factors, has_extra_exit) in [([5, 5], false), ([5, 9], false), ([5, 5], true)] {
        let code: Code = &|at, b| {
            let group = b.builtin(Builtin::GroupId(0));
            let jump_if = |condition, to| (b.guard(condition), b.jump(to)).1;
            match at {
                0 => b.store(access, flag(b, group), &[1.into()]),
                1 => jump_if(b.eq(b.load(access, flag(b, b.xor(group, 1)))[0], 0), 1),
                2 => jump_if(b.eq(group, 0), 5),
                3 => jump_if(b.eq(group, 1), 7),
                5 | 8 => b.write(factor, factors[usize::from(at == 8)]),
                6 | 9 => b.jump(10),
                7 if has_extra_exit => jump_if(b.eq(b.read(v(1)), b.builtin(Builtin::LiveLanes)), 4),
                10 => b.write(v(0), b.add(b.mul(b.read(v(0)), b.read(factor)), item(b))),
                11 => b.write(round, b.add(b.read(round), 1)),
                12 => jump_if(b.below(b.read(round), 3), 10),
                13 => {
                    b.store(word(Space::Global), element(b, OUTPUT, b.add(b.mul(group, 32), item(b))), &[b.read(v(0))])
                }
                7 => {}
                _ => b.flow(Flow::Exit),
            }
        };
        let setup = Setup { grid: [2, 1, 1], output_words: 66, ..Setup::group_of(32) };
        let options = Options { threads: NonZeroUsize::new(2).unwrap(), tier: Tier::Compiled, ..Options::default() };
        let expected =
            factors.into_iter().flat_map(|factor| (0..32).map(move |lane| lane * (factor * factor + factor + 1)));
        assert_eq!(setup.run(&options, code).unwrap()[..64], expected.collect::<Vec<_>>());
    }
}
