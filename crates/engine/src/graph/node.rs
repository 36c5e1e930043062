//! One guest instruction in the graph.

use std::sync::OnceLock;

use lanesmith_ir::{Builtin, Flow, Inst, Instruction, JumpKind, Location, Reg, Target, Value};
use smallvec::{SmallVec, smallvec};

use super::RegSet;
use crate::frame::{Shape, Source};

/// Straight code is cut into blocks of at most this many instructions, because traces end only between blocks.
pub const LONGEST_BLOCK: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(u32);

impl NodeId {
    /// The code that sets up a wave.
    pub const PROLOGUE: Self = Self(0);

    pub(crate) fn new(index: usize) -> Self {
        Self(index as u32)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A [`Flow`] for the scheduler. Operands that are not constant reach it in the flow registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Next,
    Jump(NodeId, JumpKind),
    /// The address is in flow registers 0 and 1, vector or scalar as the wave diverges. The state is in scalar 2.
    JumpComputed(JumpKind),
    Exit,
    /// The mask is in flow scalars 0 and 1.
    SetMask,
    Barrier(Barrier),
    Rejoin(Reg),
    /// The mask is in flow vector 0.
    SyncLanes {
        exclusive: bool,
    },
    Yield,
    FlushCode,
    Fault,
    /// Not lifted yet.
    Unexplored,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Barrier {
    pub id: Source,
    pub expected: Source,
    pub waits: bool,
    pub same_place: bool,
    /// The register for the result. The votes are in flow vector 0.
    pub tally: Option<Reg>,
}

impl Barrier {
    /// Whether it holds every work-item of the group until all have come, and does nothing else.
    #[inline]
    pub fn is_plain(&self) -> bool {
        matches!(self, Self { id: Source::Const(0), expected: Source::Const(0), waits: true, tally: None, .. })
    }
}

/// The steps of an instruction end with the writes to the flow registers.
#[derive(Clone)]
enum Code<'a> {
    Shared(&'a [Inst]),
    Own(Box<Own>),
}

#[derive(Clone)]
struct Own {
    instruction: Instruction,
    /// For each step, whether its result is uniform. Observers ask again and again.
    uniform: OnceLock<Box<[bool]>>,
}

/// What a node holds until it is explored.
static NOTHING: Instruction =
    Instruction { steps: Vec::new(), flow: Flow::Next, next: Location { address: 0, state: 0 } };

#[derive(Clone)]
pub struct Node<'a> {
    pub location: Location,
    code: Code<'a>,
    /// The guard of the action.
    pub guard: Value,
    pub action: Action,
    /// How many flow registers the action reads.
    operand_count: u8,
    pub next: NodeId,
    /// Where a trace may go on if no lane passes the guard of this instruction, which the next few have too.
    pub skips_to: Option<NodeId>,
    pub starts_block: bool,
    pub is_join: bool,
    pub is_loop_head: bool,
    /// Whether it has a step that is too rare for traces to know.
    pub needs_stepper: bool,
    /// The registers whose values matter on entry, if it starts a block.
    pub(super) live: Option<Box<RegSet>>,
    pub(super) on_stack: bool,
}

impl<'a> Node<'a> {
    pub(super) fn unexplored(location: Location) -> Self {
        Self {
            location,
            code: Code::Shared(&[]),
            guard: Value::TRUE,
            action: Action::Unexplored,
            operand_count: 0,
            next: NodeId::PROLOGUE,
            skips_to: None,
            starts_block: false,
            is_join: false,
            is_loop_head: false,
            needs_stepper: false,
            live: None,
            on_stack: false,
        }
    }

    pub(super) fn fill(
        &mut self,
        at: Location,
        mut instruction: Instruction,
        (next, target): (NodeId, NodeId),
        shape: &Shape,
    ) {
        let (action, operands) = lower(&instruction.flow, target, shape);
        instruction.steps.extend(operands.iter().map(|&(reg, value)| Inst::Write(reg, value)));
        (self.location, self.operand_count) = (at, operands.len() as u8);
        self.set(Code::Own(Box::new(Own { instruction, uniform: OnceLock::new() })), action, next);
    }

    pub(super) fn borrow(&mut self, steps: &'a [Inst], next: NodeId) {
        self.set(Code::Shared(steps), Action::Next, next);
    }

    fn set(&mut self, code: Code<'a>, action: Action, next: NodeId) {
        let guard = |step: &Inst| if let Inst::Guard(value) = step { Some(*value) } else { None };
        (self.code, self.action, self.next) = (code, action, next);
        self.guard = self.steps().iter().rev().find_map(guard).unwrap_or(Value::TRUE);
        self.needs_stepper = self.steps().iter().any(is_rare);
        // Where a guess fails, another trace starts.
        self.starts_block |= self.needs_stepper || self.guess().is_some();
    }

    #[inline]
    pub fn steps(&self) -> &[Inst] {
        match &self.code {
            Code::Shared(steps) => steps,
            Code::Own(own) => &own.instruction.steps,
        }
    }

    /// The whole instruction, which a graph for an observer has of each node, and any graph of one with an action.
    #[inline]
    pub fn instruction(&self) -> &Instruction {
        if let Code::Own(own) = &self.code { &own.instruction } else { &NOTHING }
    }

    /// The flow registers that the action reads.
    pub fn operands(&self) -> impl Iterator<Item = Reg> {
        written(&self.steps()[self.steps().len() - usize::from(self.operand_count)..])
    }

    pub fn is_explored(&self) -> bool {
        !matches!(self.action, Action::Unexplored)
    }

    pub fn ends_block(&self) -> bool {
        self.action != Action::Next || self.needs_stepper
    }

