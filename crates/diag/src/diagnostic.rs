use std::fmt;

/// How serious a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// The work failed.
    Error,
    /// The work goes on.
    Warning,
}

/// A stretch of one source line, complete enough to be shown without the file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Place {
    /// The file's name as the user gave it.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// The stretch's first byte in `text`, counted from 1.
    pub column: u32,
    /// The stretch's length in bytes.
    pub width: u32,
    /// The whole line, without its ending.
    pub text: String,
    /// The macro calls, repetitions and includes that led here, innermost first.
    pub chain: Vec<Label>,
}

/// A place, and what to say about it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    /// Where to point.
    pub place: Place,
    /// May be empty.
    pub message: String,
}

/// An error or a warning. Its `Display` form is plain `file:line:column: error: message` lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Whether the work failed.
    pub severity: Severity,
    /// The cause, in lower case and without a full stop.
    pub message: String,
    /// The first label is the place at fault; the others explain it.
    pub labels: Vec<Label>,
    /// Further facts.
    pub notes: Vec<String>,
    /// What the user can do about it.
    pub help: Vec<String>,
    /// Whether the plain form, too, shows the line at fault and underlines the place.
    pub quotes_line: bool,
}

impl Diagnostic {
    /// An error with no place yet.
    #[cold]
    pub fn error(message: impl Into<String>) -> Self {
        let (labels, notes, help) = Default::default();
        Self { severity: Severity::Error, message: message.into(), labels, notes, help, quotes_line: false }
    }

    /// A warning with no place yet.
    #[cold]
    pub fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message) }
    }

    /// Points at `place`.
    #[must_use]
    pub fn at(self, place: Place) -> Self {
        self.label(place, "")
    }

    /// Points at `place`, with a remark.
    #[must_use]
    pub fn label(mut self, place: Place, message: impl Into<String>) -> Self {
        self.labels.push(Label { place, message: message.into() });
        self
    }

    /// Adds a fact.
    #[must_use]
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Adds advice.
    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help.push(help.into());
        self
    }

    /// Adds "did you mean ...?" if `word` is close to one of the candidates.
    #[must_use]
    pub fn suggest<S: AsRef<str>>(mut self, word: &str, candidates: impl IntoIterator<Item = S>) -> Self {
        self.help.extend(crate::did_you_mean(word, candidates));
        self
    }

    /// How the place at fault was reached.
    pub(crate) fn chain(&self) -> &[Label] {
        self.labels.first().map_or(&[], |first| &first.place.chain)
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
        })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(first) = self.labels.first() {
            write!(f, "{}: ", first.place)?;
        }
        write!(f, "{}: {}", self.severity, self.message)?;
        if let Some(first) = self.labels.first().filter(|_| self.quotes_line) {
            first.place.quote(f)?;
        }
        for label in self.labels.iter().chain(self.chain()).filter(|label| !label.message.is_empty()) {
            write!(f, "\n{}: note: {}", label.place, label.message)?;
        }
        self.notes.iter().try_for_each(|note| write!(f, "\n  note: {}", note.replace('\n', "\n        ")))?;
        self.help.iter().try_for_each(|help| write!(f, "\n  help: {help}"))
    }
}

impl std::error::Error for Diagnostic {}
