//! Expressions that wait for symbols, and what happens when the last one arrives.
//!
//! A missing operand is on the waiting list of an undefined symbol, or of another pending expression. Assigning a
//! pending expression to a symbol moves the symbol's list to the expression, so a later assignment cannot change
//! what earlier uses mean.

use std::num::NonZeroU32;
use std::ops::Range;

use super::eval::{Evaluator, Fault};
use super::{Deferred, Expr, Op};
use crate::error::{Location, quote};
use crate::scopes::GLOBAL;
use crate::symbols::{State, SymbolId};
use crate::{Assembler, Error, Field, Fixup, Half, Labels, Relocation, Result, Site, Span, Target, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PendingId(u32);

/// The head of a list in `Pending::waiters`, counted from 1.
#[derive(Clone, Copy, Default)]
pub(crate) struct Waiters(Option<NonZeroU32>);

/// An operand that is missing.
#[derive(Clone, Copy)]
struct Waiter {
    expression: PendingId,
    op: u32,
    next: Waiters,
}

/// Where the value of an expression goes.
#[derive(Clone, Copy)]
enum Sink {
    /// Only to the expressions that wait for it.
    Nowhere,
    Symbol(SymbolId),
    Bytes(Fixup),
}

struct Expression {
    ops: Range<u32>,
    missing: u32,
    waiters: Waiters,
    sink: Sink,
    site: Site,
}

/// A fix-up whose value has arrived.
pub(crate) enum Ready {
    Value(Fixup, Value),
    Relocation(Relocation),
}

#[derive(Default)]
pub(crate) struct Pending {
    expressions: Vec<Expression>,
    ops: Vec<Op>,
    waiters: Vec<Waiter>,
    /// Expressions whose last operand has arrived.
    complete: Vec<PendingId>,
    /// Complete expressions that need the addresses of linked sections.
    after_layout: Vec<PendingId>,
    laid_out: bool,
    evaluator: Evaluator,
    /// For the assembler to apply when the statement ends.
    pub ready: Vec<(Ready, Site)>,
}

impl Pending {
    fn get(&mut self, id: PendingId) -> &mut Expression {
        &mut self.expressions[id.0 as usize]
    }

    fn list(&self, head: Waiters) -> impl Iterator<Item = Waiter> {
        let first = |head: Waiters| head.0.map(|number| self.waiters[number.get() as usize - 1]);
        std::iter::successors(first(head), move |waiter| first(waiter.next))
    }

    /// Gives every waiter of a list its operand, or hands it on to the expression that `operand` is.
    fn answer(&mut self, mut list: Waiters, operand: Op) {
        while let Some(number) = list.0 {
            let index = number.get() as usize - 1;
            let waiter = self.waiters[index];
            self.ops[waiter.op as usize] = operand;
            if let Op::Pending(source) = operand {
                self.waiters[index].next = std::mem::replace(&mut self.get(source).waiters, list);
            } else {
                let expression = self.get(waiter.expression);
                expression.missing -= 1;
                if expression.missing == 0 {
                    self.complete.push(waiter.expression);
                }
            }
            list = waiter.next;
        }
    }
}

fn is_missing(op: &Op) -> bool {
    matches!(op, Op::Symbol(_) | Op::Pending(_))
}

impl Assembler {
    /// Stores the value of `expression` in `fixup` once it has one.
    pub fn defer(&mut self, expression: Deferred, fixup: Fixup) {
        self.start_waiting(expression.0, Sink::Bytes(fixup));
        self.propagate();
    }

    /// Gives a symbol a value.
    #[inline]
    pub(crate) fn set(&mut self, id: SymbolId, value: Value) {
        self.symbols[id].state = State::Known(value.number, value.section);
        if self.symbols[id].waiters.0.is_some() {
            self.answer_waiters(id, self.operand(value.number, value.section));
        }
    }

    /// Gives a symbol the value that `expression` will have.
    pub(crate) fn set_later(&mut self, id: SymbolId, Deferred(expression): Deferred) {
        self.start_waiting(expression, Sink::Symbol(id));
        self.symbols[id].state = State::Pending(expression);
        self.answer_waiters(id, Op::Pending(expression));
    }

    pub(super) fn answer_waiters(&mut self, id: SymbolId, operand: Op) {
        let waiters = std::mem::take(&mut self.symbols[id].waiters);
        self.pending.answer(waiters, operand);
        self.propagate();
    }

    /// The first expression that waits for an undefined symbol.
    pub(crate) fn first_use(&self, id: SymbolId) -> Option<Site> {
        let waiter = self.pending.list(self.symbols[id].waiters).last()?;
        Some(self.pending.expressions[waiter.expression.0 as usize].site)
    }

    /// Evaluates the expression that was read last, or keeps it for later.
    pub(super) fn evaluate_or_keep(&mut self, span: Span) -> Result<Expr> {
        let ops = std::mem::take(&mut self.scratch.ops);
        let result = match self.try_evaluate(&ops, Location::Span(span)) {
            Ok(Some(value)) if self.section(value.section).labels != Labels::Relocated => Ok(Expr::Known(value)),
            Ok(_) => {
                let site = self.site(span);
                self.keep(&ops, site).map(|id| Expr::Deferred(Deferred(id)))
            }
            Err(fault) => Err(Error::from(fault).at(span)),
        };
        self.scratch.ops = ops;
        result
    }

    /// Evaluates the expression that was read last, in which nothing is missing.
    pub(super) fn evaluate_now(&mut self, span: Span) -> Result<Value> {
        let ops = std::mem::take(&mut self.scratch.ops);
        let result = self.evaluate(&ops, Location::Span(span));
        self.scratch.ops = ops;
        result.map_err(|fault| Error::from(fault).at(span))
    }

    /// One operand that stands for all of `ops`.
    pub(super) fn reduce_to_operand(&mut self, ops: &[Op]) -> Result<Op> {
        if let Some(value) = self.try_evaluate(ops, Location::Statement)? {
            return Ok(Op::Known(value.number, value.section));
        }
        let site = self.statement_site();
        let id = self.keep(ops, site)?;
        self.start_waiting(id, Sink::Nowhere);
        self.propagate();
        Ok(Op::Pending(id))
    }

    /// The value, or `None` if it may have one later or become a relocation.
    fn try_evaluate(&mut self, ops: &[Op], at: Location) -> std::result::Result<Option<Value>, Fault> {
        if ops.iter().any(is_missing) {
            return Ok(None);
        }
        match self.evaluate(ops, at) {
            Err(Fault::Relative) if self.mentions(ops, Labels::Linked) || self.mentions(ops, Labels::Relocated) => {
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    pub(super) fn evaluate(&mut self, ops: &[Op], at: Location) -> std::result::Result<Value, Fault> {
        let evaluator = &mut self.pending.evaluator;
        let result = match evaluator.evaluate(ops) {
            Err(Fault::Relative) if self.pending.laid_out => evaluator.evaluate_linked(ops, &self.sections),
            result => result,
        };
        if std::mem::take(&mut evaluator.overshifted) {
            self.warn(Error::new("a shift count is outside 0 to 63").or_at(at));
        }
        result
    }

    fn mentions(&self, ops: &[Op], labels: Labels) -> bool {
        ops.iter().any(|op| matches!(op, &Op::Known(_, section) if self.section(section).labels == labels))
    }

    fn keep(&mut self, ops: &[Op], site: Site) -> Result<PendingId> {
        // Memory for expressions is bounded by the budget of steps.
        self.spend_steps(6 + 2 * ops.len() as u64)?;
        let pending = &mut self.pending;
        let end = u32::try_from(pending.ops.len() + ops.len());
        let end = end.map_err(|_| Error::new("there are too many forward references").fatal())?;
        let range = pending.ops.len() as u32..end;
        pending.ops.extend_from_slice(ops);
        let (waiters, sink) = (Waiters::default(), Sink::Nowhere);
        pending.expressions.push(Expression { ops: range, missing: 0, waiters, sink, site });
        Ok(PendingId(pending.expressions.len() as u32 - 1))
    }

    fn start_waiting(&mut self, id: PendingId, sink: Sink) {
        let pending = &mut self.pending;
        let mut missing = 0;
        for op in pending.get(id).ops.clone() {
            let number = Waiters(NonZeroU32::new(pending.waiters.len() as u32 + 1));
            let list = match pending.ops[op as usize] {
                Op::Symbol(symbol) => &mut self.symbols[symbol].waiters,
                Op::Pending(source) => &mut pending.get(source).waiters,
                _ => continue,
            };
            let next = std::mem::replace(list, number);
            pending.waiters.push(Waiter { expression: id, op, next });
            missing += 1;
        }
        (pending.get(id).missing, pending.get(id).sink) = (missing, sink);
        if missing == 0 {
            pending.complete.push(id);
        }
    }

    /// Evaluates the complete expressions, and then those that they complete.
    fn propagate(&mut self) {
        while let Some(id) = self.pending.complete.pop() {
            let Range { start, end } = self.pending.get(id).ops;
            let ops = std::mem::take(&mut self.pending.ops);
            let value = self.conclude(id, &ops[start as usize..end as usize]);
            self.pending.ops = ops;
            if let Some(Value { number, section }) = value {
                let waiters = std::mem::take(&mut self.pending.get(id).waiters);
                self.pending.answer(waiters, self.operand(number, section));
            }
        }
    }

    /// Sends the value of a complete expression to its sink, and returns it.
    fn conclude(&mut self, id: PendingId, ops: &[Op]) -> Option<Value> {
        let Expression { sink, site, .. } = *self.pending.get(id);
        let result = self.evaluate(ops, Location::Site(site));
        if let Sink::Bytes(Fixup { section, offset, field: Field::Integer(4) }) = sink
            && let Some((half, address)) = match result {
                Ok(value) => Some((Half::Low, value)),
                Err(_) => self.pending.evaluator.half_of_address(ops),
            }
            && self.section(address.section).labels == Labels::Relocated
        {
            self.pending.ready.push((Ready::Relocation(Relocation { section, offset, half, address }), site));
            return None;
        }
        match (result, sink) {
            (Ok(value), Sink::Bytes(fixup)) => self.pending.ready.push((Ready::Value(fixup, value), site)),
            (Ok(value), Sink::Symbol(symbol)) if self.symbols[symbol].state == State::Pending(id) => {
                self.symbols[symbol].state = State::Known(value.number, value.section);
            }
            (Ok(_), _) => {}
            (Err(Fault::Relative), _) if !self.pending.laid_out && self.mentions(ops, Labels::Linked) => {
                self.pending.after_layout.push(id);
            }
            (Err(fault), _) => self.error(Error::from(fault).at_site(site)),
        }
        result.ok()
    }

    /// Evaluates what was waiting for the addresses of sections.
    pub(crate) fn resolve_after_layout(&mut self) {
        self.pending.laid_out = true;
        self.pending.complete = std::mem::take(&mut self.pending.after_layout);
        self.propagate();
    }

    /// Reports the symbols that were used and never defined.
    pub(crate) fn report_undefined(&mut self, target: &dyn Target) {
        for id in self.symbols.ids() {
            let Some(site) = self.first_use(id).filter(|_| !self.stopped) else { continue };
            let name = self.symbols.name(id);
            let mut error = target
                .explain_undefined(name)
                .into_iter()
                .fold(self.symbols.undefined(name), Error::help)
                .at_site(site);
            let outer = self.global_symbol(&String::from_utf8_lossy(name)).filter(|symbol| symbol.value.is_some());
            if self.symbols.scope(id) != GLOBAL && outer.is_some() {
                let path = quote(&[b"::", name].concat());
                error = error.help(format!("a name first used inside a scope belongs to it; the global one is {path}"));
            }
            self.error(error);
            self.flush(None);
        }
    }

    /// With every symbol defined and no other fault, an expression that still waits is part of a cycle, or uses one.
    pub(crate) fn report_cycle(&mut self) {
        let expressions = (0..self.pending.expressions.len() as u32).map(PendingId).zip(&self.pending.expressions);
        let mut stuck = expressions.rev().filter(|(_, expression)| expression.missing > 0);
        let error = stuck.find_map(|(id, &Expression { sink, site, .. })| match sink {
            Sink::Symbol(symbol) if self.symbols[symbol].state == State::Pending(id) => {
                Some((quote(self.symbols.name(symbol)), site))
            }
            Sink::Bytes(_) => Some(("this value".to_owned(), site)),
            _ => None,
        });
        let Some((subject, site)) = error else { return };
        let error = Error::new(format!("{subject} depends on a circular definition")).at_site(site);
        self.error(error);
    }
}
