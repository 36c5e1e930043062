//! Which accesses are ordered before which.
//!
//! One clock counts the accesses of the launch, and knowledge is a time: "all that this wave did before then". Barriers
//! and meetings of lanes pass it on exactly. A release *publishes* what a wave knows, and an acquire that reads a write
//! learns all that was published before that write, whatever the flag. That needs no state for each flag, and it can
//! only hide a race, never invent one.

use lanesmith_ir::{Machine, MemoryModel, Scope};

use super::site::Site;
use super::stamp::{Stamp, Time, Viewpoint};
use crate::check::{lanes_of, span};

/// How many barriers a work-group has.
const BARRIERS: usize = 16;
/// The size of every wave whose lanes are not in lockstep.
const LOOSE_LANES: usize = 32;

/// What is known to have happened.
#[derive(Clone)]
struct Knowledge {
    /// For each wave of the running work-group. Times from earlier work-groups are as good as zero.
    waves: Vec<Time>,
    /// For what earlier work-groups have published.
    groups: Time,
    /// For the work-group's atomic accesses, which need no release.
    atomics: Time,
}

impl Knowledge {
    fn learn(&mut self, other: &Self) {
        self.waves.iter_mut().zip(&other.waves).for_each(|(own, other)| *own = (*own).max(*other));
        self.groups = self.groups.max(other.groups);
        self.atomics = self.atomics.max(other.atomics);
    }
}

/// The times just after the latest writes that a wave's atomic reads have read from, or 0.
#[derive(Clone, Copy, Default)]
pub struct Seen {
    own_wave: Time,
    other_wave: Time,
    other_group: Time,
}

#[derive(Clone)]
struct Wave {
    known: Knowledge,
    /// What its next acquiring fence will learn.
    seen: Seen,
    /// When all of its lanes last met.
    together: Time,
    /// What each lane knows of each other, from meetings of only some.
    met: Option<Box<[[Time; LOOSE_LANES]; LOOSE_LANES]>>,
    last_release: Release,
}

/// A release to the device. It publishes what its wave did before it, and what the others did before `others`.
#[derive(Clone, Copy, Default)]
struct Release {
    time: Time,
    wave: usize,
    others: Time,
}

pub struct Order {
    /// The time of the latest access.
    pub now: Time,
    machine: Machine,
    model: MemoryModel,
    /// The time of the latest access to global memory that a release has to cover.
    pub last_unreleased: Time,
    /// When each work-group started, and its id. The running one is the last.
    groups: Vec<(Time, [u32; 3])>,
    releases: Vec<Release>,
    start: Time,
    /// When the whole work-group last met.
    together: Time,
    waves: Vec<Wave>,
    /// What has been released to the work-group.
    published: Knowledge,
    /// What has arrived at each barrier that only some waves use.
    barriers: [Option<Knowledge>; BARRIERS],
}

impl Order {
    pub fn new(machine: Machine, model: MemoryModel, waves: usize) -> Self {
        let published = Knowledge { waves: vec![0; waves], groups: 0, atomics: 0 };
        let (seen, met, last_release, groups, releases, barriers) = Default::default();
        let waves = vec![Wave { known: published.clone(), seen, together: 0, met, last_release }; waves];
        Self {
            now: 0,
            last_unreleased: 0,
            machine,
            model,
            groups,
            releases,
            start: 0,
            together: 0,
            waves,
            published,
            barriers,
        }
    }

    /// A time after every access so far, and not after any that is to come.
    fn next(&self) -> Time {
        self.now + 1
    }

    pub fn group_started(&mut self, id: [u32; 3]) {
        let start = self.next();
        self.groups.pop_if(|idle| idle.0 == start);
        self.groups.push((start, id));
        (self.start, self.together, self.published.groups) = (start, start, 0);
        self.waves.iter_mut().for_each(|wave| (wave.known.groups, wave.seen) = (0, Seen::default()));
        self.barriers.iter_mut().for_each(|barrier| *barrier = None);
    }

    /// The index of the first work-group that started after that time.
    fn group_after(&self, time: Time) -> usize {
        self.groups.partition_point(|group| group.0 <= time)
    }

    /// Whether what `wave` of an earlier work-group did at `time` was released before `deadline`.
    fn was_released(&self, wave: usize, time: Time, deadline: Time) -> bool {
        let deadline = deadline.min(self.groups[self.group_after(time)].0);
        let later = self.releases[self.releases.partition_point(|release| release.time <= time)..].iter();
        later.take_while(|release| release.time < deadline).any(|release| release.wave == wave || time < release.others)
    }

    /// Whether the whole work-group has not met since then.
    pub fn is_recent(&self, time: Time) -> bool {
        time >= self.together
    }

    pub fn group_of(&self, stamp: Stamp) -> [u32; 3] {
        self.groups[self.group_after(stamp.time()) - 1].1
    }

    /// What a wave can tell at a glance. Shared memory is new to each work-group.
    #[inline]
    pub fn viewpoint(&self, wave: usize, is_shared: bool) -> Viewpoint {
        let own_wave = if self.machine.lockstep { self.now } else { self.waves[wave].together };
        Viewpoint::new(if is_shared { 0 } else { self.start }, self.together, own_wave, self.machine.lanes)
    }

