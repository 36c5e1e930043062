//! Which steps a trace has.

use std::ops::RangeInclusive;

use lanesmith_ir::Description;

use crate::see::{CodePlace, lanes};

/// Chooses the steps of a trace. A step must pass each kind of choice that was made; choices of one kind add up.
#[derive(Clone, Debug)]
#[must_use]
pub struct Filter {
    groups: Vec<[u32; 3]>,
    waves: Vec<RangeInclusive<u32>>,
    lanes: Option<u64>,
    places: Vec<CodePlace>,
    pub(super) limit: usize,
}

impl Default for Filter {
    fn default() -> Self {
        Self { groups: Vec::new(), waves: Vec::new(), lanes: None, places: Vec::new(), limit: 10_000 }
    }
}

impl Filter {
    /// Passes everything, and keeps the first 10,000 steps.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses the work-group at this place in the grid.
    pub fn group(mut self, group: [u32; 3]) -> Self {
        self.groups.push(group);
        self
    }

    /// Chooses waves by their index in the work-group.
    pub fn waves(mut self, waves: RangeInclusive<u32>) -> Self {
        self.waves.push(waves);
        self
    }

    /// Chooses the instructions that these lanes come to, and leaves out the other lanes' values.
    pub fn lanes(self, range: RangeInclusive<u32>) -> Self {
        let added = lanes::first(range.end().saturating_add(1)) & !lanes::first(*range.start());
        Self { lanes: Some(self.lanes.unwrap_or(0) | added), ..self }
    }

    /// Chooses lines, with all that their macro calls expand to. `file` may be the end of a path, and is needed only
    /// for one that is included.
    pub fn lines(self, file: Option<&str>, lines: RangeInclusive<u32>) -> Self {
        self.place(CodePlace::Lines(file.map(str::to_owned), lines))
    }

    /// Chooses instructions by their addresses, as a listing shows them.
    pub fn addresses(self, addresses: RangeInclusive<u64>) -> Self {
        self.place(CodePlace::Addresses(addresses))
    }

    /// Keeps at most this many steps.
    pub fn limit(self, limit: usize) -> Self {
        Self { limit, ..self }
    }

    #[doc(hidden)]
    pub fn place(mut self, place: CodePlace) -> Self {
        self.places.push(place);
        self
    }

    pub(super) fn has_group(&self, group: [u32; 3]) -> bool {
        self.groups.is_empty() || self.groups.contains(&group)
    }

    pub(super) fn has_wave(&self, wave: u32) -> bool {
        self.waves.is_empty() || self.waves.iter().any(|waves| waves.contains(&wave))
    }

    pub(super) fn chosen_lanes(&self) -> Option<u64> {
        self.lanes
    }

    pub(super) fn has_place(&self, instruction: &Description) -> bool {
        self.places.is_empty() || self.places.iter().any(|place| place.covers(instruction))
    }
}
