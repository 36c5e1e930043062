//! The `nan` check: the instruction that made a NaN or an infinity from finite operands, and where the value went.
//!
//! One instruction may be lifted to many operations, of which some only decide between the others. So a mishap counts
//! once its result is written to a register.

mod number;

use lanesmith_diag::Severity;
use lanesmith_engine::ExtentKind;
use lanesmith_ir::{AtomicOp, Float, Inst, Machine, Op, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::number::{Class, Computation, Mishap, Number, abnormal_lanes, halves};
use super::log::{Key, Log};
use super::marks::{Arrival, Marks, Origin, Sink, Subject, Tracker, UNSEEN};
use super::summary::registers;
use super::{Finding, Kind, Moment, lanes_of};

/// The low word of an origin is one of the [`Sets`]. Each higher bit stands for a float step of the running
/// instruction whose mishap is yet to be counted.
const SET: Origin = 0xffff_ffff;

/// Here a mark is on a NaN or an infinity that the kernel made.
pub struct Nans {
    tracker: Tracker,
    sets: Sets,
    fresh: Vec<Fresh>,
}

/// A mishap in the running instruction.
struct Fresh {
    step: usize,
    lane: usize,
    part: Part,
    computation: Computation,
    /// Its finding's set, once it has been counted.
    counted: Option<Origin>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Whole,
    LowHalf,
    HighHalf,
    /// With the same operands in each, as when packed instructions work on a single number.
    BothHalves,
}

impl Part {
    fn bits(self, format: Float) -> u32 {
        match self {
            Self::LowHalf => 0xffff,
            Self::HighHalf => !0xffff,
            _ if matches!(format, Float::F16 | Float::Bf16) => 0xffff,
            _ => !0,
        }
    }
}

impl Nans {
    pub fn new(machine: Machine, waves: usize) -> Self {
        let tracker = Tracker::new(registers(machine).map(|_| 0).collect(), false, waves);
        Self { tracker, sets: Sets::default(), fresh: Vec::new() }
    }

    pub fn group_started(&mut self) {
        self.tracker.group_started();
    }

    pub fn code_changed(&mut self) {
        self.tracker.code_changed();
    }

    pub fn after(&mut self, moment: &Moment, log: &mut Log) {
        self.fresh.clear();
        moment.summary.floats.iter().for_each(|&step| self.look_at(moment, step));
        let adds_marks = !self.fresh.is_empty();
        let mut reporter = Reporter { sets: &mut self.sets, fresh: &mut self.fresh, log };
        self.tracker.after(moment, adds_marks, &mut reporter);
        moment.reach.accesses().for_each(|(step, _)| reporter.look_at_atomic(moment, step));
    }

    fn look_at(&mut self, moment: &Moment, step: usize) {
        let (event, Inst::Op(op, args)) = (moment.event, &moment.event.wave.instruction().steps[step]) else { return };
        let Some(Type::Float(format)) = op.result_type() else { return };
        let last = Value::Result((step + Type::Float(format).words() - 1) as u32);
        for lane in lanes_of(abnormal_lanes(format, event.words(last)) & event.lanes(step)) {
            let inputs: SmallVec<[u32; 8]> = args.iter().map(|&arg| moment.word(arg, lane)).collect();
            let found = mishaps(*op, format, &inputs, &result_words(moment, step, format, lane));
            self.fresh.extend(found.map(|(part, computation)| Fresh { step, lane, part, computation, counted: None }));
        }
    }
}

fn result_words(moment: &Moment, step: usize, format: Float, lane: usize) -> [u32; 2] {
    [step, step + Type::Float(format).words() - 1].map(|step| moment.word(Value::Result(step as u32), lane))
}

/// What went wrong in one lane's operation.
fn mishaps(
    op: Op,
    format: Float,
    inputs: &[u32],
    outputs: &[u32],
) -> impl Iterator<Item = (Part, Computation)> + use<> {
    let element = |half| Computation::new(op, format, inputs, outputs, half);
    let parts = match (element(0), (halves(format) == 2).then(|| element(1))) {
        (only, None) => [Some((Part::Whole, only)), None],
        (low, Some(high)) if low.operands == high.operands => [Some((Part::BothHalves, low)), None],
        (low, Some(high)) => [Some((Part::LowHalf, low)), Some((Part::HighHalf, high))],
    };
    parts.into_iter().flatten().filter(|(_, computation)| computation.mishap.is_some())
}

/// Sets of findings, each with a number. Number 0 is the empty set.
#[derive(Default)]
struct Sets {
    members: Vec<Vec<usize>>,
    numbers: FxHashMap<Vec<usize>, Origin>,
}

impl Sets {
    fn members(&self, origin: Origin) -> &[usize] {
        ((origin & SET) as usize).checked_sub(1).map_or(&[], |index| &self.members[index])
    }

    fn number(&mut self, members: &[usize]) -> Origin {
        self.numbers.get(members).copied().unwrap_or_else(|| {
            self.members.push(members.to_vec());
            self.numbers.insert(members.to_vec(), self.members.len() as Origin);
            self.members.len() as Origin
        })
    }

    fn union(&mut self, a: Origin, b: Origin) -> Origin {
        if a & SET == b & SET || a & SET == 0 || b & SET == 0 {
            return a | b;
        }
        let mut members = [self.members(a), self.members(b)].concat();
        members.sort_unstable();
        members.dedup();
        (a | b) & !SET | self.number(&members)
    }
}

struct Reporter<'a> {
    sets: &'a mut Sets,
    fresh: &'a mut [Fresh],
    log: &'a mut Log,
}

