//! Binds a kernel to a launch: decides where its code, registers and variables lie.

mod code;
mod graph;
mod liveness;
mod memory;
mod order;
mod reach;

use std::ops::Range;
use std::sync::Arc;

use lanesmith_diag::Diagnostic;
use lanesmith_ir::{
    Binding, Builder, CodeReader, Description, Divergence, Launch, Location, Machine, Program, Reg, Written,
};

pub use code::{Code, Instance, Routine, Step};
pub use memory::{Home, Memory};

use crate::lift::Lifter;
use crate::model::{Image, Instruction, SymbolId};
use crate::names;
use crate::types::Space;
use memory::Arena;
use reach::Reach;

/// The work-items in a sub-group.
pub const LANES: u32 = 32;

/// One kernel, bound to one launch.
#[derive(Debug)]
pub struct Plan {
    pub image: Arc<Image>,
    pub code: Code,
    pub memory: Memory,
    pub grid: [u32; 3],
    pub block: [u32; 3],
}

/// What a kernel and the functions that it reaches need, apart from a stack.
pub fn resources(image: &Image, kernel: SymbolId) -> Vec<(&'static str, u64)> {
    let reach = Reach::new(image, kernel);
    let bodies = || reach.functions.iter().map(|&id| &image.function(id).body);
    let bytes = |space| {
        let mut arena = Arena::default();
        for (_, variable) in memory::variables(image, &reach.variables).filter(|(_, variable)| variable.space == space)
        {
            arena.place_variable(variable);
        }
        arena.end
    };
    vec![
        ("instructions", bodies().map(|body| body.instructions.len() as u64).sum()),
        ("registers", bodies().map(|body| body.registers.len() as u64).sum()),
        ("shared_bytes", bytes(Space::Shared)),
        ("private_bytes", bytes(Space::Private)),
    ]
}

impl Plan {
    pub fn new(image: Arc<Image>, kernel: SymbolId, launch: &Launch) -> Result<Self, Diagnostic> {
        let header = image.symbols[kernel].kernel().expect("only kernels are launched");
        if launch.args.len() != header.params.len() {
            let wanted = crate::problem::count(header.params.len(), "argument");
            return Err(Diagnostic::error(format!("the kernel takes {wanted}, not {}", launch.args.len())));
        }
        if launch.dynamic_shared_bytes > 0 {
            let error = Diagnostic::error("a PISA kernel cannot reach CUDA's dynamic shared memory");
            return Err(error.help("give it a `.addrspace(shared)` parameter, and pass `local:BYTES`"));
        }
        let reach = Reach::new(&image, kernel);
        reach.ensure_linked(&image)?;
        let code = Code::new(&image, &reach);
        let memory = Memory::new(&image, &reach, &code, header, launch)?;
        Ok(Self { image, code, memory, grid: launch.grid, block: launch.block })
    }

    fn step(&self, at: Location) -> Option<Step> {
        self.code.steps.get(usize::try_from(at.address).ok()?).copied()
    }

    pub fn routine(&self, step: Step) -> &Routine {
        &self.code.routines[self.code.instances[step.instance].routine]
    }

    pub fn instruction(&self, step: Step) -> &Instruction {
        &self.image.function(self.routine(step).symbol).body.instructions[step.index]
    }
}

impl Program for Plan {
    fn machine(&self) -> Machine {
        let vector_registers = self.code.registers;
        Machine { lanes: LANES, vector_registers, scalar_registers: 0, divergence: Divergence::Lanes, lockstep: false }
    }

    fn prologue(&self, b: &Builder) -> Location {
        if self.code.routines.iter().any(|routine| routine.is_recursive) {
            b.write(self.code.stack_pointer, self.memory.stack.start);
        }
        (self.code.entry(0, 0) as u64).into()
    }

    fn lift(&self, at: Location, _: &dyn CodeReader, b: &Builder) -> Result<Location, String> {
        let step = self.step(at).ok_or("there is no instruction here")?;
        Ok(Lifter::new(self, at.address as usize, step, b).lift())
    }

    fn extent(&self) -> Option<(Range<u64>, u64)> {
        Some((0..self.code.steps.len() as u64, 1))
    }

    fn describe(&self, at: Location, _: &dyn CodeReader) -> Description {
        let Some(step) = self.step(at) else { return Description::default() };
        let (symbol, span) = (self.routine(step).symbol, self.instruction(step).span);
        let source = &self.image.sources[self.image.symbols[symbol].source];
        let lines = source.text()[span.range()].lines().filter_map(|line| line.split("//").next());
        let written = lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ");
        let text = match self.instruction(step).mnemonic.form.opcode {
            _ if step.is_resumption => format!("{written} // returned"),
            // The `return` at the end of a body need not be written.
            "return" if !written.starts_with("return") => "return;".to_owned(),
            _ => written,
        };
        Description { text, place: Some(source.place(span.range())), address: None }
    }

    fn register_name(&self, reg: Reg) -> Option<String> {
        let routines = &self.code.routines;
        let routine = routines[..routines.partition_point(|routine| routine.base <= reg)].last()?;
        let (Reg::Vector(number), Reg::Vector(base)) = (reg, routine.base) else { return None };
        let register = self.image.function(routine.symbol).body.register_at(number - base)?;
        Some(register.word_name(number - base - register.word))
    }

    fn is_continuation(&self, at: Location) -> bool {
        self.step(at).is_some_and(|step| step.is_resumption)
    }

    fn inlined_calls(&self, at: Location) -> u32 {
        let caller = |step: &Step| Some(self.code.steps[self.code.instances[step.instance].resumes_at?]);
        std::iter::successors(self.step(at), caller).skip(1).count() as u32
    }

    fn binding_at(&self, name: &str, at: Location) -> Option<Binding> {
        let step = self.step(at)?;
        let routine = self.routine(step);
        names::binding(&self.image.function(routine.symbol).body, routine.base, name, Some(self.instruction(step)))
    }

    fn written_at(&self, at: Location, _: &dyn CodeReader) -> Vec<Written> {
        let Some(step) = self.step(at) else { return Vec::new() };
        names::written(&self.image.function(self.routine(step).symbol).body, self.instruction(step)).collect()
    }
}
