//! Compiles a plan to x86-64 code: AVX2, or AVX-512 where the host has it.
//!
//! A run of lane-by-lane steps becomes one loop over the wave's chunks, with its values in host registers (`run`,
//! `integer`, `float`, `emit`). Scalar steps, exits and the common memory accesses are compiled in line. Every other
//! step, and any access that looks doubtful, is a call to the interpreter's code for that step, on the same frame. So
//! compiled code never words a fault, and never has arithmetic that the lane library does not define.

mod access;
mod approximate;
mod chunk;
mod convert;
mod copies;
mod cover;
mod diverge;
mod emit;
mod exit;
mod float;
mod half;
mod integer;
mod link;
mod live;
mod load;
mod logic;
mod looping;
mod micro;
#[allow(unsafe_code)]
mod native;
mod opcodes;
mod packing;
#[allow(unsafe_code)]
mod pages;
mod pair;
mod rounding;
mod run;
mod scalar;
mod seats;
mod shuffle;
mod single;
mod stores;
mod succession;
mod uniform;
mod usual;
mod waiting;
mod x86;

use std::ops::Range;
use std::sync::Arc;

use chunk::{Chunk, OFFSET};
use copies::Copies;
use lanesmith_lanes::{Level, ROW, Row};
pub use link::Link;
use live::Liveness;
use looping::Loop;
pub use native::{Berth, Compiled, Host, Image};
pub use pages::Pages;
use run::Run;
use rustc_hash::FxHashMap;
use seats::Seats;
use x86::{Assembler, Condition, Gpr, Label, Mem, Size};

use crate::frame::Source;
use crate::graph::{Graph, NodeId};
use crate::trace::{Plan, Step};

// What the registers that calls preserve hold. The first four stay from trace to trace.
const ROWS: Gpr = Gpr::RBX;
const SCALARS: Gpr = Gpr::RBP;
const CONTEXT: Gpr = Gpr::R12;
const WINDOWS: Gpr = Gpr::R13;
const POOL: Gpr = Gpr::R14;
/// The last is there to keep the stack aligned.
const SAVED: [Gpr; 7] = [ROWS, SCALARS, CONTEXT, WINDOWS, POOL, access::BASE, Gpr::RCX];

pub fn can_compile(level: Level) -> bool {
    cfg!(target_arch = "x86_64") && level.has_avx2()
}

/// `head` is the plan's first node.
pub fn compile(plan: &Arc<Plan>, head: NodeId, graph: &Graph) -> Image {
    let mut compiler = Compiler::new(plan, head, graph);
    let (body, pool_field) = compiler.prologue(head);
    let mut run = Run::new(plan.level, compiler.lanes);
    run.reserve(plan.steps.len());
    while let Some(step) = plan.steps.get(compiler.step) {
        if !compiler.join_run(step, &mut run) {
            compiler.end_run(&mut run);
            if !compiler.join_run(step, &mut run) {
                compiler.lone_step(step);
            }
        }
        compiler.step += 1;
    }
    compiler.finish(body, pool_field)
}

/// Whether the step's code finds its operands in host registers too, and calls nothing that reads the frame.
fn is_scalar(step: &Step) -> bool {
    use Step::*;
    matches!(step, Scalar { .. } | SetScalar { .. } | Reached { .. } | PickLane { .. } | Exit(_))
}

/// Code that is out of the way of the usual path.
type Detour = Box<dyn FnOnce(&mut Compiler)>;

/// If one of a run's loads is not in its window, the interpreter runs all of the run's steps instead.
#[derive(Clone, Copy)]
struct Replay {
    label: Label,
    first_step: usize,
}

struct Compiler {
    plan: Arc<Plan>,
    asm: Assembler,
    level: Level,
    lanes: u32,
    /// Vectors of constants.
    pool: Vec<u32>,
    pooled: FxHashMap<Vec<u32>, i32>,
    /// How much of a frame the code touches. Spilled registers go into rows after the plan's.
    rows: u32,
    scalars: u32,
    first_spill_row: u32,
    /// How much of the tables of links and of windows the code reads.
    links: usize,
    windows: usize,
    replay: Option<Replay>,
    has_private_memory: bool,
    /// Whether one thread runs the whole launch.
    alone: bool,
    /// Whether the trace starts a loop.
    is_loop: bool,
    block: [u32; 3],
    in_succession: bool,
    keeps_registers: bool,
    /// The start of the code, if it is the trace with which a wave starts.
    wave_start: Option<Label>,
    detours: Vec<Detour>,
    epilogue: Label,
    /// The code that several exits use to set lanes aside, once one needs it.
    wait_further_on: Option<Label>,
    /// The index of the step that is being compiled.
    step: usize,
    live: Liveness,
    copies: Copies,
    seats: Seats,
    /// The seating at each label that several paths lead to.
    joins: FxHashMap<Label, Seats>,
    own_loop: Option<Loop>,
    debts: Vec<access::Debt>,
}

