//! Messages on standard error. Colour follows the terminal, `NO_COLOR` and `CLICOLOR_FORCE`.

use std::io::Write;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use lanesmith_diag::{Diagnostic, Label, Severity};

use crate::Error;

/// Shows errors or warnings, and lets the command go on.
pub fn diagnostics<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) {
    let mut stderr = anstream::stderr().lock();
    for diagnostic in diagnostics {
        // With standard error closed there is nobody left to tell.
        let _ = writeln!(stderr, "{}", Renderer::styled().render(&[group(diagnostic)]));
    }
}

/// Shows why the command failed, and gives its exit status.
pub fn failure(error: &Error) -> u8 {
    diagnostics(&error.diagnostics);
    1
}

/// Shows help, the version or a mistake in the flags, and gives the exit status.
pub fn usage(usage: &clap::Error) -> u8 {
    let _ = usage.print();
    usage.use_stderr().into()
}

fn group(diagnostic: &Diagnostic) -> Group<'_> {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let mut group = Group::with_title(level.primary_title(&diagnostic.message));
    for (index, label) in diagnostic.labels.iter().enumerate() {
        group = with_label(group, label, if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context });
    }
    group
        .elements(diagnostic.notes.iter().map(|note| Level::NOTE.message(note)))
        .elements(diagnostic.help.iter().map(|help| Level::HELP.message(help)))
}

fn with_label<'a>(group: Group<'a>, Label { place, message }: &'a Label, kind: AnnotationKind) -> Group<'a> {
    let message = Some(message).filter(|message| !message.is_empty());
    if place.text.is_empty() {
        let origin = Origin::path(&place.file).line(place.line as usize).char_column(place.column as usize);
        return group.element(origin).elements(message.map(|message| Level::NOTE.message(message)));
    }
    let boundary = |at: usize| (0..=at.min(place.text.len())).rfind(|&at| place.text.is_char_boundary(at)).unwrap_or(0);
    let start = place.column.saturating_sub(1) as usize;
    let annotation = kind.span(boundary(start)..boundary(start + place.width as usize)).label(message);
    group.element(Snippet::source(&place.text).path(&place.file).line_start(place.line as usize).annotation(annotation))
}
