//! The source language: directives, expressions, macros and messages.

use crate::cases::{self, run};

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn messages(source: impl Into<Vec<u8>>) -> Vec<String> {
    run(source, false).messages.diagnostics.iter().map(ToString::to_string).collect()
}

#[test]
fn cases_give_what_they_expect() {
    for case in cases::all() {
        let (name, assembly, messages) = (case.name, run(case.source, false), messages(case.source));
        for &(kind, expected) in &case.expectations {
            match kind {
                "bytes" => assert_eq!(
                    assembly.binary.as_deref().map(hex),
                    Some(expected.replace(' ', "")),
                    "{name}: {messages:?}"
                ),
                "printed" => assert_eq!(assembly.messages.printed, format!("{expected}\n").as_bytes(), "{name}"),
                _ => {
                    let (line, text) = expected.split_once(':').unwrap();
                    let matches = |message: &String| {
                        message.split(':').nth(1) == Some(line)
                            && message.contains(&format!(" {kind}: "))
                            && message.contains(text.trim())
                    };
                    assert!(messages.iter().any(matches), "{name}: {messages:?}");
                }
            }
        }
        let expects = |wanted: &str| case.expectations.iter().any(|&(kind, _)| kind == wanted);
        assert_eq!(assembly.binary.is_none(), expects("error"), "{name}");
        assert_eq!(messages.is_empty(), !expects("error") && !expects("warning"), "{name}: {messages:?}");
    }
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    for case in cases::all().filter(|case| !case.source.contains(".while 1")) {
        let windows = format!("\u{feff}{}\x1a", case.source.replace('\n', "\r\n"));
        let wide = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let files: [Vec<u8>; 4] =
            [windows.into(), wide, case.source.replace('\n', "\r").into(), case.source.trim_end().into()];
        let clean = run(case.source, false);
        for file in files {
            let saved = run(file, false);
            assert_eq!(
                (saved.binary, &saved.messages.diagnostics),
                (clean.binary.clone(), &clean.messages.diagnostics),
                "{}",
                case.name
            );
        }
    }
}

#[test]
fn pasted_spaces_are_blanks_but_pasted_signs_are_refused() {
    assert_eq!(run("\u{200b}.byte\u{a0}1,\t2\n.ascii \"\u{a0}\"", false).binary.unwrap(), [1, 2, 0xc2, 0xa0]);
    assert!(messages(".byte \u{2212}1")[0].contains("typographic dash"));
    assert!(messages([0; 16])[0].contains("not a text file"));
}

#[test]
fn expanded_source_assembles_to_the_same_bytes() {
    for case in cases::all() {
        let assembly = run(case.source, true);
        if assembly.binary.is_some() {
            assert_eq!(run(assembly.expanded(), false).binary, assembly.binary, "{}", case.name);
        }
    }
}

#[test]
fn a_file_larger_than_the_window_is_read_in_pieces() {
    // The padding moves each kind of line across the edge of a window.
    for padding in 0..24 {
        let mut source = " ".repeat(padding) + &".byte 1, \\\r\n2 /*\r\n*/\r\n".repeat(3100);
        source += &format!(".byte 3 {}\n", " ".repeat(if padding % 12 == 11 { padding * 7000 } else { 0 }));
        assert_eq!(run(source.clone(), false).binary.unwrap(), [[1, 2].repeat(3100), vec![3]].concat());
        assert!(messages(source + "  .byte ?")[0].starts_with("test.s:9302:9: error"));
    }
}

#[test]
fn deep_and_long_expressions_need_no_stack() {
    let nested = format!(".byte {}5{}", "(-".repeat(30_000), ")".repeat(30_000));
    assert_eq!(run(nested, false).binary.unwrap(), [5]);
    let chain: String = (0..5000).map(|n| format!("a{n} = a{}+1\n", n + 1)).collect();
    assert_eq!(run(format!(".short a0\n{chain}a5000 = 0"), false).binary.unwrap(), 5000u16.to_le_bytes());
    let doubling: String = (0..60).map(|n| format!(".eqv e{}, e{n}+e{n}\n", n + 1)).collect();
    assert_eq!(run(format!("{doubling}.quad e60\ne0 = 1"), false).binary.unwrap(), (1u64 << 60).to_le_bytes());
}

/// A random expression over `x` in full parentheses, and its value.
fn expression(rng: &mut fastrand::Rng, x: i64, depth: u32) -> (String, i64) {
    if depth == 0 {
        return if rng.bool() { ("x".into(), x) } else { [rng.i64(0..70)].map(|n| (n.to_string(), n))[0].clone() };
    }
    let [(left, a), (right, b)] = [rng.u32(..depth), depth - 1].map(|depth| expression(rng, x, depth));
    let (operator, value) = match rng.u8(..8) {
        0 => ("+", a.wrapping_add(b)),
        1 => ("*", a.wrapping_mul(b)),
        2 => ("^", a ^ b),
        3 => ("<=", -i64::from(a <= b)),
        4 => ("? 3 :", if a != 0 { 3 } else { b }),
        5 if b != 0 => ("/", a.wrapping_div(b)),
        6 if (0..64).contains(&b) => (">>>", a >> b),
        _ => ("-", a.wrapping_sub(b)),
    };
    (format!("({left} {operator} {right})"), value)
}

#[test]
fn an_expression_has_one_value_whenever_its_symbol_is_defined() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let x = rng.i64(..) >> rng.u32(..64);
        let (text, value) = expression(&mut rng, x, 5);
        let source = format!(
            ".quad {text}\nlate = {text}\n.eqv formula, {text}\n.quad late, formula\nx = {x}\n.quad {text}, formula"
        );
        assert_eq!(run(source, false).binary.unwrap(), value.to_le_bytes().repeat(5), "{text} with x = {x}");
    }
}

#[test]
fn the_listing_and_the_places_show_where_bytes_came_from() {
    let assembly = run("top:\n.irp n, 1, 2\n  s_nop \\n\n.endr\ns_branch end\n.fill 13\n.balign 4\nend:", true);
    let listing = String::from_utf8(assembly.listing()).unwrap();
    let rows: Vec<String> = listing.lines().map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    let expected = [
        "test.s:",
        "1 000000 top:",
        "3 000000 010080bf s_nop 1",
        "3 000004 020080bf s_nop 2",
        "5 000008 040082bf s_branch end",
        "6 00000c 00000000 00000000 00000000 .fill 13",
        "000018 00",
        "7 000019 000000 .balign 4",
        "8 00001c end:",
    ];
    assert_eq!(rows, expected);
    let places = assembly.into_places();
    let second = places.place(0, 4).unwrap();
    assert_eq!((second.line, second.chain[0].message.as_str()), (3, "in pass 2 of this loop"));
    assert_eq!(places.place(0, 28), None);
}
