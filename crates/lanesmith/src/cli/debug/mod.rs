//! `lanesmith debug`: step through a kernel.

mod draw;
mod keys;
mod log;
mod screen;
mod script;
#[cfg(test)]
mod tests;

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::ValueHint;
use lanesmith_observe::see::Listing;
use lanesmith_observe::see::debug::{self, Console, Failure, Outcome, Subject};

use self::screen::Screen;
use self::script::Script;
use super::array::check_room;
use super::run::{ARGUMENT_HELP, Bound, LaunchArgs};
use super::{output, report};
use crate::{Error, Kernel, Launch, Result};

const EXAMPLES: &str = "\
Examples:
  lanesmith debug saxpy.s --block 8 --arg in:f32:range=8 --arg inout:f32:ones=8 --arg f32:2 --arg u32:8
  lanesmith debug reduce.cubin --block 256 --arg in:x.npy --arg out:f32:1 --check all -e continue
  lanesmith debug sum.s --arg in:x.npy --arg out:f32:1 --script commands.gdb";

#[derive(clap::Args)]
#[command(after_help = format!("{ARGUMENT_HELP}\n\nCommands:\n{}\n\n{EXAMPLES}", debug::help()))]
pub struct Args {
    #[command(flatten)]
    launch: LaunchArgs,

    /// Take commands from this file, or `-`, and show no screen [default: standard input, if not on a terminal]
    #[arg(long, short = 'x', value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Debugging")]
    script: Option<PathBuf>,

    /// Carry out this command first; repeat it for more
    #[arg(long = "execute", short, value_name = "COMMAND", help_heading = "Debugging")]
    execute: Vec<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let (kernel, listing) = args.launch.load_kernel_listed(true)?;
    let launch = args.launch.launch(&kernel);
    let mut bound = Bound::new(&kernel, &launch, &args.launch.arguments, &[])?;
    let has_screen = io::stdin().is_terminal() && io::stdout().is_terminal() && !is_dumb_terminal();
    let (outcome, ended) = if has_screen && args.script.is_none() {
        let mut screen = Screen::new(kernel.name(), &args.execute);
        let mut outcome = session(&kernel, launch, listing, &mut bound, &mut screen)?;
        // What was on the screen goes with it, so it is all said again.
        let ended = screen.close();
        outcome.announced = 0;
        report::diagnostics(&outcome.fault);
        (outcome, ended)
    } else {
        let mut script = Script::open(args.script.as_deref(), &args.execute)?;
        (session(&kernel, launch, listing, &mut bound, &mut script)?, script.close())
    };
    if outcome.finished {
        bound.save()?;
        output::stdout(|out| bound.print(out))?;
    }
    report::diagnostics(&outcome.findings.iter().skip(outcome.announced).map(|it| it.diagnostic()).collect::<Vec<_>>());
    ended.and_then(|()| verdict(&outcome))
}

fn is_dumb_terminal() -> bool {
    std::env::var_os("TERM").is_some_and(|name| name == "dumb")
}

fn session(
    kernel: &Kernel,
    mut launch: Launch,
    listing: Listing,
    bound: &mut Bound,
    console: &mut dyn Console,
) -> Result<Outcome> {
    check_room(bound.arrays().map(|array| array.len()).sum())?;
    let initial: Vec<Vec<u8>> = bound.arrays().map(|array| array.to_vec()).collect();
    let (checks, timeout) = (std::mem::take(&mut launch.checks), launch.timeout.take());
    let subject = Subject { listing, arguments: kernel.arguments(&bound.args()), checks, timeout };
    debug::debug(subject, console, |observer| {
        bound.arrays().zip(&initial).for_each(|(array, initial)| array.copy_from_slice(initial));
        let Err(error) = kernel.run(&launch, bound.args(), None, vec![observer]) else { return Ok(None) };
        let failure = error.fault().map(|it| Failure { wave: it.wave(), lane: it.lane(), diagnostic: it.diagnostic() });
        failure.map(Some).ok_or(error)
    })
}

/// A session fails if `run` would have, as far as it went.
fn verdict(outcome: &Outcome) -> Result<()> {
    match outcome.findings.iter().filter(|finding| finding.is_error()).count() {
        _ if outcome.fault.is_some() => Err(Error::new("the kernel has a fault")),
        _ if outcome.timed_out => Err(Error::new("the kernel reached its timeout")),
        0 => Ok(()),
        1 => Err(Error::new("the checks found 1 error")),
        count => Err(Error::new(format!("the checks found {count} errors"))),
    }
}
