//! The tree of scopes, and the order in which a name is looked for in it.

use crate::names::Names;
use crate::scan::has_colon;

pub(crate) type ScopeId = u32;

pub(crate) const GLOBAL: ScopeId = 0;

#[derive(Default)]
struct Scope {
    parent: Option<ScopeId>,
    /// The scopes named by `.using`, oldest first.
    usings: Vec<ScopeId>,
    next_enum: u64,
    /// The last search that came by, since scopes may use each other.
    visited: u64,
}

pub(crate) struct Scopes {
    all: Vec<Scope>,
    /// The scopes that `.scope` has opened, innermost last.
    open: Vec<ScopeId>,
    names: Names,
    /// The scope of each id in `names`.
    named: Vec<ScopeId>,
    searches: u64,
    to_visit: Vec<ScopeId>,
    /// Scopes visited since the assembler last charged for them.
    pub visits: u64,
}

/// How far a search goes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    /// One scope and those that it uses.
    Level,
    /// The same, then each parent in turn.
    Outward,
}

impl Scopes {
    pub fn new() -> Self {
        let (open, names, named, to_visit) = Default::default();
        Self { all: vec![Scope::default()], open, names, named, searches: 0, to_visit, visits: 0 }
    }

    #[inline]
    pub fn current(&self) -> ScopeId {
        self.open.last().copied().unwrap_or(GLOBAL)
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// Opens a scope, which is temporary if it has no name.
    pub fn open(&mut self, name: &[u8]) {
        let scope = if name.is_empty() { self.add(self.current()) } else { self.child(self.current(), name) };
        self.open.push(scope);
    }

    pub fn close(&mut self) -> Option<ScopeId> {
        self.open.pop()
    }

    pub fn usings(&mut self) -> &mut Vec<ScopeId> {
        let current = self.current() as usize;
        self.visits += self.all[current].usings.len() as u64;
        &mut self.all[current].usings
    }

    pub fn next_enum(&mut self) -> &mut u64 {
        let current = self.current() as usize;
        &mut self.all[current].next_enum
    }

    /// Splits a path into the scope that it names, if it names one, and its last name.
    #[inline]
    pub fn split<'a>(&mut self, path: &'a [u8]) -> (Option<ScopeId>, &'a [u8]) {
        match has_colon(path).then(|| path.iter().rposition(|&byte| byte == b':')).flatten() {
            Some(colon) => (Some(self.resolve(&path[..colon.saturating_sub(1)])), &path[colon + 1..]),
            None => (None, path),
        }
    }

    /// The scope that a path of scopes names. Missing ones are created, so that they can be filled later.
    pub fn resolve(&mut self, path: &[u8]) -> ScopeId {
        let start = if path.first().is_none_or(|&byte| byte == b':') { GLOBAL } else { self.current() };
        let mut names = path.split(|&byte| byte == b':').filter(|name| !name.is_empty());
        let Some(first) = names.next() else { return start };
        let first = self.find_scope(start, Reach::Outward, first).unwrap_or_else(|| self.child(start, first));
        names.fold(first, |scope, name| self.child(scope, name))
    }

    fn child(&mut self, parent: ScopeId, name: &[u8]) -> ScopeId {
        self.find_scope(parent, Reach::Level, name).unwrap_or_else(|| {
            let scope = self.add(parent);
            self.names.add(parent, name);
            self.named.push(scope);
            scope
        })
    }

    fn add(&mut self, parent: ScopeId) -> ScopeId {
        self.all.push(Scope { parent: Some(parent), ..Scope::default() });
        self.all.len() as ScopeId - 1
    }

    fn find_scope(&mut self, start: ScopeId, reach: Reach, name: &[u8]) -> Option<ScopeId> {
        let names = std::mem::take(&mut self.names);
        let found = self.find(&names, start, reach, name);
        self.names = names;
        found.map(|id| self.named[id as usize])
    }

    /// Looks for `name` among `names`, from the scope `start`.
    #[inline]
    pub fn find(&mut self, names: &Names, start: ScopeId, reach: Reach, name: &[u8]) -> Option<u32> {
        let found = names.find(start, name);
        if found.is_some() || self.all.len() == 1 { found } else { self.search(names, start, reach, name) }
    }

    fn search(&mut self, names: &Names, start: ScopeId, reach: Reach, name: &[u8]) -> Option<u32> {
        self.searches += 1;
        self.to_visit.clear();
        let mut level = Some(start);
        while let Some(root) = level {
            self.to_visit.push(root);
            while let Some(id) = self.to_visit.pop() {
                self.visits += 1 + name.len() as u64 / 64;
                let scope = &mut self.all[id as usize];
                if std::mem::replace(&mut scope.visited, self.searches) == self.searches {
                    continue;
                }
                if let Some(found) = names.find(id, name) {
                    return Some(found);
                }
                self.to_visit.extend(&scope.usings);
            }
            level = self.all[root as usize].parent.filter(|_| reach == Reach::Outward);
        }
        None
    }
}
