//! One run of the launch, which looks for the session's goal.

use std::time::Instant;

use lanesmith_engine::{Event, Halt, Observer, Resume, WaveView};
use lanesmith_ir::{Description, Divergence, Flow, JumpKind, Launch, Prepared, Reg};
use lanesmith_values::Format;

use super::goal::{Depth, WaveId};
use super::stop::{Exit, Stop};
use super::{Cause, Console, Failure, Goal, Moment, Session, so_far};
use crate::check::Checker;
use crate::see::code::{self, Catalog, Output};
use crate::see::memory::Regions;
use crate::see::{lanes, place};

/// How many instructions run between looks at the console and the clock.
const POLL_INTERVAL: u32 = 4096;

pub struct Known {
    pub description: Description,
    pub outputs: Vec<Output>,
}

/// The instruction that last wrote a register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Writer {
    pub instruction: usize,
    pub output: usize,
    pub format: Option<Format>,
}

/// What one wave of the running work-group has done.
#[derive(Clone, Default)]
pub struct History {
    /// How many instructions it has begun.
    pub begun: u64,
    /// The last of them.
    pub latest: Option<usize>,
    pub has_exited: bool,
    /// The return address of each call under way, where the engine keeps no depth.
    returns: Vec<u64>,
    writers: Vec<Option<Writer>>,
}

impl History {
    pub fn depth(&self, wave: &WaveView) -> Depth {
        let by_lane = wave.machine().divergence == Divergence::Lanes;
        let calls = if by_lane { wave.call_depth() } else { self.returns.len() as i32 };
        Depth { calls, inlined: wave.program().inlined_calls(wave.location()) }
    }

    pub fn writer(&self, reg: Reg) -> Option<Writer> {
        *self.writers.get(slot(reg))?
    }

    fn wrote(&mut self, reg: Reg, writer: Writer) {
        if self.writers.len() <= slot(reg) {
            self.writers.resize(slot(reg) + 1, None);
        }
        self.writers[slot(reg)] = Some(writer);
    }
}

fn slot(reg: Reg) -> usize {
    match reg {
        Reg::Vector(number) => 2 * number as usize,
        Reg::Scalar(number) => 2 * number as usize + 1,
    }
}

/// What this run has shown so far.
#[derive(Default)]
pub struct Progress {
    pub grid: [u32; 3],
    group_size: u32,
    pub regions: Regions,
    pub group: [u32; 3],
    pub waves: Vec<History>,
    pub code: Catalog<Known>,
    pub checker: Option<Checker>,
}

impl Progress {
    fn moment(&self, wave: u32, is_after: bool) -> Option<Moment> {
        let count = self.waves.get(wave as usize)?.begun.checked_sub(1)?;
        Some(Moment { wave: WaveId { group: self.group, index: wave }, count, is_after })
    }

    /// Whether every wave of the launch has exited.
    pub fn is_finished(&self) -> bool {
        self.group.map(|id| id + 1) == self.grid && self.waves.iter().all(|wave| wave.has_exited)
    }

    /// The instruction that a wave is at, or last ran.
    pub fn latest(&self, wave: u32) -> Option<&Known> {
        Some(&self.code.entries[self.waves[wave as usize].latest?])
    }

    /// Notes that the wave begins its instruction, and gives the one that it ran before.
    fn begin(&mut self, wave: &WaveView) -> Option<usize> {
        let index = self.code.index(wave, || Known { description: wave.describe(), outputs: code::outputs(wave) });
        let history = &mut self.waves[wave.index() as usize];
        history.begun += 1;
        history.returns.pop_if(|address| *address == wave.location().address);
        history.latest.replace(index)
    }

    fn complete(&mut self, event: &Event) {
        let history = &mut self.waves[event.wave.index() as usize];
        let Some(instruction) = history.latest else { return };
        for (index, output) in self.code.entries[instruction].outputs.iter().enumerate() {
            if output.lanes(event) != 0 {
                let format = output.format.or_else(|| self.regions.loaded_format(event, &output.register));
                output
                    .register
                    .parts()
                    .for_each(|reg| history.wrote(reg, Writer { instruction, output: index, format }));
            }
        }
        history.has_exited = lanes::ends_wave(event);
        self.code.ran(&event.wave);
    }

    fn follow_call(&mut self, event: &Event) {
        let (wave, instruction) = (&event.wave, event.wave.instruction());
        let is_call = matches!(instruction.flow, Flow::Jump(_, JumpKind::Call));
        if is_call && wave.machine().divergence == Divergence::Mask && lanes::takes_flow(event) {
            self.waves[wave.index() as usize].returns.push(instruction.next.address);
        }
    }
}

