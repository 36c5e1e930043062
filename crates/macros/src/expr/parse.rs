//! Operator-precedence parsing on explicit stacks, so that no depth of parentheses overflows the real one.

use std::rc::Rc;

use super::Op;
use super::operators::{Binary, Unary};
use crate::cursor::{name_length, short_decimal};
use crate::error::quote;
use crate::scopes::Reach;
use crate::symbols::{State, SymbolId};
use crate::{Assembler, Cursor, Error, Result, SectionId};

/// What to do about a symbol.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unknown {
    /// One without a value is an error.
    Refuse,
    /// One without a value is waited for.
    Wait,
    /// Every symbol stays a symbol, to be read at each use.
    Keep,
}

/// An operator whose right side is still being read.
#[derive(Clone, Copy)]
enum Open {
    Parenthesis,
    Question,
    Colon,
    Unary(Unary),
    Binary(Binary),
}

/// The parser's stacks, which every expression reuses.
#[derive(Default)]
pub(crate) struct Scratch {
    /// The expression that was read last.
    pub(super) ops: Vec<Op>,
    open: Vec<Open>,
}

impl Scratch {
    /// Applies the open operators that bind at least as tightly as `precedence`.
    #[inline]
    fn reduce(&mut self, precedence: u8) {
        loop {
            match self.open.last() {
                Some(&Open::Unary(operator)) => push_folded(&mut self.ops, Op::Unary(operator)),
                Some(&Open::Binary(operator)) if operator.precedence() >= precedence => {
                    push_folded(&mut self.ops, Op::Binary(operator));
                }
                Some(Open::Colon) if precedence == 0 => self.ops.push(Op::Choice),
                _ => return,
            }
            self.open.pop();
        }
    }

    /// Reads closing parentheses and then an operator. Returns false at the end of the expression.
    #[inline]
    fn operator(&mut self, args: &mut Cursor) -> Result<bool> {
        loop {
            let rest = args.rest();
            if let Some((operator, length)) = Binary::read(rest) {
                self.reduce(operator.precedence());
                self.open.push(Open::Binary(operator));
                args.at += length;
                return Ok(true);
            }
            if args.eat(b'?') {
                self.reduce(1);
                self.open.push(Open::Question);
                return Ok(true);
            }
            self.reduce(0);
            match self.open.pop() {
                None => return Ok(false),
                Some(Open::Parenthesis) => args.expect(b')')?,
                Some(_) => {
                    args.expect(b':')?;
                    self.open.push(Open::Colon);
                    return Ok(true);
                }
            }
        }
    }
}

/// Appends an operation, or carries it out if its operands are numbers and there is nothing to report.
#[inline]
pub(super) fn push_folded(ops: &mut Vec<Op>, op: Op) {
    const NUMBER: SectionId = SectionId::ABSOLUTE;
    match (op, &mut ops[..]) {
        (Op::Unary(operator), [.., Op::Known(operand, NUMBER)]) => *operand = operator.apply(*operand),
        (Op::Binary(operator), [.., Op::Known(left, NUMBER), Op::Known(right, NUMBER)]) => {
            match operator.apply(*left, *right).filter(|_| !operator.overshifts(*right)) {
                Some(result) => {
                    *left = result;
                    ops.pop();
                }
                None => ops.push(op),
            }
        }
        _ => ops.push(op),
    }
}

/// Reads a reference to a numbered label, such as `1b` or `2f`.
#[inline]
fn numbered_label<'a>(args: &mut Cursor<'a>) -> Option<&'a [u8]> {
    let rest = args.rest();
    let digits = rest.iter().position(|byte| !byte.is_ascii_digit())?;
    let found = matches!(rest[digits], b'b' | b'f') && !rest.get(digits + 1).is_some_and(u8::is_ascii_alphanumeric);
    found.then(|| {
        args.at += digits + 1;
        &rest[..=digits]
    })
}

impl Assembler {
    /// Reads an expression whose symbols are looked at each time it is used.
    pub(crate) fn formula(&mut self, args: &mut Cursor) -> Result<Rc<[Op]>> {
        Ok(match self.parse(args, Unknown::Keep)? {
            Some(number) => [Op::Known(number, SectionId::ABSOLUTE)].into(),
            None => self.scratch.ops[..].into(),
        })
    }

    /// Reads an expression. Returns it if it came to a number, and otherwise leaves it in the scratch space.
    #[inline]
    pub(super) fn parse(&mut self, args: &mut Cursor, unknown: Unknown) -> Result<Option<u64>> {
        match self.sum_of_products(*args).filter(|_| unknown != Unknown::Keep) {
            Some((number, end)) => {
                args.at = end;
                Ok(Some(number))
            }
            None => self.parse_in_full(args, unknown),
        }
    }

