//! Which checks run, and where they keep quiet.

use std::path::Path;
use std::str::FromStr;

use lanesmith_diag::Place;
use lanesmith_ir::Description;

use super::{Finding, Kind};

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub race: bool,
    pub uninit: bool,
    pub wait: bool,
    pub nan: bool,
    pub silences: Vec<Silence>,
}

impl Settings {
    pub fn any(&self) -> bool {
        self.race || self.uninit || self.wait || self.nan
    }
}

/// `[CHECK@]PLACE`, where the place is `FILE:LINE`, `LINE` or `0xADDRESS`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Silence {
    kinds: Option<&'static [Kind]>,
    spot: Spot,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Spot {
    Line(Option<String>, u32),
    Address(u64),
}

impl Silence {
    /// Whether any side of the finding is at the place, or comes from a macro that is called there.
    pub fn covers(&self, finding: &Finding) -> bool {
        self.kinds.is_none_or(|kinds| kinds.contains(&finding.kind))
            && finding.sides.iter().any(|side| self.is_at(&side.instruction))
    }

    fn is_at(&self, instruction: &Description) -> bool {
        match &self.spot {
            Spot::Address(address) => instruction.address == Some(*address),
            Spot::Line(file, line) => {
                let matches = |place: &Place| {
                    place.line == *line && file.as_ref().is_none_or(|file| Path::new(&place.file).ends_with(file))
                };
                let place = instruction.place.as_ref();
                place.is_some_and(|place| matches(place) || place.chain.iter().any(|call| matches(&call.place)))
            }
        }
    }
}

impl FromStr for Silence {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kinds, place): (Option<&[Kind]>, _) = match text.split_once('@') {
            Some(("race", place)) => (Some(&[Kind::Race]), place),
            Some(("uninit", place)) => (Some(&[Kind::Uninit]), place),
            Some(("wait", place)) => (Some(&[Kind::Wait]), place),
            Some(("nan", place)) => (Some(&[Kind::Nan, Kind::Infinity, Kind::Underflow]), place),
            Some((check, place)) if !place.contains(':') => {
                return Err(format!("the checks are race, uninit, wait and nan, not `{check}`"));
            }
            _ => (None, text),
        };
        let (file, line) = place.rsplit_once(':').map_or((None, place), |(file, line)| (Some(file.to_owned()), line));
        let spot = match place.strip_prefix("0x").filter(|_| file.is_none()) {
            Some(digits) => u64::from_str_radix(digits, 16).ok().map(Spot::Address),
            None => line.parse().ok().filter(|&line| line > 0).map(|line| Spot::Line(file, line)),
        };
        let spot = spot.ok_or_else(|| format!("a place is FILE:LINE, LINE or 0xADDRESS, not `{place}`"))?;
        Ok(Self { kinds, spot })
    }
}
