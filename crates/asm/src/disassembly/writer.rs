//! Lines, data and settings, as all the listings write them.

use std::fmt::{Display, Write};

use lanesmith_formats::{Config, Key, Syntax, Value, escape, escapes};
use lanesmith_gcn::{Generation, Gpu};

use super::Disassembly;

pub(super) struct Writer<'a> {
    pub text: &'a mut dyn Write,
    pub options: Disassembly,
    pub generation: Generation,
}

/// A setting that a listing shows.
#[derive(Clone, Copy)]
pub(super) struct Shown {
    key: Key,
    name: Option<&'static str>,
    even_if_zero: bool,
}

/// Shown whenever it is stated.
pub(super) const fn always(key: Key) -> Shown {
    Shown { key, name: None, even_if_zero: true }
}

pub(super) const fn nonzero(key: Key) -> Shown {
    Shown { key, name: None, even_if_zero: false }
}

impl Shown {
    /// Under another of its names.
    pub const fn named(self, name: &'static str) -> Self {
        Self { name: Some(name), ..self }
    }
}

pub(super) fn joined(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// In hexadecimal with at least so many digits, or in decimal for 0.
pub(super) fn number(value: impl Into<u64>, digits: usize) -> String {
    if digits == 0 { value.into().to_string() } else { format!("0x{:0digits$x}", value.into()) }
}

/// The names that are present, each after a space.
pub(super) fn qualifiers(names: &[&str], present: &[bool]) -> String {
    names.iter().zip(present).filter(|(_, present)| **present).map(|(name, _)| format!(" {name}")).collect()
}

fn axes(mask: u64) -> String {
    "xyz".chars().zip(0..).filter(|(_, bit)| mask >> bit & 1 != 0).map(|(letter, _)| letter).collect()
}

fn operands(syntax: Syntax, value: Value) -> String {
    let [first, second, third, _] = value;
    match syntax {
        Syntax::Flag => String::new(),
        Syntax::Hex(_, digits) => number(first, digits),
        Syntax::Range(_) => joined([first, (first + second).wrapping_sub(1) & 0xffff]),
        Syntax::List(count, _) => joined(&value[..count]),
        Syntax::GroupSize => joined(&value[..3]),
        Syntax::Dims if first != second || third != 0 => joined([axes(first), axes(second)]),
        Syntax::Dims | Syntax::Axes => axes(first),
        _ => first.to_string(),
    }
}

impl<'a> Writer<'a> {
    pub fn new(text: &'a mut dyn Write, options: Disassembly, gpu: Gpu) -> Self {
        Self { text, options, generation: gpu.generation() }
    }

    pub fn line(&mut self, depth: usize, line: impl Display) {
        _ = writeln!(self.text, "{:1$}{line}", "", 4 * depth);
    }

    pub fn string(&mut self, depth: usize, directive: &str, text: &[u8]) {
        self.line(depth, format_args!(".{directive} \"{}\"", escape(text)));
    }

    /// The settings of `config` that `shown` lists, in that order.
    pub fn settings(&mut self, config: &Config, prefix: &str, shown: &[Shown]) {
        for &Shown { key, name, even_if_zero } in shown {
            let Some(value) = config.value(key) else { continue };
            let is_zero = if matches!(key.syntax(), Syntax::Range(_)) { value[1] == 0 } else { value == [0; 4] };
            if even_if_zero || !is_zero {
                let line = format!(".{prefix}{} {}", name.unwrap_or(key.name()), operands(key.syntax(), value));
                self.line(2, line.trim_end());
            }
        }
    }

    /// A directive that starts a part, and then its bytes. A part that is absent is left out.
    pub fn part(&mut self, depth: usize, start: &str, bytes: Option<&[u8]>) {
        if let Some(bytes) = bytes {
            self.line(depth, start);
            self.bytes(depth + 1, bytes);
        }
    }

    pub fn bytes(&mut self, depth: usize, bytes: &[u8]) {
        self.numbers(depth, bytes, (".byte", 1), 8);
    }

    pub fn words(&mut self, depth: usize, words: &[u32]) {
        self.numbers(depth, words, (".int", 4), 4);
    }

    /// Rows of `row` numbers. A row or more of one number is a `.fill`.
    fn numbers<T: Copy + PartialEq + Into<u64>>(
        &mut self,
        depth: usize,
        mut rest: &[T],
        (directive, size): (&str, usize),
        row: usize,
    ) {
        while let Some(&first) = rest.first() {
            let run = rest.iter().take_while(|&&item| item == first).count();
            let count = if run == rest.len() && run >= row { run } else { (run - run % row).max(row).min(rest.len()) };
            if run >= row {
                self.line(depth, format_args!(".fill {count}, {size}, {}", number(first, 2 * size)));
            } else {
                self.line(
                    depth,
                    format_args!("{directive} {}", joined(rest[..count].iter().map(|&it| number(it, 2 * size)))),
                );
            }
            rest = &rest[count..];
        }
    }

    /// Text, in pieces that end with its lines or fit one of the listing's.
    pub fn ascii(&mut self, depth: usize, mut rest: &[u8]) {
        const MOST_BYTES: usize = 72;
        const MOST_LETTERS: usize = 75;
        while !rest.is_empty() {
            let line = rest[..rest.len().min(MOST_BYTES)].split_inclusive(|&byte| byte == b'\n').next().unwrap_or(rest);
            let mut piece = String::new();
            for escaped in escapes(line) {
                if piece.len() + escaped.len() > MOST_LETTERS {
                    break;
                }
                piece += &escaped;
                rest = &rest[1..];
            }
            self.line(depth, format_args!(".ascii \"{piece}\""));
        }
    }
}
