//! The `race` check: conflicting accesses to shared or global memory, with nothing to order them.
//!
//! Each cell of memory keeps the [stamps](stamp) of its latest accesses. A run of lanes is tested against them in bulk;
//! only where that leaves a doubt is each lane [judged](conflict).

mod conflict;
mod history;
mod idiom;
mod order;
mod site;
mod stamp;

use lanesmith_diag::Severity;
use lanesmith_engine::ExtentKind;
use lanesmith_ir::{self as ir, Flow, Inst, Machine, MemoryModel, Note, Scope};

use self::conflict::{Conflict, Verdict};
use self::history::{History, plane};
use self::order::Order;
use self::site::{Deed, Site, Sites};
use self::stamp::{Stamp, Time, Viewpoint, distance};
use super::log::{Key, Log};
use super::reach::Run;
use super::summary::meets;
use super::{Finding, Kind, LANES, Moment, lanes_of};

pub struct Races {
    machine: Machine,
    model: MemoryModel,
    order: Order,
    history: History,
    sites: Sites,
    waves: Vec<Waiting>,
    /// Whether some atomic access has been meant for fewer work-items than can reach its memory.
    has_narrow_atomics: bool,
    has_given_up: bool,
}

/// What a wave has begun and not finished.
#[derive(Clone)]
struct Waiting {
    /// The lanes that have stopped to wait for others of the wave, and have not run since.
    lanes: u64,
    /// For each lane, when it last stopped, and the lanes that it named.
    arrivals: [(Time, u64); LANES],
    /// The counter of its latest store to global memory, until it has waited for that.
    store_counter: Option<&'static str>,
}

/// One step's access by one wave.
#[derive(Clone, Copy)]
struct Visit<'a> {
    moment: &'a Moment<'a>,
    site: usize,
    /// The stamp of lane 0.
    stamp: Stamp,
    plane: usize,
    /// Whether it can synchronise with the atomic write that it reads.
    listens: bool,
}

fn releases(order: ir::Order) -> bool {
    matches!(order, ir::Order::Release | ir::Order::AcquireRelease)
}

fn acquires(order: ir::Order) -> bool {
    matches!(order, ir::Order::Acquire | ir::Order::AcquireRelease)
}

impl Races {
    pub fn new(machine: Machine, model: MemoryModel, waves: usize) -> Self {
        Self {
            machine,
            model,
            order: Order::new(machine, model, waves),
            history: History::default(),
            sites: Sites::default(),
            waves: vec![Waiting { lanes: 0, arrivals: [(0, 0); LANES], store_counter: None }; waves],
            has_narrow_atomics: false,
            has_given_up: false,
        }
    }

    pub fn group_started(&mut self, group: [u32; 3]) {
        self.order.group_started(group);
        self.waves.iter_mut().for_each(|wave| (wave.lanes, wave.store_counter) = (0, None));
    }

    pub fn code_changed(&mut self) {
        self.sites.code_changed();
    }

    pub fn barrier_completed(&mut self, id: u32, waiting: &[(u32, u64)]) {
        let waves = waiting.iter().filter(|&&(_, lanes)| lanes != 0).map(|&(wave, _)| wave as usize);
        self.order.barrier_completed(id as usize, waves);
    }

    #[inline]
    pub fn after(&mut self, moment: &Moment) {
        self.resume(moment);
        if moment.summary.orders {
            self.synchronise(moment);
        }
    }

    /// Lanes that were waiting for others and run again have met them.
    #[inline]
    fn resume(&mut self, moment: &Moment) {
        let (index, wave) = (moment.wave(), &moment.event.wave);
        let Waiting { lanes, arrivals, .. } = &mut self.waves[index];
        let resumed = *lanes & wave.mask();
        *lanes &= !resumed;
        if resumed == wave.live() {
            self.order.meet_now(index, resumed, wave.live());
        } else if resumed != 0 {
            let named = lanes_of(resumed).fold(resumed, |named, lane| named | arrivals[lane].1);
            let now = self.order.now + 1;
            self.order.meet(
                index,
                resumed,
                named,
                |lane| if wave.live() >> lane & 1 == 1 { arrivals[lane].0 } else { now },
            );
        }
    }

