//! Pairs of halves. Each register has two lanes, which are computed apart and rounded once.

use lanesmith_ir::{Args, BitOp, Float, FloatOp, Op, Round, Value};

use super::Lifter;
use super::float::{Sign, policy, sources};
use crate::register::Register;
use crate::syntax::{Kind, Operand};
use crate::target::{ALL, LEGACY, Targets, sm};

/// What feeds a source's lanes. The name has the high lane first.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Swizzle {
    Straight,
    Low,
    High,
    /// The high lane gets the low half, and the low lane minus the high half.
    Rotated,
    /// One float, rounded toward zero, for both lanes.
    Float,
}

const SWIZZLES: [(&str, Swizzle); 5] = [
    ("H1_H0", Swizzle::Straight),
    ("H0_H0", Swizzle::Low),
    ("H1_H1", Swizzle::High),
    ("H0_NH1", Swizzle::Rotated),
    ("F32", Swizzle::Float),
];

/// What the destination gets.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Store {
    Both,
    /// One lane's result in its own half, which leaves the other half as it was.
    Low,
    High,
    /// The low lane's result, as a float.
    Float,
}

struct Source {
    value: Value,
    swizzle: Swizzle,
    /// What the low lane and the high lane get, in words.
    lanes: [String; 2],
}

fn packed_format(x: &Lifter, targets: Targets) -> Float {
    if x.flag_on("BF16_V2", targets) { Float::Bf16x2 } else { Float::F16x2 }
}

fn element(format: Float) -> Float {
    if format == Float::Bf16x2 { Float::Bf16 } else { Float::F16 }
}

/// An immediate is two numbers, the high half first.
fn immediate(x: &Lifter, format: Float) -> Source {
    let [(high, high_text), (low, low_text)] = [x.take(), x.take()].map(|operand| match operand.kind {
        Kind::Number(text) => (x.float_immediate(&operand, text, element(format))[0], text.to_owned()),
        _ => {
            x.expected(&operand, "the low half of the immediate");
            (Value::ZERO, String::new())
        }
    });
    Source { value: x.or(x.shl(high, 16), low), swizzle: Swizzle::Straight, lanes: [low_text, high_text] }
}

fn source(x: &Lifter, format: Float) -> Source {
    match x.peek(0) {
        Some(Operand { kind: Kind::Number(_), .. }) => immediate(x, format),
        _ => swizzled(x, x.take(), format),
    }
}

fn swizzled(x: &Lifter, mut operand: Operand, format: Float) -> Source {
    let sign = Sign::take(&mut operand);
    let implied =
        if x.is_legacy() && matches!(operand.kind, Kind::Constant(..)) { Swizzle::Float } else { Swizzle::Straight };
    let swizzle = operand.suffix(&SWIZZLES).unwrap_or(implied);
    let word = x.word_of(&operand);
    let permute = |word, bytes: u32| x.op(Op::Bit(BitOp::Permute), &[word, Value::ZERO, bytes.into()]);
    let (value, halves) = match swizzle {
        Swizzle::Straight => (word, ["H0", "H1"]),
        Swizzle::Low => (permute(word, 0x0100_0100), ["H0", "H0"]),
        Swizzle::High => (permute(word, 0x0302_0302), ["H1", "H1"]),
        Swizzle::Rotated => (permute(word, 0x0100_0302), ["H1", "H0"]),
        Swizzle::Float => (
            permute(x.convert(Float::F32, element(format), Round::TowardZero, &[word])[0], 0x0100_0100),
            ["F32", "F32"],
        ),
    };
    let rotated = swizzle == Swizzle::Rotated;
    x.insist(!(rotated && sign.absolute), "with both `.H0_NH1` and an absolute value is not implemented");
    let value = sign.apply(x, format, if rotated { x.xor(value, 0x8000) } else { value });
    let name = x.text(&operand.span).trim_start_matches(['-', '|']).split(['.', '|']).next().unwrap_or_default();
    let bar = if sign.absolute { "|" } else { "" };
    let minus = |lane| if sign.negated != (rotated && lane == 0) { "-" } else { "" };
    Source { value, swizzle, lanes: [0, 1].map(|lane| format!("{}{bar}{name}.{}{bar}", minus(lane), halves[lane])) }
}

/// Takes `count` sources, and refuses the swizzles that the instruction lacks in their places.
fn checked_sources(x: &Lifter, format: Float, count: usize) -> Vec<Source> {
    let sources: Vec<_> = (0..count).map(|_| source(x, format)).collect();
    for (place, source) in sources.iter().enumerate() {
        let is_factor_b = x.opcode.starts_with("HFMA2") && place == 1;
        match source.swizzle {
            Swizzle::Rotated if is_factor_b => x.only_on(sm!(86..), "with `.H0_NH1`"),
            Swizzle::Rotated => x.insist(false, "cannot have `.H0_NH1` there: only the second source of `HFMA2` can"),
            Swizzle::Float if !is_factor_b => x.only_on(sm!(53..89), "with `.F32` on this source"),
            _ => {}
        }
    }
    sources
}

fn values(sources: &[Source]) -> Args {
    sources.iter().map(|source| source.value).collect()
}

fn store_mode(x: &Lifter, op: FloatOp) -> Store {
    let modes = [("MRG_H0", Store::Low), ("MRG_H1", Store::High), ("F32", Store::Float)];
    let store = x.choice(if x.opcode.ends_with("_32I") { &[] } else { &modes }).unwrap_or(Store::Both);
    match store {
        Store::Low => x.only_on(LEGACY, ".MRG_H0"),
        Store::High => x.only_on(LEGACY, ".MRG_H1"),
        Store::Float if op != FloatOp::Add => x.only_on(sm!(53..89), ".F32"),
        _ => {}
    }
    store
}

