//! The stack of files, macro calls and loops that statements are read from.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::body::Rules;
use super::file::{File, Window};
use super::map::{Cause, Link};
use super::split::{Oddity, Splitter};
use super::{Body, Call, Each, Input, Site, SourceMap, Written};
use crate::error::Location;
use crate::expr::Op;
use crate::symbols::SymbolId;
use crate::transcript::Start;
use crate::{Assembler, Error, Result, Span};

/// What decides whether a loop makes another pass.
pub(crate) enum Repeat {
    Times(u64),
    Each(Each),
    While { condition: Rc<[Op]>, step: Option<Step> },
}

/// The assignment that `.for` makes after each pass.
pub(crate) struct Step {
    pub symbol: SymbolId,
    pub formula: Rc<[Op]>,
    /// The assignment as a statement, for the transcript.
    pub text: Vec<u8>,
}

enum Feed {
    File { index: u32, window: Window, splitter: Splitter, first_reading: bool },
    Macro { call: Call, next: usize },
    Loop { body: Rc<Body>, repeat: Repeat, next: usize },
}

impl Feed {
    /// Each kind has its own depth, at this index, and its own name.
    fn kind(&self) -> (usize, &'static str) {
        match self {
            Self::File { .. } => (0, "includes"),
            Self::Macro { .. } => (1, "macro calls"),
            Self::Loop { .. } => (2, "loops"),
        }
    }
}

struct Frame {
    feed: Feed,
    /// Its entry in the map's links, as in a [`Site`].
    link: u32,
    /// How many conditions were open when it began.
    conditions: usize,
}

#[derive(Default)]
pub(crate) struct Frames {
    pub map: SourceMap,
    /// The current statement.
    pub here: Site,
    /// Whether the current statement's text differs from what was written.
    pub altered: bool,
    stack: Vec<Frame>,
    depths: [u32; 3],
    /// Links up to this count are named by saved sites. Later ones are dropped when their frames end.
    pinned: usize,
    /// The index of each file by its name.
    files: FxHashMap<String, u32>,
    /// The index of each included file, by the file that included it and the name that it used.
    included: FxHashMap<(u32, String), u32>,
    locals_declared: u64,
}

impl Frames {
    fn pop(&mut self) -> Option<Frame> {
        let frame = self.stack.pop()?;
        self.depths[frame.feed.kind().0] -= 1;
        if frame.link > 0 {
            self.map.links.truncate(self.pinned.max(frame.link as usize - 1));
        }
        Some(frame)
    }

    fn link(&mut self, link: Link) -> u32 {
        self.map.links.push(link);
        self.map.links.len() as u32
    }

    /// Reads the start of a file. Returns its index, and whether it is new.
    fn open(&mut self, input: Input, reuse: bool) -> Result<(u32, bool)> {
        if let Some(&index) = self.files.get(&input.name).filter(|_| reuse) {
            return Ok((index, false));
        }
        let (name, index) = (input.name.clone(), self.map.files.len() as u32);
        self.map.files.push(File::open(input).map_err(|error| unreadable(&name, &error))?);
        self.files.insert(name, index);
        Ok((index, true))
    }
}

#[cold]
fn unreadable(name: &str, error: &std::io::Error) -> Error {
    Error::new(format!("cannot read `{name}`: {error}")).fatal()
}

impl Assembler {
    /// Saves the position of a part of the current statement.
    #[inline]
    pub fn site(&mut self, span: Span) -> Site {
        let site = self.statement_site();
        if self.frames.altered { site } else { site.part(span) }
    }

    /// Saves the position of the current statement.
    #[inline]
    pub fn statement_site(&mut self) -> Site {
        self.frames.pinned = self.frames.pinned.max(self.frames.here.link as usize);
        self.frames.here
    }

    /// What the saved sites stand for.
    pub fn source_map(&self) -> &SourceMap {
        &self.frames.map
    }

    /// Keeps only what the saved sites stand for.
    pub fn into_source_map(self) -> SourceMap {
        self.frames.map
    }

    pub(crate) fn start_input(&mut self, input: Input) -> Result<()> {
        let (index, _) = self.frames.open(input, false)?;
        self.push(self.file_feed(index, true), None)
    }

