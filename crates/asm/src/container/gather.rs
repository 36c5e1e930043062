//! Joins the sections' bytes and the symbols with what the directives said, for a format's writer.

use std::collections::BTreeMap;

use lanesmith_formats::{Fixup, Format, Module, Owner, Part, Place, Symbol};
use lanesmith_macros::{Binding, Error, Result, SectionId, SymbolInfo};

use super::Context;
use super::binary::{Binary, Slot};
use super::symbol_order::in_table_order;

impl Binary {
    pub fn gather<'a>(&self, cx: &'a Context) -> Result<Module<'a>> {
        let settings = &cx.settings;
        let mut module: Module<'a> = self.module.clone();
        module.gpu = settings.gpu;
        module.wide = settings.bits64;
        module.llvm_version = settings.llvm_version;
        module.unified_sgpr_count = cx.unifies_sgpr_count();
        module.driver_version = self.driver_version(cx);
        for (&slot, &id) in &self.ids {
            let section = cx.asm.section(id);
            match slot {
                Slot::Part(_, Part::Bss) => module.bss_size = section.size(),
                Slot::Part(Owner::Kernel(kernel), part) => module.kernels[kernel].parts.set(part, &section.bytes),
                Slot::Part(_, part) => module.parts.set(part, &section.bytes),
                Slot::Note(kernel, note) => module.kernels[kernel].notes[note].1 = &section.bytes,
                Slot::User(index) => {
                    (module.sections[index].data, module.sections[index].size) = (&section.bytes, section.size())
                }
                Slot::Settings(_) | Slot::Preamble(_) => {}
            }
        }
        if let Some(owner) = self.code_owner {
            for (index, kernel) in module.kernels.iter_mut().enumerate() {
                let offset = self.kernel_offset(cx, owner, &kernel.name);
                kernel.offset = offset.map_err(|error| error.at_site(self.kernel_sites[index]))?;
            }
        }
        module.rocm.got.iter().try_for_each(|name| check_got_symbol(cx, name))?;
        module.symbols = self.symbols(cx);
        self.order_relocations(cx, &mut module);
        Ok(module)
    }

    fn kernel_offset(&self, cx: &Context, owner: Owner, name: &str) -> Result<u64> {
        let Some(value) = cx.asm.global_symbol(name).and_then(|symbol| symbol.value) else {
            return Err(Error::new(format!("kernel `{name}` has no label"))
                .help(format!("put `{name}:` where it starts in `.text`")));
        };
        if self.slots.get(&value.section) != Some(&Slot::Part(owner, Part::Code)) {
            return Err(Error::new(format!("the label of kernel `{name}` is not in `.text`")));
        }
        Ok(value.number)
    }

    /// clrxasm lists the relocations of shared code by symbol, in the order of its table. The symbol of an address is
    /// taken to be the last one at or before it.
    fn order_relocations(&self, cx: &Context, module: &mut Module) {
        if module.relocations.is_empty() {
            return;
        }
        let mut ranks = BTreeMap::new();
        for (rank, symbol) in in_table_order(cx.asm.global_symbols().collect(), |symbol| symbol.name).iter().enumerate()
        {
            if let Some(value) = symbol.value
                && let Some(&Slot::Part(_, part)) = self.slots.get(&value.section)
            {
                ranks.entry((part, value.number)).or_insert(rank);
            }
        }
        let rank =
            |fixup: &Fixup| ranks.range((fixup.part, 0)..=(fixup.part, fixup.addend)).next_back().map(|entry| *entry.1);
        module.relocations.sort_by_key(|fixup| (rank(fixup), fixup.offset));
    }

    /// The symbols that `-S` asks for, and those in the global offset table.
    fn symbols(&self, cx: &Context) -> Vec<Symbol> {
        let got = &self.module.rocm.got;
        if !cx.settings.add_symbols && got.is_empty() {
            return Vec::new();
        }
        let kernels_have_symbols = matches!(self.module.format, Format::Gallium | Format::Rocm);
        let is_wanted = |symbol: &SymbolInfo| {
            (cx.settings.add_symbols || got.iter().any(|name| name == symbol.name))
                && !(kernels_have_symbols && self.kernel_indexes.contains_key(symbol.name))
        };
        let symbols = in_table_order(cx.asm.global_symbols().collect(), |symbol| symbol.name);
        symbols.into_iter().filter(is_wanted).filter_map(|symbol| self.symbol(symbol)).collect()
    }

    fn symbol(&self, symbol: SymbolInfo) -> Option<Symbol> {
        let binding = match symbol.binding {
            Binding::Local => return None,
            Binding::Global => 1,
            Binding::Weak => 2,
        };
        let (place, value) = match symbol.value {
            Some(value) => (self.place(value.section)?, value.number),
            // ROCm's layout depends on the number of symbols, which must be known before all have values.
            None if self.module.format == Format::Rocm => (Place::Absolute, 0),
            None => return None,
        };
        Some(Symbol { name: symbol.name.into(), place, value, size: symbol.size, info: binding << 4, other: 0 })
    }

    /// `None` for a section that is none in the binary.
    fn place(&self, section: SectionId) -> Option<Place> {
        use Part::*;
        match self.slots.get(&section) {
            None => Some(Place::Absolute),
            Some(&Slot::Part(owner, part @ (Code | Constants | Data | Bss | Comment | Samplers | Got))) => {
                Some(Place::Part(owner, part))
            }
            Some(&Slot::User(index)) => Some(Place::Section(index)),
            Some(_) => None,
        }
    }

    /// Points a writer's error at the kernel that it is about.
    pub fn locate(&self, error: &lanesmith_formats::Error) -> Error {
        let located = Error::new(error.to_string());
        match error.kernel().and_then(|name| self.kernel_indexes.get(name)) {
            Some(&kernel) => located.at_site(self.kernel_sites[kernel]),
            None => located,
        }
    }
}

fn check_got_symbol(cx: &Context, name: &str) -> Result<()> {
    match cx.asm.global_symbol(name) {
        Some(SymbolInfo { value: Some(_), binding: Binding::Global, .. }) => Ok(()),
        Some(SymbolInfo { value: Some(_), .. }) => {
            Err(Error::new(format!("the symbol of `.gotsym {name}` is not `.global`")))
        }
        _ => Err(Error::new(format!("the symbol of `.gotsym {name}` is not defined"))),
    }
}
