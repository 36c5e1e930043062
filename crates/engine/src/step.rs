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
use crate::stride::Stride;

/// How far the clock moves each time that it is read.
const CLOCK_TICK: u64 = 1000;

pub struct Stepper {
    level: Level,
    by_node: Vec<Option<Box<Recipe>>>,
    /// Who took part in each step of the last instruction.
    parts: Vec<Part>,
}

/// Who takes part in a step.
#[derive(Clone, Copy)]
pub struct Part {
    pub lanes: u64,
    /// Whether steps for the wave happen.
    pub for_wave: bool,
}

/// What is worked out once for an instruction.
pub struct Recipe {
    /// The row of each step's result. A register that the instruction only reads is used where it lies.
    results: Vec<u32>,
    /// Each with its row, in order of value.
    constants: Vec<(u32, u32)>,
    /// The first row that it does not use.
    end: u32,
    tasks: Vec<Task>,
}

enum Task {
    Nothing,
    Kernel(Box<(Kernel, Operands)>),
    Memory(Box<Site>),
    ReadVector { home: u32, to: u32 },
    ReadScalar { home: u32, to: u32 },
    Write(Reg, u32),
    Guard { value: Value, is_uniform: bool },
    Other,
}

impl Recipe {
    fn new(id: NodeId, node: &Node, shape: &Shape, level: Level) -> Self {
        let steps = node.steps();
        let nth_row = |index: usize| shape.first_temporary_row() + index as u32 * shape.rows();
        let result = |(index, step): (usize, &Inst)| match *step {
            Inst::Read(reg @ Reg::Vector(_)) if !node.may_write(reg) => shape.home(reg),
            _ => nth_row(index),
        };
        let mut words = Vec::new();
        steps.iter().for_each(|step| step.for_each_input(|value| words.extend(value.constant())));
        words.sort_unstable();
        words.dedup();
        let mut recipe = Self {
            results: steps.iter().enumerate().map(result).collect(),
            end: nth_row(steps.len() + words.len()),
            constants: words.into_iter().zip((steps.len()..).map(nth_row)).collect(),
            tasks: Vec::new(),
        };
        recipe.tasks = (0..steps.len()).map(|index| recipe.task(id, node, index, shape, level)).collect();
        recipe
    }

    fn task(&self, origin: NodeId, node: &Node, index: usize, shape: &Shape, level: Level) -> Task {
        let (to, results) = (self.results[index], |count: usize| self.results[index..][..count].iter().copied());
        let rows_of = |values: &[Value]| values.iter().map(|&value| self.row(value)).collect();
        let site = |kind, access: &Access, address: &Address, slots| {
            let [lo, hi] = [address.base.lo, address.base.hi].map(|word| Source::Row(self.row(word)));
            let transfers = smallvec![Transfer { offset: address.offset, slots, origin }];
            Task::Memory(Box::new(Site::new(kind, *access, (lo, hi, Stride::NONE), transfers, (level, shape.lanes()))))
        };
        match &node.steps()[index] {
            Inst::Op(op, args) => {
                let mut operands =
                    Operands { inputs: Default::default(), outputs: Default::default(), rows: shape.rows() };
                operands.inputs.iter_mut().zip(args).for_each(|(input, &arg)| *input = self.row(arg));
                operands.outputs.iter_mut().zip(results(op.outputs())).for_each(|(output, row)| *output = row);
                Task::Kernel(Box::new((Kernel::new(*op, level), operands)))
            }
            Inst::Load(access, address) => site(SiteKind::Load, access, address, results(access.words()).collect()),
            Inst::Store(access, address, data) => site(SiteKind::Store, access, address, rows_of(data)),
            Inst::Atomic(access, address, op, data) => {
                site(SiteKind::Atomic(*op, rows_of(data)), access, address, results(access.words()).collect())
            }
            &Inst::Read(reg) | &Inst::ReadEvery(reg) => match (reg, shape.home(reg)) {
                (Reg::Scalar(_), home) => Task::ReadScalar { home, to },
                (Reg::Vector(_), home) if home != to => Task::ReadVector { home, to },
                (Reg::Vector(_), _) => Task::Nothing,
            },
            &Inst::Write(reg, value) => Task::Write(reg, self.row(value)),
            &Inst::Guard(value) => Task::Guard { value, is_uniform: node.is_uniform(value) },
            Inst::Next | Inst::Note(_) => Task::Nothing,
            _ => Task::Other,
        }
    }

