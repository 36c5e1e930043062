//! Walks the statements of a body, and resolves the names in their operands.

use std::borrow::Cow;
use std::ops::Range;

use lanesmith_diag::did_you_mean;
use rustc_hash::FxHashMap;

use super::Checker;
use super::fit::{Context, Term, TermKind};
use super::names::{Declared, Named, Names};
use crate::forms::Mnemonic;
use crate::model::{Body, Instruction, Item, Operand, SymbolId};
use crate::problem::{Problem, Span};
use crate::syntax::{self, Atom, Declaration, Header, OperandKind, Statement, Token};
use crate::types::Space;

/// A few bytes of text can declare this many registers in one module, which no real one comes near.
const MOST_RANGED_REGISTERS: usize = 1 << 22;

/// The index of the instruction after each label, and the label's declaration.
pub struct Labels<'a>(FxHashMap<&'a str, (usize, Span)>);

impl Labels<'_> {
    pub fn find(&self, name: Token) -> Result<usize, Problem> {
        self.0.get(name.text).map(|label| label.0).ok_or_else(|| {
            Problem::new(name.span, format!("label `{}` is not defined in this function", name.text))
                .help(did_you_mean(name.text, self.0.keys().take(2000)))
        })
    }
}

struct BodyChecker<'a, 'c> {
    module: &'c mut Checker<'a>,
    id: SymbolId,
    names: Names<'a>,
    labels: Labels<'a>,
    body: Body,
}

impl<'a> Checker<'a> {
    /// Gives the function `id` its body. With `keep_unused`, every register gets words.
    pub(super) fn define(&mut self, id: SymbolId, header: &Header<'a>, syntax: &syntax::Body<'a>, keep_unused: bool) {
        let labels = self.labels(syntax);
        let mut checker = BodyChecker { module: self, id, names: Names::default(), labels, body: Body::default() };
        checker.names.open();
        checker.declare_params(header);
        checker.declare(&syntax.scopes[0], keep_unused);
        for statement in &syntax.statements {
            match statement {
                _ if checker.module.problems.is_full() => break,
                Statement::Open(scope) => {
                    checker.names.open();
                    checker.declare(&syntax.scopes[*scope], false);
                }
                Statement::Close => checker.names.close(),
                Statement::Label(_) => {}
                Statement::Instruction(instruction) => {
                    let checked = checker.instruction(instruction);
                    checker.body.instructions.extend(checked);
                }
            }
        }
        checker.close(syntax);
        let body = Body { registers: checker.names.registers, ..checker.body };
        if let Item::Function(function) = &mut self.symbols[id].item {
            function.body = body;
        }
    }

    fn labels(&mut self, body: &syntax::Body<'a>) -> Labels<'a> {
        let (mut labels, mut instructions) = (FxHashMap::default(), 0);
        for statement in &body.statements {
            match statement {
                Statement::Label(name) => {
                    let (_, first) = *labels.entry(name.text).or_insert((instructions, name.span));
                    if first != name.span {
                        self.problems.push(Problem::repeated(name.text, name.span, first));
                    }
                }
                Statement::Instruction(_) => instructions += 1,
                Statement::Open(_) | Statement::Close => {}
            }
        }
        Labels(labels)
    }
}

impl<'a> BodyChecker<'a, '_> {
    fn declare_name(&mut self, name: Cow<'a, str>, span: Span, declared: Declared) -> Option<()> {
        self.module.problems.keep(self.names.declare(name, span, declared))
    }

    fn declare_params(&mut self, header: &Header<'a>) {
        match header {
            Header::Kernel { params, .. } => {
                for (index, param) in params.iter().enumerate() {
                    self.declare_name(param.name.text.into(), param.name.span, Declared::KernelParam(index));
                }
            }
            Header::Function { params, .. } => {
                for &(shape, name) in params {
                    let word =
                        Some(Names::allocate(&mut self.names.registers, name.map_or("%_", |name| name.text), shape));
                    if let Some(name) = name {
                        self.declare_name(name.text.into(), name.span, Declared::Register { shape, word });
                    }
                }
            }
        }
    }

