use lanesmith_diag::Diagnostic;

use crate::{Site, Span};

/// The result of a step of assembling.
pub type Result<T> = std::result::Result<T, Error>;

/// A message whose places have not been worked out yet. It is one pointer wide, to keep results in registers.
#[derive(Debug)]
pub struct Error(pub(crate) Box<Details>);

#[derive(Debug)]
pub(crate) struct Details {
    /// Everything but the places.
    pub diagnostic: Diagnostic,
    pub at: Location,
    pub others: Vec<(Location, String)>,
    /// Whether going on would only repeat the fault, or never end.
    pub fatal: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Location {
    Statement,
    Span(Span),
    Site(Site),
}

impl Error {
    /// An error that points at the current statement, if there is one.
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Diagnostic::error(message).into()
    }

    /// Points at a part of the current statement.
    #[must_use]
    pub fn at(mut self, span: Span) -> Self {
        self.0.at = Location::Span(span);
        self
    }

    /// Points at a position that was saved earlier.
    #[must_use]
    pub fn at_site(mut self, site: Site) -> Self {
        self.0.at = Location::Site(site);
        self
    }

    /// Remarks on another part of the current statement.
    #[must_use]
    pub fn label(mut self, span: Span, message: impl Into<String>) -> Self {
        self.0.others.push((Location::Span(span), message.into()));
        self
    }

    /// Remarks on a position that was saved earlier.
    #[must_use]
    pub fn label_site(mut self, site: Site, message: impl Into<String>) -> Self {
        self.0.others.push((Location::Site(site), message.into()));
        self
    }

    /// Adds a fact.
    #[must_use]
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.0.diagnostic.notes.push(note.into());
        self
    }

    /// Adds advice.
    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.diagnostic.help.push(help.into());
        self
    }

    /// Adds "did you mean ...?" if `word` is close to one of the candidates.
    #[must_use]
    pub fn suggest<S: AsRef<str>>(mut self, word: &str, candidates: impl IntoIterator<Item = S>) -> Self {
        self.0.diagnostic.help.extend(lanesmith_diag::did_you_mean(word, candidates));
        self
    }

    /// Makes the error end the assembly.
    #[must_use]
    pub fn fatal(mut self) -> Self {
        self.0.fatal = true;
        self
    }

    /// Points at `location`, unless the error has a place already.
    pub(crate) fn or_at(mut self, location: Location) -> Self {
        if matches!(self.0.at, Location::Statement) {
            self.0.at = location;
        }
        self
    }
}

impl From<Error> for Diagnostic {
    /// Drops the places, for an error that is not about source text.
    fn from(error: Error) -> Self {
        error.0.diagnostic
    }
}

impl From<Diagnostic> for Error {
    #[cold]
    fn from(diagnostic: Diagnostic) -> Self {
        Self(Box::new(Details { diagnostic, at: Location::Statement, others: Vec::new(), fatal: false }))
    }
}

/// Source text for a message, shortened if it is long.
pub(crate) fn quote(text: &[u8]) -> String {
    const LONGEST: usize = 100;
    let more = if text.len() > LONGEST { "..." } else { "" };
    format!("`{}{more}`", String::from_utf8_lossy(&text[..text.len().min(LONGEST)]))
}
