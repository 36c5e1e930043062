//! Statements that are not carried out as they are read: those that are recorded, and those that are skipped.

use super::table::{Directive, Flow};
use crate::cursor::continues_name;
use crate::input::{Body, Parameter, Repeat};
use crate::{Assembler, Cursor, Error, Result, Site, Target};

/// What happens to the next statement.
pub(crate) enum Mode {
    Assemble,
    /// Inside a branch that is not taken, and inside these blocks of it.
    Skip(Vec<Block>),
    Record(Box<Recording>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Block {
    Condition,
    /// A skipped condition that has had its `.else`.
    LastBranch,
    Macro,
    Loop,
}

impl Block {
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Condition | Self::LastBranch => ("condition", "`.endif`"),
            Self::Macro => ("macro", "`.endm`"),
            Self::Loop => ("loop", "`.endr`"),
        }
    }

    #[cold]
    pub(super) fn not_open(self) -> Error {
        let (noun, end) = self.words();
        Error::new(format!("there is no open {noun} for this {end} to close"))
    }

    #[cold]
    fn not_closed(self, site: Site) -> Error {
        let (noun, end) = self.words();
        Error::new(format!("this {noun} has no {end}")).at_site(site)
    }

    /// Checks that `end` is the right way to close this block.
    fn closed_by(self, end: Self) -> Result<()> {
        let (noun, wanted) = self.words();
        if self == end {
            Ok(())
        } else {
            Err(Error::new(format!("expected {wanted} to close the {noun}, found {}", end.words().1)))
        }
    }
}

/// What a body is recorded for.
pub(super) enum Purpose {
    Macro {
        name: Box<[u8]>,
        parameters: Vec<Parameter>,
    },
    Loop(Repeat),
    /// The opening statement was at fault, or the loop makes no pass.
    Nothing,
}

pub(crate) struct Recording {
    block: Block,
    purpose: Purpose,
    header: Site,
    body: Body,
    inner: Vec<Block>,
}

/// Where a statement starts after its labels, whose names may still hold `\name`, `\@` and `\()`.
#[inline]
pub(crate) fn after_labels(text: &[u8]) -> usize {
    let mut args = Cursor::new(text, 0);
    loop {
        let start = args.position();
        loop {
            args.at += match text[args.at..] {
                [byte, ..] if continues_name(byte) => 1,
                [b'\\', b'(', b')', ..] => 3,
                [b'\\', b'@', ..] => 2,
                [b'\\', ..] => 1,
                _ => break,
            };
        }
        if !args.eat(b':') {
            return start;
        }
    }
}

/// The directive of a statement, if it is one that opens, continues or closes a block.
#[inline]
fn flow_of(text: &[u8]) -> Option<Flow> {
    let mut args = Cursor::new(text, after_labels(text));
    if args.peek() != Some(b'.') {
        return None;
    }
    match Directive::named(args.name_bytes())? {
        Directive::Flow(flow) => Some(flow),
        _ => None,
    }
}

/// Refuses any text after the directive of a statement.
#[inline]
fn nothing_follows(text: &[u8]) -> Result<()> {
    let mut args = Cursor::new(text, after_labels(text));
    args.name_bytes();
    args.end()
}

impl Assembler {
    /// Records what follows, up to the end of `block`. It is read even if the header was at fault, so that its
    /// statements draw no errors of their own.
    pub(super) fn start_recording(&mut self, block: Block, header: Result<Purpose>) -> Result<()> {
        let (purpose, result) = match header {
            Ok(purpose) => (purpose, Ok(())),
            Err(error) => (Purpose::Nothing, Err(error)),
        };
        let header = Site { link: 0, ..self.frames.here };
        self.mode = Mode::Record(Box::new(Recording { block, purpose, header, body: Body::new(), inner: Vec::new() }));
        result.and_then(|()| self.spend_steps(4))
    }

    #[inline]
    pub(crate) fn record(&mut self, text: &[u8]) -> Result<()> {
        let Mode::Record(recording) = &mut self.mode else { return Ok(()) };
        match flow_of(text) {
            Some(Flow::Macro) => recording.inner.push(Block::Macro),
            Some(Flow::Loop(_)) => recording.inner.push(Block::Loop),
            Some(Flow::End(end)) => {
                recording.inner.last().unwrap_or(&recording.block).closed_by(end)?;
                if recording.inner.pop().is_none() {
                    // CLRX passes over the rest, where some write the macro's name.
                    if let Err(rest) = nothing_follows(text) {
                        self.warn(rest.note("the rest of the statement is ignored"));
                    }
                    return self.finish_recording();
                }
            }
            _ => {}
        }
        recording.body.push(text, self.frames.here.written, self.frames.altered);
        Ok(())
    }

    fn finish_recording(&mut self) -> Result<()> {
        let Mode::Record(recording) = std::mem::replace(&mut self.mode, Mode::Assemble) else { return Ok(()) };
        match recording.purpose {
            Purpose::Macro { name, parameters } => self.macros.add(name, parameters, recording.body),
            Purpose::Loop(repeat) => self.run_loop(recording.body, repeat, recording.header)?,
            Purpose::Nothing => {}
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn skip(&mut self, text: &[u8], target: &mut dyn Target) -> Result<()> {
        let (Some(flow), Mode::Skip(inner)) = (flow_of(text), &mut self.mode) else { return Ok(()) };
        match (flow, inner.last()) {
            (Flow::Macro, _) => inner.push(Block::Macro),
            (Flow::Loop(_), _) => inner.push(Block::Loop),
            (Flow::End(end), open) => {
                open.unwrap_or(&Block::Condition).closed_by(end)?;
                inner.pop();
            }
            // Conditions in a body need not balance until it is expanded.
            (_, Some(Block::Macro | Block::Loop)) => {}
            (Flow::If(_), _) => inner.push(Block::Condition),
            (Flow::EndIf, Some(_)) => {
                inner.pop();
                return nothing_follows(text);
            }
            (Flow::Else(_), Some(Block::LastBranch)) => return Err(Error::new("no branch can follow `.else`")),
            (Flow::Else(None), Some(_)) => inner.last_mut().into_iter().for_each(|open| *open = Block::LastBranch),
            (Flow::Else(_), None) => {
                self.mode = Mode::Assemble;
                return self.statement(text, target);
            }
            (Flow::EndIf, None) => {
                self.mode = Mode::Assemble;
                return self.statement(&blank_labels(text), target);
            }
            _ => {}
        }
        Ok(())
    }

    pub(crate) fn report_open_blocks(&mut self) {
        if let Mode::Record(recording) = &self.mode {
            self.error(recording.block.not_closed(recording.header).fatal());
        } else if let Some(condition) = self.conditions.last() {
            self.error(Block::Condition.not_closed(condition.site));
        }
    }
}

/// A label before `.endif` lies in the branch that ends there.
fn blank_labels(text: &[u8]) -> std::borrow::Cow<'_, [u8]> {
    match after_labels(text) {
        0 => text.into(),
        start => [&vec![b' '; start], &text[start..]].concat().into(),
    }
}
