//! Drops the values that nothing needs, and orders the rest so that lane-by-lane work forms long runs.
//!
//! The compiler keeps values in host registers only within a run, so scalar work and memory accesses move ahead of
//! the run that is forming whenever they do not depend on it. Effects keep their order.

use lanesmith_ir::{Reg, Value};

use super::dag::{Dag, Def, Pure, index};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Placed,
    /// In the run that is forming.
    InRun,
    /// Scalar work on a ballot of that run.
    AfterRun,
}

enum Class {
    Lanewise,
    Scalar,
    /// Anything else: it keeps its order with its like.
    Fixed,
    /// It takes no step of its own.
    Free,
}

/// The indexes of the definitions that take a step, in the order to run them.
pub fn order(dag: &Dag) -> Vec<usize> {
    let mut lists = Lists { stage: vec![Stage::Placed; dag.defs.len()], ..Lists::default() };
    for at in needed(dag) {
        let def = &dag.defs[at];
        let mut waits_for = Stage::Placed;
        def.for_each_input(|input| waits_for = waits_for.max(lists.stage[producer(dag, input)]));
        match classify(dag, at) {
            Class::Free => continue,
            Class::Lanewise => {
                if waits_for == Stage::AfterRun {
                    lists.close_run();
                }
                lists.add(at, Stage::InRun);
            }
            Class::Scalar => lists.add(at, if waits_for == Stage::Placed { Stage::Placed } else { Stage::AfterRun }),
            Class::Fixed => {
                if waits_for != Stage::Placed || lists.holds_writes && matches!(def, Def::Exit { .. }) {
                    lists.close_run();
                }
                lists.add(at, Stage::Placed);
            }
        }
        lists.holds_writes |= matches!(def, Def::Write { .. }) && lists.stage[at] != Stage::Placed;
    }
    lists.placed
}

#[derive(Default)]
struct Lists {
    stage: Vec<Stage>,
    placed: Vec<usize>,
    run: Vec<usize>,
    after_run: Vec<usize>,
    /// Whether a register write is still to be placed, which no exit may pass.
    holds_writes: bool,
}

impl Lists {
    fn add(&mut self, at: usize, stage: Stage) {
        self.stage[at] = stage;
        match stage {
            Stage::Placed => self.placed.push(at),
            Stage::InRun => self.run.push(at),
            Stage::AfterRun => self.after_run.push(at),
        }
    }

    fn close_run(&mut self) {
        for at in self.run.drain(..).chain(self.after_run.drain(..)) {
            self.stage[at] = Stage::Placed;
            self.placed.push(at);
        }
        self.holds_writes = false;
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
        Def::Write { reg: Reg::Scalar(_), .. } => Class::Scalar,
        Def::Pure(Pure::Op(..) | Pure::Ramp { .. } | Pure::Ballot(_) | Pure::LaneBit(_)) | Def::Write { .. } => {
            Class::Lanewise
        }
        _ => Class::Fixed,
    }
}

/// The effects, and the values that they depend on. Loads count as effects, since they can fault.
fn needed(dag: &Dag) -> impl Iterator<Item = usize> {
    let mut needed = vec![false; dag.defs.len()];
    for (at, def) in dag.defs.iter().enumerate().rev() {
        needed[at] |= !matches!(def, Def::Pure(_) | Def::Part(_));
        if needed[at] {
            def.for_each_input(|input| needed[input] = true);
        }
    }
    (0..dag.defs.len()).filter(move |&at| needed[at])
}
