//! The assembler's state, and its loop over statements.

use crate::cursor::{continues_name, name_text};
use crate::directives::{Condition, Directive, Macros, Mode, Permanence};
use crate::error::{Location, quote};
use crate::expr::{Pending, Ready, Scratch, truncation};
use crate::input::Frames;
use crate::report::Report;
use crate::symbols::Symbols;
use crate::transcript::Start;
use crate::{
    Cursor, Error, Field, Fixup, Guest, Holds, Input, Labels, Options, Result, Section, SectionId, Site, Span, Target,
    Transcript, Value,
};

/// Assembles one program.
pub struct Assembler {
    pub(crate) options: Options,
    /// Set when the macros stand in front of another language.
    pub(crate) guest: Option<Guest>,
    pub(crate) frames: Frames,
    pub(crate) mode: Mode,
    pub(crate) conditions: Vec<Condition>,
    pub(crate) macros: Macros,
    pub(crate) symbols: Symbols,
    pub(crate) scratch: Scratch,
    pub(crate) pending: Pending,
    pub(crate) sections: Vec<Section>,
    pub(crate) current: SectionId,
    pub(crate) transcript: Transcript,
    pub(crate) report: Report,
    /// What is left of the budget of steps.
    pub(crate) steps: u64,
    /// What is left of the budget of output.
    pub(crate) room: u64,
    /// Set by `.end`.
    pub(crate) ended: bool,
    /// Set by an error after which nothing more is worth saying.
    pub(crate) stopped: bool,
    begun: bool,
}

impl Assembler {
    /// An assembler that has read nothing yet.
    pub fn new(options: Options) -> Self {
        Self {
            guest: None,
            frames: Frames::default(),
            mode: Mode::Assemble,
            conditions: Vec::new(),
            macros: Macros::new(&options),
            symbols: Symbols::new(),
            scratch: Scratch::default(),
            pending: Pending::default(),
            sections: vec![Section::new("absolute", Holds::Space, Labels::Absolute)],
            current: SectionId::ABSOLUTE,
            transcript: Transcript::default(),
            report: Report::default(),
            steps: options.limits.steps,
            room: options.limits.output,
            ended: false,
            stopped: false,
            begun: false,
            options,
        }
    }

    /// Assembles the inputs as one program and applies every fix-up. See [`failed`](Self::failed) for the outcome.
    pub fn run(&mut self, inputs: Vec<Input>, target: &mut dyn Target) {
        for (name, number) in std::mem::take(&mut self.options.defines) {
            if name == "." {
                self.warn(Error::new("the definition of `.` is ignored"));
            } else {
                let id = self.symbols.intern_global(name.as_bytes());
                self.set(id, Value::absolute(number));
            }
        }
        self.flush(None);
        for input in inputs {
            if !self.ended && !self.stopped {
                self.read(input, target);
            }
        }
        if !self.stopped {
            self.finish(target);
        }
        self.flush(None);
    }

    /// Whether the target has been asked for its first section.
    #[inline]
    pub fn has_begun(&self) -> bool {
        self.begun
    }

    /// Asks the target for its first section, unless that has been done.
    #[inline]
    pub fn begin(&mut self, target: &mut dyn Target) -> Result<()> {
        if std::mem::replace(&mut self.begun, true) { Ok(()) } else { target.begin(self).map_err(Error::fatal) }
    }

    fn read(&mut self, input: Input, target: &mut dyn Target) {
        if let Err(error) = self.start_input(input) {
            return self.error(error);
        }
        let mut text = Vec::new();
        while !self.ended && !self.stopped {
            let result = match self.next_statement(&mut text) {
                Ok(false) => return,
                Ok(true) if text.is_empty() => Ok(()),
                Ok(true) => match self.mode {
                    Mode::Assemble => self.statement(&text, target),
                    Mode::Skip(_) => self.skip(&text, target),
                    Mode::Record(_) => self.record(&text),
                },
                Err(error) => Err(error),
            };
            if let Err(error) = result {
                self.error(error);
            }
            if !self.pending.ready.is_empty() {
                self.apply_fixups(target);
            }
            if !self.report.queue.is_empty() {
                self.flush(Some(&text));
            }
        }
    }

    fn finish(&mut self, target: &mut dyn Target) {
        self.report_open_blocks();
        if !self.failed()
            && let Err(error) = self.begin(target).and_then(|()| target.lay_out(self))
        {
            self.error(error);
        }
        if !self.failed() {
            self.resolve_after_layout();
            self.apply_fixups(target);
        }
        self.report_undefined(target);
        if !self.failed() {
            self.report_cycle();
        }
    }

