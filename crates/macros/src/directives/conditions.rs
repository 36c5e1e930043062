//! `.if` and its kin.

use super::blocks::{Block, Mode};
use super::macros::space_separates;
use super::table::{Question, Test};
use crate::symbols::{State, SymbolId};
use crate::{Assembler, Cursor, Error, Result, Site, Target};

/// An `.if` whose `.endif` has not come yet.
pub(crate) struct Condition {
    pub(super) site: Site,
    /// Whether a branch has been taken, so that no later one is.
    decided: bool,
    has_else: bool,
}

impl Assembler {
    pub(super) fn open_condition(&mut self, test: Test, args: &mut Cursor, target: &mut dyn Target) -> Result<()> {
        self.conditions.push(Condition { site: Site { link: 0, ..self.frames.here }, decided: false, has_else: false });
        self.continue_condition(Some(test), args, target)
    }

    pub(super) fn continue_condition(
        &mut self,
        test: Option<Test>,
        args: &mut Cursor,
        target: &mut dyn Target,
    ) -> Result<()> {
        let &Condition { site, decided, has_else } =
            self.conditions.last().ok_or_else(|| Error::new("there is no `.if` before this branch"))?;
        let taken = match test {
            _ if has_else => {
                Err(Error::new("no branch can follow `.else`").label_site(site, "the condition starts here"))
            }
            None => Ok(!decided),
            Some(_) if decided => {
                args.take_rest();
                Ok(false)
            }
            Some(Test(question, wanted)) => self.ask(question, args, target).map(|answer| answer == wanted),
        };
        // After an error no branch is taken, since it might be the wrong one.
        if let Some(condition) = self.conditions.last_mut() {
            condition.decided |= !matches!(taken, Ok(false));
            condition.has_else |= test.is_none();
        }
        if !matches!(taken, Ok(true)) {
            self.mode = Mode::Skip(Vec::new());
        }
        taken.map(drop)
    }

    pub(super) fn close_condition(&mut self) -> Result<()> {
        self.conditions.pop().map(drop).ok_or_else(|| Block::Condition.not_open())
    }

    fn ask(&mut self, question: Question, args: &mut Cursor, target: &mut dyn Target) -> Result<bool> {
        Ok(match question {
            Question::Zero => self.number(args)? == 0,
            Question::Negative => (self.number(args)? as i64) < 0,
            Question::Positive => (self.number(args)? as i64) > 0,
            Question::Defined => {
                let id = self.symbols.find(args.symbol()?.text.as_bytes());
                id.is_some_and(|id| id == SymbolId::DOT || self.symbols[id].state != State::Undefined)
            }
            Question::Blank => args.take_rest().is_empty(),
            Question::SameText => {
                self.charge_steps(1);
                let mut sides = args.take_rest().splitn(2, |&byte| byte == b',').map(tokens);
                let (Some(left), Some(right)) = (sides.next(), sides.next()) else {
                    return Err(args.expected("`,` and a second text"));
                };
                left == right
            }
            Question::SameString => {
                self.charge_steps(1);
                let left = args.string()?;
                args.expect(b',')?;
                left == args.string()?
            }
            Question::Target(query) => self.spend_steps(4).and_then(|()| target.query(query, args))?,
        })
    }
}

/// `text` without the spaces that lie outside quotes and keep no tokens apart.
fn tokens(text: &[u8]) -> Vec<u8> {
    let (mut out, mut quote, mut spaced) = (Vec::with_capacity(text.len()), None, false);
    for &byte in text {
        if byte == b' ' && quote.is_none() {
            spaced = true;
            continue;
        }
        if std::mem::take(&mut spaced)
            && out.last().is_some_and(|&last| matches!(byte, b'"' | b'\'') || space_separates(last, byte) == Some(true))
        {
            out.push(b' ');
        }
        quote = match (quote, byte) {
            (None, b'"' | b'\'') => Some(byte),
            (Some(open), _) if open == byte => None,
            _ => quote,
        };
        out.push(byte);
    }
    out
}