    fn synchronise(&mut self, moment: &Moment) {
        let (event, index) = (moment.event, moment.wave());
        let (instruction, waiting) = (event.wave.instruction(), &mut self.waves[index]);
        for (step, inst) in instruction.steps.iter().enumerate().filter(|&(step, _)| event.for_wave(step)) {
            if !self.machine.lockstep && meets(inst) {
                self.order.meet_now(index, event.lanes(step), event.wave.live());
            }
            match *inst {
                Inst::Fence(order, scope) => {
                    if acquires(order) {
                        self.order.acquire(index, scope);
                    }
                    if releases(order) {
                        self.order.release(index, scope);
                    }
                }
                Inst::Note(Note::Await { counter, most: 0 }) if waiting.store_counter == Some(counter) => {
                    waiting.store_counter = None;
                    self.order.release(index, Scope::Device);
                }
                _ => {}
            }
        }
        let lanes = instruction.steps.len().checked_sub(1).map_or(event.wave.mask(), |last| event.lanes(last));
        match instruction.flow {
            Flow::Barrier(barrier) if lanes != 0 => {
                let first = lanes.trailing_zeros() as usize;
                if moment.word(barrier.expected, first) != 0 {
                    self.order.arrive(moment.word(barrier.id, first) as usize, index);
                }
            }
            Flow::Rejoin(_) | Flow::SyncLanes { .. } if lanes == event.wave.live() => {
                self.order.meet_now(index, lanes, lanes)
            }
            Flow::Rejoin(_) | Flow::SyncLanes { .. } => {
                waiting.lanes |= lanes;
                for lane in lanes_of(lanes) {
                    let named =
                        if let Flow::SyncLanes { mask, .. } = instruction.flow { moment.word(mask, lane) } else { 0 };
                    waiting.arrivals[lane] = (self.order.now + 1, named.into());
                }
            }
            _ => {}
        }
    }

    #[inline(always)]
    pub fn accessing(&mut self, moment: &Moment, step: usize, log: &mut Log) {
        let mut runs = moment
            .reach
            .of(step)
            .iter()
            .filter(|run| matches!(run.memory, ExtentKind::Shared | ExtentKind::Global))
            .peekable();
        let Some(memory) = runs.peek().map(|run| run.memory) else { return };
        let Some(site) = self.sites.number(&moment.event.wave, step).filter(|_| self.order.now < Stamp::MAX_TIME)
        else {
            return self.give_up(moment, log);
        };
        self.resume(moment);
        let visit = self.begin(moment, site, memory);
        for run in runs {
            self.visit(&visit, run, log);
        }
        if let Some((order, scope)) = self.sites.all[site].access.sync.filter(|_| visit.listens)
            && (acquires(order) || self.model != MemoryModel::Declared)
        {
            self.order.acquire(moment.wave(), scope);
        }
    }

