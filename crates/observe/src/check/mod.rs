//! The checks: races, values that were never written, missing waits, and where NaNs come from.

mod finding;
mod settings;

pub use finding::{Finding, Kind, Side};
use lanesmith_engine::Observer;
pub use settings::{Settings, Silence};

/// Runs the checks on one launch. It never halts the launch.
pub struct Checker {
    findings: Vec<Finding>,
}

impl Checker {
    pub fn new(_settings: &Settings) -> Self {
        Self { findings: Vec::new() }
    }

    /// Those so far that are not silenced, in the order in which they were first seen. The list only grows.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }
}

impl Observer for Checker {}
