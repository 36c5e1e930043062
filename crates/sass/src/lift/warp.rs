//! Special registers, and the ways from a warp's lanes to its uniform registers.

use lanesmith_ir::{BitOp, Builtin, Inst, Op, Value, Wide};

use super::Lifter;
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
        // The least stack pointer, which debug builds check.
        "SR_LMEMHIOFF" => Value::ZERO,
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
    x.hints(&["BROADCAST"]);
    let (differ, d) = (x.optional_predicate_destination(), x.destination_in(&x.take(), File::Uniform, 1));
    let value = x.word();
    let first = x.push(Inst::FirstLane(value));
    x.set(d, first);
    if differ.is_wanted() {
        x.set(differ, x.ne(x.ballot(x.ne(value, first)).lo, 0));
    }
}

/// Picks the lowest lane among those whose predicate is true.
pub fn elect(x: &Lifter) {
    let (is_leader, d) = (x.predicate_destination(), x.destination_in(&x.take(), File::Uniform, 1));
    let leader = x.op(Op::Bit(BitOp::TrailingZeros), &[x.ballot(x.predicate()).lo]);
    x.set(is_leader, x.eq(leader, x.builtin(Builtin::LaneId)));
    x.set(d, leader);
}
