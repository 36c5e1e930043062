//! Joins the GCN parser to the assembler's symbols, expressions and fix-ups.

use std::ops::Range;

use lanesmith_diag::Severity;
use lanesmith_gcn::regvar::Allocator;
use lanesmith_gcn::{self as gcn, Generation, Host, Need, Parser, Problem, RegisterUse, Reported};
use lanesmith_macros::{Assembler, Cursor, Deferred, Error, Expr, Field, Fixup, Register, Result, Span, Value};

use crate::Settings;
use crate::regvar::Origin;

pub(crate) struct Instructions {
    parser: Parser,
    /// What register symbols stand for. A [`Register`] is an index of this.
    named: Interner<gcn::Register>,
    /// A [`Field::Custom`] is an index of this.
    fields: Interner<gcn::Fixup>,
    /// The expressions of the current instruction that have no value yet.
    deferred: Vec<Deferred>,
    pub variables: Allocator<Origin>,
}

/// Numbers the distinct values of a type.
struct Interner<T> {
    values: Vec<T>,
    numbers: rustc_hash::FxHashMap<T, u32>,
}

impl<T: Copy + Eq + std::hash::Hash> Interner<T> {
    fn new() -> Self {
        Self { values: Vec::new(), numbers: Default::default() }
    }

    fn number(&mut self, value: T) -> u32 {
        *self.numbers.entry(value).or_insert_with(|| {
            self.values.push(value);
            self.values.len() as u32 - 1
        })
    }
}

impl Instructions {
    pub fn new(generation: Generation) -> Self {
        let parser = Parser::new(gcn::Target::new(generation, false));
        Self {
            parser,
            named: Interner::new(),
            fields: Interner::new(),
            deferred: Vec::new(),
            variables: Allocator::default(),
        }
    }

    /// What instructions are encoded for.
    pub fn generation(&self) -> Generation {
        self.parser.target.generation
    }

    /// Takes up the settings that may change between instructions.
    #[inline]
    pub fn configure(&mut self, settings: &Settings) {
        self.parser.target = gcn::Target::new(self.generation(), settings.wave32);
        self.parser.buggy_fp_lit = settings.buggy_float_literals;
        self.parser.old_mod_param = settings.old_modifier_parameters;
    }

    #[inline]
    pub fn assemble(
        &mut self,
        asm: &mut Assembler,
        mnemonic: Span,
        text: &[u8],
        used: &mut RegisterUse,
        kernels: impl FnOnce() -> Vec<usize>,
    ) -> Result<()> {
        let (target, start) = (self.parser.target, asm.position());
        let mut host = Statement::new(asm, &self.named.values, &mut self.deferred);
        let Ok(parsed) = self.parser.parse(text, mnemonic.start..mnemonic.end, &mut host) else {
            return Err(host.failure(&text[mnemonic.start..mnemonic.end]));
        };
        host.error.map_or(Ok(()), Err)?;
        asm.emit(parsed.code.as_bytes())?;
        used.add(&parsed.inst, target.generation);
        let origin = || Origin { site: asm.statement_site(), kernels: kernels() };
        self.variables.record(start.section.number() as usize, start.number as usize, target, parsed, origin);
        for &(handle, fixup) in &parsed.fixups {
            let (offset, field) = match fixup.literal_offset() {
                Some(offset) => (offset as u64, Field::Integer(4)),
                None => (0, Field::Custom(self.fields.number(fixup))),
            };
            let fixup = Fixup { section: start.section, offset: start.number + offset, field };
            asm.defer(self.deferred[handle as usize], fixup);
        }
        Ok(())
    }

    pub fn read_register(&mut self, asm: &mut Assembler, args: &mut Cursor) -> Result<Register> {
        let mut host = Statement::new(asm, &self.named.values, &mut self.deferred);
        let (register, end) =
            self.parser.register(args.text(), args.position(), &mut host).map_err(|_| host.take_error())?;
        *args = Cursor::new(args.text(), end);
        Ok(self.name(register))
    }

