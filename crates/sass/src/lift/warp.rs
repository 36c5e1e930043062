//! Special registers, and the instructions that work across a warp. These act on the lanes that arrive together.

use lanesmith_ir::{BitOp, Builtin, Float, FloatOp, Inst, Int, IntOp, Op, Relation, Round, Value, Wide};

use super::Lifter;
use super::float::policy;
use crate::register::File;

fn special_register(x: &Lifter, name: &str) -> Option<Value> {
    let environment = x.site.scope.environment;
    let lane = || x.builtin(Builtin::LaneId);
    let axis = |prefix| ["X", "Y", "Z"].into_iter().zip(0..).find(|axis| name.strip_prefix(prefix) == Some(axis.0));
    if let Some((_, axis)) = axis("SR_TID.") {
        return Some(x.builtin(Builtin::LocalId(axis)));
    }
    if let Some((_, axis)) = axis("SR_CTAID.") {
        return Some(x.builtin(Builtin::GroupId(axis)));
    }
    Some(match name {
        // Each block runs as if alone on one multiprocessor, in no cluster.
        "SRZ" | "SR_CgaCtaId" | "SR_CgaSize" | "SR_VIRTUALSMID" => Value::ZERO,
        "SR_LANEID" => lane(),
        "SR_VIRTID" => x.or(x.shl(x.builtin(Builtin::WaveId), 8), lane()),
        // The greatest number of warps on a multiprocessor.
        "SR_VIRTCFG" => Value::Const(64 << 8),
        "SR_EQMASK" => x.shl(1, lane()),
        "SR_LTMASK" => x.not(x.shl(!0, lane())),
        "SR_LEMASK" => x.not(x.shl(!1, lane())),
        "SR_GTMASK" => x.shl(!1, lane()),
        "SR_GEMASK" => x.shl(!0, lane()),
        "SR_CLOCKLO" | "SR_GLOBALTIMERLO" => x.builtin(Builtin::Clock(0)),
        "SR_CLOCKHI" | "SR_GLOBALTIMERHI" => x.builtin(Builtin::Clock(1)),
        "SR_SWINHI" => Wide::from(environment.shared_window).hi,
        "SR_LWINHI" => Wide::from(environment.local_window).hi,
        "SR_SMEMSZ" => environment.shared_bytes.into(),
        _ => return None,
    })
}

pub fn s2r(x: &Lifter, words: usize) {
    let (d, operand) = (x.destination(words), x.take());
    let name = x.text(&operand.span);
    let names = [name.to_owned(), name.strip_suffix("LO").map_or(name.to_owned(), |stem| format!("{stem}HI"))];
    x.insist(words == 1 || name == "SRZ" || name.ends_with("LO"), "needs `.32` for this special register");
    match names[..words].iter().map(|name| special_register(x, name)).collect::<Option<Vec<_>>>() {
        Some(value) => x.set_words(d, &value),
        None => x.refuse(&operand.span, format!("`{name}` is not a special register, or is not implemented")),
    }
}

pub fn cs2r(x: &Lifter) {
    s2r(x, x.choice(&[("32", 1), ("64", 2)]).unwrap_or(2));
}

/// The predicate result says whether the lanes' values differ.
pub fn r2ur(x: &Lifter) {
    let (differ, d) = (x.optional_predicate_destination(), x.destination_in(&x.take(), File::Uniform, 1));
    let value = x.word();
    let first = x.push(Inst::FirstLane(value));
    x.set(d, first);
    if differ.is_wanted() {
        x.set(differ, x.ne(x.ballot(x.ne(value, first)).lo, 0));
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
    x.set(d, x.shuffle(value, x.select(valid, wanted, lane)));
    x.set(in_range, valid);
}

/// `files` has the kinds of the two results: the ballot, which is optional, and the verdict.
pub fn vote(x: &Lifter, files: [File; 2]) {
    let (if_all, if_none) = x.required(&[("ALL", (true, false)), ("ANY", (false, false)), ("EQ", (true, true))]);
    let ballot_result = (!x.at_predicate()).then(|| x.destination_in(&x.take(), files[0], 1));
    let (verdict_result, ballot) = (x.destination_in(&x.take(), files[1], 1), x.ballot(x.predicate()).lo);
    let all = || x.eq(ballot, x.active_mask().lo);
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
    let peers = x.words(words).into_iter().fold(Value::TRUE, |peers, word| x.and(peers, x.push(Inst::Match(word))));
    let Some(agreed) = agreed else { return x.set(d, peers) };
    let all = x.eq(peers, x.active_mask().lo);
    x.set(d, x.and(peers, all));
    x.set(agreed, all);
}

pub fn redux(x: &Lifter) {
    const ON_FLOATS: [(&str, (bool, bool)); 4] =
        [("MIN", (true, false)), ("MAX", (false, false)), ("MINABS", (true, true)), ("MAXABS", (false, true))];
    let (d, mut value) = (x.destination_in(&x.take(), File::Uniform, 1), x.word());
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
    x.set(d, x.push(Inst::Reduce(op, value)));
}

/// Picks the lowest lane among those whose predicate is true.
pub fn elect(x: &Lifter) {
    let (is_leader, d) = (x.predicate_destination(), x.destination_in(&x.take(), File::Uniform, 1));
    let leader = x.op(Op::Bit(BitOp::TrailingZeros), &[x.ballot(x.predicate()).lo]);
    x.set(is_leader, x.eq(leader, x.builtin(Builtin::LaneId)));
    x.set(d, leader);
}
