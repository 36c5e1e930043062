//! Collects the steps of one guest instruction.

use std::cell::{Cell, RefCell};

use crate::tidy::tidy;
use crate::{
    Access, Address, Args, AtomicOp, Builtin, Flow, Inst, Instruction, Int, JumpKind, Location, Note, Op, Reg, Target,
    Value, Wide, args_from, few,
};

/// Collects the steps of one guest instruction. Methods take `&self`, so that calls nest like the formula they stand
/// for: `b.write(d, b.add(b.read(a), 1))`.
#[derive(Debug)]
pub struct Builder {
    steps: RefCell<Vec<Inst>>,
    guard: Cell<Value>,
    flow: RefCell<Flow>,
}

impl Default for Builder {
    fn default() -> Self {
        // Few instructions have more steps, and allocators keep blocks of this size at hand.
        let steps = RefCell::new(Vec::with_capacity(16));
        Self { steps, guard: Cell::new(Value::TRUE), flow: RefCell::default() }
    }
}

impl Builder {
    /// The instruction that was built.
    pub fn finish(self, next: Location) -> Instruction {
        Instruction { steps: self.steps.into_inner(), flow: self.flow.into_inner(), next }
    }

    /// As [`finish`](Self::finish), with operations on constants folded, and without the steps that nothing reads.
    pub fn finish_tidily(mut self, next: Location) -> Instruction {
        let mut steps = Vec::new();
        tidy(self.steps.get_mut(), self.flow.get_mut(), &mut steps);
        Instruction { steps, flow: self.flow.into_inner(), next }
    }

    /// The steps and the flow so far.
    pub fn parts(&mut self) -> (&mut Vec<Inst>, &mut Flow) {
        (self.steps.get_mut(), self.flow.get_mut())
    }

    /// Starts on another instruction.
    pub fn clear(&mut self) {
        self.steps.get_mut().clear();
        (*self.guard.get_mut(), *self.flow.get_mut()) = (Value::TRUE, Flow::Next);
    }

    /// Adds any step, and gives its first result.
    #[inline]
    pub fn push(&self, step: Inst) -> Value {
        let mut steps = self.steps.borrow_mut();
        steps.push(step);
        Value::Result(steps.len() as u32 - 1)
    }

    fn push_with_results(&self, step: Inst, count: usize) -> Args {
        let first = self.push(step);
        args_from(count.max(1) as u32, |index| if index == 0 { first } else { self.push(Inst::Next) })
    }

    /// An operation with any number of results.
    pub fn op_words(&self, op: Op, args: &[Value]) -> Args {
        self.push_with_results(Inst::Op(op, few(args, |&arg| arg)), op.outputs())
    }

    /// The first result of an operation.
    #[inline]
    pub fn op(&self, op: Op, args: &[Value]) -> Value {
        match op {
            Op::Bit(_) | Op::Compare(..) | Op::Int(_, Int::U32 | Int::S32) => {
                self.push(Inst::Op(op, few(args, |&arg| arg)))
            }
            _ => self.op_words(op, args)[0],
        }
    }

    /// An operation with a 64-bit result.
    pub fn op_wide(&self, op: Op, args: &[Value]) -> Wide {
        let words = self.op_words(op, args);
        Wide { lo: words[0], hi: words[1] }
    }

    pub fn builtin(&self, builtin: Builtin) -> Value {
        self.push(Inst::Builtin(builtin))
    }

    #[inline]
    pub fn read(&self, reg: Reg) -> Value {
        self.push(Inst::Read(reg))
    }

    /// Reads `reg` and the register after it.
    pub fn read_wide(&self, reg: Reg) -> Wide {
        Wide { lo: self.read(reg), hi: self.read(reg.offset(1)) }
    }

    pub fn write(&self, reg: Reg, value: impl Into<Value>) {
        self.push(Inst::Write(reg, value.into()));
    }

    /// Writes `reg` and the register after it.
    pub fn write_wide(&self, reg: Reg, value: impl Into<Wide>) {
        let Wide { lo, hi } = value.into();
        self.write(reg, lo);
        self.write(reg.offset(1), hi);
    }

    /// Narrows the rest of the instruction, its flow included, to the lanes where `condition` is true.
    pub fn guard(&self, condition: Value) {
        let outer = self.guard.get();
        self.set_guard(if outer == Value::TRUE { condition } else { self.and(outer, condition) });
    }

    /// Narrows only the steps that `build` adds.
    pub fn when<T>(&self, condition: Value, build: impl FnOnce() -> T) -> T {
        let outer = self.guard.get();
        self.guard(condition);
        let built = build();
        self.set_guard(outer);
        built
    }

    fn set_guard(&self, guard: Value) {
        if self.guard.replace(guard) != guard {
            self.push(Inst::Guard(guard));
        }
    }

    pub fn load(&self, access: Access, address: impl Into<Address>) -> Args {
        self.push_with_results(Inst::Load(access, address.into()), access.words())
    }

    pub fn store(&self, access: Access, address: impl Into<Address>, data: &[Value]) {
        debug_assert_eq!(data.len(), access.words());
        self.push(Inst::Store(access, address.into(), data.into()));
    }

    pub fn atomic(&self, access: Access, address: impl Into<Address>, op: AtomicOp, data: &[Value]) -> Args {
        self.push_with_results(Inst::Atomic(access, address.into(), op, data.into()), access.words())
    }

    /// The lanes that take part and hold true. The high word is 0 in a 32-lane wave.
    pub fn ballot(&self, condition: Value) -> Wide {
        let half = |half| self.push(Inst::Ballot { condition, half });
        Wide { lo: half(0), hi: half(1) }
    }

    /// The lanes that take part.
    pub fn active_mask(&self) -> Wide {
        self.ballot(Value::TRUE)
    }

    pub fn lane_bit(&self, mask: impl Into<Wide>) -> Value {
        self.push(Inst::LaneBit(mask.into()))
    }

    pub fn shuffle(&self, value: Value, lane: impl Into<Value>) -> Value {
        self.push(Inst::Shuffle { value, lane: lane.into() })
    }

    pub fn guess(&self, condition: Value) -> Value {
        self.push(Inst::Guess(condition))
    }

    pub fn require(&self, condition: Value, otherwise: &'static str) {
        self.push(Inst::Require(condition, otherwise));
    }

    pub fn note(&self, note: Note) {
        self.push(Inst::Note(note));
    }

    /// Sets what happens after the steps.
    pub fn flow(&self, flow: Flow) {
        *self.flow.borrow_mut() = flow;
    }

    pub fn jump(&self, to: impl Into<Location>) {
        self.flow(Flow::Jump(Target::Fixed(to.into()), JumpKind::Plain));
    }
}
