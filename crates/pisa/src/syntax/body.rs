//! The statements of a function or a kernel.

use lanesmith_diag::did_you_mean;

use super::parser::{Parsed, Parser};
use super::token::Kind;
use super::{Atom, Body, Declaration, Instruction, Operand, OperandKind, Statement};
use crate::model::Linkage;
use crate::problem::{Problem, Problems, Span};
use crate::types::Shape;

/// Looking a name up takes a step for each open scope, so their number is bounded.
const DEEPEST_SCOPE: usize = 4096;

/// A body with no braces around it, in which a label may share its line.
pub fn parse_statements<'a>(text: &'a str, problems: &mut Problems) -> Body<'a> {
    Parser::new(text, problems).body(false)
}

/// A scope that has not closed yet.
struct Open {
    index: usize,
    brace: Span,
}

impl<'a> Parser<'a, '_> {
    /// A body, from after its opening brace.
    pub(super) fn braced_body(&mut self) -> Body<'a> {
        self.body(true)
    }

    fn body(&mut self, braced: bool) -> Body<'a> {
        let mut body = Body { scopes: vec![Vec::new()], ..Body::default() };
        let mut open = vec![Open { index: 0, brace: self.last }];
        while let Some(scope) = open.last().map(|open| open.index) {
            if self.is_done() || (braced && matches!(self.next.text, ".kernel" | ".function")) {
                let unclosed = open[usize::from(!braced)..].last();
                unclosed.inspect(|open| self.problems.push(Problem::new(open.brace, "this `{` is never closed")));
                break;
            }
            if self.eat("{") {
                if open.len() > DEEPEST_SCOPE {
                    self.skip_deep_scope();
                    continue;
                }
                open.push(Open { index: body.scopes.len(), brace: self.last });
                body.statements.push(Statement::Open(body.scopes.len()));
                body.scopes.push(Vec::new());
            } else if (braced || open.len() > 1) && self.eat("}") {
                open.pop();
                body.statements.extend((!open.is_empty()).then_some(Statement::Close));
            } else if let Err(problem) = self.statement(&mut body, scope, braced) {
                self.problems.push(problem);
                self.skip_statement();
            }
        }
        Body { end: self.last, ..body }
    }

    fn skip_deep_scope(&mut self) {
        self.problems.push(Problem::new(self.last, format!("scopes are nested more than {DEEPEST_SCOPE} deep")));
        let mut depth = 1_usize;
        while depth > 0 && !self.is_done() {
            let mark = self.advance().text;
            depth = depth + usize::from(mark == "{") - usize::from(mark == "}");
        }
    }

    /// Skips what is left of a malformed statement.
    fn skip_statement(&mut self) {
        let starts_statement = |parser: &Self| parser.next.starts_line && parser.next.kind == Kind::Word;
        while !self.is_done() && !matches!(self.next.text, "{" | "}") && !starts_statement(self) && !self.eat(";") {
            self.advance();
        }
    }

    /// Takes at least one token.
    fn statement(&mut self, body: &mut Body<'a>, scope: usize, in_module: bool) -> Parsed<()> {
        if self.next.kind != Kind::Word {
            let problem = self.expected("an instruction, a declaration or a label");
            self.advance();
            return Err(problem);
        }
        if self.after_next().text == ":" {
            let label = self.advance();
            self.advance();
            if in_module && !(label.starts_line && self.next.starts_line) {
                self.problems
                    .push(Problem::new(label.span, format!("label `{}` must be alone on its line", label.text)));
            }
            body.statements.push(Statement::Label(label));
        } else if self.next.text.starts_with('.') {
            self.declaration(&mut body.scopes[scope])?;
        } else {
            let mnemonic = self.advance();
            let operands = self.operands();
            let operands = self.problems.keep(operands);
            if operands.is_none() {
                self.skip_statement();
            }
            let span = mnemonic.span.to(self.last);
            body.statements.push(Statement::Instruction(Instruction { mnemonic, operands, span }));
        }
        Ok(())
    }

    fn declaration(&mut self, scope: &mut Vec<Declaration<'a>>) -> Parsed<()> {
        if let Some(space) = self.variable_space() {
            scope.push(Declaration::Variable(self.variable(space, Linkage::Internal)?));
            return Ok(());
        }
        let directive = self.advance();
        let shape = match directive.text {
            ".pred" => Some(Shape::PREDICATE),
            ".reg" => {
                let shape = self.shape();
                self.problems.keep(shape)
            }
            other => {
                let problem = Problem::new(directive.span, format!("`{other}` declares nothing inside a function"));
                return Err(problem.help(did_you_mean(other, [".reg", ".pred", ".private", ".shared", ".const"])));
            }
        };
        loop {
            let name = self.take(Kind::Register, "a name that starts with `%`")?;
            let range = (self.next.text == "<").then(|| self.range()).transpose()?;
            scope.push(Declaration::Register { name, shape, range });
            if !self.eat(",") {
                return self.semicolon("`,` or `;`");
            }
        }
    }

    fn range(&mut self) -> Parsed<std::ops::Range<u32>> {
        let open = self.next.span;
        let range = self.between(["<", "~"], Self::size)?..self.size()?;
        self.expect(">")?;
        if range.is_empty() {
            return Err(Problem::new(open.to(self.last), "this range is empty: it stops before its second number"));
        }
        Ok(range)
    }

    fn operands(&mut self) -> Parsed<Vec<Operand<'a>>> {
        let mut operands = Vec::new();
        if !matches!(self.next.text, ";" | "}") && self.next.kind != Kind::End {
            operands.push(self.operand()?);
            while self.eat(",") {
                operands.push(self.operand()?);
            }
        }
        self.semicolon("`,` or `;`")?;
        Ok(operands)
    }

    fn operand(&mut self) -> Parsed<Operand<'a>> {
        let start = self.next.span;
        let kind = if self.eat("!") {
            OperandKind::Not(self.take(Kind::Register, "a predicate")?)
        } else if self.eat("[") {
            let base = self.atom()?;
            let offset = (self.eat("+") || self.next.text == "-").then(|| self.atom()).transpose()?;
            self.expect("]")?;
            OperandKind::Address(base, offset)
        } else {
            let atom = self.atom()?;
            if self.eat("(") { OperandKind::Call(atom, self.list(")", Self::atom)?) } else { OperandKind::Plain(atom) }
        };
        Ok(Operand { kind, span: start.to(self.last) })
    }

    fn atom(&mut self) -> Parsed<Atom<'a>> {
        match (self.next.kind, self.next.text) {
            (Kind::Register, _) => Ok(Atom::Register(self.advance())),
            (Kind::Symbol, _) => Ok(Atom::Symbol(self.advance())),
            (Kind::Word, _) => Ok(Atom::Word(self.advance())),
            (Kind::Number, _) | (_, "-") => self.literal().map(Atom::Number),
            _ => Err(self.expected("an operand")),
        }
    }
}
