//! The macro layer in front of a language that has its own parser.
//!
//! Macros, loops, conditions, includes and symbols are carried out. Every other statement is copied, with the
//! symbols in its operands replaced by their values.

mod operands;

use std::fmt;
use std::sync::Arc;

use lanesmith_diag::text::lenient_utf8;
use lanesmith_diag::{Origin, Place, Source};

use crate::directives::{Directive, Permanence, after_labels};
use crate::input::SourceMap;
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
        [] => !args.leading_name().is_empty() && args.eat(b':'),
        name @ [b'.', ..] => Directive::named(name).is_some_and(Directive::serves_guests),
        // cuobjdump's headers have lines such as `arch = sm_90`.
        _ => matches!(args.text[args.at..].trim_ascii_start(), [b'=', value @ ..]
            if matches!(value.trim_ascii_start(), [b'0'..=b'9' | b'(' | b'-' | b'~', ..])),
    }
}

impl Assembler {
    pub(crate) fn guest_statement(&mut self, text: &[u8], guest: Guest, target: &mut dyn Target) -> Result<()> {
        let start = after_labels(text);
        let mut line = self.copy_labels(&text[..start]);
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
            self.copy_operands(text, start, guest, &mut line)?;
        }
        self.transcribe(line.trim_ascii_end(), Start::Here)
    }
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