    /// A declaration is visible throughout its scope, so a scope's are all made when it opens.
    fn declare(&mut self, declarations: &[Declaration<'a>], keep_unused: bool) {
        for declaration in declarations {
            match declaration {
                Declaration::Register { name, shape, range } => {
                    let declared = shape.map_or(Declared::Faulty, |shape| Declared::Register { shape, word: None });
                    for expanded in self.expand(*name, range.clone()) {
                        if self.declare_name(expanded.clone(), name.span, declared).is_none() {
                            break;
                        }
                        if keep_unused {
                            self.names.whole(&expanded);
                        }
                    }
                }
                Declaration::Variable(variable) => self.declare_variable(variable),
            }
        }
    }

    /// The names that one register declaration introduces.
    fn expand(&mut self, name: Token<'a>, range: Option<Range<u32>>) -> Vec<Cow<'a, str>> {
        let Some(range) = range else { return vec![name.text.into()] };
        if self.module.ranged_registers + range.len() > MOST_RANGED_REGISTERS {
            let message = format!("the ranges of a module may declare at most {MOST_RANGED_REGISTERS} registers");
            self.module.problems.push(Problem::new(name.span, message));
            return Vec::new();
        }
        self.module.ranged_registers += range.len();
        range.map(|number| format!("{}{number}", name.text).into()).collect()
    }

    fn declare_variable(&mut self, variable: &syntax::Variable<'a>) {
        if variable.space == Space::Global {
            self.module.complain(variable.name, "is `.global`, so it belongs outside kernels and functions");
        }
        let id = self.module.add_variable(variable);
        self.module.initialise(id, variable);
        self.module.problems.keep(self.names.declare_variable(variable.name, id));
        self.body.variables.push(id);
    }

    fn instruction(&mut self, instruction: &syntax::Instruction<'a>) -> Option<Instruction> {
        let mnemonic = instruction.mnemonic;
        if !self.module.mnemonics.contains_key(mnemonic.text) {
            let readings = self.module.problems.keep(Mnemonic::parse(mnemonic.text, mnemonic.span));
            self.module.mnemonics.extend(readings.map(|readings| (mnemonic.text, readings)));
        }
        let terms: Vec<Term> = instruction.operands.as_ref()?.iter().map(|operand| self.term(operand)).collect();
        let Checker { text, symbols, mnemonics, problems, .. } = &mut *self.module;
        let context = Context { text, symbols, function: self.id, labels: &self.labels, mnemonic };
        match context.fit(mnemonics.get(mnemonic.text)?, &terms) {
            Ok((mnemonic, operands)) => {
                Some(Instruction { mnemonic: mnemonic.clone(), operands, span: instruction.span })
            }
            Err(found) => {
                found.into_iter().for_each(|problem| problems.push(problem));
                None
            }
        }
    }

    fn term(&mut self, operand: &syntax::Operand<'a>) -> Term<'a> {
        let kind = match &operand.kind {
            OperandKind::Plain(atom) => return self.atom(*atom),
            OperandKind::Not(name) => TermKind::Not(Box::new(self.atom(Atom::Register(*name)))),
            OperandKind::Address(base, offset) => {
                TermKind::Address(Box::new((self.atom(*base), offset.map(|offset| self.atom(offset)))))
            }
            OperandKind::Call(target, args) => {
                TermKind::Call(Box::new(self.atom(*target)), args.iter().map(|&arg| self.atom(arg)).collect())
            }
        };
        Term { kind, span: operand.span }
    }

    fn atom(&mut self, atom: Atom<'a>) -> Term<'a> {
        let kind = match atom {
            Atom::Register(name) => self.names.register(name).map(|named| match named {
                Named::Held { held, swizzled } => TermKind::Held { held, swizzled },
                Named::KernelParam(index) => TermKind::KernelParam(index),
                Named::Faulty => TermKind::Faulty,
            }),
            Atom::Symbol(name) => {
                self.names.variable(name).map_or_else(|| self.module.module_symbol(name), Ok).map(TermKind::Symbol)
            }
            Atom::Word(word) => Ok(TermKind::Word(word)),
            Atom::Number(literal) => Ok(TermKind::Number(literal)),
        };
        Term { kind: self.module.problems.keep(kind).unwrap_or(TermKind::Faulty), span: atom.span() }
    }

    /// Makes sure that control cannot run past the end: a kernel or a `void` function returns at its closing brace.
    fn close(&mut self, syntax: &syntax::Body) {
        let written = || {
            syntax.statements.iter().filter_map(|statement| match statement {
                Statement::Instruction(instruction) => Some(instruction.mnemonic.text),
                _ => None,
            })
        };
        let end = written().count();
        let jumps_to_end = |jump: &Instruction| matches!(jump.operands.last(), Some(&Operand::Label(to)) if to == end);
        if matches!(written().next_back(), Some("return" | "goto")) && !self.body.instructions.iter().any(jumps_to_end)
        {
            return;
        }
        let symbol = &self.module.symbols[self.id];
        if symbol.function().is_some_and(|function| function.signature.result.is_some()) {
            let problem =
                Problem::new(syntax.end, format!("`@{}` returns a value, so it must end with `return`", symbol.name));
            self.module.problems.push(problem);
        }
        let mnemonic = Mnemonic::parse("return", syntax.end).expect("the table has `return`").swap_remove(0);
        self.body.instructions.push(Instruction { mnemonic, operands: Vec::new(), span: syntax.end });
    }
}
