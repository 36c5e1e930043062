//! Shuffles, votes, matches and reductions, and the `WARPSYNC` that gathers lanes for them.
//!
//! An exchange is among the lanes that arrive together. After `WARPSYNC.COLLECTIVE` it is among the lanes of that mask,
//! which may be at different instructions: each posts its value before it waits, and all wait again at `ENDCOLLECTIVE`.

use lanesmith_ir::{Args, BitOp, Builtin, Float, FloatOp, Flow, Inst, Int, IntOp, Op, Relation, Round, Value};

use super::Lifter;
use super::float::policy;
use super::flow::{condition, label};
use crate::register::{File, Hidden};
use crate::syntax::Statement;

const POSTED: [Hidden; 2] = [Hidden::PostedLow, Hidden::PostedHigh];

/// What a lane brings to `statement`, if that is an exchange.
fn contribution(x: &Lifter, statement: &Statement) -> Option<Args> {
    let last = statement.operands.last()?;
    Some(match statement.opcode {
        "SHFL" => x.words_of(statement.operands.get(2)?, 1),
        "VOTE" | "VOTEU" => [x.predicate_of(last.clone())][..].into(),
        "MATCH" | "REDUX" | "CREDUX" => x.words_of(last, if statement.modifiers.contains(&"U64") { 2 } else { 1 }),
        _ => return None,
    })
}

pub fn warpsync(x: &Lifter) {
    let (all, collective, exclusive) = (x.flag("ALL"), x.flag("COLLECTIVE"), x.flag("EXCLUSIVE"));
    condition(x);
    let mask = if all { Value::TRUE } else { x.invertible_word() };
    if collective {
        label(x);
        let inside = (x.site.index + 1..).map_while(|index| x.statement_at(index));
        let inside = inside.take_while(|statement| !matches!(statement.opcode, "ENDCOLLECTIVE" | "WARPSYNC"));
        for (place, words) in inside.enumerate().filter_map(|(place, it)| Some((place, contribution(x, &it)?))) {
            x.insist(place == 0, "is implemented only with the exchange straight after it");
            POSTED.into_iter().zip(words).for_each(|(state, word)| x.write(x.hidden(state), word));
        }
        x.write(x.hidden(Hidden::Collective), mask);
    }
    x.flow(Flow::SyncLanes { mask, exclusive: exclusive || collective });
}

pub fn endcollective(x: &Lifter) {
    x.flow(Flow::SyncLanes { mask: x.read(x.hidden(Hidden::Collective)), exclusive: false });
}

/// The lanes that an exchange is among.
struct Party<'a, 'b> {
    x: &'a Lifter<'b>,
    /// The lanes that have posted their values, or `None` for those that are here.
    posters: Option<Value>,
}

impl<'a, 'b> Party<'a, 'b> {
    fn of(x: &'a Lifter<'b>) -> Self {
        let before = x.site.index.checked_sub(1).and_then(|index| x.statement_at(index));
        let collective = before.is_some_and(|it| it.opcode == "WARPSYNC" && it.modifiers.contains(&"COLLECTIVE"));
        let named = || x.push(Inst::FirstLane(x.read(x.hidden(Hidden::Collective))));
        Self { x, posters: collective.then(|| x.and(named(), x.builtin(Builtin::LiveLanes))) }
    }

    fn lanes(&self) -> Value {
        self.posters.unwrap_or_else(|| self.x.active_mask().lo)
    }

    /// One word of every lane's contribution, of which this lane's is `own`.
    fn offers(&self, word: usize, own: Value) -> Value {
        self.posters.map_or(own, |_| self.x.push(Inst::ReadEvery(self.x.hidden(POSTED[word]))))
    }

    /// What `lane` offers, or zero if it is not among them. What such a lane holds can differ from tier to tier.
    fn offer_from(&self, lane: Value, own: Value) -> Value {
        let (x, offer) = (self.x, self.x.shuffle(self.offers(0, own), lane));
        let is_absent = x.eq(x.and(x.sar(self.lanes(), lane), 1), 0);
        // The word cancels itself, so that a check still finds one that was never written.
        x.sub(offer, x.and(offer, is_absent))
    }

    /// The lanes whose offer passes `test`, asked one by one.
    fn poll(&self, offers: Value, test: impl Fn(Value) -> Value) -> Value {
        let x = self.x;
        let bit = |lane: u32| x.and(test(x.shuffle(offers, lane)), 1u32 << lane);
        x.and((0..32).fold(Value::ZERO, |bits, lane| x.or(bits, bit(lane))), self.lanes())
    }

    fn ballot(&self, own: Value) -> Value {
        match self.posters {
            None => self.x.ballot(own).lo,
            Some(_) => self.poll(self.offers(0, own), |vote| vote),
        }
    }

    fn matching(&self, word: usize, own: Value) -> Value {
        match self.posters {
            None => self.x.push(Inst::Match(own)),
            Some(_) => self.poll(self.offers(word, own), |offer| self.x.eq(offer, own)),
        }
    }

