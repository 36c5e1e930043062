//! What instructions mean.
//!
//! Each opcode has a function that takes its modifiers and operands from a [`Lifter`], in order, and builds the steps.
//! A wrong operand records an error and yields a stand-in, so these functions read like the formulas that they are.

mod atomic;
mod bits;
mod convert;
mod dpx;
mod exchange;
mod float;
mod flow;
mod fp8;
mod half;
mod integer;
mod legacy;
mod memory;
mod operands;
mod table;
mod tokens;
mod warp;

use std::cell::{Cell, RefCell};
use std::ops::Deref;

use lanesmith_ir::{Builder, Instruction, Reg, Value, Written};
use smallvec::SmallVec;

use crate::error::{Error, Result, Span};
use crate::launch::Scope;
use crate::listing::Line;
use crate::register::{Hidden, Numbering, Register};
use crate::syntax::{Cursor, Kind, Operand, Statement};
use crate::target::{Target, Targets};

/// An instruction in its surroundings.
pub struct Site<'a> {
    pub scope: Scope<'a>,
    pub numbering: Numbering,
    pub section: usize,
    pub line: &'a Line,
    /// The line's place in its section.
    pub index: usize,
    /// The address of the instruction after it.
    pub next: u64,
    /// Whether this is the second step of an instruction that takes two.
    pub resumed: bool,
}

/// What lifting an instruction shows, beyond its steps.
#[derive(Default)]
pub struct Effects {
    /// Each destination, whether it is a pair that holds one number, and its first word.
    writes: SmallVec<[(Register, bool, Value); 2]>,
    remark: Option<String>,
    /// Whether it asks the driver for scratch space in shared memory.
    pub uses_scratch: bool,
    /// Where lanes go on, if not at the next instruction.
    pub next: Option<u64>,
}

impl Effects {
    pub fn describe(&self, instruction: &Instruction) -> impl Iterator<Item = Written> {
        self.writes.iter().map(|&(register, pair, value)| {
            let shown_as = instruction.type_of(value).filter(|shown| (shown.words() == 2) == pair);
            let name = format!("{register}{}", if pair { ".64" } else { "" });
            Written { name, shown_as, remark: self.remark.clone() }
        })
    }
}

/// Parses, checks and lifts one instruction.
pub fn lift(site: &Site, b: &Builder) -> Result<Effects> {
    let subject = site.scope.subject;
    let mut cursor = Cursor::new(subject.source.text(), site.line.span.clone());
    let mut statement = Statement::head(&mut cursor)?;
    let row = table::find(&statement, subject.target)?;
    statement.read_operands(&mut cursor)?;
    let Statement { guard, opcode, modifiers, mnemonic, operands } = statement;
    let mut lifter = Lifter {
        guard: Value::TRUE,
        b,
        site,
        target: subject.target,
        opcode,
        uniform: row.uniform,
        mnemonic,
        modifiers: RefCell::new(modifiers.into_iter().map(|name| (name, Use::Unused)).collect()),
        operands,
        taken: Cell::new(0),
        effects: RefCell::default(),
        error: RefCell::default(),
    };
    lifter.guard = guard.map_or(Value::TRUE, |guard| lifter.predicate_of(guard));
    // A branch may put its guard to a vote of the warp.
    if opcode != "BRA" && !site.resumed {
        b.guard(lifter.guard);
    }
    (row.lift)(&lifter);
    lifter.finish()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use<'a> {
    Unused,
    Used,
    /// It was among the choices that this other modifier settled.
    Rival(&'a str),
}

/// One instruction while it is lifted. It is a [`Builder`] too.
struct Lifter<'a> {
    b: &'a Builder,
    site: &'a Site<'a>,
    target: Target,
    opcode: &'a str,
    /// Whether the instruction works on uniform registers and predicates alone.
    uniform: bool,
    /// The predicate after `@`.
    guard: Value,
    mnemonic: Span,
    modifiers: RefCell<Vec<(&'a str, Use<'a>)>>,
    operands: Vec<Operand<'a>>,
    taken: Cell<usize>,
    effects: RefCell<Effects>,
    /// The first error.
    error: RefCell<Option<Error>>,
}

impl Deref for Lifter<'_> {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        self.b
    }
}

