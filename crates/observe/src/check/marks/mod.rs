//! Follows marked bits through registers, and through shared and private memory.
//!
//! A [`Subject`] says what a mark means. An instruction that meets no mark, which is nearly every one, costs a test
//! and a store for each of its registers. The others are [followed](follow) step by step.

mod follow;
mod memory;
mod rules;

use std::ops::Range;

use lanesmith_engine::ExtentKind;
use lanesmith_ir::{Inst, Value};
use rustc_hash::FxHashMap;

use self::follow::Follower;
use self::memory::{Memory, for_each_stretch};
use self::rules::Logic;
use super::reach::Run;
use super::{LANES, Moment, lanes_of, lanes_where};

/// Where a lane's marks came from, in the subject's own terms.
pub type Origin = u64;

/// The origin of marks that have been there from the start, and that nothing has read.
pub const UNSEEN: Origin = 0;

/// The marks on one word of each lane.
#[derive(Clone)]
pub struct Marks {
    /// The lanes that have any.
    pub lanes: u64,
    pub bits: [u32; LANES],
    pub origins: [Origin; LANES],
}

impl Marks {
    pub const NONE: Self = Self { lanes: 0, bits: [0; LANES], origins: [UNSEEN; LANES] };

    #[inline]
    pub fn set(&mut self, lane: usize, bits: u32, origin: Origin) {
        (self.bits[lane], self.origins[lane]) = (bits, origin);
        self.lanes = self.lanes & !(1 << lane) | u64::from(bits != 0) << lane;
    }

    /// Copies some lanes, and leaves `lanes` to the caller.
    #[inline]
    fn copy(&mut self, from: &Self, lanes: u64) {
        let run = lanes.trailing_ones() as usize;
        self.bits[..run].copy_from_slice(&from.bits[..run]);
        self.origins[..run].copy_from_slice(&from.origins[..run]);
        for lane in lanes_of(lanes & lanes.wrapping_add(1)) {
            (self.bits[lane], self.origins[lane]) = (from.bits[lane], from.origins[lane]);
        }
    }

    /// The lanes in which any of these bits is marked.
    fn lanes_with(&self, bits: u32) -> u64 {
        if self.lanes == 0 { 0 } else { lanes_where(&self.bits, |marks| marks & bits != 0) }
    }

    #[inline]
    fn clear(&mut self) {
        if self.lanes != 0 {
            (self.lanes, self.bits) = (0, [0; LANES]);
        }
    }
}

/// Where a marked value stops being mere data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sink {
    Output,
    Address,
    Branch,
    Fault,
}

/// A marked value that has come to a sink.
pub struct Arrival<'a> {
    pub sink: Sink,
    pub lanes: u64,
    pub marks: &'a Marks,
    /// The word itself in the first of those lanes, unless it is a truth value.
    pub word: Option<u32>,
}

/// What the marks stand for.
pub trait Subject {
    /// The origin of marks that this step is the first to read.
    fn first_read(&mut self, _moment: &Moment, _step: usize, _lane: usize) -> Origin {
        UNSEEN
    }

    /// The origin of a value that was made from both.
    fn merge(&mut self, first: Origin, _second: Origin) -> Origin {
        first
    }

    /// May change the marks on the words of an operation's result.
    fn computed(&mut self, _moment: &Moment, _step: usize, _words: &mut [Marks]) {}

    /// May change the marks on a word that goes into a register in these lanes.
    fn written(&mut self, _moment: &Moment, _lanes: u64, _word: &mut Marks) {}

    fn arrived(&mut self, moment: &Moment, arrival: Arrival);
}

/// The marks of the running work-group.
pub struct Tracker {
    /// By slot, the lanes that start with marks.
    initial: Vec<u64>,
    waves: Vec<WaveMarks>,
    shared: Memory,
    /// The marks on each step's result.
    values: Vec<Marks>,
    /// By instruction id, then by step.
    logic: FxHashMap<usize, Vec<Option<Logic>>>,
}

#[derive(Clone)]
struct WaveMarks {
    /// By slot, the lanes that have marks.
    marked: Vec<u64>,
    /// By slot, which bits. A marked lane that is not among an entry's `lanes` is as it started: all marked.
    details: Vec<Option<Box<Marks>>>,
    /// The slots whose details have lanes.
    detailed: Vec<usize>,
    private: Memory,
}