/// The bit of an origin that stands for a float step.
fn step_bit(moment: &Moment, step: usize) -> Origin {
    1 << (32 + moment.summary.floats.partition_point(|&other| other < step) % 32)
}

impl Reporter<'_> {
    /// A finite result is rid of its marks, unless it is what an underflow in this instruction has left.
    fn drop_finite(&self, moment: &Moment, step: usize, format: Float, words: &mut [Marks]) {
        for lane in lanes_of(words[0].lanes & moment.event.wave.live()) {
            let (result, origin) = (result_words(moment, step, format, lane), words[0].origins[lane]);
            let bits = |half: usize| if halves(format) == 2 { 0xffff_u32 << (16 * half) } else { !0 };
            let underflowed = |half| {
                let mut own = self.fresh.iter().filter(|fresh| fresh.lane == lane && fresh.step < step);
                own.any(|fresh| {
                    fresh.computation.result.class() < Class::Normal && fresh.part.bits(format) & bits(half) != 0
                })
            };
            let keeps = |&half: &usize| match Number::new(Type::Float(format), &result, half).class() {
                Class::Infinite | Class::Nan => true,
                Class::Normal => false,
                Class::Zero | Class::Subnormal => underflowed(half),
            };
            let kept = (0..halves(format)).filter(keeps).fold(0, |kept, half| kept | bits(half));
            words.iter_mut().for_each(|word| word.set(lane, word.bits[lane] & kept, origin));
        }
    }

    fn mark_fresh(&mut self, moment: &Moment, step: usize, format: Float, words: &mut [Marks]) {
        for fresh in self.fresh.iter_mut().filter(|fresh| fresh.step == step) {
            let (lane, bits) = (fresh.lane, fresh.part.bits(format));
            // An infinity that the kernel made has its finding already.
            if fresh.computation.mishap == Some(Mishap::InvalidOnInfinity) && words[0].bits[lane] & bits != 0 {
                fresh.computation.mishap = None;
                continue;
            }
            for word in &mut *words {
                let origin = if word.bits[lane] == 0 { UNSEEN } else { word.origins[lane] };
                word.set(lane, word.bits[lane] | bits, origin | step_bit(moment, step));
            }
        }
    }

    /// An atomic operation's result is never in a register, so it is computed anew.
    fn look_at_atomic(&mut self, moment: &Moment, step: usize) {
        let Inst::Atomic(_, _, AtomicOp::Apply(op), data) = &moment.event.wave.instruction().steps[step] else {
            return;
        };
        let Some(Type::Float(format)) = op.result_type() else { return };
        for (run, lane) in
            moment.reach.of(step).iter().flat_map(|run| lanes_of(run.mask()).map(move |lane| (run, lane)))
        {
            let old = result_words(moment, step, format, lane).into_iter().take(Type::Float(format).words());
            let inputs: SmallVec<[u32; 4]> = old.chain(data.iter().map(|&word| moment.word(word, lane))).collect();
            for (part, computation) in mishaps(*op, format, &inputs, &op.eval(&inputs)) {
                match count(self.log, moment, lane, part, &computation) {
                    Some(index) if run.memory == ExtentKind::Global => self.log.reached_output(index),
                    Some(index) => self.log.lost_track(index),
                    None => {}
                }
            }
        }
    }
}