    /// The row of a step's result, or of a constant that a step reads.
    #[inline]
    pub fn row(&self, value: Value) -> u32 {
        match value {
            Value::Result(step) => self.results[step as usize],
            Value::Const(word) => self.constants[self.constants.partition_point(|other| other.0 < word)].1,
        }
    }
}

impl Stepper {
    pub fn new(level: Level) -> Self {
        Self { level, by_node: Vec::new(), parts: Vec::new() }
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
            observer
                .before(&WaveView { graph, wave, instruction: node.instruction(), memory })
                .map_err(|_| halted(wave))?;
        }
        let (part, parts) = (Part { lanes: wave.path.mask, for_wave: true }, &mut self.parts);
        let mut run = Run { id, graph, node, shape, recipe, part, wave };
        self.level.dispatch(
            #[inline(always)]
            |_| run.steps(memory, parts, &mut observer),
        )?;
        let Part { lanes, for_wave } = run.part;
        let acts = if shape.diverges_by_lane() { lanes != 0 } else { for_wave };
        if let Some(observer) = observer {
            observer.after(&run.event(memory, parts)).map_err(|_| halted(wave))?;
        }
        Ok(if acts && !matches!(node.action, Action::Next) {
            Departure::Act { node: id, lanes }
        } else {
            Departure::Goto(node.next)
        })
    }
}

/// One instruction under way.
struct Run<'r> {
    id: NodeId,
    graph: &'r Graph<'r>,
    node: &'r Node<'r>,
    shape: &'r Shape,
    recipe: &'r Recipe,
    wave: &'r mut Wave,
    part: Part,
}

