//! Single and double precision.

use std::mem::take;

use lanesmith_ir::{Args, Float, FloatOp, NanRule, Note, Op, Policy, Relation, Round, Type, Value};

use smallvec::smallvec;

use super::Lifter;
use super::integer::RELATIONS;
use super::operands::constant_words;
use crate::syntax::{Kind, Operand, Real, real};
use crate::target::sm;

pub const ROUNDINGS: [(&str, Round); 4] =
    [("RN", Round::NearestEven), ("RZ", Round::TowardZero), ("RP", Round::Up), ("RM", Round::Down)];
/// The bit at which each half starts.
pub const HALVES: [(&str, u32); 2] = [("H0", 0), ("H1", 16)];

const SIGN: u32 = 1 << 31;
const ONE: u32 = 1f32.to_bits();

/// Doubles keep the payload of a NaN; narrower formats have one NaN.
pub fn policy(format: Float, round: Round, flush: bool) -> Policy {
    let nan = if format == Float::F64 { NanRule::Propagate } else { NanRule::Canonical };
    Policy { round, flush_inputs: flush, flush_result: flush, nan }
}

pub fn words_in(format: Float) -> usize {
    Type::Float(format).words()
}

/// The bits that hold signs in a value's last word.
pub fn sign_bits(format: Float) -> u32 {
    match format {
        Float::F16 | Float::Bf16 => 0x8000,
        Float::F16x2 | Float::Bf16x2 => 0x8000_8000,
        Float::F32 | Float::F64 => SIGN,
    }
}

/// What `-` and `|...|` do to an operand.
#[derive(Clone, Copy)]
pub struct Sign {
    pub negated: bool,
    pub absolute: bool,
}

impl Sign {
    pub fn take(operand: &mut Operand) -> Self {
        Self { negated: take(&mut operand.negated), absolute: take(&mut operand.absolute) }
    }

    pub fn apply(self, x: &Lifter, format: Float, word: Value) -> Value {
        let bits = sign_bits(format);
        let word = if self.absolute { x.and(word, !bits) } else { word };
        if self.negated { x.xor(word, bits) } else { word }
    }
}

