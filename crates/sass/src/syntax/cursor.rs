//! A place in a stretch of text.

use crate::error::{Error, Result, Span};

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
    pub fn skip_space(&mut self) -> usize {
        let mut rest = self.text[self.at..].trim_start();
        while let Some((_, after)) = rest.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
            rest = after.trim_start();
        }
        self.at = self.text.len() - rest.len();
        self.at
    }

    /// The text from the next token on.
    pub fn rest(&mut self) -> &'a str {
        &self.text[self.skip_space()..]
    }

    pub fn is_done(&mut self) -> bool {
        self.rest().is_empty()
    }

    /// The bytes from `start` to the end of the last token.
    pub fn since(&self, start: usize) -> Span {
        start..self.text[..self.at].trim_end().len().max(start)
    }

    pub fn text_since(&self, start: usize) -> &'a str {
        &self.text[self.since(start)]
    }

    pub fn eat(&mut self, sign: char) -> bool {
        self.eat_str(sign.encode_utf8(&mut [0; 4]))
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
    pub fn take_while(&mut self, mut wanted: impl FnMut(u8) -> bool) -> &'a str {
        let start = self.at;
        self.at += self.text[start..].bytes().take_while(|&byte| byte.is_ascii() && wanted(byte)).count();
        &self.text[start..self.at]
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
