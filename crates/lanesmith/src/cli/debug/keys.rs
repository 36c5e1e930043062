//! The state of the screen, and what keys do. A key that moves the launch is short for a command.

use lanesmith_observe::see::debug::{Cursor, SourcePage, Stop};
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::log::{Log, Tone};
use super::script::PROMPT;

/// Each key, and what it does.
pub const KEYS: [(&str, &str); 15] = [
    ("s  n  f", "step, next, finish"),
    ("S  or Backspace", "step back"),
    ("c  C", "continue, and continue backward"),
    ("b", "set or remove a breakpoint on the selected line"),
    ("u", "run this wave until the selected line"),
    ("←  →", "choose a lane"),
    ("w  W", "go to the next wave, or the one before"),
    ("t  T", "show registers in the next type, or the one before"),
    ("m", "show the next array, or shared or private memory"),
    ("Tab", "choose the pane that scrolls"),
    ("↑  ↓  PgUp  PgDn", "scroll it"),
    (":", "type a command; `help` lists them"),
    ("Enter", "repeat the last command"),
    ("Esc  Ctrl-C", "interrupt the running kernel"),
    ("q", "quit"),
];

const PAGE: isize = 10;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Pane {
    #[default]
    Source,
    Registers,
    Memory,
    Log,
}

#[derive(Default)]
pub struct View {
    pub kernel: String,
    pub focus: Pane,
    pub page: Option<SourcePage>,
    /// The selected row of the source, and the first one on show.
    pub selected: usize,
    pub source_top: usize,
    pub register_top: usize,
    /// Whether to scroll to a register that has changed.
    pub seeks_change: bool,
    pub first_lane: usize,
    /// How many elements a row of the memory pane had.
    pub memory_columns: usize,
    pub log: Log,
    /// The command being typed.
    pub typed: Option<String>,
    pub shows_keys: bool,
    history: Vec<String>,
    /// How far back in the history the prompt has gone.
    recalled: usize,
}

pub fn is_control(key: KeyEvent, letter: char) -> bool {
    key.code == KeyCode::Char(letter) && key.modifiers.contains(KeyModifiers::CONTROL)
}

impl View {
    pub fn new(kernel: &str) -> Self {
        Self { kernel: kernel.to_owned(), ..Self::default() }
    }

    pub fn arrive(&mut self, stop: &Stop) {
        (self.selected, self.seeks_change) = (self.page.insert(stop.source()).current, true);
        stop.diagnostics().iter().for_each(|diagnostic| self.log.add(Tone::Error, &diagnostic.to_string()));
        stop.remarks().for_each(|remark| self.log.add(Tone::Notice, remark));
    }

    pub fn execute(&mut self, command: &str, stop: &mut Stop) {
        self.log.add(Tone::Command, &format!("{PROMPT}{command}"));
        if self.history.last().is_none_or(|last| last != command) {
            self.history.push(command.to_owned());
        }
        match stop.execute(command) {
            Ok(reply) => self.log.add(Tone::Reply, &reply),
            Err(why) => self.log.add(Tone::Error, &why),
        }
    }

    pub fn press(&mut self, key: KeyEvent, stop: &mut Stop) {
        let command = match self.typed.take() {
            _ if std::mem::take(&mut self.shows_keys) => None,
            Some(typed) => self.edit(typed, key),
            None if is_control(key, 'd') => Some("quit".to_owned()),
            None if is_control(key, 'c') => {
                self.log.add(Tone::Notice, "the kernel is stopped; `q` quits");
                None
            }
            None if key.modifiers.contains(KeyModifiers::CONTROL) => None,
            None => self.command_for(key.code, stop).or_else(|| {
                self.look(key.code, stop);
                None
            }),
        };
        command.into_iter().for_each(|command| self.execute(&command, stop));
    }

