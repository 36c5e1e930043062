//! Runs one guest instruction exactly as it was lifted. It is the reference for the other tiers, and the tier that
//! observers see: every value has a row of its own until the instruction ends.

use std::sync::atomic::{Ordering, fence};

use lanesmith_ir::{Access, Address, Builtin, Inst, Reg, RegRange, Value};
use lanesmith_lanes::{Kernel, Level, Operands};
use smallvec::smallvec;

use crate::execute::Departure;
use crate::fault::{FaultKind, Outcome, Trap};
use crate::frame::{Shape, Source, fixed, join};
use crate::graph::{Action, Graph, Node, NodeId};
use crate::memory::{Memory, Site, SiteKind, Transfer};
use crate::observe::{Event, Observer, WaveView};
use crate::schedule::Wave;

/// How far the clock moves each time that it is read.
const CLOCK_TICK: u64 = 1000;

pub struct Stepper {
    level: Level,
    by_node: Vec<Option<Box<Recipe>>>,
    /// For each step of the last instruction, the lanes that took part.
    taking_part: Vec<u64>,
}

/// What is worked out once for an instruction.
pub struct Recipe {
    first_row: u32,
    rows: u32,
    /// They lie after the steps' results.
    constants: Vec<u32>,
    tasks: Vec<Task>,
}

enum Task {
    Kernel(Kernel, Operands),
    Memory(Box<Site>),
    Other,
}

impl Recipe {
    fn new(id: NodeId, node: &Node, shape: &Shape, level: Level) -> Self {
        let steps = &node.instruction.steps;
        let mut constants = Vec::new();
        steps.iter().for_each(|step| step.for_each_input(|value| constants.extend(value.constant())));
        constants.sort_unstable();
        constants.dedup();
        let tasks = steps.iter().map(|_| Task::Other).collect();
        let mut recipe = Self { first_row: shape.first_temporary_row(), rows: shape.rows(), constants, tasks };
        for (index, step) in steps.iter().enumerate() {
            recipe.tasks[index] = recipe.task(id, index, step, level);
        }
        recipe
    }

    fn task(&self, origin: NodeId, index: usize, step: &Inst, level: Level) -> Task {
        let results = |count: usize| (index..index + count).map(|result| self.nth_row(result));
        let rows_of = |values: &[Value]| values.iter().map(|&value| self.row(value)).collect();
        let site = |kind, access: &Access, address: &Address, slots| {
            let [lo, hi] = [address.base.lo, address.base.hi].map(|word| Source::Row(self.row(word)));
            let transfers = smallvec![Transfer { offset: address.offset, slots, origin }];
            Task::Memory(Box::new(Site::new(kind, *access, (lo, hi, 0), transfers, level)))
        };
        match step {
            Inst::Op(op, args) => {
                let mut operands =
                    Operands { inputs: Default::default(), outputs: Default::default(), rows: self.rows };
                operands.inputs.iter_mut().zip(args).for_each(|(input, &arg)| *input = self.row(arg));
                operands.outputs.iter_mut().zip(results(op.outputs())).for_each(|(output, row)| *output = row);
                Task::Kernel(Kernel::new(*op, level), operands)
            }
            Inst::Load(access, address) => site(SiteKind::Load, access, address, results(access.words()).collect()),
            Inst::Store(access, address, data) => site(SiteKind::Store, access, address, rows_of(data)),
            Inst::Atomic(access, address, op, data) => {
                site(SiteKind::Atomic(*op, rows_of(data)), access, address, results(access.words()).collect())
            }
            _ => Task::Other,
        }
    }

    fn nth_row(&self, index: usize) -> u32 {
        self.first_row + index as u32 * self.rows
    }

    /// The row of a step's result, or of a constant that a step reads.
    pub fn row(&self, value: Value) -> u32 {
        self.nth_row(match value {
            Value::Result(step) => step as usize,
            Value::Const(word) => self.tasks.len() + self.constants.partition_point(|&other| other < word),
        })
    }
}

impl Stepper {
    pub fn new(level: Level) -> Self {
        Self { level, by_node: Vec::new(), taking_part: Vec::new() }
    }

    pub fn forget(&mut self) {
        self.by_node.clear();
    }

