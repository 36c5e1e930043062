//! Float formulas in any one format.

use lanesmith_gcn::{Generation, Type};
use lanesmith_ir::{Args, Builder, Float, FloatOp, Int, Op, Policy, Relation, Round, Value, Wide};

use crate::mode::Mode;

/// A format with its rules. Numbers are [`Wide`] whatever their size, and a half has zeros above it.
///
/// Of a pair of halves, only the arithmetic and the comparisons make sense; not the fields.
#[derive(Clone, Copy)]
pub struct Floats<'a> {
    pub b: &'a Builder,
    pub format: Float,
    pub policy: Policy,
    /// An overflow gives the largest finite number.
    saturates: bool,
}

impl<'a> Floats<'a> {
    pub fn new(b: &'a Builder, ty: Type, mode: Mode, generation: Generation) -> Option<Self> {
        let format = match ty {
            Type::F16 => Float::F16,
            Type::F16x2 => Float::F16x2,
            Type::F32 => Float::F32,
            Type::F64 => Float::F64,
            _ => return None,
        };
        let policy = if ty.is_half() && generation < Generation::Gcn1_2 {
            // Halves were only a storage format, with no mode of their own.
            Policy { round: mode.policy(Float::F32).round, ..Policy::default() }
        } else {
            mode.policy(format)
        };
        let saturates = ty.is_half() && generation >= Generation::Gcn1_4 && mode.has(Mode::FP16_OVFL);
        Some(Self { b, format, policy, saturates })
    }

    pub fn rounding(self, round: Round) -> Self {
        Self { policy: Policy { round, ..self.policy }, ..self }
    }

    pub fn nearest(self) -> Self {
        self.rounding(Round::NearestEven)
    }

    pub fn flushing(self) -> Self {
        Self { policy: Policy { flush_inputs: true, flush_result: true, ..self.policy }, ..self }
    }

    /// With IEEE 754's defaults, whatever the mode.
    pub fn exact(self) -> Self {
        Self { policy: Policy::default(), saturates: false, ..self }
    }

    pub fn fraction_bits(self) -> u32 {
        match self.format {
            Float::F64 => 52,
            Float::F32 => 23,
            _ => 10,
        }
    }

    pub fn bias(self) -> i32 {
        match self.format {
            Float::F64 => 1023,
            Float::F32 => 127,
            _ => 15,
        }
    }

    fn power_bits(self, exponent: i32) -> u64 {
        ((exponent + self.bias()) as u64) << self.fraction_bits()
    }

    pub fn power(self, exponent: i32) -> Wide {
        (self.power_bits(exponent) * if self.format == Float::F16x2 { 0x1_0001 } else { 1 }).into()
    }

    /// The number just below a power of two.
    pub fn below_power(self, exponent: i32) -> Wide {
        (self.power_bits(exponent) - 1).into()
    }

    pub fn infinity(self) -> Wide {
        self.power(self.bias() + 1)
    }

    pub fn largest(self) -> Wide {
        self.below_power(self.bias() + 1)
    }

    /// The words of the numbers, as operations take them.
    pub fn words(self, numbers: &[Wide]) -> Args {
        let count = if self.format == Float::F64 { 2 } else { 1 };
        numbers.iter().flat_map(|number| [number.lo, number.hi].into_iter().take(count)).collect()
    }

    /// The result of an operation that yields a number of this format under the policy that it is given.
    pub fn result(self, op: impl Fn(Policy) -> Op, args: &[Value]) -> Wide {
        let run = |policy| {
            let words = self.b.op_words(op(policy), args);
            Wide { lo: words[0], hi: words.get(1).copied().unwrap_or(Value::ZERO) }
        };
        let value = run(self.policy);
        if !self.saturates {
            return value;
        }
        // Toward zero, an overflow is finite and a true infinity is not.
        self.choose(self.is_infinite(value), run(self.rounding(Round::TowardZero).policy), value)
    }

    pub fn apply(self, op: FloatOp, numbers: &[Wide]) -> Wide {
        self.result(|policy| Op::Float(op, self.format, policy), &self.words(numbers))
    }

    pub fn add(self, x: Wide, y: Wide) -> Wide {
        self.apply(FloatOp::Add, &[x, y])
    }

    pub fn mul(self, x: Wide, y: Wide) -> Wide {
        self.apply(FloatOp::Mul, &[x, y])
    }

    pub fn integral(self, round: Round, x: Wide) -> Wide {
        self.rounding(round).apply(FloatOp::RoundToIntegral, &[x])
    }

    pub fn convert(self, from: Self, x: Wide) -> Wide {
        let flush_inputs = from.policy.flush_inputs;
        let op =
            |policy| Op::FloatToFloat { from: from.format, to: self.format, policy: Policy { flush_inputs, ..policy } };
        self.result(op, &from.words(&[x]))
    }

    pub fn convert_integer(self, from: Int, word: Value) -> Wide {
        self.result(|policy| Op::IntToFloat { from, to: self.format, round: policy.round }, &[word])
    }

