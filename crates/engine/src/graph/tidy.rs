//! Removes from one instruction the steps that plain lifting leaves unused.

use lanesmith_ir::{Flow, Inst, Instruction, Type, Value};

/// Folds operations on constants, and drops steps whose results nothing reads.
pub fn tidy(mut instruction: Instruction) -> Instruction {
    fold_constants(&mut instruction);
    drop_unused(&mut instruction);
    instruction
}

fn fold_constants(instruction: &mut Instruction) {
    let mut known: Vec<Value> = (0..instruction.steps.len() as u32).map(Value::Result).collect();
    for (index, step) in instruction.steps.iter_mut().enumerate() {
        step.for_each_input_mut(|value| substitute(value, &known));
        let Inst::Op(op, args) = step else { continue };
        // An observer must see an argument overflow. Traces fold these later.
        if matches!(op.result_type(), Some(Type::Float(_))) {
            continue;
        }
        if let Some(words) = args.iter().map(|arg| arg.constant()).collect::<Option<smallvec::SmallVec<[u32; 8]>>>() {
            known[index..].iter_mut().zip(op.eval(&words)).take(op.outputs()).for_each(|(to, word)| *to = word.into());
        }
    }
    for_each_operand(&mut instruction.flow, |value| substitute(value, &known));
}

fn drop_unused(instruction: &mut Instruction) {
    let Instruction { steps, flow, .. } = instruction;
    let mut used = vec![false; steps.len()];
    let mark = |used: &mut [bool], value: Value| {
        if let Value::Result(step) = value {
            used[step as usize] = true;
        }
    };
    for_each_operand(flow, |value| mark(&mut used, *value));
    for (index, step) in steps.iter().enumerate().rev() {
        used[index] |= !is_pure(step);
        if used[index] && *step == Inst::Next {
            used[index - 1] = true;
        } else if used[index] {
            step.for_each_input(|value| mark(&mut used, value));
        }
    }
    let mut renumbered = Vec::with_capacity(steps.len());
    let mut kept = 0;
    steps.retain_mut(|step| {
        let index = renumbered.len();
        // A step that stays keeps all of its results.
        used[index] |= *step == Inst::Next && used[index - 1];
        step.for_each_input_mut(|value| substitute(value, &renumbered));
        renumbered.push(Value::Result(kept));
        kept += u32::from(used[index]);
        used[index]
    });
    for_each_operand(flow, |value| substitute(value, &renumbered));
}

fn is_pure(step: &Inst) -> bool {
    use Inst::*;
    matches!(step, Next | Builtin(_) | Op(..) | Read(_) | ReadEvery(_) | Ballot { .. } | LaneBit(_) | FirstLane(_))
}

fn substitute(value: &mut Value, by_step: &[Value]) {
    if let Value::Result(step) = *value {
        *value = by_step[step as usize];
    }
}

fn for_each_operand(flow: &mut Flow, visit: impl FnMut(&mut Value)) {
    use lanesmith_ir::Target::Computed;
    match flow {
        Flow::Jump(Computed { address, state }, _) => {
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
