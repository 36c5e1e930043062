//! Source text to show beside what is known about its instructions.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use lanesmith_diag::Source;
use lanesmith_ir::Description;

const TAB: usize = 8;

/// The text of the files that a module was loaded from.
#[derive(Debug, Default)]
pub struct Listing(HashMap<String, Source>);

/// What a row of a page stands for. Code without source is listed by address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key {
    Line(u32),
    Address(u64),
}

/// One line of source, or one instruction of a binary.
#[derive(Clone, Debug)]
pub struct Row {
    pub key: Key,
    /// It has no tabs or other control characters.
    pub text: String,
}

impl Listing {
    /// Ignores a file that is not text.
    pub fn add(&mut self, name: &str, bytes: Vec<u8>) {
        self.0.extend(Source::decode(name, bytes).ok().map(|source| (name.to_owned(), source)));
    }

    /// All of a file's lines if its text is here, and in any case the `known` rows.
    pub(super) fn page<'a>(&'a self, file: Option<&str>, known: impl Iterator<Item = (Key, &'a str)>) -> Vec<Row> {
        let lines = file.and_then(|file| self.0.get(file)).into_iter().flat_map(|source| source.text().lines());
        let lines = (1..).map(Key::Line).zip(lines).filter(|(_, line)| !is_encoding(line));
        let rows: BTreeMap<Key, &str> = lines.chain(known).collect();
        rows.into_iter().map(|(key, text)| Row { key, text: printable(text) }).collect()
    }
}

/// Every second line of NVIDIA's listings is a comment with the rest of an instruction's bits.
fn is_encoding(line: &str) -> bool {
    let digits = line.trim().strip_prefix("/* 0x").and_then(|rest| rest.strip_suffix(" */"));
    digits.is_some_and(|digits| digits.len() == 16 && u64::from_str_radix(digits, 16).is_ok())
}

/// The page and the row of an instruction, and the row's text.
pub(super) fn row_of(instruction: &Description) -> (Option<&str>, Key, &str) {
    match &instruction.place {
        Some(place) => (Some(&place.file), Key::Line(place.line), &place.text),
        None => (None, Key::Address(instruction.address.unwrap_or(0)), &instruction.text),
    }
}

/// Expands tabs, and replaces whatever a terminal would take as a command.
pub(super) fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut column = 0;
    for character in text.trim_end().chars() {
        let (character, count) = match character {
            '\t' => (' ', TAB - column % TAB),
            _ if character.is_control() => (char::REPLACEMENT_CHARACTER, 1),
            _ => (character, 1),
        };
        shown.extend(std::iter::repeat_n(character, count));
        column += count;
    }
    shown
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Line(line) => f.pad(&line.to_string()),
            Self::Address(address) => f.pad(&format!("{address:#06x}")),
        }
    }
}