    #[inline(always)]
    fn begin<'a>(&mut self, moment: &'a Moment, number: usize, memory: ExtentKind) -> Visit<'a> {
        let (wave, site) = (moment.wave(), &mut self.sites.all[number]);
        if let Some((order, scope)) = site.access.sync {
            self.has_narrow_atomics |= scope < if memory == ExtentKind::Shared { Scope::Group } else { Scope::Device };
            if releases(order) && site.deed != Deed::Load {
                self.order.release(wave, scope);
            }
        }
        self.order.now += 1;
        if site.deed == Deed::Store {
            site.last_made.resize(self.waves.len(), 0);
            site.last_made[wave] = self.order.now;
            if memory == ExtentKind::Global {
                self.waves[wave].store_counter = site.counter;
            }
        }
        // Where orders are declared, a fence can make an acquire of any atomic read.
        let listens = site.access.sync.is_some()
            && site.deed != Deed::Store
            && (site.yields || self.model == MemoryModel::Declared);
        Visit {
            moment,
            site: number,
            stamp: Stamp::new(self.order.now, number, moment.item(0)),
            plane: site.plane(),
            listens,
        }
    }

    #[inline(always)]
    fn visit(&mut self, visit: &Visit, run: &Run, log: &mut Log) {
        let view = self.order.viewpoint(visit.moment.wave(), run.memory == ExtentKind::Shared);
        let last = run.first + run.lanes - 1;
        let is_done = match run.stride {
            _ if run.lanes == 1 => self.visit_quickly(visit, run, &view),
            // Of lanes at one address, the two at the ends stand for all. One does if they are in lockstep.
            0 if visit.plane != plane::STORE => {
                self.visit_quickly(visit, &run.only(run.first), &view)
                    && (self.machine.lockstep || self.visit_quickly(visit, &run.only(last), &view))
            }
            stride => stride.is_power_of_two() && self.visit_quickly(visit, run, &view),
        };
        if !is_done {
            (run.first..=last).for_each(|lane| self.visit_lane(visit, &run.only(lane), &view, log));
        }
    }

    /// The planes with the accesses that can conflict with this one.
    #[inline(always)]
    fn rivals(&self, visit: &Visit) -> impl Iterator<Item = usize> + use<> {
        let is_atomic = self.sites.all[visit.site].access.sync.is_some();
        let atomics = if is_atomic && !self.has_narrow_atomics { 0 } else { 0b11 << plane::ATOMIC };
        let loads = if visit.plane == plane::LOAD { 0 } else { 0b11 << plane::LOAD };
        lanes_of(1 << plane::STORE | atomics | loads)
    }

    /// Records a run as far as it is plainly in order, and says whether all of it was. Recording twice does no harm.
    #[inline(always)]
    fn visit_quickly(&mut self, visit: &Visit, run: &Run, view: &Viewpoint) -> bool {
        let (own, mut done) = (visit.stamp.later_lane(run.first), 0);
        while done < run.length() {
            let rivals = self.rivals(visit);
            let mut cells = self.history.cells(run, done);
            for plane in rivals {
                if !cells.are_ordered(plane, view, own) {
                    return false;
                }
            }
            for cell in 0..if visit.listens { cells.count } else { 0 } {
                let writes = [plane::ATOMIC, plane::ATOMIC + 1].map(|plane| cells.get(plane, cell));
                self.order.read_from(visit.moment.wave(), writes, run.memory == ExtentKind::Shared);
            }
            cells.record(visit.plane, view, own);
            done = cells.bytes(cells.count).start;
        }
        true
    }

    #[inline(never)]
    fn visit_lane(&mut self, visit: &Visit, run: &Run, view: &Viewpoint, log: &mut Log) {
        let (own, wave, is_shared) =
            (visit.stamp.later_lane(run.first), visit.moment.wave(), run.memory == ExtentKind::Shared);
        let (mut done, mut has_raced) = (0, false);
        while done < run.bytes {
            let rivals: smallvec::SmallVec<[usize; plane::COUNT]> = self.rivals(visit).collect();
            let mut cells = self.history.cells(run, done);
            for cell in 0..cells.count {
                let atomics = [plane::ATOMIC, plane::ATOMIC + 1].map(|plane| cells.get(plane, cell));
                if visit.listens {
                    self.order.read_from(wave, atomics, is_shared);
                }
                let mut stamp = own;
                for earlier in rivals.iter().map(|&plane| cells.get(plane, cell)) {
                    let (distance, sites) = (view.distance(earlier, own), &self.sites.all);
                    if distance == distance::NONE {
                        continue;
                    }
                    let (site, earlier_site): (&Site, _) = (&sites[visit.site], &sites[earlier.site()]);
                    let (moment, order, model, bytes) = (visit.moment, &self.order, self.model, cells.bytes(cell));
                    let conflict =
                        Conflict { moment, order, model, run: *run, site, bytes, earlier, earlier_site, distance };
                    match conflict.verdict() {
                        Verdict::Harmless => {}
                        Verdict::Echo => {
                            stamp = own.as_echo();
                            break;
                        }
                        Verdict::Signal => {
                            self.order.read_from(
                                wave,
                                if earlier_site.deed == Deed::Store { [earlier; 2] } else { atomics },
                                is_shared,
                            );
                            self.order.acquire(wave, Scope::Device);
                        }
                        Verdict::Race if std::mem::replace(&mut has_raced, true) => {}
                        Verdict::Race => conflict.report(log),
                    }
                }
                if visit.plane == plane::STORE {
                    cells.set(plane::STORE, cell, stamp);
                }
            }
            if visit.plane != plane::STORE {
                cells.record(visit.plane, view, own);
            }
            done = cells.bytes(cells.count).start;
        }
    }

    #[cold]
    fn give_up(&mut self, moment: &Moment, log: &mut Log) {
        if !std::mem::replace(&mut self.has_given_up, true) {
            log.add(Key { kind: Kind::Race, detail: u8::MAX, instructions: [moment.id(); 2], anchor: 0 }, 1, |log| {
                let limits =
                    format!("{} accesses by waves, and {} places that make them", Stamp::MAX_TIME, Stamp::MAX_SITES);
                let sides = vec![log.side(moment, 0, "is the first access that goes unchecked".to_owned())];
                let finding =
                    Finding::error(Kind::Race, format!("the race check has reached its limit of {limits}"), sides);
                Finding { severity: Severity::Warning, ..finding }
            });
        }
    }
}
