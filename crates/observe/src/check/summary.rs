//! What the checks need to know of an instruction, worked out when it first runs.

use lanesmith_engine::{Event, WaveView};
use lanesmith_ir::{Flow, Inst, Instruction, Machine, Note, Reg, Type, Value};
use smallvec::SmallVec;

use super::Moment;
use super::reach::Reach;

/// A register's index in one list of the guest's vector and scalar registers. The engine's own have none.
pub fn slot(machine: Machine, reg: Reg) -> Option<usize> {
    match reg {
        Reg::Vector(number) => (number < machine.vector_registers).then_some(number as usize),
        Reg::Scalar(number) => {
            (number < machine.scalar_registers).then(|| (machine.vector_registers + number) as usize)
        }
    }
}

/// Every register, in the order of the slots.
pub fn registers(machine: Machine) -> impl Iterator<Item = Reg> {
    (0..machine.vector_registers).map(Reg::Vector).chain((0..machine.scalar_registers).map(Reg::Scalar))
}

/// A step's read or write of a register.
#[derive(Clone, Copy)]
pub struct Operand {
    pub reg: Reg,
    pub slot: usize,
    pub step: usize,
    /// Whether inactive lanes count too.
    pub every_lane: bool,
}

impl Operand {
    pub fn new(machine: Machine, reg: Reg, step: usize, every_lane: bool) -> Option<Self> {
        Some(Self { reg, slot: slot(machine, reg)?, step, every_lane })
    }

    /// The lanes that a read can depend on. A scalar register counts as being in all.
    #[inline]
    pub fn lanes_read(&self, event: &Event) -> u64 {
        if self.every_lane { !0 } else { event.wave.mask() }
    }

    #[inline]
    pub fn lanes_written(&self, event: &Event) -> u64 {
        match self.reg {
            Reg::Scalar(_) => u64::from(event.for_wave(self.step)).wrapping_neg(),
            Reg::Vector(_) if self.every_lane => !0,
            Reg::Vector(_) => event.lanes(self.step),
        }
    }
}

/// What an instruction does with the counters of unfinished accesses. Each is an index into [`Moment::counters`].
pub enum Counting {
    /// It raises `counter`, or `if_shared` if its generic address is one of shared memory.
    Issue { counter: usize, ordered: bool, if_shared: Option<usize> },
    /// It waits until each counter is at most the number with it.
    Await(SmallVec<[(usize, u64); 4]>),
}

impl Counting {
    fn of(steps: &[Inst], names: &mut Vec<&'static str>) -> Option<Self> {
        let mut number = |name| {
            names.extend((!names.contains(&name)).then_some(name));
            names.iter().take_while(|&&other| other != name).count()
        };
        let (mut issue, mut if_shared, mut limits) = (None, None, SmallVec::new());
        for step in steps {
            match *step {
                Inst::Note(Note::Issue { counter, ordered }) => issue = Some((number(counter), ordered)),
                Inst::Note(Note::IssueIfShared { counter }) => if_shared = Some(number(counter)),
                Inst::Note(Note::Await { counter, most }) => limits.push((number(counter), most.into())),
                _ => {}
            }
        }
        let issue = issue.map(|(counter, ordered)| Self::Issue { counter, ordered, if_shared });
        issue.or((!limits.is_empty()).then_some(Self::Await(limits)))
    }
}

#[derive(Default)]
pub struct Summary {
    pub reads: SmallVec<[Operand; 4]>,
    pub writes: SmallVec<[Operand; 2]>,
    /// Whether it also has registers that an index picks.
    pub is_indexed: bool,
    pub counting: Option<Counting>,
    /// Whether it can order accesses by some other means than an access.
    pub orders: bool,
    /// The steps that compute a float.
    pub floats: Vec<usize>,
}

impl Summary {
    fn new(instruction: &Instruction, machine: Machine, counters: &mut Vec<&'static str>) -> Self {
        let steps = &instruction.steps;
        let shuffles = steps.iter().any(|step| matches!(step, Inst::Shuffle { .. }));
        let orders = matches!(instruction.flow, Flow::Barrier(_) | Flow::Rejoin(_) | Flow::SyncLanes { .. });
        let mut summary = Self { orders, counting: Counting::of(steps, counters), ..Self::default() };
        for (index, step) in steps.iter().enumerate() {
            let operand = |reg, every_lane| Operand::new(machine, reg, index, every_lane);
            match *step {
                Inst::Read(reg) => summary.reads.extend(operand(reg, shuffles || matches!(reg, Reg::Scalar(_)))),
                Inst::ReadEvery(reg) => summary.reads.extend(operand(reg, true)),
                Inst::Write(reg, _) => summary.writes.extend(operand(reg, false)),
                Inst::WriteEvery(reg, _) => summary.writes.extend(operand(reg, true)),
                Inst::ReadIndexed(..) | Inst::WriteIndexed(..) => summary.is_indexed = true,
                Inst::Op(op, _) if matches!(op.result_type(), Some(Type::Float(_))) => summary.floats.push(index),
                _ => {}
            }
            summary.orders |= matches!(step, Inst::Fence(..)) || !machine.lockstep && meets(step);
        }
        // The scheduler writes the tally of a barrier's votes.
        if let Flow::Barrier(barrier) = instruction.flow {
            summary
                .writes
                .extend(barrier.vote.and_then(|(_, tally)| Operand::new(machine, tally, steps.len() - 1, false)));
        }
        summary
    }
}

/// Whether the lanes that take part in a step must be there together.
pub fn meets(step: &Inst) -> bool {
    match step {
        Inst::Ballot { condition, .. } => *condition != Value::TRUE,
        _ => matches!(
            step,
            Inst::Note(Note::Meet) | Inst::Fence(..) | Inst::Shuffle { .. } | Inst::Reduce(..) | Inst::Match(_)
        ),
    }
}

#[derive(Default)]
pub struct Summaries {
    by_id: Vec<Option<Box<Summary>>>,
    /// The names of the counters that have been met.
    counters: Vec<&'static str>,
}

impl Summaries {
    #[inline(always)]
    pub fn moment<'a>(&'a mut self, event: &'a Event, reach: &'a Reach) -> Moment<'a> {
        let id = event.wave.instruction_id();
        if !matches!(self.by_id.get(id), Some(Some(_))) {
            self.add(&event.wave);
        }
        let summary = self.by_id[id].as_deref().expect("it was just added");
        Moment { event, summary, reach, counters: &self.counters }
    }

    #[cold]
    fn add(&mut self, wave: &WaveView) {
        let id = wave.instruction_id();
        self.by_id.resize_with(self.by_id.len().max(id + 1), || None);
        self.by_id[id] = Some(Box::new(Summary::new(wave.instruction(), wave.machine(), &mut self.counters)));
    }

    pub fn code_changed(&mut self) {
        self.by_id.clear();
    }
}
