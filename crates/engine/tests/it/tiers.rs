//! The optimiser and the compiler against the stepper.
//!
//! `LANESMITH_SEEDS=1000..50000` tries other seeds than the usual few.

use std::ops::Range;

use fastrand::Rng;
use lanesmith_ir::*;

use crate::harness::*;
use crate::random::{RandomProgram, any_op, any_word};

pub fn seeds(usual: u64) -> Range<u64> {
    let Ok(text) = std::env::var("LANESMITH_SEEDS") else { return 0..usual };
    let (first, end) = text.split_once("..").expect("LANESMITH_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn random_programs_give_the_same_results_on_every_tier() {
    for seed in seeds(120) {
        let program = RandomProgram::new(seed);
        let output = program.setup.agreed(&format!("seed {seed}"), &|at, b| program.lift(at, b));
        assert!(output.unwrap().iter().any(|&word| word != 0), "seed {seed} stored nothing");
    }
}

/// Each operand is a vector, a scalar or a constant, so every host form of the operation is tried.
#[test]
fn single_operations_match_the_lane_library() {
    for seed in seeds(700) {
        let rng = &mut Rng::with_seed(seed);
        let op = any_op(rng);
        let kinds: Vec<u8> = (0..op.inputs()).map(|_| rng.u8(..4)).collect();
        let input: Vec<u32> = (0..64 * op.inputs()).map(|_| any_word(rng)).collect();
        let index = |which: usize, lane: usize| 64 * which + if kinds[which] < 2 { 0 } else { lane };
        let setup = Setup { input: input.clone(), output_words: 128, ..Setup::group_of(64) };
        let output = setup.agreed(&format!("seed {seed}, {op:?} on {kinds:?}"), &|_, b| {
            let load = |index: Value| b.load(word(Space::Global), element(b, INPUT, index))[0];
            let operand = |which: usize| match kinds[which] {
                0 => input[64 * which].into(),
                1 => load((64 * which as u32).into()),
                _ => load(b.add(item(b), 64 * which as u32)),
            };
            let results = b.op_words(op, &(0..op.inputs()).map(operand).collect::<Vec<_>>());
            b.store(word(Space::Global), element(b, OUTPUT, b.add(item(b), 64)), &results[results.len() - 1..]);
            finish(b, results[0]);
        });
        let output = output.unwrap();
        for lane in 0..64 {
            let expected = op.eval(&(0..op.inputs()).map(|which| input[index(which, lane)]).collect::<Vec<_>>());
            assert_eq!(
                [output[lane], output[64 + lane]],
                [expected[0], expected[op.outputs() - 1]],
                "{op:?}, seed {seed}"
            );
        }
    }
}

/// Only the last NaN of a chain is made canonical, so any other use of an earlier one must still see the right bits.
#[test]
fn a_nan_in_the_middle_of_a_chain_is_canonical_where_it_is_seen() {
    let add = Op::Float(FloatOp::Add, Float::F32, Policy { nan: NanRule::Canonical, ..Policy::default() });
    let setup = Setup { input: vec![0x7fc0_0123; 32], ..Setup::group_of(32) };
    let output = setup.agreed("chain", &|_, b| {
        let nan = b.load(word(Space::Global), element(b, INPUT, item(b)))[0];
        let negated = b.xor(b.op(add, &[nan, nan]), 0x8000_0000);
        finish(b, b.sub(negated, b.op(add, &[negated, nan])));
    });
    assert_eq!(output.unwrap(), [0x8000_0000; 32]);
}

#[test]
fn more_live_values_than_host_registers_are_spilled() {
    let setup = Setup { input: (0..32).collect(), ..Setup::group_of(32) };
    let output = setup.agreed("spills", &|_, b| {
        let x = b.load(word(Space::Global), element(b, INPUT, item(b)))[0];
        let products: Vec<Value> = (0..100).map(|k| b.mul(x, 2 * k + 3)).collect();
        finish(b, products.into_iter().rev().fold(x, |sum, product| b.add(sum, product)));
    });
    assert_eq!(output.unwrap(), (0..32).map(|x| x * 10201).collect::<Vec<_>>());
}
