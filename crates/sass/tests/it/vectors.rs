//! Runs the files in `tests/vectors` on every tier.
//!
//! A file is a series of snippets, each followed by what must hold of it:
//!
//! ```text
//! IADD3 R0, R1, R2, RZ
//! #= sm_75 sm_90: R1=lane R2=0x10 -> R0=0x10 R0[31]=47
//! #= sm_53: error some words of the message
//! ```
//!
//! An input is the same in every lane, or else `lane`. An output is read from lane 0 unless it names another.

use std::fs;
use std::path::Path;

use lanesmith_diag::Source;
use lanesmith_engine::{Evaluator, Options, Tier};
use lanesmith_ir::{Binding, Reg, Snippet};

/// A snippet, and one `#=` line of it.
pub struct Vector {
    place: String,
    pub code: String,
    pub targets: Vec<String>,
    claim: String,
}

pub fn read(name: &str) -> Vec<Vector> {
    let text = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/vectors").join(name)).unwrap();
    let (mut vectors, mut code, mut is_complete) = (Vec::new(), String::new(), false);
    for (number, line) in (1..).zip(text.lines()) {
        if let Some(claim) = line.strip_prefix("#= ") {
            let (targets, claim) = claim.split_once(": ").unwrap();
            let targets = targets.split(' ').map(str::to_owned).collect();
            vectors.push(Vector {
                place: format!("{name}:{number}"),
                code: code.clone(),
                targets,
                claim: claim.into(),
            });
        } else {
            code = format!("{}{line}\n", if is_complete { "" } else { &code });
        }
        is_complete = line.starts_with("#= ");
    }
    assert!(is_complete, "{name} ends in code that nothing is claimed of");
    vectors
}

fn number(text: &str) -> u64 {
    text.strip_prefix("0x")
        .map_or_else(|| text.parse::<i32>().unwrap() as u32 as u64, |hex| u64::from_str_radix(hex, 16).unwrap())
}

/// The registers behind a name, and the words that they hold for `value`.
fn words(snippet: &dyn Snippet, name: &str, value: u64) -> Vec<(Reg, u32)> {
    match snippet.binding(name) {
        Some(Binding::Flag(reg)) => vec![(reg, (value as u32).wrapping_neg())],
        Some(Binding::Bits(parts)) => {
            parts.iter().zip([0, 32]).map(|(part, at)| (part.0, (value >> at) as u32)).collect()
        }
        _ => panic!("`{name}` is not a register"),
    }
}

fn assignments(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split_whitespace().map(|assignment| assignment.split_once('=').unwrap())
}

fn run(snippet: &dyn Snippet, tier: Tier, inputs: &str, outputs: &str) -> Result<(), String> {
    Evaluator::with(snippet, &snippet.layout(), &Options { tier, ..Options::default() }, |evaluator| {
        let mut registers = evaluator.initial_registers().unwrap();
        for ((name, value), lane) in assignments(inputs).flat_map(|input| (0..32).map(move |lane| (input, lane))) {
            for (reg, word) in words(snippet, name, if value == "lane" { lane as u64 } else { number(value) }) {
                registers.get_mut(reg).get_mut(lane).into_iter().for_each(|slot| *slot = word);
            }
        }
        evaluator.run(&mut registers).map_err(|fault| fault.message)?;
        for (place, value) in assignments(outputs) {
            let (name, lane) = place.trim_end_matches(']').split_once('[').unwrap_or((place, "0"));
            for (reg, word) in words(snippet, name, number(value)) {
                let got = registers.get(reg)[number(lane) as usize];
                if got != word {
                    return Err(format!("on {tier:?}, {place} has the word {got:#x} and not {word:#x}"));
                }
            }
        }
        Ok(())
    })
}

fn check(Vector { code, claim, .. }: &Vector, target: &str) -> Result<(), String> {
    let snippet = lanesmith_sass::snippet(target, Source::new("code", code)).map_err(|errors| errors[0].to_string());
    let says = |text: String, words: &str| if text.contains(words) { Ok(()) } else { Err(format!("it says: {text}")) };
    if let Some(words) = claim.strip_prefix("error ") {
        let outcome = snippet.and_then(|snippet| run(&snippet, Tier::Stepper, "", ""));
        return says(outcome.err().ok_or("there is no error")?, words);
    }
    let snippet = snippet?;
    if let Some(words) = claim.strip_prefix("remark ") {
        return says(snippet.written().remove(0).remark.unwrap_or_default(), words);
    }
    let (inputs, outputs) = claim.split_once("-> ").unwrap();
    [Tier::Stepper, Tier::Interpreter, Tier::Compiled]
        .into_iter()
        .try_for_each(|tier| run(&snippet, tier, inputs, outputs))
}

fn check_file(name: &str) {
    let failures_of = |vector: Vector| -> Vec<_> {
        let failure = |target| check(&vector, target).err().map(|why| format!("{} on {target}: {why}", vector.place));
        vector.targets.iter().filter_map(|target| failure(target.as_str())).collect()
    };
    let failures: Vec<_> = read(name).into_iter().flat_map(failures_of).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

macro_rules! files {
    ($($name:ident)*) => {
        pub const FILES: &[&str] = &[$(concat!(stringify!($name), ".sass")),*];
        $(#[test]
        fn $name() {
            check_file(concat!(stringify!($name), ".sass"));
        })*
    };
}

files!(convert dpx float flow half integer memory refusals warp);

#[test]
fn a_false_claim_is_caught() {
    for claim in ["-> R0=2", "-> R0=1 R0[31]=2", "error anything", "remark anything"] {
        let vector = Vector { place: String::new(), code: "MOV R0, 1".into(), targets: vec![], claim: claim.into() };
        assert!(check(&vector, "sm_90").is_err(), "{claim}");
    }
}
