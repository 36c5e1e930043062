//! Jumps, calls, convergence barriers and block barriers.

use lanesmith_ir::{Barrier, Builtin, Flow, Inst, JumpKind, Reg, Target, Value, Wide};

use super::Lifter;
use super::operands::to_wide;
use crate::launch::{DRIVER_FUNCTIONS, code_address, code_position};
use crate::register::{File, Hidden};
use crate::syntax::{Kind, Operand};

const RECONVERGENCE_HINTS: [&str; 2] = ["RECONVERGENT", "RELIABLE"];

/// Takes the predicate that an instruction may have besides its guard.
pub fn condition(x: &Lifter) {
    if x.at_predicate() {
        x.guard(x.predicate());
    }
}

/// A label's address, or that of a number, which counts from the start of the function.
pub fn address_of(x: &Lifter, operand: &Operand) -> u64 {
    x.check_marks(operand);
    match operand.kind {
        Kind::Symbolic => x.evaluate(&operand.span),
        Kind::Number(_) => code_address(x.site.section, x.word_of(operand).constant().unwrap_or(0).into()),
        _ => {
            x.expected(operand, "a label or an address");
            x.site.next
        }
    }
}

/// Takes the place that an instruction sends lanes to.
pub fn label(x: &Lifter) -> u64 {
    let operand = x.take();
    let address = address_of(x, &operand);
    let sections = &x.site.scope.subject.image.sections;
    // Past the sections lie the driver's functions.
    let is_code = |(section, offset): (usize, u32)| {
        sections.get(section).is_none_or(|code| code.line_at(offset).is_some() || code.size == offset.into())
    };
    if !code_position(address).is_some_and(is_code) {
        x.refuse(&operand.span, format!("there is no instruction at `{}`", x.text(&operand.span)));
    }
    address
}

fn jump_to(x: &Lifter, address: Wide, kind: JumpKind) {
    x.flow(Flow::Jump(Target::Computed { address, state: Value::ZERO }, kind));
}

/// Takes a register and a base, and gives their sum. The base's section is the sum's.
fn register_and_base(x: &Lifter, base: impl FnOnce() -> u64) -> Wide {
    let (offset, base) = (x.word(), Wide::from(base()));
    Wide { lo: x.add(offset, base.lo), hi: base.hi }
}

/// Whether every live lane of `mask` takes part.
fn is_converged(x: &Lifter, mask: Value) -> Value {
    x.eq(x.and(x.and(mask, x.builtin(Builtin::LiveLanes)), x.not(x.active_mask().lo)), 0)
}

/// With a modifier, the lanes jump together or not at all. `.U` jumps if all their predicates are true, `.CONV` if
/// besides no lane of its mask is elsewhere, and `.DIV` exactly when `.CONV` would not.
pub fn bra(x: &Lifter) {
    let holds = match (x.guard, x.at_predicate()) {
        (guard, false) => guard,
        (Value::TRUE, true) => x.predicate(),
        (guard, true) => x.and(guard, x.predicate()),
    };
    let is_uniform =
        x.guard == Value::TRUE && x.operands.iter().filter_map(Operand::register).all(|it| it.file.is_uniform());
    let unanimous = || if is_uniform { holds } else { x.eq(x.ballot(x.not(holds)).lo, 0) };
    let converged =
        || x.and(unanimous(), is_converged(x, if x.peek(1).is_some() { x.invertible_word() } else { Value::TRUE }));
    x.guard(match x.choice(&[("U", None), ("CONV", Some(false)), ("DIV", Some(true))]) {
        None => holds,
        Some(None) if x.flag("ANY") => x.ne(x.ballot(holds).lo, 0),
        Some(None) => unanimous(),
        Some(Some(inverted)) => x.not_if(inverted, converged()),
    });
    x.jump(label(x));
}

/// Jumps through a table, whose entries count from the next instruction once the immediate is added.
pub fn brx(x: &Lifter) {
    condition(x);
    let base = || {
        let offset = if x.has_operand() { x.immediate(u32::MAX) } else { 0 };
        code_address(x.site.section, (x.site.next as u32).wrapping_add(offset).into())
    };
    jump_to(x, register_and_base(x, base), JumpKind::Plain);
}

/// A jump to a register. Under `.ABS` it holds the whole address, and under `.REL` an offset.
fn indirect(x: &Lifter, absolute: bool, kind: JumpKind) {
    let address = if absolute {
        let address = to_wide(&x.words(2));
        if x.has_operand() { x.add_wide(address, u64::from(x.immediate(u32::MAX))) } else { address }
    } else {
        register_and_base(x, || address_of(x, &x.take()))
    };
    if absolute && kind == JumpKind::Call {
        check_callee(x, address);
    }
    jump_to(x, address, kind);
}

/// A call into the driver ends the launch, and the call is the place to blame.
fn check_callee(x: &Lifter, callee: Wide) {
    for (section, (_, why)) in (x.site.scope.subject.image.sections.len()..).zip(DRIVER_FUNCTIONS) {
        x.require(x.ne(callee.hi, Wide::from(code_address(section, 0)).hi), why);
    }
}

/// Only jumps: the caller has put the return address in a register.
pub fn call(x: &Lifter) {
    let absolute = x.required(&[("REL", false), ("ABS", true)]);
    x.expect("NOINC");
    condition(x);
    if x.peek(0).is_some_and(|operand| operand.register().is_some()) {
        indirect(x, absolute, JumpKind::Call);
    } else {
        let callee = label(x);
        check_callee(x, callee.into());
        x.flow(Flow::Jump(Target::Fixed(callee.into()), JumpKind::Call));
    }
}