pub struct Pass<'a> {
    session: &'a mut Session,
    console: &'a mut dyn Console,
    progress: Progress,
    /// How many of the checker's findings have been dealt with.
    findings: usize,
    until_poll: u32,
    resumed: Instant,
    /// Why this pass halted the launch.
    halted: Option<Exit>,
}

impl<'a> Pass<'a> {
    pub(super) fn new(session: &'a mut Session, console: &'a mut dyn Console) -> Self {
        let checks = &session.subject.checks;
        let progress = Progress { checker: checks.any().then(|| Checker::new(checks)), ..Progress::default() };
        let (until_poll, resumed) = (POLL_INTERVAL, Instant::now());
        Self { session, console, progress, findings: 0, until_poll, resumed, halted: None }
    }

    /// Says whether the launch must run again.
    pub fn end(self, failure: Option<Failure>) -> bool {
        let outcome = &mut self.session.outcome;
        let findings = self.progress.checker.as_ref().map_or(&[][..], Checker::findings);
        if findings.len() >= outcome.findings.len() {
            let is_whole = self.halted.is_none();
            outcome.findings = findings.iter().map(|it| if is_whole { it.clone() } else { so_far(it) }).collect();
        }
        match (self.halted, failure) {
            (Some(exit), _) => exit == Exit::Restart,
            (None, None) => {
                outcome.finished = true;
                false
            }
            // The wave is gone by now, so it is shown as it was just before the instruction at fault.
            (None, Some(Failure { wave, lane, diagnostic })) => {
                outcome.fault = Some(diagnostic.clone());
                let cause = Cause { diagnostics: vec![diagnostic], lane: Some(lane), is_fault: true, remarks: vec![] };
                self.progress.moment(wave, false).map(|at| self.session.goal = Goal::Replay(at, cause)).is_some()
            }
        }
    }

    /// Whether the goal is this instruction, which is about to run.
    fn has_arrived(&self, wave: &WaveView, now: Moment) -> bool {
        let history = &self.progress.waves[wave.index() as usize];
        let description = || self.progress.latest(wave.index()).map(|known| &known.description);
        let is_on = |(file, line): &(String, u32)| {
            let place = description().and_then(|description| description.place.as_ref()).map(place::outermost);
            place.is_some_and(|place| place.line == *line && place.file == *file)
        };
        match &self.session.goal {
            goal if goal.stepping().is_some_and(|stepping| stepping != now.wave) => false,
            Goal::Any(_) => true,
            Goal::Step(_, count) => now.count >= *count,
            Goal::Next { depth, line, .. } => {
                history.depth(wave) < *depth || history.depth(wave) == *depth && !line.as_ref().is_some_and(is_on)
            }
            Goal::Finish { depth, .. } => history.depth(wave) < *depth,
            Goal::Until(_, place) => description().is_some_and(|description| place.covers(description)),
            Goal::Wave(id) => *id == now.wave,
            Goal::Continue { .. } | Goal::Replay(..) | Goal::Search { .. } => false,
        }
    }

    fn poll(&mut self) -> Option<Cause> {
        self.until_poll -= 1;
        if self.until_poll > 0 {
            return None;
        }
        self.until_poll = POLL_INTERVAL;
        let Session { subject, goal, outcome, .. } = &mut *self.session;
        if let Some(limit) = subject.timeout.filter(|&limit| !goal.is_backward() && self.resumed.elapsed() >= limit) {
            outcome.timed_out = true;
            return Some(Cause::remark(format!("the kernel reached its timeout of {limit:?}")));
        }
        self.console.interrupts().then(|| Cause::remark("interrupted"))
    }

    fn breakpoints(&mut self, wave: &WaveView, now: Moment, earlier: Option<usize>) -> Cause {
        let Session { points, goal, .. } = &mut *self.session;
        let is_passing = goal.is_direct() || goal.stepping().is_some_and(|stepping| stepping != now.wave);
        if is_passing || points.all.is_empty() || wave.program().is_continuation(wave.location()) {
            return Cause::default();
        }
        let earlier = earlier.map(|index| &self.progress.code.entries[index].description);
        let cause = points.breakpoints_hit(wave, &self.progress, earlier);
        match goal {
            Goal::Continue { passing: passing @ 1.. } if !cause.is_empty() => {
                *passing -= 1;
                Cause::default()
            }
            _ => cause,
        }
    }

    /// What the instruction that has just run gives cause to stop for.
    fn consequences(&mut self, event: &Event, now: Moment) -> Cause {
        let all = self.progress.checker.as_ref().map_or(&[][..], Checker::findings);
        let findings = &all[std::mem::replace(&mut self.findings, all.len())..];
        if self.session.goal.is_direct() {
            return Cause::default();
        }
        let mut cause = self.session.points.watchpoints_hit(event, now.wave, &self.progress);
        for finding in findings {
            cause.diagnostics.push(so_far(finding).diagnostic());
            cause.lane = finding.sides.first().map(|side| side.lane).or(cause.lane);
            self.session.outcome.announced = self.session.outcome.announced.max(all.len());
        }
        cause
    }

