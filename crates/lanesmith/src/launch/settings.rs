//! The sizes of a launch, and how to run it.

use std::num::NonZeroUsize;
use std::str::FromStr;
use std::time::Duration;

use lanesmith_engine::{Options, Tier};
use lanesmith_observe::check;

use crate::trace::Filter;
use crate::{Check, Error, Silence};

/// More would only exhaust the system.
const MAX_THREADS: NonZeroUsize = NonZeroUsize::new(1024).unwrap();

/// The sizes of a launch, and how to run it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Launch {
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
    pub(crate) shared_bytes: u32,
    pub(crate) stack_bytes: u32,
    pub(crate) max_work_items: u64,
    pub(crate) threads: Option<NonZeroUsize>,
    pub(crate) engine: Engine,
    pub(crate) timeout: Option<Duration>,
    pub(crate) checks: check::Settings,
    pub(crate) allow_findings: bool,
    pub(crate) trace: Option<Filter>,
    pub(crate) stats: bool,
}

impl Launch {
    pub(crate) const DEFAULT_STACK_BYTES: u32 = 1 << 16;
    /// Even an empty kernel takes minutes over this many.
    pub(crate) const DEFAULT_MAX_WORK_ITEMS: u64 = 1 << 40;

    /// `grid` work-groups (CUDA blocks) along each axis, each of `block` work-items (CUDA threads).
    pub fn new(grid: [u32; 3], block: [u32; 3]) -> Self {
        Self {
            grid,
            block,
            shared_bytes: 0,
            stack_bytes: Self::DEFAULT_STACK_BYTES,
            max_work_items: Self::DEFAULT_MAX_WORK_ITEMS,
            threads: None,
            engine: Engine::default(),
            timeout: None,
            checks: check::Settings::default(),
            allow_findings: false,
            trace: None,
            stats: false,
        }
    }

    /// Gives each work-group this much of CUDA's dynamic shared memory.
    pub fn shared_bytes(self, shared_bytes: u32) -> Self {
        Self { shared_bytes, ..self }
    }

    /// Limits each work-item's stack, where the kernel does not fix its size. The default is 64 KiB.
    pub fn stack_bytes(self, stack_bytes: u32) -> Self {
        Self { stack_bytes, ..self }
    }

    /// Refuses a launch of more work-items than this, as a likely mistake. The default is 2^40.
    pub fn max_work_items(self, max_work_items: u64) -> Self {
        Self { max_work_items, ..self }
    }

    /// Uses at most this many host threads, and not all cores. With one, even a kernel with races is deterministic.
    pub fn threads(self, threads: NonZeroUsize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Chooses how the code is run.
    pub fn engine(self, engine: Engine) -> Self {
        Self { engine, ..self }
    }

    /// Stops the kernel after this long, with a [fault](crate::FaultKind::Timeout) that says where it was.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Adds a check. A launch with checks runs on one thread, and fails after its last work-group if they found an error.
    pub fn check(mut self, check: Check) -> Self {
        check.enable(&mut self.checks);
        self
    }

    /// Drops the findings that have a side at this place.
    pub fn silence(mut self, place: Silence) -> Self {
        self.checks.silences.push(place.0);
        self
    }

    /// Lets the launch succeed whatever the checks find. [`Report::findings`](crate::Report::findings) has it all.
    pub fn allow_findings(self, allow_findings: bool) -> Self {
        Self { allow_findings, ..self }
    }

    /// Keeps a [trace](crate::trace) of the steps that pass `filter`. The launch then runs on one thread.
    pub fn trace(self, filter: Filter) -> Self {
        Self { trace: Some(filter), ..self }
    }

    /// Gathers [statistics](crate::stats). The launch then runs on one thread.
    pub fn stats(self, stats: bool) -> Self {
        Self { stats, ..self }
    }

    pub(crate) fn groups(&self) -> u64 {
        self.grid.into_iter().fold(1, |groups, length| groups.saturating_mul(length.into()))
    }

    pub(crate) fn engine_options(&self) -> Options {
        let tier = match self.engine {
            Engine::Auto => Tier::Auto,
            Engine::Interpreter => Tier::Interpreter,
            Engine::Compiled => Tier::Compiled,
            Engine::Stepper => Tier::Stepper,
        };
        let cores = || std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        Options {
            threads: self.threads.map_or_else(cores, |threads| threads.min(MAX_THREADS)),
            tier,
            ..Options::default()
        }
    }
}

/// A way of running code. All give the same results. It parses from its name in lower case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// Interprets code until it is hot, then compiles it.
    #[default]
    Auto,
    /// Never makes host machine code.
    Interpreter,
    /// Compiles all that it can at once. On a host without AVX2 it is the interpreter.
    Compiled,
    /// One instruction at a time, with no optimisation: the slow reference for the others.
    Stepper,
}

impl FromStr for Engine {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "auto" => Ok(Self::Auto),
            "interpreter" => Ok(Self::Interpreter),
            "compiled" => Ok(Self::Compiled),
            "stepper" => Ok(Self::Stepper),
            _ => Err(Error::new(format!("the engines are auto, interpreter, compiled and stepper, not `{name}`"))),
        }
    }
}
