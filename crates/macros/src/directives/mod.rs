//! The directives that need no knowledge of the target.

mod blocks;
mod conditions;
mod data;
mod loops;
mod macros;
mod symbols;
mod table;

use crate::{Assembler, Cursor, Error, Result, Target};
pub(crate) use blocks::{Mode, after_labels};
pub(crate) use conditions::Condition;
pub(crate) use macros::Macros;
pub(crate) use symbols::Permanence;
pub(crate) use table::Directive;
use table::{Flow, Notice};

/// Reads one or more items with commas between them.
fn list(args: &mut Cursor, mut item: impl FnMut(&mut Cursor) -> Result<()>) -> Result<()> {
    loop {
        item(args)?;
        if !args.eat(b',') {
            return if args.at_end() { Ok(()) } else { Err(args.expected("`,` or the end of the statement")) };
        }
    }
}

/// Reads a string that is a message or a file's name.
fn text(args: &mut Cursor) -> Result<String> {
    Ok(lanesmith_diag::text::lenient_utf8(&args.string()?))
}

impl Assembler {
    #[inline]
    pub(crate) fn directive(&mut self, directive: Directive, args: &mut Cursor, target: &mut dyn Target) -> Result<()> {
        match directive {
            Directive::Flow(flow) => self.flow(flow, args, target),
            Directive::Naming(naming) => self.naming(naming, args, target),
            Directive::Notice(notice) => self.notice(notice, args),
            Directive::Data(data) => self.begin(target).and_then(|()| self.data(data, args)),
            Directive::Movement(movement) => self.begin(target).and_then(|()| self.movement(movement, args, target)),
            Directive::Attribute(attribute) => self.attribute(attribute, args),
        }?;
        args.end()
    }

    fn flow(&mut self, flow: Flow, args: &mut Cursor, target: &mut dyn Target) -> Result<()> {
        match flow {
            Flow::If(test) => return self.open_condition(test, args, target),
            Flow::Else(test) => return self.continue_condition(test, args, target),
            Flow::EndIf => return self.close_condition(),
            Flow::Macro => return self.define_macro(args, target),
            Flow::Loop(kind) => return self.open_loop(kind, args),
            Flow::End(block) => return Err(block.not_open()),
            Flow::Purge => self.purge_macro(args)?,
            Flow::Exit => self.exit_expansion(),
            Flow::AlternateMacros(on) => self.macros.alternate = on,
            Flow::MacrosIgnoreCase(on) => self.macros.ignore_case = on,
            Flow::Stop => self.ended = true,
            Flow::Include => {
                let name = text(args)?;
                args.end()?;
                self.start_include(name)?;
            }
        }
        Ok(())
    }

    fn notice(&mut self, notice: Notice, args: &mut Cursor) -> Result<()> {
        let mut message_or = |default: &str| if args.at_end() { Ok(default.to_owned()) } else { text(args) };
        match notice {
            Notice::Abort => return Err(Error::new("`.abort` was reached").fatal()),
            Notice::Err => return Err(Error::new("`.err` was reached")),
            Notice::Error => return Err(Error::new(message_or("`.error` was reached")?)),
            Notice::Warning => self.warn(Error::new(message_or("`.warning` was reached")?)),
            Notice::Fail => {
                let code = self.number(args)? as i64;
                let message = Error::new(format!("`.fail {code}` was reached"));
                if code < 500 { self.error(message) } else { self.warn(message) }
            }
            Notice::Print => {
                let line = args.string()?;
                args.end()?;
                self.spend_output(line.len() as u64 + 1)?;
                self.report.messages.printed.extend(line.iter().chain(b"\n"));
            }
            Notice::Title => drop(args.string()?),
            Notice::Ignored => {
                args.take_rest();
                self.warn(Error::new("this directive is ignored"));
            }
        }
        Ok(())
    }
}
