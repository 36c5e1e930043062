//! Assignments, scopes, and the attributes of symbols.

use super::list;
use super::table::{Attribute, Naming};
use crate::cursor::name_text;
use crate::error::Location;
use crate::scopes::Reach;
use crate::symbols::{State, SymbolId};
use crate::{Assembler, Cursor, Error, Expr, Result, Span, Target, Value, Word};

/// How a symbol is assigned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Permanence {
    /// `=`, `.set`: it can be assigned again.
    Variable,
    /// `.equiv`: once only.
    Constant,
    /// `.eqv`: once only, and evaluated at each use.
    Formula,
}

impl Assembler {
    pub(super) fn naming(&mut self, naming: Naming, args: &mut Cursor, target: &mut dyn Target) -> Result<()> {
        match naming {
            Naming::Assign(permanence) => {
                let name = args.symbol()?;
                args.expect(b',')?;
                self.assign(name.span, args, permanence, target)?;
            }
            Naming::Enum => self.enumerate(args)?,
            Naming::Undefine => self.undefine(args.symbol()?)?,
            Naming::Scope => {
                self.check_depth(self.symbols.scopes.depth(), "scopes")?;
                self.spend_steps(4)?;
                self.symbols.scopes.open(args.name_bytes());
            }
            Naming::EndScope => {
                self.symbols.scopes.close().ok_or_else(|| Error::new("there is no open scope to close"))?;
            }
            Naming::Unusing if args.at_end() => self.symbols.scopes.usings().clear(),
            Naming::Using | Naming::Unusing => {
                let scope = match args.path() {
                    [] => return Err(args.expected("the name of a scope")),
                    path => self.symbols.scopes.resolve(path),
                };
                let usings = self.symbols.scopes.usings();
                usings.retain(|&used| used != scope);
                usings.extend(matches!(naming, Naming::Using).then_some(scope));
            }
        }
        Ok(())
    }

    /// Assigns the rest of the statement to the symbol whose name is at `name`.
    pub(crate) fn assign(
        &mut self,
        name: Span,
        args: &mut Cursor,
        permanence: Permanence,
        target: &mut dyn Target,
    ) -> Result<()> {
        let (path, fixed) = (&args.text[name.start..name.end], permanence != Permanence::Variable);
        let at_name = |error: Error| error.or_at(Location::Span(name));
        if path == b"." {
            let place = self.value(args)?;
            return args.end().and_then(|()| self.move_to(place, 0));
        }
        if args.eat(b'%') {
            self.begin(target)?;
            let register = target.register(self, args)?;
            args.end()?;
            return self.define_register(name_text(path), register, fixed).map_err(at_name);
        }
        if permanence == Permanence::Formula {
            let formula = self.formula(args)?;
            args.end()?;
            return self.assignable(path, fixed).and_then(|id| self.set_formula(id, formula)).map_err(at_name);
        }
        let expression = self.expression(args)?;
        args.end()?;
        let id = self.assignable(path, fixed).map_err(at_name)?;
        match expression {
            Expr::Known(value) => self.set(id, value),
            Expr::Deferred(expression) => self.set_later(id, expression),
        }
        Ok(())
    }

    fn enumerate(&mut self, args: &mut Cursor) -> Result<()> {
        if args.eat(b'>') {
            *self.symbols.scopes.next_enum() = if args.at_blank() { 0 } else { self.number(args)? };
            args.expect(b',')?;
        }
        list(args, |args| {
            let name = args.symbol()?;
            let id = self.assignable(name.text.as_bytes(), true).map_err(|error| error.at(name.span))?;
            let counter = self.symbols.scopes.next_enum();
            let number = std::mem::replace(counter, counter.wrapping_add(1));
            self.set(id, Value::absolute(number));
            Ok(())
        })
    }

    fn undefine(&mut self, name: Word) -> Result<()> {
        match self.symbols.find(name.text.as_bytes()) {
            Some(SymbolId::DOT) => return Err(Error::new("`.` cannot be undefined").at(name.span)),
            Some(id) if self.symbols[id].state != State::Undefined => {
                (self.symbols[id].state, self.symbols[id].fixed) = (State::Undefined, false);
                self.symbols.attributes.remove(&id);
            }
            _ => self.warn(Error::new(format!("there is no symbol `{}` to remove", name.text)).at(name.span)),
        }
        Ok(())
    }

    pub(super) fn attribute(&mut self, attribute: Attribute, args: &mut Cursor) -> Result<()> {
        match attribute {
            Attribute::Extern if args.at_end() => Ok(()),
            Attribute::Extern => list(args, |args| args.symbol().map(drop)),
            Attribute::Bind(binding) => list(args, |args| {
                if let Some(id) = self.exportable(args)? {
                    self.symbols.attributes.entry(id).or_default().1 = binding;
                }
                Ok(())
            }),
            Attribute::Size => {
                let id = self.exportable(args)?;
                args.expect(b',')?;
                let size = self.number(args)?;
                if let Some(id) = id {
                    self.symbols.attributes.entry(id).or_default().0 = size;
                }
                Ok(())
            }
        }
    }

    /// Reads the name of a symbol that can be in a symbol table. `.` is passed over with a warning.
    fn exportable(&mut self, args: &mut Cursor) -> Result<Option<SymbolId>> {
        let Word { text, span } = args.symbol()?;
        let id = self.symbols.intern(text.as_bytes(), Reach::Outward).map_err(|error| error.at(span))?;
        if matches!(self.symbols[id].state, State::Register(_) | State::Formula(_)) {
            return Err(
                Error::new(format!("`{text}` is a register or an `.eqv`, so it is in no symbol table")).at(span)
            );
        }
        if id == SymbolId::DOT {
            self.warn(Error::new("`.` is ignored here").at(span));
        }
        Ok(Some(id).filter(|&id| id != SymbolId::DOT))
    }
}
