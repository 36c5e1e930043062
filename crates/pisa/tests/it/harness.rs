//! Runs statements and kernels on every execution path.

use lanesmith_diag::{Diagnostic, Source};
use lanesmith_engine::{Buffer, Evaluator, Fault, Level, Options, Registers, Tier};
use lanesmith_ir::{Arg, Binding, Launch, Module, Snippet};
use lanesmith_pisa::{Executable, Statements};

pub const HEADER: &str = ".version 0.1; .target 100;";
pub const LANES: usize = 32;

/// Each tier at the host's best level.
pub fn tiers() -> impl Iterator<Item = Options> {
    [Tier::Stepper, Tier::Interpreter, Tier::Compiled].into_iter().map(|tier| Options { tier, ..Options::default() })
}

/// Each tier, and the interpreter at each level that the host has.
pub fn paths() -> impl Iterator<Item = Options> {
    let lower = Level::available().filter(|&level| level != Level::detect());
    tiers().chain(lower.map(|level| Options { tier: Tier::Interpreter, level, ..Options::default() }))
}

pub fn shown(errors: &[Diagnostic]) -> String {
    errors.iter().map(|error| format!("{error}\n")).collect()
}

/// One sub-group that runs some statements, with its registers reached by name.
pub struct Subgroup<'a, 'e> {
    program: &'a Statements,
    evaluator: &'a mut Evaluator<'e>,
    registers: Registers,
}

impl Subgroup<'_, '_> {
    pub fn with(code: &str, options: &Options, test: impl FnOnce(&mut Subgroup)) {
        let program = lanesmith_pisa::snippet(Source::new("code", code));
        let program = program.unwrap_or_else(|errors| panic!("{code}\n{}", shown(&errors)));
        Evaluator::with(&program, &program.layout(), options, |evaluator| {
            let registers = evaluator.initial_registers().unwrap();
            test(&mut Subgroup { program: &program, evaluator, registers });
        });
    }

    pub fn set(&mut self, name: &str, lane: usize, value: u128) {
        match self.program.binding(name).unwrap_or_else(|| panic!("no {name}")) {
            Binding::Flag(reg) => self.registers.get_mut(reg)[lane] = if value == 0 { 0 } else { !0 },
            Binding::Bits(pieces) => {
                for (word, (reg, _)) in pieces.into_iter().enumerate() {
                    self.registers.get_mut(reg)[lane] = (value >> (32 * word)) as u32;
                }
            }
            other => panic!("{name} is {other:?}"),
        }
    }

    /// Whole words, so that a narrow value must be zero-extended to compare equal.
    pub fn get(&self, name: &str, lane: usize) -> u128 {
        match self.program.binding(name).unwrap_or_else(|| panic!("no {name}")) {
            Binding::Flag(reg) => u128::from(self.registers.get(reg)[lane].wrapping_neg()),
            Binding::Bits(pieces) => {
                pieces.iter().rfold(0, |value, &(reg, _)| value << 32 | u128::from(self.registers.get(reg)[lane]))
            }
            other => panic!("{name} is {other:?}"),
        }
    }

    pub fn run(&mut self) -> Result<(), Box<Fault>> {
        self.evaluator.run(&mut self.registers)
    }
}

/// Links modules, each given without its header, which shares its first line.
pub fn link(modules: &[&str]) -> Result<Executable, String> {
    let source = |(index, text)| Source::new(format!("m{index}.pisa"), format!("{HEADER}{text}"));
    lanesmith_pisa::load(modules.iter().enumerate().map(source).collect()).map_err(|errors| shown(&errors))
}

/// A kernel in which `body` computes `%r` from `%i`, its local id, with `%p`, `%t` and `%d` to spare. The body starts
/// on the kernel's first line.
pub fn kernel(body: &str) -> String {
    format!(
        ".kernel @k(.param[8] %out) {{ .reg .32b %i, %r, %t; .reg .64b %d, %to; .pred %p; \
         mov.32b %i, %localid.x; mov.32b %r, 0; {body}
         ld.param.64b %to, [%out]; umad.full.32b %to, %localid.x, 4, %to; st.global.32b [%to], %r; }}"
    )
}

pub fn one_group(items: u32) -> Launch {
    let args = vec![Arg::Buffer(4 * u64::from(items))];
    Launch { grid: [1; 3], block: [items, 1, 1], dynamic_shared_bytes: 0, stack_bytes: 4096, args }
}

/// The words that the first kernel leaves in its first argument, which every tier must agree on.
pub fn launch(module: &Executable, launch: &Launch) -> Result<Vec<u32>, Box<Fault>> {
    let prepared = module.prepare(0, launch).unwrap_or_else(|error| panic!("{error}"));
    let Arg::Buffer(size) = launch.args[0] else { panic!("the first argument is the output") };
    let mut outcomes = tiers().map(|options| {
        let mut bytes = vec![0; size as usize];
        lanesmith_engine::run(&prepared, launch, &[Buffer::writable(&mut bytes)], &options)?;
        Ok(bytes.chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect())
    });
    let first = outcomes.next().unwrap();
    outcomes.for_each(|outcome| assert_eq!(outcome, first, "the tiers disagree"));
    first
}

/// Runs 40 work-items, which is one sub-group and a part of another.
pub fn run(modules: &[&str]) -> Result<Vec<u32>, Box<Fault>> {
    launch(&link(modules).unwrap_or_else(|errors| panic!("{errors}")), &one_group(40))
}

/// Checks the result of [`kernel`] with `body`, after the module's other `items`.
#[track_caller]
pub fn assert_computes(items: &str, body: &str, expected: impl Fn(u32) -> u32) {
    assert_eq!(run(&[&format!("{items}\n{}", kernel(body))]).unwrap(), (0..40).map(expected).collect::<Vec<_>>());
}
