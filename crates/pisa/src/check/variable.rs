//! Memory variables and their initialisers.

use lanesmith_diag::did_you_mean;

use super::Checker;
use crate::model::{Datum, Item, Linkage, SymbolId, Variable};
use crate::problem::{Problem, count};
use crate::syntax::{self, Element, Token};
use crate::types::Space;

impl<'a> Checker<'a> {
    /// Adds a variable with no contents yet.
    pub(super) fn add_variable(&mut self, variable: &syntax::Variable<'a>) -> SymbolId {
        let syntax::Variable { name, linkage, space, align, .. } = *variable;
        let bytes = variable_size(variable).unwrap_or_else(|predicate| {
            self.complain(name, &predicate);
            variable.bytes.unwrap_or(0)
        });
        let item = Item::Variable(Variable { space, bytes, align, contents: Vec::new() });
        self.add_symbol(name.symbol_name(), name.span, linkage, item)
    }

    pub(super) fn initialise(&mut self, id: SymbolId, variable: &syntax::Variable<'a>) {
        let (mut contents, mut at) = (Vec::new(), 0);
        for element in variable.initialiser.iter().flatten() {
            match *element {
                Element::Zeros(_) => {}
                Element::Integer(bytes, value) => contents.push(Datum { at, bytes, value, symbol: None }),
                Element::Address(name, value) => {
                    let symbol = self.addressable(name);
                    contents.push(Datum { at, bytes: 8, value, symbol: self.problems.keep(symbol) });
                }
            }
            at += element_size(element);
        }
        if let Item::Variable(variable) = &mut self.symbols[id].item {
            variable.contents = contents;
        }
    }

    /// A symbol whose address an initialiser may hold.
    fn addressable(&self, name: Token) -> Result<SymbolId, Problem> {
        let id = self.module_symbol(name)?;
        match self.symbols[id].kernel() {
            Some(_) => Err(Problem::new(name.span, format!("`{}` is a kernel, which has no address", name.text))),
            None => Ok(id),
        }
    }

    pub(super) fn module_symbol(&self, name: Token) -> Result<SymbolId, Problem> {
        self.module_scope.get(name.symbol_name()).copied().ok_or_else(|| {
            let known = self.module_scope.keys().map(|known| format!("@{known}"));
            Problem::new(name.span, format!("`{}` is not declared", name.text)).help(did_you_mean(name.text, known))
        })
    }
}

fn element_size(element: &Element) -> usize {
    match *element {
        Element::Zeros(bytes) => bytes as usize,
        Element::Integer(bytes, _) => bytes,
        Element::Address(..) => 8,
    }
}

/// The size of a variable, or what is wrong with its declaration.
fn variable_size(variable: &syntax::Variable) -> Result<u32, String> {
    let is_import = matches!(variable.linkage, Linkage::Import(_));
    let Some(initialiser) = &variable.initialiser else {
        if variable.space == Space::Const && !is_import {
            return Err("is `.const`, so it needs an initialiser".to_owned());
        }
        return variable.bytes.ok_or_else(|| "needs a size in bytes, such as `[4]`".to_owned());
    };
    if is_import {
        return Err("is imported, so it cannot have an initialiser".to_owned());
    }
    if matches!(variable.space, Space::Shared | Space::Private) {
        return Err(format!("is `.{}`, so it cannot have an initialiser", variable.space.name()));
    }
    let filled: u64 = initialiser.iter().map(|element| element_size(element) as u64).sum();
    match variable.bytes {
        Some(bytes) if u64::from(bytes) != filled => {
            Err(format!("has {}, but its initialiser has {filled}", count(bytes, "byte")))
        }
        _ => filled.try_into().map_err(|_| format!("has {filled} bytes, and a variable must be smaller than 4 GiB")),
    }
}
