//! `lanesmith run`: launch a kernel on arrays.

mod argument;
mod bound;
mod flags;
mod watch;

use serde_json::json;

use self::bound::Bound;
use self::flags::LaunchArgs;
pub use self::flags::parse_seconds;
use self::watch::Watch;
use super::{json, output};
use crate::{Finding, Kernel, Launch, Report, Result};

const EXAMPLES: &str = "\
Examples:
  lanesmith run saxpy.s --block 8 --arg in:f32:range=8 --arg inout:f32:ones=8 --arg f32:2 --arg u32:8
  lanesmith run add.cubin --kernel add --grid 4 --block 256 \\
      --arg in:a.npy --arg in:b.npy --arg out:c.npy:f32:1024 --arg i32:1024";

#[derive(clap::Args)]
#[command(after_help = format!("{}\n\n{EXAMPLES}", argument::HELP))]
pub struct Args {
    #[command(flatten)]
    launch: LaunchArgs,

    /// Print one JSON object: the time taken and the outputs, or the error
    #[arg(long, help_heading = None)]
    json: bool,
}

pub fn run(args: &Args) -> Result<()> {
    json::report_error(args.json, launch(args))
}

fn launch(args: &Args) -> Result<()> {
    let kernel = args.launch.load_kernel()?;
    let launch = args.launch.launch(&kernel);
    let mut bound = Bound::new(&kernel, &launch, &args.launch.arguments)?;
    let mut watch = Watch::new();
    let report = kernel.launch_watched(&launch, bound.args(), |progress| watch.update(progress))?;
    bound.save()?;
    drop(watch);
    if args.json { print_json(&kernel, &launch, &report, &bound) } else { output::stdout(|out| bound.print(out)) }?;
    report.verdict()?;
    super::report::messages(&report.findings().iter().map(Finding::to_message).collect::<Vec<_>>());
    Ok(())
}

fn print_json(kernel: &Kernel, launch: &Launch, report: &Report, bound: &Bound) -> Result<()> {
    let mut record = json::report(report);
    record["kernel"] = json!(kernel.name());
    record["target"] = json!(kernel.module().target());
    record["grid"] = json!(launch.grid);
    record["block"] = json!(launch.block);
    // The arrays may be large, so they are streamed and not made part of the record.
    output::stdout(|out| {
        write!(out, "{{")?;
        record.as_object().into_iter().flatten().try_for_each(|(name, value)| write!(out, r#""{name}":{value},"#))?;
        write!(out, r#""outputs":"#)?;
        bound.print_json(out)?;
        writeln!(out, "}}")
    })
}