    /// What to store in a symbol that stands for `register`.
    pub fn name(&mut self, register: gcn::Register) -> Register {
        Register(self.named.number(register))
    }

    pub fn patch(&self, asm: &mut Assembler, fixup: Fixup, kind: u32, value: Value) -> Result<()> {
        let field = self.fields.values[kind as usize];
        let number = as_needed(value, field.need(), Value { number: fixup.offset, section: fixup.section })?;
        let code = &mut asm.section_mut(fixup.section).bytes[fixup.offset as usize..];
        if let Some(warning) = field.apply(code, number).map_err(Error::new)? {
            asm.warn(Error::new(warning));
        }
        Ok(())
    }
}

/// `value` as an operand of the instruction at `start` needs it.
#[inline]
fn as_needed(value: Value, need: Need, start: Value) -> Result<i64> {
    match need {
        Need::Now | Need::Number => value.to_number().map(|number| number as i64),
        Need::Distance if value.section == start.section => Ok(value.number.wrapping_sub(start.number) as i64),
        Need::Distance => Err(Error::new("the target of a branch must be a place in the same section")
            .help("write a label, or `.+N` for N bytes after the start of this instruction")),
    }
}

/// What the parser sees of the assembler during one statement.
struct Statement<'a> {
    asm: &'a mut Assembler,
    named: &'a [gcn::Register],
    deferred: &'a mut Vec<Deferred>,
    /// The first error. Later ones would only follow from it.
    error: Option<Error>,
}

impl<'a> Statement<'a> {
    #[inline]
    fn new(asm: &'a mut Assembler, named: &'a [gcn::Register], deferred: &'a mut Vec<Deferred>) -> Self {
        deferred.clear();
        Self { asm, named, deferred, error: None }
    }

    #[inline]
    fn evaluate(&mut self, args: &mut Cursor, need: Need) -> Result<gcn::Value> {
        let start = args.position();
        let value = match need {
            Need::Now => self.asm.value(args)?,
            _ => match self.asm.expression(args)? {
                Expr::Known(value) => value,
                Expr::Deferred(expression) => {
                    self.deferred.push(expression);
                    return Ok(gcn::Value::Deferred(self.deferred.len() as u32 - 1));
                }
            },
        };
        let number = as_needed(value, need, self.asm.position());
        number.map(gcn::Value::Known).map_err(|error| error.at(args.span_from(start)))
    }

    #[cold]
    fn take_error(&mut self) -> Error {
        self.error.take().unwrap_or_else(|| Error::new("this instruction is not valid"))
    }

    /// The error of a statement that started with `name`, which may have been meant as a macro.
    #[cold]
    fn failure(mut self, name: &[u8]) -> Error {
        let error = self.take_error();
        if gcn::is_mnemonic(name) {
            error
        } else {
            error.suggest(&String::from_utf8_lossy(name), self.asm.macro_names())
        }
    }
}

impl Host for Statement<'_> {
    fn expression(&mut self, text: &[u8], at: usize, need: Need) -> std::result::Result<(gcn::Value, usize), Reported> {
        let mut args = Cursor::new(text, at);
        match self.evaluate(&mut args, need) {
            Ok(value) => Ok((value, args.span_from(at).end)),
            Err(error) => {
                self.error.get_or_insert(error);
                Err(Reported)
            }
        }
    }

    fn register(&mut self, name: &[u8]) -> Option<gcn::Register> {
        self.asm.register(name).map(|Register(index)| self.named[index as usize])
    }

    fn report(&mut self, Problem { severity, span: Range { start, end }, message, help }: Problem) {
        let error = help.into_iter().fold(Error::new(message).at(Span { start, end }), Error::help);
        match severity {
            Severity::Warning => self.asm.warn(error),
            Severity::Error => drop(self.error.get_or_insert(error)),
        }
    }
}
