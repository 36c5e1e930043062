//! The sums of symbols that `nvdisasm` prints, such as `32@lo((kernel + .L_x_1@srel))` and `(.L_1 - .L_0)`.

use super::{Cursor, integer};
use crate::error::{Error, Result};

const MAX_DEPTH: u32 = 32;

/// What names mean.
pub trait Symbols {
    /// The symbol's address as code uses it; or, if `generic`, as a generic pointer.
    fn address(&self, name: &str, generic: bool) -> Option<u64>;

    /// The symbol's section, and its offset in there.
    fn position(&self, name: &str) -> Option<(usize, u64)>;
}

/// Reads a sum. With no `symbols` it only finds the end, and the value means nothing.
pub fn evaluate(cursor: &mut Cursor, symbols: Option<&dyn Symbols>) -> Result<u64> {
    Reader { symbols, generic: false, depth: 0 }.sum(cursor)
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    symbols: Option<&'a dyn Symbols>,
    generic: bool,
    depth: u32,
}

impl Reader<'_> {
    fn sum(self, cursor: &mut Cursor) -> Result<u64> {
        let mut sum = if cursor.rest().starts_with('-') { 0 } else { self.term(cursor)? };
        loop {
            let plus = cursor.eat('+');
            sum = if cursor.eat('-') {
                sum.wrapping_sub(self.term(cursor)?)
            } else if plus {
                sum.wrapping_add(self.term(cursor)?)
            } else {
                return Ok(sum);
            };
        }
    }

    fn parenthesised(self, cursor: &mut Cursor) -> Result<u64> {
        let start = cursor.skip_space();
        cursor.expect('(')?;
        if self.depth == MAX_DEPTH {
            return Err(Error::new(cursor.since(start), format!("more than {MAX_DEPTH} nested parentheses")));
        }
        let value = Self { depth: self.depth + 1, ..self }.sum(cursor)?;
        cursor.expect(')').map(|()| value)
    }

    fn term(self, cursor: &mut Cursor) -> Result<u64> {
        if cursor.eat('`') || cursor.rest().starts_with('(') {
            return self.parenthesised(cursor);
        }
        let start = cursor.skip_space();
        let name = cursor.name("a number or a symbol")?;
        let operator = cursor.eat('@').then(|| cursor.take_while(super::is_name_byte));
        let span = cursor.since(start);
        let look_up = |name: &str, find: &dyn Fn(&dyn Symbols) -> Option<u64>| {
            self.symbols
                .map_or(Some(0), find)
                .ok_or_else(|| Error::new(span.clone(), format!("`{name}` is not defined")))
        };
        match (name, operator) {
            ("32", Some("lo")) => Ok(self.parenthesised(cursor)? & 0xffff_ffff),
            ("32", Some("hi")) => Ok(self.parenthesised(cursor)? >> 32),
            ("fun", Some("R_CUDA_G64" | "fdesc" | "unified")) => Self { generic: true, ..self }.parenthesised(cursor),
            ("index", Some("")) => {
                cursor.expect('(')?;
                let name = cursor.name("a symbol")?;
                cursor.expect(')')?;
                look_up(name, &|symbols| Some(symbols.position(name)?.0 as u64))
            }
            (_, Some("srel")) => look_up(name, &|symbols| Some(symbols.position(name)?.1)),
            (_, Some(_)) => {
                Err(Error::new(span, format!("the relocation `{}` is not implemented", cursor.text_since(start))))
            }
            _ if name.as_bytes()[0].is_ascii_digit() => integer(name)
                .map(|value| value as u64)
                .ok_or_else(|| Error::new(span, format!("`{name}` is not an integer"))),
            _ => look_up(name, &|symbols| symbols.address(name, self.generic)),
        }
    }
}
