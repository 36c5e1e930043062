//! What is known about a value in every lane.
//!
//! The launch's sizes and addresses are constants, so ranges prove most bounds tests true and most carries false.

use lanesmith_ir::{BitOp, Int, IntOp, Op, Relation};

const SIGN: u32 = 1 << 31;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Facts {
    /// Unsigned bounds.
    pub min: u32,
    pub max: u32,
    /// The bits that may be set.
    pub ones: u32,
    /// Whether it is all ones or zero.
    pub boolean: bool,
    /// Whether it is the same in every lane, and so is kept as a scalar.
    pub uniform: bool,
}

impl Facts {
    pub const VARYING: Self = Self { min: 0, max: !0, ones: !0, boolean: false, uniform: false };
    pub const UNIFORM: Self = Self { uniform: true, ..Self::VARYING };
    pub const TRUTH: Self = Self { boolean: true, ..Self::VARYING };

    pub fn constant(word: u32) -> Self {
        Self { min: word, max: word, ones: word, boolean: word == 0 || word == !0, uniform: true }
    }

    /// A varying value from `min` to `max`, with no bits outside `ones`.
    pub fn new(min: u32, max: u32, ones: u32) -> Self {
        let ones = ones & (!0u32).checked_shr(max.leading_zeros()).unwrap_or(0);
        Self { min, max: max.min(ones), ones, ..Self::VARYING }
    }

    pub fn up_to(max: u32) -> Self {
        Self::new(0, max, !0)
    }

    #[must_use]
    pub fn uniform_if(self, uniform: bool) -> Self {
        Self { uniform, ..self }
    }

    pub fn is_non_negative(self) -> bool {
        self.max < SIGN
    }

    pub fn is_negative(self) -> bool {
        self.min >= SIGN
    }

    /// How many low bits are zero.
    pub fn alignment(self) -> u32 {
        self.ones.trailing_zeros()
    }

    /// The low word of a number from `min` to `max` with `alignment` low bits of zero.
    fn wrapped(min: u64, max: u64, alignment: u32) -> Self {
        let ones = (!0u32).checked_shl(alignment).unwrap_or(0);
        if min >> 32 == max >> 32 { Self::new(min as u32, max as u32, ones) } else { Self::new(0, !0, ones) }
    }

    pub fn sum(a: Self, b: Self) -> Self {
        let wide = |x: u32, y: u32| u64::from(x) + u64::from(y);
        let sum = Self::wrapped(wide(a.min, b.min), wide(a.max, b.max), a.alignment().min(b.alignment()));
        if a.ones & b.ones == 0 { Self::new(sum.min, sum.max, a.ones | b.ones) } else { sum }
    }

    fn difference(a: Self, b: Self) -> Self {
        let wide = |x: u32, y: u32| (1 << 32) + u64::from(x) - u64::from(y);
        Self::wrapped(wide(a.min, b.max), wide(a.max, b.min), a.alignment().min(b.alignment()))
    }

    pub fn product(a: Self, b: Self) -> Self {
        let wide = |x: u32, y: u32| u64::from(x) * u64::from(y);
        Self::wrapped(wide(a.min, b.min), wide(a.max, b.max), a.alignment() + b.alignment())
    }

    /// Facts that hold wherever either of these do. What has to give way gives way wholly, so that it does so only once.
    #[must_use]
    pub fn widened(self, other: Self) -> Self {
        let min = if other.min < self.min { 0 } else { self.min };
        let max = if other.max > self.max { !0 } else { self.max };
        let ones = match self.as_constant() {
            _ if other.ones & !self.ones == 0 => self.ones,
            // A counter's first step tells its alignment.
            None if other.alignment() < self.alignment() => !0,
            _ => !0 << self.alignment().min(other.alignment()),
        };
        Self { boolean: self.boolean && other.boolean, uniform: self.uniform, ..Self::new(min, max, ones) }
    }

    fn as_constant(self) -> Option<u32> {
        (self.min == self.max).then_some(self.min)
    }

    /// The facts of an operation's first result, if it has only one.
    pub fn of(op: &Op, args: &[Self]) -> Self {
        let facts = match (*op, args) {
            (Op::Bit(op), _) => Self::of_bits(op, args),
            (Op::Int(op, int @ (Int::U32 | Int::S32)), &[a, b]) => Self::of_words(op, int == Int::S32, a, b),
            (Op::Compare(relation, int @ (Int::U32 | Int::S32)), &[a, b]) => {
                Self::of_comparison(relation, int == Int::S32, a, b)
            }
            (Op::Compare(_, Int::U64 | Int::S64), _) => Self::TRUTH,
            (Op::FloatCompare { format, .. }, _) if !is_packed(format) => Self::TRUTH,
            _ => Self::VARYING,
        };
        facts.uniform_if(args.iter().all(|arg| arg.uniform))
    }