impl<'a> Lifter<'a> {
    fn text(&self, span: &Span) -> &'a str {
        &self.site.scope.subject.source.text()[span.clone()]
    }

    fn report(&self, error: Error) {
        self.error.borrow_mut().get_or_insert(error);
    }

    fn refuse(&self, span: &Span, message: impl Into<String>) {
        self.report(Error::new(span.clone(), message));
    }

    /// Refuses the form of the whole instruction unless `legal`. `why` follows its name.
    fn insist(&self, legal: bool, why: &str) {
        if !legal {
            self.refuse(&self.mnemonic, format!("`{}` {why}", self.text(&self.mnemonic)));
        }
    }

    /// Refuses a form that the target lacks. `what` is a modifier with its dot, or words to follow the opcode.
    fn only_on(&self, targets: Targets, what: &str) {
        if !self.target.is_in(targets) {
            let opcode = self.opcode;
            let what = if what.starts_with('.') { format!("`{opcode}{what}`") } else { format!("`{opcode}` {what}") };
            self.report(table::not_on_target(self.mnemonic.clone(), &what, self.target, targets));
        }
    }

    /// Takes the first modifier that is among `choices`.
    fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Option<T> {
        let mut chosen = None;
        for (name, state) in self.modifiers.borrow_mut().iter_mut().filter(|(_, state)| *state != Use::Used) {
            match (choices.iter().find(|choice| choice.0 == *name), chosen) {
                (Some(&(_, value)), None) => (chosen, *state) = (Some((*name, value)), Use::Used),
                (Some(_), Some((rival, _))) => *state = Use::Rival(rival),
                (None, _) => {}
            }
        }
        chosen.map(|(_, value)| value)
    }

    /// As [`choice`](Self::choice), where the instruction must have one.
    fn required<T: Copy>(&self, choices: &[(&str, T)]) -> T {
        self.choice(choices).unwrap_or_else(|| {
            let names: Vec<_> = choices.iter().map(|choice| format!("`.{}`", choice.0)).collect();
            self.insist(false, &format!("needs {}", names.join(" or ")));
            choices[0].1
        })
    }

    /// Takes a modifier that the instruction must have.
    fn expect(&self, name: &str) {
        self.required(&[(name, ())]);
    }

    fn flag(&self, name: &str) -> bool {
        self.choice(&[(name, ())]).is_some()
    }

    fn flag_on(&self, name: &str, targets: Targets) -> bool {
        let found = self.flag(name);
        if found {
            self.only_on(targets, &format!(".{name}"));
        }
        found
    }

    /// Takes modifiers that have no effect on values.
    fn hints(&self, names: &[&str]) {
        for name in names {
            self.flag(name);
        }
    }

    fn peek(&self, ahead: usize) -> Option<&Operand<'a>> {
        self.operands.get(self.taken.get() + ahead)
    }

    fn has_operand(&self) -> bool {
        self.peek(0).is_some()
    }

    fn at_predicate(&self) -> bool {
        self.peek(0).is_some_and(Operand::is_predicate)
    }

    fn take(&self) -> Operand<'a> {
        let operand = self.peek(0).cloned();
        self.taken.set(self.taken.get() + 1);
        operand.unwrap_or_else(|| {
            let span = self.site.line.span.clone();
            self.refuse(&span, format!("`{}` needs more operands", self.text(&self.mnemonic)));
            Operand::plain(span, Kind::Register(Register::RZ))
        })
    }

    /// An instruction of this section, if it is well formed.
    fn statement_at(&self, index: usize) -> Option<Statement<'a>> {
        let subject = self.site.scope.subject;
        let line = subject.image.sections[self.site.section].lines.get(index)?;
        let mut cursor = Cursor::new(subject.source.text(), line.span.clone());
        let mut statement = Statement::head(&mut cursor).ok()?;
        statement.read_operands(&mut cursor).ok().map(|()| statement)
    }

    fn hidden(&self, state: Hidden) -> Reg {
        self.site.numbering.hidden(state)
    }

    fn finish(self) -> Result<Effects> {
        // An unknown modifier often changes the operands, so it is the better thing to report.
        for &(name, state) in self.modifiers.borrow().iter() {
            let message = match state {
                Use::Used => continue,
                Use::Unused => format!("`.{name}` is not a modifier of `{}`, or is not implemented", self.opcode),
                Use::Rival(rival) => format!("`{}` cannot take both `.{rival}` and `.{name}`", self.opcode),
            };
            return Err(Error::new(self.mnemonic, message));
        }
        if let Some(extra) = self.peek(0) {
            self.refuse(&extra.span, format!("`{}` has too many operands", self.text(&self.mnemonic)));
        }
        self.error.into_inner().map_or(Ok(self.effects.into_inner()), Err)
    }
}
