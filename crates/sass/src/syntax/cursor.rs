//! A place in a stretch of text.

use crate::error::{Error, Result, Span};

#[inline]
pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$')
}

/// Reads tokens, skipping the spaces and the `/* */` comments before them.
#[derive(Clone, Debug)]
pub struct Cursor<'a> {
    /// The file, up to the end of the stretch.
    text: &'a str,
    at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, span: Span) -> Self {
        Self { text: &text[..span.end], at: span.start }
    }

    /// Moves to the next token, and says where it starts.
    #[inline]
    pub fn skip_space(&mut self) -> usize {
        let is_token = |byte: &u8| byte.is_ascii_graphic() && *byte != b'/';
        match &self.text.as_bytes()[self.at..] {
            [] => {}
            [next, ..] if is_token(next) => {}
            [b' ', next, ..] if is_token(next) => self.at += 1,
            _ => self.skip_space_and_comments(),
        }
        self.at
    }

    fn skip_space_and_comments(&mut self) {
        let mut rest = self.text[self.at..].trim_start();
        while let Some((_, after)) = rest.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
            rest = after.trim_start();
        }
        self.at = self.text.len() - rest.len();
    }

    /// The first byte of the next token.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        self.text.as_bytes().get(self.skip_space()).copied()
    }

    /// The text from the next token on.
    #[inline]
    pub fn rest(&mut self) -> &'a str {
        &self.text[self.skip_space()..]
    }

    /// Moves over so many bytes, which are ASCII.
    pub fn skip(&mut self, bytes: usize) {
        self.at += bytes;
    }

    #[inline]
    pub fn is_done(&mut self) -> bool {
        self.peek().is_none()
    }

    /// The bytes from `start` to the end of the last token.
    pub fn since(&self, start: usize) -> Span {
        let before = &self.text[..self.at];
        let ends_with_token = before.as_bytes().last().is_some_and(u8::is_ascii_graphic);
        start..if ends_with_token { self.at } else { before.trim_end().len() }.max(start)
    }

    pub fn text_since(&self, start: usize) -> &'a str {
        &self.text[self.since(start)]
    }

    /// `sign` is ASCII.
    #[inline]
    pub fn eat(&mut self, sign: char) -> bool {
        let found = self.peek() == Some(sign as u8);
        self.at += usize::from(found);
        found
    }

    pub fn eat_str(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        self.at += if found { token.len() } else { 0 };
        found
    }

    pub fn expect(&mut self, sign: char) -> Result<()> {
        if self.eat(sign) { Ok(()) } else { Err(self.expected(&format!("`{sign}`"))) }
    }

    /// Takes ASCII bytes for as long as `wanted` likes them, with no skipping first.
    #[inline]
    pub fn take_while(&mut self, mut wanted: impl FnMut(u8) -> bool) -> &'a str {
        let start = self.at;
        self.at += self.text[start..].bytes().take_while(|&byte| byte.is_ascii() && wanted(byte)).count();
        &self.text[start..self.at]
    }

    /// Takes a dot and the part of a name up to the next, with no skipping first.
    #[inline]
    pub fn suffix(&mut self) -> Option<&'a str> {
        (self.text.as_bytes().get(self.at) == Some(&b'.')).then(|| {
            self.at += 1;
            self.take_while(|byte| is_name_byte(byte) && byte != b'.')
        })
    }

    /// Takes a name or a number, with any dots in it.
    pub fn name(&mut self, what: &str) -> Result<&'a str> {
        self.skip_space();
        Some(self.take_while(is_name_byte)).filter(|name| !name.is_empty()).ok_or_else(|| self.expected(what))
    }

    pub fn expect_end(&mut self) -> Result<()> {
        if self.is_done() { Ok(()) } else { Err(self.expected("the end of the statement")) }
    }

    pub fn expected(&mut self, what: &str) -> Error {
        match self.rest().chars().next() {
            Some(found) => {
                let message = format!("expected {what}, found `{}`", found.escape_debug());
                Error::new(self.at..self.at + found.len_utf8(), message)
            }
            None => Error::new(self.at..self.at, format!("expected {what}")),
        }
    }
}
