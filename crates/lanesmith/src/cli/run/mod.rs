//! `lanesmith run`: launch a kernel on arrays.

mod argument;
mod bar;
mod bound;
mod flags;
mod stats;
mod trace;
mod watch;

use serde_json::json;

pub use self::argument::HELP as ARGUMENT_HELP;
pub use self::bound::Bound;
pub use self::flags::{LaunchArgs, parse_seconds};
use self::stats::StatsArgs;
use self::trace::TraceArgs;
use self::watch::Watch;
use super::{json, output};
use crate::{Finding, Kernel, Launch, Report, Result};

const EXAMPLES: &str = "\
Examples:
  lanesmith run saxpy.s --block 8 --arg in:f32:range=8 --arg inout:f32:ones=8 --arg f32:2 --arg u32:8
  lanesmith run add.cubin --kernel add --grid 4 --block 256 \\
      --arg in:a.npy --arg in:b.npy --arg out:c.npy:f32:1024 --arg i32:1024
  lanesmith run sum.s --arg in:x.npy --arg out:f32:1 --trace-lane 0 --trace-line 30-42 --report sum.html";

#[derive(clap::Args)]
#[command(after_help = format!("{}\n\n{EXAMPLES}", argument::HELP))]
pub struct Args {
    #[command(flatten)]
    launch: LaunchArgs,

    #[command(flatten)]
    trace: TraceArgs,

    #[command(flatten)]
    stats: StatsArgs,

    /// Print one JSON object: the time taken and the outputs, or the error
    #[arg(long, help_heading = None)]
    json: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let json = args.json || args.trace.prints_json();
    json::report_error(json, launch(args, json))
}

fn launch(args: &Args, json: bool) -> Result<()> {
    let (kernel, listing) = args.launch.load_kernel_listed(args.stats.report.is_some())?;
    let launch = args.launch.launch(&kernel).stats(args.stats.is_on());
    let other_files: Vec<_> =
        [&args.trace.trace_file, &args.stats.report].into_iter().flatten().map(|it| &**it).collect();
    let mut bound = Bound::new(&kernel, &launch, &args.launch.arguments, &other_files)?;
    let mut tracer = args.trace.tracer(kernel.arguments(&bound.args()), json)?;
    let mut watch = Watch::new(!args.trace.prints());
    let observers = tracer.iter_mut().map(|tracer| tracer as _).collect();
    let outcome = kernel.run(&launch, bound.args(), Some(&mut |progress| watch.update(progress)), observers);
    let outcome = match outcome {
        Err(error) if error.fault().is_none() => return Err(error),
        outcome => outcome,
    };
    // What led up to a fault is worth the most, and no output is lost because another cannot be written.
    let saved = [
        if outcome.is_ok() { bound.save() } else { Ok(()) },
        tracer.map_or(Ok(()), |tracer| tracer.sink.finish()),
        args.stats.write_report(&kernel, &launch, &listing, &outcome),
    ];
    drop(watch);
    saved.into_iter().collect::<Result<()>>()?;
    match &outcome {
        Ok(report) if json => print_json(&kernel, &launch, report, &bound)?,
        Ok(_) => output::stdout(|out| bound.print(out))?,
        Err(_) => {}
    }
    if !json {
        args.stats.print(&outcome)?;
    }
    let report = outcome?;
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