impl Lifter<'_> {
    pub fn rounding(&self) -> Round {
        self.choice(&ROUNDINGS).unwrap_or_default()
    }

    /// An operation that neither rounds in a direction nor flushes.
    pub fn plain_float(&self, op: FloatOp, format: Float, inputs: &[Value]) -> Value {
        self.op(Op::Float(op, format, policy(format, Round::NearestEven, false)), inputs)
    }

    pub fn is_nan(&self, format: Float, value: &[Value]) -> Value {
        self.op(Op::FloatCompare { relation: Relation::UNORDERED, format, flush: false }, &[value, value].concat())
    }

    pub fn convert(&self, from: Float, to: Float, round: Round, value: &[Value]) -> Args {
        self.op_words(Op::FloatToFloat { from, to, policy: policy(to, round, false) }, value)
    }

    /// Takes `.SAT`, which clamps to [0, 1].
    pub fn saturated(&self, format: Float, value: Value) -> Value {
        if self.flag("SAT") { self.plain_float(FloatOp::Saturate, format, &[value]) } else { value }
    }

    pub fn float_immediate(&self, operand: &Operand, text: &str, format: Float) -> Args {
        let (words, narrow) = (words_in(format), matches!(format, Float::F16 | Float::Bf16));
        let bits = match real(text) {
            Some(Real::Number(single, _)) if format == Float::F32 => single.to_bits().into(),
            Some(Real::Number(_, double)) if format == Float::F64 => double.to_bits(),
            Some(Real::Number(_, double)) => {
                return self.convert(Float::F64, format, Round::NearestEven, &constant_words(double.to_bits(), 2));
            }
            Some(Real::Nan { negative }) if narrow => 0x7fff | u64::from(negative) << 15,
            Some(Real::Nan { negative }) => {
                let quiet = if format == Float::F64 { 0x7ff8_0000 } else { 0x7fc0_0000 } | u32::from(negative) << 31;
                u64::from(self.encoded_immediate().unwrap_or(quiet)) << (32 * (words - 1))
            }
            Some(Real::Bits(bits)) if bits.unbounded_shr(if narrow { 16 } else { 32 * words as u32 }) == 0 => bits,
            _ => {
                self.expected(operand, "a float");
                0
            }
        };
        constant_words(bits, words)
    }

    /// Listings print every NaN alike, but the encoding has its bits.
    fn encoded_immediate(&self) -> Option<u32> {
        self.site.line.encoding.filter(|_| !self.is_legacy()).map(|bits| (bits >> 32) as u32)
    }

    /// A source in a format that is not packed.
    pub fn float_of(&self, mut operand: Operand, format: Float) -> Args {
        let sign = Sign::take(&mut operand);
        let mut words = match operand.kind {
            Kind::Number(text) => return self.float_immediate(&operand, text, format),
            _ if matches!(format, Float::F16 | Float::Bf16) => {
                let first = operand.suffix(&HALVES).unwrap_or(0);
                smallvec![self.field(self.word_of(&operand), first, 16, false)]
            }
            _ => self.words_of(&operand, words_in(format)),
        };
        let last = words.len() - 1;
        words[last] = sign.apply(self, format, words[last]);
        words
    }

    pub fn floats(&self, format: Float, count: usize) -> Vec<Value> {
        (0..count).flat_map(|_| self.float_of(self.take(), format)).collect()
    }

    pub fn single(&self) -> Value {
        self.float_of(self.take(), Float::F32)[0]
    }

    pub fn float_relation(&self) -> Relation {
        const UNORDERED: [(&str, Relation); 8] = [
            ("NUM", Relation::ORDERED),
            ("NAN", Relation::UNORDERED),
            ("LTU", Relation::LT.or_unordered()),
            ("EQU", Relation::EQ.or_unordered()),
            ("LEU", Relation::LE.or_unordered()),
            ("GTU", Relation::GT.or_unordered()),
            ("NEU", Relation::NE.or_unordered()),
            ("GEU", Relation::GE.or_unordered()),
        ];
        self.required(&[RELATIONS, UNORDERED].concat())
    }

    /// Takes `.FTZ`, or for a product `.FMZ`. Says whether subnormals are flushed, and applies the rule of `.FMZ`:
    /// a zero factor gives a zero product, whatever the other is.
    pub fn flushing(&self, op: FloatOp, format: Float, inputs: &mut [Value]) -> bool {
        const MODES: [(&str, bool); 2] = [("FTZ", false), ("FMZ", true)];
        let mode = self.choice(&MODES[..if op == FloatOp::Add { 1 } else { 2 }]);
        if mode == Some(true) {
            let is_zero = |factor| {
                self.op(Op::FloatCompare { relation: Relation::EQ, format, flush: true }, &[factor, Value::ZERO])
            };
            let kept = self.not(self.or(is_zero(inputs[0]), is_zero(inputs[1])));
            inputs[..2].iter_mut().for_each(|factor| *factor = self.and(*factor, kept));
        }
        mode.is_some()
    }

    /// Takes the selector and the modifiers of a minimum or a maximum. `raw` has the sources before `|...|`.
    pub fn float_extreme(&self, format: Float, inputs: &[Value], raw: [Value; 2]) -> Value {
        let ops = if self.flag_on("NAN", sm!(80..)) {
            [FloatOp::MaxOrNan, FloatOp::MinOrNan]
        } else {
            [FloatOp::Max, FloatOp::Min]
        };
        let policy = policy(format, Round::NearestEven, self.flag("FTZ"));
        let result = self.either(self.predicate(), |min| {
            let op = Op::Float(ops[usize::from(min)], format, policy);
            inputs[1..].iter().fold(inputs[0], |best, &other| self.op(op, &[best, other]))
        });
        if !self.flag_on("XORSIGN", sm!(86..)) {
            return result;
        }
        let signs = self.and(self.not(self.is_nan(format, &[result])), sign_bits(format));
        self.merge_bits(signs, self.xor(raw[0], raw[1]), result)
    }
}

pub fn sources(op: FloatOp) -> usize {
    if op == FloatOp::Fma { 3 } else { 2 }
}

