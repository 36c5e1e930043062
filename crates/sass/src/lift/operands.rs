//! Reading sources and writing destinations.

use std::mem::take;

use lanesmith_ir::{Access, Address, Args, Reg, Space, Value, Wide, args_from};

use super::Lifter;
use crate::error::{Error, Span};
use crate::listing::SectionKind;
use crate::register::{File, Register};
use crate::syntax::{Bracket, Cursor, Kind, Operand, evaluate, integer};
use crate::target::{Field, LEGACY, MODERN};

/// Registers to write, once all sources are read.
#[derive(Clone, Copy)]
pub struct Destination {
    pub register: Register,
    words: usize,
}

impl Destination {
    /// Stands for an optional result that is not asked for.
    pub const NONE: Self = Self { register: Register::PT, words: 1 };

    pub fn is_wanted(self) -> bool {
        self.register.number.is_some()
    }
}

pub fn to_wide(words: &[Value]) -> Wide {
    Wide { lo: words[0], hi: words[1] }
}

pub fn constant_words(bits: u64, words: usize) -> Args {
    args_from(words as u32, |word| Value::Const(bits.unbounded_shr(32 * word) as u32))
}

impl<'a> Lifter<'a> {
    /// Refuses whatever marks the instruction has left on the operand.
    pub fn check_marks(&self, operand: &Operand) {
        let mark = match operand {
            Operand { negated: true, .. } => "negated".to_owned(),
            Operand { absolute: true, .. } => "an absolute value".to_owned(),
            Operand { inverted: true, .. } => "inverted".to_owned(),
            Operand { suffixes, .. } if !suffixes.is_empty() => format!("marked `.{}`", suffixes[0]),
            _ => return,
        };
        self.refuse(&operand.span, format!("this operand of `{}` cannot be {mark}", self.text(&self.mnemonic)));
    }

    pub fn expected(&self, operand: &Operand, what: &str) {
        self.refuse(&operand.span, format!("expected {what}, found `{}`", self.text(&operand.span)));
    }

    /// The engine's register for the first of `words`, or `None` for a constant one.
    pub fn locate(&self, register: Register, words: usize, span: &Span) -> Option<Reg> {
        if register.file.is_uniform() {
            self.only_on(MODERN, "with a uniform register");
        }
        let (number, words) = (register.number?, words as u32);
        let size = if register.file == File::Uniform { self.target.uniform_registers() } else { register.file.size() };
        if number.saturating_add(words) > size {
            let last = Register::new(register.file, size.saturating_sub(1));
            self.refuse(span, format!("the last register of this kind on {} is `{last}`", self.target));
            return None;
        }
        if number % words.min(4) != 0 {
            self.refuse(
                span,
                format!("{} bits start at a register whose number is a multiple of {}", 32 * words, words.min(4)),
            );
        }
        self.site.numbering.locate(register)
    }

    pub fn read_register(&self, register: Register, words: usize, span: &Span) -> Args {
        if self.uniform && !register.file.is_uniform() {
            self.refuse(span, format!("`{}` reads only uniform registers and predicates", self.opcode));
        }
        let constant = if register.file.is_predicate() { Value::TRUE } else { Value::ZERO };
        let first = self.locate(register, words, span);
        args_from(words as u32, |word| first.map_or(constant, |first| self.read(first.offset(word))))
    }

    pub fn destination_in(&self, operand: &Operand, file: File, words: usize) -> Destination {
        self.check_marks(operand);
        let Some(register) = operand.register().filter(|register| register.file == file) else {
            self.expected(operand, &format!("a register such as `{}`", Register::new(file, 0)));
            return Destination { register: Register::RZ, words };
        };
        let located = self.locate(register, words, &operand.span);
        Destination { register: Register { number: located.and(register.number), file }, words }
    }

    pub fn destination_of(&self, operand: &Operand, words: usize) -> Destination {
        self.destination_in(operand, if self.uniform { File::Uniform } else { File::General }, words)
    }

    pub fn destination(&self, words: usize) -> Destination {
        self.destination_of(&self.take(), words)
    }

