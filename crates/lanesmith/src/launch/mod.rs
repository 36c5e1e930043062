//! Launching a kernel on the caller's memory.

mod arg;
mod check;
mod see;
mod settings;

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use lanesmith_engine::{self as engine, Observer, Threads};
use lanesmith_observe::Several;
use lanesmith_observe::check::Checker;

pub use self::arg::Arg;
pub(crate) use self::check::Given;
use self::see::Recorders;
pub(crate) use self::see::Seen;
pub use self::settings::{Engine, Launch};
use crate::stats::Stats;
use crate::trace::Trace;
use crate::watch::watched;
use crate::{Error, ErrorKind, Fault, FaultKind, Finding, Kernel, Message, Result};

pub(crate) type Watcher<'a> = &'a mut dyn FnMut(Progress) -> ControlFlow<()>;
pub(crate) type Observers<'a> = Vec<&'a mut (dyn Observer + Send)>;

/// How far a launch has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The time since it began.
    pub elapsed: Duration,
    /// The work-groups that have run to their end.
    pub finished_groups: u64,
    /// The work-groups in the grid.
    pub total_groups: u64,
}

/// What a finished launch has to say.
#[derive(Clone, Debug)]
pub struct Report {
    elapsed: Duration,
    warnings: Vec<Message>,
    findings: Vec<Finding>,
    pub(crate) seen: Seen,
}

impl Report {
    /// How long the launch took, with any translating and compiling that it needed.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    /// Arguments that were accepted but look wrong, such as doubles for a `float*`.
    pub fn warnings(&self) -> &[Message] {
        &self.warnings
    }

    /// What the [checks](Launch::check) found: only warnings, unless [findings are allowed](Launch::allow_findings).
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The trace, if the launch [asked for one](Launch::trace).
    pub fn trace(&self) -> Option<&Trace> {
        self.seen.trace.as_deref()
    }

    /// The statistics, if the launch [asked for them](Launch::stats).
    pub fn stats(&self) -> Option<&Stats> {
        self.seen.stats.as_deref()
    }

    /// The failure that the findings amount to, if they do.
    pub(crate) fn verdict(&self) -> Result<()> {
        if self.findings.iter().any(Finding::is_error) {
            Err(Error::found(self.findings.clone()).having_seen(self.seen.clone()))
        } else {
            Ok(())
        }
    }
}

impl Kernel {
    /// Runs the kernel to its end.
    ///
    /// # Errors
    /// If the launch does not suit the kernel, in which case no array has changed; or if the kernel faults or a check
    /// finds an error, in which case the arrays hold whatever it had written.
    pub fn launch<'a>(&self, launch: &Launch, args: impl IntoIterator<Item = Arg<'a>>) -> Result<Report> {
        self.run(launch, args.into_iter().collect(), None, Vec::new())
    }

    /// As [`launch`](Self::launch), and calls `watcher` on this thread about twenty times a second.
    ///
    /// # Errors
    /// Also if the watcher breaks, with a [fault](crate::FaultKind::Interrupted) that says where the kernel was.
    pub fn launch_watched<'a>(
        &self,
        launch: &Launch,
        args: impl IntoIterator<Item = Arg<'a>>,
        mut watcher: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Report> {
        self.run(launch, args.into_iter().collect(), Some(&mut watcher), Vec::new())
    }

    /// With observers the launch runs on one thread: the caller's, unless there is a watcher or a timeout.
    pub(crate) fn run(
        &self,
        launch: &Launch,
        args: Vec<Arg>,
        mut watcher: Option<Watcher>,
        observers: Observers,
    ) -> Result<Report> {
        let mut recorders = Recorders::new(self, launch, &args);
        let buffers: Vec<_> = args.iter().filter_map(|arg| arg.buffer).collect();
        let given: Vec<_> = args.into_iter().map(|arg| arg.given).collect();
        let (checked, warnings) = self.check(launch, &given)?;
        let options = launch.engine_options();
        let mut checker = launch.checks.any().then(|| Checker::new(&launch.checks));
        let work = || -> Result<Duration> {
            let start = Instant::now();
            let checker = checker.iter_mut().map(|checker| checker as _);
            let others = observers.into_iter().map(|other| other as _).chain(recorders.observers());
            let mut observers = Several(checker.chain(others).collect());
            let mut threads =
                if observers.0.is_empty() { engine::threads_for(&checked, &options) } else { Threads::start(1) };
            let prepared = self
                .prepare(&checked, &mut threads)
                .and_then(|prepared| check::group_memory(prepared, checked.block))
                .map_err(|error| error.of_kind(ErrorKind::Launch))?;
            let outcome = match &mut observers.0[..] {
                [] => engine::run_on(&mut threads, &prepared, &checked, &buffers, &options),
                [only] => engine::run_observed(&prepared, &checked, &buffers, &options, *only),
                _ => engine::run_observed(&prepared, &checked, &buffers, &options, &mut observers),
            };
            outcome.map_err(|fault| Fault::new(*fault))?;
            drop(prepared);
            Ok(start.elapsed())
        };
        let is_watched = watcher.is_some() || launch.timeout.is_some();
        let tick = |elapsed| {
            let (finished_groups, total_groups) = (options.control.groups_done(), launch.groups());
            let progress = Progress { elapsed, finished_groups, total_groups };
            let (kind, why) = if watcher.as_mut().is_some_and(|watcher| watcher(progress).is_break()) {
                (FaultKind::Interrupted, "was interrupted".to_owned())
            } else {
                let limit = launch.timeout.filter(|&limit| elapsed >= limit)?;
                (FaultKind::Timeout, format!("reached its timeout of {limit:?}"))
            };
            Some((kind, format!("the kernel {why}, with {finished_groups} of {total_groups} work-groups finished")))
        };
        let elapsed = if is_watched { watched(&options.control, tick, work) } else { work() };
        let findings = checker.into_iter().flat_map(Checker::finish).map(Finding).collect();
        let report = match elapsed {
            Ok(elapsed) => Report { elapsed, warnings, findings, seen: recorders.finish() },
            Err(error) if error.fault().is_none() => return Err(error),
            Err(error) => return Err(error.after(findings).having_seen(recorders.finish())),
        };
        if !launch.allow_findings {
            report.verdict()?;
        }
        Ok(report)
    }
}