pub fn single(x: &Lifter, op: FloatOp) {
    const SCALES: [(&str, f32); 6] = [("D8", 0.125), ("D4", 0.25), ("D2", 0.5), ("M2", 2.0), ("M4", 4.0), ("M8", 8.0)];
    let (d, mut inputs) = (x.destination(1), x.floats(Float::F32, sources(op)));
    let policy = policy(Float::F32, x.rounding(), x.flushing(op, Float::F32, &mut inputs));
    if let Some(scale) = x.choice(if op == FloatOp::Mul { &SCALES } else { &[] }) {
        inputs[0] = x.op(Op::Float(op, Float::F32, policy), &[inputs[0], scale.to_bits().into()]);
    }
    x.set(d, x.saturated(Float::F32, x.op(Op::Float(op, Float::F32, policy), &inputs)));
}

pub fn double(x: &Lifter, op: FloatOp) {
    let (d, inputs) = (x.destination(2), x.floats(Float::F64, sources(op)));
    x.set_words(d, &x.op_words(Op::Float(op, Float::F64, policy(Float::F64, x.rounding(), false)), &inputs));
}

/// Two floats at once, in a pair of registers.
pub fn pair(x: &Lifter, op: FloatOp) {
    let d = x.destination(2);
    let source = |mut operand: Operand| {
        if operand.suffix(&[("F32x2", ())]).is_none() {
            operand.suffix(&[("F32", ())]);
            return [x.float_of(operand, Float::F32)[0]; 2];
        }
        let (sign, order) = (Sign::take(&mut operand), operand.suffix(&[("HI_LO", [0, 1]), ("LO_HI", [1, 0])]));
        let words = x.words_of(&operand, 2);
        order.unwrap_or([0, 1]).map(|word| sign.apply(x, Float::F32, words[word]))
    };
    let inputs: Vec<_> = (0..sources(op)).map(|_| source(x.take())).collect();
    let op = Op::Float(op, Float::F32, policy(Float::F32, x.rounding(), x.flag("FTZ")));
    x.set_words(d, &[0, 1].map(|word| x.op(op, &inputs.iter().map(|input| input[word]).collect::<Args>())));
}

/// As [`single`], with halves for all sources but the last.
pub fn mixed(x: &Lifter, op: FloatOp) {
    let (format, d) = (if x.flag("BF16") { Float::Bf16 } else { Float::F16 }, x.destination(1));
    let widen = |half| x.convert(format, Float::F32, Round::NearestEven, &[half])[0];
    let mut inputs: Args = x.floats(format, sources(op) - 1).into_iter().map(widen).collect();
    inputs.push(x.single());
    let result = x.op(Op::Float(op, Float::F32, policy(Float::F32, x.rounding(), false)), &inputs);
    x.set(d, x.saturated(Float::F32, result));
}

pub fn extreme(x: &Lifter, count: usize) {
    let d = x.destination(1);
    let raw = [0, 1].map(|at| x.peek(at).map_or(Value::ZERO, |it| x.float_of(it.without_absolute(), Float::F32)[0]));
    x.set(d, x.float_extreme(Float::F32, &x.floats(Float::F32, count), raw));
}

/// Also moves the words of doubles, so it must keep every bit of a NaN.
pub fn fsel(x: &Lifter) {
    let d = x.destination(1);
    let is_nan = |it: &Operand| matches!(it.kind, Kind::Number(text) if matches!(real(text), Some(Real::Nan { .. })));
    let unknown = x.peek(1).is_some_and(is_nan) && x.encoded_immediate().is_none();
    let (a, b, condition) = (x.single(), x.single(), x.predicate());
    if unknown {
        x.require(
            condition,
            "`FSEL` picks a NaN whose bits the text does not give: list the code with `nvdisasm -hex`",
        );
    }
    let result = x.select(condition, a, b);
    let flush = Op::Float(FloatOp::Canonicalize, Float::F32, policy(Float::F32, Round::NearestEven, true));
    x.set(d, if x.flag("FTZ") { x.op(flush, &[result]) } else { result });
}

