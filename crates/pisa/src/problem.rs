//! Faults in a source, which stay cheap until they are shown.

use std::ops::Range;

use lanesmith_diag::{Diagnostic, Source};

/// A file with more errors than this is hardly PISA, and the rest would tell nobody anything.
const MOST_SHOWN: usize = 1000;

/// Bytes of a source's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Self) -> Self {
        Self { start: self.start, end: last.end }
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }
}

#[derive(Debug)]
pub struct Problem {
    span: Span,
    message: String,
    related: Option<(Span, &'static str)>,
    notes: Vec<String>,
    help: Option<Box<str>>,
}

impl Problem {
    #[cold]
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), related: None, notes: Vec::new(), help: None }
    }

    /// A second declaration of `name`.
    pub fn repeated(name: &str, span: Span, first: Span) -> Self {
        Self::new(span, format!("`{name}` is declared twice")).related(first, "first declared here")
    }

    pub fn related(self, span: Span, remark: &'static str) -> Self {
        Self { related: Some((span, remark)), ..self }
    }

    pub fn notes(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.notes.extend(notes);
        self
    }

    pub fn help(self, help: impl Into<Option<String>>) -> Self {
        Self { help: help.into().map(Into::into), ..self }
    }

    fn into_diagnostic(self, source: &Source) -> Diagnostic {
        let mut diagnostic = Diagnostic::error(self.message).at(source.place(self.span.range()));
        diagnostic.quotes_line = true;
        if let Some((span, remark)) = self.related {
            diagnostic = diagnostic.label(source.place(span.range()), remark);
        }
        let diagnostic = self.notes.into_iter().fold(diagnostic, Diagnostic::note);
        self.help.into_iter().fold(diagnostic, Diagnostic::help)
    }
}

/// The problems of one source.
#[derive(Debug, Default)]
pub struct Problems(Vec<Problem>);

impl Problems {
    pub fn push(&mut self, problem: Problem) {
        if !self.is_full() {
            self.0.push(problem);
        }
    }

    /// The value, or `None` with the problem recorded.
    pub fn keep<T>(&mut self, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| self.push(problem)).ok()
    }

    /// Whether looking for more is wasted work.
    pub fn is_full(&self) -> bool {
        self.0.len() >= MOST_SHOWN
    }

    pub fn into_diagnostics(mut self, source: &Source) -> Vec<Diagnostic> {
        let gave_up = self
            .is_full()
            .then(|| Diagnostic::error(format!("stopped checking {} after {MOST_SHOWN} errors", source.name())));
        self.0.sort_by_key(|problem| problem.span.start);
        self.0.into_iter().map(|problem| problem.into_diagnostic(source)).chain(gave_up).collect()
    }
}

/// "`.a`, `.b` or `.c`".
pub fn alternatives<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<String> = names.into_iter().map(|name| format!("`.{name}`")).collect();
    match names.split_last() {
        Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
        _ => names.concat(),
    }
}

/// "1 byte", "2 bytes".
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}
