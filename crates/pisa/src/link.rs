//! Joins each import to the export of the same name.

use lanesmith_diag::Diagnostic;
use rustc_hash::FxHashMap;

use crate::model::{Image, Item, Linkage, Symbol, SymbolId};

/// Imports that no module defines are left as they are.
pub fn link(image: &mut Image) -> Result<(), Vec<Diagnostic>> {
    let mut errors = Vec::new();
    let mut exports: FxHashMap<&str, SymbolId> = FxHashMap::default();
    // The host names kernels, so they are visible outside their modules too.
    let is_visible = |(_, symbol): &(_, &Symbol)| symbol.linkage == Linkage::Export || symbol.kernel().is_some();
    for (id, symbol) in image.symbols.iter().enumerate().filter(is_visible) {
        let first = *exports.entry(&symbol.name).or_insert(id);
        if first != id {
            let error = Diagnostic::error(format!("`@{}` is defined by two modules", symbol.name));
            errors.push(error.at(image.declaration(id)).label(image.declaration(first), "first defined here"));
        }
    }
    let imports = image.symbols.iter().enumerate().filter(|(_, symbol)| symbol.linkage == Linkage::Import(None));
    let links: Vec<_> = imports.filter_map(|(id, symbol)| Some((id, *exports.get(symbol.name.as_str())?))).collect();
    for (import, export) in links {
        image.symbols[import].linkage = Linkage::Import(Some(export));
        if let Some(difference) = difference(&image.symbols[import], &image.symbols[export]) {
            let error = Diagnostic::error(format!("`@{}` is imported {difference}", image.symbols[import].name));
            errors.push(error.at(image.declaration(import)).label(image.declaration(export), "the definition"));
        }
    }
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

/// How an import disagrees with its definition.
fn difference(import: &Symbol, export: &Symbol) -> Option<String> {
    match (&import.item, &export.item) {
        _ if import.described() != export.described() => {
            Some(format!("as {}, but defined as {}", import.described(), export.described()))
        }
        (Item::Function(import), Item::Function(export)) if import.signature != export.signature => {
            Some("with other parameters or another result than it is defined with".to_owned())
        }
        // Compilers give size 0 to an array whose length only its definition knows.
        (Item::Variable(import), Item::Variable(export)) if ![0, export.bytes].contains(&import.bytes) => {
            Some(format!("with size {}, but defined with size {}", import.bytes, export.bytes))
        }
        _ => None,
    }
}
