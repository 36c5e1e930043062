//! The cases in `tests/source/`, and a small assembler to run them with.
//!
//! A case starts at `#: NAME`. Its source is followed by lines that say what must come of it: `#= bytes HEX`,
//! `#= printed TEXT`, and `#= error LINE: TEXT` or `#= warning LINE: TEXT`, where the message must contain TEXT.

use std::io;
use std::sync::Arc;

use lanesmith_asm::{Assembly, Format, Settings, assemble};
use lanesmith_macros::{Includes, Input, Limits, Options};

const FILES: [&str; 4] = [
    include_str!("../source/data.s"),
    include_str!("../source/symbols.s"),
    include_str!("../source/macros.s"),
    include_str!("../source/limits.s"),
];

pub struct Case {
    pub name: &'static str,
    pub source: &'static str,
    pub expectations: Vec<(&'static str, &'static str)>,
}

pub fn all() -> impl Iterator<Item = Case> {
    FILES.iter().flat_map(|file| file.split("#: ").skip(1)).map(|case| {
        let (name, rest) = case.split_once('\n').unwrap();
        let mut parts = rest.split("#= ");
        let source = parts.next().unwrap();
        Case { name, source, expectations: parts.map(|line| line.trim().split_once(' ').unwrap()).collect() }
    })
}

struct Folder;

impl Includes for Folder {
    fn open(&self, name: &str, _from: &str) -> io::Result<Input> {
        let text = match name {
            "two.inc" => ".byte 2",
            "self.inc" => ".include \"self.inc\"",
            "digits.bin" => "0123456789",
            _ => return Err(io::ErrorKind::NotFound.into()),
        };
        Ok(Input::new(name, text))
    }
}

/// Assembles raw code for Fiji, under budgets that runaway source uses up at once.
pub fn run(source: impl Into<Vec<u8>>, transcript: bool) -> Assembly {
    let settings = Settings { format: Format::Raw, gpu: Settings::gpu_named("fiji").unwrap(), ..Settings::default() };
    let limits = Limits { steps: 40_000, output: 1 << 20, depth: 50 };
    let options = Options { limits, transcript, includes: Some(Arc::new(Folder)), ..Options::default() };
    assemble(vec![Input::new("test.s", source)], settings, options)
}
