//! GCN source. What assembles must give the same binary when its expansion is assembled.
#![no_main]

use lanesmith_asm::{Assembly, Format, Settings, assemble};
use lanesmith_gcn::Generation;
use lanesmith_macros::{Input, Options};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let gpu = Generation::ALL[text.len() % Generation::ALL.len()].first_gpu();
    let run = |text: &[u8]| -> Assembly {
        let options = Options { transcript: true, ..lanesmith_fuzz::options() };
        assemble(vec![Input::new("fuzz", text)], Settings { gpu, format: Format::Raw, ..Settings::default() }, options)
    };
    let assembly = run(text);
    assert_eq!(assembly.binary.is_none(), assembly.messages.failed());
    lanesmith_fuzz::show(&assembly.messages.diagnostics);
    assembly.listing();
    if assembly.binary.is_some() && assembly.messages.diagnostics.is_empty() && text.is_ascii() {
        let again = run(&assembly.expanded());
        assert!(again.binary == assembly.binary, "{:?}", again.messages.diagnostics);
    }
});
