//! Cuts text into labels and statements, and drops the comments.

use crate::error::{Error, Result, Span};
use crate::syntax::is_name_byte;

#[derive(Debug)]
pub enum Item {
    Label(Span),
    /// A directive, an instruction, or a line of a listing's headings.
    Statement {
        span: Span,
        /// From a `/*0040*/` before it.
        offset: Option<u32>,
        /// From a `/* 0x... */` after it.
        encoding: Option<u64>,
    },
    /// The `"name", line N` of a line-information comment.
    Origin(Span),
}

pub struct Scanner<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    /// Goes on at the next `mark`, or at the end.
    pub fn skip_to(&mut self, mark: &str) {
        self.at = self.rest().find(mark).map_or(self.text.len(), |found| self.at + found);
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn rest_of_line(&self) -> &'a str {
        self.rest().split('\n').next().unwrap_or_default()
    }

    pub fn next(&mut self) -> Result<Option<Item>> {
        let mut offset = None;
        loop {
            // Braces pair the instructions that Maxwell issues together, which have no dependence on each other.
            self.at = self.text.len() - skip(self.rest(), b" \n;").len();
            let rest = self
                .rest()
                .trim_start_matches(|c: char| c.is_whitespace() || matches!(c, ';' | '{' | '}' | '\u{feff}'));
            self.at = self.text.len() - rest.len();
            let start = self.at;
            if rest.is_empty() {
                return Ok(None);
            } else if let Some(comment) = rest.strip_prefix("/*") {
                let Some(inside) = comment_end(comment).map(|end| &comment[..end]) else {
                    return Err(Error::new(start..start + 2, "this comment has no end"));
                };
                offset = u32::from_str_radix(inside, 16).ok().or(offset);
                self.at += inside.len() + 4;
            } else if rest.starts_with("//") || rest.starts_with('#') {
                let line = self.rest_of_line().trim_end();
                self.at += line.len();
                if let Some(origin) = line.strip_prefix("//## File ") {
                    return Ok(Some(Item::Origin(self.at - origin.len()..self.at)));
                }
            } else {
                return Ok(Some(self.label().unwrap_or_else(|| self.statement(offset))));
            }
        }
    }

    fn label(&mut self) -> Option<Item> {
        let (start, length) = (self.at, self.rest().bytes().take_while(|&byte| is_name_byte(byte)).count());
        (length > 0 && self.rest()[length..].starts_with(':')).then(|| {
            self.at += length + 1;
            Item::Label(start..start + length)
        })
    }

    fn statement(&mut self, offset: Option<u32>) -> Item {
        let (start, rest) = (self.at, self.rest());
        self.at += statement_length(rest);
        let mut text = rest[..self.at - start].trim_end();
        if !text.starts_with('.') {
            // What `nvdisasm` says about an instruction: branch targets, and scheduling.
            let note = text.as_bytes().windows(2).position(|pair| matches!(pair, b"(*" | b" &" | b" ?"));
            text = &text[..note.unwrap_or(text.len())];
        }
        let text = without_final_comments(text);
        let after = skip(&rest[text.len()..], b" \t");
        let after = after.strip_prefix("(*").and_then(|note| note.split_once("*)")).map_or(after, |(_, after)| after);
        let digits = skip(after, b" \t;}").strip_prefix("/* 0x");
        let encoding = digits.and_then(|digits| u64::from_str_radix(digits.get(..16)?, 16).ok());
        Item::Statement { span: start..start + text.len(), offset, encoding }
    }
}

/// Skips spaces and some other ASCII bytes. Most of a listing is long runs of spaces.
fn skip<'a>(text: &'a str, bytes: &[u8]) -> &'a str {
    let mut rest = text.as_bytes();
    loop {
        rest = match rest {
            [b' ', b' ', b' ', b' ', b' ', b' ', b' ', b' ', rest @ ..] | [b' ', rest @ ..] => rest,
            [byte, rest @ ..] if bytes.iter().any(|skipped| skipped == byte) => rest,
            _ => return &text[text.len() - rest.len()..],
        };
    }
}

/// Where the first `*/` is.
fn comment_end(text: &str) -> Option<usize> {
    memchr::memchr_iter(b'*', text.as_bytes()).find(|&at| text.as_bytes().get(at + 1) == Some(&b'/'))
}

/// How far the statement at the start of `text` goes.
fn statement_length(text: &str) -> usize {
    let (bytes, mut at) = (text.as_bytes(), 0);
    while let Some(&byte) = bytes.get(at) {
        let closing = match (byte, bytes.get(at + 1)) {
            (b'\n' | b';' | b'}' | b'#', _) | (b'/', Some(b'/')) => break,
            (b'"', _) => "\"",
            (b'/', Some(b'*')) => "*/",
            _ => {
                at += 1;
                continue;
            }
        };
        let inside = text[at + closing.len()..].split('\n').next().unwrap_or_default();
        match inside.find(closing) {
            Some(length) => at += length + 2 * closing.len(),
            None if byte == b'"' => at += 1,
            None => break,
        }
    }
    at
}

fn without_final_comments(mut text: &str) -> &str {
    loop {
        text = text.trim_end();
        match text.strip_suffix("*/").and_then(|text| text.rsplit_once("/*")) {
            Some((before, _)) => text = before,
            None => return text,
        }
    }
}
