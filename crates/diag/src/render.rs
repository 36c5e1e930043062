//! Diagnostics as a terminal shows them, in the style of rustc.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};

use crate::{Diagnostic, Label, Place, Severity};

impl Diagnostic {
    /// The message above its source lines, with each place underlined. It has no final newline.
    pub fn render(&self, color: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let mut group = Group::with_title(level.primary_title(&self.message));
        let labels: Vec<&Label> = self.labels.iter().chain(self.chain()).collect();
        let mut kind = AnnotationKind::Primary;
        for line in labels.chunk_by(|a, b| (&a.place.file, a.place.line) == (&b.place.file, b.place.line)) {
            let place = &line[0].place;
            let mut snippet = Snippet::source(&place.text).path(&place.file).line_start(place.line as usize);
            for label in line {
                snippet = snippet.annotation(annotation(kind, label, &place.text));
                kind = AnnotationKind::Context;
            }
            group = group.element(snippet);
        }
        group = group.elements(self.notes.iter().map(|note| Level::NOTE.message(note)));
        group = group.elements(self.help.iter().map(|help| Level::HELP.message(help)));
        if color { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}

impl Place {
    /// Adds the line and, below it, carets under the place. A line that would flood a log is left out.
    pub(crate) fn quote(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const LONGEST: usize = 400;
        if self.text.len() > LONGEST || self.text.trim().is_empty() {
            return Ok(());
        }
        let span = underlined(self, &self.text);
        let indent: String = self.text[..span.start].chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
        write!(f, "\n  | {}\n  | {indent}{}", self.text, "^".repeat(self.text[span].chars().count().max(1)))
    }
}

fn annotation<'a>(kind: AnnotationKind, label: &'a Label, line: &str) -> Annotation<'a> {
    kind.span(underlined(&label.place, line)).label((!label.message.is_empty()).then_some(&label.message))
}

/// The bytes of `line` that `place` covers, widened to whole characters.
fn underlined(place: &Place, line: &str) -> Range<usize> {
    let first = (place.column as usize).saturating_sub(1);
    let start = (0..=first.min(line.len())).rfind(|&at| line.is_char_boundary(at)).unwrap_or(0);
    let end = (first + place.width as usize..line.len()).find(|&at| line.is_char_boundary(at));
    start..end.unwrap_or(line.len())
}

#[cfg(test)]
mod tests {
    use crate::{Diagnostic, Source};

    #[test]
    fn underlines_the_place() {
        let source = Source::new("a.s", "s_nop 0\n  v_mvo_b32 v0, v1\n");
        let error = Diagnostic::error("unknown instruction").at(source.place(10..19)).help("check it");
        let expected = "\
error: unknown instruction
 --> a.s:2:3
  |
2 |   v_mvo_b32 v0, v1
  |   ^^^^^^^^^
  |
  = help: check it";
        assert_eq!(error.render(false), expected);
        assert_eq!(error.to_string(), "a.s:2:3: error: unknown instruction\n  help: check it");
    }

    #[test]
    fn the_plain_form_can_underline_too() {
        let error = Diagnostic::error("bad").at(Source::new("a", "\té xé;").place(4..7));
        assert_eq!(Diagnostic { quotes_line: true, ..error }.to_string(), "a:1:5: error: bad\n  | \té xé;\n  | \t  ^^");
    }

    #[test]
    fn any_span_can_be_shown() {
        let source = Source::new("a.s", "\té−x\n\n");
        for start in 0..12 {
            for end in start..12 {
                assert!(Diagnostic::error("bad").at(source.place(start..end)).render(false).contains("a.s:"));
            }
        }
    }
}