    /// The steps up to its guard, if they only compute that from registers, and if no later step can bring out what
    /// a lane holds that has failed it.
    pub fn sole_guard(&self) -> Option<&[Inst]> {
        let steps = self.steps();
        let last = steps.iter().position(|step| !matches!(step, Inst::Read(_) | Inst::Op(..)))?;
        let sees_past = |step: &Inst| matches!(step, Inst::Guard(_) | Inst::Shuffle { .. } | Inst::WriteEvery(..));
        (matches!(steps[last], Inst::Guard(_)) && !steps[last + 1..].iter().any(sees_past)).then(|| &steps[..=last])
    }

    /// The steps up to its guess, if they only compute the condition from registers.
    pub fn guess(&self) -> Option<&[Inst]> {
        let steps = self.steps();
        let last = steps.iter().position(|step| !matches!(step, Inst::Read(_) | Inst::Op(..) | Inst::Next))?;
        matches!(steps[last], Inst::Guess(_)).then(|| &steps[..=last])
    }

    pub fn may_write(&self, reg: Reg) -> bool {
        self.steps().iter().any(|step| match *step {
            Inst::Write(written, _) | Inst::WriteEvery(written, _) => written == reg,
            _ => matches!(step, Inst::WriteIndexed(..)),
        })
    }

    /// Whether it may change the guard that these steps set.
    pub fn may_change(&self, test: &[Inst]) -> bool {
        test.iter().any(|step| matches!(*step, Inst::Read(reg) if self.may_write(reg)))
    }

    /// Whether the value is the same in all lanes by the way it is made.
    pub fn is_uniform(&self, value: Value) -> bool {
        let Value::Result(step) = value else { return true };
        match &self.code {
            Code::Shared(steps) => uniform_steps(&steps[..=step as usize])[step as usize],
            Code::Own(own) => own.uniform.get_or_init(|| uniform_steps(self.steps())[..].into())[step as usize],
        }
    }
}

/// The registers that the steps write in the lanes that take part.
pub fn written(steps: &[Inst]) -> impl Iterator<Item = Reg> {
    steps.iter().filter_map(|step| if let Inst::Write(reg, _) = *step { Some(reg) } else { None })
}

fn is_rare(step: &Inst) -> bool {
    match step {
        Inst::ReadIndexed(..) | Inst::WriteIndexed(..) | Inst::Scatter { .. } | Inst::Match(_) => true,
        Inst::Builtin(builtin) => matches!(builtin, Builtin::Clock(_)),
        Inst::Store(access, ..) | Inst::Atomic(access, ..) => access.for_wave,
        _ => false,
    }
}

/// The action for a flow, and the values that it needs in the flow registers.
fn lower(flow: &Flow, target: NodeId, shape: &Shape) -> (Action, SmallVec<[(Reg, Value); 3]>) {
    let mut operands = smallvec![];
    let action = match *flow {
        Flow::Next => Action::Next,
        Flow::Jump(Target::Fixed(_), kind) => Action::Jump(target, kind),
        Flow::Jump(Target::Computed { address, state }, kind) => {
            let word =
                |index| if shape.diverges_by_lane() { shape.flow_vector(index) } else { shape.flow_scalar(index) };
            operands.extend([(word(0), address.lo), (word(1), address.hi), (shape.flow_scalar(2), state)]);
            Action::JumpComputed(kind)
        }
        Flow::Exit => Action::Exit,
        Flow::SetMask(mask) => {
            operands.push((shape.flow_scalar(0), mask.lo));
            operands.extend((shape.lanes() > 32).then_some((shape.flow_scalar(1), mask.hi)));
            Action::SetMask
        }
        Flow::Barrier(barrier) => {
            let mut pass = |index, value: Value| {
                value.constant().map(Source::Const).unwrap_or_else(|| {
                    operands.push((shape.flow_scalar(index), value));
                    Source::Scalar(shape.home(shape.flow_scalar(index)))
                })
            };
            let (id, expected) = (pass(0, barrier.id), pass(1, barrier.expected));
            operands.extend(barrier.vote.map(|(vote, _)| (shape.flow_vector(0), vote)));
            let tally = barrier.vote.map(|(_, reg)| reg);
            Action::Barrier(Barrier { id, expected, waits: barrier.waits, same_place: barrier.same_place, tally })
        }
        Flow::Rejoin(reg) => Action::Rejoin(reg),
        Flow::SyncLanes { mask, exclusive } => {
            operands.push((shape.flow_vector(0), mask));
            Action::SyncLanes { exclusive }
        }
        Flow::Yield => Action::Yield,
        Flow::FlushCode => Action::FlushCode,
        Flow::Fault(_) => Action::Fault,
    };
    (action, operands)
}

fn uniform_steps(steps: &[Inst]) -> SmallVec<[bool; 32]> {
    let mut uniform = SmallVec::new();
    for step in steps {
        let holds = |value: &Value| if let Value::Result(step) = value { uniform[*step as usize] } else { true };
        let same = match step {
            Inst::Next => uniform.last() == Some(&true),
            Inst::Builtin(builtin) => !matches!(builtin, Builtin::LaneId | Builtin::LocalId(_)),
            Inst::Op(_, args) => args.iter().all(holds),
            Inst::Read(reg) | Inst::ReadEvery(reg) => matches!(reg, Reg::Scalar(_)),
            Inst::ReadIndexed(range, _) => matches!(range.first, Reg::Scalar(_)),
            Inst::Load(access, _) | Inst::Atomic(access, ..) => access.for_wave,
            Inst::Ballot { .. } | Inst::FirstLane(_) | Inst::Reduce(..) | Inst::Guess(_) => true,
            Inst::Shuffle { lane, .. } => holds(lane),
            _ => false,
        };
        uniform.push(same);
    }
    uniform
}