impl Compiler {
    fn new(plan: &Arc<Plan>, head: NodeId, graph: &Graph) -> Self {
        let level = plan.level;
        let mut asm = Assembler::new(level.has_avx512());
        Self {
            plan: plan.clone(),
            epilogue: asm.label(),
            wait_further_on: None,
            asm,
            level,
            lanes: graph.shape.lanes(),
            pool: Vec::new(),
            pooled: FxHashMap::default(),
            rows: plan.rows,
            scalars: plan.scalars,
            first_spill_row: plan.rows,
            windows: 0,
            links: 0,
            replay: None,
            has_private_memory: graph.map.private_bytes > 0,
            alone: graph.map.alone,
            is_loop: graph[head].is_loop_head,
            block: graph.shape.block,
            in_succession: graph.in_succession,
            keeps_registers: graph.keeps_registers(),
            wave_start: None,
            detours: Vec::new(),
            step: 0,
            live: Liveness::of(plan, &graph.shape),
            copies: Copies::default(),
            seats: Seats::default(),
            joins: FxHashMap::default(),
            own_loop: None,
            debts: Vec::new(),
        }
    }

    /// Says where the body starts, and where it has room for the address of its constants.
    fn prologue(&mut self, head: NodeId) -> (usize, usize) {
        SAVED.into_iter().for_each(|register| self.asm.push(register));
        self.asm.load(Size::Quad, CONTEXT, Gpr::RDI);
        self.take_context();
        self.asm.embed(head.index() as u32);
        let body = self.asm.here();
        let places = (self.asm.position(), self.asm.load_unknown_address(POOL));
        self.wave_start = (head == NodeId::PROLOGUE).then(|| self.asm.here());
        self.start_loop(head, body);
        places
    }

    fn finish(mut self, body: usize, pool_field: usize) -> Image {
        while let Some(detour) = self.detours.pop() {
            self.copies.clear();
            detour(&mut self);
        }
        self.asm.bind(self.epilogue);
        self.asm.vzeroupper();
        SAVED.into_iter().rev().for_each(|register| self.asm.pop(register));
        self.asm.ret();
        self.pool.resize(self.pool.len().next_multiple_of(ROW), 0);
        let pool: Vec<Row> = self.pool.as_chunks().0.iter().copied().map(Row).collect();
        let Self { plan, asm, rows, scalars, links, windows, .. } = self;
        let mut code = asm.finish();
        code[pool_field..][..8].copy_from_slice(&(pool.as_ptr().expose_provenance() as u64).to_le_bytes());
        Image { code, body, _data: (plan, pool), rows, scalars, links, windows, installed: Default::default() }
    }

    /// The row's memory, with what the row holds.
    fn row(&mut self, row: u32) -> Mem {
        self.store_row(row);
        self.row_in_frame(row)
    }

    fn row_in_frame(&mut self, row: u32) -> Mem {
        self.rows = self.rows.max(row + self.lanes / ROW as u32);
        Mem::new(ROWS, i32::try_from(row as usize * size_of::<Row>()).expect("a frame is smaller than 2 GiB"))
    }

    fn scalar(&mut self, slot: u32) -> Mem {
        self.scalars = self.scalars.max(slot + 1);
        Mem::new(SCALARS, i32::try_from(slot as usize * 4).expect("a frame is smaller than 2 GiB"))
    }

    /// Constant words in memory. Their number is a multiple of a chunk's lanes.
    fn constants(&mut self, words: Vec<u32>) -> Mem {
        let offset = self.pooled.entry(words).or_insert_with_key(|words| {
            self.pool.extend(words);
            4 * (self.pool.len() - words.len()) as i32
        });
        Mem::new(POOL, *offset)
    }

    /// A chunk with the same word in every lane.
    fn constant(&mut self, word: u32) -> Mem {
        self.constants(vec![word; self.chunk_lanes() as usize])
    }

