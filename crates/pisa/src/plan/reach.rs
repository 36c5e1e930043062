//! The part of an image that one kernel needs.

use lanesmith_diag::Diagnostic;
use rustc_hash::FxHashSet;

use crate::model::{Base, Image, Item, Linkage, SymbolId};

#[derive(Debug, Default)]
pub struct Reach {
    /// The kernel is the first.
    pub functions: Vec<SymbolId>,
    pub variables: Vec<SymbolId>,
    /// The symbols whose addresses are taken, so that an indirect call may reach the functions among them.
    pub addressed: FxHashSet<SymbolId>,
    unresolved: Vec<SymbolId>,
}

impl Reach {
    pub fn new(image: &Image, kernel: SymbolId) -> Self {
        let mut reach = Self::default();
        let (mut seen, mut pending) = (FxHashSet::default(), vec![kernel]);
        while let Some(id) = pending.pop().map(|id| image.definition(id)) {
            if !seen.insert(id) {
                continue;
            }
            let addressed: Vec<SymbolId> = match &image.symbols[id].item {
                _ if image.symbols[id].linkage == Linkage::Import(None) => {
                    reach.unresolved.push(id);
                    continue;
                }
                Item::Variable(variable) => {
                    reach.variables.push(id);
                    variable.contents.iter().filter_map(|datum| datum.symbol).collect()
                }
                Item::Function(function) => {
                    reach.functions.push(id);
                    let calls = function.body.instructions.iter().filter_map(|instruction| instruction.call());
                    pending.extend(
                        calls.filter_map(|call| if let Base::Symbol(id) = call.target { Some(id) } else { None }),
                    );
                    function.body.instructions.iter().flat_map(|instruction| instruction.addresses()).collect()
                }
            };
            reach.addressed.extend(addressed.iter().map(|&id| image.definition(id)));
            pending.extend(addressed);
        }
        reach.variables.sort_unstable();
        reach
    }

    /// # Errors
    /// If the kernel needs something that no module defines.
    pub fn ensure_linked(&self, image: &Image) -> Result<(), Diagnostic> {
        let Some(&first) = self.unresolved.first() else { return Ok(()) };
        let error =
            Diagnostic::error(format!("`@{}` is imported, but no module exports it", image.symbols[first].name));
        let others =
            self.unresolved[1..].iter().map(|&id| format!("nor does any export `@{}`", image.symbols[id].name));
        let error = others.fold(error.at(image.declaration(first)), Diagnostic::note);
        Err(error.help("link the module that defines it with `.export`"))
    }
}
