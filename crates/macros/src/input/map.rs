//! From compact positions to places that can be shown.

use std::ops::Range;

use lanesmith_diag::text::lenient_utf8;
use lanesmith_diag::{Label, Place};

use super::file::File;
use crate::Span;

/// A long chain of expansions shows this many links at each end.
const LINKS_SHOWN: usize = 3;

/// A position in the source that stays valid after its statement has ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Site {
    pub(crate) written: Written,
    /// The expansion that it lies in, counted from 1 in `SourceMap::links`, or 0.
    pub(crate) link: u32,
}

/// A range of bytes in a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Written {
    pub file: u32,
    pub start: u32,
    pub length: u32,
}

impl Site {
    /// A part of this site, whose text is as it was written.
    pub(crate) fn part(mut self, span: Span) -> Self {
        self.written.start = self.written.start.saturating_add(span.start as u32);
        self.written.length = span.end.saturating_sub(span.start) as u32;
        self
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    Include,
    Macro,
    /// A pass through a loop, counted from 1.
    Pass(u64),
}

/// One expansion, and the statement that started it.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub cause: Cause,
    pub from: Site,
}

/// Turns sites into places.
#[derive(Default)]
pub struct SourceMap {
    pub(super) files: Vec<File>,
    pub(super) links: Vec<Link>,
}

impl SourceMap {
    /// The name of the file that `site` is in.
    pub fn file_name(&self, site: Site) -> &str {
        &self.files[site.written.file as usize].name
    }

    /// The number of its line, counted from 1.
    pub fn line_number(&self, site: Site) -> u32 {
        self.files[site.written.file as usize].line(site.written.start as usize).0
    }

    /// Its line, with the chain of expansions that led there.
    pub fn place(&self, site: Site) -> Place {
        Place { chain: self.chain(site), ..self.bare_place(site.written) }
    }

    /// The part of `site` that became `span` of `expanded`.
    pub(crate) fn narrow(&self, site: Site, expanded: &[u8], span: Span) -> Site {
        let Written { file, start, length } = site.written;
        let written = self.files[file as usize].text().get(start as usize..start as usize + length as usize);
        let range = align(written.unwrap_or_default(), expanded, span.start..span.end);
        site.part(Span { start: range.start, end: range.end })
    }

    fn bare_place(&self, written: Written) -> Place {
        let file = &self.files[written.file as usize];
        let (line, line_start, text) = file.line(written.start as usize);
        let start = (written.start as usize).saturating_sub(line_start).min(text.len());
        let end = (start + written.length as usize).min(text.len());
        let [before, marked, after] = [&text[..start], &text[start..end], &text[end..]].map(lenient_utf8);
        let (column, width) = (before.len() as u32 + 1, marked.len() as u32);
        Place { file: file.name.clone(), line, column, width, text: before + &marked + &after, chain: Vec::new() }
    }

    fn chain(&self, site: Site) -> Vec<Label> {
        let link = |site: Site| self.links.get((site.link as usize).checked_sub(1)?);
        let mut links: Vec<&Link> = std::iter::successors(link(site), |inner| link(inner.from)).collect();
        let hidden = links.len().saturating_sub(2 * LINKS_SHOWN);
        if hidden > 0 {
            links.drain(LINKS_SHOWN..LINKS_SHOWN + hidden);
        }
        let mut labels: Vec<Label> = links.iter().map(|link| self.describe(link)).collect();
        if hidden > 0 {
            labels[LINKS_SHOWN].message += &format!(", through {hidden} more expansions");
        }
        labels.dedup();
        labels
    }

    fn describe(&self, link: &Link) -> Label {
        let message = match link.cause {
            Cause::Include => "in the file included here".to_owned(),
            Cause::Macro => "in this macro call".to_owned(),
            Cause::Pass(pass) => format!("in pass {pass} of this loop"),
        };
        Label { place: self.bare_place(link.from.written), message }
    }
}

/// The bytes of `written` that most likely became `span` of `expanded`, which differs from it by substitutions.
fn align(written: &[u8], expanded: &[u8], span: Range<usize>) -> Range<usize> {
    let prefix = written.iter().zip(expanded).take_while(|(a, b)| a == b).count();
    let suffix =
        written[prefix..].iter().rev().zip(expanded[prefix..].iter().rev()).take_while(|(a, b)| a == b).count();
    let (written_end, expanded_end) = (written.len() - suffix, expanded.len() - suffix);
    let shifted = |at: usize| at - expanded_end + written_end;
    let start =
        if span.start >= expanded_end && span.start > prefix { shifted(span.start) } else { span.start.min(prefix) };
    let end = if span.end <= prefix { span.end } else { shifted(span.end.max(expanded_end)) };
    // Between two substitutions, text that was not changed can still be found.
    let needle = expanded.get(span).unwrap_or_default();
    let mut found = memchr::memmem::find_iter(written.get(start..end).unwrap_or_default(), needle);
    match (found.next(), found.next()) {
        (Some(at), None) => start + at..start + at + needle.len(),
        _ => start..end,
    }
}

#[cfg(test)]
mod tests {
    use super::align;

    #[test]
    fn spans_are_traced_through_substitutions() {
        let (written, expanded) = (r"add \dst, bad, \src, last", "add v10, bad, s[0:1], last");
        let trace = |word: &str| {
            let start = expanded.find(word).unwrap();
            &written[align(written.as_bytes(), expanded.as_bytes(), start..start + word.len())]
        };
        assert_eq!(["add", "bad", "last", "v10"].map(trace), ["add", "bad", "last", r"\dst, bad, \src"]);
    }
}