impl Subject for Reporter<'_> {
    fn merge(&mut self, first: Origin, second: Origin) -> Origin {
        self.sets.union(first, second)
    }

    fn computed(&mut self, moment: &Moment, step: usize, words: &mut [Marks]) {
        let (Inst::Op(op, _) | Inst::Reduce(op, _)) = moment.event.wave.instruction().steps[step] else { return };
        let format = match op.result_type() {
            Some(Type::Float(format)) => format,
            Some(Type::Bool) => return words.fill(Marks::NONE),
            _ if matches!(op, Op::FloatToInt { .. }) => return words.fill(Marks::NONE),
            _ => return,
        };
        self.drop_finite(moment, step, format, words);
        self.mark_fresh(moment, step, format, words);
    }

    fn written(&mut self, moment: &Moment, lanes: u64, word: &mut Marks) {
        let marked = lanes & word.lanes;
        for fresh in self.fresh.iter_mut().filter(|fresh| marked >> fresh.lane & 1 == 1) {
            let (lane, Fresh { part, computation, .. }) = (fresh.lane, &*fresh);
            let bits = if computation.mishap.is_some() { part.bits(Float::F32) } else { 0 };
            if word.origins[lane] & step_bit(moment, fresh.step) == 0 || word.bits[lane] & bits == 0 {
                continue;
            }
            let set = fresh.counted.unwrap_or_else(|| {
                count(self.log, moment, lane, *part, computation).map_or(UNSEEN, |index| self.sets.number(&[index]))
            });
            fresh.counted = Some(set);
            let dropped = if set == UNSEEN && matches!(fresh.part, Part::LowHalf | Part::HighHalf) { bits } else { 0 };
            word.set(lane, word.bits[lane] & !dropped, self.sets.union(word.origins[lane], set));
        }
        for lane in lanes_of(word.lanes) {
            let set = word.origins[lane] & SET;
            word.set(lane, if set == UNSEEN { 0 } else { word.bits[lane] }, set);
        }
    }

    fn arrived(&mut self, _: &Moment, Arrival { sink, lanes, marks, .. }: Arrival) {
        for lane in lanes_of(lanes).filter(|_| sink == Sink::Output) {
            self.sets.members(marks.origins[lane]).iter().for_each(|&index| self.log.reached_output(index));
        }
    }
}

/// Logs a mishap, and gives its finding if the value is one to follow.
fn count(log: &mut Log, moment: &Moment, lane: usize, part: Part, computation: &Computation) -> Option<usize> {
    let Computation { operands, result, mishap } = computation;
    let (kind, severity, what, action) = match (*mishap)? {
        Mishap::Invalid => (Kind::Nan, Severity::Error, "NaN from finite operands", "makes a NaN"),
        Mishap::InvalidOnInfinity => (Kind::Nan, Severity::Warning, "NaN from an infinite operand", "makes a NaN"),
        Mishap::Overflow => (Kind::Infinity, Severity::Error, "overflow to infinity", "overflows"),
        Mishap::Pole => (Kind::Infinity, Severity::Error, "infinity from a zero operand", "makes an infinity"),
        Mishap::ToSubnormal => (Kind::Underflow, Severity::Warning, "underflow to a subnormal", "underflows"),
        Mishap::ToZero => (Kind::Underflow, Severity::Warning, "underflow to zero", "underflows"),
    };
    let is_followed = kind != Kind::Underflow;
    let key = Key { kind, detail: (*mishap)? as u8 * 4 + part as u8, instructions: [moment.id(); 2], anchor: 0 };
    let index = log.add(key, 1, |log| {
        let place = ["", " in the low half", " in the high half", " in both halves"][part as usize];
        let operands = operands.iter().map(|operand| operand.show()).collect::<Vec<_>>().join(", ");
        let side = log.side(moment, lane, action.to_owned()).with("operands", operands).with("result", result.show());
        let finding = Finding::error(kind, format!("{} {what}{place}", result.format()), vec![side]);
        Finding { severity, reached_output: is_followed.then_some(false), ..finding }
    });
    index.filter(|_| is_followed)
}