impl Run<'_> {
    #[inline(always)]
    fn steps(
        &mut self,
        memory: &mut Memory,
        parts: &mut Vec<Part>,
        observer: &mut Option<&mut dyn Observer>,
    ) -> Outcome {
        self.prepare();
        parts.clear();
        parts.resize(self.recipe.tasks.len(), self.part);
        for (index, task) in self.recipe.tasks.iter().enumerate() {
            let frame = &mut self.wave.frame;
            match *task {
                Task::Nothing => {}
                Task::Kernel(ref call) => call.0.run(&call.1, &mut frame.rows),
                Task::ReadVector { home, to } => frame.copy(to, home),
                Task::ReadScalar { home, to } => frame.splat(to, frame.scalar(home)),
                Task::Write(reg, row) => self.write(reg, row),
                Task::Guard { value, is_uniform } => {
                    let passing = self.ballot(value);
                    let lanes = self.wave.path.mask & passing;
                    self.part = Part { lanes, for_wave: if is_uniform { passing } else { lanes } != 0 };
                    parts[index..].fill(self.part);
                }
                Task::Memory(ref site) => {
                    if let Some(observer) = observer {
                        observer.accessing(&self.event(memory, parts), index, self.accessing_lanes(site));
                    }
                    if let Err(trap) = self.access(site, memory) {
                        return self.fail(trap, index, memory, parts, observer);
                    }
                }
                Task::Other => {
                    if let Err(trap) = self.other(index) {
                        return self.fail(trap, index, memory, parts, observer);
                    }
                }
            }
        }
        Ok(())
    }

    #[cold]
    fn fail(
        &self,
        trap: Box<Trap>,
        step: usize,
        memory: &Memory,
        parts: &[Part],
        observer: &mut Option<&mut dyn Observer>,
    ) -> Outcome {
        observer.iter_mut().for_each(|observer| observer.faulted(&self.event(memory, parts), step));
        Err(trap)
    }

    fn event<'e>(&'e self, memory: &'e Memory, parts: &'e [Part]) -> Event<'e> {
        let wave = WaveView { graph: self.graph, wave: self.wave, instruction: self.node.instruction(), memory };
        Event { wave, recipe: self.recipe, parts }
    }

    #[inline(always)]
    fn prepare(&mut self) {
        let frame = &mut self.wave.frame;
        frame.reserve(self.recipe.end, 0);
        for &(word, row) in &self.recipe.constants {
            frame.splat(row, word);
        }
        for &reg in if self.id == NodeId::PROLOGUE { &self.graph.cleared[..] } else { &[] } {
            match reg {
                Reg::Vector(_) => frame.splat(self.shape.home(reg), 0),
                Reg::Scalar(_) => frame.set_scalar(self.shape.home(reg), 0),
            }
        }
    }

    fn first_lane(&self) -> u32 {
        self.part.lanes.trailing_zeros() % 64
    }

    /// The value as a step for the wave sees it.
    fn uniform(&self, value: Value) -> u32 {
        self.wave.frame.vector(self.recipe.row(value))[self.first_lane() as usize]
    }

    #[inline(always)]
    fn ballot(&self, value: Value) -> u64 {
        let (frame, row) = (&self.wave.frame, self.recipe.row(value));
        join(frame.ballot_row(row), if self.shape.rows() > 1 { frame.ballot_row(row + 1) } else { 0 })
    }

    #[inline(always)]
    fn other(&mut self, index: usize) -> Outcome {
        let (recipe, to) = (self.recipe, self.recipe.results[index]);
        match self.node.steps()[index] {
            Inst::Builtin(builtin) => self.builtin(builtin, to),
            Inst::WriteEvery(reg, value) => self.wave.frame.copy(self.shape.home(reg), recipe.row(value)),
            Inst::ReadIndexed(range, at) => self.read(self.indexed(range, at)?, to),
            Inst::WriteIndexed(range, at, value) => self.write(self.indexed(range, at)?, recipe.row(value)),
            Inst::Fence(..) => fence(Ordering::SeqCst),
            Inst::Require(holds, message) => match self.part.lanes & !self.ballot(holds) {
                0 => {}
                failing => return Err(Trap::new(FaultKind::Instruction, message, self.id, failing)),
            },
            ref step => self.across_lanes(step, to),
        }
        Ok(())
    }

    #[inline(always)]
    fn across_lanes(&mut self, step: &Inst, to: u32) {
        let (recipe, lanes) = (self.recipe, self.part.lanes);
        let word = match *step {
            Inst::Ballot { condition, half } => ((self.ballot(condition) & lanes) >> (32 * half)) as u32,
            Inst::FirstLane(value) => self.uniform(value),
            // So the reference never takes a shortcut.
            Inst::Guess(_) => 0,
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

    #[inline(always)]
    fn write(&mut self, reg: Reg, row: u32) {
        let (home, first_lane, frame) = (self.shape.home(reg), self.first_lane(), &mut self.wave.frame);
        match reg {
            Reg::Vector(_) if self.part.lanes == self.shape.full_mask() => frame.copy(home, row),
            Reg::Vector(_) => frame.blend(home, row, self.part.lanes),
            Reg::Scalar(_) if self.part.for_wave => frame.set_scalar(home, frame.vector(row)[first_lane as usize]),
            Reg::Scalar(_) => {}
        }
    }

    fn indexed(&self, range: RegRange, index: Value) -> Outcome<Reg> {
        let happens = if matches!(range.first, Reg::Scalar(_)) { self.part.for_wave } else { self.part.lanes != 0 };
        match self.uniform(index) {
            index if index < range.count => Ok(range.first.offset(index)),
            _ if !happens => Ok(range.first),
            index => {
                let message = format!("register index {index} is out of bounds: it must be below {}", range.count);
                Err(Trap::new(FaultKind::OutOfBounds, message, self.id, self.part.lanes))
            }
        }
    }

    /// An access for the wave is made by one lane.
    fn accessing_lanes(&self, site: &Site) -> u64 {
        if site.access.for_wave { u64::from(self.part.for_wave) << self.first_lane() } else { self.part.lanes }
    }

    fn access(&mut self, site: &Site, memory: &mut Memory) -> Outcome {
        let (lane, lanes, frame) = (self.first_lane(), self.accessing_lanes(site), &mut self.wave.frame);
        if !site.access.for_wave {
            return site.run(frame, memory, lanes);
        }
        site.run(frame, memory, lanes).map_err(|trap| Box::new(Trap { lane: 0, ..*trap }))?;
        if !matches!(site.kind, SiteKind::Store) {
            site.transfers[0].slots.iter().for_each(|&row| frame.splat(row, frame.vector(row)[lane as usize]));
        }
        Ok(())
    }
}
