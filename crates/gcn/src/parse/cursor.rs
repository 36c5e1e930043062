//! The smallest steps: spaces, punctuation, words and numbers, and reporting what is wrong with them.

use std::ops::Deref;

use lanesmith_diag::{Severity, did_you_mean};

use super::digits::{DIGIT_VALUES, digits, window};
use super::mnemonic::describe_generations;
use super::{Result, Span, Statement};
use crate::fixup::Sign;
use crate::{Fixup, Modifier, Need, Problem, Reported, Value, layout, names};

#[inline]
pub(super) fn is_space(byte: u8) -> bool {
    byte <= b' ' && (byte == b' ' || (b'\t'..=b'\r').contains(&byte))
}

/// Whether `byte` can continue a symbol's name.
#[inline]
pub(super) fn is_name_byte(byte: u8) -> bool {
    LOWER_CASE[usize::from(byte)] != 0
}

/// Each byte that can continue a name, in lower case; zero for the others.
static LOWER_CASE: [u8; 256] = {
    let mut table = [0; 256];
    let mut byte = 0_u8;
    while byte < 128 {
        if byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$') {
            table[byte as usize] = byte.to_ascii_lowercase();
        }
        byte += 1;
    }
    table
};

/// A keyword in lower case. One that is too long to be any keyword is cut short.
pub(super) struct Word {
    bytes: [u8; 32],
    pub(super) span: Span,
}

impl Deref for Word {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.bytes[..self.span.len().min(self.bytes.len())]
    }
}

impl Word {
    /// Without the first of `prefixes` that it has.
    pub(super) fn without(&self, prefixes: &[&str]) -> &[u8] {
        prefixes.iter().find_map(|prefix| self.strip_prefix(prefix.as_bytes())).unwrap_or(self)
    }
}

/// Where `word` is in `names`, of which empty ones match nothing.
pub(super) fn index_of(word: &[u8], names: &[&str]) -> Option<u32> {
    names.iter().position(|name| !word.is_empty() && name.as_bytes() == word).map(|index| index as u32)
}