impl Tracker {
    pub fn new(initial: Vec<u64>, memory_starts_marked: bool, waves: usize) -> Self {
        let shared = Memory::new(memory_starts_marked);
        let (marked, details) = (initial.clone(), vec![None; initial.len()]);
        let waves = vec![WaveMarks { marked, details, detailed: Vec::new(), private: shared.clone() }; waves];
        Self { initial, waves, shared, values: Vec::new(), logic: FxHashMap::default() }
    }

    pub fn group_started(&mut self) {
        self.shared.reset();
    }

    pub fn code_changed(&mut self) {
        self.logic.clear();
    }

    /// Carries the marks through an instruction. `adds_marks` says that the subject will add some.
    #[inline]
    pub fn after(&mut self, moment: &Moment, adds_marks: bool, subject: &mut impl Subject) {
        let (event, wave) = (moment.event, &mut self.waves[moment.wave()]);
        if event.wave.is_prologue() {
            wave.reset(&self.initial);
        }
        let marked =
            moment.summary.reads.iter().fold(0, |all, read| all | wave.marked[read.slot] & read.lanes_read(event));
        let has_accesses = !moment.reach.all().is_empty();
        if adds_marks || marked != 0 || moment.summary.is_indexed || has_accesses && self.loads_marks(moment) {
            return self.follower(moment, subject).run();
        }
        let wave = &mut self.waves[moment.wave()];
        moment.summary.writes.iter().for_each(|write| wave.marked[write.slot] &= !write.lanes_written(event));
        if has_accesses {
            self.clear_stored(moment);
        }
    }

    /// Tells the subject of any marks on the operands of a step that is a fault.
    pub fn faulted(&mut self, moment: &Moment, step: usize, subject: &mut impl Subject) {
        self.follower(moment, subject).run_to_fault(step);
    }

    #[cold]
    fn follower<'a, S: Subject>(&'a mut self, moment: &'a Moment, subject: &'a mut S) -> Follower<'a, S> {
        let steps = &moment.event.wave.instruction().steps;
        if self.values.len() < steps.len() {
            self.values.resize(steps.len(), Marks::NONE);
        }
        let logic = self.logic.entry(moment.id());
        Follower {
            moment,
            subject,
            logic: logic.or_insert_with(|| (0..steps.len()).map(|step| Logic::of(steps, step)).collect()),
            wave: &mut self.waves[moment.wave()],
            shared: &mut self.shared,
            values: &mut self.values,
            guard: Value::TRUE,
            doubt: 0,
        }
    }

    fn loads_marks(&mut self, moment: &Moment) -> bool {
        let mut found = false;
        self.for_each_access(moment, false, |memory, bytes| found = found || memory.any_marked(bytes));
        found
    }

    fn clear_stored(&mut self, moment: &Moment) {
        self.for_each_access(moment, true, |memory, bytes| memory.set_flags(bytes, false));
    }

    /// Visits what the stores cover, or what the other accesses do.
    #[inline]
    fn for_each_access(&mut self, moment: &Moment, stores: bool, mut visit: impl FnMut(&mut Memory, Range<usize>)) {
        let (wave, private) = (&moment.event.wave, &mut self.waves[moment.wave()].private);
        for (step, runs) in moment.reach.accesses() {
            if matches!(wave.instruction().steps[step], Inst::Store(..)) != stores {
                continue;
            }
            for run in runs {
                if let Some(memory) = memory_of(run, &mut self.shared, private) {
                    for_each_stretch(run, wave.machine().lanes as usize, |bytes| visit(memory, bytes));
                }
            }
        }
    }
}

impl WaveMarks {
    fn reset(&mut self, initial: &[u64]) {
        self.marked.copy_from_slice(initial);
        for slot in self.detailed.drain(..) {
            self.details[slot].iter_mut().for_each(|details| details.lanes = 0);
        }
        self.private.reset();
    }
}

/// Global memory has no marks.
#[inline]
fn memory_of<'a>(run: &Run, shared: &'a mut Memory, private: &'a mut Memory) -> Option<&'a mut Memory> {
    match run.memory {
        ExtentKind::Shared => Some(shared),
        ExtentKind::Private | ExtentKind::Scratch => Some(private),
        ExtentKind::Global | ExtentKind::ReadOnly => None,
    }
}