    pub(crate) fn start_include(&mut self, name: String) -> Result<()> {
        let key = (self.frames.here.written.file, name);
        let (index, new) = match self.frames.included.get(&key) {
            Some(&index) => (index, false),
            None => {
                let input = self.open_include(&key.1)?;
                self.frames.open(input, true)?
            }
        };
        self.frames.included.insert(key, index);
        self.spend_steps(2)?;
        self.push(self.file_feed(index, new), Some(Link { cause: Cause::Include, from: self.frames.here }))
    }

    pub(crate) fn open_include(&mut self, name: &str) -> Result<Input> {
        self.spend_steps(500)?;
        let includes = self.options.includes.as_ref();
        let includes = includes.ok_or_else(|| Error::new("files cannot be included in this source"))?;
        let from = self.frames.map.file_name(self.frames.here);
        includes.open(name, from).map_err(|error| unreadable(name, &error))
    }

    fn file_feed(&self, index: u32, first_reading: bool) -> Feed {
        let window = Window::new(&self.frames.map.files[index as usize]);
        Feed::File {
            index,
            window,
            splitter: Splitter { guest: self.guest.is_some(), open_comment: None },
            first_reading,
        }
    }

    pub(crate) fn start_call(&mut self, call: Call) -> Result<()> {
        self.push(Feed::Macro { call, next: 0 }, Some(Link { cause: Cause::Macro, from: self.frames.here }))
    }

    /// Starts a loop whose opening statement was `header`.
    pub(crate) fn start_loop(&mut self, body: Body, repeat: Repeat, header: Written) -> Result<()> {
        let from = Site { written: header, link: self.frames.here.link };
        self.push(Feed::Loop { body: Rc::new(body), repeat, next: 0 }, Some(Link { cause: Cause::Pass(1), from }))
    }

    #[inline]
    fn push(&mut self, feed: Feed, link: Option<Link>) -> Result<()> {
        let (kind, name) = feed.kind();
        self.check_depth(self.frames.depths[kind] as usize, name)?;
        self.frames.depths[kind] += 1;
        let link = link.map_or(0, |link| self.frames.link(link));
        self.frames.stack.push(Frame { feed, link, conditions: self.conditions.len() });
        Ok(())
    }

    /// Carries out `.exitm`.
    pub(crate) fn exit_expansion(&mut self) {
        let Some(frame) = self.frames.stack.last() else { return };
        let conditions = frame.conditions;
        match frame.feed {
            Feed::File { .. } => return self.warn(Error::new("`.exitm` is ignored outside a macro")),
            Feed::Loop { .. } => self.warn(Error::new("`.exitm` inside a loop leaves only the loop")),
            Feed::Macro { .. } => {}
        }
        self.conditions.truncate(conditions);
        match self.frames.stack.last_mut().map(|frame| &mut frame.feed) {
            Some(Feed::Loop { repeat, next, .. }) => (*repeat, *next) = (Repeat::Times(1), usize::MAX),
            Some(Feed::Macro { next, .. }) => *next = usize::MAX,
            _ => {}
        }
    }

