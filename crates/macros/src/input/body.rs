//! Recorded statements, and substituting arguments into them.

use std::io::Write;
use std::rc::Rc;

use super::Written;
use crate::cursor::{name_length, starts_name};
use crate::directives::after_labels;
use crate::error::quote;
use crate::scan::same;
use crate::{Cursor, Error, Result};

/// Many byte strings in two allocations.
#[derive(Default)]
pub(crate) struct Strings {
    /// The finished strings, and then the one that is being written.
    pub text: Vec<u8>,
    ends: Vec<usize>,
}

impl Strings {
    pub fn with_capacity(count: usize, bytes: usize) -> Self {
        Self { text: Vec::with_capacity(bytes), ends: Vec::with_capacity(count) }
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        &self.text[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }

    /// Whether the string that is being written is still empty.
    pub fn is_blank(&self) -> bool {
        self.text.len() == self.ends.last().copied().unwrap_or(0)
    }

    #[inline]
    pub fn finish(&mut self) {
        self.ends.push(self.text.len());
    }
}

/// The statements of a macro or a loop.
pub(crate) struct Body {
    pub(super) statements: Strings,
    /// Where each was written, and whether it has been changed since.
    pub(super) origins: Vec<(Written, bool)>,
}

impl Body {
    pub fn new() -> Self {
        Self { statements: Strings::with_capacity(8, 256), origins: Vec::with_capacity(8) }
    }

    pub fn len(&self) -> usize {
        self.origins.len()
    }

    pub fn text(&self) -> &[u8] {
        &self.statements.text
    }

    #[inline]
    pub fn push(&mut self, statement: &[u8], written: Written, altered: bool) {
        self.statements.text.extend_from_slice(statement);
        self.statements.finish();
        self.origins.push((written, altered));
    }
}

pub(crate) struct Parameter {
    pub name: Box<[u8]>,
    pub default: Vec<u8>,
    pub required: bool,
    pub variadic: bool,
}

pub(crate) struct Macro {
    pub parameters: Vec<Parameter>,
    pub body: Rc<Body>,
}

/// One call of a macro.
pub(crate) struct Call {
    pub definition: Rc<Macro>,
    pub arguments: Strings,
    /// What `\@` stands for.
    pub number: u64,
    /// Whether the call was made under `.altmacro`.
    pub alternate: bool,
    /// The names declared by `local`, each with the unique name that it stands for.
    pub locals: Vec<(Box<[u8]>, String)>,
}

/// The state of an `.irp` or an `.irpc`.
pub(crate) struct Each {
    pub name: Box<[u8]>,
    pub values: Strings,
    pub index: usize,
}

/// What stays the same for every substitution.
pub(super) struct Rules {
    /// Whether `\name.x` substitutes `name`, for languages that put modifiers after dots.
    pub dots_end_names: bool,
    /// Substitution stops once a statement is longer than this.
    pub longest: usize,
}

impl Call {
    #[inline]
    fn value(&self, name: &[u8]) -> Option<&[u8]> {
        match self.definition.parameters.iter().position(|parameter| same(&parameter.name, name)) {
            Some(index) => Some(self.arguments.get(index)),
            None => self.locals.iter().find(|(local, _)| same(local, name)).map(|(_, unique)| unique.as_bytes()),
        }
    }

    /// The steps that looking up the names of a statement may take, beyond what its length pays for.
    pub(super) fn search_cost(&self, statement: &[u8]) -> u64 {
        ((self.arguments.len() + self.locals.len()) / 16 * (1 + statement.len() / 8)) as u64
    }

    /// Writes `statement` with the arguments put in, and returns whether that changed it.
    #[inline]
    pub(super) fn substitute(&self, statement: &[u8], rules: &Rules, out: &mut Vec<u8>) -> bool {
        substitute(statement, rules, Some(self), |name| self.value(name), out)
    }

    /// If `statement` is `local NAME, ...`, declares the names and returns the labels before it.
    pub(super) fn declare_locals<'a>(&mut self, statement: &'a [u8], count: &mut u64) -> Result<Option<&'a [u8]>> {
        let start = after_labels(statement);
        let mut args = Cursor::new(statement, start);
        if !args.name_bytes().eq_ignore_ascii_case(b"local") || statement.get(args.at) != Some(&b' ') {
            return Ok(None);
        }
        let names: Vec<_> = std::iter::from_fn(|| args.try_name().inspect(|_| _ = args.eat(b','))).collect();
        if !args.at_end() {
            return Ok(None);
        }
        for name in names.iter().map(|name| name.text.as_bytes()) {
            if self.value(name).is_some() {
                return Err(Error::new(format!("{} is already a parameter or a local name", quote(name))));
            }
            self.locals.push((name.into(), format!(".LL{count}")));
            *count += 1;
        }
        Ok(Some(&statement[..start]))
    }
}

impl Each {
    #[inline]
    pub(super) fn substitute(&self, statement: &[u8], rules: &Rules, out: &mut Vec<u8>) -> bool {
        substitute(statement, rules, None, |name| same(name, &self.name).then(|| self.values.get(self.index)), out)
    }
}

#[inline]
fn substitute<'a>(
    text: &[u8],
    rules: &Rules,
    call: Option<&Call>,
    value_of: impl Fn(&[u8]) -> Option<&'a [u8]>,
    out: &mut Vec<u8>,
) -> bool {
    let bare_names = call.is_some_and(|call| call.alternate);
    let starts_reference = |&byte: &u8| byte == b'\\' || bare_names && starts_name(byte);
    let (mut copied, mut at) = (0, 0);
    while let Some(skipped) = text[at..].iter().position(starts_reference)
        && out.len() <= rules.longest
    {
        let start = at + skipped;
        let escaped = text[start] == b'\\';
        at = start + usize::from(escaped);
        let mut name = &text[at..][..name_length(&text[at..])];
        let mut value = value_of(name);
        if value.is_none() && escaped && rules.dots_end_names {
            name = name.split(|&byte| byte == b'.').next().unwrap_or(name);
            value = value_of(name);
        }
        let mut replace = |value: &[u8], length: usize| {
            out.extend_from_slice(&text[copied..start]);
            out.extend_from_slice(value);
            copied = at + length;
            copied
        };
        at = match (value, &text[at..], call) {
            (Some(value), ..) => replace(value, name.len()),
            (None, [b'(', b')', ..], _) => replace(b"", 2),
            (None, [b'@', ..], Some(call)) => {
                let end = replace(b"", 1);
                write!(out, "{}", call.number).ok();
                end
            }
            _ => at + name.len(),
        };
    }
    out.extend_from_slice(&text[copied..]);
    copied > 0
}