    pub fn step(
        &mut self,
        graph: &Graph,
        wave: &mut Wave,
        memory: &mut Memory,
        mut observer: Option<&mut dyn Observer>,
    ) -> Outcome<Departure> {
        let id = wave.path.node;
        let (node, shape) = (&graph[id], &graph.shape);
        if self.by_node.len() <= id.index() {
            self.by_node.resize_with(id.index() + 1, || None);
        }
        let recipe = self.by_node[id.index()].get_or_insert_with(|| Box::new(Recipe::new(id, node, shape, self.level)));
        let halted = |wave: &Wave| Trap::new(FaultKind::Stopped, "stopped", id, wave.path.mask);
        if let Some(observer) = &mut observer {
            observer.before(&WaveView { graph, wave, memory }).map_err(|_| halted(wave))?;
        }
        let mut run = Run { id, node, shape, recipe, lanes: wave.path.mask, for_wave: true, wave };
        run.prepare(if id == NodeId::PROLOGUE { &graph.cleared } else { &[] });
        self.taking_part.clear();
        for (index, step) in node.instruction.steps.iter().enumerate() {
            run.step(index, step, memory)?;
            self.taking_part.push(run.lanes);
        }
        let (lanes, acts) = (run.lanes, if shape.diverges_by_lane() { run.lanes != 0 } else { run.for_wave });
        if let Some(observer) = observer {
            let event = Event { wave: WaveView { graph, wave, memory }, recipe, taking_part: &self.taking_part };
            observer.after(&event).map_err(|_| halted(wave))?;
        }
        Ok(if acts && node.action != Action::Next {
            Departure::Act { node: id, lanes }
        } else {
            Departure::Goto(node.next)
        })
    }
}

/// One instruction under way.
struct Run<'r> {
    id: NodeId,
    node: &'r Node,
    shape: &'r Shape,
    recipe: &'r Recipe,
    wave: &'r mut Wave,
    /// The lanes that take part.
    lanes: u64,
    /// Whether steps for the wave happen.
    for_wave: bool,
}

