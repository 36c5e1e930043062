//! Cutting text into statements: comments and odd blanks become spaces, and continued lines are joined.
//!
//! A blanked byte leaves one space, so an offset in a statement is also an offset in the file unless lines were joined.

use std::ops::Range;

use lanesmith_diag::text::{END_OF_FILE, is_unusual_space};

use crate::scan;

/// Whether `byte` ends a run of ordinary text.
#[inline(always)]
fn is_special(byte: u8) -> bool {
    let is_control_or_beyond_ascii = (byte as i8) < b' ' as i8;
    is_control_or_beyond_ascii | b"\"#'/;\\".iter().fold(false, |any, &special| any | (byte == special))
}

/// Something to report about a statement.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Oddity {
    OpenString,
    Nul,
}

/// One statement. Offsets are in the text that was given.
pub(super) struct Split {
    pub written: Range<usize>,
    /// Where the next statement starts.
    pub next: usize,
    pub joined: bool,
    pub oddity: Option<Oddity>,
}

/// What carries over from one statement to the next.
pub(super) struct Splitter {
    /// The rules of PISA and SASS: `//` starts a comment, `;` stays, and `#` and `'` are ordinary.
    pub guest: bool,
    /// The offset in the file of a `/*` that has not been closed.
    pub open_comment: Option<usize>,
}

impl Splitter {
    /// Copies the first statement of `text`, which starts at `offset` in its file, to the empty `out`.
    #[inline]
    pub fn split(&mut self, text: &[u8], offset: usize, out: &mut Vec<u8>) -> Split {
        let start = text.iter().position(|&byte| byte != b' ' && byte != b'\t').unwrap_or(text.len());
        let line = &text[start..][..scan::first::<48>(&text[start..], is_special)];
        let end = start + line.len();
        // Most lines are one statement and nothing else.
        if text.get(end) == Some(&b'\n') && self.open_comment.is_none() {
            out.extend_from_slice(line.trim_ascii_end());
            return Split { written: start..start + out.len(), next: end + 1, joined: false, oddity: None };
        }
        let mut scan = Scan { text, at: start, start, out, joined: false, oddity: None };
        let next = self.split_rest(&mut scan, offset);
        let Scan { at, start, out, joined, oddity, .. } = scan;
        out.truncate(out.trim_ascii_end().len());
        Split { written: start..if joined { at } else { start + out.len() }, next, joined, oddity }
    }

    /// Reads on to the end of the statement, and returns where the next one starts.
    fn split_rest(&mut self, scan: &mut Scan, offset: usize) -> usize {
        loop {
            if self.open_comment.is_some() && scan.block_comment() {
                self.open_comment = None;
            }
            scan.copy_ordinary();
            let rest = &scan.text[scan.at..];
            match *rest {
                [] => return scan.at,
                [b'\n' | b'\r', ..] => return scan.at + 1,
                [b';', ..] if !self.guest => return scan.at + 1,
                [b';', ..] => {
                    scan.copy(1);
                    if !matches!(rest[1..].iter().find(|&&byte| byte != b' '), Some(b'/')) {
                        return scan.at;
                    }
                }
                [b'\\', b'\n' | b'\r', ..] => scan.join(),
                [b'#', ..] if !self.guest => scan.line_comment(true),
                [b'/', b'/', ..] if self.guest => scan.line_comment(false),
                [b'/', ..] if self.guest && listing_comment(rest) > 0 => scan.copy(listing_comment(rest)),
                [b'/', ..] => {
                    let start = offset + scan.at;
                    if scan.pair(b'*') { self.open_comment = Some(start) } else { scan.copy(1) }
                }
                [b'\'', ..] if self.guest => scan.copy(1),
                [quote @ (b'"' | b'\''), ..] => scan.string(quote),
                [b'\t' | 0x0b | 0x0c, ..] => scan.blank(1),
                [END_OF_FILE, ..]
                    if rest[1..].iter().all(|&byte| byte == END_OF_FILE || byte.is_ascii_whitespace()) =>
                {
                    return scan.text.len();
                }
                [0, ..] => {
                    scan.oddity = Some(Oddity::Nul);
                    return scan.text.len();
                }
                [0x80..=0xff, ..] => scan.beyond_ascii(),
                _ => scan.copy(1),
            }
        }
    }
}

