//! The macro assembler, set up as the load options ask.

use std::sync::Arc;

use lanesmith_diag::{Diagnostic, Source};
use lanesmith_macros::{Expansion, Guest, Options};

use super::includes::DiskIncludes;
use super::{Input, LoadOptions};
use crate::Result;

impl LoadOptions {
    /// Adds `NAME=VALUE` or `NAME`.
    pub fn define(&mut self, definition: &str) {
        let (name, value) = definition.split_once('=').map_or((definition, None), |(name, value)| (name, Some(value)));
        self.defines.push((name.to_owned(), value.map(str::to_owned)));
    }

    /// The definitions, include folders and budgets, as the macro assembler takes them.
    pub fn macros(&self) -> Result<Options> {
        let includes = Arc::new(DiskIncludes { folders: self.include_dirs.clone(), snapshot: self.snapshot.clone() });
        let mut options = Options { includes: Some(includes), limits: self.limits, ..Options::default() };
        for (name, value) in &self.defines {
            options.define(name, value.as_deref()).map_err(Diagnostic::from)?;
        }
        Ok(options)
    }
}

/// Decodes a PISA or SASS file and expands its macros. The places of the result point into the original files.
pub fn expand(input: Input, guest: Guest, options: &LoadOptions, warnings: &mut Vec<Diagnostic>) -> Result<Source> {
    let source = Source::decode(input.name, input.bytes)?;
    let Expansion { source, mut messages } = lanesmith_macros::expand(source, guest, &options.macros()?);
    let Some(source) = source else { return Err(messages.diagnostics.into()) };
    warnings.append(&mut messages.diagnostics);
    Ok(source)
}