    pub fn predicate_destination(&self) -> Destination {
        self.destination_in(&self.take(), if self.uniform { File::UniformPredicate } else { File::Predicate }, 1)
    }

    /// Listings leave out a trailing `PT` among the results.
    pub fn optional_predicate_destination(&self) -> Destination {
        if self.at_predicate() { self.predicate_destination() } else { Destination::NONE }
    }

    /// Takes a predicate result whose meaning is not known, which must therefore be unwanted.
    pub fn no_predicate_result(&self) {
        self.insist(
            !self.optional_predicate_destination().is_wanted(),
            "with this predicate result is not implemented",
        );
    }

    pub fn set(&self, destination: Destination, value: impl Into<Value>) {
        self.set_words(destination, &[value.into()]);
    }

    pub fn set_words(&self, destination: Destination, words: &[Value]) {
        debug_assert_eq!(words.len(), destination.words);
        let Register { file, number: Some(first) } = destination.register else { return };
        let pair = words.len() == 2;
        for (number, &word) in (first..).zip(words) {
            let register = Register::new(file, number);
            self.site.numbering.locate(register).into_iter().for_each(|reg| self.write(reg, word));
            if !pair || number == first {
                self.effects.borrow_mut().writes.push((register, pair, word));
            }
        }
    }

    /// The value of a sum of numbers and symbols.
    pub fn evaluate(&self, span: &Span) -> u64 {
        let mut cursor = Cursor::new(self.site.scope.subject.source.text(), span.clone());
        let value = evaluate(&mut cursor, Some(&self.site.scope));
        value.and_then(|value| cursor.expect_end().map(|()| value)).map_err(|error| self.report(error)).unwrap_or(0)
    }

    /// The bits of an operand that has no marks left.
    pub fn words_of(&self, operand: &Operand, words: usize) -> Args {
        self.check_marks(operand);
        let span = &operand.span;
        match &operand.kind {
            Kind::Register(register @ Register { file: File::General | File::Uniform, .. }) => {
                self.read_register(*register, words, span)
            }
            Kind::Number(text) => {
                let bits = 32 * words.min(2) as u32;
                let value = integer(text).filter(|value| (-(1 << (bits - 1))..1 << bits).contains(value));
                if value.is_none() {
                    self.expected(operand, &format!("a {bits}-bit integer"));
                }
                constant_words(value.unwrap_or(0) as u64, words)
            }
            Kind::Symbolic => constant_words(self.evaluate(span), words),
            Kind::Constant(bank, index) => self.load_constant(bank, index, 4 * words as u8, span),
            Kind::Register(_) | Kind::Memory(_) => {
                self.expected(operand, "a register, a number or a constant");
                constant_words(0, words)
            }
        }
    }

    pub fn word_of(&self, operand: &Operand) -> Value {
        self.words_of(operand, 1)[0]
    }

    pub fn words(&self, words: usize) -> Args {
        self.words_of(&self.take(), words)
    }

    pub fn word(&self) -> Value {
        self.words(1)[0]
    }

    /// A source that may be written `~a`.
    pub fn invertible_word(&self) -> Value {
        let mut operand = self.take();
        let inverted = take(&mut operand.inverted);
        self.not_if(inverted, self.word_of(&operand))
    }

    pub fn not_if(&self, inverted: bool, value: Value) -> Value {
        match value {
            _ if !inverted => value,
            Value::Const(word) => Value::Const(!word),
            Value::Result(_) => self.not(value),
        }
    }

    /// A number in the instruction itself, up to `most`.
    pub fn immediate(&self, most: u32) -> u32 {
        let operand = self.take();
        self.word_of(&operand).constant().filter(|&value| value <= most).unwrap_or_else(|| {
            self.expected(&operand, &format!("a number up to {most:#x}"));
            0
        })
    }

    pub fn predicate_of(&self, mut operand: Operand) -> Value {
        let inverted = take(&mut operand.inverted);
        self.check_marks(&operand);
        let register = operand.register().filter(|_| operand.is_predicate()).unwrap_or_else(|| {
            self.expected(&operand, "a predicate");
            Register::PT
        });
        self.not_if(inverted, self.read_register(register, 1, &operand.span)[0])
    }

