//! Copying a statement of the guest language, with values for expressions and names for numbered labels.

use std::io::Write;

use super::Guest;
use crate::cursor::{continues_name, name_length, starts_name};
use crate::symbols::State;
use crate::{Assembler, Cursor, Result, Value};

/// The files of SASS registers that `R[EXPRESSION]` can index.
const REGISTER_FILES: [&[u8]; 5] = [b"R", b"UR", b"P", b"UP", b"B"];

/// The longest whole expression of integers and symbols at some place.
struct Arithmetic {
    end: usize,
    /// Whether it is more than a number with a sign, which the guest reads itself.
    needs_value: bool,
}

impl Assembler {
    /// Copies the labels that start a statement. Each definition of one such as `1:` gets a name of its own.
    pub(super) fn copy_labels(&mut self, labels: &[u8]) -> Vec<u8> {
        let mut out = Vec::new();
        for label in labels.split_inclusive(|&byte| byte == b':') {
            let digits = label.trim_ascii_start().strip_suffix(b":").unwrap_or_default();
            if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit) {
                out.extend_from_slice(&label[..label.len() - digits.len() - 1]);
                self.name_label(digits, 1, true, &mut out);
                out.push(b':');
            } else {
                out.extend_from_slice(label);
            }
        }
        out
    }

    /// Writes the name of the last definition of a numbered label, or of the one `ahead` of that, which is now the last
    /// if this `defines` it. A symbol that no source can name counts the definitions.
    fn name_label(&mut self, digits: &[u8], ahead: u64, defines: bool, out: &mut Vec<u8>) {
        let counter = self.symbols.intern_global(digits);
        let number = ahead + if let State::Known(count, _) = self.symbols[counter].state { count } else { 0 };
        if defines {
            self.set(counter, Value::absolute(number));
        }
        write!(out, "_L{}_{number}", digits.escape_ascii()).ok();
    }

    /// Appends `text` from `start` on to `out`.
    pub(super) fn copy_operands(&mut self, text: &[u8], start: usize, guest: Guest, out: &mut Vec<u8>) -> Result<()> {
        let mut at = start;
        while at < text.len() {
            let token = &text[at..][..token_length(&text[at..])];
            at = match token {
                [digits @ .., side @ (b'b' | b'f')] if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit) => {
                    self.name_label(digits, u64::from(*side == b'f'), false, out);
                    at + token.len()
                }
                _ => match self.indexed_register(text, at, token, guest, out)? {
                    Some(end) => end,
                    None => self.copy_expression(text, at, token, guest, out)?,
                },
            };
        }
        self.spend_steps(4 + text.len() as u64 / 4)
    }

    /// Writes `R[2+3]` as `R5`, and returns its end.
    fn indexed_register(
        &mut self,
        text: &[u8],
        at: usize,
        token: &[u8],
        guest: Guest,
        out: &mut Vec<u8>,
    ) -> Result<Option<usize>> {
        // A predicate comes with its `@`.
        let (file, open) = (token.strip_prefix(b"@").unwrap_or(token), at + token.len());
        if guest != Guest::Sass || !REGISTER_FILES.contains(&file) || text.get(open) != Some(&b'[') {
            return Ok(None);
        }
        let start = Cursor::new(text, open + 1).position();
        let end = self.arithmetic(text, start).end;
        let mut after = Cursor::new(text, end);
        if end == start || !after.eat(b']') {
            return Ok(None);
        }
        out.extend_from_slice(token);
        write!(out, "{}", self.number(&mut Cursor::new(&text[..end], start))? as i64).ok();
        Ok(Some(after.at))
    }

    /// Writes the value of the expression at `at`, or else what stands there, and returns its end.
    fn copy_expression(
        &mut self,
        text: &[u8],
        at: usize,
        token: &[u8],
        guest: Guest,
        out: &mut Vec<u8>,
    ) -> Result<usize> {
        let is_separator = token == b" " || token == b"(" && opens_arguments(&text[..at]);
        let Arithmetic { end, needs_value } =
            if is_separator { Arithmetic { end: at, needs_value: false } } else { self.arithmetic(text, at) };
        if !needs_value {
            let end = end.max(at + token.len());
            out.extend_from_slice(&text[at..end]);
            return Ok(end);
        }
        let value = self.number(&mut Cursor::new(&text[..end], at))? as i64;
        // After a register, as in `[R2 - N + 4]`, the expression's first sign is still needed as an operator.
        let follows_register = matches!(text[at], b'+' | b'-') && within_address(&text[..at]);
        let (sign, size) = (if value < 0 { "-" } else { "" }, value.unsigned_abs());
        match guest {
            Guest::Pisa if follows_register => write!(out, "{} {size}", if value < 0 { '-' } else { '+' }),
            Guest::Pisa => write!(out, "{value}"),
            Guest::Sass => write!(out, "{}{sign}{size:#x}", if follows_register { "+" } else { "" }),
        }
        .ok();
        Ok(end)
    }

    fn arithmetic(&mut self, text: &[u8], start: usize) -> Arithmetic {
        const DEEPEST: usize = 64;
        let mut args = Cursor::new(text, start);
        let (mut best, mut needs_value, mut depth) = (Arithmetic { end: start, needs_value: false }, false, 0);
        loop {
            let mut prefixes = 0;
            while let Some(prefix @ (b'(' | b'+' | b'-' | b'~' | b'!')) = args.peek()
                && prefixes < DEEPEST
            {
                depth += usize::from(prefix == b'(');
                needs_value |= prefixes > 0 || prefix == b'(';
                (args.at, prefixes) = (args.at + 1, prefixes + 1);
            }
            let is_term = match args.peek() {
                Some(b'0'..=b'9') => {
                    args.integer().is_ok() && !text.get(args.at).is_some_and(|&byte| continues_name(byte))
                }
                _ => {
                    needs_value = true;
                    // What has an index, as in `c[0x0][0x210]`, is the guest's.
                    self.is_guest_symbol(args.path()) && text.get(args.at) != Some(&b'[')
                }
            };
            if !is_term || depth > DEEPEST {
                return best;
            }
            let mut end = args.at;
            while depth > 0 && args.eat(b')') {
                (depth, end) = (depth - 1, args.at);
            }
            if depth == 0 {
                best = Arithmetic { end, needs_value };
            }
            let operator = args.rest().iter().take(3).take_while(|byte| b"+-*/%&|^<>=!?:".contains(byte)).count();
            // `%name` is a register of PISA, not a remainder.
            if operator == 0 || matches!(args.rest()[operator - 1..], [b'%', next, ..] if starts_name(next)) {
                return best;
            }
            (args.at, needs_value) = (args.at + operator, true);
        }
    }

    fn is_guest_symbol(&mut self, path: &[u8]) -> bool {
        let id = self.symbols.find(path).filter(|_| !path.is_empty());
        id.is_some_and(|id| self.symbols[id].state != State::Undefined)
    }
}