    #[inline]
    pub(crate) fn statement(&mut self, text: &[u8], target: &mut dyn Target) -> Result<()> {
        if let Some(guest) = self.guest {
            return self.guest_statement(text, guest, target);
        }
        if !self.begun && mentions_position(text) {
            self.begin(target)?;
        }
        let mut args = Cursor::new(text, 0);
        let (start, name) = loop {
            let start = args.position();
            let name = args.leading_name();
            if name.is_empty() || args.peek() != Some(b':') || args.rest().starts_with(b"::") {
                break (start, name);
            }
            let span = Span { start, end: start + name.len() };
            args.at += 1;
            self.label(name, target).map_err(|error| error.or_at(Location::Span(span)))?;
            self.transcribe(&text[start..args.at], Start::Here)?;
        };
        let span = Span { start, end: start + name.len() };
        let before = if self.begun { Start::At(self.position()) } else { Start::OfSection };
        let is_output = match name {
            [] if args.at_end() => false,
            [] | [b'0'..=b'9', ..] => return Err(Cursor::new(text, start).expected("a statement")),
            _ if args.eat(b'=') => self.assign(span, &mut args, Permanence::Variable, target).map(|()| true)?,
            [b'.', _, ..] => self.dotted(span, &mut args, target)?,
            _ if self.call_macro(name, &mut args)? => false,
            _ => {
                self.begin(target)?;
                // Encoding takes about as long as reading a short statement.
                self.charge_steps(1);
                target.instruction(self, span, text).map(|()| true)?
            }
        };
        if is_output { self.transcribe(&text[start..], before) } else { Ok(()) }
    }

    fn label(&mut self, name: &[u8], target: &mut dyn Target) -> Result<()> {
        self.begin(target)?;
        self.require_positions()?;
        if name[0].is_ascii_digit() {
            self.define_numbered_label(name);
            return Ok(());
        }
        // A label may replace a variable, but nothing replaces a label.
        let id = self.assignable(name, false)?;
        self.symbols[id].fixed = true;
        self.set(id, self.position());
        target.label(self, name)
    }

    /// Carries out a statement that starts with a dot. Returns whether it belongs in the transcript.
    fn dotted(&mut self, span: Span, args: &mut Cursor, target: &mut dyn Target) -> Result<bool> {
        let name = &args.text[span.start..span.end];
        if let Some(directive) = Directive::named(name) {
            self.directive(directive, args, target)?;
            return Ok(!directive.expands());
        }
        let lower = name_text(name).to_ascii_lowercase();
        self.spend_steps(2)?;
        if target.directive(self, &lower, args)? {
            return args.end().map(|()| true);
        }
        if self.call_macro(name, args)? {
            return Ok(false);
        }
        let known = Directive::names().chain(target.directives().into_iter().map(str::to_owned));
        Err(Error::new(format!("unknown directive {}", quote(name))).at(span).suggest(&lower, known))
    }

    fn apply_fixups(&mut self, target: &mut dyn Target) {
        while let Some((ready, site)) = self.pending.ready.pop() {
            let queued = self.report.queue.len();
            if let Err(error) = self.apply(ready, target) {
                self.error(error);
            }
            self.point_at(queued, site);
        }
    }

    fn apply(&mut self, ready: Ready, target: &mut dyn Target) -> Result<()> {
        let (section, offset, size, number) = match ready {
            Ready::Value(fixup @ Fixup { field: Field::Custom(kind), .. }, value) => {
                return target.patch(self, fixup, kind, value);
            }
            Ready::Value(Fixup { section, offset, field: Field::Integer(size) }, value) => {
                (section, offset, size, value.to_number()?)
            }
            Ready::Relocation(word) => (word.section, word.offset, 4, target.relocate(self, word)?.into()),
        };
        if let Some(warning) = truncation(number, u32::from(size) * 8) {
            self.warn(warning);
        }
        let bytes = &mut self.section_mut(section).bytes[offset as usize..][..size.into()];
        bytes.copy_from_slice(&number.to_le_bytes()[..size.into()]);
        Ok(())
    }

    /// Points the messages that were queued from index `first` on at `site`.
    fn point_at(&mut self, first: usize, site: Site) {
        for message in &mut self.report.queue[first..] {
            message.0.at = Location::Site(site);
        }
    }
}

/// Whether a statement uses `.`, which needs a section to be a position in.
fn mentions_position(text: &[u8]) -> bool {
    if !text.contains(&b'.') {
        return false;
    }
    let outside_strings = text.split(|&byte| byte == b'"').step_by(2);
    outside_strings.flat_map(|part| part.split(|&byte| !continues_name(byte))).any(|word| word == b".")
}
