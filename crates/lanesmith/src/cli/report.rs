//! Messages on standard error. Colour follows the terminal, `NO_COLOR` and `CLICOLOR_FORCE`.

use std::io::Write;

use lanesmith_diag::Diagnostic;

use crate::{Error, FaultKind, Message};

/// The status that shells give a command ended by Ctrl-C.
const INTERRUPTED: u8 = 130;

/// Shows errors or warnings, and lets the command go on.
pub fn diagnostics<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) {
    let mut stderr = anstream::stderr().lock();
    for diagnostic in diagnostics {
        // With standard error closed there is nobody left to tell.
        let _ = writeln!(stderr, "{}", diagnostic.render(true));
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
