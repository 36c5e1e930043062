//! `run --trace`: the flags, and writing steps as they happen.

use std::io::{self, IsTerminal, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use clap::ValueHint;
use lanesmith_diag::Diagnostic;
use lanesmith_observe::see::trace::{Sink, Tracer};
use lanesmith_observe::see::{Argument, CodePlace, debug};

use crate::cli::output::OutputFile;
use crate::cli::{json_seen, report};
use crate::trace::{Filter, Step};
use crate::{Error, Result};

const BUFFER_BYTES: usize = 1 << 16;

#[derive(clap::Args)]
#[command(next_help_heading = "Tracing (each of these turns it on)")]
pub struct TraceArgs {
    /// Print each instruction that runs, with its line, its mask and the values that it wrote
    #[arg(long)]
    trace: bool,

    /// Write the trace to this file, and not to standard output
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub trace_file: Option<PathBuf>,

    /// On standard output, jsonl implies --json [default: jsonl with --json or a .jsonl file, otherwise text]
    #[arg(long, value_name = "FORMAT")]
    trace_format: Option<Format>,

    /// Only this work-group; repeat it for more
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = debug::parse_group)]
    trace_group: Vec<[u32; 3]>,

    /// Only these waves of a work-group, such as 0,2-3
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = parse_range)]
    trace_wave: Vec<RangeInclusive<u32>>,

    /// Only these lanes of a wave, such as 0-3,63
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = parse_range)]
    trace_lane: Vec<RangeInclusive<u32>>,

    /// Only these lines or addresses, such as 12,macros.s:3-9,0x40-0x80
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    trace_line: Vec<CodePlace>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    #[value(alias = "json")]
    Jsonl,
}

fn parse_range(text: &str) -> Result<RangeInclusive<u32>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let range = first.trim().parse().ok().zip(last.trim().parse().ok()).map(|(first, last)| first..=last);
    range.filter(|range| !range.is_empty()).ok_or("expected a number, or a range such as 0-3")
}

impl TraceArgs {
    fn is_on(&self) -> bool {
        let filters = self.trace_group.len() + self.trace_wave.len() + self.trace_lane.len() + self.trace_line.len();
        self.trace || self.trace_file.is_some() || self.trace_format.is_some() || filters > 0
    }

    fn file(&self) -> Option<&Path> {
        self.trace_file.as_deref().filter(|&path| path != Path::new("-"))
    }

    /// Whether a progress bar would get in its way.
    pub fn prints(&self) -> bool {
        self.is_on() && self.file().is_none()
    }

    /// Whether standard output must hold nothing but JSON for its sake.
    pub fn prints_json(&self) -> bool {
        self.prints() && self.trace_format == Some(Format::Jsonl)
    }

    /// `json` is whether the command's own result is.
    pub fn tracer(&self, arguments: Vec<Argument>, json: bool) -> Result<Option<Tracer<Writer>>> {
        if !self.is_on() {
            return Ok(None);
        }
        let mut filter = self.trace_group.iter().copied().fold(Filter::new(), Filter::group);
        filter = self.trace_wave.iter().cloned().fold(filter, Filter::waves);
        filter = self.trace_lane.iter().cloned().fold(filter, Filter::lanes);
        filter = self.trace_line.iter().cloned().fold(filter, Filter::place);
        let is_json = json || self.file().and_then(Path::extension).is_some_and(|extension| extension == "jsonl");
        let writer = Writer {
            format: self.trace_format.unwrap_or(if is_json { Format::Jsonl } else { Format::Text }),
            file: self.file().map(OutputFile::create).transpose()?,
            batch: if self.prints() && io::stdout().is_terminal() { 0 } else { BUFFER_BYTES },
            buffer: Vec::new(),
            is_empty: true,
            ended: None,
        };
        Ok(Some(Tracer::new(filter, arguments, writer)))
    }
}

pub struct Writer {
    format: Format,
    file: Option<OutputFile>,
    /// How many bytes to gather before writing them.
    batch: usize,
    buffer: Vec<u8>,
    is_empty: bool,
    /// Set once nothing more can be written. The kernel goes on, so that its results are not lost too.
    ended: Option<Result<()>>,
}

impl Writer {
    fn flush(&mut self) {
        self.ended = match &mut self.file {
            Some(file) => file.write(&self.buffer).err().map(Err),
            None => io::stdout().write_all(&self.buffer).err().map(|cause| match cause.kind() {
                io::ErrorKind::BrokenPipe => Ok(()),
                _ => Err(Error::io("write to", Path::new("standard output"), &cause)),
            }),
        };
        self.buffer.clear();
    }

    pub fn finish(mut self) -> Result<()> {
        if self.is_empty {
            report::diagnostics([&Diagnostic::warning("the trace is empty: nothing that ran passed its filters")]);
        }
        if self.ended.is_none() {
            self.flush();
        }
        self.ended.unwrap_or_else(|| self.file.map_or(Ok(()), OutputFile::commit))
    }
}

impl Sink for Writer {
    fn offer(&mut self, step: impl FnOnce() -> Step) {
        self.is_empty = false;
        if self.ended.is_some() {
            return;
        }
        let written = match self.format {
            Format::Text => writeln!(self.buffer, "{}", step()),
            Format::Jsonl => writeln!(self.buffer, "{}", json_seen::step(&step())),
        };
        written.expect("a vector takes all that it is given");
        if self.buffer.len() > self.batch {
            self.flush();
        }
    }
}
