//! An error that is cheap to make: its line is found only when it is shown.

use std::ops::Range;

use lanesmith_diag::{Diagnostic, Source};

/// Bytes of the source text.
pub type Span = Range<usize>;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug)]
pub struct Error {
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
}

impl Error {
    #[cold]
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), help: None }
    }

    #[must_use]
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn diagnose(self, source: &Source) -> Diagnostic {
        let diagnostic = Diagnostic::error(self.message).at(source.place(self.span));
        self.help.into_iter().fold(diagnostic, Diagnostic::help)
    }
}