pub fn ret(x: &Lifter) {
    let absolute = x.required(&[("REL", false), ("ABS", true)]);
    x.expect("NODEC");
    condition(x);
    indirect(x, absolute, JumpKind::Return);
}

/// The address of a label, or of this instruction.
pub fn lepc(x: &Lifter) {
    let d = x.destination(2);
    let address =
        Wide::from(if x.has_operand() { label(x) } else { code_address(x.site.section, x.site.line.offset.into()) });
    x.set_words(d, &[address.lo, address.hi]);
}

pub fn rpcmov(x: &Lifter) {
    x.expect("32");
    let half = |operand: &Operand| match x.text(&operand.span) {
        "Rpc.LO" => Some(x.hidden(Hidden::ReturnLow)),
        "Rpc.HI" => Some(x.hidden(Hidden::ReturnHigh)),
        _ => None,
    };
    let (first, second) = (x.take(), x.take());
    match (half(&first), half(&second)) {
        (Some(to), _) => x.write(to, x.word_of(&second)),
        (None, Some(from)) => x.set(x.destination_of(&first, 1), x.read(from)),
        (None, None) => x.expected(&second, "`Rpc.LO` or `Rpc.HI`"),
    }
}

pub fn exit(x: &Lifter) {
    condition(x);
    x.flow(Flow::Exit);
}

pub fn trap(x: &Lifter) {
    x.expect("TRAP");
    if x.has_operand() {
        x.word();
    }
    x.flow(Flow::Fault("the kernel executed a trap".into()));
}

pub fn nanosleep(x: &Lifter) {
    x.hints(&["WARP"]);
    condition(x);
    x.word();
    x.flow(Flow::Yield);
}

pub fn yield_turn(x: &Lifter) {
    condition(x);
    x.flow(Flow::Yield);
}

/// Waits for the pipelines, which the engine has none of.
pub fn depbar(x: &Lifter) {
    x.hints(&["LE"]);
}

fn convergence_barrier(x: &Lifter) -> Reg {
    let barrier = x.destination_in(&x.take(), File::Barrier, 1).register;
    x.site.numbering.locate(barrier).unwrap_or(Reg::Vector(0))
}

/// The lanes that are here join a convergence barrier.
pub fn bssy(x: &Lifter) {
    x.hints(&RECONVERGENCE_HINTS);
    condition(x);
    x.write(convergence_barrier(x), x.active_mask().lo);
    label(x);
}

pub fn bsync(x: &Lifter) {
    x.hints(&RECONVERGENCE_HINTS);
    condition(x);
    x.flow(Flow::Rejoin(convergence_barrier(x)));
}

pub fn leave(x: &Lifter) {
    x.hints(&RECONVERGENCE_HINTS);
    condition(x);
    x.write(convergence_barrier(x), 0);
}

/// Saves or restores a convergence barrier.
pub fn bmov(x: &Lifter) {
    x.expect("32");
    if x.peek(0).and_then(Operand::register).is_some_and(|register| register.file == File::Barrier) {
        return x.write(convergence_barrier(x), x.word());
    }
    let (d, barrier) = (x.destination(1), convergence_barrier(x));
    x.set(d, x.read(barrier));
    if x.flag("CLEAR") {
        x.write(barrier, 0);
    }
}

/// Takes the barrier's number and the count of threads, if there is one.
fn barrier_operands(x: &Lifter) -> (Value, Value) {
    // One register in both places holds the count in its upper half.
    let registers = [0, 1].map(|at| x.peek(at).and_then(Operand::register));
    let first = if registers[0].is_some() && registers[0] == registers[1] { 16 } else { 0 };
    let field = |first, width: u32| {
        if let Some(Operand { kind: Kind::Number(_), .. }) = x.peek(0) {
            return x.immediate((1u32 << width) - 1).into();
        }
        x.push(Inst::FirstLane(x.field(x.word(), first, width, false)))
    };
    (field(0, 4), if x.has_operand() && !x.at_predicate() { field(first, 12) } else { Value::ZERO })
}

pub fn bar(x: &Lifter) {
    let (waits, reduces) = x.required(&[("SYNC", (true, false)), ("ARV", (false, false)), ("RED", (true, true))]);
    x.hints(&["DEFER_BLOCKING"]);
    let (id, expected) = barrier_operands(x);
    let vote = reduces.then(|| {
        let needs_all = x.required(&[("POPC", Value::FALSE), ("OR", Value::FALSE), ("AND", Value::TRUE)]);
        x.write(x.hidden(Hidden::VotesNeedAll), needs_all);
        (x.predicate(), x.hidden(Hidden::Votes))
    });
    x.flow(Flow::Barrier(Barrier { id, expected, waits, vote, ..Barrier::GROUP }));
}

/// The result of the last `BAR.RED`.
pub fn b2r(x: &Lifter) {
    x.expect("RESULT");
    let (d, verdict) = (x.destination(1), x.optional_predicate_destination());
    let (votes, needs_all) = (x.read(x.hidden(Hidden::Votes)), x.read(x.hidden(Hidden::VotesNeedAll)));
    let (ayes, noes) = (x.and(votes, 0xffff), x.shr(votes, 16));
    x.set(d, ayes);
    x.set(verdict, x.select(needs_all, x.eq(noes, 0), x.ne(ayes, 0)));
}
