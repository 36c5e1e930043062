//! Collecting errors and warnings, and enforcing the budgets.

use lanesmith_diag::{Diagnostic, Label, Place, Severity};

use crate::error::{Details, Location, quote};
use crate::{Assembler, Error, Result};

/// The assembly ends at this many errors, and no more warnings than this are kept.
const MOST_MESSAGES: usize = 100;

/// All that an assembly had to say.
#[derive(Clone, Debug, Default)]
pub struct Messages {
    /// Errors and warnings, in the order in which they were found.
    pub diagnostics: Vec<Diagnostic>,
    /// What `.print` wrote.
    pub printed: Vec<u8>,
}

impl Messages {
    /// Whether there is an error.
    pub fn failed(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }
}

#[derive(Default)]
pub(crate) struct Report {
    pub messages: Messages,
    /// Messages wait until the statement ends, when its text is at hand.
    pub queue: Vec<Error>,
    errors: usize,
    warnings: usize,
}

impl Assembler {
    /// Reports an error, and goes on with the statement.
    #[cold]
    pub fn error(&mut self, error: Error) {
        self.report.errors += 1;
        self.stopped |= error.0.fatal || self.report.errors >= MOST_MESSAGES;
        match self.report.errors {
            MOST_MESSAGES => self.report.queue.push(error.note(format!("stopping after {MOST_MESSAGES} errors"))),
            ..MOST_MESSAGES => self.report.queue.push(error),
            _ => {}
        }
    }

    /// Reports a message as a warning.
    #[cold]
    pub fn warn(&mut self, mut warning: Error) {
        self.report.warnings += 1;
        // Composing a message takes far longer than a step.
        self.steps = self.steps.saturating_sub(8);
        warning.0.diagnostic.severity = Severity::Warning;
        match self.report.warnings {
            MOST_MESSAGES => self.report.queue.push(warning.note("further warnings are not shown")),
            ..MOST_MESSAGES => self.report.queue.push(warning),
            _ => {}
        }
    }

    /// Whether there has been an error.
    pub fn failed(&self) -> bool {
        self.report.errors > 0
    }

    /// Takes the messages so far.
    pub fn take_messages(&mut self) -> Messages {
        self.flush(None);
        std::mem::take(&mut self.report.messages)
    }

    /// Works out the places of the queued messages. `statement` is the text of the current one, if there is one.
    #[cold]
    pub(crate) fn flush(&mut self, statement: Option<&[u8]>) {
        for error in std::mem::take(&mut self.report.queue) {
            let Details { mut diagnostic, at, others, .. } = *error.0;
            for (location, message) in std::iter::once((at, String::new())).chain(others) {
                diagnostic.labels.extend(self.locate(location, statement).map(|place| Label { place, message }));
            }
            if let (Some(text @ [_, ..]), Location::Statement | Location::Span(_), true) =
                (statement, at, self.frames.altered)
            {
                diagnostic.notes.insert(0, format!("the statement expands to {}", quote(text)));
            }
            self.record_diagnostic(diagnostic);
        }
    }

    /// Keeps a diagnostic, unless an earlier pass or call drew the same one at the same place.
    fn record_diagnostic(&mut self, new: Diagnostic) {
        fn key(diagnostic: &Diagnostic) -> (&str, Option<(&str, u32, u32)>) {
            let place = diagnostic.labels.first().map(|label| &label.place);
            (&diagnostic.message, place.map(|place| (place.file.as_str(), place.line, place.column)))
        }
        let all = &mut self.report.messages.diagnostics;
        if !all.iter().any(|old| key(old) == key(&new) && old.severity == new.severity && old.notes == new.notes) {
            all.push(new);
        }
    }

    fn locate(&self, location: Location, statement: Option<&[u8]>) -> Option<Place> {
        let (map, here) = (&self.frames.map, self.frames.here);
        let site = match (location, statement) {
            (Location::Site(site), _) => site,
            (_, None) => return None,
            (Location::Statement, _) => here,
            (Location::Span(span), Some(text)) if self.frames.altered => map.narrow(here, text, span),
            (Location::Span(span), _) => here.part(span),
        };
        Some(map.place(site))
    }

    /// Each new line of source gets the whole budget, so a long program is not a runaway.
    #[inline]
    pub(crate) fn refill_steps(&mut self) {
        self.steps = self.options.limits.steps;
        self.symbols.scopes.visits = 0;
    }

    #[inline]
    pub(crate) fn spend_steps(&mut self, steps: u64) -> Result<()> {
        let steps = steps.saturating_add(std::mem::take(&mut self.symbols.scopes.visits) / 2);
        self.steps = self.steps.checked_sub(steps).ok_or_else(|| self.out_of_steps())?;
        Ok(())
    }

    /// Like [`spend_steps`](Self::spend_steps), but leaves it to the next statement to find the budget spent.
    #[inline]
    pub(crate) fn charge_steps(&mut self, steps: u64) {
        self.steps = self.steps.saturating_sub(steps);
    }

    #[cold]
    pub(crate) fn out_of_steps(&self) -> Error {
        Error::new(format!("one line of source expands to more than {} steps", self.options.limits.steps))
            .help("if this is not a runaway loop or macro, raise the limit with --max-expansion")
            .fatal()
    }

    /// Counts bytes that the binary will have against the budget of output.
    #[inline]
    pub fn spend_output(&mut self, bytes: u64) -> Result<()> {
        self.room = self.room.checked_sub(bytes).ok_or_else(|| self.out_of_room())?;
        Ok(())
    }

    #[cold]
    fn out_of_room(&self) -> Error {
        Error::new(format!("the output would be larger than {} bytes", self.options.limits.output))
            .help("if that is meant, raise the limit with --max-output")
            .fatal()
    }

    /// Refuses one more level of `what`, which are `depth` deep, if that is too many.
    #[inline]
    pub(crate) fn check_depth(&self, depth: usize, what: &str) -> Result<()> {
        let limit = self.options.limits.depth;
        if depth < limit.max(1) as usize {
            return Ok(());
        }
        Err(Error::new(format!("{what} are nested more than {limit} deep"))
            .help("if that is meant, raise the limit with --max-nesting")
            .fatal())
    }
}
