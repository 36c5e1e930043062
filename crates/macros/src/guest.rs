//! The macro layer in front of a language that has its own parser.
//!
//! Macros, loops, conditions, includes and symbols are carried out. Every other statement is copied, with the
//! symbols in its operands replaced by their values.

use std::fmt;
use std::io::Write;
use std::sync::Arc;

use lanesmith_diag::text::lenient_utf8;
use lanesmith_diag::{Origin, Place, Source};

use crate::cursor::{continues_name, name_length, starts_name};
use crate::directives::{Directive, Permanence, after_labels};
use crate::input::SourceMap;
use crate::symbols::State;
use crate::transcript::Start;
use crate::{
    Assembler, Cursor, Error, Fixup, Input, Messages, Options, Query, Register, Relocation, Result, Site, Span, Target,
    Value,
};

/// A language that the macros can stand in front of. Its comments are `//` and `/* */`, and it keeps its `;`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guest {
    /// Values are written in decimal.
    Pisa,
    /// Values are written in hexadecimal.
    Sass,
}

/// The outcome of [`expand`].
#[derive(Debug)]
pub struct Expansion {
    /// The text for the language's parser, unless there was an error. Its places point into the original files.
    pub source: Option<Source>,
    /// Errors, warnings and printed text.
    pub messages: Messages,
}

/// Expands the macro layer of `source`. Text that does not use it comes back as it is.
pub fn expand(source: Source, guest: Guest, options: &Options) -> Expansion {
    if options.defines.is_empty() && !source.text().lines().any(uses_macro_layer) {
        return Expansion { source: Some(source), messages: Messages::default() };
    }
    let mut asm = Assembler::new(Options { transcript: true, ..options.clone() });
    asm.guest = Some(guest);
    asm.run(vec![Input::new(source.name(), source.text())], &mut NoTarget);
    let messages = asm.take_messages();
    let source = (!messages.failed()).then(|| {
        let text: String = asm.transcript.entries().map(|entry| lenient_utf8(entry.text) + "\n").collect();
        let lines = Lines { map: asm.frames.map, sites: asm.transcript.sites };
        Source::new(source.name(), text).with_origin(Arc::new(lines))
    });
    Expansion { source, messages }
}

fn uses_macro_layer(line: &str) -> bool {
    let mut args = Cursor::new(line.trim_ascii_start().as_bytes(), 0);
    match args.name_bytes() {
        [] => false,
        name @ [b'.', ..] => Directive::named(name).is_some_and(Directive::serves_guests),
        // cuobjdump's headers have lines such as `arch = sm_90`.
        _ => matches!(args.text[args.at..].trim_ascii_start(), [b'=', value @ ..]
            if matches!(value.trim_ascii_start(), [b'0'..=b'9' | b'(' | b'-' | b'~', ..])),
    }
}

impl Assembler {
    pub(crate) fn guest_statement(&mut self, text: &[u8], guest: Guest, target: &mut dyn Target) -> Result<()> {
        let start = after_labels(text);
        // A `;` after a directive or a macro call is allowed, since everything else has one.
        let mut args = Cursor::new(text.strip_suffix(b";").unwrap_or(text), start);
        let name = args.path();
        let span = args.span_from(start);
        let directive = Directive::named(name).filter(|directive| directive.serves_guests());
        if let Some(directive) = directive {
            self.directive(directive, &mut args, target)?;
        } else if !name.is_empty() && args.eat(b'=') {
            self.assign(span, &mut args, Permanence::Variable, target)?;
        } else if !self.call_macro(name, &mut args)? {
            let line = self.with_values(text, start, guest)?;
            return self.transcribe(&line, Start::Here);
        }
        self.transcribe(text[..start].trim_ascii_end(), Start::Here)
    }

    /// Copies a statement, replacing each expression after `start` that has a symbol in it by its value.
    fn with_values(&mut self, text: &[u8], start: usize, guest: Guest) -> Result<Vec<u8>> {
        let (mut out, mut copied, mut at) = (Vec::with_capacity(text.len()), 0, start);
        while at < text.len() {
            let (end, has_symbol) = self.arithmetic(text, at);
            if !has_symbol {
                at = end.max(at + token_length(&text[at..]));
                continue;
            }
            let value = self.number(&mut Cursor::new(&text[..end], at))? as i64;
            out.extend_from_slice(&text[copied..at]);
            // After a register, as in `[R2 - N + 4]`, the expression's first sign is still needed as an operator.
            let follows_register = matches!(text[at], b'+' | b'-') && within_address(&text[..at]);
            let sign = if value < 0 { "-" } else { "" };
            match guest {
                Guest::Pisa if follows_register => {
                    write!(out, "{} {}", if value < 0 { '-' } else { '+' }, value.unsigned_abs())
                }
                Guest::Pisa => write!(out, "{value}"),
                Guest::Sass => {
                    write!(out, "{}{sign}{:#x}", if follows_register { "+" } else { "" }, value.unsigned_abs())
                }
            }
            .ok();
            (copied, at) = (end, end);
        }
        out.extend_from_slice(&text[copied..]);
        self.spend_steps(4 + text.len() as u64 / 8).map(|()| out)
    }

