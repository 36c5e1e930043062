//! The checks: races, values that were never written, missing waits, and where NaNs come from.
//!
//! What they share is worked out once: a [`Summary`] of each instruction, and the [`Reach`] of each access.

mod finding;
mod log;
mod marks;
mod nan;
mod race;
mod reach;
mod settings;
mod summary;
mod uninit;
mod wait;

pub use finding::{Finding, Kind, Side};
use lanesmith_engine::{Event, Level, Observer, Resume};
use lanesmith_ir::{Flow, Launch, Prepared, Reg, RegRange, Value};
pub use settings::{Settings, Silence};

use self::log::Log;
use self::nan::Nans;
use self::race::Races;
use self::reach::Reach;
use self::summary::{Summaries, Summary};
use self::uninit::Uninit;
use self::wait::Waits;

/// The most lanes in a wave.
const LANES: usize = 64;

/// Runs the checks on one launch. It never halts the launch.
pub struct Checker {
    settings: Settings,
    level: Level,
    log: Log,
    summaries: Summaries,
    reach: Reach,
    races: Option<Races>,
    uninit: Option<Uninit>,
    waits: Option<Waits>,
    nans: Option<Nans>,
}

impl Checker {
    pub fn new(settings: &Settings) -> Self {
        let (log, summaries, reach, races, uninit, waits, nans) = Default::default();
        Self { settings: settings.clone(), level: Level::detect(), log, summaries, reach, races, uninit, waits, nans }
    }

    /// Those so far that are not silenced, in the order in which they were first seen. The list only grows.
    pub fn findings(&self) -> &[Finding] {
        self.log.findings()
    }

    /// Errors come before warnings, and a race before the uninitialised values that it may explain.
    pub fn finish(self) -> Vec<Finding> {
        let mut findings = self.findings().to_vec();
        findings.sort_by_key(|finding| (!finding.is_error(), finding.kind != Kind::Race));
        findings
    }
}

impl Observer for Checker {
    fn launch_started(&mut self, prepared: &Prepared, launch: &Launch) {
        let Settings { race, uninit, wait, nan, .. } = self.settings;
        let program = &*prepared.program;
        let machine = program.machine();
        let waves = launch.block.iter().product::<u32>().div_ceil(machine.lanes) as usize;
        self.log = Log::new(self.settings.silences.clone(), launch.block);
        self.races = race.then(|| Races::new(machine, program.memory_model(), waves));
        self.uninit = uninit.then(|| Uninit::new(program, waves));
        self.waits = wait.then(|| Waits::new(machine, waves));
        self.nans = nan.then(|| Nans::new(machine, waves));
    }

    fn group_started(&mut self, group: [u32; 3]) {
        self.races.iter_mut().for_each(|races| races.group_started(group));
        self.uninit.iter_mut().for_each(Uninit::group_started);
        self.nans.iter_mut().for_each(Nans::group_started);
    }

    fn accessing(&mut self, event: &Event, step: usize, lanes: u64) {
        self.level.dispatch(
            #[inline(always)]
            |_| {
                self.reach.add(event, step, lanes);
                if let Some(races) = &mut self.races {
                    races.accessing(&self.summaries.moment(event, &self.reach), step, &mut self.log);
                }
            },
        );
    }

    fn faulted(&mut self, event: &Event, step: usize) {
        let moment = self.summaries.moment(event, &self.reach);
        self.uninit.iter_mut().for_each(|uninit| uninit.faulted(&moment, step, &mut self.log));
    }

    fn after(&mut self, event: &Event) -> Resume {
        let moment = self.summaries.moment(event, &self.reach);
        if let Some(waits) = &mut self.waits {
            waits.after(&moment, &mut self.log);
        }
        if let Some(races) = &mut self.races {
            races.after(&moment);
        }
        if let Some(uninit) = &mut self.uninit {
            uninit.after(&moment, &mut self.log);
        }
        if let Some(nans) = &mut self.nans {
            nans.after(&moment, &mut self.log);
        }
        self.reach.clear();
        if matches!(event.wave.instruction().flow, Flow::FlushCode) {
            self.summaries.code_changed();
            self.races.iter_mut().for_each(Races::code_changed);
            self.uninit.iter_mut().for_each(Uninit::code_changed);
            self.nans.iter_mut().for_each(Nans::code_changed);
        }
        Ok(())
    }

    fn barrier_completed(&mut self, id: u32, waiting: &[(u32, u64)]) {
        self.races.iter_mut().for_each(|races| races.barrier_completed(id, waiting));
    }
}

/// One wave's run of one instruction.
struct Moment<'a> {
    event: &'a Event<'a>,
    summary: &'a Summary,
    reach: &'a Reach,
    /// The names of the counters.
    counters: &'a [&'static str],
}

impl Moment<'_> {
    /// The wave's index in its work-group.
    #[inline]
    fn wave(&self) -> usize {
        self.event.wave.index() as usize
    }

    #[inline]
    fn wave_size(&self) -> usize {
        self.event.wave.machine().lanes as usize
    }

    #[inline]
    fn id(&self) -> usize {
        self.event.wave.instruction_id()
    }

    /// The index in its work-group of the work-item that `lane` runs.
    #[inline]
    fn item(&self, lane: usize) -> u32 {
        self.event.wave.index() * self.event.wave.machine().lanes + lane as u32
    }

    /// The lane whose operands a step for the wave takes.
    fn first_lane(&self, step: usize) -> usize {
        self.event.lanes(step).trailing_zeros() as usize % LANES
    }

    fn word(&self, value: Value, lane: usize) -> u32 {
        value.constant().unwrap_or_else(|| self.event.words(value)[lane])
    }

    /// The register that an indexed step names.
    fn indexed(&self, step: usize, range: RegRange, index: Value) -> Reg {
        let index = self.word(index, self.first_lane(step));
        range.first.offset(if index < range.count { index } else { 0 })
    }
}

/// The numbers of the bits that are set, from the lowest.
#[inline]
fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// `count` bits from bit `first` on. The count is 1 to 64.
#[inline]
fn span(first: usize, count: usize) -> u64 {
    !0 >> (64 - count) << first
}

/// Bit `n`, for lane `n`. Looking it up vectorises on hosts that cannot shift by lane.
const BITS: [u32; 32] = {
    let (mut bits, mut lane) = ([0; 32], 0);
    while lane < 32 {
        (bits[lane], lane) = (1 << lane, lane + 1);
    }
    bits
};

/// The lanes whose words pass a test.
#[inline(always)]
fn lanes_where(words: &[u32], test: impl Fn(u32) -> bool) -> u64 {
    let row =
        |row: &[u32; 32]| (0..32).fold(0, |mask, lane| mask | u32::from(test(row[lane])).wrapping_neg() & BITS[lane]);
    words.as_chunks().0.iter().rfold(0, |mask, words| mask << 32 | u64::from(row(words)))
}
