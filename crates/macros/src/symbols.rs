//! The symbol table.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::cursor::name_text;
use crate::error::quote;
use crate::expr::{Op, PendingId, Waiters};
use crate::names::Names;
use crate::scopes::{GLOBAL, Reach, ScopeId, Scopes};
use crate::{Assembler, Error, Result, SectionId, Value};

/// What a register symbol stands for. Only the target knows what the number means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(pub u32);

/// Who may see a symbol in a binary's symbol table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Binding {
    /// `.local`
    #[default]
    Local,
    /// `.global`
    Global,
    /// `.weak`
    Weak,
}

/// A symbol of the global scope, as a binary format sees it.
#[derive(Clone, Copy, Debug)]
pub struct SymbolInfo<'a> {
    /// As written.
    pub name: &'a str,
    /// `None` if it is undefined, a register or an `.eqv`. A label keeps its section even where labels are absolute.
    pub value: Option<Value>,
    /// From `.size`.
    pub size: u64,
    /// From `.local`, `.global` or `.weak`.
    pub binding: Binding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SymbolId(u32);

impl SymbolId {
    /// `.`, the current position.
    pub const DOT: Self = Self(0);
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum State {
    #[default]
    Undefined,
    Known(u64, SectionId),
    /// Assigned an expression that still waits for other symbols.
    Pending(PendingId),
    /// An `.eqv`, evaluated at each use. This is an index of `Symbols::formulas`.
    Formula(u32),
    Register(Register),
}

#[derive(Default)]
pub(crate) struct Symbol {
    pub state: State,
    /// The expressions that used the symbol while it was undefined.
    pub waiters: Waiters,
    /// Whether it may not be assigned again.
    pub fixed: bool,
}

pub(crate) struct Symbols {
    pub scopes: Scopes,
    pub formulas: Vec<Rc<[Op]>>,
    /// Sizes and bindings, which few symbols have.
    pub attributes: FxHashMap<SymbolId, (u64, Binding)>,
    names: Names,
    all: Vec<Symbol>,
}

impl Symbols {
    pub fn new() -> Self {
        let (formulas, attributes, names, all) = Default::default();
        let mut symbols = Self { scopes: Scopes::new(), formulas, attributes, names, all };
        symbols.add(GLOBAL, b".");
        symbols
    }

    pub fn name(&self, id: SymbolId) -> &[u8] {
        self.names.name(id.0)
    }

    pub fn scope(&self, id: SymbolId) -> ScopeId {
        self.names.scope(id.0)
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = SymbolId> + use<> {
        (0..self.all.len() as u32).map(SymbolId)
    }

    /// The symbol that `path` means where it is used.
    #[inline]
    pub fn find(&mut self, path: &[u8]) -> Option<SymbolId> {
        self.look_up(path, Reach::Outward).ok()
    }

    /// The value of the symbol `name`, which has no scopes before it, if that is a plain number.
    #[inline]
    pub fn number(&mut self, name: &[u8]) -> Option<u64> {
        let id = self.scopes.find(&self.names, self.scopes.current(), Reach::Outward, name)?;
        match self.all[id as usize].state {
            State::Known(number, SectionId::ABSOLUTE) => Some(number),
            _ => None,
        }
    }

    /// The symbol that `path` means, created if it is new. Uses reach outward, and definitions don't.
    #[inline]
    pub fn intern(&mut self, path: &[u8], reach: Reach) -> Result<SymbolId> {
        match self.look_up(path, reach) {
            Ok(id) => Ok(id),
            Err((_, b".")) => Err(Error::new("`.` belongs to the global scope")),
            Err((scope, name)) => Ok(self.add(scope, name)),
        }
    }

    /// The symbol of that name in the global scope, created if it is new.
    pub fn intern_global(&mut self, name: &[u8]) -> SymbolId {
        self.names.find(GLOBAL, name).map_or_else(|| self.add(GLOBAL, name), SymbolId)
    }

    /// Finds a symbol, or else the scope and name that it would get.
    #[inline]
    fn look_up<'a>(&mut self, path: &'a [u8], reach: Reach) -> std::result::Result<SymbolId, (ScopeId, &'a [u8])> {
        if path == b"." {
            return Ok(SymbolId::DOT);
        }
        let (scope, name, reach) = match self.scopes.split(path) {
            (Some(scope), name) => (scope, name, Reach::Level),
            (None, name) => (self.scopes.current(), name, reach),
        };
        self.scopes.find(&self.names, scope, reach, name).map(SymbolId).ok_or((scope, name))
    }

