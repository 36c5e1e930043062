//! Compiles a plan to x86-64 code: AVX2, or AVX-512 where the host has it.
//!
//! A run of lane-by-lane steps becomes one loop over the wave's chunks, with its values in host registers (`run`,
//! `integer`, `float`, `emit`). Scalar steps, exits and the common memory accesses are compiled in line. Every other
//! step, and any access that looks doubtful, is a call to the interpreter's code for that step, on the same frame. So
//! compiled code never words a fault, and never has arithmetic that the lane library does not define.

mod access;
mod emit;
mod float;
mod integer;
mod logic;
#[allow(unsafe_code)]
mod native;
mod opcodes;
mod run;
mod scalar;
mod x86;

use lanesmith_ir::JumpKind;
use lanesmith_lanes::{Level, ROW, Row};
pub use native::Compiled;
use run::Run;
use rustc_hash::FxHashMap;
use x86::{Alu, Assembler, Condition, Gpr, Label, Mem, Size};

use crate::execute::Departure;
use crate::frame::{Source, fixed};
use crate::graph::{Action, Graph, NodeId};
use crate::trace::{Plan, Step};

// What the registers that calls preserve hold throughout.
const ROWS: Gpr = Gpr::RBX;
const SCALARS: Gpr = Gpr::RBP;
const CONTEXT: Gpr = Gpr::R12;
const WINDOWS: Gpr = Gpr::R13;
const POOL: Gpr = Gpr::R14;
const PRESERVED: [Gpr; 5] = [ROWS, SCALARS, CONTEXT, POOL, WINDOWS];
/// The arguments that go into them.
const ARGUMENTS: [Gpr; 5] = [Gpr::RDI, Gpr::RSI, Gpr::RDX, Gpr::RCX, Gpr::R8];
/// In a loop over chunks, the chunk's offset in bytes.
const OFFSET: Gpr = Gpr::RCX;

/// A loop over chunks is unrolled if that takes no more than about this many instructions.
const UNROLLED: usize = 128;

/// `None` if the host cannot run compiled code, or gives no executable memory.
pub fn compile(plan: &Plan, head: NodeId, graph: &Graph, level: Level) -> Option<Compiled> {
    if !cfg!(target_arch = "x86_64") || !level.has_avx2() {
        return None;
    }
    let mut compiler = Compiler::new(plan, graph.shape.lanes(), level);
    let start = compiler.prologue();
    let live = rows_live_after(plan, graph.shape.first_temporary_row());
    let mut run = Run::new(level, compiler.lanes);
    for (index, step) in plan.steps.iter().enumerate() {
        if run.must_end_before(step) || !run.add(step) {
            compiler.finish_run(&mut run, |row| index > 0 && live(index - 1, row));
            if !run.add(step) {
                compiler.step(index, step, loops_back(step, head, graph).then_some(start));
            }
        }
    }
    compiler.finish(level)
}

/// Says whether a row's contents after a step can matter. A register's always can.
fn rows_live_after(plan: &Plan, first_temporary: u32) -> impl Fn(usize, u32) -> bool {
    let mut uses: FxHashMap<u32, Vec<(usize, bool)>> = FxHashMap::default();
    for (index, step) in plan.steps.iter().enumerate() {
        step.for_each_row_read(|row| uses.entry(row).or_default().push((index, true)));
        step.for_each_row_written(|row| uses.entry(row).or_default().push((index, false)));
    }
    move |index, row| {
        let next = |uses: &Vec<(usize, bool)>| uses.get(uses.partition_point(|&(at, _)| at <= index)).copied();
        row < first_temporary || uses.get(&row).and_then(next).is_some_and(|(_, reads)| reads)
    }
}

/// Whether the step is an exit to the start of its own trace.
fn loops_back(step: &Step, head: NodeId, graph: &Graph) -> bool {
    match *step {
        Step::Exit { departure: Departure::Goto(node), .. } => node == head,
        Step::Exit { departure: Departure::Act { node, .. }, .. } => {
            graph[node].action == Action::Jump(head, JumpKind::Plain)
        }
        _ => false,
    }
}

/// Which lanes of the wave a piece of code is for.
#[derive(Clone, Copy)]
enum Chunk {
    /// The chunk at [`OFFSET`].
    Looped,
    /// The chunk at this offset in bytes.
    At(i32),
}

impl Chunk {
    /// This chunk of the vector at `start`.
    fn of(self, start: Mem) -> Mem {
        match self {
            Self::Looped => Mem { index: Some(OFFSET), ..start },
            Self::At(offset) => start.plus(offset),
        }
    }
}

/// Code that is out of the way of the usual path.
type Detour = Box<dyn FnOnce(&mut Compiler)>;

struct Compiler {
    asm: Assembler,
    lanes: u32,
    /// Vectors of constants.
    pool: Vec<u32>,
    pooled: FxHashMap<Vec<u32>, i32>,
    /// How much of a frame the code touches. Spilled registers go into rows after the plan's.
    rows: u32,
    scalars: u32,
    first_spill_row: u32,
    /// For each access that is compiled in line, its step and how many bytes it reaches from its first address.
    windows: Vec<(usize, u64)>,
    detours: Vec<Detour>,
    epilogue: Label,
    /// The scalar slot whose contents are also in `eax`, and the length of the code when that was last so.
    in_accumulator: Option<(Source, usize)>,
}

