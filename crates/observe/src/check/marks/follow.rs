//! Carries marks through the steps of one instruction.

use lanesmith_engine::ExtentKind;
use lanesmith_ir::{Address, AtomicOp, BitOp, Flow, Inst, Op, Reg, Target, Value, Wide};

use super::memory::{Memory, place};
use super::rules::{self, Input, Logic};
use super::{Arrival, Marks, Origin, Sink, Subject, UNSEEN, WaveMarks, memory_of};
use crate::check::reach::{Run, access_of};
use crate::check::summary::Operand;
use crate::check::{LANES, Moment, lanes_of, lanes_where, span};

/// The most words that an operation reads.
const MAX_INPUTS: usize = 8;
/// The bit of a word that decides a truth value.
const TOP: u32 = 1 << 31;

pub struct Follower<'a, S> {
    pub moment: &'a Moment<'a>,
    pub subject: &'a mut S,
    pub logic: &'a [Option<Logic>],
    pub wave: &'a mut WaveMarks,
    pub shared: &'a mut Memory,
    pub values: &'a mut [Marks],
    pub guard: Value,
    /// The lanes in which the guard is marked.
    pub doubt: u64,
}

fn marks_of(values: &[Marks], value: Value) -> &Marks {
    match value {
        Value::Const(_) => &Marks::NONE,
        Value::Result(step) => &values[step as usize],
    }
}

impl<'a, S: Subject> Follower<'a, S> {
    #[inline(never)]
    pub fn run(mut self) {
        self.follow(self.steps().len());
        self.flow();
    }

    pub fn run_to_fault(mut self, step: usize) {
        self.follow(step);
        let lanes = self.moment.event.lanes(step);
        match self.steps()[step] {
            Inst::Require(holds, _) => self.decide(Sink::Fault, holds, lanes),
            Inst::ReadIndexed(_, index) | Inst::WriteIndexed(_, index, _) => self.use_index(step, index),
            ref access => access_of(access).into_iter().for_each(|(_, address)| self.use_address(step, address)),
        }
    }

