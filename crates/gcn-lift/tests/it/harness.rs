use lanesmith_asm::{Format, Settings};
use lanesmith_engine::{Evaluator, Options, Registers, Tier};
use lanesmith_gcn::Gpu;
use lanesmith_gcn_lift::GcnSnippet;
use lanesmith_ir::Snippet;
use lanesmith_macros::Input;

pub const TIERS: [Tier; 3] = [Tier::Stepper, Tier::Interpreter, Tier::Compiled];

pub fn assemble(source: &str, settings: Settings) -> (Vec<u8>, Settings) {
    let assembly = lanesmith_asm::assemble(vec![Input::new("test.s", source)], settings, Default::default());
    let problems: Vec<String> = assembly.messages.diagnostics.iter().map(ToString::to_string).collect();
    (assembly.binary.unwrap_or_else(|| panic!("{}", problems.join("\n"))), assembly.settings)
}

pub fn snippet(gpu: &str, source: &str) -> GcnSnippet {
    let gpu = Gpu::from_name(gpu).unwrap_or_else(|| panic!("unknown GPU {gpu}"));
    let (bytes, settings) = assemble(source, Settings { format: Format::Raw, gpu, ..Settings::default() });
    GcnSnippet::new(gpu, settings.wave32, bytes, None).unwrap()
}

/// Runs the snippet once, on the registers that `fill` sets.
pub fn evaluate(snippet: &GcnSnippet, tier: Tier, fill: impl FnOnce(&mut Registers)) -> Result<Registers, String> {
    Evaluator::with(snippet, &snippet.layout(), &Options { tier, ..Options::default() }, |evaluator| {
        let mut registers = evaluator.initial_registers().unwrap();
        fill(&mut registers);
        evaluator.run(&mut registers).map_err(|fault| fault.message)?;
        Ok(registers)
    })
}