/// Says in words what each half of the destination gets, given the formula for a lane.
fn remark(x: &Lifter, store: Store, formula: impl Fn(usize) -> String) {
    x.effects.borrow_mut().remark = Some(match store {
        Store::Both => format!("high half = {}; low half = {}", formula(1), formula(0)),
        Store::Low => format!("high half kept; low half = {}", formula(0)),
        Store::High => format!("high half = {}; low half kept", formula(1)),
        Store::Float => format!("whole register = {}, as one float", formula(0)),
    });
}

fn check_legacy_fma(x: &Lifter) {
    let sources = &x.operands[x.taken.get().min(x.operands.len())..];
    if sources.iter().any(|source| source.absolute) || sources.first().is_some_and(|a| a.negated) {
        x.only_on(sm!(75..), "with an absolute value or a negated first source");
    }
}

pub fn arithmetic(x: &Lifter, op: FloatOp) {
    let is_fma = op == FloatOp::Fma;
    let format = packed_format(x, if is_fma { sm!(80..) } else { sm!(90..) });
    let (store, d) = (store_mode(x, op), x.destination(1));
    if is_fma {
        check_legacy_fma(x);
    }
    if x.opcode == "HFMA2_32I" {
        x.insist(x.peek(3).is_none_or(|c| c.register() == Some(d.register)), "adds to its own destination");
    }
    let adds_nothing = op == FloatOp::Add
        && x.peek(0).is_some_and(|a| a.negated && a.register() == Some(Register::RZ) && a.suffixes.is_empty());
    let sources = checked_sources(x, format, sources(op));
    if is_fma && x.flag_on("MMA", sm!(80..90)) {
        x.insist(sources.iter().all(|source| source.swizzle == Swizzle::Straight), "takes no swizzles");
    }
    let mut inputs = values(&sources);
    let flush = x.flushing(op, format, &mut inputs);
    // `HADD2.F32 d, -RZ, b` is how a half becomes a float, and the conversion does all that the sum would.
    let converts = adds_nothing && store == Store::Float && !flush;
    let mut result = if converts {
        inputs[1]
    } else {
        x.op(Op::Float(op, format, policy(format, Round::NearestEven, flush)), &inputs)
    };
    if is_fma && x.flag_on("RELU", sm!(80..)) {
        x.insist(!x.flag("SAT"), "cannot have both `.RELU` and `.SAT`");
        result = x.plain_float(FloatOp::MaxOrNan, format, &[result, Value::ZERO]);
    }
    let result = x.saturated(format, result);
    let merge = |mask: u32| x.merge_bits(mask, result, x.read_register(d.register, 1, &x.mnemonic)[0]);
    x.set(
        d,
        match store {
            Store::Both => result,
            Store::Low => merge(0xffff),
            Store::High => merge(!0xffff),
            Store::Float => x.convert(element(format), Float::F32, Round::NearestEven, &[result])[0],
        },
    );
    let signs: &[_] = if op == FloatOp::Add { &["", " + "] } else { &["", " * ", " + "] };
    remark(x, store, |lane| {
        signs.iter().zip(&sources).flat_map(|(sign, source)| [*sign, &source.lanes[lane]]).collect()
    });
}

pub fn extreme(x: &Lifter, count: usize) {
    let (format, d) = (packed_format(x, ALL), x.destination(1));
    let raw = [0, 1].map(|at| match x.peek(at) {
        Some(operand) if operand.absolute => Some(swizzled(x, operand.without_absolute(), format).value),
        _ => None,
    });
    let sources = checked_sources(x, format, count);
    let name = match x.peek(0) {
        Some(selector) if selector.register().is_some_and(|it| it.number.is_none()) => {
            ["min", "max"][usize::from(selector.inverted)]
        }
        _ => "min or max",
    };
    x.set(d, x.float_extreme(format, &values(&sources), [0, 1].map(|at| raw[at].unwrap_or(sources[at].value))));
    let listed = |lane: usize| sources.iter().map(|source| &source.lanes[lane][..]).collect::<Vec<_>>().join(", ");
    remark(x, Store::Both, |lane| format!("{name}({})", listed(lane)));
}

/// A truth value in each half.
fn comparison(x: &Lifter, format: Float) -> (Value, Vec<Source>) {
    let (relation, flush, sources) = (x.float_relation(), x.flag("FTZ"), checked_sources(x, format, 2));
    (x.op(Op::FloatCompare { relation, format, flush }, &values(&sources)), sources)
}

/// Gives 1.0 for true in each half under `.BF`, and otherwise all ones.
pub fn hset2(x: &Lifter) {
    let (format, d) = (packed_format(x, sm!(80..)), x.destination(1));
    let (outcome, sources) = comparison(x, format);
    let ones = if format == Float::Bf16x2 { 0x3f80_3f80 } else { 0x3c00_3c00 };
    x.set(d, x.and(x.combiner()(outcome), if x.flag("BF") { ones } else { !0 }));
    remark(x, Store::Both, |lane| format!("compare({}, {})", sources[0].lanes[lane], sources[1].lanes[lane]));
}

/// The first result is the low lane's and the second the high lane's. `.H_AND` asks instead whether both hold.
pub fn hsetp2(x: &Lifter) {
    let (format, destinations) = (packed_format(x, sm!(80..)), [x.predicate_destination(), x.predicate_destination()]);
    let ((outcome, _), combine) = (comparison(x, format), x.combiner());
    if x.flag("H_AND") {
        return x.set_outcome(destinations, x.eq(outcome, !0), combine);
    }
    for (destination, first) in destinations.into_iter().zip([0, 16]) {
        x.set(destination, combine(x.field(outcome, first, 16, true)));
    }
}