    fn add(&mut self, scope: ScopeId, name: &[u8]) -> SymbolId {
        // Memory for names is bounded by the budget of steps.
        self.scopes.visits += 16;
        self.all.push(Symbol::default());
        SymbolId(self.names.add(scope, name))
    }

    /// The error for a use of `path`, which has no value.
    #[cold]
    pub fn undefined(&self, path: &[u8]) -> Error {
        // The search for a similar name is bounded, since there may be a hundred errors and a million symbols.
        let defined = self.ids().rev().take(5000).filter(|&id| self[id].state != State::Undefined);
        let names = defined.map(|id| self.name(id)).filter(|&name| name != path).map(name_text);
        Error::new(format!("the symbol {} is not defined", quote(path))).suggest(name_text(path), names)
    }
}

impl std::ops::Index<SymbolId> for Symbols {
    type Output = Symbol;

    #[inline]
    fn index(&self, id: SymbolId) -> &Symbol {
        &self.all[id.0 as usize]
    }
}

impl std::ops::IndexMut<SymbolId> for Symbols {
    #[inline]
    fn index_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.all[id.0 as usize]
    }
}

impl Assembler {
    /// Assigns a value to the symbol that `path` names, as `.set` does.
    pub fn define(&mut self, path: &str, value: Value) -> Result<()> {
        let id = self.assignable(path.as_bytes(), false)?;
        self.set(id, value);
        Ok(())
    }

    /// Makes `path` a register symbol. If `fixed`, it must be new and cannot be assigned again.
    pub fn define_register(&mut self, path: &str, register: Register, fixed: bool) -> Result<()> {
        let id = self.assignable(path.as_bytes(), fixed)?;
        if let Some(site) = self.first_use(id) {
            return Err(Error::new(format!(
                "{} cannot become a register, since it was used as a number",
                quote(path.as_bytes())
            ))
            .label_site(site, "used here"));
        }
        self.symbols[id].state = State::Register(register);
        Ok(())
    }

    /// The register that `path` stands for, if it is a register symbol.
    #[inline]
    pub fn register(&mut self, path: &[u8]) -> Option<Register> {
        self.charge_steps(1);
        let id = self.symbols.find(path)?;
        match self.symbols[id].state {
            State::Register(register) => Some(register),
            _ => None,
        }
    }

    /// Gives a name its place among [`Self::global_symbols`], as its first use in an expression does.
    pub fn mention_global(&mut self, name: &str) {
        self.symbols.intern_global(name.as_bytes());
    }

    /// The symbol of that name in the global scope.
    pub fn global_symbol(&self, name: &str) -> Option<SymbolInfo<'_>> {
        self.symbols.names.find(GLOBAL, name.as_bytes()).map(|id| self.symbol_info(SymbolId(id)))
    }

    /// All the symbols of the global scope, in the order of their first mention. `.` comes first, and the label
    /// `1:` appears as `1b` and `1f`.
    pub fn global_symbols(&self) -> impl Iterator<Item = SymbolInfo<'_>> {
        self.symbols.ids().filter(|&id| self.symbols.scope(id) == GLOBAL).map(|id| self.symbol_info(id))
    }

    fn symbol_info(&self, id: SymbolId) -> SymbolInfo<'_> {
        let (size, binding) = self.symbols.attributes.get(&id).copied().unwrap_or_default();
        let value = match self.symbols[id].state {
            _ if id == SymbolId::DOT => Some(self.position()),
            State::Known(number, section) => Some(Value { number, section }),
            _ => None,
        };
        SymbolInfo { name: name_text(self.symbols.name(id)), value, size, binding }
    }

    /// The symbol that a definition of `path` sets, if it may be set. If `fixed`, this is its only definition.
    #[inline]
    pub(crate) fn assignable(&mut self, path: &[u8], fixed: bool) -> Result<SymbolId> {
        let id = self.symbols.intern(path, Reach::Level)?;
        let symbol = &mut self.symbols[id];
        if id == SymbolId::DOT {
            return Err(Error::new("`.` is the current position, and cannot be defined like this"));
        }
        if (symbol.fixed || fixed) && symbol.state != State::Undefined {
            return Err(Error::new(format!("the symbol {} is already defined", quote(path))));
        }
        symbol.fixed = fixed;
        Ok(id)
    }

    /// Defines a label such as `1:`, which `1f` means before this point and `1b` after it.
    pub(crate) fn define_numbered_label(&mut self, digits: &[u8]) {
        let [back, forward] = [b"b", b"f"].map(|suffix| self.symbols.intern_global(&[digits, suffix].concat()));
        self.set(back, self.position());
        self.set(forward, self.position());
        self.symbols[forward].state = State::Undefined;
    }
}
