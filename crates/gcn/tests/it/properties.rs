//! Seeded random tests. `LANESMITH_FUZZ_ROUNDS` makes them longer.

use fastrand::Rng;
use lanesmith_gcn::{Listing, ListingOptions, assemble_line, decode, exact_text};

use crate::random;

fn rounds() -> u64 {
    std::env::var("LANESMITH_FUZZ_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap())
}

#[test]
fn what_assembles_disassembles_to_text_with_the_same_bytes() {
    let (mut rng, mut assembled, mut tried) = (Rng::with_seed(1), 0, 0);
    for target in (0..rounds()).flat_map(|_| random::targets()) {
        for (row, form) in random::forms(target) {
            let text = random::instruction(row, form, target, &mut rng).display(target);
            tried += 1;
            let Ok((parsed, _)) = assemble_line(&text, target) else { continue };
            assembled += 1;
            let (decoded, _) = decode(parsed.code.as_bytes(), target).unwrap();
            let again = decoded.display(target);
            assert_eq!(decoded.row, row, "{text} on {target:?}");
            assert!(exact_text(parsed.code.as_bytes(), target, None).is_some(), "{text} became {again} on {target:?}");
        }
    }
    assert!(3 * assembled > 2 * tried, "only {assembled} of {tried} lines assemble");
}

#[test]
fn random_bytes_decode_to_what_encodes_alike_and_are_listed() {
    let mut rng = Rng::with_seed(2);
    for target in (0..rounds()).flat_map(|_| random::targets()) {
        let code: Vec<_> =
            (0..8002).map(|index| if index % 4 == 3 { rng.u8(..) } else { rng.u8(..) & rng.u8(..) }).collect();
        for (inst, _) in (0..code.len()).step_by(4).filter_map(|at| decode(&code[at..], target).ok()) {
            let code = inst.encode(target.generation);
            assert_eq!(decode(code.as_bytes(), target), Ok((inst, code.as_bytes().len())));
            exact_text(code.as_bytes(), target, None);
        }
        let options = ListingOptions { float_literals: true, hex_code: true, code_position: true, buggy_fp_lit: true };
        let (mut listing, mut text) = (Listing::new(target, options, 0), String::new());
        listing.scan(&code, 0);
        listing.write_code(&mut text, &code, 0);
        listing.write_remaining_labels(&mut text, code.len());
        assert!(text.lines().count() > code.len() / 20);
    }
}

#[test]
fn damaged_lines_get_errors_that_point_into_them() {
    #[rustfmt::skip]
    const PIECES: [&str; 32] = [
        ",", ":", "[", "]", "(", ")", "|", "-", "@", "=", " ", ".", "0", "1.5", "0x", "e", "é", "99999999999999999999", "v[0:255]",
        "s[0:", "lit(", "abs(", "sext(", "off", "vcc", "ttmp", "null", "_e64", "_dpp", " clamp", " dst=511", "9223372036854775807",
    ];
    let mut rng = Rng::with_seed(3);
    for target in (0..rounds()).flat_map(|_| random::targets()) {
        for (row, form) in random::forms(target).filter(|_| rng.u8(..3) == 0).collect::<Vec<_>>() {
            let mut text = random::instruction(row, form, target, &mut rng).display(target);
            // Suggestions for a damaged mnemonic are slow in a debug build, so it is mostly spared.
            let start = if rng.u8(..50) == 0 { 0 } else { text.len().min(row.name.len() + 1) };
            let at = rng.usize(start..=text.len());
            text.replace_range(at..text.len().min(at + rng.usize(..4)), PIECES[rng.usize(..PIECES.len())]);
            match assemble_line(&text, target) {
                Ok((parsed, _)) => assert_eq!(parsed.code.as_bytes().len() % 4, 0),
                Err(problem) => {
                    assert!(problem.span.start <= problem.span.end && problem.span.end <= text.len(), "{text}")
                }
            }
        }
    }
}
