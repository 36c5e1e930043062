//! Counts of what a launch did, by instruction and by line.

mod counter;
mod model;
mod page;
mod text;

use std::ops::AddAssign;

pub use counter::Counter;
pub use page::Page;

use super::Key;

/// What a launch did. Its `Display` form is that of `run --stats`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Stats {
    /// How many lanes a wave has.
    pub lanes: u32,
    /// The work-groups that started.
    pub groups: u64,
    /// The waves that started.
    pub waves: u64,
    /// Over all instructions.
    pub total: Counts,
    /// Each mnemonic that ran, the most frequent first.
    pub mix: Vec<Mnemonic>,
    /// Each source line that has code, or each instruction where there is no source, whether it ran or not.
    pub lines: Vec<Line>,
}

/// The counts for all instructions with one mnemonic.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mnemonic {
    /// With the suffixes that are a part of it: `v_add_f32`, `MUFU.RCP`, `fadd.f`.
    pub name: String,
    /// Whether hardware may give other bits than the exact ones computed here.
    pub approximate: bool,
    /// What they did.
    pub counts: Counts,
}

/// The counts for the instructions of one line.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Line {
    /// The source file, if the code came from text.
    pub file: Option<String>,
    /// Counted from 1.
    pub line: Option<u32>,
    /// The address of its first instruction, as a listing shows it.
    pub address: Option<u64>,
    /// The statement as it is written.
    pub text: String,
    /// Whether hardware may give other bits than the exact ones computed here.
    pub approximate: bool,
    /// What it did.
    pub counts: Counts,
    /// The whole line.
    source: String,
}

impl Line {
    fn key(&self) -> Key {
        self.line.map_or(Key::Address(self.address.unwrap_or(0)), Key::Line)
    }
}

/// What some instructions did. Memory is judged by one model for all vendors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// How many times a wave ran one of them.
    pub executions: u64,
    /// The sum of the active lanes over those times.
    pub active_lanes: u64,
    /// Requests to shared memory. One serves up to 32 lanes and 128 bytes.
    pub shared_requests: u64,
    /// The further passes that they took, because lanes needed different words of one of 32 banks.
    pub bank_conflicts: u64,
    /// The 32-byte sectors of global memory that each execution touched.
    pub sectors: u64,
    /// The fewest sectors that could hold the same bytes.
    pub ideal_sectors: u64,
}

impl Counts {
    fn mean_lanes(&self) -> f64 {
        self.active_lanes as f64 / self.executions.max(1) as f64
    }

    /// How many passes a request to shared memory took, on average.
    fn ways(&self) -> Option<f64> {
        (self.shared_requests > 0).then(|| 1.0 + self.bank_conflicts as f64 / self.shared_requests as f64)
    }

    /// As a percentage, which is 100 only if no sector was wasted.
    fn coalescing(&self) -> Option<u64> {
        (self.ideal_sectors * 100).checked_div(self.sectors)
    }

    /// Of the executions of `total`, as a percentage.
    fn share_of(&self, total: &Self) -> f64 {
        100.0 * self.executions as f64 / total.executions.max(1) as f64
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.executions += other.executions;
        self.active_lanes += other.active_lanes;
        self.shared_requests += other.shared_requests;
        self.bank_conflicts += other.bank_conflicts;
        self.sectors += other.sectors;
        self.ideal_sectors += other.ideal_sectors;
    }
}
