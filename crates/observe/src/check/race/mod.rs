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
mod sync;

use lanesmith_diag::Severity;
use lanesmith_engine::ExtentKind;
use lanesmith_ir::{Machine, MemoryModel, Scope};

use self::conflict::{Conflict, Verdict};
use self::history::{Cells, History, plane};
use self::order::Order;
use self::site::{Deed, Sites};
use self::stamp::{Stamp, Viewpoint, distance};
use self::sync::{Waiting, acquires, releases};
use super::log::{Key, Log};
use super::reach::Run;
use super::summary::Counting;
use super::{Finding, Kind, Moment, lanes_of};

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

impl Races {
    pub fn new(machine: Machine, model: MemoryModel, waves: usize) -> Self {
        Self {
            machine,
            model,
            order: Order::new(machine, model, waves),
            history: History::default(),
            sites: Sites::default(),
            waves: vec![Waiting::NOTHING; waves],
            has_narrow_atomics: false,
            has_given_up: false,
        }
    }

    pub fn group_started(&mut self, group: [u32; 3]) {
        self.order.group_started(group);
        self.waves.iter_mut().for_each(Waiting::reset);
    }

    pub fn code_changed(&mut self) {
        self.sites.code_changed();
    }

    pub fn barrier_completed(&mut self, id: u32, waiting: &[(u32, u64)]) {
        let waves = waiting.iter().filter(|&&(_, lanes)| lanes != 0).map(|&(wave, _)| wave as usize);
        self.order.barrier_completed(id as usize, waves);
    }

    #[inline(always)]
    pub fn accessing(&mut self, moment: &Moment, step: usize, log: &mut Log) {
        let is_common = |run: &&Run| matches!(run.memory, ExtentKind::Shared | ExtentKind::Global);
        let runs = moment.reach.of(step).iter().filter(is_common);
        if runs.clone().next().is_none() {
            return;
        }
        let Some(site) = self.sites.number(&moment.event.wave, step).filter(|_| self.order.now < Stamp::MAX_TIME)
        else {
            return self.give_up(moment, log);
        };
        self.resume(moment);
        let visit = self.begin(moment, site, runs.clone().any(|run| run.memory == ExtentKind::Global));
        for run in runs {
            self.visit(&visit, run, log);
        }
        let site = &self.sites.all[site];
        if let Some((order, scope)) = site.access.sync.filter(|_| visit.listens)
            && (acquires(order) || self.model != MemoryModel::Declared && site.may_acquire(&moment.event.wave))
        {
            self.order.acquire(moment.wave(), scope);
        }
    }