    fn steps(&self) -> &'a [Inst] {
        &self.moment.event.wave.instruction().steps
    }

    fn follow(&mut self, end: usize) {
        self.values[..end].iter_mut().for_each(Marks::clear);
        for (step, inst) in self.steps()[..end].iter().enumerate() {
            match *inst {
                Inst::Guard(guard) => {
                    let wave = &self.moment.event.wave;
                    let lanes = if wave.is_uniform(guard) { !0 } else { wave.mask() };
                    (self.guard, self.doubt) = (guard, marks_of(self.values, guard).lanes_with(TOP) & lanes);
                }
                Inst::Op(op, ref args) => self.operate(step, op, args),
                Inst::Read(reg) | Inst::ReadEvery(reg) => self.read(step, reg),
                Inst::Write(reg, value) => self.write(step, reg, value, false),
                Inst::WriteEvery(reg, value) => self.write(step, reg, value, true),
                Inst::ReadIndexed(range, index) => {
                    self.use_index(step, index);
                    self.read(step, self.moment.indexed(step, range, index));
                }
                Inst::WriteIndexed(range, index, value) => {
                    self.use_index(step, index);
                    self.write(step, self.moment.indexed(step, range, index), value, false);
                }
                Inst::Load(_, ref address) | Inst::Store(_, ref address, _) | Inst::Atomic(_, ref address, ..) => {
                    self.use_address(step, address);
                    self.access(step, inst);
                }
                _ => self.across_lanes(step, inst),
            }
        }
    }

    fn read(&mut self, step: usize, reg: Reg) {
        let (moment, is_scalar) = (self.moment, matches!(reg, Reg::Scalar(_)));
        let named = moment.summary.reads.iter().find(|read| read.step == step).copied();
        let Some(read) = named.or_else(|| Operand::new(moment.event.wave.machine(), reg, step, is_scalar)) else {
            return;
        };
        let lanes = self.wave.marked[read.slot] & read.lanes_read(moment.event) & span(0, self.moment.wave_size());
        let (details, marks) =
            (self.wave.details[read.slot].as_deref().unwrap_or(&Marks::NONE), &mut self.values[step]);
        marks.copy(details, lanes & details.lanes);
        for lane in lanes_of(lanes & !details.lanes) {
            (marks.bits[lane], marks.origins[lane]) = (!0, self.subject.first_read(moment, step, lane));
        }
        marks.lanes = lanes;
    }

    fn write(&mut self, step: usize, reg: Reg, value: Value, every_lane: bool) {
        let (moment, guard) = (self.moment, self.guard);
        let Some(write) = Operand::new(moment.event.wave.machine(), reg, step, every_lane) else { return };
        let (lanes, doubt) = (write.lanes_written(moment.event), if every_lane { 0 } else { self.doubt });
        self.wave.marked[write.slot] &= !lanes;
        if marks_of(self.values, value).lanes & lanes | doubt == 0 {
            return;
        }
        if let Value::Result(step) = value {
            self.subject.written(moment, lanes, &mut self.values[step as usize]);
        }
        let (word, guard) = (marks_of(self.values, value), marks_of(self.values, guard));
        let details = self.wave.details[write.slot].get_or_insert_with(|| Box::new(Marks::NONE));
        let was_detailed = details.lanes != 0;
        let marked = if let Reg::Scalar(_) = reg {
            let (lane, size) = (lanes_of(doubt).next().unwrap_or(moment.first_lane(step)), moment.wave_size());
            let (bits, origin) =
                if doubt == 0 { (word.bits[lane], word.origins[lane]) } else { (!0, guard.origins[lane]) };
            details.bits[..size].fill(bits);
            details.origins[..size].fill(origin);
            if bits == 0 { 0 } else { !0 }
        } else {
            details.copy(word, word.lanes & lanes);
            lanes_of(doubt).for_each(|lane| details.set(lane, !0, guard.origins[lane]));
            word.lanes & lanes | doubt
        };
        details.lanes |= marked;
        self.wave.marked[write.slot] |= marked;
        self.wave.detailed.extend((!was_detailed && marked != 0).then_some(write.slot));
    }

    fn operate(&mut self, step: usize, op: Op, args: &[Value]) {
        let (moment, logic, steps) = (self.moment, self.logic[step].as_ref(), self.steps());
        let (earlier, results) = self.values.split_at_mut(step);
        let (args, results) = (logic.map_or(args, |logic| &logic.leaves), &mut results[..op.outputs()]);
        let is_marked = args.iter().any(|&arg| marks_of(earlier, arg).lanes != 0);
        let cancels = || matches!(*args, [a, b] if rules::cancels(op) && rules::canonical(steps, a) == rules::canonical(steps, b));
        if is_marked && !cancels() {
            let input = |&arg: &Value| Input { words: moment.event.words(arg), marks: &marks_of(earlier, arg).bits };
            let mut inputs = [Input { words: &[], marks: &[] }; MAX_INPUTS];
            inputs.iter_mut().zip(args).for_each(|(slot, arg)| *slot = input(arg));
            let inputs = &inputs[..args.len()];
            for (word, result) in results.iter_mut().enumerate() {
                match logic {
                    Some(logic) => logic.apply(inputs, &mut result.bits),
                    None => rules::apply(op, inputs, word, &mut result.bits),
                }
                result.lanes = lanes_where(&result.bits, |bits| bits != 0);
                let takes = |(index, &arg)| (marks_of(earlier, arg), lanes_that_take(op, inputs, index));
                trace(result, args.iter().enumerate().map(takes), self.subject);
            }
        }
        self.subject.computed(moment, step, results);
    }

    fn across_lanes(&mut self, step: usize, inst: &Inst) {
        let mut is_marked = self.doubt != 0;
        inst.for_each_input(|value| is_marked |= marks_of(self.values, value).lanes != 0);
        if !is_marked {
            return;
        }
        let (moment, size, values) = (self.moment, self.moment.wave_size(), &*self.values);
        let (lanes, first) = (moment.event.lanes(step), moment.first_lane(step));
        let at = |value, lane: usize| (marks_of(values, value).bits[lane], marks_of(values, value).origins[lane]);
        let named = |value, lane| moment.word(value, lane) as usize % size;
        let by_lane = |marks: &dyn Fn(usize) -> (u32, Origin)| {
            let mut result = Marks::NONE;
            (0..size).map(marks).enumerate().for_each(|(lane, (bits, origin))| result.set(lane, bits, origin));
            result
        };
        let steered = |value, lane| Some(at(value, lane)).filter(|marks| marks.0 & (size as u32 - 1) != 0);
        self.values[step] = match *inst {
            Inst::Ballot { condition, half } => {
                let marked = (marks_of(values, condition).lanes_with(TOP) & lanes | self.doubt)
                    & span(32 * usize::from(half), 32);
                let lane = marked.trailing_zeros() as usize % LANES;
                let source = if self.doubt >> lane & 1 == 1 { self.guard } else { condition };
                splat((marked >> (32 * half)) as u32, at(source, lane).1)
            }
            Inst::LaneBit(Wide { lo, hi }) => by_lane(&|lane| {
                let (bits, origin) = at(if lane < 32 { lo } else { hi }, first);
                ((bits >> (lane % 32) & 1).wrapping_neg(), origin)
            }),
            Inst::FirstLane(value) => splat(at(value, first).0, at(value, first).1),
            Inst::Guess(_) => Marks::NONE,
            Inst::Shuffle { value, lane: source } => {
                by_lane(&|lane| steered(source, lane).map_or(at(value, named(source, lane)), |marks| (!0, marks.1)))
            }
            Inst::Scatter { value, lane: target } => by_lane(&|lane| {
                let sender = lanes_of(lanes).filter(|&sender| named(target, sender) == lane).last();
                sender.map_or((0, UNSEEN), |sender| steered(target, sender).map_or(at(value, sender), |it| (!0, it.1)))
            }),
            Inst::Reduce(_, value) | Inst::Match(value) => {
                let origins = lanes_of(marks_of(values, value).lanes & lanes).map(|lane| at(value, lane).1);
                origins.reduce(|a, b| self.subject.merge(a, b)).map_or(Marks::NONE, |origin| splat(!0, origin))
            }
            _ => return,
        };
        if let Inst::Reduce(..) = inst {
            self.subject.computed(moment, step, &mut self.values[step..=step]);
        }
    }

    fn access(&mut self, step: usize, inst: &Inst) {
        let runs = self.moment.reach.of(step);
        let outputs = runs.iter().filter(|run| run.memory == ExtentKind::Global).fold(0, |all, run| all | run.mask());
        if let Inst::Store(access, _, data) | Inst::Atomic(access, _, _, data) = inst {
            let bits = !0 >> (32 - 8 * access.bytes.min(4));
            data.iter().fold(outputs, |lanes, &word| lanes & !self.arrive(Sink::Output, word, bits, lanes));
        }
        for run in runs.iter().filter(|run| run.memory != ExtentKind::Global) {
            for (lane, word) in
                lanes_of(run.mask()).flat_map(|lane| (0..run.bytes.div_ceil(4)).map(move |it| (lane, it)))
            {
                self.move_word(step, inst, run, lane, word);
            }
        }
        if let Inst::Load(access, _) | Inst::Atomic(access, ..) = inst
            && access.for_wave
        {
            let lane = self.moment.first_lane(step);
            self.values[step..][..access.words()]
                .iter_mut()
                .for_each(|it| *it = splat(it.bits[lane], it.origins[lane]));
        }
    }

    fn move_word(&mut self, step: usize, inst: &Inst, run: &Run, lane: usize, word: usize) {
        let size = self.moment.wave_size();
        let Some(memory) = memory_of(run, self.shared, &mut self.wave.private) else { return };
        let places = (4 * word..run.bytes.min(4 * word + 4)).map(|byte| place(run, lane, byte, size));
        if !matches!(inst, Inst::Store(..)) {
            let (bits, origin) = memory.load(places.clone());
            let origin =
                if bits != 0 && origin == UNSEEN { self.subject.first_read(self.moment, step, lane) } else { origin };
            self.values[step + word].set(lane, bits, origin);
        }
        let at = |value| (marks_of(self.values, value).bits[lane], marks_of(self.values, value).origins[lane]);
        let (bits, origin) = match inst {
            Inst::Store(_, _, data) | Inst::Atomic(_, _, AtomicOp::Exchange, data) => at(data[word]),
            Inst::Atomic(_, _, op, data) => {
                let old = Value::Result((step + word) as u32);
                let operands = std::iter::once(old).chain(data.iter().copied());
                let Some((_, origin)) = operands.map(at).find(|marks| marks.0 != 0) else { return };
                let (in_old, (new, in_new)) = (at(old).0, (self.moment.word(data[word], lane), at(data[word]).0));
                let bits = match op {
                    AtomicOp::Apply(Op::Bit(BitOp::And)) => in_old & new | in_new,
                    AtomicOp::Apply(Op::Bit(BitOp::Or)) => in_old & !new | in_new,
                    AtomicOp::Apply(Op::Bit(_)) | AtomicOp::CompareExchange => {
                        in_old | in_new | at(data[data.len() - 1]).0
                    }
                    _ => !0,
                };
                (bits, origin)
            }
            _ => return,
        };
        memory.store(places, bits, origin);
    }

    fn use_index(&mut self, step: usize, index: Value) {
        self.arrive(Sink::Address, index, !0, 1 << self.moment.first_lane(step));
    }

    /// A marked guard that no marked address explains decides whether the access happens.
    fn use_address(&mut self, step: usize, address: &Address) {
        let event = self.moment.event;
        let Some((access, _)) = access_of(&self.steps()[step]) else { return };
        let lanes = if access.for_wave {
            u64::from(event.for_wave(step)) << self.moment.first_lane(step)
        } else {
            event.lanes(step)
        };
        let mut rest = lanes | self.doubt & event.wave.mask();
        rest &= !self.arrive(Sink::Address, address.base.lo, !0, rest);
        rest &= !self.arrive(Sink::Address, address.base.hi, (access.space.address_mask() >> 32) as u32, rest);
        self.decide(Sink::Branch, self.guard, self.doubt & rest);
    }

    fn flow(&mut self) {
        let wave = &self.moment.event.wave;
        let (flow, lanes) = (&wave.instruction().flow, wave.mask().max(1));
        if !matches!(flow, Flow::Next | Flow::Yield) {
            self.decide(Sink::Branch, self.guard, self.doubt & lanes);
        }
        let lanes = match self.steps().len().checked_sub(1) {
            Some(last) if self.moment.event.for_wave(last) => self.moment.event.lanes(last).max(1),
            _ => return,
        };
        match *flow {
            Flow::Jump(Target::Computed { address, .. }, _) => {
                let reported = self.arrive(Sink::Branch, address.lo, !0, lanes);
                self.arrive(Sink::Branch, address.hi, !0, lanes & !reported);
            }
            Flow::SetMask(Wide { lo, hi }) => {
                for (first, half) in [(0, lo), (32, hi)] {
                    let marks = marks_of(self.values, half);
                    let lanes = u64::from(marks.bits[lanes.trailing_zeros() as usize]) << first & wave.live();
                    self.notify(Sink::Branch, half, lanes, false);
                }
            }
            Flow::Barrier(barrier) => {
                self.arrive(Sink::Branch, barrier.id, !0, lanes);
                self.arrive(Sink::Branch, barrier.expected, !0, lanes);
                if let Some((vote, tally)) = barrier.vote {
                    self.decide(Sink::Branch, vote, lanes);
                    self.write(self.steps().len() - 1, tally, Value::ZERO, false);
                }
            }
            Flow::SyncLanes { mask, .. } => drop(self.arrive(Sink::Branch, mask, !0, lanes)),
            _ => {}
        }
    }

    /// Brings these bits of a value to a sink, and says in which lanes any was marked.
    fn arrive(&mut self, sink: Sink, value: Value, bits: u32, lanes: u64) -> u64 {
        let lanes = lanes & marks_of(self.values, value).lanes_with(bits);
        self.notify(sink, value, lanes, true);
        lanes
    }

    /// The same for a truth value.
    fn decide(&mut self, sink: Sink, value: Value, lanes: u64) {
        self.notify(sink, value, lanes & marks_of(self.values, value).lanes_with(TOP), false);
    }

    fn notify(&mut self, sink: Sink, value: Value, lanes: u64, is_word: bool) {
        if let Some(first) = lanes_of(lanes).next() {
            let word = is_word.then(|| self.moment.word(value, first));
            self.subject.arrived(self.moment, Arrival { sink, lanes, marks: marks_of(self.values, value), word });
        }
    }
}

