//! `run --stats` and `run --report`.

use std::path::PathBuf;

use clap::ValueHint;
use lanesmith_observe::see::Listing;
use lanesmith_observe::see::stats::Page;

use crate::cli::output;
use crate::{Finding, Kernel, Launch, Message, Report, Result};

#[derive(clap::Args)]
#[command(next_help_heading = "Statistics")]
pub struct StatsArgs {
    /// Print the instruction mix, and by line the executions, active lanes, bank conflicts and coalescing
    #[arg(long)]
    stats: bool,

    /// Write the same as a web page, with the source as a heat map
    #[arg(long, value_name = "FILE.html", value_hint = ValueHint::FilePath)]
    pub report: Option<PathBuf>,
}

impl StatsArgs {
    pub fn is_on(&self) -> bool {
        self.stats || self.report.is_some()
    }

    /// After a fault, they are those of the part that ran.
    pub fn print(&self, outcome: &Result<Report>) -> Result<()> {
        match outcome.as_ref().map_or_else(|error| error.stats(), Report::stats).filter(|_| self.stats) {
            Some(stats) => output::stdout(|out| write!(out, "{stats}")),
            None => Ok(()),
        }
    }

    pub fn write_report(
        &self,
        kernel: &Kernel,
        launch: &Launch,
        listing: &Listing,
        outcome: &Result<Report>,
    ) -> Result<()> {
        let (stats, messages): (_, Vec<_>) = match outcome {
            Ok(report) => (report.stats(), report.findings().iter().map(Finding::to_string).collect()),
            Err(error) => (error.stats(), error.messages().iter().map(Message::to_string).collect()),
        };
        let (Some(path), Some(stats)) = (&self.report, stats) else { return Ok(()) };
        let [grid, block] = [launch.grid, launch.block].map(|[x, y, z]| format!("{x} × {y} × {z}"));
        let subtitle = &format!("{}, a grid of {grid} work-groups of {block} work-items", kernel.module().target());
        let page = Page { title: kernel.name(), subtitle, messages: &messages, stats, listing };
        output::write_file(path, page.to_string().as_bytes())
    }
}