    #[inline(always)]
    fn begin<'a>(&mut self, moment: &'a Moment, number: usize, reaches_global: bool) -> Visit<'a> {
        let (wave, site) = (moment.wave(), &mut self.sites.all[number]);
        if let Some((order, scope)) = site.access.sync {
            self.has_narrow_atomics |= scope < if reaches_global { Scope::Device } else { Scope::Group };
            if releases(order) && site.deed != Deed::Load {
                self.order.release(wave, scope);
            }
        }
        self.order.now += 1;
        if site.deed == Deed::Store {
            site.last_made.resize(self.waves.len(), 0);
            site.last_made[wave] = self.order.now;
        }
        if let Some(Counting::Issue { counter, .. }) = moment.summary.counting
            && site.deed == Deed::Store
            && reaches_global
        {
            self.waves[wave].store_counter = Some(counter);
        }
        if reaches_global && site.needs_release(self.model) {
            self.order.last_unreleased = self.order.now;
        }
        // Where orders are declared, a fence can make an acquire of a read whose result is not used.
        let is_heard = site.yields || self.model == MemoryModel::Declared;
        let listens = site.access.sync.is_some() && site.deed != Deed::Store && is_heard;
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

    /// The planes with the accesses that can conflict with this one, as bits.
    #[inline(always)]
    fn rivals(&self, visit: &Visit) -> u64 {
        let is_atomic = self.sites.all[visit.site].access.sync.is_some();
        let atomics = if is_atomic && !self.has_narrow_atomics { 0 } else { 0b11 << plane::ATOMIC };
        let loads = if visit.plane == plane::LOAD { 0 } else { 0b11 << plane::LOAD };
        1 << plane::STORE | atomics | loads
    }

    /// Records a run as far as it is plainly in order, and says whether all of it was. Recording twice does no harm.
    #[inline(always)]
    fn visit_quickly(&mut self, visit: &Visit, run: &Run, view: &Viewpoint) -> bool {
        let (own, rivals, mut done) = (visit.stamp.later_lane(run.first), self.rivals(visit), 0);
        while done < run.length() {
            let mut cells = self.history.cells(run, done);
            for plane in lanes_of(rivals) {
                if !cells.are_ordered(plane, view, own) {
                    return false;
                }
            }
            for cell in 0..if visit.listens { cells.count } else { 0 } {
                self.order.read_from(visit.moment.wave(), cells.atomics(cell), run.memory == ExtentKind::Shared);
            }
            cells.record(visit.plane, view, own);
            done = cells.bytes(cells.count).start;
        }
        true
    }

    #[inline(never)]
    fn visit_lane(&mut self, visit: &Visit, run: &Run, view: &Viewpoint, log: &mut Log) {
        let (own, rivals) = (visit.stamp.later_lane(run.first), self.rivals(visit));
        let (order, sites, model) = (&mut self.order, &self.sites, self.model);
        let mut judge = Judge { visit, run, view, own, rivals, order, sites, model, log: Some(log) };
        let mut done = 0;
        while done < run.bytes {
            let mut cells = self.history.cells(run, done);
            for cell in 0..cells.count {
                let is_echo = judge.examine(&cells, cell);
                if visit.plane == plane::STORE {
                    cells.set(plane::STORE, cell, if is_echo { own.as_echo() } else { own });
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

/// Looks into one lane's access.
struct Judge<'a> {
    visit: &'a Visit<'a>,
    run: &'a Run,
    view: &'a Viewpoint,
    own: Stamp,
    rivals: u64,
    order: &'a mut Order,
    sites: &'a Sites,
    model: MemoryModel,
    /// Gone after the lane's first race.
    log: Option<&'a mut Log>,
}

impl Judge<'_> {
    /// Reports a race on one cell, or learns from a flag there. Says whether the access is an echo.
    fn examine(&mut self, cells: &Cells, cell: usize) -> bool {
        let (Visit { moment, listens, .. }, run) = (*self.visit, *self.run);
        let (wave, is_shared) = (moment.wave(), run.memory == ExtentKind::Shared);
        if listens {
            self.order.read_from(wave, cells.atomics(cell), is_shared);
        }
        for earlier in lanes_of(self.rivals).map(|plane| cells.get(plane, cell)) {
            let distance = self.view.distance(earlier, self.own);
            if distance == distance::NONE {
                continue;
            }
            let [site, earlier_site] = [self.visit.site, earlier.site()].map(|site| &self.sites.all[site]);
            let (order, model, bytes) = (&*self.order, self.model, cells.bytes(cell));
            let conflict = Conflict { moment, order, model, run, site, bytes, earlier, earlier_site, distance };
            match conflict.verdict() {
                Verdict::Harmless => {}
                Verdict::Echo => return true,
                Verdict::Signal => {
                    let is_plain = earlier_site.plane() == plane::STORE;
                    earlier_site.is_flag.set(is_plain);
                    self.order.read_from(wave, if is_plain { [earlier; 2] } else { cells.atomics(cell) }, is_shared);
                    self.order.acquire(wave, Scope::Device);
                }
                Verdict::Race => self.log.take().into_iter().for_each(|log| conflict.report(log)),
            }
        }
        false
    }
}