    /// Stops if there is a `cause`, or if it `must`, unless the goal is elsewhere in the past.
    fn consider(&mut self, wave: &WaveView, mask: u64, now: Moment, cause: Cause, must: bool) -> Resume {
        match &mut self.session.goal {
            Goal::Replay(to, cause) if *to == now => {
                let cause = std::mem::take(cause);
                self.stop(wave, mask, now, cause)
            }
            Goal::Search { end, last } if *end == now => {
                let start = || Goal::Any(Cause::remark("this is the start of the launch"));
                self.session.goal = last.take().map_or_else(start, |(moment, cause)| Goal::Replay(moment, cause));
                self.halted = Some(Exit::Restart);
                Err(Halt)
            }
            Goal::Search { last, .. } => {
                if !cause.is_empty() {
                    *last = Some((now, cause));
                }
                Ok(())
            }
            Goal::Any(first) if must => {
                let remarks = std::mem::take(&mut first.remarks).into_iter().chain(cause.remarks).collect();
                self.stop(wave, mask, now, Cause { remarks, ..cause })
            }
            _ if must || !cause.is_empty() => self.stop(wave, mask, now, cause),
            _ => Ok(()),
        }
    }

    fn stop(&mut self, wave: &WaveView, mask: u64, now: Moment, cause: Cause) -> Resume {
        let mut stop = Stop::new(self.session, &self.progress, (wave, mask), now, cause);
        self.console.attend(&mut stop);
        let exit = stop.leave();
        self.resumed = Instant::now();
        // Quitting at the very end lets the launch return, so that its results count.
        if exit == Exit::Forward || exit == Exit::Quit && self.progress.is_finished() {
            return Ok(());
        }
        self.halted = Some(exit);
        Err(Halt)
    }

    fn checker(&mut self) -> impl Iterator<Item = &mut Checker> {
        self.progress.checker.iter_mut()
    }
}

impl Observer for Pass<'_> {
    fn launch_started(&mut self, prepared: &Prepared, launch: &Launch) {
        self.checker().for_each(|checker| checker.launch_started(prepared, launch));
        let progress = &mut self.progress;
        progress.regions = Regions::new(&self.session.subject.arguments, prepared, launch);
        (progress.grid, progress.group_size) = (launch.grid, launch.block.into_iter().product());
        let waves = progress.group_size.div_ceil(prepared.program.machine().lanes);
        progress.waves.resize(waves as usize, History::default());
    }

    fn group_started(&mut self, group: [u32; 3]) {
        self.checker().for_each(|checker| checker.group_started(group));
        self.progress.group = group;
        self.progress.waves.fill(History::default());
    }

    fn before(&mut self, wave: &WaveView) -> Resume {
        if !wave.is_prologue() {
            let earlier = self.progress.begin(wave);
            let now = self.progress.moment(wave.index(), false).expect("the wave has begun an instruction");
            if let Some(cause) = self.poll() {
                self.stop(wave, wave.mask(), now, cause)?;
            } else {
                let (cause, has_arrived) = (self.breakpoints(wave, now, earlier), self.has_arrived(wave, now));
                self.consider(wave, wave.mask(), now, cause, has_arrived)?;
            }
            self.session.points.note_watched(wave, now.wave);
        }
        self.checker().try_for_each(|checker| checker.before(wave))
    }

    fn accessing(&mut self, event: &Event, step: usize, lanes: u64) {
        self.checker().for_each(|checker| checker.accessing(event, step, lanes));
    }

    fn faulted(&mut self, event: &Event, step: usize) {
        self.checker().for_each(|checker| checker.faulted(event, step));
    }

    fn after(&mut self, event: &Event) -> Resume {
        self.checker().try_for_each(|checker| checker.after(event))?;
        let Some(now) = self.progress.moment(event.wave.index(), true) else { return Ok(()) };
        self.progress.complete(event);
        let has_exited = self.progress.waves[now.wave.index as usize].has_exited;
        let (cause, is_last) = (self.consequences(event, now), has_exited && self.progress.is_finished());
        self.consider(&event.wave, lanes::mask_after(event), now, cause, is_last)?;
        self.progress.follow_call(event);
        if has_exited && self.session.goal.stepping() == Some(now.wave) {
            self.session.goal = Goal::Any(Cause::remark(format!("{} has exited", now.wave)));
        }
        Ok(())
    }

    fn barrier_completed(&mut self, id: u32, waiting: &[(u32, u64)]) {
        self.checker().for_each(|checker| checker.barrier_completed(id, waiting));
    }

    fn group_finished(&mut self, group: [u32; 3]) {
        self.checker().for_each(|checker| checker.group_finished(group));
    }
}