    /// Reads the next statement, which may be empty, into `text`. Returns false at the end of the input.
    #[inline]
    pub(crate) fn next_statement(&mut self, text: &mut Vec<u8>) -> Result<bool> {
        text.clear();
        let frames = &mut self.frames;
        let Some(frame) = frames.stack.last_mut() else { return Ok(false) };
        frames.here.link = frame.link;
        let rules = Rules { dots_end_names: self.guest.is_some(), longest: self.options.limits.steps as usize };
        let mut steps = 1;
        match &mut frame.feed {
            Feed::File { index, window, splitter, first_reading } => {
                let (file, offset) = (&frames.map.files[*index as usize], window.offset);
                let lines = window.lines(file).map_err(|error| unreadable(&file.name, &error))?;
                if lines.is_empty() {
                    return self.end_frame();
                }
                let split = splitter.split(lines, offset, text);
                window.offset += split.next;
                let (start, length) = ((offset + split.written.start) as u32, split.written.len() as u32);
                (frames.here.written, frames.altered) = (Written { file: *index, start, length }, split.joined);
                let first_reading = *first_reading;
                if let Some(oddity) = split.oddity {
                    self.report_oddity(oddity)?;
                }
                if first_reading {
                    self.refill_steps();
                    return Ok(true);
                }
                steps += (split.next - text.len()) as u64 / 16;
            }
            Feed::Macro { call, next } if *next < call.definition.body.len() => {
                let index = std::mem::replace(next, *next + 1);
                (frames.here.written, frames.altered) = call.definition.body.origins[index];
                let statement = call.definition.body.statements.get(index);
                steps += call.search_cost(statement) + statement.len() as u64 / 64;
                if call.alternate {
                    let body = call.definition.body.clone();
                    let statement = body.statements.get(index);
                    let labels = call.declare_locals(statement, &mut frames.locals_declared)?;
                    frames.altered |= call.substitute(labels.unwrap_or(statement), &rules, text);
                } else {
                    frames.altered |= call.substitute(statement, &rules, text);
                }
            }
            Feed::Loop { body, repeat, next } if *next < body.len() => {
                let index = std::mem::replace(next, *next + 1);
                (frames.here.written, frames.altered) = body.origins[index];
                let statement = body.statements.get(index);
                steps += statement.len() as u64 / 64;
                match repeat {
                    Repeat::Each(each) => frames.altered |= each.substitute(statement, &rules, text),
                    _ => text.extend_from_slice(statement),
                }
            }
            Feed::Macro { .. } => return self.end_frame(),
            Feed::Loop { .. } => return self.end_pass(),
        }
        if text.len() > rules.longest && self.frames.altered {
            return Err(self.out_of_steps());
        }
        self.spend_steps(steps + text.len() as u64 / 16).map(|()| true)
    }

    #[cold]
    fn report_oddity(&mut self, oddity: Oddity) -> Result<()> {
        match oddity {
            Oddity::OpenString => self.warn(Error::new("a quote is still open at the end of this line")),
            Oddity::Nul => return Err(Error::new("this is not a text file: it holds a NUL byte").fatal()),
        }
        Ok(())
    }

    fn end_frame(&mut self) -> Result<bool> {
        if let Some(Frame { feed: Feed::File { index, splitter, .. }, .. }) = self.frames.pop()
            && let Some(start) = splitter.open_comment
        {
            let site = Site { written: Written { file: index, start: start as u32, length: 2 }, link: 0 };
            self.warn(Error::new("this comment is never closed").at_site(site));
        }
        Ok(true)
    }

    /// Starts the next pass of the innermost loop, or ends the loop.
    fn end_pass(&mut self) -> Result<bool> {
        let frames = &mut self.frames;
        let Some(Frame { feed: Feed::Loop { repeat, next, .. }, link, .. }) = frames.stack.last_mut() else {
            return Ok(true);
        };
        let Link { cause: Cause::Pass(pass), from } = frames.map.links[*link as usize - 1] else { return Ok(true) };
        (frames.here, frames.altered, *next) = (from, true, 0);
        // The link of a pass that a saved site names must stay as it is.
        if *link as usize <= frames.pinned {
            frames.map.links.push(Link { cause: Cause::Pass(pass), from });
            *link = frames.map.links.len() as u32;
        }
        frames.map.links[*link as usize - 1].cause = Cause::Pass(pass + 1);
        let again = match repeat {
            Repeat::Times(count) => Ok(pass < *count),
            Repeat::Each(each) => {
                each.index += 1;
                Ok(each.index < each.values.len())
            }
            Repeat::While { .. } => {
                let state = std::mem::replace(repeat, Repeat::Times(0));
                let again = self.passes_again(&state);
                if let Some(Frame { feed: Feed::Loop { repeat, .. }, .. }) = self.frames.stack.last_mut() {
                    *repeat = state;
                }
                again
            }
        };
        if !matches!(again, Ok(true)) {
            self.frames.pop();
        }
        again.map(|_| true).map_err(|error| error.or_at(Location::Site(self.statement_site())))
    }

    fn passes_again(&mut self, repeat: &Repeat) -> Result<bool> {
        let Repeat::While { condition, step } = repeat else { return Ok(false) };
        if let Some(step) = step {
            let value = self.evaluate_formula(&step.formula)?;
            self.set(step.symbol, value);
            self.transcribe(&step.text, Start::Here)?;
        }
        Ok(self.evaluate_formula(condition)?.to_number()? != 0)
    }
}
