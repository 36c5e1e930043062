//! From an instruction to text, spelt as clrxdisasm spells it.

mod modifiers;
mod operands;
mod template;
mod text;

use std::fmt;

pub(crate) use template::Templates;
use template::{Marks, Part};
pub(crate) use text::{Line, Piece, Text};

use crate::{Encoding, Inst, Modifier, Modifiers, Target};

/// Operands start in this column, counted from the mnemonic.
const OPERAND_COLUMN: usize = 16;

/// The modifiers that are written around a source.
const SOURCE_MODIFIERS: Modifiers = Modifiers::of(&[Modifier::SEXT, Modifier::NEG, Modifier::ABS]);

/// The choices that a listing makes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Style<'a> {
    /// Follows each floating-point literal with its value, in a comment.
    pub(crate) float_literals: bool,
    /// Writes for the float rules of CLRX 0.1.2.
    pub(crate) buggy_fp_lit: bool,
    /// Departs from clrxdisasm where its spelling would assemble to other bytes.
    pub(crate) lossless: bool,
    /// Stands for the branch target or the literal.
    pub(crate) symbol: Option<&'a str>,
}

pub(crate) struct Printer<'a> {
    inst: &'a Inst,
    target: Target,
    style: Style<'a>,
    out: &'a mut Text,
    /// Present while a template is being made.
    marks: Option<&'a mut Marks>,
}

impl<'a> Printer<'a> {
    pub(crate) fn new(inst: &'a Inst, target: Target, style: Style<'a>, out: &'a mut Text) -> Self {
        Self { inst, target, style, out, marks: None }
    }

    /// Writes a part of the text that a template may leave open.
    #[inline(always)]
    fn marked(&mut self, part: Part, write: impl FnOnce(&mut Self)) {
        let start = self.out.len();
        write(self);
        if let Some(marks) = &mut self.marks {
            marks.push((start..self.out.len(), part));
        }
    }

    /// Appends the instruction, with `name` as its mnemonic.
    pub(crate) fn print(&mut self, name: &str) {
        self.out.push(name);
        let name_end = self.out.len();
        self.out.spaces(OPERAND_COLUMN.saturating_sub(name.len()).max(1));
        let start = self.out.len();
        if self.inst.row.encoding == Encoding::Exp {
            self.export_target();
            self.out.push(", ");
        }
        for &slot in self.inst.row.operands() {
            self.operand(slot);
            self.out.push(", ");
        }
        // Each modifier brings its own space.
        self.out.truncate(self.out.len() - if self.out.len() == start { 1 } else { 2 });
        self.modifiers();
        if self.out.len() < start {
            self.out.truncate(name_end);
        }
    }

    /// Lets `write!` append with no result to check.
    fn write_fmt(&mut self, arguments: fmt::Arguments) {
        self.out.write_fmt(arguments);
    }
}

impl Inst {
    /// As text that assembles to the same instruction. A branch's target is relative to `.`.
    pub fn display(&self, target: Target) -> String {
        let mut out = Text::default();
        Printer::new(self, target, Style { lossless: true, ..Style::default() }, &mut out).print(self.row.name);
        match out.as_str().split_once(' ') {
            Some((name, rest)) => format!("{name} {}", rest.trim_start()),
            None => out.as_str().into(),
        }
    }
}