/// The length of the string, comment, word or single byte that starts `text`. A word includes its sigil.
fn token_length(text: &[u8]) -> usize {
    let until = |from: usize, end: &[u8]| {
        memchr::memmem::find(&text[from..], end).map_or(text.len(), |at| from + at + end.len())
    };
    match text {
        [b'"', ..] => until(1, b"\""),
        [b'/', b'*', ..] => until(2, b"*/"),
        [b'%' | b'@', rest @ ..] => 1 + name_length(rest),
        _ => text.iter().take_while(|&&byte| continues_name(byte)).count().max(1),
    }
}

/// Whether `before` ends in a name inside square brackets.
fn within_address(before: &[u8]) -> bool {
    let mut nearest = before.iter().rev().filter(|&&byte| byte != b' ').peekable();
    nearest.peek().is_some_and(|&&byte| continues_name(byte))
        && nearest.find(|byte| b"[],".contains(byte)) == Some(&b'[')
}

/// Whether a `(` after `before` belongs to the guest, as in `call void, @f(N)` and `.reqd_work_group_size (N)`.
fn opens_arguments(before: &[u8]) -> bool {
    let words = before.trim_ascii_end();
    let start = words.iter().rposition(|&byte| !continues_name(byte)).map_or(0, |at| at + 1);
    let is_adjacent = words.len() == before.len();
    let is_directive = words[start..].starts_with(b".") && words[start..] != *b".align";
    start < words.len() && (is_adjacent || is_directive || matches!(words[..start], [.., b'@' | b'%']))
}
