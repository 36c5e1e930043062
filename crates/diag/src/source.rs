use std::fmt::Debug;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::{Diagnostic, Place};

/// Knows where the lines of generated text came from.
pub trait Origin: Debug + Send + Sync {
    /// The place that the user wrote, given a place in the generated text.
    fn original(&self, generated: Place) -> Place;
}

/// The text of a program. Parsers keep byte ranges into it, and ask for a [`Place`] only to show one.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
    origin: Option<Arc<dyn Origin>>,
}

impl Source {
    /// Text that is already decoded.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into(), line_starts: OnceLock::new(), origin: None }
    }

    /// A file as an editor or a shell saved it: UTF-8, UTF-16, UTF-32 or Latin-1, with any line endings.
    /// The text has `\n` endings, and no byte order mark or, outside strings, unusual spaces.
    pub fn decode(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Result<Self, Diagnostic> {
        let source = Self::new(name, crate::text::decode(bytes.into()));
        match source.text.find('\0') {
            Some(at) => Err(Diagnostic::error("this is not a text file: it holds a NUL byte").at(source.place(at..at))),
            None => Ok(source),
        }
    }

    /// Marks the text as generated, so that [`place`](Self::place) points into what it was made from.
    #[must_use]
    pub fn with_origin(self, origin: Arc<dyn Origin>) -> Self {
        Self { origin: Some(origin), ..self }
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
        let place = Place {
            file: self.name.clone(),
            line: line as u32,
            column: (first - start + 1) as u32,
            width: width as u32,
            text: text.to_owned(),
            chain: Vec::new(),
        };
        match &self.origin {
            Some(origin) => origin.original(place),
            None => place,
        }
    }
}