    fn reduce(&self, op: Op, offers: Value) -> Value {
        let (x, Some(posters)) = (self.x, self.posters) else { return self.x.push(Inst::Reduce(op, offers)) };
        let first = x.shuffle(offers, x.op(Op::Bit(BitOp::TrailingZeros), &[posters]));
        let others = x.and(posters, x.sub(posters, 1));
        (1..32u32).fold(first, |total, lane| {
            x.select(x.field(others, lane, 1, true), x.op(op, &[total, x.shuffle(offers, lane)]), total)
        })
    }
}

/// `c` holds the last lane that may be read in its low byte, and above that the bits that pick a lane's segment.
pub fn shfl(x: &Lifter) {
    #[derive(Clone, Copy)]
    enum Mode {
        Index,
        Up,
        Down,
        Butterfly,
    }
    let mode = x.required(&[("IDX", Mode::Index), ("UP", Mode::Up), ("DOWN", Mode::Down), ("BFLY", Mode::Butterfly)]);
    let (in_range, d) = (x.predicate_destination(), x.destination(1));
    let (value, b, c, lane) = (x.word(), x.and(x.word(), 31), x.word(), x.builtin(Builtin::LaneId));
    let segment = x.field(c, 8, 5, false);
    let bound = x.merge_bits(segment, lane, x.and(c, 31));
    let (wanted, relation) = match mode {
        Mode::Index => (x.merge_bits(segment, lane, b), Relation::LE),
        Mode::Up => (x.sub(lane, b), Relation::GE),
        Mode::Down => (x.add(lane, b), Relation::LE),
        Mode::Butterfly => (x.xor(lane, b), Relation::LE),
    };
    let valid = x.compare(relation, Int::S32, wanted, bound);
    x.set(d, Party::of(x).offer_from(x.select(valid, wanted, lane), value));
    x.set(in_range, valid);
}

/// `files` has the kinds of the two results: the ballot, which is optional, and the verdict.
pub fn vote(x: &Lifter, files: [File; 2]) {
    let (if_all, if_none) = x.required(&[("ALL", (true, false)), ("ANY", (false, false)), ("EQ", (true, true))]);
    let ballot_result = (!x.at_predicate()).then(|| x.destination_in(&x.take(), files[0], 1));
    let (verdict_result, party) = (x.destination_in(&x.take(), files[1], 1), Party::of(x));
    let ballot = party.ballot(x.predicate());
    let all = || x.eq(ballot, party.lanes());
    let verdict = match (if_all, if_none) {
        (true, true) => x.or(all(), x.eq(ballot, 0)),
        (true, false) => all(),
        _ => x.ne(ballot, 0),
    };
    ballot_result.into_iter().for_each(|destination| x.set(destination, ballot));
    x.set(verdict_result, verdict);
}

pub fn match_lanes(x: &Lifter) {
    let (needs_all, words) = (x.required(&[("ALL", true), ("ANY", false)]), if x.flag("U64") { 2 } else { 1 });
    let (agreed, d) = (needs_all.then(|| x.optional_predicate_destination()), x.destination(1));
    let (party, own) = (Party::of(x), x.words(words).into_iter().enumerate());
    let peers = own.fold(Value::TRUE, |peers, (word, own)| x.and(peers, party.matching(word, own)));
    let Some(agreed) = agreed else { return x.set(d, peers) };
    let all = x.eq(peers, party.lanes());
    x.set(d, x.and(peers, all));
    x.set(agreed, all);
}

pub fn redux(x: &Lifter) {
    const ON_FLOATS: [(&str, (bool, bool)); 4] =
        [("MIN", (true, false)), ("MAX", (false, false)), ("MINABS", (true, true)), ("MAXABS", (false, true))];
    let (d, party) = (x.destination_in(&x.take(), File::Uniform, 1), Party::of(x));
    let mut value = party.offers(0, x.word());
    let op = if x.opcode == "CREDUX" && x.flag("F32") {
        let ((min, absolute), keeps_nan) = (x.required(&ON_FLOATS), x.flag("NAN"));
        let op = [[FloatOp::Max, FloatOp::Min], [FloatOp::MaxOrNan, FloatOp::MinOrNan]][usize::from(keeps_nan)]
            [usize::from(min)];
        value = x.plain_float(FloatOp::Canonicalize, Float::F32, &[x.and(value, u32::MAX >> u32::from(absolute))]);
        Op::Float(op, Float::F32, policy(Float::F32, Round::NearestEven, false))
    } else {
        let int = x.choice(&[("U32", Int::U32), ("S32", Int::S32)]).unwrap_or(Int::U32);
        let ops = [
            ("AND", Op::Bit(BitOp::And)),
            ("OR", Op::Bit(BitOp::Or)),
            ("XOR", Op::Bit(BitOp::Xor)),
            ("SUM", Op::Int(IntOp::Add, int)),
            ("MIN", Op::Int(IntOp::Min, int)),
            ("MAX", Op::Int(IntOp::Max, int)),
        ];
        x.choice(&ops).unwrap_or(ops[0].1)
    };
    x.set(d, party.reduce(op, value));
}