    pub fn to_integer(self, to: Int, round: Round, x: Wide) -> Value {
        self.b.op(Op::FloatToInt { from: self.format, to, round, flush: self.policy.flush_inputs }, &self.words(&[x]))
    }

    pub fn compare(self, relation: Relation, x: Wide, y: Wide) -> Value {
        let op = Op::FloatCompare { relation, format: self.format, flush: self.policy.flush_inputs };
        self.b.op(op, &self.words(&[x, y]))
    }

    /// Selects by the result of [`compare`](Self::compare).
    pub fn choose(self, condition: Value, x: Wide, y: Wide) -> Wide {
        match self.format {
            Float::F64 => self.b.select_wide(condition, x, y),
            Float::F16x2 => self.b.merge_bits(condition, x.lo, y.lo).into(),
            _ => self.b.select(condition, x.lo, y.lo).into(),
        }
    }

    pub fn is_nan(self, x: Wide) -> Value {
        self.compare(Relation::UNORDERED, x, x)
    }

    pub fn is_zero(self, x: Wide) -> Value {
        self.compare(Relation::EQ, x, 0.into())
    }

    pub fn is_infinite(self, x: Wide) -> Value {
        self.compare(Relation::EQ, self.abs(x), self.infinity())
    }

    /// Whether it is zero, infinite or NaN.
    pub fn is_extreme(self, x: Wide) -> Value {
        self.b.or(self.is_zero(x), self.compare(Relation::GE.or_unordered(), self.abs(x), self.infinity()))
    }

    /// The word with the sign and the exponent.
    pub fn top(self, x: Wide) -> Value {
        if self.format == Float::F64 { x.hi } else { x.lo }
    }

    fn with_top(self, x: Wide, top: Value) -> Wide {
        if self.format == Float::F64 { Wide { hi: top, ..x } } else { top.into() }
    }

    /// Where the exponent starts in the top word.
    fn exponent_shift(self) -> u32 {
        self.fraction_bits() % 32
    }

    fn sign_bit(self) -> u32 {
        match self.format {
            Float::F16 => 0x8000,
            Float::F16x2 => 0x8000_8000,
            _ => 1 << 31,
        }
    }

    pub fn abs(self, x: Wide) -> Wide {
        self.with_top(x, self.b.and(self.top(x), !self.sign_bit()))
    }

    pub fn neg(self, x: Wide) -> Wide {
        self.with_top(x, self.b.xor(self.top(x), self.sign_bit()))
    }

    /// `x` with the sign that the top word `sign` has.
    pub fn with_sign(self, x: Wide, sign: Value) -> Wide {
        self.with_top(x, self.b.merge_bits(self.sign_bit(), sign, self.top(x)))
    }

    /// The exponent's field.
    pub fn exponent(self, x: Wide) -> Value {
        self.b.shr(self.top(self.abs(x)), self.exponent_shift())
    }

    fn quiet_bit(self) -> u32 {
        1 << (self.exponent_shift() - 1)
    }

    pub fn quiet(self, x: Wide) -> Wide {
        self.with_top(x, self.b.or(self.top(x), self.quiet_bit()))
    }

    pub fn is_signalling(self, x: Wide) -> Value {
        self.b.and(self.is_nan(x), self.b.eq(self.b.and(self.top(x), self.quiet_bit()), 0))
    }

    /// The bits of `classes` are: signalling NaN, quiet NaN, then from negative infinity up to positive infinity.
    pub fn is_in_class(self, x: Wide, classes: Value) -> Value {
        let (b, f) = (self.b, self.exact());
        // `classes` is nearly always a constant, and then few of the selections are left.
        let has = |class| b.field(classes, class, 1, true);
        let negative = b.field(f.top(x), if f.format == Float::F16 { 15 } else { 31 }, 1, true);
        let of_rank = |rank: u32| b.select(negative, has(5 - rank), has(6 + rank));
        let limits = [0.into(), f.below_power(1 - f.bias()), f.largest()];
        let number = limits.into_iter().zip(1..).fold(of_rank(0), |lower, (limit, rank)| {
            b.select(f.compare(Relation::GT, f.abs(x), limit), of_rank(rank), lower)
        });
        let is_signalling = b.eq(b.and(f.top(x), f.quiet_bit()), 0);
        b.select(f.is_nan(x), b.select(is_signalling, has(0), has(1)), number)
    }

    /// A number's fraction in [0.5, 1) and its exponent. An extreme number is its own fraction, with exponent 0.
    pub fn split(self, x: Wide) -> (Wide, Value) {
        let b = self.b;
        let (boost, subnormal) = (self.fraction_bits() + 1, b.eq(self.exponent(x), 0));
        let normal = self.choose(subnormal, self.exact().mul(x, self.power(boost as i32)), x);
        let exponent = b.sub(b.sub(self.exponent(normal), self.bias() as u32 - 1), b.and(subnormal, boost));
        let fraction =
            self.with_top(normal, b.merge_bits(self.top(self.infinity()), self.top(self.power(-1)), self.top(normal)));
        let extreme = self.is_extreme(x);
        (self.choose(extreme, self.apply(FloatOp::Canonicalize, &[x]), fraction), b.select(extreme, 0, exponent))
    }
}
