//! Validation: resolves names, and fits each instruction to one of its forms.

mod body;
mod fit;
mod names;
mod variable;

use lanesmith_diag::{Diagnostic, Source};
use rustc_hash::FxHashMap;

use crate::forms::Mnemonic;
use crate::model::{Function, Image, Item, Kernel, KernelParam, Linkage, Signature, Symbol, SymbolId};
use crate::problem::{Problem, Problems, Span};
use crate::syntax::{self, Header, Token};
use crate::types::Space;

/// Validates each module on its own.
pub fn modules(sources: Vec<Source>) -> Result<Image, Vec<Diagnostic>> {
    image(sources, |checker| {
        let items = syntax::parse_module(checker.text, &mut checker.problems);
        // A name may be used before its definition, so all are declared first.
        let ids: Vec<SymbolId> = items.iter().map(|item| checker.declare_item(item)).collect();
        for (item, id) in items.iter().zip(ids) {
            match item {
                syntax::Item::Variable(variable) => checker.initialise(id, variable),
                syntax::Item::Function(syntax::Function { header, body: Some(body), .. }) => {
                    checker.define(id, header, body, false);
                }
                syntax::Item::Function(_) => {}
            }
        }
    })
}

/// Validates bare statements, as the body of a kernel that is the image's first symbol.
pub fn statements(source: Source) -> Result<Image, Vec<Diagnostic>> {
    image(vec![source], |checker| {
        let body = syntax::parse_statements(checker.text, &mut checker.problems);
        let header = Header::Kernel { params: Vec::new(), required_block: None };
        let id = checker.add_symbol("", Span::default(), Linkage::Internal, Item::Function(outline(&header)));
        checker.define(id, &header, &body, true);
    })
}

fn image(sources: Vec<Source>, check: impl Fn(&mut Checker)) -> Result<Image, Vec<Diagnostic>> {
    let (mut symbols, mut errors) = (Vec::new(), Vec::new());
    for (index, source) in sources.iter().enumerate() {
        let mut checker = Checker { text: source.text(), source: index, symbols, ..Checker::default() };
        check(&mut checker);
        errors.extend(checker.problems.into_diagnostics(source));
        symbols = checker.symbols;
    }
    if errors.is_empty() { Ok(Image { sources, symbols }) } else { Err(errors) }
}

/// The state of one module's validation.
#[derive(Default)]
struct Checker<'a> {
    text: &'a str,
    source: usize,
    /// Those of earlier modules too.
    symbols: Vec<Symbol>,
    module_scope: FxHashMap<&'a str, SymbolId>,
    /// The readings of each mnemonic that has been met.
    mnemonics: FxHashMap<&'a str, Vec<Mnemonic>>,
    /// How many registers its ranges have declared.
    ranged_registers: usize,
    problems: Problems,
}

impl<'a> Checker<'a> {
    fn add_symbol(&mut self, name: &str, span: Span, linkage: Linkage, item: Item) -> SymbolId {
        self.symbols.push(Symbol { name: name.to_owned(), source: self.source, span, linkage, item });
        self.symbols.len() - 1
    }

    fn complain(&mut self, name: Token, predicate: &str) {
        self.problems.push(Problem::new(name.span, format!("`{}` {predicate}", name.text)));
    }

    fn declare_item(&mut self, item: &syntax::Item<'a>) -> SymbolId {
        let (name, id) = match item {
            syntax::Item::Variable(variable) => {
                if matches!(variable.space, Space::Shared | Space::Private) {
                    let space = variable.space.name();
                    self.complain(variable.name, &format!("is `.{space}`, so it belongs inside a kernel or function"));
                }
                (variable.name, self.add_variable(variable))
            }
            syntax::Item::Function(function) => (function.name, self.add_function(function)),
        };
        let first = *self.module_scope.entry(name.symbol_name()).or_insert(id);
        if first != id {
            self.problems.push(Problem::repeated(name.text, name.span, self.symbols[first].span));
        }
        id
    }

    fn add_function(&mut self, function: &syntax::Function<'a>) -> SymbolId {
        let syntax::Function { name, linkage, ref header, ref body } = *function;
        match (linkage, header, body) {
            (Linkage::Import(_), Header::Kernel { .. }, _) => {
                self.complain(name, "is a kernel, so it cannot be imported")
            }
            (Linkage::Import(_), _, Some(_)) => self.complain(name, "is imported, so it cannot have a body"),
            (Linkage::Internal | Linkage::Export, _, None) => self.complain(name, "has no body, and is not imported"),
            _ => {}
        }
        self.add_symbol(name.symbol_name(), name.span, linkage, Item::Function(outline(header)))
    }
}

/// A function with no body yet.
fn outline(header: &Header) -> Function {
    match *header {
        Header::Kernel { ref params, required_block } => {
            let params = params.iter().map(|&syntax::KernelParam { name, bytes, points_to, pointee_align }| {
                KernelParam { name: name.text[1..].to_owned(), bytes, points_to, pointee_align }
            });
            Function { kernel: Some(Kernel { params: params.collect(), required_block }), ..Function::default() }
        }
        Header::Function { ref params, result } => {
            let signature = Signature { result, params: params.iter().map(|param| param.0).collect() };
            Function { signature, ..Function::default() }
        }
    }
}
