//! Reading the names, numbers and strings of one statement.

use crate::error::quote;
use crate::{Error, Result};

/// A range of bytes in the current statement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// The first byte.
    pub start: usize,
    /// One past the last byte.
    pub end: usize,
}

/// A name, and where it stands.
#[derive(Clone, Copy, Debug)]
pub struct Word<'a> {
    /// As written.
    pub text: &'a str,
    /// Its place in the statement.
    pub span: Span,
}

/// A position in a statement. Comments are gone from the text, and its only blank is the space.
/// Every method skips the spaces before what it reads.
#[derive(Clone, Copy, Debug)]
pub struct Cursor<'a> {
    pub(crate) text: &'a [u8],
    pub(crate) at: usize,
}

static NAME_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$');
        byte += 1;
    }
    table
};

#[inline]
pub(crate) fn continues_name(byte: u8) -> bool {
    NAME_BYTES[usize::from(byte)]
}

#[inline]
pub(crate) fn starts_name(byte: u8) -> bool {
    continues_name(byte) && !byte.is_ascii_digit()
}

/// The length of the name at the start of `text`, or 0.
#[inline]
pub(crate) fn name_length(text: &[u8]) -> usize {
    match text.first() {
        Some(first) if first.is_ascii_digit() => 0,
        _ => text.iter().position(|&byte| !continues_name(byte)).unwrap_or(text.len()),
    }
}

/// The value and length of the number at the start of `text`, if it is decimal and too short to overflow.
#[inline]
pub(crate) fn short_decimal(text: &[u8]) -> Option<(u64, usize)> {
    let (mut value, mut length) = (0, 0);
    while let Some(&digit @ b'0'..=b'9') = text.get(length)
        && length < 19
    {
        value = value * 10 + u64::from(digit - b'0');
        length += 1;
    }
    let is_decimal = length == 1 || length > 1 && text[0] != b'0';
    (is_decimal && !text.get(length).is_some_and(|&byte| continues_name(byte))).then_some((value, length))
}

/// Names are ASCII, so this never loses anything.
pub(crate) fn name_text(name: &[u8]) -> &str {
    str::from_utf8(name).unwrap_or_default()
}

impl<'a> Cursor<'a> {
    /// Stands at byte `at` of `text`.
    #[inline]
    pub fn new(text: &'a [u8], at: usize) -> Self {
        Self { text, at: at.min(text.len()) }
    }

