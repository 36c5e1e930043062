//! Defining and calling macros.

use std::io::Write;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Directive;
use super::blocks::{Block, Purpose};
use crate::cursor::{continues_name, name_text};
use crate::error::quote;
use crate::input::{Body, Call, Macro, Parameter, Strings};
use crate::{Assembler, Cursor, Error, Options, Result, Target, Word};

pub(crate) struct Macros {
    pub(super) alternate: bool,
    pub(super) ignore_case: bool,
    by_name: FxHashMap<Box<[u8]>, Rc<Macro>>,
    /// The `signature` bits of all the names, which let most instructions skip the map.
    signatures: u64,
    calls: u64,
    key: Vec<u8>,
}

#[inline]
fn signature(name: &[u8]) -> u64 {
    1 << ((usize::from(name.first().map_or(0, u8::to_ascii_lowercase)) * 11 + name.len()) % 64)
}

impl Macros {
    pub fn new(options: &Options) -> Self {
        let (alternate, ignore_case) = (options.alternate_macros, !options.case_sensitive_macros);
        Self { alternate, ignore_case, by_name: FxHashMap::default(), signatures: 0, calls: 0, key: Vec::new() }
    }

    pub(super) fn add(&mut self, name: Box<[u8]>, parameters: Vec<Parameter>, body: Body) {
        self.signatures |= signature(&name);
        self.by_name.insert(name, Rc::new(Macro { parameters, body: Rc::new(body) }));
    }

    /// Looks for a macro, and leaves the name that it is filed under in `key`.
    fn find(&mut self, name: &[u8]) -> Option<&Rc<Macro>> {
        name.clone_into(&mut self.key);
        if self.ignore_case {
            self.key.make_ascii_lowercase();
        }
        self.by_name.get(&self.key[..])
    }
}

/// The class of a byte that can be part of a longer token.
fn word_class(byte: u8) -> Option<u8> {
    match byte {
        _ if continues_name(byte) => Some(b'a'),
        b')' => Some(b'('),
        b'%' | b'(' | b'*' | b'-' | b'[' | b'\\' | b']' | b'{' | b'}' => Some(byte),
        _ => None,
    }
}

/// How CLRX reads a space between two bytes. `None`: it joins them, as in `a + b`. Otherwise it ends a macro's
/// argument, and the answer says whether the two would have been one token without it.
pub(super) fn space_separates(before: u8, after: u8) -> Option<bool> {
    match (word_class(before), word_class(after)) {
        (Some(before), Some(after)) => Some(before == after),
        (None, None) if before != after => Some(false),
        _ => None,
    }
}

impl Assembler {
    /// The names of the macros, in alphabetical order.
    pub fn macro_names(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.macros.by_name.keys().map(|name| name_text(name)).collect();
        names.sort_unstable();
        names
    }

    pub(super) fn define_macro(&mut self, args: &mut Cursor, target: &dyn Target) -> Result<()> {
        let header = self.macro_header(args, target);
        self.start_recording(Block::Macro, header)
    }

    fn macro_header(&mut self, args: &mut Cursor, target: &dyn Target) -> Result<Purpose> {
        let Word { text: name, span } = args.name("the name of the macro")?;
        if self.macros.find(name.as_bytes()).is_some() {
            return Err(Error::new(format!("the macro `{name}` is already defined"))
                .at(span)
                .help("`.purgem` removes a macro"));
        }
        let key = self.macros.key[..].into();
        let mut parameters = Vec::new();
        while !args.at_end() {
            args.eat(b',');
            self.spend_steps(2 + parameters.len() as u64 / 16)?;
            let parameter = self.parameter(args, &parameters)?;
            parameters.push(parameter);
        }
        let is_taken = |directive: &&str| directive.eq_ignore_ascii_case(name);
        if name.starts_with('.')
            && (Directive::named(name.as_bytes()).is_some() || target.directives().iter().any(is_taken))
        {
            self.warn(Error::new(format!("the macro `{name}` is ignored, since a directive has that name")).at(span));
            return Ok(Purpose::Nothing);
        }
        Ok(Purpose::Macro { name: key, parameters })
    }

    fn parameter(&mut self, args: &mut Cursor, earlier: &[Parameter]) -> Result<Parameter> {
        let Word { text: name, span } = args.name("the name of a parameter")?;
        if earlier.iter().any(|other| *other.name == *name.as_bytes()) {
            return Err(Error::new(format!("there are two parameters called `{name}`")).at(span));
        }
        if earlier.last().is_some_and(|last| last.variadic) {
            return Err(Error::new("no parameter can follow a `vararg` one").at(span));
        }
        let mut parameter =
            Parameter { name: name.as_bytes().into(), default: Vec::new(), required: false, variadic: false };
        while args.eat(b':') {
            let required = args.choice("qualifier", &[("req", true), ("vararg", false)])?;
            *if required { &mut parameter.required } else { &mut parameter.variadic } = true;
        }
        if args.eat(b'=') {
            self.argument(args, &mut parameter.default)?;
            if parameter.required {
                self.warn(Error::new(format!("the default of `{name}` is never used, since it is required")).at(span));
            }
        }
        Ok(parameter)
    }

