//! PISA source, with macros.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    lanesmith_fuzz::guest(text, lanesmith_macros::Guest::Pisa, lanesmith_pisa::validate);
});
