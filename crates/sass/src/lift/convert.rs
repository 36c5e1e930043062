//! Conversions between number formats.

use std::mem::take;

use lanesmith_ir::{Args, Float, FloatOp, Int, IntOp, Op, Policy, Round, Value};
use smallvec::smallvec;

use super::Lifter;
use super::bits::BYTES;
use super::float::{HALVES, Sign, policy, words_in};
use super::fp8::{FP8_FORMATS, Fp8};
use super::integer::int32;
use super::operands::constant_words;
use crate::target::sm;

const FORMATS: [(&str, Float); 4] =
    [("F16", Float::F16), ("BF16", Float::Bf16), ("F32", Float::F32), ("F64", Float::F64)];
const TO_INTEGRAL: [(&str, Round); 4] =
    [("ROUND", Round::NearestEven), ("TRUNC", Round::TowardZero), ("CEIL", Round::Up), ("FLOOR", Round::Down)];

/// An integer type of any width.
#[derive(Clone, Copy)]
struct Integer {
    signed: bool,
    bits: u32,
}

const fn unsigned(bits: u32) -> Integer {
    Integer { signed: false, bits }
}

const fn signed(bits: u32) -> Integer {
    Integer { signed: true, bits }
}

/// From the narrowest up.
const INTEGERS: [(&str, Integer); 12] = [
    ("U2", unsigned(2)),
    ("S2", signed(2)),
    ("U4", unsigned(4)),
    ("S4", signed(4)),
    ("U8", unsigned(8)),
    ("S8", signed(8)),
    ("U16", unsigned(16)),
    ("S16", signed(16)),
    ("U32", unsigned(32)),
    ("S32", signed(32)),
    ("U64", unsigned(64)),
    ("S64", signed(64)),
];

impl Integer {
    /// Takes a type of whole bytes.
    fn take(x: &Lifter) -> Self {
        x.choice(&INTEGERS[4..]).unwrap_or(signed(32))
    }

    /// The type of the registers that hold it.
    fn carrier(self) -> Int {
        match (self.bits, self.signed) {
            (64, true) => Int::S64,
            (64, false) => Int::U64,
            (_, signed) => int32(signed),
        }
    }

    fn words(self) -> usize {
        self.bits.div_ceil(32) as usize
    }

    /// Clamps a word of type `from` to a type narrower than a word.
    fn clamp(self, x: &Lifter, from: Int, value: Value) -> Value {
        let most = (1u32 << (self.bits - u32::from(self.signed))) - 1;
        let least = if self.signed && from == Int::S32 { !most } else { 0 };
        x.int(IntOp::Max, from, x.int(IntOp::Min, from, value, most), least)
    }
}

pub fn i2f(x: &Lifter) {
    let (to, from) = (x.choice(&FORMATS).unwrap_or(Float::F32), Integer::take(x));
    let (d, mut operand) = (x.destination(words_in(to)), x.take());
    let absolute = x.is_legacy() && from.carrier() == Int::S32 && take(&mut operand.absolute);
    let input: Args = if from.bits < 32 {
        let first = operand.suffix(if from.bits == 8 { &BYTES } else { &HALVES }).unwrap_or(0);
        smallvec![x.field(x.word_of(&operand), first, from.bits, from.signed)]
    } else {
        x.words_of(&operand, from.words())
    };
    let (from, input) = match absolute {
        true => (Int::U32, x.op_words(Op::Int(IntOp::Abs, Int::S32), &input)),
        false => (from.carrier(), input),
    };
    x.set_words(d, &x.op_words(Op::IntToFloat { from, to, round: x.rounding() }, &input));
}

/// Saturates. A NaN gives zero under `.NTZ`, and otherwise only the top bit. Old chips go by the types.
pub fn f2i(x: &Lifter) {
    let (to, from) = (Integer::take(x), x.choice(&FORMATS).unwrap_or(Float::F32));
    let (d, input) = (x.destination(to.words()), x.floats(from, 1));
    let (round, flush) = (x.choice(&TO_INTEGRAL).unwrap_or_default(), x.flag("FTZ"));
    let mut result = x.op_words(Op::FloatToInt { from, to: to.carrier(), round, flush }, &input);
    if to.bits < 32 {
        result[0] = to.clamp(x, to.carrier(), result[0]);
    }
    if !(if x.is_legacy() { from != Float::F64 && to.bits < 64 } else { x.flag("NTZ") }) {
        let top = constant_words(if to.signed { !0 } else { 1 } << (to.bits - 1), to.words());
        let is_nan = x.is_nan(from, &input);
        result = result.into_iter().zip(top).map(|(word, top)| x.select(is_nan, top, word)).collect();
    }
    x.set_words(d, &result);
}