    pub(super) fn purge_macro(&mut self, args: &mut Cursor) -> Result<()> {
        let Word { text: name, span } = args.name("the name of a macro")?;
        self.macros.find(name.as_bytes());
        if self.macros.by_name.remove(&self.macros.key[..]).is_none() {
            self.warn(Error::new(format!("there is no macro `{name}` to remove")).at(span));
        }
        Ok(())
    }

    /// Calls the macro `name`, or returns false if there is none.
    #[inline]
    pub(crate) fn call_macro(&mut self, name: &[u8], args: &mut Cursor) -> Result<bool> {
        if self.macros.signatures & signature(name) == 0 {
            return Ok(false);
        }
        match self.macros.find(name).cloned() {
            Some(definition) => self.call(definition, args).map(|()| true),
            None => Ok(false),
        }
    }

    fn call(&mut self, definition: Rc<Macro>, args: &mut Cursor) -> Result<()> {
        let count = definition.parameters.len();
        let mut arguments = Strings::with_capacity(count, args.rest().len());
        for (index, parameter) in definition.parameters.iter().enumerate() {
            if index > 0 {
                args.eat(b',');
            }
            let start = args.position();
            self.argument(args, &mut arguments.text)?;
            while parameter.variadic && args.eat(b',') {
                arguments.text.push(b',');
                self.argument(args, &mut arguments.text)?;
            }
            if arguments.is_blank() && parameter.required {
                let message = format!("the parameter {} needs a value", quote(&parameter.name));
                return Err(Error::new(message).at(args.span_from(start)));
            } else if arguments.is_blank() {
                arguments.text.extend_from_slice(&parameter.default);
            }
            arguments.finish();
        }
        args.end().map_err(|error| {
            error.note(format!("the macro takes {count} argument{}", if count == 1 { "" } else { "s" }))
        })?;
        self.spend_steps(2 + (count / 4 + arguments.text.len() / 64) as u64)?;
        let (number, alternate) = (self.macros.calls, self.macros.alternate);
        self.macros.calls += 1;
        self.start_call(Call { definition, arguments, number, alternate, locals: Vec::new() })
    }

    /// Appends the text of one argument to `out`.
    #[inline]
    pub(super) fn argument(&mut self, args: &mut Cursor, out: &mut Vec<u8>) -> Result<()> {
        // In PISA, `%` starts a register.
        let percent_evaluates = self.guest.is_none();
        match (args.rest(), self.macros.alternate) {
            ([b'\\', b'%', ..], _) => self.evaluated_argument(args, 2, out),
            ([b'%', ..], true) if percent_evaluates => self.evaluated_argument(args, 1, out),
            ([b'<', ..], true) => quoted_argument(args, b'>', b'!', out),
            (&[quote @ (b'\'' | b'"'), ..], true) => quoted_argument(args, quote, b'!', out),
            ([b'"', ..], false) => quoted_argument(args, b'"', b'\\', out),
            _ => {
                if self.guest.is_some() {
                    bracketed_argument(args, out)
                } else {
                    plain_argument(args, out)
                }
                Ok(())
            }
        }
    }

    fn evaluated_argument(&mut self, args: &mut Cursor, prefix: usize, out: &mut Vec<u8>) -> Result<()> {
        args.at += prefix;
        write!(out, "{}", self.number(args)? as i64).ok();
        Ok(())
    }
}

/// A backslash stays in the text, for the string that the argument may go into; `!` does not.
fn quoted_argument(args: &mut Cursor, close: u8, escape: u8, out: &mut Vec<u8>) -> Result<()> {
    let start = args.position();
    args.at += 1;
    while let Some(byte) = args.next_byte() {
        if byte == close {
            return Ok(());
        }
        if byte != escape || escape == b'\\' {
            out.push(byte);
        }
        if byte == escape {
            out.extend(args.next_byte());
        }
    }
    Err(Error::new(format!("this argument has no closing {}", quote(&[close]))).at(args.span_from(start)))
}

#[inline]
fn plain_argument(args: &mut Cursor, out: &mut Vec<u8>) {
    let mut last = None;
    loop {
        let spaced = args.text.get(args.at) == Some(&b' ');
        match (args.peek(), last) {
            (None | Some(b',' | b'"'), _) => return,
            (Some(byte), Some(last)) if spaced && space_separates(last, byte).is_some() => return,
            (byte, _) => last = byte,
        }
        out.extend(last);
        args.at += 1;
    }
}

/// In PISA and SASS an operand may hold spaces and commas between brackets, as in `[%base + 4]`.
fn bracketed_argument(args: &mut Cursor, out: &mut Vec<u8>) {
    let rest = args.rest();
    let mut depth = 0u32;
    let end = (0..rest.len()).find(|&at| {
        match rest[at] {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && rest[at] == b','
    });
    let argument = &rest[..end.unwrap_or(rest.len())];
    out.extend_from_slice(argument.trim_ascii_end());
    args.at += argument.len();
}