    /// Most expressions are like `base+4*row`, and need no stack. Returns the value and the end of one such.
    #[inline]
    fn sum_of_products(&mut self, mut args: Cursor) -> Option<(u64, usize)> {
        let (mut sum, mut product) = (0u64, 1u64);
        loop {
            let rest = args.rest();
            let (factor, length) = match name_length(rest) {
                0 => short_decimal(rest)?,
                length => (self.symbols.number(&rest[..length])?, length),
            };
            args.at += length;
            product = product.wrapping_mul(factor);
            match args.rest() {
                [b'*', ..] => {}
                [sign @ (b'+' | b'-'), ..] => {
                    (sum, product) = (sum.wrapping_add(product), if *sign == b'+' { 1 } else { u64::MAX })
                }
                [b':', b':', ..] => return None,
                [] | [b',' | b']' | b')' | b':' | b'a'..=b'z', ..] => {
                    return Some((sum.wrapping_add(product), args.at));
                }
                _ => return None,
            }
            args.at += 1;
        }
    }

    fn parse_in_full(&mut self, args: &mut Cursor, unknown: Unknown) -> Result<Option<u64>> {
        self.charge_steps(1);
        self.scratch.ops.clear();
        self.scratch.open.clear();
        loop {
            let prefix = match args.peek() {
                Some(b'(') => Some(Open::Parenthesis),
                Some(b'-') => Some(Open::Unary(Unary::Negate)),
                Some(b'~') => Some(Open::Unary(Unary::Invert)),
                Some(b'!') => Some(Open::Unary(Unary::Not)),
                Some(b'+') => None,
                _ => {
                    let term = self.term(args, unknown)?;
                    self.scratch.ops.push(term);
                    if self.scratch.operator(args)? {
                        continue;
                    }
                    break;
                }
            };
            self.scratch.open.extend(prefix);
            args.at += 1;
        }
        Ok(match self.scratch.ops[..] {
            [Op::Known(number, SectionId::ABSOLUTE)] => Some(number),
            _ => None,
        })
    }

    #[inline]
    fn term(&mut self, args: &mut Cursor, unknown: Unknown) -> Result<Op> {
        let start = args.position();
        let symbol = match args.peek() {
            Some(b'\'') => return Ok(Op::Known(args.character()?.into(), SectionId::ABSOLUTE)),
            Some(b'0'..=b'9') => match numbered_label(args) {
                Some(name) => self.numbered_symbol(name),
                None => return Ok(Op::Known(args.integer()?, SectionId::ABSOLUTE)),
            },
            _ => match args.path() {
                [] => return Err(args.expected("an expression")),
                path if unknown == Unknown::Refuse => {
                    self.symbols.find(path).ok_or_else(|| self.symbols.undefined(path))
                }
                path => self.symbols.intern(path, Reach::Outward),
            },
        };
        symbol.and_then(|id| self.use_symbol(id, unknown)).map_err(|error| error.at(args.span_from(start)))
    }

    fn numbered_symbol(&mut self, name: &[u8]) -> Result<SymbolId> {
        let id = self.symbols.intern_global(name);
        if name.ends_with(b"b") && self.symbols[id].state == State::Undefined {
            return Err(Error::new(format!("there is no earlier label for {}", quote(name))));
        }
        Ok(id)
    }

    #[inline]
    fn use_symbol(&mut self, id: SymbolId, unknown: Unknown) -> Result<Op> {
        let op = match self.symbols[id].state {
            State::Register(_) => return Err(self.register_in_expression(id)),
            _ if unknown == Unknown::Keep => return Ok(Op::Symbol(id)),
            State::Known(number, section) => return Ok(self.operand(number, section)),
            State::Formula(_) => self.snapshot(id)?,
            _ => self.current_meaning(id)?,
        };
        match op {
            Op::Symbol(_) | Op::Pending(_) if unknown == Unknown::Refuse => Err(self.no_value_yet(id)),
            _ => Ok(op),
        }
    }

    /// What a symbol other than an `.eqv` stands for at this point.
    #[inline]
    pub(super) fn current_meaning(&self, id: SymbolId) -> Result<Op> {
        Ok(match self.symbols[id].state {
            State::Known(number, section) => self.operand(number, section),
            State::Pending(pending) => Op::Pending(pending),
            State::Register(_) => return Err(self.register_in_expression(id)),
            _ if id == SymbolId::DOT => self.operand(self.position().number, self.current),
            State::Undefined | State::Formula(_) => Op::Symbol(id),
        })
    }

    #[cold]
    fn register_in_expression(&self, id: SymbolId) -> Error {
        Error::new(format!("{} is a register, and cannot be used in an expression", quote(self.symbols.name(id))))
    }

    #[cold]
    pub(super) fn no_value_yet(&self, id: SymbolId) -> Error {
        let name = self.symbols.name(id);
        match self.symbols[id].state {
            State::Undefined => self.symbols.undefined(name),
            _ => Error::new(format!("the symbol {} has no value yet", quote(name)))
                .note("it depends on something that comes later, and this value is needed now"),
        }
    }
}