    pub fn predicate(&self) -> Value {
        self.predicate_of(self.take())
    }

    /// Builds only the side that a constant `condition` picks.
    pub fn either(&self, condition: Value, build: impl Fn(bool) -> Value) -> Value {
        match condition.constant() {
            Some(word) => build(word != 0),
            None => self.select(condition, build(true), build(false)),
        }
    }

    /// The immediate part of an address.
    pub fn offset(&self, bracket: &Bracket) -> i32 {
        bracket.offset.as_ref().map_or(0, |span| {
            i32::try_from(self.evaluate(span) as i64)
                .map_err(|_| self.refuse(span, "this offset is too large"))
                .unwrap_or(0)
        })
    }

    /// The bank that holds the symbol which `index` starts with.
    fn bank_of_symbol(&self, index: &Bracket, span: &Span) -> u64 {
        let sum = index.offset.as_ref().map_or("", |offset| self.text(offset)).trim_start_matches(['`', '(']);
        let (name, image) = (sum.split([' ', '+', '-', ')']).next().unwrap_or_default(), self.site.scope.subject.image);
        if let Some(SectionKind::Constant(number)) = image.find(name, None).map(|found| image.sections[found.0].kind) {
            return number.into();
        }
        self.refuse(span, "a constant needs a bank and an offset, as in `c[0x0][0x210]`");
        0
    }

    /// `bytes` bytes of a constant bank, extended with zeros.
    pub fn load_constant(&self, bank: &Option<Span>, index: &Bracket, bytes: u8, span: &Span) -> Args {
        let number = bank.as_ref().map_or_else(|| self.bank_of_symbol(index, span), |bank| self.evaluate(bank));
        let environment = self.site.scope.environment;
        let words = usize::from(bytes).div_ceil(4);
        let Some(bank) = u32::try_from(number).ok().and_then(|number| environment.bank(number)) else {
            let error = Error::new(span.clone(), format!("this file does not hold constant bank {number}"));
            let help = "this listing has only code: run the cubin, or the whole output of `nvdisasm`";
            self.report(if self.site.scope.subject.image.has_attributes() { error } else { error.help(help) });
            return constant_words(0, words);
        };
        if index.general.is_some_and(|(_, suffix)| !suffix.is_empty()) {
            self.refuse(span, "the index of a constant takes no suffix");
        }
        let registers = index.general.map(|general| general.0).into_iter().chain(index.uniform);
        let indexes = registers.filter(|it| it.number.is_some()).map(|it| self.read_register(it, 1, span)[0]);
        let offset = self.offset(index) as u32;
        let align = bytes.min(4);
        let is_scratch = bank.number == 0 && self.target.abi().fields.contains(&(offset, Field::ScratchOffset));
        self.effects.borrow_mut().uses_scratch |= is_scratch;
        if let Some(why) = self.target.abi().refusal(offset).filter(|_| bank.number == 0) {
            self.refuse(span, why);
        }
        if let Some(index) = indexes.reduce(|a, b| self.add(a, b)) {
            let base = Wide { lo: self.add(index, offset), ..bank.address.into() };
            if bank.number == 0 {
                let is_param = self.not(self.below(base.lo, self.site.scope.subject.params_start()));
                let known = if environment.has_field(offset) { self.or(is_param, self.eq(index, 0)) } else { is_param };
                self.require(known, "the kernel reads a value of the driver's that is not implemented");
            }
            return self.load(Access::new(Space::Global, bytes, align), Address::from(base));
        }
        if !offset.is_multiple_of(align.into()) {
            self.refuse(span, format!("this constant is not aligned to {align} bytes"));
        }
        let word = |word| environment.constant(bank, offset.saturating_add(4 * word), align.into());
        (0..words as u32).map(|at| Value::Const(word(at).map_err(|why| self.refuse(span, why)).unwrap_or(0))).collect()
    }

    pub fn is_legacy(&self) -> bool {
        self.target.is_in(LEGACY)
    }
}

impl From<Register> for Destination {
    fn from(register: Register) -> Self {
        Self { register, words: 1 }
    }
}
