//! The labels of an exact listing.

use std::collections::{BTreeMap, BTreeSet};

use lanesmith_formats::anatomy::Mark;
use rustc_hash::FxHashMap;

/// Gives out names that the assembler accepts, each only once.
#[derive(Default)]
pub(super) struct Names(FxHashMap<String, usize>);

impl Names {
    pub fn take(&mut self, wanted: &str) -> String {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_.$".contains(letter);
        let mut name: String = wanted.chars().map(|letter| if is_plain(letter) { letter } else { '_' }).collect();
        // Names that start with a dot are left to the marks that the file has no name for.
        if !name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') {
            name.insert(0, '_');
        }
        let uses = self.0.entry(name.clone()).or_default();
        *uses += 1;
        match *uses {
            1 => name,
            uses => self.take(&format!("{name}.{uses}")),
        }
    }
}

pub(super) struct Labels {
    names: BTreeMap<Mark, String>,
    /// The marks that have no label in the source yet.
    pub pending: BTreeSet<Mark>,
}

impl Labels {
    pub fn new(marks: BTreeSet<Mark>, known: &BTreeMap<Mark, String>, names: &mut Names) -> Self {
        let name = |mark: &Mark| match known.get(mark) {
            Some(name) => names.take(name),
            None => format!(".L{}{:x}", if mark.is_start { "" } else { "end_" }, mark.offset),
        };
        Self { names: marks.iter().copied().zip(marks.iter().map(name)).collect(), pending: marks }
    }

    pub fn name(&self, mark: Mark) -> &str {
        &self.names[&mark]
    }

    /// The next pending mark, if it is not after `last`.
    pub fn next_up_to(&mut self, last: Mark) -> Option<Mark> {
        self.pending.first().copied().filter(|&mark| mark <= last).inspect(|mark| _ = self.pending.remove(mark))
    }

    /// An expression whose value is `value`, and that grows as the distance between two marks does.
    pub fn distance(&self, from: Mark, to: Mark, value: i64) -> String {
        let rest = value.wrapping_sub(to.offset.wrapping_sub(from.offset).cast_signed());
        format!("{} - {}{}", self.name(to), self.name(from), plus(rest))
    }
}

/// What adds a number to an expression.
pub(super) fn plus(number: i64) -> String {
    let sign = if number < 0 { '-' } else { '+' };
    match number.unsigned_abs() {
        0 => String::new(),
        size @ 1..10 => format!(" {sign} {size}"),
        size => format!(" {sign} {size:#x}"),
    }
}