impl Compiler {
    fn new(plan: &Plan, lanes: u32, level: Level) -> Self {
        let mut asm = Assembler::new(level.has_avx512());
        Self {
            epilogue: asm.label(),
            asm,
            lanes,
            pool: Vec::new(),
            pooled: FxHashMap::default(),
            rows: plan.rows,
            scalars: plan.scalars,
            first_spill_row: plan.rows,
            windows: Vec::new(),
            detours: Vec::new(),
            in_accumulator: None,
        }
    }

    /// Gives the place that a loop goes back to.
    fn prologue(&mut self) -> Label {
        for (register, argument) in PRESERVED.into_iter().zip(ARGUMENTS) {
            self.asm.push(register);
            self.asm.load(Size::Quad, register, argument);
        }
        self.asm.here()
    }

    fn finish(mut self, level: Level) -> Option<Compiled> {
        while let Some(detour) = self.detours.pop() {
            detour(&mut self);
        }
        self.asm.bind(self.epilogue);
        self.asm.vzeroupper();
        PRESERVED.into_iter().rev().for_each(|register| self.asm.pop(register));
        self.asm.ret();
        self.pool.resize(self.pool.len().next_multiple_of(ROW), 0);
        let pool = self.pool.as_chunks().0.iter().copied().map(Row).collect();
        Compiled::new(&self.asm.finish(), pool, &self.windows, (self.rows, self.scalars), level)
    }

    fn row(&mut self, row: u32) -> Mem {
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

    fn chunk_lanes(&self) -> u32 {
        self.asm.vector_bytes() / 4
    }

    /// Emits `body`, which is about `length` instructions, for each chunk of the wave.
    fn for_each_chunk(&mut self, length: usize, mut body: impl FnMut(&mut Self, Chunk)) {
        let (step, end) = (self.asm.vector_bytes() as i32, 4 * self.lanes as i32);
        if length * (end / step) as usize <= UNROLLED {
            return (0..end).step_by(step as usize).for_each(|offset| body(self, Chunk::At(offset)));
        }
        self.asm.alu(Size::Word, Alu::Xor, OFFSET, OFFSET);
        let again = self.asm.here();
        body(self, Chunk::Looped);
        self.asm.alu_immediate(Size::Word, Alu::Add, OFFSET, step);
        self.asm.alu_immediate(Size::Word, Alu::Compare, OFFSET, end);
        self.asm.jump_if(Condition::Below, again);
    }

    /// A place to jump to, whose code comes after the usual path's.
    fn detour(&mut self, code: impl FnOnce(&mut Self) + 'static) -> Label {
        let label = self.asm.label();
        self.detours.push(Box::new(move |compiler| {
            compiler.asm.bind(label);
            code(compiler);
        }));
        label
    }

    /// Compiles a step that is not part of a run. `start` is given if it is an exit back to there.
    fn step(&mut self, index: usize, step: &Step, start: Option<Label>) {
        match step {
            Step::Scalar { op, inputs, outputs } if self.scalar_op(*op, inputs, outputs[0]) => {}
            &Step::SetScalar { to, from } => self.set_scalar(to, from),
            &Step::PickLane { to, values, lane } => self.pick_lane(to, values, lane),
            Step::Memory { site, lanes } => self.access(index, site, *lanes),
            &Step::Require { failing, .. } => {
                let fail = self.detour(move |compiler| compiler.call_step(index, Chunk::At(0)));
                self.jump_unless_zero(failing, fail);
            }
            &Step::Exit { lanes, departure } => {
                let by_lane = matches!(departure, Departure::Act { .. });
                let leave = self.detour(move |compiler| compiler.leave(index, start, by_lane.then_some(lanes)));
                self.jump_unless_zero(lanes, leave);
            }
            _ => self.call_step(index, Chunk::At(0)),
        }
    }

    /// Takes an exit. One that leads back to `start` goes straight there, if there is fuel and no lane stays behind.
    fn leave(&mut self, index: usize, start: Option<Label>, lanes: Option<[Source; 2]>) {
        if let Some(start) = start {
            let to_scheduler = self.asm.label();
            if let Some([lanes, _]) = lanes {
                // Where the mask is data, the lanes of a jump are all ones, which holds every lane of the mask.
                let mask = self.scalar(fixed::MASK);
                self.load_word(Gpr::RAX, lanes);
                self.asm.alu(Size::Word, Alu::And, Gpr::RAX, mask);
                self.asm.alu(Size::Word, Alu::Compare, Gpr::RAX, mask);
                self.asm.jump_if(Condition::NotEqual, to_scheduler);
            }
            let fuel = self.scalar(fixed::FUEL);
            self.asm.alu_immediate(Size::Word, Alu::Sub, fuel, 1);
            self.asm.jump_if(Condition::NotEqual, start);
            self.asm.bind(to_scheduler);
        }
        self.asm.load_immediate(Gpr::RAX, index as u64);
        self.asm.jump(self.epilogue);
    }

    /// Has the interpreter run a step, for the lanes from `chunk` on. A fault leaves the trace.
    fn call_step(&mut self, index: usize, chunk: Chunk) {
        self.asm.vzeroupper();
        self.asm.load(Size::Quad, Gpr::RDI, CONTEXT);
        self.asm.load_immediate(Gpr::RSI, index as u64);
        match chunk {
            Chunk::Looped => self.asm.load(Size::Word, Gpr::RDX, OFFSET),
            Chunk::At(offset) => self.asm.load_immediate(Gpr::RDX, offset as u64),
        }
        self.asm.load_immediate(Gpr::RAX, native::step_routine());
        self.asm.call(Gpr::RAX);
        self.asm.test(Gpr::RAX, Gpr::RAX);
        self.asm.jump_if(Condition::NotEqual, self.epilogue);
    }
}
