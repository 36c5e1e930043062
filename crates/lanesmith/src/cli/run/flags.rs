//! The flags that describe a launch, for `run` and for whatever else launches a kernel.

use std::num::NonZeroUsize;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use lanesmith_observe::see::Listing;

use super::argument::Argument;
use crate::cli::program::ProgramArgs;
use crate::{Check, Engine, Kernel, Launch, Result, Silence, Snapshot};

#[derive(clap::Args)]
pub struct LaunchArgs {
    #[command(flatten)]
    program: ProgramArgs,

    /// The kernel to launch [default: the only one]
    #[arg(long, short, value_name = "NAME")]
    kernel: Option<String>,

    /// Work-groups (CUDA blocks) along each axis
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_size, default_value = "1")]
    grid: [u32; 3],

    /// Work-items (CUDA threads) in each work-group [default: what the kernel requires, or else one wave]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_size)]
    block: Option<[u32; 3]>,

    /// CUDA's dynamic shared memory for each work-group
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    shared: u32,

    /// The kernel's next argument, in one of the forms below
    #[arg(long = "arg", short, value_name = "ARG")]
    pub arguments: Vec<Argument>,

    /// Look for faults; `all` is race, uninit and wait
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = checks(), help_heading = "Checks")]
    check: Vec<Check>,

    /// Drop the findings at FILE:LINE, LINE or 0xADDRESS
    #[arg(long, value_name = "[CHECK@]PLACE", value_parser = parse_silence, help_heading = "Checks")]
    silence: Vec<Silence>,

    /// Host threads; with 1, the order of work-groups is fixed [default: all cores]
    #[arg(long, value_name = "N", help_heading = "Execution")]
    threads: Option<NonZeroUsize>,

    /// How to run the code; all give the same results
    #[arg(long, default_value = "auto", value_parser = engines(), help_heading = "Execution")]
    engine: Engine,

    /// Stop the kernel after this long, and say where it was
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, help_heading = "Execution")]
    timeout: Option<Duration>,

    /// The limit on each work-item's stack, where the kernel does not fix one
    #[arg(long, value_name = "BYTES", default_value_t = Launch::DEFAULT_STACK_BYTES, help_heading = "Execution")]
    stack: u32,

    /// Refuse a launch of more work-items than this
    #[arg(long, value_name = "N", default_value_t = Launch::DEFAULT_MAX_WORK_ITEMS, help_heading = "Execution")]
    max_work_items: u64,
}

impl LaunchArgs {
    /// The listing is empty unless it is `wanted`.
    pub fn load_kernel_listed(&self, wanted: bool) -> Result<(Kernel, Listing)> {
        let snapshot = if wanted { Snapshot::new(Default::default()) } else { Snapshot::default() };
        let module = self.program.load_keeping(&snapshot)?;
        let kernel = self.kernel.as_ref().map_or_else(|| module.only_kernel(), |name| module.kernel(name))?;
        let mut listing = Listing::default();
        snapshot.sources().for_each(|(name, bytes)| listing.add(&name, bytes));
        Ok((kernel, listing))
    }

    pub fn launch(&self, kernel: &Kernel) -> Launch {
        let one_wave = [kernel.lanes().min(kernel.max_block_size()), 1, 1];
        let mut launch = Launch::new(self.grid, self.block.or(kernel.required_block()).unwrap_or(one_wave))
            .shared_bytes(self.shared)
            .stack_bytes(self.stack)
            .max_work_items(self.max_work_items)
            .engine(self.engine);
        launch.threads = self.threads;
        launch.timeout = self.timeout;
        let launch = self.check.iter().copied().fold(launch, Launch::check);
        // The command saves its outputs before it fails.
        self.silence.iter().cloned().fold(launch, Launch::silence).allow_findings(true)
    }
}

fn checks() -> impl TypedValueParser<Value = Check> {
    PossibleValuesParser::new(["race", "uninit", "wait", "nan", "all"]).try_map(|name| name.parse::<Check>())
}

fn parse_silence(text: &str) -> Result<Silence, String> {
    text.parse().map(Silence)
}

fn engines() -> impl TypedValueParser<Value = Engine> {
    PossibleValuesParser::new(["auto", "interpreter", "compiled", "stepper"]).try_map(|name| name.parse::<Engine>())
}

fn parse_size(text: &str) -> Result<[u32; 3], String> {
    let mut size = [1; 3];
    for (axis, length) in text.split(',').enumerate() {
        let slot = size.get_mut(axis).ok_or("there are at most three axes")?;
        *slot = length.trim().parse().map_err(|cause| format!("{cause}; a size is 1 to {}", u32::MAX))?;
    }
    Ok(size)
}

pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.strip_suffix('s').unwrap_or(text).parse().ok().filter(|&seconds: &f64| seconds > 0.0);
    seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or("expected a positive number of seconds")
}
