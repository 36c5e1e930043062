//! `lanesmith info`: a file's target, kernels, arguments and resources.

use std::io::{self, Write};

use serde_json::json;

use super::program::ProgramArgs;
use super::{json, output};
use crate::{Kernel, Result};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  lanesmith info saxpy.hsaco
  lanesmith info --target sm_90 --json kernels.fatbin")]
pub struct Args {
    #[command(flatten)]
    program: ProgramArgs,

    /// Show only this kernel
    #[arg(long, short, value_name = "NAME")]
    kernel: Option<String>,

    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let module = json::report_error(args.json, args.program.load())?;
    let kernels = match &args.kernel {
        Some(name) => vec![json::report_error(args.json, module.kernel(name))?],
        None => module.kernels().collect(),
    };
    output::stdout(|out| {
        if args.json {
            let kernels: Vec<_> = kernels.iter().map(json::kernel).collect();
            return writeln!(out, "{}", json!({ "target": module.target(), "kernels": kernels }));
        }
        writeln!(out, "target {}", module.target())?;
        kernels.iter().try_for_each(|kernel| write_kernel(out, kernel))
    })
}

fn write_kernel(out: &mut dyn Write, kernel: &Kernel) -> io::Result<()> {
    let mut rows = vec![("lanes".to_owned(), kernel.lanes().to_string())];
    rows.push(match kernel.required_block() {
        Some([x, y, z]) => ("required block".to_owned(), format!("{x},{y},{z}")),
        None => ("max block size".to_owned(), kernel.max_block_size().to_string()),
    });
    rows.extend(kernel.resources().map(|(name, amount)| (name.replace('_', " "), amount.to_string())));
    let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    writeln!(out, "\nkernel {kernel}")?;
    rows.iter().try_for_each(|(name, value)| writeln!(out, "  {name:width$}  {value}"))
}
