use std::ops::Range;
use std::sync::OnceLock;

use crate::Place;

/// The text of a program. Parsers keep byte ranges into it, and ask for a [`Place`] only to show one.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    /// Text that is already decoded.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into(), line_starts: OnceLock::new() }
    }

    /// The file's name as the user gave it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text to parse.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where the user wrote the bytes `span` of [`text`](Self::text), cut off at the end of their first line.
    pub fn place(&self, span: Range<usize>) -> Place {
        let starts = self
            .line_starts
            .get_or_init(|| std::iter::once(0).chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect());
        let first = span.start.min(self.text.len());
        let line = starts.partition_point(|&start| start <= first);
        let start = starts[line - 1];
        let text = self.text[start..].lines().next().unwrap_or_default();
        let width = span.end.min(start + text.len()).saturating_sub(first);
        Place {
            file: self.name.clone(),
            line: line as u32,
            column: (first - start + 1) as u32,
            width: width as u32,
            text: text.to_owned(),
        }
    }
}