impl Statement<'_> {
    /// The byte at `at`; zero past the end.
    #[inline]
    pub(super) fn byte(&self, at: usize) -> u8 {
        self.text.get(at).copied().unwrap_or(0)
    }

    /// The end of the run of bytes from `at` that pass `test`.
    #[inline]
    pub(super) fn run(&self, mut at: usize, test: impl Fn(u8) -> bool) -> usize {
        while self.text.get(at).is_some_and(|byte| test(*byte)) {
            at += 1;
        }
        at
    }

    /// Returns the new position.
    #[inline]
    pub(super) fn skip_spaces(&mut self) -> usize {
        self.at = self.run(self.at, is_space);
        self.at
    }

    #[inline]
    pub(super) fn peek(&mut self) -> Option<u8> {
        self.skip_spaces();
        self.text.get(self.at).copied()
    }

    /// Takes `byte` if it comes next. Otherwise not even spaces are taken, so that spans end at the last token.
    #[inline]
    pub(super) fn eat(&mut self, byte: u8) -> bool {
        if self.byte(self.at) == byte {
            self.at += 1;
            return true;
        }
        let next = self.run(self.at, is_space);
        let found = self.byte(next) == byte;
        if found {
            self.at = next + 1;
        }
        found
    }

    #[inline]
    pub(super) fn expect(&mut self, byte: u8) -> Result {
        if self.eat(byte) { Ok(()) } else { Err(self.expected(&format!("`{}`", char::from(byte)))) }
    }

    /// Takes the next word, which may be empty.
    #[inline]
    pub(super) fn word(&mut self) -> Word {
        let start = self.skip_spaces();
        let (mut bytes, mut end) = ([0; 32], start);
        while let lower @ 1.. = LOWER_CASE[usize::from(self.byte(end))] {
            bytes[(end - start).min(bytes.len() - 1)] = lower;
            end += 1;
        }
        self.at = end;
        Word { bytes, span: start..self.at }
    }

    /// Takes `keyword` if it is the next word.
    #[inline]
    pub(super) fn eat_word(&mut self, keyword: &str) -> bool {
        let end = self.skip_spaces() + keyword.len();
        let found = self.text.get(self.at..end).is_some_and(|word| word.eq_ignore_ascii_case(keyword.as_bytes()))
            && !is_name_byte(self.byte(end));
        if found {
            self.at = end;
        }
        found
    }

    /// Takes `name(` if it comes next.
    #[inline]
    pub(super) fn eat_call(&mut self, name: &str) -> bool {
        let start = self.at;
        let found = self.eat_word(name) && self.eat(b'(');
        if !found {
            self.at = start;
        }
        found
    }

    /// Reads an expression. The host is spared those that are a lone number.
    #[inline]
    pub(super) fn value(&mut self, need: Need) -> Result<Value> {
        let start = self.skip_spaces();
        let (value, end) = match self.lone_number(start) {
            Some((number, end)) if need != Need::Distance => (Value::Known(number), end),
            _ if matches!(self.byte(start), 0 | b',' | b')' | b']') => return Err(self.expected("an expression")),
            _ => self.host.expression(self.text, start, need)?,
        };
        self.at = end;
        Ok(value)
    }

    #[inline]
    fn lone_number(&self, start: usize) -> Option<(i64, usize)> {
        let negative = self.byte(start) == b'-';
        let first = start + usize::from(negative);
        let (number, end) = match digits(window(self.text, first)) {
            Some(short) if short.rest as u8 != b'x' => {
                short.is_decimal().then_some((short.value.into(), first + short.count))?
            }
            _ => self.long_number(first)?,
        };
        let next = self.run(end, is_space);
        let stops = matches!(self.byte(next), 0 | b',' | b')' | b']' | b':')
            || next > end && self.byte(next).is_ascii_alphabetic();
        stops.then_some((if negative { -number } else { number }, end))
    }

    /// The decimal or hexadecimal number at `start`, and its end.
    fn long_number(&self, start: usize) -> Option<(i64, usize)> {
        let (radix, first) = match (self.byte(start), self.byte(start + 1)) {
            (b'0', b'x') => (16, start + 2),
            (b'0', b'0'..=b'9') => return None,
            _ => (10, start),
        };
        let (mut end, mut number) = (first, 0_i64);
        while let digit = DIGIT_VALUES[usize::from(self.byte(end))]
            && digit < radix
        {
            number = number.checked_mul(radix.into())?.checked_add(digit.into())?;
            end += 1;
        }
        (end > first).then_some((number, end))
    }

    /// An expression whose value is known by now.
    #[inline]
    pub(super) fn known(&mut self) -> Result<i64> {
        let start = self.at;
        match self.value(Need::Now)? {
            Value::Known(value) => Ok(value),
            Value::Deferred(_) => Err(self.error(start..self.at, "this value must be known by now")),
        }
    }

    /// A known value for a field of `bits` bits.
    pub(super) fn unsigned(&mut self, bits: u32) -> Result<u32> {
        let start = self.skip_spaces();
        let value = self.known()?;
        self.fit(value, Fixup::new(0, bits, Sign::Unsigned), start)
    }

    /// A value for a field that can wait for it; zero if it must.
    pub(super) fn field(&mut self, fixup: Fixup) -> Result<u32> {
        let (start, value) = (self.skip_spaces(), self.value(fixup.need())?);
        self.place(value, fixup, start)
    }

    /// Like [`field`](Self::field), for a value that was read from `start`.
    #[inline]
    pub(super) fn place(&mut self, value: Value, fixup: Fixup, start: usize) -> Result<u32> {
        match value {
            Value::Known(value) => self.fit(value, fixup, start),
            Value::Deferred(handle) => {
                self.out.fixups.push((handle, fixup));
                Ok(0)
            }
        }
    }

    /// The bits of `value`, which was read from `start`, in a field.
    #[inline]
    pub(super) fn fit(&mut self, value: i64, field: Fixup, start: usize) -> Result<u32> {
        let (bits, warning) = field.fit(value).map_err(|message| self.error(start..self.at, message))?;
        if let Some(message) = warning {
            self.warn(start..self.at, message);
        }
        Ok(bits)
    }

    /// One of `names`, which may carry one of `prefixes`, or `@` and an expression of `bits` bits.
    pub(super) fn choice(&mut self, what: &str, names: &[&str], prefixes: &[&str], bits: u32) -> Result<u32> {
        if self.eat(b'@') {
            return self.unsigned(bits);
        }
        let word = self.word();
        index_of(word.without(prefixes), names).ok_or_else(|| self.unknown(what, &word, names))
    }

    /// `[a, b, ...]` of values of `bits` bits, packed from the low end; and how many there were, one of `counts`.
    pub(super) fn list(&mut self, bits: u32, counts: [usize; 2]) -> Result<(u32, usize)> {
        let start = self.skip_spaces();
        self.expect(b'[')?;
        let (mut packed, mut count) = (0, 0);
        while count == 0 || self.eat(b',') {
            packed |= self.unsigned(bits)?.unbounded_shl(bits.saturating_mul(count as u32));
            count += 1;
        }
        self.expect(b']')?;
        if !counts.contains(&count) {
            return Err(self.error(start..self.at, format!("expected {} values, found {count}", counts[0])));
        }
        Ok((packed, count))
    }

    /// Reads modifiers to the end of the statement. `read` takes one's arguments, or returns false if it is unknown.
    #[inline(always)]
    pub(super) fn modifiers(&mut self, mut read: impl FnMut(&mut Self, &Word) -> Result<bool>) -> Result {
        while self.peek().is_some() {
            let word = self.word();
            if !(self.byte(self.at) == b'=' && self.ignored_field(&word)? || read(self, &word)?) {
                return Err(self.unknown_modifier(&word));
            }
        }
        Ok(())
    }

    /// Takes `=value` for a field that the instruction does not use, as listings show it.
    #[cold]
    fn ignored_field(&mut self, word: &Word) -> Result<bool> {
        let inst = &self.out.inst;
        // The long form's names serve too, since such a field may be what calls for that form.
        let long = crate::Inst { form: crate::Form::Vop3, ..*inst };
        let fields = [inst, &long].map(|inst| layout::field_names(inst, self.target.generation));
        let fields = &fields[..1 + usize::from(inst.row.encoding.is_valu())];
        let unused = |(slot, name): &&(crate::Slot, &str)| name.as_bytes() == &**word && inst[*slot].is_none();
        let Some((slot, _)) = fields.iter().copied().flatten().find(unused) else {
            return Ok(false);
        };
        self.at += 1;
        self.out.inst.ignored[*slot as usize] = self.unsigned(9)? as u16;
        self.spans[*slot as usize] = (word.span.start as u32, self.at as u32);
        Ok(true)
    }

    /// Gives `modifier` its value.
    #[inline]
    pub(super) fn set(&mut self, modifier: Modifier, value: u32, word: &Word) {
        if self.given.has(modifier) {
            self.warn(word.span.clone(), "this overrides an earlier modifier");
        }
        self.given.set(modifier, 1);
        self.out.inst.modifiers.set(modifier, value);
    }

    /// The state of a flag whose name was just read: on, unless `:` and a value follow.
    pub(super) fn switch(&mut self) -> Result<bool> {
        match self.eat(b':') {
            true if self.old_mod_param => Ok(self.unsigned(1)? != 0),
            true => Ok(self.known()? != 0),
            false => Ok(true),
        }
    }

    /// Takes `:` and a known number for `modifier`.
    pub(super) fn set_number(&mut self, modifier: Modifier, word: &Word) -> Result {
        self.expect(b':')?;
        let value = self.unsigned(modifier.bits.into())?;
        self.set(modifier, value, word);
        Ok(())
    }

    /// The next word or byte, to point at.
    #[cold]
    pub(super) fn next_token(&mut self) -> Span {
        let start = self.skip_spaces();
        start..self.run(start, |byte| is_name_byte(byte) || !byte.is_ascii()).max(start + 1).min(self.text.len())
    }

    pub(super) fn quote(&self, span: &Span) -> String {
        format!("`{}`", String::from_utf8_lossy(&self.text[span.clone()]).trim())
    }

    #[cold]
    pub(super) fn expected(&mut self, what: &str) -> Reported {
        let span = self.next_token();
        let found = if span.is_empty() { "the end of the statement".into() } else { self.quote(&span) };
        self.error(span, format!("expected {what}, found {found}"))
    }

    /// Reports that `word` is none of `names`.
    #[cold]
    pub(super) fn unknown(&mut self, what: &str, word: &Word, names: &[&str]) -> Reported {
        let names = || names.iter().copied().filter(|name| !name.is_empty());
        if word.is_empty() {
            return self.expected(&format!("a {what}"));
        }
        let help = did_you_mean(&String::from_utf8_lossy(word), names())
            .unwrap_or_else(|| format!("{} has {}", self.target.generation, names().collect::<Vec<_>>().join(", ")));
        self.error_with_help(word.span.clone(), format!("unknown {what} {}", self.quote(&word.span)), Some(help))
    }

    #[cold]
    fn unknown_modifier(&mut self, word: &Word) -> Reported {
        let name = self.out.inst.row.name;
        if self.byte(word.span.start) == b',' {
            let span = word.span.start..self.text.len();
            return self.error_with_help(span, format!("`{name}` takes no more operands"), self.lost_carry());
        }
        if self.text[word.span.start..].starts_with(b"//") {
            let (span, help) = (word.span.start..word.span.start + 2, "in GCN source a comment starts with `#`");
            return self.error_with_help(span, "expected a modifier or the end of the statement", Some(help.into()));
        }
        if word.is_empty() {
            return self.expected("a modifier or the end of the statement");
        }
        let has = |generation| names::has_modifier(self.out.inst.row.encoding, word, generation);
        if let Some(needed) = describe_generations(has).filter(|_| !has(self.target.generation)) {
            let (shown, generation) = (self.quote(&word.span), self.target.generation);
            return self
                .error(word.span.clone(), format!("{shown} is not on this GPU ({generation}); it needs {needed}"));
        }
        let message = format!("`{name}` has no modifier {} on {}", self.quote(&word.span), self.target.generation);
        let help = did_you_mean(
            &String::from_utf8_lossy(word),
            self.modifier_names().filter(|name| name.as_bytes() != &**word),
        );
        self.error_with_help(word.span.clone(), message, help)
    }

    #[cold]
    pub(super) fn error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        self.error_with_help(span, message, None)
    }

    #[cold]
    pub(super) fn error_with_help(&mut self, span: Span, message: impl Into<String>, help: Option<String>) -> Reported {
        self.host.report(Problem { severity: Severity::Error, span, message: message.into(), help });
        Reported
    }

    #[cold]
    pub(super) fn warn(&mut self, span: Span, message: impl Into<String>) {
        self.host.report(Problem { severity: Severity::Warning, span, message: message.into(), help: None });
    }
}
