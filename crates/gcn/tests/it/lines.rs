//! The cases in `tests/lines.s`, which says how they are written.

use lanesmith_gcn::{Gpu, Problem, Target, assemble_line, decode, exact_text};

/// A problem as the cases write it: the text at fault in angle brackets, the message, and any help.
fn show(line: &str, Problem { span, message, help, .. }: &Problem) -> String {
    format!("<{}> {message}{}", &line[span.clone()], help.as_ref().map_or(String::new(), |help| format!(" ({help})")))
}

fn outcome(kind: &str, line: &str, target: Target) -> String {
    let (parsed, warnings) = match assemble_line(line, target) {
        Ok(assembled) => assembled,
        Err(problem) => return format!("{}{}", if kind == "error" { "" } else { "error: " }, show(line, &problem)),
    };
    let code = parsed.code.as_bytes();
    match kind {
        "warning" => warnings.iter().map(|warning| show(line, warning)).collect(),
        "text" => decode(code, target).unwrap().0.display(target),
        _ => {
            assert!(exact_text(code, target, None).is_some(), "`{line}` does not survive a round trip");
            code.as_chunks()
                .0
                .iter()
                .map(|word| format!("{:08x}", u32::from_le_bytes(*word)))
                .collect::<Vec<_>>()
                .join(" ")
        }
    }
}

#[test]
fn each_line_gives_what_it_should() {
    let (mut line, mut failures) = ("", Vec::new());
    for text in include_str!("../lines.s").lines() {
        let Some((head, expected)) = text.strip_prefix("#= ").and_then(|rest| rest.split_once(": ")) else {
            line = text;
            continue;
        };
        let (kind, gpus) = head.split_once(' ').unwrap();
        for gpu in gpus.split(' ') {
            let generation = Gpu::from_name(gpu.trim_end_matches("/32")).unwrap().generation();
            let actual = outcome(kind, line, Target::new(generation, gpu.ends_with("/32")));
            if actual != expected {
                failures.push(format!("{line}\n  on {gpu}, expected {kind}: {expected}\n  but got: {actual}"));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
