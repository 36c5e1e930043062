//! Seeded calls and returns. Traces expect lanes to skip a guarded call and to return to just after one, and these often
//! do not.

use fastrand::Rng;
use lanesmith_ir::*;

use crate::harness::*;
use crate::random::pick;
use crate::tiers::seeds;

const GROUPS: u32 = 10;
const FUNCTIONS: u64 = 2;
/// How many instructions each call takes, and each function.
const CALL: u64 = 5;
const FUNCTION: u64 = 4;
const SUM: Reg = Reg::Vector(0);
/// Only the last instruction reads it.
const WITNESS: Reg = Reg::Vector(1);
const ROUND: Reg = Reg::Vector(2);

/// Which work-items do something.
#[derive(Clone, Copy)]
enum Who {
    All,
    Nobody,
    /// Nobody, as the optimiser can see.
    PlainlyNobody,
    SomeGroups,
    SomeLanes,
}

#[derive(Clone, Copy)]
struct Call {
    function: u64,
    is_computed: bool,
    skips: Who,
    /// They return one instruction late.
    strays: Who,
}

struct Caller {
    by_lane: bool,
    calls: Vec<Call>,
}

impl Caller {
    fn new(rng: &mut Rng, by_lane: bool) -> Self {
        let some = if by_lane { Who::SomeLanes } else { Who::SomeGroups };
        let who =
            |rng: &mut Rng| pick(rng, &[Who::All, Who::Nobody, Who::Nobody, Who::PlainlyNobody, Who::SomeGroups, some]);
        let calls = (0..pick(rng, &[1, 3, 6, 40])).map(|_| Call {
            function: rng.u64(..FUNCTIONS),
            is_computed: rng.u8(..4) == 0,
            skips: who(rng),
            strays: who(rng),
        });
        Self { by_lane, calls: calls.collect() }
    }

    fn link(&self) -> Reg {
        if self.by_lane { v(3) } else { Reg::Scalar(0) }
    }

    fn end(&self) -> u64 {
        1 + CALL * self.calls.len() as u64
    }

    fn start_of(&self, function: u64) -> u64 {
        self.end() + 1 + FUNCTION * function
    }

    fn lift(&self, at: u64, b: &Builder) {
        let slot = b.add(b.mul(b.builtin(Builtin::GroupId(0)), 32), item(b));
        if at == 0 {
            [SUM, WITNESS, ROUND].into_iter().for_each(|reg| b.write(reg, slot));
        } else if at < self.end() {
            self.call(self.calls[((at - 1) / CALL) as usize], at, b);
        } else if at == self.end() {
            b.store(word(Space::Global), element(b, OUTPUT, slot), &[b.xor(b.read(SUM), b.read(WITNESS))]);
            b.flow(Flow::Exit);
        } else {
            self.function(at, b);
        }
    }

    fn call(&self, call: Call, at: u64, b: &Builder) {
        let start = self.start_of(call.function);
        match (at - 1) % CALL {
            0 => {
                b.guard(does(call.skips, at, b));
                b.jump(at + 4);
            }
            1 => b.write(self.link(), b.sub(at as u32 + 2, does(call.strays, at, b))),
            2 if call.is_computed => b.flow(Flow::Jump(computed((start as u32).into()), JumpKind::Call)),
            2 => b.flow(Flow::Jump(Target::Fixed(start.into()), JumpKind::Call)),
            // A stray lane keeps what the function wrote here.
            3 => b.write(WITNESS, b.add(b.read(SUM), 1)),
            _ => mix(b, at),
        }
    }

    /// Its loop keeps a trace from seeing the call and the return at once.
    fn function(&self, at: u64, b: &Builder) {
        match (at - self.start_of(0)) % FUNCTION {
            0 => [(ROUND, Value::ZERO), (WITNESS, b.not(b.read(SUM)))]
                .into_iter()
                .for_each(|(to, word)| b.write(to, word)),
            1 => mix(b, at),
            2 => {
                let round = b.add(b.read(ROUND), 1);
                b.write(ROUND, round);
                b.guard(b.below(round, 2));
                b.jump(at - 1);
            }
            _ => b.flow(Flow::Jump(computed(b.read(self.link())), JumpKind::Return)),
        }
    }
}

fn computed(address: Value) -> Target {
    Target::Computed { address: address.into(), state: Value::ZERO }
}

fn mix(b: &Builder, at: u64) {
    b.write(SUM, b.add(b.mul(b.read(SUM), 0x0101_0123), at as u32));
}

/// A truth value that the optimiser cannot foresee.
fn does(who: Who, at: u64, b: &Builder) -> Value {
    let group = b.op(Op::Bit(BitOp::Reverse), &[b.builtin(Builtin::GroupId(0))]);
    let some = |word| b.below(b.mul(b.add(word, at as u32), 0x9e37_79b9), 0x9000_0000);
    match who {
        Who::All => b.ne(group, 1),
        Who::Nobody => b.eq(group, 1),
        Who::PlainlyNobody => b.eq(b.builtin(Builtin::GroupId(0)), GROUPS),
        Who::SomeGroups => some(b.builtin(Builtin::GroupId(0))),
        Who::SomeLanes => some(b.read(SUM)),
    }
}

#[test]
fn calls_give_the_same_results_on_every_tier_and_on_many_threads() {
    for seed in seeds(30) {
        let caller = Caller::new(&mut Rng::with_seed(seed), seed % 3 > 0);
        let setup = Setup {
            divergence: if caller.by_lane { Divergence::Lanes } else { Divergence::Mask },
            grid: [GROUPS, 1, 1],
            output_words: 32 * GROUPS as usize,
            ..Setup::group_of(32)
        };
        let output = setup.agreed_on_threads(&format!("seed {seed}"), &|at, b| caller.lift(at, b));
        assert!(output.iter().any(|&word| word != 0), "seed {seed} stored nothing");
    }
}

#[test]
fn a_return_with_another_high_word_or_state_does_not_go_to_the_callers_place() {
    for (high, state, result) in [(0, 0, 10), (1, 0, 20), (0, 1, 11)] {
        let setup = Setup { input: vec![high, state], ..Setup::group_of(32) };
        for options in every_way() {
            assert_eq!(setup.run_program(&options, Stray(setup.listing(&|_, _| {}))).unwrap(), [result; 32]);
        }
    }
}

/// Its function takes the high word and the state of its return from the input.
struct Stray<'a>(Listing<'a>);

impl Program for Stray<'_> {
    fn machine(&self) -> Machine {
        self.0.machine()
    }

    fn prologue(&self, _: &Builder) -> Location {
        0.into()
    }

    fn lift(&self, at: Location, _: &dyn CodeReader, b: &Builder) -> Result<Location, String> {
        let input = |index: u32| b.load(Access { for_wave: true, ..word(Space::Global) }, element(b, INPUT, index))[0];
        match at.address {
            0 => b.flow(Flow::Jump(Target::Fixed(2.into()), JumpKind::Call)),
            1 => finish(b, (10 + at.state).into()),
            2 => {
                let target = Target::Computed { address: Wide { lo: 1.into(), hi: input(0) }, state: input(1) };
                b.flow(Flow::Jump(target, JumpKind::Return));
            }
            _ => finish(b, 20.into()),
        }
        Ok((at.address + 1).into())
    }

    fn describe(&self, _: Location, _: &dyn CodeReader) -> Description {
        Description::default()
    }

    fn register_name(&self, _: Reg) -> Option<String> {
        None
    }
}
