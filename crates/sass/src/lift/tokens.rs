//! How sm_53 to sm_61 reconverge. `SSY` and `PBK` push a token that names a place, and `SYNC` and `BRK` go to the place
//! of the last token of their kind. Compiled code reaches each instruction with one stack, so that is found when
//! lifting, and a token's depth picks a convergence barrier for it.

use lanesmith_ir::{Flow, JumpKind, Location, Reg, Target};

use super::Lifter;
use super::flow::{address_of, label};
use crate::launch::{code_address, code_position};
use crate::register::{File, Register};

/// The opcode that pushed each token, and the place that it names.
type Stack<'a> = Vec<(&'a str, u64)>;

/// The stack on the way from the function's start to this instruction, if there is such a way.
fn stack<'a>(x: &Lifter<'a>) -> Option<Stack<'a>> {
    let code = &x.site.scope.subject.image.sections[x.site.section];
    let index_of = |address| code.line_at(code_position(address)?.1);
    let (mut seen, mut pending) = (vec![false; code.lines.len()], vec![(0, Stack::new())]);
    while let Some((index, mut stack)) = pending.pop() {
        if index == x.site.index {
            return Some(stack);
        }
        let is_new = seen.get_mut(index).is_some_and(|seen| !std::mem::replace(seen, true));
        let Some(statement) = is_new.then(|| x.statement_at(index)).flatten() else { continue };
        if let ("SSY" | "PBK" | "BRA", Some(operand)) = (statement.opcode, statement.operands.last()) {
            let place = address_of(x, operand);
            pending.extend(index_of(place).map(|index| (index, stack.clone())));
            stack.extend((statement.opcode != "BRA").then_some((statement.opcode, place)));
        }
        if statement.guard.is_some() || !matches!(statement.opcode, "BRA" | "SYNC" | "BRK" | "EXIT") {
            pending.push((index + 1, stack));
        }
    }
    None
}

fn barrier(x: &Lifter, depth: usize) -> Reg {
    x.insist((depth as u32) < File::Barrier.size(), "is nested more deeply than is implemented");
    x.locate(Register::new(File::Barrier, depth as u32), 1, &x.mnemonic).unwrap_or(Reg::Vector(0))
}

pub fn push(x: &Lifter) {
    label(x);
    x.write(barrier(x, stack(x).unwrap_or_default().len()), x.active_mask().lo);
}

/// Takes two steps, because only the lanes that pass the guard go on at the token's place.
pub fn pop(x: &Lifter, pusher: &str) {
    let Some(stack) = stack(x) else { return x.flow(Flow::Fault("no branch leads to this instruction".into())) };
    let Some(depth) = stack.iter().rposition(|token| token.0 == pusher) else {
        return x.insist(false, &format!("has no `{pusher}` before it"));
    };
    if x.site.resumed {
        x.effects.borrow_mut().next = Some(stack[depth].1);
        return x.flow(Flow::Rejoin(barrier(x, depth)));
    }
    (depth + 1..stack.len()).for_each(|inner| x.write(barrier(x, inner), 0));
    let again = Location { address: code_address(x.site.section, x.site.line.offset.into()), state: 1 };
    x.flow(Flow::Jump(Target::Fixed(again), JumpKind::Plain));
}
