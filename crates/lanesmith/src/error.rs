//! Why something failed, as data.

use std::path::Path;
use std::{fmt, io};

use lanesmith_diag::{Diagnostic, Place};

use crate::launch::Seen;
use crate::stats::Stats;
use crate::trace::Trace;
use crate::{Fault, Finding};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something failed. Its `Display` form is every message, as plain text.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    messages: Vec<Message>,
    fault: Option<Box<Fault>>,
    findings: Vec<Finding>,
    pub(crate) seen: Seen,
}

/// The sort of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be read or written.
    Io(io::ErrorKind),
    /// The code, or a name or option given with it, is not valid.
    Input,
    /// The arguments or the sizes of a launch do not suit the kernel.
    Launch,
    /// The code ran, and did not finish. [`Error::fault`] says why and where.
    Fault,
    /// The kernel ran to its end, and a check found something wrong. [`Error::findings`] says what.
    Check,
}

impl Error {
    /// An error in the input that has no place in a source file.
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Diagnostic::error(message).into()
    }

    /// "cannot `verb` `path`", with the system's reason.
    pub(crate) fn io(verb: &str, path: &Path, cause: &io::Error) -> Self {
        Self::new(format!("cannot {verb} {}: {cause}", path.display())).of_kind(ErrorKind::Io(cause.kind()))
    }

    pub(crate) fn of_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    /// The failure of a launch that had nothing else wrong with it.
    pub(crate) fn found(findings: Vec<Finding>) -> Self {
        Self::from(Vec::new()).of_kind(ErrorKind::Check).after(findings)
    }

    /// Puts first what the checks found on the way to this error.
    pub(crate) fn after(mut self, findings: Vec<Finding>) -> Self {
        self.messages.splice(..0, findings.iter().map(Finding::to_message));
        self.findings.splice(..0, findings);
        self
    }

    pub(crate) fn having_seen(self, seen: Seen) -> Self {
        Self { seen, ..self }
    }

    /// What sort of failure it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Everything that was found wrong, in order. A source file may have many errors.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// What running code did wrong, if that is the cause.
    pub fn fault(&self) -> Option<&Fault> {
        self.fault.as_deref()
    }

    /// What the launch's [checks](crate::Launch::check) found, up to its end or its fault.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The launch's [trace](crate::Launch::trace), up to its end or its fault.
    pub fn trace(&self) -> Option<&Trace> {
        self.seen.trace.as_deref()
    }

    /// The launch's [statistics](crate::Launch::stats), up to its end or its fault.
    pub fn stats(&self) -> Option<&Stats> {
        self.seen.stats.as_deref()
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        let error = Self::from(fault.diagnostic());
        Self { kind: ErrorKind::Fault, fault: Some(Box::new(fault)), ..error }
    }
}

#[doc(hidden)]
impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        vec![diagnostic].into()
    }
}

#[doc(hidden)]
impl From<Vec<Diagnostic>> for Error {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        let messages = diagnostics.into_iter().map(Message).collect();
        Self { kind: ErrorKind::Input, messages, fault: None, findings: Vec::new(), seen: Seen::default() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let lines: Vec<_> = self.messages.iter().map(Message::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for Error {}

/// One error or warning. Its `Display` form starts `file:line:column:` if it has a place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message(pub(crate) Diagnostic);

impl Message {
    /// The cause, without its place and its notes.
    pub fn text(&self) -> &str {
        &self.0.message
    }

    /// The source file that it is about.
    pub fn file(&self) -> Option<&str> {
        Some(&self.place()?.file)
    }

    /// The line in that file, counted from 1.
    pub fn line(&self) -> Option<u32> {
        Some(self.place()?.line)
    }

    /// The byte in that line, counted from 1.
    pub fn column(&self) -> Option<u32> {
        Some(self.place()?.column)
    }

    fn place(&self) -> Option<&Place> {
        self.0.labels.first().map(|label| &label.place)
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}
