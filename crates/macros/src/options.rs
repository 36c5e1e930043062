use std::sync::Arc;

use crate::{Cursor, Error, Includes, Result};

/// Budgets that stop runaway source. Passing one ends the assembly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The work that one line of source may expand to. A plain statement costs a step, and another for every 16 bytes.
    pub steps: u64,
    /// The bytes in all sections together.
    pub output: u64,
    /// How deep each of macros, loops, includes and scopes may nest.
    pub depth: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self { steps: 10_000_000, output: 256 << 20, depth: 1000 }
    }
}

/// How to read the source.
#[derive(Clone, Default)]
pub struct Options {
    /// Symbols that are defined before the first line.
    pub defines: Vec<(String, u64)>,
    /// Start as if after `.altmacro`.
    pub alternate_macros: bool,
    /// Start as if after `.nomacrocase`.
    pub case_sensitive_macros: bool,
    /// Keep a [`Transcript`](crate::Transcript) of the expanded statements.
    pub transcript: bool,
    /// Where `.include` and `.incbin` find files. Without it they fail.
    pub includes: Option<Arc<dyn Includes>>,
    /// The budgets.
    pub limits: Limits,
}

impl Options {
    /// Defines a symbol before the first line, as `-D NAME=VALUE` does. With no value it is 0.
    pub fn define(&mut self, name: &str, value: Option<&str>) -> Result<()> {
        let mut args = Cursor::new(name.as_bytes(), 0);
        if args.try_name().is_none_or(|word| word.text != name) {
            return Err(Error::new(format!("cannot define `{name}`, which is not the name of a symbol")));
        }
        let number = value.map_or(Ok(0), constant).map_err(|mut error| {
            error.0.diagnostic.message.insert_str(0, &format!("cannot define `{name}`: "));
            error
        })?;
        self.defines.push((name.to_owned(), number));
        Ok(())
    }
}

/// The value of an integer literal, which may have a minus sign.
pub fn constant(text: &str) -> Result<u64> {
    let mut args = Cursor::new(text.trim().as_bytes(), 0);
    let negative = args.eat(b'-');
    let number = args.integer()?;
    args.end().map(|()| if negative { number.wrapping_neg() } else { number })
}
