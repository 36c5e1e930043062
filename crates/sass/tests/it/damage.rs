//! Damaged text is refused or accepted, and never causes a panic.

use fastrand::Rng;
use lanesmith_diag::Source;
use lanesmith_ir::Module;

use crate::{listings, vectors};

const PIECES: [&str; 24] = [
    "",
    "",
    "-",
    "|",
    "!",
    "~",
    ",",
    ".",
    "[",
    "]",
    "(",
    ";",
    "\n",
    "/*",
    "é",
    "R254",
    "URZ",
    "PT",
    ".64",
    ".128",
    ".X",
    "0x7fffffff",
    "0xffffffffffffffff",
    "c[0x0][0xfffc]",
];

/// Replaces a few tokens with others of the text, or with awkward ones.
fn damaged(rng: &mut Rng, text: &str) -> String {
    let mut tokens: Vec<_> = text.split_inclusive([' ', '.', ',', '\n', '[', '\t']).collect();
    for _ in 0..rng.usize(1..4) {
        let (at, other) = (rng.usize(..tokens.len()), tokens[rng.usize(..tokens.len())]);
        let piece = if rng.bool() { other } else { PIECES[rng.usize(..PIECES.len())] };
        if rng.bool() { tokens[at] = piece } else { tokens.insert(at, piece) }
    }
    tokens.concat()
}

#[test]
fn damaged_instructions() {
    let (mut rng, mut outcomes) = (Rng::with_seed(1), [0; 2]);
    for vector in vectors::FILES.iter().flat_map(|name| vectors::read(name)) {
        for _ in 0..40 {
            let source = Source::new("code", damaged(&mut rng, &vector.code));
            outcomes[usize::from(lanesmith_sass::snippet(&vector.targets[0], source).is_ok())] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}

#[test]
fn damaged_listings() {
    let (mut rng, mut prepared) = (Rng::with_seed(2), 0);
    for (text, target) in [(listings::CODE, "sm_80"), (listings::WHOLE, "sm_90")].repeat(1000) {
        if let Ok(module) = lanesmith_sass::load(Source::new("k", damaged(&mut rng, text)), Some(target)) {
            prepared += usize::from(module.prepare(0, &listings::launch(4)).is_ok());
        }
    }
    assert!((100..1900).contains(&prepared), "{prepared}");
}
