//! Places in the code, as people name them.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::Path;
use std::str::FromStr;

use lanesmith_diag::{Label, Place};
use lanesmith_ir::Description;

/// It parses from `LINE`, `FILE:LINE` or `0xADDRESS`, each of which may be a range, as in `12-20`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CodePlace {
    /// Without a file, they are lines of a file that was loaded, and not of one that it includes.
    Lines(Option<String>, RangeInclusive<u32>),
    Addresses(RangeInclusive<u64>),
}

impl CodePlace {
    /// Whether the instruction is written here.
    pub(super) fn holds(&self, instruction: &Description) -> bool {
        match self {
            Self::Lines(..) => instruction.place.as_ref().is_some_and(|place| self.has_line(place, outermost(place))),
            Self::Addresses(range) => instruction.address.is_some_and(|address| range.contains(&address)),
        }
    }

    /// If the instruction comes from a macro call, a loop or an include that is written here: that link of its chain
    /// and the outer ones, which tell one such expansion from the next.
    pub(super) fn expansion<'a>(&self, instruction: &'a Description) -> Option<&'a [Label]> {
        let place = instruction.place.as_ref()?;
        Some(&place.chain[place.chain.iter().position(|link| self.has_line(&link.place, outermost(place)))?..])
    }

    pub(super) fn covers(&self, instruction: &Description) -> bool {
        self.holds(instruction) || self.expansion(instruction).is_some()
    }

    fn has_line(&self, place: &Place, outermost: &Place) -> bool {
        let Self::Lines(file, lines) = self else { return false };
        let is_named = |file: &String| Path::new(&place.file).ends_with(file);
        lines.contains(&place.line) && file.as_ref().map_or_else(|| place.file == outermost.file, is_named)
    }
}

/// The line that leads to `place` through any macros and includes.
pub(super) fn outermost(place: &Place) -> &Place {
    place.chain.last().map_or(place, |link| &link.place)
}

/// `FILE:LINE`, or else the address.
pub(super) fn label(instruction: &Description) -> String {
    match (&instruction.place, instruction.address) {
        (Some(place), _) => format!("{}:{}", place.file, place.line),
        (None, Some(address)) => format!("{address:#06x}"),
        (None, None) => "?".to_owned(),
    }
}

fn range<T: PartialOrd>(text: &str, number: impl Fn(&str) -> Option<T>) -> Option<RangeInclusive<T>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    Some(number(first)?..=number(last)?).filter(|range| !range.is_empty())
}

impl FromStr for CodePlace {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let address = |text: &str| u64::from_str_radix(text.strip_prefix("0x")?, 16).ok();
        let line = |text: &str| text.parse().ok().filter(|&line| line > 0);
        let (file, lines) = text.rsplit_once(':').map_or((None, text), |(file, lines)| (Some(file.to_owned()), lines));
        let addresses = range(text.strip_prefix('*').unwrap_or(text), address).map(Self::Addresses);
        let place = addresses.or_else(|| Some(Self::Lines(file, range(lines, line)?)));
        place.ok_or_else(|| format!("`{text}` is not a LINE, a FILE:LINE, a 0xADDRESS or a range such as 12-20"))
    }
}

impl fmt::Display for CodePlace {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (first, last) = match self {
            Self::Lines(file, lines) => {
                file.as_ref().map_or(Ok(()), |file| write!(f, "{file}:"))?;
                (lines.start().to_string(), lines.end().to_string())
            }
            Self::Addresses(range) => (format!("{:#06x}", range.start()), format!("{:#06x}", range.end())),
        };
        if first == last { f.write_str(&first) } else { write!(f, "{first}-{last}") }
    }
}

#[cfg(test)]
mod tests {
    use super::CodePlace;

    #[test]
    fn places_read_back() {
        for text in ["12", "a-b.s:3-9", r"C:\k.s:4", "0x0100-0x01f0"] {
            assert_eq!(text.parse::<CodePlace>().unwrap().to_string(), text);
        }
        assert_eq!("*0x10".parse(), Ok(CodePlace::Addresses(16..=16)));
        for text in ["", "0", "9-3", "k.s", "k.s:0x10", "0x10-32"] {
            assert!(text.parse::<CodePlace>().is_err(), "{text}");
        }
    }
}
