//! What the fuzz targets share. Each must end in a result or in messages that can be shown.
//!
//! ```sh
//! cargo +nightly fuzz run --fuzz-dir tools/fuzz gcn -- -timeout=10    # or pisa, sass, decoder
//! ```

use lanesmith_diag::{Diagnostic, Source};
use lanesmith_macros::{Guest, Limits, Options};

/// Budgets under which a runaway ends quickly.
pub fn options() -> Options {
    Options { limits: Limits { steps: 5_000, output: 1 << 16, depth: 30 }, ..Options::default() }
}

/// Shows each message in both forms.
pub fn show(diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics.iter().take(4) {
        assert!(!diagnostic.render(false).is_empty() && !diagnostic.to_string().is_empty());
    }
}

/// Expands `text`, and has `validate` read the result.
pub fn guest(text: &[u8], guest: Guest, validate: impl Fn(Source) -> Result<(), Vec<Diagnostic>>) {
    let Ok(source) = Source::decode("fuzz", text) else { return };
    let expansion = lanesmith_macros::expand(source, guest, &options());
    assert_eq!(expansion.source.is_none(), expansion.messages.failed());
    show(&expansion.messages.diagnostics);
    if let Some(Err(errors)) = expansion.source.map(validate) {
        assert!(!errors.is_empty());
        show(&errors);
    }
}
