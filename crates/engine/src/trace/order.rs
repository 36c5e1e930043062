//! Drops the values that nothing needs, and orders the rest so that lane-by-lane work forms long runs.
//!
//! The compiler keeps values in host registers only within a run, so scalar work and memory accesses move ahead of
//! the run that is forming whenever they do not depend on it. Loads stay right before it, so that it can read their
//! memory itself. Effects keep their order.
//!
//! A scalar that only one other scalar or one exit reads comes right before that *reader*, so that the compiler can
//! hand it over in a register or in the flags.

use lanesmith_ir::Value;

use super::dag::{Dag, Def, Pure, index};
use crate::frame::Source;

/// Scalars that are handed over form trees, which are walked by recursion.
const DEEPEST_TREE: u8 = 32;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Placed,
    /// Among the loads before the run.
    Loading,
    /// In the run that is forming.
    InRun,
    /// Scalar work on a ballot of that run.
    AfterRun,
}

enum Class {
    Lanewise,
    Scalar,
    Load,
    /// Anything else: it keeps its order with its like.
    Fixed,
    /// It takes no step of its own.
    Free,
}

/// The indexes of the definitions that take a step, in the order to run them.
pub fn order(dag: &Dag) -> Vec<usize> {
    let mut lists = Lists { stage: vec![Stage::Placed; dag.defs.len()], ..Lists::default() };
    let needed = needed(dag);
    let (waits_for_reader, mut tree) = (find_handed_over(dag, &needed), Vec::new());
    for at in needed.into_iter().filter(|&at| !waits_for_reader[at]) {
        let waits_for = lists.collect(dag, at, &waits_for_reader, &mut tree);
        if let Some(stage) = lists.make_way_for(dag, at, waits_for) {
            lists.stage[at] = stage;
            lists.by_stage[stage as usize].append(&mut tree);
            lists.holds_writes |= matches!(dag.defs[at], Def::Write { .. }) && stage != Stage::Placed;
        }
        tree.clear();
    }
    let [placed, ..] = lists.by_stage;
    placed
}

/// For each definition, whether it is a scalar that goes with its only reader.
fn find_handed_over(dag: &Dag, needed: &[usize]) -> Vec<bool> {
    let is_scalar_op = |at: usize| {
        matches!(dag.defs[at], Def::Pure(Pure::Op(..) | Pure::Reached(_))) && dag.is_uniform(Value::Result(at as u32))
    };
    let (mut is_read, mut is_handed_over) = (vec![false; dag.defs.len()], vec![false; dag.defs.len()]);
    let mut depths = vec![0u8; dag.defs.len()];
    for &at in needed {
        let takes_over = matches!(dag.defs[at], Def::Exit { .. }) || is_scalar_op(at);
        dag.defs[at].for_each_input(|input| {
            let is_first = !std::mem::replace(&mut is_read[input], true);
            is_handed_over[input] = is_first && takes_over && is_scalar_op(input) && depths[input] < DEEPEST_TREE;
            if is_handed_over[input] {
                depths[at] = depths[at].max(depths[input] + 1);
            }
        });
    }
    is_handed_over
}

#[derive(Default)]
struct Lists {
    stage: Vec<Stage>,
    by_stage: [Vec<usize>; 4],
    /// Whether a register write is still to be placed, which no exit may pass.
    holds_writes: bool,
}

impl Lists {
    /// Lists what is handed over to the definition, and then itself. Gives the latest stage of their other inputs.
    fn collect(&self, dag: &Dag, at: usize, is_handed_over: &[bool], tree: &mut Vec<usize>) -> Stage {
        let mut latest = Stage::Placed;
        dag.defs[at].for_each_input(|input| {
            latest = latest.max(match is_handed_over[input] {
                true => self.collect(dag, input, is_handed_over, tree),
                false => self.stage[producer(dag, input)],
            });
        });
        tree.push(at);
        latest
    }

    /// Places what must come before the definition, and gives its stage if it takes a step.
    fn make_way_for(&mut self, dag: &Dag, at: usize, waits_for: Stage) -> Option<Stage> {
        Some(match classify(dag, at) {
            Class::Free => return None,
            Class::Lanewise if waits_for == Stage::AfterRun => self.place_up_to(Stage::AfterRun, Stage::InRun),
            Class::Lanewise => Stage::InRun,
            Class::Scalar if waits_for >= Stage::InRun => Stage::AfterRun,
            Class::Scalar => self.place_up_to(waits_for, Stage::Placed),
            Class::Load => self.place_up_to(waits_for, Stage::Loading),
            Class::Fixed if self.holds_writes && matches!(dag.defs[at], Def::Exit { .. }) => {
                self.place_up_to(Stage::AfterRun, Stage::Placed)
            }
            Class::Fixed => self.place_up_to(waits_for.max(Stage::Loading), Stage::Placed),
        })
    }

    /// Places what is at the `last` stage and before it, and gives `then`. A run brings the work after it along.
    fn place_up_to(&mut self, last: Stage, then: Stage) -> Stage {
        let count = if last >= Stage::InRun { Stage::AfterRun } else { last } as usize;
        let [placed, waiting @ ..] = &mut self.by_stage;
        for at in waiting[..count].iter_mut().flat_map(|list| list.drain(..)) {
            self.stage[at] = Stage::Placed;
            placed.push(at);
        }
        self.holds_writes &= last < Stage::InRun;
        then
    }
}

/// The definition whose step computes the value at `at`.
fn producer(dag: &Dag, at: usize) -> usize {
    if let Def::Part(whole) = dag.defs[at] { index(whole).unwrap_or(at) } else { at }
}

fn classify(dag: &Dag, at: usize) -> Class {
    match dag.defs[at] {
        Def::Pure(Pure::Initial(_)) | Def::Part(_) => Class::Free,
        Def::Pure(Pure::Op(..)) if dag.is_uniform(Value::Result(at as u32)) => Class::Scalar,
        Def::Pure(Pure::Reached(_)) | Def::Write { home: Source::Scalar(_), .. } => Class::Scalar,
        Def::Pure(Pure::Shuffle { .. }) if dag.is_early(Value::Result(at as u32)) => Class::Scalar,
        ref def if def.is_load() => Class::Load,
        Def::Pure(Pure::Op(..) | Pure::Ramp { .. } | Pure::Ballot(_) | Pure::LaneBit(_)) | Def::Write { .. } => {
            Class::Lanewise
        }
        _ => Class::Fixed,
    }
}

/// The effects and the values that they depend on, with the check of the guesses first. Loads count as effects, since
/// they can fault.
fn needed(dag: &Dag) -> Vec<usize> {
    let mut needed = with_inputs(dag, |at| !matches!(dag.defs[at], Def::Pure(_) | Def::Part(_)));
    let mut list = Vec::with_capacity(needed.len());
    if let Some(check) = dag.check {
        let first = with_inputs(dag, |at| at == check);
        list.extend((0..first.len()).filter(|&at| first[at]).inspect(|&at| needed[at] = false));
    }
    list.extend((0..needed.len()).filter(|&at| needed[at]));
    list
}

/// Marks the `wanted` definitions, and all that they depend on.
fn with_inputs(dag: &Dag, wanted: impl Fn(usize) -> bool) -> Vec<bool> {
    let mut marks = vec![false; dag.defs.len()];
    for (at, def) in dag.defs.iter().enumerate().rev() {
        marks[at] |= wanted(at);
        if marks[at] {
            def.for_each_input(|input| marks[input] = true);
        }
    }
    marks
}
