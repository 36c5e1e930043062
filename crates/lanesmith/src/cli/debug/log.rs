//! What the commands have said.

use ratatui::style::Style;
use ratatui::text::Line;

/// Older lines are forgotten.
const KEPT_LINES: usize = 10_000;

#[derive(Clone, Copy)]
pub enum Tone {
    Command,
    Reply,
    Notice,
    Error,
}

#[derive(Default)]
pub struct Log {
    lines: Vec<(Tone, String)>,
    /// How many of them came with the last command.
    fresh: usize,
    /// How many rows lie below the pane.
    pub scrolled: usize,
}

impl Log {
    pub fn add(&mut self, tone: Tone, text: &str) {
        if matches!(tone, Tone::Command) {
            self.fresh = 0;
        }
        self.fresh += text.lines().count();
        self.lines.extend(text.lines().map(|line| (tone, line.to_owned())));
        self.lines.drain(..self.lines.len().saturating_sub(KEPT_LINES));
        self.scrolled = 0;
    }

    /// How many rows the last command's lines need.
    pub fn fresh_rows(&self, width: usize) -> usize {
        self.lines.iter().rev().take(self.fresh).map(|(_, line)| wrap(line, width).len()).sum()
    }

    pub fn rows(&mut self, width: usize, height: usize) -> Vec<Line<'static>> {
        let rows = |(tone, line): &(Tone, String)| {
            let style = match tone {
                Tone::Command => Style::new().dim(),
                Tone::Reply => Style::new(),
                Tone::Notice => Style::new().yellow(),
                Tone::Error => Style::new().red(),
            };
            wrap(line, width).into_iter().rev().map(move |row| Line::styled(row, style))
        };
        let mut rows: Vec<_> = self.lines.iter().rev().flat_map(rows).take(self.scrolled + height).collect();
        self.scrolled = rows.len().saturating_sub(height);
        rows.drain(self.scrolled..).rev().collect()
    }
}

/// Breaks at spaces where it can.
fn wrap(mut line: &str, width: usize) -> Vec<String> {
    let mut rows = Vec::new();
    while let Some((end, _)) = line.char_indices().nth(width.max(1)) {
        let (row, rest) = line.split_at(line[..end].rfind(' ').filter(|&space| space > end / 2).unwrap_or(end));
        rows.push(row.to_owned());
        line = rest;
    }
    rows.push(line.to_owned());
    rows
}
