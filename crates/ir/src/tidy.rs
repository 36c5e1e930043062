//! Removes from one instruction the steps that plain lifting leaves unused.

use lanesmith_lanes::MAX_INPUTS;
use smallvec::SmallVec;

use crate::{Flow, Inst, Op, Target, Type, Value};

/// Something for each step of an instruction.
type ByStep<T> = SmallVec<[T; 32]>;

/// Moves the steps to the end of `to`, with operations on constants folded, and without those that nothing reads.
pub fn tidy(steps: &mut Vec<Inst>, flow: &mut Flow, to: &mut Vec<Inst>) {
    fold_constants(steps, flow);
    let used = used_steps(steps, flow);
    if used.contains(&false) {
        keep(steps, flow, &used);
    }
    to.append(steps);
}

fn fold_constants(steps: &mut [Inst], flow: &mut Flow) {
    let Some(first) = steps.iter().position(|step| foldable(step).is_some()) else { return };
    let mut known = ByStep::from_elem(Value::ZERO, steps.len());
    let known = &mut known[..];
    known.iter_mut().zip(0..).for_each(|(value, index)| *value = Value::Result(index));
    for (index, step) in steps.iter_mut().enumerate().skip(first) {
        step.for_each_input_mut(|value| substitute(value, known));
        let Some((op, args)) = foldable(step) else { continue };
        let mut words = [0; MAX_INPUTS];
        words.iter_mut().zip(args).for_each(|(word, arg)| *word = arg.constant().unwrap_or(0));
        known[index..].iter_mut().zip(op.eval(&words)).take(op.outputs()).for_each(|(to, word)| *to = word.into());
    }
    for_each_operand(flow, |value| substitute(value, known));
}

#[inline]
fn foldable(step: &Inst) -> Option<(&Op, &[Value])> {
    let Inst::Op(op, args) = step else { return None };
    // An observer must see a float's argument overflow. Traces fold these later.
    (args.iter().all(|arg| matches!(arg, Value::Const(_))) && !matches!(op.result_type(), Some(Type::Float(_))))
        .then_some((op, args))
}

fn used_steps(steps: &[Inst], flow: &mut Flow) -> ByStep<bool> {
    let mut marks = ByStep::from_elem(false, steps.len());
    let used = &mut marks[..];
    let mark = |used: &mut [bool], value: Value| {
        if let Value::Result(step) = value {
            used[step as usize] = true;
        }
    };
    for_each_operand(flow, |value| mark(used, *value));
    for (index, step) in steps.iter().enumerate().rev() {
        used[index] |= !is_pure(step);
        match step {
            _ if !used[index] => {}
            Inst::Next => used[index - 1] = true,
            _ => step.for_each_input(|value| mark(used, value)),
        }
    }
    // A step that stays keeps all of its results.
    for (index, _) in steps.iter().enumerate().filter(|(_, step)| matches!(step, Inst::Next)) {
        used[index] |= used[index - 1];
    }
    marks
}

fn keep(steps: &mut Vec<Inst>, flow: &mut Flow, used: &[bool]) {
    let (mut renumbered, mut kept) = (ByStep::from_elem(Value::ZERO, steps.len()), 0);
    let renumbered = &mut renumbered[..];
    for index in (0..steps.len()).filter(|&index| used[index]) {
        steps[index].for_each_input_mut(|value| substitute(value, renumbered));
        steps.swap(kept, index);
        renumbered[index] = Value::Result(kept as u32);
        kept += 1;
    }
    steps.truncate(kept);
    for_each_operand(flow, |value| substitute(value, renumbered));
}

fn is_pure(step: &Inst) -> bool {
    use Inst::*;
    matches!(
        step,
        Next | Builtin(_) | Op(..) | Read(_) | ReadEvery(_) | Ballot { .. } | LaneBit(_) | FirstLane(_) | Guess(_)
    )
}

fn substitute(value: &mut Value, by_step: &[Value]) {
    if let Value::Result(step) = *value {
        *value = by_step[step as usize];
    }
}

fn for_each_operand(flow: &mut Flow, visit: impl FnMut(&mut Value)) {
    match flow {
        Flow::Jump(Target::Computed { address, state }, _) => {
            [&mut address.lo, &mut address.hi, state].into_iter().for_each(visit)
        }
        Flow::SetMask(mask) => [&mut mask.lo, &mut mask.hi].into_iter().for_each(visit),
        Flow::Barrier(barrier) => {
            let vote = barrier.vote.as_mut().map(|(vote, _)| vote);
            [&mut barrier.id, &mut barrier.expected].into_iter().chain(vote).for_each(visit);
        }
        Flow::SyncLanes { mask, .. } => [mask].into_iter().for_each(visit),
        _ => {}
    }
}