    /// The end of the longest whole expression of integers and symbols at `start`, and whether it has a symbol.
    fn arithmetic(&mut self, text: &[u8], start: usize) -> (usize, bool) {
        const DEEPEST: usize = 64;
        let mut args = Cursor::new(text, start);
        let (mut best, mut has_symbol, mut depth) = ((start, false), false, 0);
        while text[start] != b' ' {
            let mut prefixes = 0;
            while let Some(prefix @ (b'(' | b'+' | b'-' | b'~' | b'!')) = args.peek()
                && prefixes < DEEPEST
            {
                depth += usize::from(prefix == b'(');
                (args.at, prefixes) = (args.at + 1, prefixes + 1);
            }
            let is_term = match args.peek() {
                Some(b'0'..=b'9') => {
                    args.integer().is_ok() && !text.get(args.at).is_some_and(|&byte| continues_name(byte))
                }
                _ => {
                    let is_symbol = self.is_guest_symbol(args.path());
                    has_symbol |= is_symbol;
                    is_symbol
                }
            };
            if !is_term || depth > DEEPEST {
                break;
            }
            let mut end = args.at;
            while depth > 0 && args.eat(b')') {
                (depth, end) = (depth - 1, args.at);
            }
            if depth == 0 {
                best = (end, has_symbol);
            }
            let operator = args.rest().iter().take(3).take_while(|byte| b"+-*/%&|^<>=!?:".contains(byte)).count();
            // `%name` is a register of PISA, not a remainder.
            if operator == 0 || matches!(args.rest()[operator - 1..], [b'%', next, ..] if starts_name(next)) {
                break;
            }
            args.at += operator;
        }
        best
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

/// Where each line of expanded text was written.
struct Lines {
    map: SourceMap,
    sites: Vec<Site>,
}

impl Origin for Lines {
    fn original(&self, generated: Place) -> Place {
        let site = self.sites.get(generated.line as usize - 1).or(self.sites.last());
        let Some(&site) = site else { return generated };
        let start = (generated.column as usize - 1).min(generated.text.len());
        let span = Span { start, end: start + generated.width as usize };
        self.map.place(self.map.narrow(site, generated.text.as_bytes(), span))
    }
}

impl fmt::Debug for Lines {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Lines").field("count", &self.sites.len()).finish_non_exhaustive()
    }
}

/// A guest language has no sections, instructions or devices that the macro layer knows of.
struct NoTarget;

fn only_in_gcn<T>(what: &str) -> Result<T> {
    Err(Error::new(format!("{what} can be used only in GCN source")))
}

impl Target for NoTarget {
    fn begin(&mut self, _: &mut Assembler) -> Result<()> {
        Ok(())
    }

    fn instruction(&mut self, _: &mut Assembler, _: Span, _: &[u8]) -> Result<()> {
        only_in_gcn("this instruction")
    }

    fn directive(&mut self, _: &mut Assembler, _: &str, _: &mut Cursor) -> Result<bool> {
        Ok(false)
    }

    fn directives(&self) -> Vec<&'static str> {
        Vec::new()
    }

    fn query(&mut self, _: Query, _: &mut Cursor) -> Result<bool> {
        only_in_gcn("this kind of condition")
    }

    fn register(&mut self, _: &mut Assembler, _: &mut Cursor) -> Result<Register> {
        only_in_gcn("a register symbol")
    }

    fn label(&mut self, _: &mut Assembler, _: &[u8]) -> Result<()> {
        Ok(())
    }

    fn pad(&self, _: &mut [u8]) {}

    fn patch(&mut self, _: &mut Assembler, _: Fixup, _: u32, _: Value) -> Result<()> {
        only_in_gcn("a fix-up")
    }

    fn relocate(&mut self, _: &mut Assembler, _: Relocation) -> Result<u32> {
        only_in_gcn("a relocation")
    }

    fn lay_out(&mut self, _: &mut Assembler) -> Result<()> {
        Ok(())
    }
}
