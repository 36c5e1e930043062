//! Choosing the steps of a trace.

use lanesmith::trace::Filter;
use pyo3::prelude::*;

/// What `lanesmith._trace.filter_settings` makes. A pair is the first and the last of a range.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Choices {
    groups: Vec<[u32; 3]>,
    waves: Vec<(u32, u32)>,
    lanes: Vec<(u32, u32)>,
    lines: Vec<(u32, u32)>,
    file: Option<String>,
    addresses: Vec<(u64, u64)>,
    limit: usize,
}

impl Choices {
    pub fn filter(&self) -> Filter {
        let mut filter = self.groups.iter().copied().fold(Filter::new().limit(self.limit), Filter::group);
        filter = self.waves.iter().fold(filter, |filter, &(first, last)| filter.waves(first..=last));
        filter = self.lanes.iter().fold(filter, |filter, &(first, last)| filter.lanes(first..=last));
        filter = self.addresses.iter().fold(filter, |filter, &(first, last)| filter.addresses(first..=last));
        self.lines.iter().fold(filter, |filter, &(first, last)| filter.lines(self.file.as_deref(), first..=last))
    }
}
