//! DPX: sums, minima and maxima of packed integers. Sums wrap in each element, and a true selector picks the minimum.

use std::mem::take;

use lanesmith_ir::{Int, IntOp, Relation, Value};

use super::Lifter;
use super::integer::RELATIONS;
use crate::target::{Targets, sm};

const BYTE_VECTORS: Targets = sm!(107..107, 120..);

fn element_type(x: &Lifter, more: &[(&str, Int)]) -> Option<Int> {
    const TYPES: [(&str, Int); 6] = [
        ("S32", Int::S32),
        ("U32", Int::U32),
        ("S16x2", Int::S16x2),
        ("U16x2", Int::U16x2),
        ("S8x4", Int::S8x4),
        ("U8x4", Int::U8x4),
    ];
    let int = x.choice(&[&TYPES, more].concat());
    if let Some(Int::S8x4 | Int::U8x4) = int {
        x.insist(
            !matches!(x.opcode, "VIMNMX3" | "VIADDMNMX"),
            "does not exist: the forms with three sources do not work on bytes",
        );
        x.only_on(BYTE_VECTORS, "on bytes");
    }
    int
}

/// Takes two sources, of which one may be negated, and adds them.
fn sum(x: &Lifter, int: Int, [add, sub]: [IntOp; 2]) -> Value {
    let [(a, a_negated), (b, b_negated)] = [x.take(), x.take()].map(|mut operand| {
        let negated = take(&mut operand.negated);
        (x.word_of(&operand), negated)
    });
    x.insist(!(a_negated && b_negated), "cannot negate both terms");
    let (a, b) = if a_negated { (b, a) } else { (a, b) };
    x.int(if a_negated || b_negated { sub } else { add }, int, a, b)
}

/// Takes the selector, and gives the least or the greatest of the values.
fn extreme(x: &Lifter, int: Int, first: Value, others: &[Value]) -> Value {
    x.either(x.predicate(), |min| {
        others.iter().fold(first, |best, &other| x.int(if min { IntOp::Min } else { IntOp::Max }, int, best, other))
    })
}

fn relu(x: &Lifter, int: Int, value: Value) -> Value {
    if x.flag("RELU") { x.int(IntOp::Max, int, value, 0) } else { value }
}

pub fn viadd(x: &Lifter) {
    let int = element_type(x, &[("16x2", Int::U16x2), ("32", Int::U32)]).unwrap_or(Int::U32);
    let ops = if x.flag_on("ISAT", BYTE_VECTORS) { [IntOp::AddSat, IntOp::SubSat] } else { [IntOp::Add, IntOp::Sub] };
    x.set(x.destination(1), sum(x, int, ops));
}

/// The predicate results say where `a` was picked, ties included: the first for the low half, the second for the high.
pub fn vimnmx(x: &Lifter) {
    let int = element_type(x, &[]).unwrap_or(Int::S32);
    let (d, picked) = (x.destination(1), [(); 2].map(|()| x.optional_predicate_destination()));
    let (a, b) = (x.word(), x.word());
    let result = extreme(x, int, a, &[b]);
    x.set(d, relu(x, int, result));
    if picked.iter().any(|predicate| predicate.is_wanted()) {
        x.only_on(sm!(90..103), "with a predicate result");
        let same = x.compare(Relation::EQ, int, result, a);
        if let Int::S16x2 | Int::U16x2 = int {
            x.set(picked[0], x.field(same, 0, 16, true));
            x.set(picked[1], x.sar(same, 16));
        } else {
            x.insist(!picked[1].is_wanted(), "has a second predicate result only for pairs of halves");
            x.set(picked[0], same);
        }
    }
}

pub fn vimnmx3(x: &Lifter) {
    let (int, d) = (element_type(x, &[]).unwrap_or(Int::S32), x.destination(1));
    x.no_predicate_result();
    x.set(d, relu(x, int, extreme(x, int, x.word(), &[x.word(), x.word()])));
}

pub fn viaddmnmx(x: &Lifter) {
    let (int, d) = (element_type(x, &[]).unwrap_or(Int::S32), x.destination(1));
    x.no_predicate_result();
    x.set(d, relu(x, int, extreme(x, int, sum(x, int, [IntOp::Add, IntOp::Sub]), &[x.word()])));
}

/// All ones in each element for which the comparison holds.
pub fn viset(x: &Lifter) {
    x.expect("BM");
    let (relation, int) = (x.required(&RELATIONS), element_type(x, &[]).unwrap_or(Int::S32));
    x.set(x.destination(1), x.compare(Relation(relation.0 & 7), int, x.word(), x.word()));
}
