//! The `uninit` check: a value that was never written reaches an output, an address or a branch.

use lanesmith_ir::{Inst, Program, Space};

use super::log::{Key, Log};
use super::marks::{Arrival, Origin, Sink, Subject, Tracker};
use super::reach::access_of;
use super::summary::registers;
use super::{Finding, Kind, Moment};

/// Here a mark is on a bit that was never written, or that depends on one.
pub struct Uninit(Tracker);

impl Uninit {
    pub fn new(program: &dyn Program, waves: usize) -> Self {
        // A register with no name is the front end's own, which may count on its being zero.
        let initial = registers(program.machine()).map(|reg| if program.register_name(reg).is_some() { !0 } else { 0 });
        Self(Tracker::new(initial.collect(), true, waves))
    }

    pub fn group_started(&mut self) {
        self.0.group_started();
    }

    pub fn code_changed(&mut self) {
        self.0.code_changed();
    }

    #[inline]
    pub fn after(&mut self, moment: &Moment, log: &mut Log) {
        self.0.after(moment, false, &mut Reporter(log));
    }

    pub fn faulted(&mut self, moment: &Moment, step: usize, log: &mut Log) {
        self.0.faulted(moment, step, &mut Reporter(log));
    }
}

/// The step that first read a value that was never written.
struct FirstRead {
    id: usize,
    step: usize,
    item: u32,
}

impl FirstRead {
    fn from_origin(origin: Origin) -> Self {
        Self { id: (origin >> 32) as usize, step: usize::from((origin >> 16) as u16), item: u32::from(origin as u16) }
    }

    /// The register or the memory that it read.
    fn source(&self, moment: &Moment) -> String {
        let wave = &moment.event.wave;
        let step = wave.instruction_at(self.id).steps.get(self.step);
        if let Some(&(Inst::Read(reg) | Inst::ReadEvery(reg))) = step
            && let Some(name) = wave.register_name(reg)
        {
            return format!("`{name}`");
        }
        match step.and_then(access_of).map(|(access, _)| access.space) {
            Some(Space::Shared) => "shared memory",
            Some(Space::Private | Space::Global) => "private memory",
            Some(Space::Generic) => "shared or private memory",
            None => "a register",
        }
        .to_owned()
    }
}

struct Reporter<'a>(&'a mut Log);

impl Subject for Reporter<'_> {
    #[inline]
    fn first_read(&mut self, moment: &Moment, step: usize, lane: usize) -> Origin {
        (moment.id() as u64) << 32 | u64::from(step as u16) << 16 | u64::from(moment.item(lane))
    }

    fn arrived(&mut self, moment: &Moment, Arrival { sink, lanes, marks, word }: Arrival) {
        let lane = lanes.trailing_zeros() as usize;
        let read = FirstRead::from_origin(marks.origins[lane]);
        let key = Key { kind: Kind::Uninit, detail: sink as u8, instructions: [moment.id(), read.id], anchor: 0 };
        self.0.add(key, lanes.count_ones(), |log| {
            let (outcome, action) = match sink {
                Sink::Output => ("reaches an output", "stores it"),
                Sink::Address => ("reaches an address", "takes an address from it"),
                Sink::Branch => ("decides a branch", "branches on it"),
                Sink::Fault => ("causes a fault", "faults on it"),
            };
            let mut user = log.side(moment, lane, action.to_owned());
            if let Some(word) = word {
                user = user.with("value", format!("{word:#010x}"));
                user = user.with("uninitialised bits", format!("{:#010x}", marks.bits[lane]));
            }
            let source = read.source(moment);
            let reader = log.earlier_side(moment, read.id, read.item, format!("reads {source} before it is written"));
            Finding::error(Kind::Uninit, format!("an uninitialised value from {source} {outcome}"), vec![user, reader])
        });
    }
}