/// Gives a result its origins, from each operand and the lanes in which that has a say.
fn trace<'a>(result: &mut Marks, sources: impl Iterator<Item = (&'a Marks, u64)>, subject: &mut impl Subject) {
    let mut traced = 0;
    for (source, lanes) in sources {
        let lanes = lanes & source.lanes & result.lanes;
        if traced == 0 {
            let end = LANES - lanes.leading_zeros() as usize;
            result.origins[..end].copy_from_slice(&source.origins[..end]);
        } else {
            lanes_of(lanes & !traced).for_each(|lane| result.origins[lane] = source.origins[lane]);
            for lane in lanes_of(lanes & traced) {
                result.origins[lane] = subject.merge(result.origins[lane], source.origins[lane]);
            }
        }
        traced |= lanes;
    }
}

fn splat(bits: u32, origin: Origin) -> Marks {
    Marks { lanes: if bits == 0 { 0 } else { !0 }, bits: [bits; LANES], origins: [origin; LANES] }
}

/// The lanes in which an operand has a say in the result.
fn lanes_that_take(op: Op, inputs: &[Input], operand: usize) -> u64 {
    match (op, operand) {
        (Op::Bit(BitOp::Select), 1) => lanes_where(inputs[0].words, |choice| choice & TOP != 0),
        (Op::Bit(BitOp::Select), 2) => lanes_where(inputs[0].words, |choice| choice & TOP == 0),
        _ => !0,
    }
}
