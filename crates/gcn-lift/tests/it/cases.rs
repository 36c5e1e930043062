//! Runs the files in `tests/cases` on every tier of the engine. Their expected values are model-derived.
//!
//! A case is a paragraph of code with lines of the form `#= GPU...: INPUTS -> OUTPUTS`, or `-> ! MESSAGE` for a fault.
//! A value is an integer, a float that is as wide as its register, or `lane`. An output is read from lane 0, unless
//! it is written `v1@5`.

use lanesmith_engine::Registers;
use lanesmith_gcn_lift::GcnSnippet;
use lanesmith_ir::{Binding, Snippet};

use crate::harness::{TIERS, evaluate, snippet};

fn parse(text: &str, binding: &Binding) -> u64 {
    let is_wide = matches!(binding, Binding::Bits(words) if words.len() == 2);
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).unwrap(),
        None if text.contains(['.', 'f']) && is_wide => text.parse::<f64>().unwrap().to_bits(),
        None if text.contains(['.', 'f']) => text.parse::<f32>().unwrap().to_bits().into(),
        None => text.parse::<i64>().unwrap() as u64 & if is_wide { u64::MAX } else { u32::MAX.into() },
    }
}

fn set(registers: &mut Registers, binding: &Binding, text: &str) {
    match binding {
        Binding::Bits(words) if text == "lane" => {
            (0..).zip(registers.get_mut(words[0].0)).for_each(|(lane, word)| *word = lane)
        }
        Binding::Bits(words) => {
            for (index, (reg, _)) in words.iter().enumerate() {
                registers.get_mut(*reg).fill((parse(text, binding) >> (32 * index)) as u32);
            }
        }
        Binding::Flag(reg) => registers.get_mut(*reg).fill(if text == "0" { 0 } else { !0 }),
        _ => registers.mask = parse(text, binding),
    }
}

fn get(registers: &Registers, binding: &Binding, lane: usize) -> u64 {
    match binding {
        Binding::Bits(words) => {
            words.iter().rfold(0, |bits, (reg, _)| bits << 32 | u64::from(registers.get(*reg)[lane]))
        }
        Binding::Flag(reg) => (registers.get(*reg)[0] & 1).into(),
        _ => registers.mask,
    }
}

fn pairs(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split_whitespace().map(|pair| pair.split_once('=').unwrap())
}

/// What is wrong with a run.
fn problems(snippet: &GcnSnippet, outcome: Result<Registers, String>, outputs: &str) -> Vec<String> {
    let registers = match (outcome, outputs.trim().strip_prefix("! ")) {
        (Ok(registers), None) => registers,
        (Err(message), Some(wanted)) if message.contains(wanted) => return Vec::new(),
        (Err(message), _) => return vec![message],
        (Ok(_), Some(_)) => return vec!["no fault".into()],
    };
    let check = |(place, text): (&str, &str)| {
        let (name, lane) = place.split_once('@').map_or((place, 0), |(name, lane)| (name, lane.parse().unwrap()));
        let binding = snippet.binding(name).unwrap();
        let actual = get(&registers, &binding, lane);
        (actual != parse(text, &binding)).then(|| format!("{place} is {actual:#x}, not {text}"))
    };
    pairs(outputs).filter_map(check).collect()
}

fn check(file: &str) {
    let mut failures = Vec::new();
    for case in file.split("\n\n") {
        let runs: Vec<&str> = case.lines().filter_map(|line| line.strip_prefix("#= ")).collect();
        assert!(!runs.is_empty(), "nothing is checked in:\n{case}");
        for run in runs {
            let (gpus, rest) = run.split_once(':').unwrap();
            let (inputs, outputs) = rest.split_once("->").unwrap();
            for (gpu, tier) in gpus.split(' ').flat_map(|gpu| TIERS.map(|tier| (gpu, tier))) {
                let snippet = snippet(gpu, case);
                let fill = |registers: &mut Registers| {
                    pairs(inputs).for_each(|(name, text)| set(registers, &snippet.binding(name).unwrap(), text));
                };
                let found = problems(&snippet, evaluate(&snippet, tier, fill), outputs);
                failures.extend(found.iter().map(|problem| format!("{run}\n    {gpu}, {tier:?}: {problem}")));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

macro_rules! files {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            check(include_str!(concat!("../cases/", stringify!($name), ".s")));
        }
    )*};
}

files!(scalar control integer float modifiers lanes memory);
