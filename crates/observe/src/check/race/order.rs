//! Which accesses are ordered before which.
//!
//! One clock counts the accesses of the launch, and knowledge is a time: "all that this wave did before then". Barriers
//! and meetings of lanes pass it on exactly. A release *publishes* what a wave knows, and an acquire that reads a write
//! made at some time learns all that was published before that time, whatever the flag. That needs no state for each
//! flag, and it can only hide a race, never invent one.

use lanesmith_ir::{Machine, MemoryModel, Scope};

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
}

impl Knowledge {
    fn learn(&mut self, other: &Self) {
        self.waves.iter_mut().zip(&other.waves).for_each(|(own, other)| *own = (*own).max(*other));
        self.groups = self.groups.max(other.groups);
    }
}

/// The latest writes that a wave's atomic reads have read from, or 0.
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
}

/// A work-group that has started.
struct Group {
    start: Time,
    id: [u32; 3],
    /// What each wave has published to the device, or nothing.
    published: Box<[Time]>,
}

pub struct Order {
    /// The time of the latest access.
    pub now: Time,
    machine: Machine,
    model: MemoryModel,
    /// The running one is the last.
    groups: Vec<Group>,
    start: Time,
    /// When the whole work-group last met.
    together: Time,
    waves: Vec<Wave>,
    published: Knowledge,
    /// What has arrived at each barrier that only some waves use.
    barriers: [Option<Knowledge>; BARRIERS],
}

impl Order {
    pub fn new(machine: Machine, model: MemoryModel, waves: usize) -> Self {
        let published = Knowledge { waves: vec![0; waves], groups: 0 };
        let waves = vec![Wave { known: published.clone(), seen: Seen::default(), together: 0, met: None }; waves];
        let (groups, barriers) = Default::default();
        Self { now: 0, machine, model, groups, start: 0, together: 0, waves, published, barriers }
    }

    /// A time after every access so far, and not after any that is to come.
    fn next(&self) -> Time {
        self.now + 1
    }

    pub fn group_started(&mut self, id: [u32; 3]) {
        let start = self.next();
        self.groups.pop_if(|idle| idle.start == start);
        self.groups.push(Group { start, id, published: Box::default() });
        (self.start, self.together, self.published.groups) = (start, start, 0);
        self.waves.iter_mut().for_each(|wave| (wave.known.groups, wave.seen) = (0, Seen::default()));
        self.barriers.iter_mut().for_each(|barrier| *barrier = None);
    }

    fn group_at(&self, time: Time) -> &Group {
        &self.groups[self.groups.partition_point(|group| group.start <= time) - 1]
    }

    /// Whether the whole work-group has not met since then.
    pub fn is_recent(&self, time: Time) -> bool {
        time >= self.together
    }

    pub fn group_of(&self, stamp: Stamp) -> [u32; 3] {
        self.group_at(stamp.time()).id
    }

    /// What a wave can tell at a glance. Shared memory is new to each work-group.
    #[inline]
    pub fn viewpoint(&self, wave: usize, is_shared: bool) -> Viewpoint {
        let own_wave = if self.machine.lockstep { self.now } else { self.waves[wave].together };
        Viewpoint::new(if is_shared { 0 } else { self.start }, self.together, own_wave, self.machine.lanes)
    }

    /// Whether an access that [`Viewpoint`] leaves in doubt is ordered before what `item` does now.
    pub fn is_ordered(&self, earlier: Stamp, is_store: bool, item: u32) -> bool {
        let (lanes, time) = (self.machine.lanes, earlier.time());
        let (own, other) = (&self.waves[(item / lanes) as usize], (earlier.item() / lanes) as usize);
        if time < self.start {
            let is_published = self.group_at(time).published.get(other).is_some_and(|&published| time < published);
            // Code that counts waits for its loads when it uses them, and not as a part of a release.
            return time < own.known.groups && (is_published || self.model == MemoryModel::Counted && !is_store);
        }
        let met = own.met.as_ref().filter(|_| item / lanes == earlier.item() / lanes);
        time < own.known.waves[other]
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
        if let Some(group) = self.groups.last_mut().filter(|_| scope == Scope::Device) {
            if group.published.is_empty() {
                group.published = vec![0; known.waves.len()].into();
            }
            for (published, &known) in group.published.iter_mut().zip(&known.waves) {
                *published = known.max(self.together).max(*published);
            }
            group.published[wave] = time;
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
            *latest = time.max(*latest);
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
        if scope == Scope::Device {
            known.groups = known.groups.max(seen.other_group);
        }
        if self.model == MemoryModel::Counted {
            self.published.groups = self.published.groups.max(known.groups);
        }
    }
}