pub fn f2f(x: &Lifter) {
    let (to, from) = (x.required(&FORMATS), x.required(&FORMATS));
    let (d, input, flush) = (x.destination(words_in(to)), x.floats(from, 1), x.flag("FTZ"));
    let integral = x.choice(if to == from { &TO_INTEGRAL } else { &[] });
    // Only single precision is flushed, and a payload survives only between single and double precision.
    let wide = matches!((from, to), (Float::F64, Float::F32)) || to == Float::F64;
    let policy = Policy {
        flush_inputs: flush && from == Float::F32,
        flush_result: flush && to == Float::F32,
        ..policy(if wide { Float::F64 } else { to }, integral.unwrap_or_else(|| x.rounding()), false)
    };
    let mut result = match integral {
        Some(_) => x.op_words(Op::Float(FloatOp::RoundToIntegral, to, policy), &input),
        None if to == from => x.op_words(Op::Float(FloatOp::Canonicalize, to, policy), &input),
        None => x.op_words(Op::FloatToFloat { from, to, policy }, &input),
    };
    if to != Float::F64 {
        result[0] = x.saturated(to, result[0]);
    }
    x.set_words(d, &result);
}

pub fn frnd(x: &Lifter) {
    let format = x.choice(&FORMATS).unwrap_or(Float::F32);
    let policy = policy(format, x.choice(&TO_INTEGRAL).unwrap_or_default(), format == Float::F32 && x.flag("FTZ"));
    let (d, input) = (x.destination(words_in(format)), x.floats(format, 1));
    x.set_words(d, &x.op_words(Op::Float(FloatOp::RoundToIntegral, format, policy), &input));
}

/// Converts floats and packs them, the first source highest. The first format named is the result's.
pub fn f2fp(x: &Lifter) {
    let widens = x.flag("UNPACK_B");
    let (d, fp8) = (x.destination(1), x.choice(&FP8_FORMATS));
    if fp8.is_some() {
        x.only_on(sm!(89..), "on 8-bit floats");
    }
    x.set(
        d,
        match fp8 {
            None if x.flag_on("TF32", sm!(90..)) => round_to_tf32(x),
            None => pack_halves(x),
            Some(from) if widens => unpack_bytes(x, from),
            Some(to) => pack_bytes(x, to),
        },
    );
    x.insist(!widens || fp8.is_some(), "is implemented only for `.E4M3` and `.E5M2`");
}

/// A float with ten bits of fraction.
fn round_to_tf32(x: &Lifter) -> Value {
    const DROPPED: u32 = 0x1fff;
    x.expect("F32");
    x.expect("PACK_B");
    let a = x.single();
    let rounded = if x.flag("RZ") { a } else { x.add(a, x.add(x.field(a, 13, 1, false), DROPPED >> 1)) };
    let rounded = if x.flag("RELU") { x.int(IntOp::Max, Int::S32, rounded, 0) } else { rounded };
    x.and(x.select(x.is_nan(Float::F32, &[a]), u32::MAX >> 1, rounded), !DROPPED)
}

fn pack_halves(x: &Lifter) -> Value {
    let to = x.choice(&FORMATS[..2]).unwrap_or(Float::F16);
    x.flag("F32");
    let (round, relu, finite) = (x.rounding(), x.flag("RELU"), x.flag("SATFINITE"));
    let greatest: u32 = if to == Float::Bf16 { 0x7f7f } else { 0x7bff };
    let floor = if relu { Some(0) } else { finite.then_some(0x8000 | greatest) };
    let narrow = || {
        let half = x.convert(Float::F32, to, round, &[x.single()])[0];
        let half = floor.map_or(half, |floor| x.plain_float(FloatOp::MaxOrNan, to, &[half, floor.into()]));
        if finite { x.plain_float(FloatOp::MinOrNan, to, &[half, greatest.into()]) } else { half }
    };
    match x.required(&[("PACK_AB", true), ("MERGE_C", false)]) {
        true => x.or(x.shl(narrow(), 16), narrow()),
        false => x.or(narrow(), x.shl(x.word(), 16)),
    }
}