    /// The whole statement.
    #[inline]
    pub fn text(&self) -> &'a [u8] {
        self.text
    }

    /// Where the next item starts.
    #[inline]
    pub fn position(&mut self) -> usize {
        while self.text.get(self.at) == Some(&b' ') {
            self.at += 1;
        }
        self.at
    }

    /// What was read since `start`.
    #[inline]
    pub fn span_from(&self, start: usize) -> Span {
        let read = self.text.get(start..self.at).unwrap_or_default();
        Span { start, end: start + read.trim_ascii_end().len() }
    }

    /// The text that is left, without reading it.
    #[inline]
    pub fn rest(&mut self) -> &'a [u8] {
        let at = self.position();
        &self.text[at..]
    }

    /// Reads all the text that is left.
    pub fn take_rest(&mut self) -> &'a [u8] {
        let rest = self.rest();
        self.at = self.text.len();
        rest
    }

    /// The next byte, without reading it.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        let at = self.position();
        self.text.get(at).copied()
    }

    /// Whether nothing is left.
    #[inline]
    pub fn at_end(&mut self) -> bool {
        self.peek().is_none()
    }

    /// Whether the next argument is left out, as the second is in `1,,3`.
    #[inline]
    pub fn at_blank(&mut self) -> bool {
        matches!(self.peek(), None | Some(b','))
    }

    /// Reads `byte` if it comes next.
    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    /// Reads `byte`, which must come next.
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected(&quote(&[byte]))) }
    }

    /// Refuses any text that is left.
    #[inline]
    pub fn end(&mut self) -> Result<()> {
        if self.at_end() { Ok(()) } else { Err(self.expected("the end of the statement")) }
    }

    /// The error "expected `what`, found ...", which points at the next item.
    #[cold]
    pub fn expected(&mut self, what: &str) -> Error {
        let rest = self.rest();
        let word = rest.iter().take_while(|&&byte| continues_name(byte)).count();
        let character = rest.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
        let length = word.max(character.map_or(rest.len().min(1), char::len_utf8));
        let found = match character {
            _ if rest.is_empty() => "the end of the statement".to_owned(),
            Some(character) if character.is_ascii_graphic() => quote(&rest[..length]),
            Some(character) => format!("the character U+{:04X}", u32::from(character)),
            None => format!("the byte {:#04x}", rest[0]),
        };
        let error = Error::new(format!("expected {what}, found {found}"));
        let error = error.at(Span { start: self.at, end: self.at + length });
        match character {
            Some('/') if rest.starts_with(b"//") => error.help("in GCN source a comment starts with `#`"),
            Some('\u{2010}'..='\u{2015}' | '\u{2212}') => error.help("this is a typographic dash; write `-`"),
            Some('\u{2018}'..='\u{201f}') => error.help("this is a typographic quote; write `\"` or `'`"),
            _ => error,
        }
    }

    /// Reads a name of letters, digits, `_`, `.` and `$`, if one comes next.
    pub fn try_name(&mut self) -> Option<Word<'a>> {
        let start = self.position();
        let name = self.name_bytes();
        (!name.is_empty()).then(|| Word { text: name_text(name), span: self.span_from(start) })
    }

    /// Reads a name. The error says that it expected `what`.
    pub fn name(&mut self, what: &str) -> Result<Word<'a>> {
        self.try_name().ok_or_else(|| self.expected(what))
    }

    /// Reads one of the names in `table`, in any letter case. `what` is a noun, such as `section type`.
    pub fn choice<T: Copy>(&mut self, what: &str, table: &[(&str, T)]) -> Result<T> {
        let word = self.name(&format!("the {what}"))?;
        let found = table.iter().find(|(name, _)| name.eq_ignore_ascii_case(word.text));
        found.map(|&(_, value)| value).ok_or_else(|| {
            let names: Vec<&str> = table.iter().map(|&(name, _)| name).collect();
            Error::new(format!("unknown {what} `{}`", word.text))
                .at(word.span)
                .note(format!("the choices are {}", names.join(", ")))
                .suggest(word.text, names)
        })
    }

    #[inline]
    pub(crate) fn name_bytes(&mut self) -> &'a [u8] {
        let rest = self.rest();
        let name = &rest[..name_length(rest)];
        self.at += name.len();
        name
    }

    /// Reads a name that may have scopes before it, as in `::a::b`. It is empty if none comes next.
    #[inline]
    pub fn path(&mut self) -> &'a [u8] {
        let rest = self.rest();
        self.path_from(rest, name_length(rest))
    }

    /// Reads the name that starts a statement, or the digits of a numbered label.
    #[inline]
    pub(crate) fn leading_name(&mut self) -> &'a [u8] {
        let rest = self.rest();
        if rest.first().is_some_and(u8::is_ascii_digit) {
            let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
            self.at += digits;
            return &rest[..digits];
        }
        self.path_from(rest, name_length(rest))
    }

    /// Reads the path at the start of `rest`, whose first name is `length` bytes long.
    #[inline]
    fn path_from(&mut self, rest: &'a [u8], mut length: usize) -> &'a [u8] {
        while let [b':', b':', next, ..] = rest[length..]
            && starts_name(next)
        {
            length += 2 + name_length(&rest[length + 2..]);
        }
        self.at += length;
        &rest[..length]
    }

    /// Reads the name of a symbol, which may have scopes before it.
    pub fn symbol(&mut self) -> Result<Word<'a>> {
        let start = self.position();
        match self.path() {
            [] => Err(self.expected("the name of a symbol")),
            path => Ok(Word { text: name_text(path), span: self.span_from(start) }),
        }
    }

    /// Reads a string in double quotes, with C's escapes.
    pub fn string(&mut self) -> Result<Vec<u8>> {
        let start = self.position();
        if !self.eat(b'"') {
            return Err(self.expected("a string in double quotes"));
        }
        let mut bytes = Vec::new();
        loop {
            match self.next_byte() {
                Some(b'"') => return Ok(bytes),
                Some(b'\\') => bytes.push(self.escape()?),
                Some(byte) => bytes.push(byte),
                None => return Err(Error::new("this string has no closing quote").at(self.span_from(start))),
            }
        }
    }

    /// Reads a character in single quotes.
    pub(crate) fn character(&mut self) -> Result<u8> {
        let start = self.position();
        self.at += 1;
        let value = match self.next_byte() {
            Some(b'\\') => Some(self.escape()?),
            other => other.filter(|&byte| byte != b'\''),
        };
        value
            .filter(|_| self.next_byte() == Some(b'\''))
            .ok_or_else(|| Error::new("expected one character between single quotes").at(self.span_from(start)))
    }

    pub(crate) fn next_byte(&mut self) -> Option<u8> {
        let byte = *self.text.get(self.at)?;
        self.at += 1;
        Some(byte)
    }

    #[inline]
    fn digit(&mut self, radix: u32) -> Option<u32> {
        let digit = char::from(*self.text.get(self.at)?).to_digit(radix)?;
        self.at += 1;
        Some(digit)
    }

    /// Reads what follows a backslash.
    fn escape(&mut self) -> Result<u8> {
        let start = self.at - 1;
        let code = match self.next_byte() {
            Some(b'x') => std::iter::from_fn(|| self.digit(16)).reduce(|code, digit| (code << 4 | digit) & 0xff),
            Some(first @ b'0'..=b'7') => {
                let rest = std::iter::from_fn(|| self.digit(8)).take(2);
                Some(rest.fold(u32::from(first - b'0'), |code, digit| code << 3 | digit))
            }
            // The letters are in the order of their codes, from 7.
            Some(byte) => {
                Some(b"abtnvfr".iter().position(|&letter| letter == byte).map_or(byte.into(), |at| at as u32 + 7))
            }
            None => None,
        };
        code.and_then(|code| u8::try_from(code).ok())
            .ok_or_else(|| Error::new("this escape does not stand for a byte").at(self.span_from(start)))
    }

    /// Reads an integer as C writes it, or in binary after `0b`.
    #[inline]
    pub(crate) fn integer(&mut self) -> Result<u64> {
        match short_decimal(self.rest()) {
            Some((value, length)) => {
                self.at += length;
                Ok(value)
            }
            None => self.wide_integer(64).map(|value| value as u64),
        }
    }

    /// Reads an integer that has at most `bits` bits.
    pub(crate) fn wide_integer(&mut self, bits: u32) -> Result<u128> {
        let start = self.position();
        let (radix, prefix) = match self.rest() {
            [b'0', b'x' | b'X', ..] => (16, 2),
            [b'0', b'b' | b'B', ..] => (2, 2),
            [b'0', ..] => (8, 0),
            _ => (10, 0),
        };
        self.at += prefix;
        let mut value = Some(0u128);
        while let Some(digit) = self.digit(radix) {
            value = value.and_then(|value| value.checked_mul(radix.into())?.checked_add(digit.into()));
        }
        if self.at == start + prefix || self.text.get(self.at).is_some_and(u8::is_ascii_digit) {
            return Err(self.expected(&format!("a digit in base {radix}")));
        }
        value
            .filter(|value| value.leading_zeros() >= 128 - bits)
            .ok_or_else(|| Error::new(format!("this number does not fit in {bits} bits")).at(self.span_from(start)))
    }
}