    /// A place to jump to, whose code comes after the usual path's.
    fn detour(&mut self, code: impl FnOnce(&mut Self) + 'static) -> Label {
        let (label, step, seats) = (self.asm.label(), self.step, self.seats);
        self.detours.push(Box::new(move |compiler| {
            (compiler.step, compiler.seats) = (step, seats);
            compiler.asm.bind(label);
            code(compiler);
        }));
        label
    }

    /// Adds a step to the run, or says that it cannot be part of it.
    fn join_run(&mut self, step: &Step, run: &mut Run) -> bool {
        if run.is_empty() && !is_scalar(step) {
            self.store_copies();
        }
        match step {
            Step::Memory { site, lanes, active: None } => self.load_for_run(site, *lanes, run).is_some(),
            _ => !run.must_end_before(step) && run.add(step),
        }
    }

    /// Emits the run, which ends before the present step.
    fn end_run(&mut self, run: &mut Run) {
        let (end, seats) = (self.step, self.seats);
        self.emit_run(&run.take(|row| self.live.before(end, Source::Row(row))));
        self.drop_dead_seats(end);
        let Some(Replay { label, first_step }) = self.replay.take() else { return };
        let done = self.asm.label();
        self.bind_join(done);
        self.copies.clear();
        self.detours.push(Box::new(move |compiler| {
            compiler.seats = seats;
            compiler.asm.bind(label);
            compiler.call_steps(first_step..end, true);
            compiler.rejoin(done);
        }));
    }

    /// Compiles a step that is not part of a run. If later ones go with it, it moves on to the last of them.
    fn lone_step(&mut self, step: &Step) {
        let index = self.step;
        step.for_each_written(|place| place.row().into_iter().for_each(|row| self.unseat(row)));
        match step {
            _ if self.truth_value(step).is_some() => {}
            Step::Scalar { op, inputs, outputs } if self.scalar_op(*op, inputs, outputs[0]).is_some() => {}
            Step::Scalar { .. } if self.uniform_chain().is_some() => {}
            &Step::SetScalar { to, from } => self.set_scalar(to, from),
            &Step::PickLane { to, values, lane } => self.pick_lane(to, values, lane),
            Step::Memory { site, lanes, active } => self.access(site, *lanes, *active),
            &Step::Require { failing, .. } => {
                let fail = self.detour(move |compiler| compiler.call_step(index));
                self.jump_unless_zero(failing, fail);
            }
            Step::Exit(exit) if !matches!(exit.lanes, [Source::Const(1..), _]) => self.side_exit(exit),
            _ => self.large_step(step),
        }
        self.drop_dead_seats(self.step + 1);
    }

    /// Compiles a scalar comparison. If only the next step reads it, and that is an exit, the flags are enough.
    fn truth_value(&mut self, step: &Step) -> Option<()> {
        let (slot, condition) = self.set_flags(step)?;
        let result = Source::Scalar(slot);
        match &self.plan.clone().steps[self.step + 1] {
            Step::Exit(exit)
                if exit.lanes == [result, Source::Const(0)] && !self.live.before(self.step + 2, result) =>
            {
                self.step += 1;
                self.exit_if(condition, slot, exit);
            }
            _ => self.define_truth(slot, condition),
        }
        Some(())
    }

    /// Compiles a step that may use any register.
    fn large_step(&mut self, step: &Step) {
        self.store_copies();
        self.copies.clear();
        match step {
            Step::Vector(step) if self.usual_case(step).is_some() => {}
            &Step::Shuffle { to, values, lanes } => self.shuffle(to, values, lanes),
            Step::Exit(exit) => self.leave(exit),
            _ => self.call_step(self.step),
        }
    }

    fn call_step(&mut self, index: usize) {
        self.call_steps(index..index + 1, false);
    }

    /// Has the interpreter run steps, and perhaps move their windows. A fault leaves the trace.
    fn call_steps(&mut self, steps: Range<usize>, moves_windows: bool) {
        self.vacate_all();
        self.asm.vzeroupper();
        self.asm.load(Size::Quad, Gpr::RDI, CONTEXT);
        self.asm.load_immediate(Gpr::RSI, Arc::as_ptr(&self.plan).expose_provenance() as u64);
        self.asm.load_immediate(Gpr::RDX, steps.start as u64);
        self.asm.load_immediate(Gpr::RCX, steps.len() as u64);
        self.asm.load_immediate(Gpr::R8, moves_windows.into());
        self.asm.load_immediate(Gpr::RAX, native::steps_routine());
        self.asm.call(Gpr::RAX);
        self.asm.test(Gpr::RAX, Gpr::RAX);
        self.asm.jump_if(Condition::NotEqual, self.epilogue);
    }
}
