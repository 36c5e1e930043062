//! SASS source and listings, with macros.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    lanesmith_fuzz::guest(text, lanesmith_macros::Guest::Sass, |source| lanesmith_sass::validate(source, None));
});
