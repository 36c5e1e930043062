use std::ops::Range;

use crate::input::Strings;
use crate::{Assembler, Result, SectionId, Site, Value};

/// The statements that were carried out, with macros, loops, conditions and includes expanded.
#[derive(Default)]
pub struct Transcript {
    texts: Strings,
    pub(crate) sites: Vec<Site>,
    outputs: Vec<(SectionId, Range<u64>)>,
}

/// One statement of a [`Transcript`].
#[derive(Clone, Debug)]
pub struct Entry<'a> {
    /// The statement, without comments.
    pub text: &'a [u8],
    /// Where it was written.
    pub site: Site,
    /// The section that was current after it.
    pub section: SectionId,
    /// The part of that section that it produced.
    pub output: Range<u64>,
}

/// Where the output of a statement starts.
#[derive(Clone, Copy)]
pub(crate) enum Start {
    At(Value),
    /// No section existed before the statement.
    OfSection,
    /// It has no output.
    Here,
}

impl Transcript {
    /// The statements in order.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.sites.iter().zip(&self.outputs).enumerate().map(|(index, (&site, (section, output)))| Entry {
            text: self.texts.get(index),
            site,
            section: *section,
            output: output.clone(),
        })
    }
}

impl Assembler {
    /// What was carried out, if the options asked to keep it.
    pub fn transcript(&self) -> &Transcript {
        &self.transcript
    }

    /// Notes a statement that has been carried out.
    #[inline]
    pub(crate) fn transcribe(&mut self, text: &[u8], start: Start) -> Result<()> {
        if self.options.transcript && !text.is_empty() { self.add_entry(text, start) } else { Ok(()) }
    }

    fn add_entry(&mut self, text: &[u8], start: Start) -> Result<()> {
        // Memory for the transcript is bounded by the budget of steps.
        self.steps = self.steps.saturating_sub(1);
        self.spend_output(text.len() as u64)?;
        let (after, site) = (self.position(), self.statement_site());
        let start = match start {
            Start::At(before) if before.section == after.section => before.number,
            Start::OfSection if after.section != SectionId::ABSOLUTE => 0,
            _ => after.number,
        };
        let transcript = &mut self.transcript;
        transcript.texts.text.extend_from_slice(text);
        transcript.texts.finish();
        transcript.sites.push(site);
        transcript.outputs.push((after.section, start..after.number));
        Ok(())
    }
}
