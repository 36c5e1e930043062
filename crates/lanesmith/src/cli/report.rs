//! Messages on standard error. Colour follows the terminal, `NO_COLOR` and `CLICOLOR_FORCE`.

use std::io::{self, IsTerminal, Write};

use anstream::{AutoStream, ColorChoice};
use lanesmith_diag::Diagnostic;

use crate::{Error, FaultKind, Message};

/// The status that shells give a command ended by Ctrl-C.
const INTERRUPTED: u8 = 130;

/// Shows errors or warnings, and lets the command go on. A terminal gets the source underlined; anything else gets
/// the `file:line:column:` lines that editors and build tools read.
pub fn diagnostics<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) {
    let for_people = io::stderr().is_terminal() || AutoStream::choice(&io::stderr()) != ColorChoice::Never;
    let mut stderr = anstream::stderr().lock();
    for diagnostic in diagnostics {
        let text = if for_people { diagnostic.render(true) } else { diagnostic.to_string() };
        // With standard error closed there is nobody left to tell.
        let _ = writeln!(stderr, "{text}");
    }
}

/// The same, for what the library returns.
pub fn messages(messages: &[Message]) {
    diagnostics(messages.iter().map(|message| &message.0));
}

/// Shows why the command failed, and gives its exit status.
pub fn failure(error: &Error) -> u8 {
    messages(error.messages());
    if error.fault().is_some_and(|fault| fault.kind() == FaultKind::Interrupted) { INTERRUPTED } else { 1 }
}

/// Shows help, the version or a mistake in the flags, and gives the exit status.
pub fn usage(usage: &clap::Error) -> u8 {
    let _ = usage.print();
    usage.use_stderr().into()
}