impl Run<'_> {
    fn prepare(&mut self, cleared: &[Reg]) {
        let (frame, Recipe { constants, tasks, .. }) = (&mut self.wave.frame, self.recipe);
        frame.reserve(self.recipe.nth_row(tasks.len() + constants.len()), 0);
        for (index, &word) in (tasks.len()..).zip(constants) {
            frame.splat(self.recipe.nth_row(index), word);
        }
        for &reg in cleared {
            match reg {
                Reg::Vector(_) => frame.splat(self.shape.home(reg), 0),
                Reg::Scalar(_) => frame.set_scalar(self.shape.home(reg), 0),
            }
        }
    }

    fn first_lane(&self) -> u32 {
        self.lanes.trailing_zeros() % 64
    }

    /// The value as a step for the wave sees it.
    fn uniform(&self, value: Value) -> u32 {
        self.wave.frame.vector(self.recipe.row(value))[self.first_lane() as usize]
    }

    fn ballot(&self, value: Value) -> u64 {
        self.wave.frame.ballot(self.recipe.row(value))
    }

    fn step(&mut self, index: usize, step: &Inst, memory: &mut Memory) -> Outcome {
        let (recipe, to) = (self.recipe, self.recipe.nth_row(index));
        match (&recipe.tasks[index], step) {
            (Task::Kernel(kernel, operands), _) => kernel.run(operands, &mut self.wave.frame.rows),
            (Task::Memory(site), _) => self.access(site, memory)?,
            (_, &Inst::Guard(guard)) => {
                self.lanes = self.wave.path.mask & self.ballot(guard);
                self.for_wave = if self.node.is_uniform(guard) { self.ballot(guard) != 0 } else { self.lanes != 0 };
            }
            (_, &Inst::Builtin(builtin)) => self.builtin(builtin, to),
            (_, &(Inst::Read(reg) | Inst::ReadEvery(reg))) => self.read(reg, to),
            (_, &Inst::Write(reg, value)) => self.write(reg, value),
            (_, &Inst::WriteEvery(reg, value)) => self.wave.frame.copy(self.shape.home(reg), recipe.row(value)),
            (_, &Inst::ReadIndexed(range, at)) => self.read(self.indexed(range, at)?, to),
            (_, &Inst::WriteIndexed(range, at, value)) => self.write(self.indexed(range, at)?, value),
            (_, Inst::Fence(..)) => fence(Ordering::SeqCst),
            (_, &Inst::Require(holds, message)) => match self.lanes & !self.ballot(holds) {
                0 => {}
                failing => return Err(Trap::new(FaultKind::Instruction, message, self.id, failing)),
            },
            _ => self.across_lanes(step, to),
        }
        Ok(())
    }

    fn across_lanes(&mut self, step: &Inst, to: u32) {
        let (recipe, lanes) = (self.recipe, self.lanes);
        let word = match *step {
            Inst::Ballot { condition, half } => ((self.ballot(condition) & lanes) >> (32 * half)) as u32,
            Inst::FirstLane(value) => self.uniform(value),
            Inst::Reduce(op, value) => self.wave.frame.reduce(&op, recipe.row(value), lanes),
            Inst::LaneBit(mask) => {
                let mask = join(self.uniform(mask.lo), self.uniform(mask.hi));
                return self.wave.frame.spread(to, mask);
            }
            Inst::Shuffle { value, lane } => return self.wave.frame.shuffle(to, recipe.row(value), recipe.row(lane)),
            Inst::Scatter { value, lane } => {
                return self.wave.frame.scatter(to, recipe.row(value), recipe.row(lane), lanes);
            }
            Inst::Match(value) => return self.wave.frame.match_any(to, recipe.row(value), lanes),
            _ => return,
        };
        self.wave.frame.splat(to, word);
    }

    fn builtin(&mut self, builtin: Builtin, to: u32) {
        let (first_item, frame) = (self.wave.index * self.shape.lanes(), &mut self.wave.frame);
        let word = match builtin {
            Builtin::LaneId => return frame.vector_mut(to).iter_mut().zip(0..).for_each(|(word, lane)| *word = lane),
            Builtin::LocalId(axis) => {
                let items = frame.vector_mut(to).iter_mut().zip(first_item..);
                return items.for_each(|(word, item)| *word = self.shape.local_id(item)[usize::from(axis)]);
            }
            Builtin::GroupId(axis) => frame.scalar(fixed::GROUP_ID + u32::from(axis)),
            Builtin::WaveId => self.wave.index,
            Builtin::LiveLanes => self.wave.live as u32,
            Builtin::Clock(half) => {
                self.wave.clock += if half == 0 { CLOCK_TICK } else { 0 };
                (self.wave.clock >> (32 * half)) as u32
            }
        };
        frame.splat(to, word);
    }

    fn read(&mut self, reg: Reg, to: u32) {
        let (frame, home) = (&mut self.wave.frame, self.shape.home(reg));
        match reg {
            Reg::Vector(_) => frame.copy(to, home),
            Reg::Scalar(_) => frame.splat(to, frame.scalar(home)),
        }
    }

    fn write(&mut self, reg: Reg, value: Value) {
        let (home, row) = (self.shape.home(reg), self.recipe.row(value));
        match reg {
            Reg::Vector(_) if self.lanes == self.shape.full_mask() => self.wave.frame.copy(home, row),
            Reg::Vector(_) => self.wave.frame.blend(home, row, self.lanes),
            Reg::Scalar(_) if self.for_wave => self.wave.frame.set_scalar(home, self.uniform(value)),
            Reg::Scalar(_) => {}
        }
    }

    fn indexed(&self, range: RegRange, index: Value) -> Outcome<Reg> {
        let happens = if matches!(range.first, Reg::Scalar(_)) { self.for_wave } else { self.lanes != 0 };
        match self.uniform(index) {
            index if index < range.count => Ok(range.first.offset(index)),
            _ if !happens => Ok(range.first),
            index => {
                let message = format!("register index {index} is out of bounds: it must be below {}", range.count);
                Err(Trap::new(FaultKind::OutOfBounds, message, self.id, self.lanes))
            }
        }
    }

    fn access(&mut self, site: &Site, memory: &mut Memory) -> Outcome {
        let lane = self.first_lane();
        let frame = &mut self.wave.frame;
        if !site.access.for_wave {
            return site.run(frame, memory, self.lanes);
        }
        site.run(frame, memory, u64::from(self.for_wave) << lane)
            .map_err(|trap| Box::new(Trap { lane: 0, ..*trap }))?;
        if !matches!(site.kind, SiteKind::Store) {
            site.transfers[0].slots.iter().for_each(|&row| frame.splat(row, frame.vector(row)[lane as usize]));
        }
        Ok(())
    }
}
