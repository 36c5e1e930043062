//! Splits text into tokens.

use crate::problem::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A mnemonic, directive, type or label, with all its dots.
    Word,
    Register,
    Symbol,
    /// Starts with a digit, and need not be well formed.
    Number,
    Text,
    /// Any other single character.
    Mark,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
    pub starts_line: bool,
}

impl<'a> Token<'a> {
    /// A symbol's name, without its `@` and any quotes.
    pub fn symbol_name(&self) -> &'a str {
        self.text[1..].trim_matches('"')
    }
}

#[derive(Clone, Debug)]
pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    /// The next token, and then [`Kind::End`] for ever.
    pub fn token(&mut self) -> Token<'a> {
        let previous_end = self.at;
        self.skip_blanks();
        let rest = &self.text[self.at..];
        let (kind, length) = classify(rest);
        let span = Span { start: self.at, end: self.at + length };
        self.at = span.end;
        let starts_line = previous_end == 0 || kind == Kind::End || self.text[previous_end..span.start].contains('\n');
        Token { kind, text: &rest[..length], span, starts_line }
    }

    fn skip_blanks(&mut self) {
        let mut rest = self.text[self.at..].trim_start();
        while rest.starts_with("//") {
            rest = rest.find('\n').map_or("", |end| rest[end..].trim_start());
        }
        self.at = self.text.len() - rest.len();
    }
}

/// The kind and length of the token that `text` starts with.
fn classify(text: &str) -> (Kind, usize) {
    let Some(first) = text.chars().next() else { return (Kind::End, 0) };
    let rest = &text[first.len_utf8()..];
    let token = match first {
        '%' => identifier(rest).map(|length| (Kind::Register, 1 + length)),
        '@' => identifier(rest).or_else(|| quoted(rest)).map(|length| (Kind::Symbol, 1 + length)),
        '"' => quoted(text).map(|length| (Kind::Text, length)),
        '0'..='9' => Some((Kind::Number, number(text))),
        _ => identifier(text).map(|length| (Kind::Word, length)),
    };
    token.unwrap_or((Kind::Mark, first.len_utf8()))
}

fn name_length(text: &str) -> usize {
    text.bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || matches!(byte, b'$' | b'.' | b'_')).count()
}

fn identifier(text: &str) -> Option<usize> {
    Some(name_length(text)).filter(|&length| length > 0 && !text.as_bytes()[0].is_ascii_digit())
}

/// The length of a string that closes on its line.
fn quoted(text: &str) -> Option<usize> {
    let inside = text.strip_prefix('"')?;
    let end = inside.find(['"', '\n'])?;
    inside[end..].starts_with('"').then_some(end + 2)
}

fn number(text: &str) -> usize {
    let (digits, rest) = text.split_at(name_length(text));
    let signed_exponent = digits.ends_with(['e', 'E']) && !digits.contains(['x', 'X']) && rest.starts_with(['+', '-']);
    digits.len() + if signed_exponent { 1 + name_length(&rest[1..]) } else { 0 }
}
