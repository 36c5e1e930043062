//! Damaged source must give a binary or a message that can be shown, and never a panic or a hang.
//!
//! `LANESMITH_FUZZ_ROUNDS` and `LANESMITH_FUZZ_SEED` make a longer or a different run.

use fastrand::Rng;
use lanesmith_diag::Source;
use lanesmith_macros::{Guest, Limits, Options, expand};

use crate::cases::{self, run};

const PIECES: &str = "\\ \\@ \\() \\% \" ' /* */ // # ; : :: , = % ( ) [ ] < > ! ? - . 0x 0b 1f 1b 1: 0 -1 1<<63 \
    0xffffffffffffffff 1e9999 .endm .endr .endif .else .exitm .altmacro .scope .ends .text .struct local x later \
    v[0:1] s0 lit( \0 \x1a \r \\\n \n é \u{a0} \u{feff}";

pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn damaged(rng: &mut Rng, sources: &[&str]) -> Vec<u8> {
    let pick = |rng: &mut Rng| sources[rng.usize(..sources.len())];
    let mut text = pick(rng).as_bytes().to_vec();
    for _ in 0..rng.u32(1..6) {
        let start = rng.usize(..=text.len());
        let end = if rng.bool() { start } else { text.len().min(start + rng.usize(..8)) };
        let donor = pick(rng);
        let piece = match rng.u8(..6) {
            0 => vec![rng.u8(..)],
            1 => Vec::new(),
            2 => donor.split_inclusive('\n').cycle().nth(rng.usize(..20)).unwrap().into(),
            3 => donor.split_inclusive(' ').cycle().nth(rng.usize(..50)).unwrap().into(),
            _ => PIECES.split(' ').cycle().nth(rng.usize(..1000)).unwrap().into(),
        };
        text.splice(start..end, piece);
    }
    text
}

fn fuzz(check: impl Fn(&[u8]) + std::panic::RefUnwindSafe) {
    let sources: Vec<&str> = cases::all().map(|case| case.source).collect();
    let mut rng = Rng::with_seed(setting("LANESMITH_FUZZ_SEED", 1));
    for _ in 0..setting("LANESMITH_FUZZ_ROUNDS", 500) {
        let text = damaged(&mut rng, &sources);
        assert!(std::panic::catch_unwind(|| check(&text)).is_ok(), "on this source:\n{}", text.escape_ascii());
    }
}

#[test]
fn damaged_gcn_source() {
    fuzz(|text| {
        let assembly = run(text, true);
        assert_eq!(assembly.binary.is_none(), assembly.messages.failed());
        assert!(assembly.messages.diagnostics.iter().all(|diagnostic| !diagnostic.render(false).is_empty()));
        assembly.listing();
    });
}

#[test]
fn damaged_macros_in_front_of_other_languages() {
    fuzz(|text| {
        let Ok(source) = Source::decode("test", text) else { return };
        let options = Options { limits: Limits { steps: 20_000, output: 1 << 20, depth: 50 }, ..Options::default() };
        let expansion = expand(source, if text.len() % 2 == 0 { Guest::Pisa } else { Guest::Sass }, &options);
        assert_eq!(expansion.source.is_none(), expansion.messages.failed());
        if let Some(source) = expansion.source {
            (0..source.text().len().min(400))
                .step_by(7)
                .for_each(|at| assert_eq!(source.place(at..at + 3).file, "test"));
        }
    });
}