    /// Whether an access that [`Viewpoint`] leaves in doubt is ordered before what `item` does now.
    pub fn is_ordered(&self, earlier: Stamp, site: &Site, item: u32) -> bool {
        let (lanes, time) = (self.machine.lanes, earlier.time());
        let (own, other) = (&self.waves[(item / lanes) as usize], (earlier.item() / lanes) as usize);
        if time < self.start {
            let deadline = own.known.groups;
            return time < deadline && (!site.needs_release(self.model) || self.was_released(other, time, deadline));
        }
        let met = own.met.as_ref().filter(|_| item / lanes == earlier.item() / lanes);
        time < own.known.waves[other]
            || time < own.known.atomics && site.access.sync.is_some()
            || met.is_some_and(|met| time < met[(item % lanes) as usize][(earlier.item() % lanes) as usize])
    }

    /// Some lanes of a wave come to know what others did before the times that `arrival` gives.
    pub fn meet(&mut self, wave: usize, lanes: u64, others: u64, arrival: impl Fn(usize) -> Time) {
        let met = self.waves[wave].met.get_or_insert_with(Box::default);
        let mut known = [0; LOOSE_LANES];
        for other in lanes_of(others & span(0, LOOSE_LANES)) {
            known.iter_mut().zip(&met[other]).for_each(|(known, theirs)| *known = (*known).max(*theirs));
            known[other] = known[other].max(arrival(other));
        }
        for lane in lanes_of(lanes) {
            met[lane].iter_mut().zip(known).for_each(|(own, known)| *own = known.max(*own));
        }
    }

    /// These lanes are together now. Those that have exited count as having come too, if all the others have.
    pub fn meet_now(&mut self, wave: usize, lanes: u64, live: u64) {
        let time = self.next();
        if lanes == live {
            self.waves[wave].together = time;
        } else if lanes.count_ones() > 1 {
            self.meet(wave, lanes, lanes, |_| time);
        }
    }

    /// A wave arrives at a barrier that only some waves use.
    pub fn arrive(&mut self, id: usize, wave: usize) {
        let (time, known) = (self.next(), &self.waves[wave].known);
        let arrived = self.barriers[id % BARRIERS].get_or_insert_with(|| known.clone());
        arrived.learn(known);
        arrived.waves[wave] = time;
    }

    pub fn barrier_completed(&mut self, id: usize, waiting: impl Iterator<Item = usize>) {
        if let Some(arrived) = self.barriers[id % BARRIERS].take() {
            return waiting.for_each(|wave| self.waves[wave].known.learn(&arrived));
        }
        self.together = self.next();
        let groups = self.waves.iter().map(|wave| wave.known.groups).max().unwrap_or(0);
        self.waves.iter_mut().for_each(|wave| wave.known.groups = groups);
        // Waves that share a cache need not wait for their stores here, and one of them may release for all.
        if self.model == MemoryModel::Counted {
            self.release(0, Scope::Device);
        }
    }

    pub fn release(&mut self, wave: usize, scope: Scope) {
        let (time, known) = (self.next(), &self.waves[wave].known);
        if scope >= Scope::Group {
            self.published.learn(known);
            self.published.waves[wave] = time;
        }
        if scope == Scope::Device {
            let others = known.waves.iter().fold(self.together, |latest, &known| latest.max(known));
            let last = &mut self.waves[wave].last_release;
            // A loop that fences as it spins must not fill the list.
            if self.last_unreleased >= self.start.max(last.others)
                && (self.last_unreleased >= last.time || others > last.others)
            {
                *last = Release { time, wave, others };
                self.releases.push(*last);
            }
        }
    }

    /// `wave` reads what the writes with these stamps left. The first is the latest.
    pub fn read_from(&mut self, wave: usize, writes: [Stamp; 2], is_shared: bool) {
        let (lanes, seen) = (self.machine.lanes, &mut self.waves[wave].seen);
        let times = if is_shared { self.start } else { 1 }..self.now;
        // Behind a write from another work-group, those of other waves are not kept.
        let is_crowded = !is_shared && (1..self.start).contains(&writes[1].time());
        for write in writes.into_iter().filter(|write| times.contains(&write.time())) {
            let time = write.time();
            let latest = match (time < self.start, is_crowded || (write.item() / lanes) as usize != wave) {
                (true, _) => &mut seen.other_group,
                (false, true) => &mut seen.other_wave,
                (false, false) => &mut seen.own_wave,
            };
            *latest = (time + 1).max(*latest);
        }
    }

    /// The wave learns what was published before the writes that it has read.
    pub fn acquire(&mut self, wave: usize, scope: Scope) {
        let Wave { known, seen, .. } = &mut self.waves[wave];
        // Where releases are waits, a work-group's accesses are in order without them.
        let published =
            |wave: usize| if self.model == MemoryModel::Counted { Time::MAX } else { self.published.waves[wave] };
        if scope >= Scope::Group && seen.other_wave != 0 {
            for (other, known) in known.waves.iter_mut().enumerate() {
                *known = seen.other_wave.min(published(other)).max(*known);
            }
            known.groups = known.groups.max(self.published.groups);
        }
        known.waves[wave] = seen.own_wave.min(published(wave)).max(known.waves[wave]);
        known.atomics = known.atomics.max(seen.own_wave).max(seen.other_wave);
        if scope == Scope::Device {
            known.groups = known.groups.max(seen.other_group);
        }
        if self.model == MemoryModel::Counted {
            self.published.groups = self.published.groups.max(known.groups);
        }
    }
}
