//! A progress bar. The crates that draw one call libm, and loading that would slow the start of every command.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use ratatui::crossterm::terminal;

use crate::Progress;

/// A run that ends sooner shows no bar.
const QUIET_TIME: Duration = Duration::from_secs(1);
const FRAME_TIME: Duration = Duration::from_millis(100);

/// Wipes itself when dropped.
pub struct Bar {
    /// When it is next drawn.
    due: Duration,
    /// How many columns it covers.
    drawn: usize,
}

impl Bar {
    /// `None` unless standard error is a terminal.
    pub fn new() -> Option<Self> {
        io::stderr().is_terminal().then(|| Self { due: QUIET_TIME, drawn: 0 })
    }

    pub fn update(&mut self, progress: Progress) {
        if progress.elapsed >= self.due {
            // Text in the last column would wrap on some terminals.
            let width = terminal::size().ok().and_then(|size| size.0.checked_sub(1)).map_or(79, usize::from);
            (self.due, self.drawn) = (progress.elapsed + FRAME_TIME, width);
            draw(&line(progress.finished_groups, progress.total_groups, progress.elapsed, width));
        }
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        if self.drawn > 0 {
            draw(&format!("{}\r", " ".repeat(self.drawn)));
        }
    }
}

fn draw(line: &str) {
    // With standard error closed there is nobody left to tell.
    let _ = io::stderr().write_all(format!("\r{line}").as_bytes());
}

/// Exactly `width` characters. The time left is at the mean rate so far.
fn line(done: u64, total: u64, elapsed: Duration, width: usize) -> String {
    let left = Duration::try_from_secs_f64(elapsed.as_secs_f64() * total.saturating_sub(done) as f64 / done as f64);
    let left = left.map_or(String::new(), |left| format!(", {} left", rough(left)));
    let (before, after) = (format!("{:>4} ", rough(elapsed)), format!(" {done}/{total} work-groups{left}"));
    let room = width.saturating_sub(before.len() + after.len());
    let filled = (room as u128 * u128::from(done.min(total)) / u128::from(total.max(1))) as usize;
    format!("{before}{}{}{after}", "█".repeat(filled), "░".repeat(room - filled)).chars().take(width).collect()
}

fn rough(time: Duration) -> String {
    match time.as_secs() {
        seconds @ ..100 => format!("{seconds}s"),
        seconds @ ..6000 => format!("{}m", (seconds + 30) / 60),
        seconds => format!("{}h", seconds.saturating_add(1800) / 3600),
    }
}

#[test]
fn the_line_fills_the_width() {
    let elapsed = Duration::from_secs(50);
    assert_eq!(line(10, 40, elapsed, 40), " 50s ██░░░░░░ 10/40 work-groups, 3m left");
    assert_eq!(line(0, 40, elapsed, 24), " 50s ░░ 0/40 work-groups");
    assert_eq!(line(0, 0, elapsed, 9), " 50s  0/0");
}