fn comparison(x: &Lifter, format: Float) -> Value {
    let (relation, flush) = (x.float_relation(), format == Float::F32 && x.flag("FTZ"));
    x.op(Op::FloatCompare { relation, format, flush }, &x.floats(format, 2))
}

pub fn fsetp(x: &Lifter) {
    x.set_outcome([x.predicate_destination(), x.predicate_destination()], comparison(x, Float::F32), x.combiner());
}

/// Gives 1.0 for true under `.BF`, and otherwise all ones.
pub fn fset(x: &Lifter) {
    let (d, outcome) = (x.destination(1), comparison(x, Float::F32));
    x.set(d, x.and(x.combiner()(outcome), if x.flag("BF") { ONE } else { !0 }));
}

/// `.MIN` and `.MAX` say whether to take the first source, and whether both are NaN.
pub fn dsetp(x: &Lifter) {
    let destinations = [x.predicate_destination(), x.predicate_destination()];
    let Some(op) = x.choice(&[("MIN", FloatOp::Min), ("MAX", FloatOp::Max)]) else {
        return x.set_outcome(destinations, comparison(x, Float::F64), x.combiner());
    };
    let (inputs, combine) = (x.floats(Float::F64, 2), x.combiner());
    let best = x.op_words(Op::Float(op, Float::F64, Policy::default()), &inputs);
    let (same, both_nan) = (x.and(x.eq(best[0], inputs[0]), x.eq(best[1], inputs[1])), x.is_nan(Float::F64, &best));
    x.set(destinations[0], combine(x.and(same, x.not(both_nan))));
    x.set(destinations[1], combine(both_nan));
}

/// Says whether a division needs the compiler's slow path. The hardware's rule is unpublished. The slow path is right
/// for all inputs, and the fast one where no step of it comes near overflow or underflow, so the quotients are the same.
pub fn fchk(x: &Lifter) {
    const BIAS: u32 = 127;
    const REACH: u32 = 48;
    x.hints(&["DIVIDE"]);
    let is_far = || x.below(2 * REACH, x.sub(x.field(x.single(), 23, 8, false), BIAS - REACH));
    x.set(x.predicate_destination(), x.or(is_far(), is_far()));
}

/// The functions that hardware approximates. Angles are in turns.
pub fn mufu(x: &Lifter) {
    const FUNCTIONS: [(&str, (FloatOp, bool)); 10] = [
        ("RCP", (FloatOp::Rcp, false)),
        ("RSQ", (FloatOp::Rsqrt, false)),
        ("SQRT", (FloatOp::Sqrt, false)),
        ("EX2", (FloatOp::Exp2, false)),
        ("LG2", (FloatOp::Log2, false)),
        ("SIN", (FloatOp::SinTurns, false)),
        ("COS", (FloatOp::CosTurns, false)),
        ("TANH", (FloatOp::Tanh, false)),
        ("RCP64H", (FloatOp::Rcp, true)),
        ("RSQ64H", (FloatOp::Rsqrt, true)),
    ];
    const NARROW: [(&str, Float); 4] =
        [("F16", Float::F16), ("BF16", Float::Bf16), ("F16x2", Float::F16x2), ("BF16x2", Float::Bf16x2)];
    let ((op, on_high_word), d) = (x.required(&FUNCTIONS), x.destination(1));
    let format = if on_high_word { Float::F64 } else { x.choice(&NARROW).unwrap_or(Float::F32) };
    let inputs: Args = match (x.take(), format) {
        (mut operand, Float::F16x2 | Float::Bf16x2) => {
            smallvec![Sign::take(&mut operand).apply(x, format, x.word_of(&operand))]
        }
        (operand @ Operand { kind: Kind::Number(_), .. }, _) => x.float_of(operand, format),
        (operand, Float::F64) => smallvec![Value::ZERO, x.float_of(operand, Float::F32)[0]],
        (operand, _) => x.float_of(operand, format),
    };
    let flush = !matches!(format, Float::F16 | Float::F16x2) && op != FloatOp::Tanh;
    x.note(Note::Approximate);
    let result = x.op_words(Op::Float(op, format, policy(format, Round::NearestEven, flush)), &inputs);
    x.set(d, result[result.len() - 1]);
}