    fn command_for(&self, key: KeyCode, stop: &Stop) -> Option<String> {
        let selected = self.page.as_ref().and_then(|page| Some(page.place(page.rows.get(self.selected)?.key)))?;
        let (wave, waves) = stop.wave_index();
        Some(match key {
            KeyCode::Char('s') => "step".to_owned(),
            KeyCode::Char('n') => "next".to_owned(),
            KeyCode::Char('f') => "finish".to_owned(),
            KeyCode::Char('c') => "continue".to_owned(),
            KeyCode::Char('S') | KeyCode::Backspace => "reverse-step".to_owned(),
            KeyCode::Char('C') => "reverse-continue".to_owned(),
            KeyCode::Char('u') => format!("until {selected}"),
            KeyCode::Char('b') => {
                stop.breakpoint_at(&selected).map_or_else(|| format!("break {selected}"), |it| format!("delete {it}"))
            }
            KeyCode::Char('w') => format!("wave {}", (wave + 1) % waves),
            KeyCode::Char('W') => format!("wave {}", (wave + waves - 1) % waves),
            KeyCode::Char('q') => "quit".to_owned(),
            KeyCode::Enter => self.history.last()?.clone(),
            _ => return None,
        })
    }

    /// The keys that only change what is on show.
    fn look(&mut self, key: KeyCode, stop: &mut Stop) {
        const PANES: [Pane; 4] = [Pane::Source, Pane::Registers, Pane::Memory, Pane::Log];
        match key {
            KeyCode::Char(':') => (self.typed, self.recalled) = (Some(String::new()), 0),
            KeyCode::Char('?') | KeyCode::F(1) => self.shows_keys = true,
            KeyCode::Char('t') => stop.set_shown(stop.shown().cycled(1)),
            KeyCode::Char('T') => stop.set_shown(stop.shown().cycled(-1)),
            KeyCode::Char('m') => next_memory(stop).into_iter().for_each(|cursor| stop.set_cursor(cursor)),
            KeyCode::Left | KeyCode::Char('h') => stop.set_lane(stop.lane().saturating_sub(1)),
            KeyCode::Right | KeyCode::Char('l') => stop.set_lane(stop.lane() + 1),
            KeyCode::Home => stop.set_lane(0),
            KeyCode::End => stop.set_lane(u32::MAX),
            KeyCode::Tab => self.focus = PANES[(self.focus as usize + 1) % PANES.len()],
            KeyCode::BackTab => self.focus = PANES[(self.focus as usize + PANES.len() - 1) % PANES.len()],
            KeyCode::Up | KeyCode::Char('k') => self.scroll(-1, stop),
            KeyCode::Down | KeyCode::Char('j') => self.scroll(1, stop),
            KeyCode::PageUp => self.scroll(-PAGE, stop),
            KeyCode::PageDown => self.scroll(PAGE, stop),
            _ => {}
        }
    }

    /// Drawing keeps a pane from going past its end.
    fn scroll(&mut self, rows: isize, stop: &mut Stop) {
        match self.focus {
            Pane::Source => self.selected = self.selected.saturating_add_signed(rows),
            Pane::Registers => self.register_top = self.register_top.saturating_add_signed(rows),
            Pane::Log => self.log.scrolled = self.log.scrolled.saturating_add_signed(-rows),
            Pane::Memory => {
                for _ in 0..rows.abs() {
                    let moved = stop.cursor().map(|it| it.advanced(rows.signum() as i64 * self.memory_columns as i64));
                    moved.into_iter().for_each(|cursor| stop.set_cursor(cursor));
                }
            }
        }
    }

    /// Gives the command once it is entered.
    fn edit(&mut self, mut typed: String, key: KeyEvent) -> Option<String> {
        match key.code {
            KeyCode::Enter => return Some(typed).filter(|typed| !typed.trim().is_empty()),
            KeyCode::Esc => return None,
            _ if is_control(key, 'c') => return None,
            _ if is_control(key, 'u') => typed.clear(),
            KeyCode::Backspace => _ = typed.pop()?,
            KeyCode::Up | KeyCode::Down => {
                let step = if key.code == KeyCode::Up { 1 } else { -1 };
                self.recalled = self.recalled.saturating_add_signed(step).min(self.history.len());
                typed = self.history.get(self.history.len() - self.recalled).cloned().unwrap_or_default();
            }
            // With Alt too it is AltGr, which some keyboards need for brackets.
            KeyCode::Char(character) if key.modifiers != KeyModifiers::CONTROL => typed.push(character),
            _ => {}
        }
        self.typed = Some(typed);
        None
    }
}

fn next_memory(stop: &Stop) -> Option<Cursor> {
    let (all, current) = (stop.memories(), stop.memory_name(stop.cursor()?));
    let next = all.iter().position(|&cursor| stop.memory_name(cursor) == current).map_or(0, |index| index + 1);
    all.get(next).or(all.first()).copied()
}
