//! What the validator refuses, and how it says so.

use lanesmith_diag::{Diagnostic, Source};
use lanesmith_ir::{Arg, Launch, Module, ParamKind};

use crate::harness::{HEADER, kernel, one_group, shown};

const INVALID: &str = include_str!("../data/invalid.pisa");
const VALID: &str = include_str!("../data/valid.pisa");

fn errors(text: &str) -> Vec<Diagnostic> {
    lanesmith_pisa::validate(Source::new("k.pisa", text)).err().unwrap_or_default()
}

fn underlined(error: &Diagnostic) -> &str {
    let place = &error.labels[0].place;
    &place.text[place.column as usize - 1..][..place.width as usize]
}

#[test]
fn every_error_of_a_file_is_reported_in_its_place() {
    let mut found = errors(INVALID).into_iter();
    for (line, text) in (1..).zip(INVALID.lines()) {
        for (blamed, message) in text.split("//~ ").skip(1).map(|remark| remark.trim().split_once(" => ").unwrap()) {
            let error = found.next().unwrap_or_else(|| panic!("line {line} has no error"));
            let is_expected =
                error.labels[0].place.line == line && underlined(&error) == blamed && error.message.contains(message);
            assert!(is_expected, "expected line {line}: {text}\nfound, at `{}`: {error}", underlined(&error));
        }
    }
    assert_eq!(shown(found.as_slice()), "");
}

#[test]
fn the_whole_language_is_accepted() {
    assert_eq!(shown(&errors(VALID)), "");
}

#[test]
fn the_legal_forms_are_listed() {
    let found = errors(&format!("{HEADER} {}", kernel(".reg .v4.8b %v; isub.8bx4 %v, %v, %v;")));
    assert_eq!(found[0].message, "there is no `isub.8bx4`: packed `isub` has only `.16bx2`");
    assert_eq!(found[0].notes, ["legal form: isub<.dsat>.{16b,32b,64b,16bx2} dst, src, src"]);
}

#[test]
fn the_header_comes_first() {
    let cases = [
        ("", "expected `.version 0.1;`"),
        (".target 100; .version 0.1;", "expected `.version 0.1;`"),
        (".version 0.1; .kernel @k() {}", "expected `.target 100;`"),
        (".version 0.2; .target 100;", "unknown version `0.2`"),
        (".version 0.1; .target 200c;", "unknown target `200c`"),
    ];
    for (text, message) in cases {
        assert!(errors(text)[0].message.contains(message), "{text}");
    }
}

#[test]
fn extreme_inputs_get_a_short_answer() {
    let cases = [
        ("{".repeat(100_000) + &"}".repeat(100_000), "nested more than"),
        ("{".repeat(100), "never closed"),
        (".reg .32b %many<0~4000000000>;".to_owned(), "at most"),
    ];
    for (body, message) in cases {
        let found = errors(&format!("{HEADER} {}", kernel(&body)));
        assert!(found.len() == 1 && found[0].message.contains(message), "{message}");
    }
    assert_eq!(errors(&format!("{HEADER} {}", kernel(&"?;\n".repeat(5000)))).len(), 1001);
}

/// Deletes, repeats or replaces a few of the words and marks of `text`.
fn mutated(text: &str, rng: &mut fastrand::Rng) -> String {
    const EXTREMES: [&str; 8] = ["0", "-1", "64", "4294967295", "0x80000000", "18446744073709551615", "é", "\""];
    let mut pieces: Vec<&str> = text
        .split_inclusive(|c: char| !c.is_alphanumeric())
        .flat_map(|piece| {
            let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
            [word, &piece[word.len()..]]
        })
        .filter(|piece| !piece.is_empty())
        .collect();
    for _ in 0..rng.u32(1..3) {
        let (at, other) = (rng.usize(..pieces.len()), pieces[rng.usize(..pieces.len())]);
        match rng.u32(..4) {
            0 => pieces[at] = "",
            1 => pieces.insert(at, other),
            2 => pieces[at] = other,
            _ => pieces[at] = EXTREMES[rng.usize(..EXTREMES.len())],
        }
    }
    pieces.concat()
}

struct NoCode;

impl lanesmith_ir::CodeReader for NoCode {
    fn read(&self, _: u64, _: &mut [u8]) -> usize {
        0
    }
}

/// Lifts every instruction that each kernel can reach, and says how many that was.
fn lift_all(module: &impl Module) -> usize {
    let mut lifted = 0;
    for (index, info) in module.kernels().iter().enumerate() {
        let args = info.params.iter().flatten().map(|param| match param.kind {
            ParamKind::Local => Arg::Local(64),
            _ => Arg::Value(vec![0; param.bytes.min(64) as usize]),
        });
        let Ok(prepared) = module.prepare(index, &Launch { args: args.collect(), ..one_group(32) }) else { continue };
        let lifts = |&address: &u64| prepared.program.lift(address.into(), &NoCode, &Default::default()).is_ok();
        let texts = (0..).take_while(lifts).map(|address| prepared.program.describe(address.into(), &NoCode).text);
        lifted += texts.inspect(|text| assert!(text.contains(';'), "{text}")).count();
    }
    lifted
}

/// `LANESMITH_FUZZ_ROUNDS` makes it longer.
#[test]
fn a_damaged_module_is_refused_with_a_place_or_lifts() {
    let rounds = std::env::var("LANESMITH_FUZZ_ROUNDS").map_or(400, |rounds| rounds.parse().unwrap());
    let (mut refused, mut lifted) = (0, 0);
    for seed in 0..rounds {
        let text = mutated(if seed % 8 == 0 { INVALID } else { VALID }, &mut fastrand::Rng::with_seed(seed));
        match lanesmith_pisa::load(vec![Source::new("k.pisa", text)]) {
            Ok(module) => lifted += lift_all(&module),
            Err(errors) => {
                let has_place = |error: &Diagnostic| !underlined(error).is_empty();
                assert!(!errors.is_empty() && errors.iter().all(has_place), "seed {seed}: {}", shown(&errors));
                refused += 1;
            }
        }
    }
    assert!(refused > 0 && lifted > 0);
}
