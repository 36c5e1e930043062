//! `.rept`, `.irp`, `.irpc`, `.for` and `.while`.

use super::blocks::{Block, Purpose};
use super::table::Loop;
use crate::input::{Body, Each, Repeat, Step, Strings};
use crate::transcript::Start;
use crate::{Assembler, Cursor, Error, Result, Site, Value};

impl Assembler {
    pub(super) fn open_loop(&mut self, kind: Loop, args: &mut Cursor) -> Result<()> {
        let repeat = match kind {
            Loop::Times => self.times(args),
            Loop::EachArgument => self.each(args, false),
            Loop::EachCharacter => self.each(args, true),
            Loop::For => self.for_header(args),
            Loop::While => self.formula(args).map(|condition| Repeat::While { condition, step: None }),
        };
        let header = repeat.and_then(|repeat| args.end().map(|()| repeat));
        if let Ok(Repeat::While { condition, .. }) = &header
            && self.evaluate_formula(condition).is_ok_and(|value| value == Value::absolute(0))
        {
            let warning = Error::new("this condition is false from the start, but the loop still makes one pass");
            self.warn(
                warning.note("as in CLRX, the condition is tested after each pass").help("guard the loop with `.if`"),
            );
        }
        self.start_recording(Block::Loop, header.map(Purpose::Loop))
    }

    fn times(&mut self, args: &mut Cursor) -> Result<Repeat> {
        let start = args.position();
        match self.number(args)? as i64 {
            count @ ..0 => {
                Err(Error::new(format!("a loop cannot be repeated {count} times")).at(args.span_from(start)))
            }
            count => Ok(Repeat::Times(count as u64)),
        }
    }

    fn each(&mut self, args: &mut Cursor, by_character: bool) -> Result<Repeat> {
        let name = args.name("the name of the loop's parameter")?.text.as_bytes().into();
        args.eat(b',');
        let mut values = Strings::with_capacity(8, args.rest().len());
        while !args.at_end() {
            if args.eat(b',') && by_character {
                values.text.push(b',');
            }
            self.argument(args, &mut values.text)?;
            if !by_character {
                values.finish();
            }
        }
        if by_character {
            for character in std::mem::take(&mut values.text) {
                values.text.push(character);
                values.finish();
            }
        }
        if values.len() == 0 {
            values.finish();
        }
        Ok(Repeat::Each(Each { name, values, index: 0 }))
    }

    fn for_header(&mut self, args: &mut Cursor) -> Result<Repeat> {
        let name = args.symbol()?;
        args.expect(b'=')?;
        let first = self.value(args)?;
        let symbol = self.assignable(name.text.as_bytes(), false).map_err(|error| error.at(name.span))?;
        self.set(symbol, first);
        if self.guest.is_none() {
            self.transcribe(&args.text[name.span.start..args.at], Start::Here)?;
        }
        args.expect(b',')?;
        let condition = self.formula(args)?;
        args.expect(b',')?;
        let text = if self.guest.is_none() { [name.text.as_bytes(), b" = ", args.rest()].concat() } else { Vec::new() };
        Ok(Repeat::While { condition, step: Some(Step { symbol, formula: self.formula(args)?, text }) })
    }

    pub(super) fn run_loop(&mut self, body: Body, repeat: Repeat, header: Site) -> Result<()> {
        if let Repeat::Times(count) = repeat {
            let steps = count.saturating_mul(body.len() as u64);
            if steps == 0 {
                return Ok(());
            }
            // There is no need to run a loop to see that it is too long, unless it can leave early.
            if steps > self.steps && memchr::memmem::find(&body.text().to_ascii_lowercase(), b".exitm").is_none() {
                let site = Site { link: self.statement_site().link, ..header };
                return Err(self.out_of_steps().at_site(site));
            }
        }
        self.start_loop(body, repeat, header.written)
    }
}
