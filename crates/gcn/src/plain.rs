//! Assembling one line with no symbols, and checking a listing's text by it.

use lanesmith_diag::Severity;

use crate::print::{Printer, Style, Text};
use crate::{Host, Need, Parsed, Parser, Problem, Register, Reported, Target, Value, decode};

/// A host that knows no expression but `.`, `.+N` and `.-N`. The parser reads lone numbers itself.
#[derive(Default)]
struct Plain {
    problems: Vec<Problem>,
}

impl Host for Plain {
    fn expression(&mut self, text: &[u8], at: usize, need: Need) -> Result<(Value, usize), Reported> {
        let distance = match std::str::from_utf8(&text[at..]).ok().and_then(|rest| rest.trim_end().strip_prefix('.')) {
            Some("") => Some(0),
            Some(distance) if distance.starts_with(['+', '-']) => distance.parse().ok(),
            _ => None,
        };
        if let (Some(distance), Need::Distance) = (distance, need) {
            return Ok((Value::Known(distance), text.len()));
        }
        let message =
            if need == Need::Distance { "expected a target such as `.+8`" } else { "expected a number" }.into();
        self.report(Problem { severity: Severity::Error, span: at..text.len(), message, help: None });
        Err(Reported)
    }

    fn register(&mut self, _: &[u8]) -> Option<Register> {
        None
    }

    fn report(&mut self, problem: Problem) {
        self.problems.push(problem);
    }
}

/// Assembles one instruction that has no symbols, expressions or comments. Returns it with its warnings, or the error.
pub fn assemble_line(line: &str, target: Target) -> Result<(Parsed, Vec<Problem>), Problem> {
    let start = line.len() - line.trim_start().len();
    let end = line[start..].find(char::is_whitespace).map_or(line.len(), |length| start + length);
    let mut host = Plain::default();
    match Parser::new(target).parse(line.as_bytes(), start..end, &mut host) {
        Ok(parsed) => Ok((parsed.clone(), host.problems)),
        Err(Reported) => Err(host.problems.pop().expect("an error is reported before it is returned")),
    }
}

/// The text of the instruction at the start of `code`, if it assembles to the same bytes.
///
/// `symbol` stands for the branch target or the literal. It is up to the caller that it has the same value, and that a
/// literal does not become an inline constant.
pub fn exact_text(code: &[u8], target: Target, symbol: Option<&str>) -> Option<String> {
    let (inst, len) = decode(code, target).ok()?;
    let print = |symbol| {
        let (mut text, style) = (Text::default(), Style { lossless: true, symbol, ..Style::default() });
        Printer::new(&inst, target, style, &mut text).print(inst.row.name);
        text.as_str().to_owned()
    };
    let text = print(None);
    let (parsed, _) = assemble_line(&text, target).ok()?;
    (parsed.code.as_bytes() == &code[..len]).then(|| if symbol.is_some() { print(symbol) } else { text })
}