/// Two floats or a pair of halves become the low half, and `c` the high half.
fn pack_bytes(x: &Lifter, to: Fp8) -> Value {
    x.expect("SATFINITE");
    let singles = if x.required(&[("PACK_AB_MERGE_C", true), ("UNPACK_B_MERGE_C", false)]) {
        x.expect("F32");
        [x.single(), x.single()]
    } else {
        x.expect("F16");
        let pair = x.word();
        [x.shr(pair, 16), pair].map(|half| x.convert(Float::F16, Float::F32, Round::NearestEven, &[half])[0])
    };
    let relu = x.flag("RELU");
    let floored =
        |single| if relu { x.plain_float(FloatOp::MaxOrNan, Float::F32, &[single, Value::ZERO]) } else { single };
    let [high, low] = singles.map(|single| to.narrow(x, floored(single)));
    x.or(x.or(x.shl(high, 8), low), x.shl(x.word(), 16))
}

fn unpack_bytes(x: &Lifter, from: Fp8) -> Value {
    x.expect("F16");
    let mut operand = x.take();
    let (first, word) = (operand.suffix(&HALVES).unwrap_or(0), x.word_of(&operand));
    let [high, low] = [8, 0].map(|at| from.widen(x, x.field(word, first + at, 8, false)));
    let pair = x.or(x.shl(high, 16), low);
    if x.flag("RELU") { x.plain_float(FloatOp::MaxOrNan, Float::F16x2, &[pair, Value::ZERO]) } else { pair }
}

/// Converts a part of a word, which may be negated or made positive. Under `.SAT` it is clamped, and otherwise cut.
fn legacy_i2i(x: &Lifter) {
    let (to, from) = (x.required(&INTEGERS[4..10]), x.required(&INTEGERS[4..10]));
    let (d, mut operand) = (x.destination(1), x.take());
    let (sign, first) = (Sign::take(&mut operand), operand.suffix(if from.bits == 8 { &BYTES } else { &HALVES }));
    let mut value = x.field(x.word_of(&operand), first.unwrap_or(0), from.bits, from.signed);
    value = if sign.absolute { x.op(Op::Int(IntOp::Abs, Int::S32), &[value]) } else { value };
    value = if sign.negated { x.sub(0, value) } else { value };
    if x.flag("SAT") {
        x.insist(to.bits < 32 && !sign.absolute && !sign.negated, "is implemented only for narrowing a plain source");
        value = if to.bits < 32 { to.clamp(x, from.carrier(), value) } else { value };
    }
    x.set(d, x.field(value, 0, to.bits, to.signed));
}

/// Clamps a signed word to a narrower type.
pub fn i2i(x: &Lifter) {
    if x.is_legacy() {
        return legacy_i2i(x);
    }
    let to = x.required(&INTEGERS[4..8]);
    x.expect("S32");
    x.expect("SAT");
    x.set(x.destination(1), to.clamp(x, Int::S32, x.word()));
}

/// Clamps two signed words to a narrower type, and shifts them into `c` from below.
pub fn i2ip(x: &Lifter) {
    let to = x.required(&INTEGERS[..8]);
    x.expect("S32");
    x.expect("SAT");
    pack_integers(x, to, || x.word());
}

/// As [`i2ip`], from two floats.
pub fn f2ip(x: &Lifter) {
    let (to, round, relu) = (x.required(&INTEGERS[4..6]), x.choice(&TO_INTEGRAL[..2]), x.flag("RELU"));
    x.expect("F32");
    x.expect("NTZ");
    let op = Op::FloatToInt { from: Float::F32, to: Int::S32, round: round.unwrap_or_default(), flush: false };
    pack_integers(x, to, || {
        let whole = x.op(op, &[x.single()]);
        if relu { x.int(IntOp::Max, Int::S32, whole, 0) } else { whole }
    });
}

fn pack_integers(x: &Lifter, to: Integer, source: impl Fn() -> Value) {
    let narrow = || x.field(to.clamp(x, Int::S32, source()), 0, to.bits, false);
    let (d, a, b, mut c) = (x.destination(1), narrow(), narrow(), x.take());
    // Listings show how many of its bits are left.
    c.suffix(&[(&(32 - 2 * to.bits).to_string(), ())]);
    let first = c.suffix(if to.bits == 8 { &HALVES } else { &[] }).unwrap_or(0);
    x.set(d, x.or(x.or(x.shl(x.shr(x.word_of(&c), first), 2 * to.bits), x.shl(a, to.bits)), b));
}
