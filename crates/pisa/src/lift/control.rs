//! Jumps, calls, returns and barriers.

use lanesmith_ir::{Access, Address, Args, Barrier, Flow, Int, JumpKind, Reg, Relation, Space, Target, Value};

use super::{Lifter, wide};
use crate::forms::Field;
use crate::model::{Base, Operand};

const SAVED_WORD: Access = Access::new(Space::Private, 4, 4);

/// Narrows the instruction to the lanes that pass its `.cond`.
fn apply_condition(l: &Lifter) {
    if l.has(Field::Cond) {
        l.b.guard(l.word(0));
    }
}

fn jump(l: &Lifter, address: Value, kind: JumpKind) {
    let target = match address {
        Value::Const(address) => Target::Fixed(u64::from(address).into()),
        Value::Result(_) => Target::Computed { address: address.into(), state: Value::ZERO },
    };
    l.b.flow(Flow::Jump(target, kind));
}

fn write_words(l: &Lifter, first: Reg, words: &[Value]) {
    (0..).zip(words).for_each(|(index, &word)| l.b.write(first.offset(index), word));
}

pub fn goto(l: &Lifter) {
    let [Operand::Label(target)] = *l.instruction.after_condition() else { unreachable!("`goto` has a label") };
    apply_condition(l);
    l.b.jump(l.location(target));
}

pub fn barrier(l: &Lifter) {
    l.b.flow(Flow::Barrier(Barrier { same_place: true, ..Barrier::GROUP }));
}

pub fn call(l: &Lifter) {
    let (b, code, index) = (l.b, &l.plan.code, l.step.index);
    let call = l.instruction.call().expect("`call` has a callee");
    apply_condition(l);
    let args: Args = call.args.iter().flat_map(|&arg| l.read_held(arg)).collect();
    let pointer = if let Base::Held(held) = call.target { Some(wide(&l.read_held(held))) } else { None };
    push_frame(l);
    if let Some(callee) = code.inlined_at(l.routine, index) {
        write_words(l, code.routines[callee].base, &args);
        return b.jump(code.entry(callee, l.address + 1) as u64);
    }
    let enter = |id: usize| {
        let callee = &code.routines[id];
        write_words(l, callee.base, &args);
        b.write(callee.return_address, l.address as u32 + 1);
        Value::Const(code.entry(id, callee.start.expect("it is not inlined")) as u32)
    };
    let callees = &l.routine.callees[&index];
    let Some(pointer) = pointer else { return jump(l, enter(callees[0]), JumpKind::Call) };
    let (mut found, mut entry) = (Value::FALSE, Value::ZERO);
    for &id in callees {
        let address = l.plan.memory.address(code.routines[id].symbol).into();
        let is_called = b.compare_wide(Relation::EQ, false, pointer, address);
        entry = b.select(is_called, b.when(is_called, || enter(id)), entry);
        found = b.or(found, is_called);
    }
    b.require(found, "the call's target is not a function with these arguments and this result");
    jump(l, entry, JumpKind::Call);
}

/// The second step of a call, to which the callee returns.
pub fn resume(l: &Lifter) {
    pop_frame(l);
    if let Some(receiver) = l.instruction.receiver() {
        let result = (0..receiver.shape.words()).map(|word| l.b.read(l.plan.code.result.offset(word)));
        l.write_slice(receiver, &result.collect::<Args>());
    }
}

pub fn leave(l: &Lifter) {
    apply_condition(l);
    if !l.instruction.after_condition().is_empty() {
        write_words(l, l.plan.code.result, &l.read(l.operands() - 1));
    }
    match l.instance.resumes_at {
        Some(address) => l.b.jump(address as u64),
        None if l.instance.routine == 0 => l.b.flow(Flow::Exit),
        None => jump(l, l.b.read(l.routine.return_address), JumpKind::Return),
    }
}

/// The size of the caller's frame during this call, and where in it each saved register lies.
fn frame<'a>(l: &Lifter<'a>) -> (u32, impl Iterator<Item = (Reg, i32)> + 'a) {
    let stack = &l.plan.memory.stack;
    let saved = l.routine.saved.get(&l.step.index).map_or(&[][..], Vec::as_slice);
    let variables = stack.variable_bytes[l.instance.routine];
    let bytes = (variables + 4 * saved.len() as u32).next_multiple_of(stack.align);
    (bytes, saved.iter().copied().zip((variables as i32..).step_by(4)))
}

fn push_frame(l: &Lifter) {
    let (b, pointer, (bytes, saved)) = (l.b, l.plan.code.stack_pointer, frame(l));
    if bytes > 0 {
        let bottom = b.read(pointer);
        let top = b.add(bottom, bytes);
        let fits = b.compare(Relation::LE, Int::U32, top, l.plan.memory.stack.limit);
        b.require(fits, "stack overflow: the recursion is too deep for the stack, which `--stack` enlarges");
        saved.for_each(|(reg, offset)| b.store(SAVED_WORD, Address::new(bottom, offset), &[b.read(reg)]));
        b.write(pointer, top);
    }
}

fn pop_frame(l: &Lifter) {
    let (b, pointer, (bytes, saved)) = (l.b, l.plan.code.stack_pointer, frame(l));
    if bytes > 0 {
        let bottom = b.sub(b.read(pointer), bytes);
        saved.for_each(|(reg, offset)| b.write(reg, b.load(SAVED_WORD, Address::new(bottom, offset))[0]));
        b.write(pointer, bottom);
    }
}
