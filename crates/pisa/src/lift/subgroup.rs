//! Reductions and shuffles across the work-items of a sub-group.

use lanesmith_ir::{BitOp, Builtin, FloatOp, Inst, Int, IntOp, Op, Relation, Value};

use super::{Lifter, float};
use crate::forms::Field;

/// The last operand, which is a mask of lanes that all active lanes must agree on.
fn uniform_mask(l: &Lifter) -> Value {
    let mask = l.word(l.operands() - 1);
    if mask.constant().is_some() {
        return mask;
    }
    let first = l.b.push(Inst::FirstLane(mask));
    l.b.require(l.b.eq(mask, first), "the mask of work-items is not the same throughout the sub-group");
    first
}

/// Narrows the rest of the instruction to the lanes in its mask.
fn take_part(l: &Lifter) {
    let mask = uniform_mask(l);
    if mask != Value::TRUE {
        l.b.guard(l.b.lane_bit(mask));
    }
}

pub fn reduce_floats(l: &Lifter) {
    let (b, mut source) = (l.b, l.word(1));
    take_part(l);
    if l.operation() == "absmax" {
        source = b.and(source, !float::sign_bits(l.format(Field::Type)));
    }
    let op = if l.operation() == "min" { float::minimum(l) } else { float::maximum(l) };
    // A lone signalling NaN meets no operation that would make it quiet.
    l.set(b.op(l.float_op(FloatOp::Canonicalize), &[b.push(Inst::Reduce(l.float_op(op), source))]));
}

pub fn reduce_integers(l: &Lifter) {
    let (b, mut source) = (l.b, l.word(1));
    take_part(l);
    if l.operation() == "absmax" {
        source = b.op(Op::Int(IntOp::Abs, l.ty().int(true)), &[source]);
    }
    l.set(b.push(Inst::Reduce(combining_op(l), source)));
}

/// What the `.op` of `ired` or `iatom` does to two integers.
pub fn combining_op(l: &Lifter) -> Op {
    let int = |op, signed| Op::Int(op, l.ty().int(signed));
    match l.operation() {
        "and" => Op::Bit(BitOp::And),
        "or" => Op::Bit(BitOp::Or),
        "xor" => Op::Bit(BitOp::Xor),
        "smin" => int(IntOp::Min, true),
        "smax" => int(IntOp::Max, true),
        "umin" => int(IntOp::Min, false),
        "umax" | "absmax" => int(IntOp::Max, false),
        "sub" | "dec" => int(IntOp::Sub, false),
        "add" | "sum" | "inc" => int(IntOp::Add, false),
        other => unreachable!("the table has no `.{other}` for integers"),
    }
}

pub fn first_index(l: &Lifter) {
    let b = l.b;
    let taking_part = b.and(uniform_mask(l), b.active_mask().lo);
    b.require(b.ne(taking_part, 0), "the mask names no active work-item");
    l.set(b.op(Op::Bit(BitOp::TrailingZeros), &[taking_part]));
}

pub fn shuffle(l: &Lifter) {
    let (b, source, control) = (l.b, l.word(1), l.word(2));
    take_part(l);
    let (lane, offset, is_up) = (b.builtin(Builtin::LaneId), b.and(control, 31), l.operation() == "up");
    let (clamp, segment) = if l.has(Field::Sg) {
        (b.field(control, 8, 5, false), b.field(control, 16, 5, false))
    } else {
        (Value::Const(if is_up { 0 } else { 31 }), Value::ZERO)
    };
    let from = match l.operation() {
        "up" => b.sub(lane, offset),
        "dn" => b.add(lane, offset),
        "xor" => b.xor(lane, offset),
        _ => b.merge_bits(segment, lane, offset),
    };
    let bound = b.merge_bits(segment, lane, clamp);
    let in_bounds = b.compare(if is_up { Relation::GE } else { Relation::LE }, Int::S32, from, bound);
    let takes_part = b.ne(b.and(b.shr(b.active_mask().lo, from), 1), 0);
    l.set(b.shuffle(source, b.select(b.and(in_bounds, takes_part), from, lane)));
}
