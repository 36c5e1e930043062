//! The `lanesmith` command, a subcommand to a file.
//!
//! It lives in the library so that the Python package can offer it too. It is no part of the library's interface.

mod array;
mod asm;
mod completions;
mod debug;
mod dis;
mod eval;
mod info;
pub mod json;
mod json_seen;
mod limits;
mod links;
mod lower;
mod output;
mod program;
mod report;
mod run;

use std::ffi::OsString;
use std::path::Path;

use clap::{Parser, Subcommand};

use crate::Result;

const EXAMPLES: &str = "\
Examples:
  lanesmith eval --target sm_90 'HADD2 R0, R1, R2' R1=f16x2:1,2 R2=f16x2:3,4
  lanesmith info saxpy.hsaco
  lanesmith run saxpy.hsaco --grid 4 --block 64 --arg in:x.npy --arg inout:y.npy --arg f32:2 --arg u32:256

`lanesmith COMMAND --help` has the flags of a command, and more examples.";

/// Assemble, run and debug GPU machine code for AMD, NVIDIA and Intel on any CPU.
#[derive(Parser)]
#[command(name = "lanesmith", bin_name = "lanesmith", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
// Only the flags of the chosen subcommand are built, which shortens every start.
#[command(defer = true)]
enum Command {
    /// Assemble GCN into a binary, or expand and check PISA or SASS
    Asm(asm::Args),
    /// Disassemble a binary
    Dis(dis::Args),
    /// Launch a kernel from source, a listing or a binary
    Run(run::Args),
    /// Step through a kernel, forward and back
    Debug(debug::Args),
    /// Run a few instructions on given registers
    Eval(eval::Args),
    /// List a file's target, kernels, arguments and resources
    Info(info::Args),
    /// Show what `add_min` or `add_max` becomes on a target
    Lower(lower::Args),
    /// Make the links `clrxasm` and `clrxdisasm`, which stand in for those tools
    Links(links::Args),
    /// Print a script that completes commands and flags in a shell
    Completions(completions::Args),
}

impl Command {
    fn run(self) -> Result<()> {
        match self {
            Self::Asm(args) => asm::run(&args),
            Self::Dis(args) => dis::run(&args),
            Self::Run(args) => run::run(&args),
            Self::Debug(args) => debug::run(&args),
            Self::Eval(args) => eval::run(&args),
            Self::Info(args) => info::run(&args),
            Self::Lower(args) => lower::run(&args),
            Self::Links(args) => links::run(&args),
            Self::Completions(args) => completions::run(&args),
        }
    }
}

/// Runs the command line `args`, whose first word is the program's name, and gives the exit status.
pub fn main(args: Vec<OsString>) -> u8 {
    let args = expand_link_name(args);
    let plain = match &args[..] {
        [_, command, words @ ..] if command == "asm" => asm::Args::from_plain(words).map(Command::Asm),
        _ => None,
    };
    let outcome = match plain.map_or_else(|| Cli::try_parse_from(args).map(|cli| cli.command), Ok) {
        Ok(command) => command.run(),
        Err(usage) => return report::usage(&usage),
    };
    outcome.map_or_else(|error| report::failure(&error), |()| 0)
}

/// Run through a link named after one of CLRX's tools, the command is that tool.
fn expand_link_name(mut args: Vec<OsString>) -> Vec<OsString> {
    let name = args.first().and_then(|program| Path::new(program).file_stem()?.to_str());
    match name {
        Some("clrxasm") => args.insert(1, "asm".into()),
        Some("clrxdisasm") => args.insert(1, "dis".into()),
        _ => {}
    }
    args
}
