//! The terminal: taking it over, waiting for keys, and giving it back.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use lanesmith_observe::see::debug::{Console, Stop};
use ratatui::DefaultTerminal;
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyEvent};
use signal_hook::consts::TERM_SIGNALS;

use super::draw;
use super::keys::{View, is_control};
use crate::{Error, Result};

/// How long to wait for a key before looking for a signal, and to run before saying so.
const PATIENCE: Duration = Duration::from_millis(200);

pub struct Screen {
    /// It is taken over at the first stop, so that a launch that cannot start leaves it alone.
    terminal: Option<DefaultTerminal>,
    view: View,
    commands: VecDeque<String>,
    /// Pressed while the kernel ran.
    typed_ahead: VecDeque<KeyEvent>,
    /// The screen as the kernel resumed, and when that was, until it has been marked as running.
    left: Option<(Buffer, Instant)>,
    terminated: Arc<AtomicBool>,
    failure: Option<io::Error>,
}

impl Screen {
    pub fn new(kernel: &str, commands: &[String]) -> Self {
        let terminated = Arc::<AtomicBool>::default();
        for &signal in TERM_SIGNALS {
            // Without a handler the signal still ends the process, but leaves the terminal raw.
            let _ = signal_hook::flag::register(signal, terminated.clone());
        }
        let (view, commands) = (View::new(kernel), commands.iter().cloned().collect());
        Self { terminal: None, view, commands, typed_ahead: VecDeque::new(), left: None, terminated, failure: None }
    }

    pub fn close(mut self) -> Result<()> {
        match self.failure.take() {
            _ if self.terminated.load(Relaxed) => Err(Error::new("a signal ended the session")),
            Some(cause) => Err(Error::new(format!("cannot use the terminal: {cause}"))),
            None => Ok(()),
        }
    }

    fn converse(&mut self, stop: &mut Stop) -> io::Result<()> {
        let terminal = match &mut self.terminal {
            Some(terminal) => terminal,
            none => none.insert(ratatui::try_init()?),
        };
        self.view.arrive(stop);
        while !stop.is_over() {
            let drawn = terminal.draw(|frame| draw::screen(frame, &mut self.view, stop))?.buffer.clone();
            if let Some(command) = self.commands.pop_front() {
                self.view.execute(&command, stop);
            } else if let Some(key) = self.typed_ahead.pop_front() {
                self.view.press(key, stop);
            } else {
                match next_event(&self.terminated)? {
                    Some(Event::Key(key)) if !key.is_release() => self.view.press(key, stop),
                    Some(_) => {}
                    None => break,
                }
            }
            self.left = Some((drawn, Instant::now()));
        }
        Ok(())
    }

    fn wants_to_stop(&mut self) -> io::Result<bool> {
        if let (Some(terminal), Some((drawn, _))) =
            (&mut self.terminal, self.left.take_if(|(_, since)| since.elapsed() >= PATIENCE))
        {
            terminal.draw(|frame| draw::running(frame, &drawn))?;
        }
        while event::poll(Duration::ZERO)? {
            match event::read()?.as_key_press_event() {
                Some(key) if key.code == KeyCode::Esc || is_control(key, 'c') => {
                    self.typed_ahead.clear();
                    return Ok(true);
                }
                key => self.typed_ahead.extend(key),
            }
        }
        Ok(self.terminated.load(Relaxed))
    }
}

/// `None` after a signal.
fn next_event(terminated: &AtomicBool) -> io::Result<Option<Event>> {
    while !terminated.load(Relaxed) {
        if event::poll(PATIENCE)? {
            return event::read().map(Some);
        }
    }
    Ok(None)
}

impl Console for Screen {
    fn attend(&mut self, stop: &mut Stop) {
        self.failure = self.converse(stop).err();
    }

    /// If the terminal has failed, the stop that follows finds that out.
    fn interrupts(&mut self) -> bool {
        self.wants_to_stop().unwrap_or(true)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        if self.terminal.take().is_some() {
            // A terminal that is gone needs no restoring.
            let _ = ratatui::try_restore();
        }
    }
}