    fn of_bits(op: BitOp, args: &[Self]) -> Self {
        let (facts, boolean) = match (op, args) {
            (BitOp::And, &[a, b]) => (Self::new(0, a.max.min(b.max), a.ones & b.ones), a.boolean && b.boolean),
            (BitOp::Or, &[a, b]) => {
                (Self::new(a.min.max(b.min), a.max.saturating_add(b.max), a.ones | b.ones), a.boolean && b.boolean)
            }
            (BitOp::Xor, &[a, b]) if b.min == !0 => (Self::new(!a.max, !a.min, !0), a.boolean),
            (BitOp::Xor, &[a, b]) => (Self::new(0, !0, a.ones | b.ones), a.boolean && b.boolean),
            (BitOp::Select, &[_, a, b]) => {
                (Self::new(a.min.min(b.min), a.max.max(b.max), a.ones | b.ones), a.boolean && b.boolean)
            }
            (BitOp::Permute, &[low, high, selectors]) => {
                let picked = |selectors| Op::Bit(op).eval(&[low.ones, high.ones, selectors])[0];
                (Self::new(0, !0, selectors.as_constant().map_or(!0, picked)), false)
            }
            (BitOp::CountOnes | BitOp::LeadingZeros | BitOp::TrailingZeros, _) => (Self::up_to(32), false),
            _ => (Self::VARYING, false),
        };
        Self { boolean, ..facts }
    }

    fn of_words(op: IntOp, signed: bool, a: Self, b: Self) -> Self {
        let high = |x: u32, y: u32| ((u64::from(x) * u64::from(y)) >> 32) as u32;
        match (op, signed, b.as_constant()) {
            (IntOp::Add, ..) => Self::sum(a, b),
            (IntOp::Sub, ..) => Self::difference(a, b),
            (IntOp::Mul, ..) => Self::product(a, b),
            (IntOp::Shl, _, Some(count @ ..32)) => {
                let shifted = Self::product(a, Self::constant(1 << count));
                Self::new(shifted.min, shifted.max, a.ones << count)
            }
            (IntOp::Shr, true, Some(31..)) => Self::TRUTH,
            (IntOp::Shr, false, Some(count @ ..32)) => Self::new(a.min >> count, a.max >> count, a.ones >> count),
            (IntOp::Shr, false, _) => Self::up_to(a.max),
            (IntOp::MulHigh, false, _) => Self::new(high(a.min, b.min), high(a.max, b.max), !0),
            (IntOp::Min, false, _) => Self::new(a.min.min(b.min), a.max.min(b.max), a.ones | b.ones),
            (IntOp::Max, false, _) => Self::new(a.min.max(b.min), a.max.max(b.max), a.ones | b.ones),
            (IntOp::Div, false, _) if b.min > 0 => Self::new(a.min / b.max, a.max / b.min, !0),
            (IntOp::Rem, false, _) if b.min > 0 => Self::up_to(a.max.min(b.max - 1)),
            _ => Self::VARYING,
        }
    }

    fn of_comparison(relation: Relation, signed: bool, a: Self, b: Self) -> Self {
        let bounds = |x: Self| match signed {
            false => (i64::from(x.min), i64::from(x.max)),
            true if x.is_non_negative() || x.is_negative() => (i64::from(x.min as i32), i64::from(x.max as i32)),
            true => (i32::MIN.into(), i32::MAX.into()),
        };
        let ((a_min, a_max), (b_min, b_max)) = (bounds(a), bounds(b));
        let outcomes = [
            (Relation::LT, a_min < b_max),
            (Relation::EQ, a_min <= b_max && b_min <= a_max),
            (Relation::GT, a_max > b_min),
        ];
        let can_be =
            |truth: bool| outcomes.iter().any(|&(outcome, possible)| possible && relation.allows(outcome) == truth);
        match (can_be(true), can_be(false)) {
            (true, true) => Self::TRUTH,
            (true, false) => Self::constant(!0),
            (false, _) => Self::constant(0),
        }
    }
}

fn is_packed(format: lanesmith_ir::Float) -> bool {
    matches!(format, lanesmith_ir::Float::F16x2 | lanesmith_ir::Float::Bf16x2)
}
