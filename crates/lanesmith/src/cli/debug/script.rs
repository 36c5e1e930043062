//! The debugger without a screen: commands from a file, a pipe or a plain prompt.

use std::collections::VecDeque;
use std::io::{self, BufRead, IsTerminal};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use lanesmith_diag::{Diagnostic, Place, Source};
use lanesmith_observe::see::debug::{Console, Stop};
use signal_hook::consts::SIGINT;

use crate::cli::{output, report};
use crate::{Error, Result};

pub const PROMPT: &str = "(lanesmith) ";

pub struct Script {
    /// Each with its place, unless it came from a flag.
    queue: VecDeque<(String, Option<Place>)>,
    /// How many lines have come from standard input, if that is where the rest come from.
    stdin_lines: Option<u32>,
    /// Set by Ctrl-C, if a person is typing. Their mistakes do not end the session.
    interrupted: Option<Arc<AtomicBool>>,
    failure: Option<Error>,
}

fn command(file: &str, line: u32, text: &str) -> (String, Option<Place>) {
    let (file, width) = (file.to_owned(), text.len() as u32);
    (text.to_owned(), Some(Place { file, line, column: 1, width, text: text.to_owned(), chain: Vec::new() }))
}

impl Script {
    pub fn open(path: Option<&Path>, first: &[String]) -> Result<Self> {
        let queue = first.iter().map(|command| (command.clone(), None)).collect();
        let mut script = Self { queue, stdin_lines: None, interrupted: None, failure: None };
        if let Some(path) = path.filter(|&path| path != Path::new("-")) {
            let bytes = std::fs::read(path).map_err(|cause| Error::io("read", path, &cause))?;
            let source = Source::decode(path.display().to_string(), bytes)?;
            script
                .queue
                .extend((1..).zip(source.text().lines()).map(|(line, text)| command(source.name(), line, text)));
            return Ok(script);
        }
        script.stdin_lines = Some(0);
        if io::stdin().is_terminal() {
            // Where no handler can be set, Ctrl-C ends the process.
            let _ = signal_hook::flag::register(SIGINT, script.interrupted.insert(Arc::default()).clone());
        }
        Ok(script)
    }

    /// Why the script ended early, if it did.
    pub fn close(self) -> Result<()> {
        self.failure.map_or(Ok(()), Err)
    }

    /// The next command, once it is on the transcript.
    fn next(&mut self) -> Result<Option<(String, Option<Place>)>> {
        let (next, is_typed) = match self.queue.pop_front() {
            Some(queued) => (Some(queued), false),
            None => (self.read_line()?, self.interrupted.is_some()),
        };
        let echoed = next.as_ref().map(|(text, _)| text.trim()).filter(|it| !it.is_empty() && !it.starts_with('#'));
        if let Some(text) = echoed.filter(|text| !is_typed && !text.starts_with("echo")) {
            output::stdout(|out| writeln!(out, "{PROMPT}{text}"))?;
        }
        Ok(next)
    }

    fn read_line(&mut self) -> Result<Option<(String, Option<Place>)>> {
        let Some(count) = &mut self.stdin_lines else { return Ok(None) };
        if self.interrupted.is_some() {
            output::stdout(|out| write!(out, "{PROMPT}"))?;
        }
        let mut line = Vec::new();
        let read = io::stdin().lock().read_until(b'\n', &mut line);
        read.map_err(|cause| Error::io("read", Path::new("standard input"), &cause))?;
        self.interrupted.iter().for_each(|flag| flag.store(false, Relaxed));
        *count += 1;
        let text = String::from_utf8_lossy(&line);
        Ok((!line.is_empty()).then(|| command("<stdin>", *count, text.trim_start_matches('\u{feff}').trim_end())))
    }

    fn converse(&mut self, stop: &mut Stop) -> Result<()> {
        output::stdout(|out| {
            stop.diagnostics().iter().try_for_each(|diagnostic| writeln!(out, "{diagnostic}"))?;
            stop.remarks().try_for_each(|remark| writeln!(out, "{remark}"))?;
            writeln!(out, "{}", stop.position())
        })?;
        while !stop.is_over() {
            let Some((command, place)) = self.next()? else { break };
            match stop.execute(&command) {
                Ok(reply) if reply.is_empty() => {}
                Ok(reply) => output::stdout(|out| writeln!(out, "{reply}"))?,
                Err(why) if self.interrupted.is_some() => report::diagnostics([&Diagnostic::error(why)]),
                Err(why) => return Err(place.into_iter().fold(Diagnostic::error(why), Diagnostic::at).into()),
            }
        }
        Ok(())
    }
}

impl Console for Script {
    fn attend(&mut self, stop: &mut Stop) {
        self.failure = self.converse(stop).err();
    }

    fn interrupts(&mut self) -> bool {
        self.interrupted.as_ref().is_some_and(|flag| flag.swap(false, Relaxed))
    }
}
