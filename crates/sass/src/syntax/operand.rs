//! Operands, with all that can be written around them.

use super::{Cursor, evaluate, is_name_byte};
use crate::error::{Error, Result, Span};
use crate::register::{File, Register};

/// One operand. A lifter clears each mark that it understands, and any that is left is an error.
#[derive(Clone, Debug)]
pub struct Operand<'a> {
    pub span: Span,
    pub kind: Kind<'a>,
    /// `-a`
    pub negated: bool,
    /// `|a|`
    pub absolute: bool,
    /// `~a`, or `!p`
    pub inverted: bool,
    /// Such as `H0_H0`, but never `reuse`, which has no effect on values.
    pub suffixes: Vec<&'a str>,
}

#[derive(Clone, Debug)]
pub enum Kind<'a> {
    Register(Register),
    /// With its sign.
    Number(&'a str),
    /// A label, a special register, or a sum of symbols.
    Symbolic,
    /// `c[bank][index]`; or, in code that is not linked yet, `c[index]` with a symbol in it.
    Constant(Option<Span>, Bracket<'a>),
    /// `[address]`, after any `desc[...]`, which holds only cache policy.
    Memory(Bracket<'a>),
}

/// The parts of an address.
#[derive(Clone, Debug, Default)]
pub struct Bracket<'a> {
    /// With its suffix, such as `64` or `X4`, or an empty one.
    pub general: Option<(Register, &'a str)>,
    pub uniform: Option<Register>,
    pub offset: Option<Span>,
}

impl<'a> Operand<'a> {
    pub fn plain(span: Span, kind: Kind<'a>) -> Self {
        Self { span, kind, negated: false, absolute: false, inverted: false, suffixes: Vec::new() }
    }

    #[inline]
    pub fn parse(cursor: &mut Cursor<'a>) -> Result<Self> {
        let start = cursor.skip_space();
        match bare_register(cursor.rest().as_bytes()) {
            Some((register, length)) => {
                cursor.skip(length);
                Ok(Self::plain(start..start + length, Kind::Register(register)))
            }
            None => Self::parse_any(cursor, start),
        }
    }

    fn parse_any(cursor: &mut Cursor<'a>, start: usize) -> Result<Self> {
        if let Some(number) = number(cursor) {
            return Ok(Self::plain(cursor.since(start), Kind::Number(number)));
        }
        let (negated, bang) = (cursor.eat('-'), cursor.eat('!'));
        let inverted = bang || cursor.eat('~');
        let absolute = cursor.eat('|');
        let mut operand = Self { negated, absolute, inverted, ..Self::plain(start..start, Kind::parse(cursor)?) };
        operand.read_suffixes(cursor);
        if absolute {
            cursor.expect('|')?;
            operand.read_suffixes(cursor);
        }
        operand.span = cursor.since(start);
        if inverted && (negated || bang != operand.is_predicate()) {
            return Err(Error::new(operand.span, "`!` goes before a predicate, and `~` before an integer"));
        }
        Ok(operand)
    }

    fn read_suffixes(&mut self, cursor: &mut Cursor<'a>) {
        while let Some(suffix) = cursor.suffix() {
            if suffix != "reuse" {
                self.suffixes.push(suffix);
            }
        }
    }

    /// The same source with its own sign.
    pub fn without_absolute(&self) -> Self {
        Self { absolute: false, ..self.clone() }
    }

    pub fn register(&self) -> Option<Register> {
        if let Kind::Register(register) = self.kind { Some(register) } else { None }
    }

    pub fn is_predicate(&self) -> bool {
        self.register().is_some_and(|register| register.file.is_predicate())
    }

    /// Takes the first suffix that is among `choices`.
    pub fn suffix<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        let mut places = self.suffixes.iter().enumerate();
        let (at, choice) = places.find_map(|(at, suffix)| Some((at, choices.iter().find(|it| it.0 == *suffix)?.1)))?;
        self.suffixes.remove(at);
        Some(choice)
    }
}

impl<'a> Kind<'a> {
    fn parse(cursor: &mut Cursor<'a>) -> Result<Self> {
        if let Some(register) = register(cursor) {
            return Ok(Self::Register(register));
        }
        if cursor.rest().starts_with("c[") {
            cursor.eat('c');
            return Ok(match Bracket::parse(cursor)? {
                Bracket { general: None, uniform: None, offset } if cursor.rest().starts_with('[') => {
                    Self::Constant(offset, Bracket::parse(cursor)?)
                }
                index => Self::Constant(None, index),
            });
        }
        if cursor.eat_str("desc[") {
            register(cursor)
                .filter(|it| it.file == File::Uniform)
                .ok_or_else(|| cursor.expected("a uniform register"))?;
            cursor.expect(']')?;
            return Bracket::parse(cursor).map(Self::Memory);
        }
        match cursor.rest().bytes().next() {
            Some(b'[') => Bracket::parse(cursor).map(Self::Memory),
            Some(first) if is_name_byte(first) || matches!(first, b'`' | b'(') => {
                expression(cursor).map(|_| Self::Symbolic)
            }
            _ => Err(cursor.expected("an operand")),
        }
    }
}

impl<'a> Bracket<'a> {
    fn parse(cursor: &mut Cursor<'a>) -> Result<Self> {
        cursor.expect('[')?;
        let mut bracket = Self::default();
        loop {
            let start = cursor.skip_space();
            let Some(register) = register(cursor) else {
                bracket.offset = Some(expression(cursor)?);
                break;
            };
            let suffix = cursor.take_while(is_name_byte).trim_end_matches(".reuse").trim_start_matches('.');
            match register.file {
                File::General if bracket.general.is_none() => bracket.general = Some((register, suffix)),
                File::Uniform if bracket.uniform.is_none() && matches!(suffix, "" | "64") => {
                    bracket.uniform = Some(register);
                }
                _ => {
                    let message = "an address is the sum of a register, a uniform register and an offset";
                    return Err(Error::new(cursor.since(start), message));
                }
            }
            if !cursor.eat('+') && !cursor.rest().starts_with('-') {
                break;
            }
        }
        cursor.expect(']').map(|()| bracket)
    }
}

/// Most operands are like `R12` or `R12.reuse`, and end there. This gives such a one, and its length.
#[inline]
fn bare_register(text: &[u8]) -> Option<(Register, usize)> {
    let digit = |byte: u8| u32::from(byte - b'0');
    let (number, rest) = match *text {
        [b'R', b'Z', ref rest @ ..] => (None, rest),
        [b'R', tens @ b'0'..=b'9', ones @ b'0'..=b'9', ref rest @ ..] => (Some(10 * digit(tens) + digit(ones)), rest),
        [b'R', ones @ b'0'..=b'9', ref rest @ ..] => (Some(digit(ones)), rest),
        _ => return None,
    };
    let rest = rest.strip_prefix(b".reuse").unwrap_or(rest);
    matches!(rest, [] | [b',' | b' ', ..]).then(|| (Register { file: File::General, number }, text.len() - rest.len()))
}

/// Tries `read` on a copy of the cursor, and keeps its progress only if it finds something.
fn attempt<'a, T>(cursor: &mut Cursor<'a>, read: impl FnOnce(&mut Cursor<'a>) -> Option<T>) -> Option<T> {
    let mut ahead = cursor.clone();
    ahead.skip_space();
    read(&mut ahead).inspect(|_| *cursor = ahead)
}

fn register(cursor: &mut Cursor) -> Option<Register> {
    attempt(cursor, |cursor| Register::named(cursor.take_while(|byte| is_name_byte(byte) && byte != b'.')))
}

fn number<'a>(cursor: &mut Cursor<'a>) -> Option<&'a str> {
    if matches!(cursor.peek()?, b'R' | b'U' | b'P' | b'c' | b'!') {
        return None;
    }
    attempt(cursor, |cursor| {
        let start = cursor.skip_space();
        let _ = cursor.eat('-') || cursor.eat('+');
        let digits = cursor.take_while(is_name_byte);
        if digits.ends_with('e') && !digits.starts_with("0x") && (cursor.eat('-') || cursor.eat('+')) {
            cursor.take_while(is_name_byte);
        }
        let text = cursor.text_since(start);
        let numeric =
            digits.starts_with(|c: char| c.is_ascii_digit()) || ["INF", "QNAN", "SNAN", "NAN"].contains(&digits);
        (numeric && !cursor.rest().starts_with('@')).then_some(text)
    })
}

fn expression(cursor: &mut Cursor) -> Result<Span> {
    let start = cursor.skip_space();
    evaluate(cursor, None).map(|_| cursor.since(start))
}