/// The length of the comment at the start of `text` if it is a listing's address or encoding, which SASS reads.
fn listing_comment(text: &[u8]) -> usize {
    let digits = |from: usize| text[from..].iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
    if text.starts_with(b"/* 0x") && digits(5) == 16 && text[21..].starts_with(b" */") {
        24
    } else if text.starts_with(b"/*") && digits(2) >= 4 && text[2 + digits(2)..].starts_with(b"*/") {
        digits(2) + 4
    } else {
        0
    }
}

/// The length of the backslash and line ending at the start of `text`, or 0.
fn continuation(text: &[u8]) -> usize {
    match text {
        [b'\\', b'\r', b'\n', ..] => 3,
        [b'\\', b'\n' | b'\r', ..] => 2,
        _ => 0,
    }
}

struct Scan<'a> {
    text: &'a [u8],
    at: usize,
    /// Where the first byte of `out` came from.
    start: usize,
    out: &'a mut Vec<u8>,
    joined: bool,
    oddity: Option<Oddity>,
}

impl Scan<'_> {
    #[inline]
    fn copy(&mut self, count: usize) {
        if self.out.is_empty() {
            let spaces = self.text[self.at..][..count].iter().take_while(|&&byte| byte == b' ').count();
            (self.start, self.joined) = (self.at + spaces, false);
            self.out.extend_from_slice(&self.text[self.start..self.at + count]);
        } else {
            self.out.extend_from_slice(&self.text[self.at..][..count]);
        }
        self.at += count;
    }

    #[inline]
    fn copy_ordinary(&mut self) {
        self.copy(scan::first::<48>(&self.text[self.at..], is_special));
    }

    fn blank(&mut self, count: usize) {
        if !self.out.is_empty() {
            self.out.resize(self.out.len() + count, b' ');
        }
        self.at += count;
    }

    fn join(&mut self) {
        self.at += continuation(&self.text[self.at..]);
        self.joined = true;
    }

    /// Blanks this byte and the next, if the next is `second`. A continuation may lie between them.
    fn pair(&mut self, second: u8) -> bool {
        let mut next = self.at + 1;
        while let length @ 1.. = continuation(&self.text[next..]) {
            next += length;
        }
        let found = self.text.get(next) == Some(&second);
        if found {
            self.blank(next + 1 - self.at);
        }
        found
    }

    /// Blanks a block comment as far as the end of the line, and returns whether it closed.
    fn block_comment(&mut self) -> bool {
        loop {
            match self.text[self.at..] {
                [] | [b'\n' | b'\r', ..] => return false,
                [b'*', ..] if self.pair(b'/') => return true,
                [b'\\', b'\n' | b'\r', ..] => self.blank(continuation(&self.text[self.at..])),
                _ => self.blank(1),
            }
        }
    }

    fn line_comment(&mut self, continues: bool) {
        loop {
            let rest = &self.text[self.at..];
            self.at += memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
            match continuation(&self.text[self.at - 1..]) {
                length @ 1.. if continues => self.at += length - 1,
                _ => return,
            }
        }
    }

    fn string(&mut self, quote: u8) {
        self.copy(1);
        loop {
            match self.text[self.at..] {
                [] | [b'\n' | b'\r', ..] => return self.oddity = Some(Oddity::OpenString),
                [b'\\', b'\n' | b'\r', ..] => self.join(),
                [b'\\', _, ..] => self.copy(2),
                [byte, ..] if byte == quote => return self.copy(1),
                _ => self.copy(1),
            }
        }
    }

    fn beyond_ascii(&mut self) {
        let rest = &self.text[self.at..];
        let chunk = rest[..rest.len().min(4)].utf8_chunks().next();
        let (character, length) = match chunk.and_then(|chunk| chunk.valid().chars().next()) {
            Some(character) => (character, character.len_utf8()),
            None => (char::from(rest[0]), 1),
        };
        if is_unusual_space(character) { self.blank(length) } else { self.copy(length) }
    }
}
