//! Keeps values that differ from lane to lane by a known [`Stride`] as a scalar base.

use lanesmith_ir::{Int, Op, Relation, Value};

use super::dag::{Dag, Pure};
use super::facts::Facts;
use super::simplify::{ADD, AND, BELOW, MUL, OR, SAR, SHL, SHR, SUB, XOR};
use crate::stride::Stride;

impl Dag {
    pub fn ramp(&mut self, base: Value, stride: Stride) -> Value {
        if stride == Stride::NONE {
            return base;
        }
        let aligned = !0 << stride.bits().trailing_zeros();
        let (least, span) = stride.extent().unwrap_or((0, !0));
        let lowest = Facts::sum(self.facts(base), Facts::constant(least as u32));
        self.intern(Pure::Ramp { base, stride }, Facts::sum(lowest, Facts::new(0, span, aligned)))
    }

    /// The value as a base and a stride, if it is a ramp or is uniform.
    pub fn as_ramp(&self, value: Value) -> Option<(Value, Stride)> {
        match self.pure(value) {
            Some(&Pure::Ramp { base, stride }) => Some((base, stride)),
            _ => self.is_uniform(value).then_some((value, Stride::NONE)),
        }
    }

    pub(super) fn ramp_rules(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        if self.is_uniform(a) && self.is_uniform(b) {
            return None;
        }
        let ((a_base, a_stride), (b_base, b_stride)) = (self.as_operand(op, a)?, self.as_operand(op, b)?);
        let stride = match (op, b.constant()) {
            (ADD, _) => a_stride.zip(b_stride, u32::wrapping_add),
            (SUB, _) => a_stride.zip(b_stride, u32::wrapping_sub),
            (MUL, Some(factor)) => a_stride.map(|weight| weight.wrapping_mul(factor)),
            (SHL, Some(count)) => a_stride.map(|weight| weight << count),
            (OR | XOR, _) if self.facts(a).ones & self.facts(b).ones == 0 => return Some(self.binary(ADD, a, b)),
            (AND, Some(mask)) if self.has_fields(a, mask) => a_stride.map(|weight| weight & mask),
            // An inverse stays as it is, since that is how a carry is recognised.
            (OR | XOR, Some(mask)) if mask != !0 && self.has_fields(a, mask) => {
                let (common, with_mask) = (self.binary(AND, a, mask), self.binary(ADD, a, mask));
                let excess = self.binary(SHL, common, u32::from(op == XOR));
                return Some(self.binary(SUB, with_mask, excess));
            }
            (SHR | SAR, Some(count @ ..32)) => match a_stride.map(|weight| weight >> count) {
                Stride::NONE if self.never_carries_into(a, count) => Stride::NONE,
                stride if op == SHR && self.never_carries_into(a, count) && self.never_carries_into(a, 32) => stride,
                _ => return self.guess_high_bits(a, count),
            },
            _ => return None,
        };
        let base = self.binary(op, a_base, b_base);
        Some(self.ramp(base, stride))
    }

    /// As `as_ramp`. In a sum, the inverse of a ramp is one too.
    fn as_operand(&mut self, op: Op, value: Value) -> Option<(Value, Stride)> {
        self.as_ramp(value).or_else(|| {
            let (base, stride) = self.as_ramp(self.inverse(value).filter(|_| matches!(op, ADD | SUB))?)?;
            Some((self.binary(XOR, base, !0), stride.map(u32::wrapping_neg)))
        })
    }

    /// Whether the sum of a ramp's base and weights carries nothing into this bit from those below.
    fn never_carries_into(&self, ramp: Value, bit: u32) -> bool {
        let Some((base, stride)) = self.as_ramp(ramp) else { return false };
        let (below, facts) = ((1 << bit) - 1, self.facts(base));
        let weights = stride.weights().map(|weight| u64::from(weight) & below).sum::<u64>();
        (u64::from(facts.ones) & below).min(facts.max.into()) + weights <= below
    }

    /// Whether each run of bits that `mask` keeps or drops is a ramp by itself.
    fn has_fields(&self, ramp: Value, mask: u32) -> bool {
        crate::frame::lanes_of((mask ^ mask << 1).into()).all(|bit| self.never_carries_into(ramp, bit))
    }

    fn inverse(&self, value: Value) -> Option<Value> {
        match (value, self.operands(value, XOR)) {
            (Value::Const(word), _) => Some(Value::Const(!word)),
            (_, Some(&[inverse, Value::TRUE])) => Some(inverse),
            _ => None,
        }
    }

    /// A ramp that cannot straddle a uniform bound compares with it as its base does.
    pub(super) fn comparison_rules(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let Op::Compare(relation, Int::U32 | Int::S32) = op else { return None };
        if self.is_uniform(b) && !self.is_uniform(a) {
            // This is the carry of `b + addend`.
            if let Some(addend) = self.inverse(a).filter(|_| op == BELOW) {
                let room = self.binary(XOR, b, !0);
                return Some(self.binary(op, room, addend));
            }
            let like = self.stays_on_one_side(a, relation, b).or_else(|| self.guess_side(a, b));
            return like.map(|word| self.binary(op, word, b));
        }
        let mirrored = Relation(relation.0 & 2 | relation.0 >> 2 & 1 | (relation.0 & 1) << 2);
        (self.is_uniform(a) && !self.is_uniform(b)).then_some(())?;
        let like = self.stays_on_one_side(b, mirrored, a).or_else(|| self.guess_side(b, a));
        like.map(|word| self.binary(op, a, word))
            .or_else(|| self.inverse(a).filter(|_| op == BELOW).and_then(|_| self.guess_carry(a, b)))
    }

    /// The ramp's base, if `ramp relation bound` is the same in all lanes.
    fn stays_on_one_side(&self, ramp: Value, relation: Relation, bound: Value) -> Option<Value> {
        let (base, stride) = self.as_ramp(ramp)?;
        let step = match relation {
            Relation::LT | Relation::GE => bound,
            Relation::LE | Relation::GT => self.inverse(bound)?,
            _ => return None,
        };
        let bit = self.facts(step).alignment().min(31);
        (stride.bits() >> bit == 0 && self.never_carries_into(ramp, bit)).then_some(base)
    }
}
