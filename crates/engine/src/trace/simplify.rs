//! Builds values in their simplest form. Every rule holds in every lane, active or not.

use lanesmith_ir::{Args, BitOp, Int, IntOp, Op, Relation, Value, Wide};
use smallvec::{SmallVec, smallvec};

use super::dag::{Dag, Pure};
use super::facts::Facts;

pub const ADD: Op = Op::Int(IntOp::Add, Int::U32);
const SUB: Op = Op::Int(IntOp::Sub, Int::U32);
const MUL: Op = Op::Int(IntOp::Mul, Int::U32);
const SHL: Op = Op::Int(IntOp::Shl, Int::U32);
const SHR: Op = Op::Int(IntOp::Shr, Int::U32);
const SAR: Op = Op::Int(IntOp::Shr, Int::S32);
pub const AND: Op = Op::Bit(BitOp::And);
pub const OR: Op = Op::Bit(BitOp::Or);
pub const XOR: Op = Op::Bit(BitOp::Xor);
const SELECT: Op = Op::Bit(BitOp::Select);

impl Dag {
    /// An operation with any number of results.
    pub fn op_words(&mut self, op: Op, args: &[Value]) -> Args {
        if let Some(words) = args.iter().map(|arg| arg.constant()).collect::<Option<SmallVec<[u32; 8]>>>() {
            return op.eval(&words)[..op.outputs()].iter().map(|&word| word.into()).collect();
        }
        match (op, args) {
            (Op::Int(kind @ (IntOp::Shl | IntOp::Shr), int @ (Int::U64 | Int::S64)), &[lo, hi, count]) => {
                self.shift_wide(kind, int == Int::S64, Wide { lo, hi }, count)
            }
            _ if op.outputs() == 1 => smallvec![self.single(op, args)],
            _ => {
                let facts = Facts::VARYING.uniform_if(args.iter().all(|&arg| self.is_uniform(arg)));
                self.intern_words(Pure::Op(op, args.into()), facts, op.outputs())
            }
        }
    }

    pub fn binary(&mut self, op: Op, a: Value, b: impl Into<Value>) -> Value {
        self.op_words(op, &[a, b.into()])[0]
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.op_words(SELECT, &[condition, a, b])[0]
    }

    pub fn binary_wide(&mut self, op: Op, a: Wide, b: Wide) -> Wide {
        Wide { lo: self.binary(op, a.lo, b.lo), hi: self.binary(op, a.hi, b.hi) }
    }

    /// The top bit, as a truth value.
    pub fn truth(&mut self, value: Value) -> Value {
        self.binary(SAR, value, 31)
    }

    pub fn ramp(&mut self, base: Value, stride: u32) -> Value {
        if stride == 0 {
            return base;
        }
        let steps = Facts::product(Facts::up_to(self.lanes - 1), Facts::constant(stride));
        self.intern(Pure::Ramp { base, stride }, Facts::sum(self.facts(base), steps))
    }

    /// The value as `base + stride * lane`, if it is a ramp or is uniform.
    pub fn as_ramp(&self, value: Value) -> Option<(Value, u32)> {
        match self.pure(value) {
            Some(&Pure::Ramp { base, stride }) => Some((base, stride)),
            _ => self.is_uniform(value).then_some((value, 0)),
        }
    }

    /// The top bits of all lanes.
    pub fn ballot(&mut self, value: Value) -> Wide {
        let words = match self.pure(value) {
            _ if self.is_uniform(value) => smallvec![self.truth(value); 2],
            Some(Pure::LaneBit(mask)) => smallvec![mask.lo, mask.hi],
            Some(Pure::Op(XOR, args)) if args[1] == Value::TRUE => {
                let opposite = self.ballot(args[0]);
                smallvec![self.binary(XOR, opposite.lo, !0), self.binary(XOR, opposite.hi, !0)]
            }
            _ => self.intern_words(Pure::Ballot(value), Facts::UNIFORM, self.lanes as usize / 32),
        };
        Wide { lo: words[0], hi: if self.lanes > 32 { words[1] } else { Value::ZERO } }
    }

    pub fn lane_bit(&mut self, mask: Wide) -> Value {
        let hi = if self.lanes > 32 { mask.hi } else { mask.lo };
        if mask.lo == hi && self.facts(hi).boolean {
            return hi;
        }
        self.intern(Pure::LaneBit(Wide { lo: mask.lo, hi }), Facts::TRUTH)
    }

    pub fn shuffle(&mut self, value: Value, lane: Value) -> Value {
        if self.is_uniform(value) {
            return value;
        }
        let facts = self.facts(value).uniform_if(self.is_uniform(lane));
        self.intern(Pure::Shuffle { value, lane }, facts)
    }

    /// Word shifts give zero for the counts that are out of range here, so one formula serves all counts.
    fn shift_wide(&mut self, kind: IntOp, signed: bool, a: Wide, count: Value) -> Args {
        let (rest, excess) = (self.binary(SUB, 32.into(), count), self.binary(SUB, count, 32));
        let (along, back, (leaving, entering)) =
            if kind == IntOp::Shl { (SHL, SHR, (a.lo, a.hi)) } else { (SHR, SHL, (a.hi, a.lo)) };
        let fills = if signed && kind == IntOp::Shr { SAR } else { along };
        let (kept, crossing) = (self.binary(along, entering, count), self.binary(back, leaving, rest));
        let (near, far) = (self.binary(OR, kept, crossing), self.binary(fills, leaving, excess));
        let is_near = self.binary(Op::Compare(Relation::LT, Int::U32), count, 32);
        let (entered, left) = (self.select(is_near, near, far), self.binary(fills, leaving, count));
        if kind == IntOp::Shl { smallvec![left, entered] } else { smallvec![entered, left] }
    }

    fn single(&mut self, op: Op, args: &[Value]) -> Value {
        let mut args: Args = args.into();
        // This puts a constant last, and makes `a + b` and `b + a` one value.
        if args.len() == 2 && args[0] < args[1] && op.is_commutative() {
            args.swap(0, 1);
        }
        let op = self.without_needless_sign(op, &args);
        let simpler = match *args {
            [a, b] => self.binary_rules(op, a, b),
            [a, b, c] => self.ternary_rules(op, a, b, c),
            _ => None,
        };
        simpler.unwrap_or_else(|| {
            let facts: SmallVec<[Facts; 8]> = args.iter().map(|&arg| self.facts(arg)).collect();
            self.intern(Pure::Op(op, args), Facts::of(&op, &facts))
        })
    }

    fn without_needless_sign(&self, op: Op, args: &[Value]) -> Op {
        use IntOp::*;
        let Op::Int(kind, Int::S32) = op else { return op };
        let needless = match kind {
            Add | Sub | Mul | Shl => true,
            Shr => self.facts(args[0]).is_non_negative(),
            MulHigh | Min | Max | Div | Rem => args.iter().all(|&arg| self.facts(arg).is_non_negative()),
            AddSat | SubSat | Abs => false,
        };
        if needless { Op::Int(kind, Int::U32) } else { op }
    }

    fn binary_rules(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let same = match op {
            AND | OR if a == b => Some(a),
            XOR | SUB if a == b => Some(Value::ZERO),
            SHL | SHR | SAR if a == Value::ZERO => Some(a),
            SAR if self.facts(a).boolean => Some(a),
            _ => None,
        };
        same.or_else(|| self.constant_rules(op, a, b.constant()?))
            .or_else(|| self.ramp_rules(op, a, b))
            .or_else(|| self.comparison_rules(op, a, b))
    }

    /// Rules for `a op constant`.
    fn constant_rules(&mut self, op: Op, a: Value, constant: u32) -> Option<Value> {
        let (facts, log) = (self.facts(a), constant.trailing_zeros());
        Some(match (op, constant) {
            (ADD | OR | XOR | SHL | SHR | SAR, 0) | (MUL, 1) => a,
            (MUL | Op::Int(IntOp::MulHigh, Int::U32 | Int::S32), 0) | (SHL | SHR, 32..) => Value::ZERO,
            (AND, _) if facts.ones & !constant == 0 => a,
            (OR, _) if facts.ones & !constant == 0 => constant.into(),
            (SUB, _) => self.binary(ADD, a, constant.wrapping_neg()),
            (MUL, _) if constant.is_power_of_two() => self.binary(SHL, a, log),
            (Op::Int(IntOp::MulHigh, Int::U32), _) if constant.is_power_of_two() => self.binary(SHR, a, 32 - log),
            (Op::Int(IntOp::MulHigh, Int::S32), ..0x8000_0000) if constant.is_power_of_two() => {
                self.binary(SAR, a, 32 - log)
            }
            (Op::Int(IntOp::Div, Int::U32), _) if constant.is_power_of_two() => self.binary(SHR, a, log),
            (Op::Int(IntOp::Rem, Int::U32), _) if constant.is_power_of_two() => self.binary(AND, a, constant - 1),
            (Op::Compare(Relation::NE, Int::U32 | Int::S32), 0) => self.as_truth(a)?,
            (Op::Compare(Relation::EQ, Int::U32 | Int::S32), 0) => {
                self.as_truth(a).map(|truth| self.binary(XOR, truth, !0))?
            }
            (ADD | AND | OR | XOR, _) => {
                let &[inner, Value::Const(first)] = self.operands(a, op)? else { return None };
                self.binary(op, inner, op.eval(&[first, constant])[0])
            }
            _ => return None,
        })
    }

    /// The truth value that is true where `value` is not zero, if one is at hand.
    fn as_truth(&self, value: Value) -> Option<Value> {
        let flag = match self.operands(value, AND) {
            Some(&[flag, Value::Const(1..)]) => flag,
            _ => value,
        };
        self.facts(flag).boolean.then_some(flag)
    }

    /// For a ramp whose lanes differ only in some low bits, of which its base has none: how many those are.
    fn varying_bits(&self, value: Value) -> Option<u32> {
        let (base, stride) = self.as_ramp(value)?;
        let bits = u64::BITS - (u64::from(stride) * u64::from(self.lanes - 1)).leading_zeros();
        (bits < 32 && self.facts(base).alignment() >= bits).then_some(bits)
    }

    fn inverse(&self, value: Value) -> Option<Value> {
        match (value, self.operands(value, XOR)) {
            (Value::Const(word), _) => Some(Value::Const(!word)),
            (_, Some(&[inverse, Value::TRUE])) => Some(inverse),
            _ => None,
        }
    }

    /// A ramp that cannot straddle a uniform bound compares with it as its base does.
    fn comparison_rules(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let Op::Compare(relation, int @ (Int::U32 | Int::S32)) = op else { return None };
        if self.is_uniform(b) && !self.is_uniform(a) {
            // This is the carry of `b + addend`.
            if let Some(addend) = self.inverse(a).filter(|_| (relation, int) == (Relation::LT, Int::U32)) {
                let room = self.binary(XOR, b, !0);
                return Some(self.binary(op, room, addend));
            }
            return self.stays_on_one_side(a, relation, b).map(|base| self.binary(op, base, b));
        }
        let mirrored = Relation(relation.0 & 2 | relation.0 >> 2 & 1 | (relation.0 & 1) << 2);
        (self.is_uniform(a) && !self.is_uniform(b)).then_some(())?;
        self.stays_on_one_side(b, mirrored, a).map(|base| self.binary(op, a, base))
    }

    /// The ramp's base, if `ramp relation bound` is the same in all lanes.
    fn stays_on_one_side(&self, ramp: Value, relation: Relation, bound: Value) -> Option<Value> {
        let step = match relation {
            Relation::LT | Relation::GE => bound,
            Relation::LE | Relation::GT => self.inverse(bound)?,
            _ => return None,
        };
        (self.facts(step).alignment() >= self.varying_bits(ramp)?).then_some(self.as_ramp(ramp)?.0)
    }

    fn ramp_rules(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let ((a_base, a_stride), (b_base, b_stride)) = (self.as_ramp(a)?, self.as_ramp(b)?);
        if self.is_uniform(a) && self.is_uniform(b) {
            return None;
        }
        let (is_aligned, varying) = self.varying_bits(a).map_or((false, 32), |bits| (true, bits));
        let stride = match (op, b.constant()) {
            (ADD, _) => a_stride.wrapping_add(b_stride),
            (SUB, _) => a_stride.wrapping_sub(b_stride),
            (MUL, Some(factor)) => a_stride.wrapping_mul(factor),
            (SHL, Some(count)) => a_stride << count,
            (OR | XOR, _) if self.facts(a).ones & self.facts(b).ones == 0 => return Some(self.binary(ADD, a, b)),
            (SHR | SAR, Some(count)) if is_aligned && count >= varying => 0,
            (AND, Some(mask)) if is_aligned && mask.trailing_zeros() >= varying => 0,
            (AND, Some(mask)) if is_aligned && mask.trailing_ones() >= varying => a_stride,
            _ => return None,
        };
        let base = self.binary(op, a_base, b_base);
        Some(self.ramp(base, stride))
    }

    fn ternary_rules(&mut self, op: Op, a: Value, b: Value, c: Value) -> Option<Value> {
        match (op, c.constant()) {
            (SELECT, _) => self.select_rules(a, b, c),
            (Op::Bit(BitOp::FunnelRight), Some(count)) => self.funnel_rules(a, b, count % 32),
            (Op::Bit(BitOp::Permute), Some(0x0302_0100)) => Some(a),
            (Op::Bit(BitOp::Permute), Some(0x0706_0504)) => Some(b),
            _ => None,
        }
    }

    fn select_rules(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let facts = self.facts(condition);
        if a == b || facts.is_negative() || facts.is_non_negative() {
            return Some(if facts.is_negative() { a } else { b });
        }
        if let Some(&[opposite, Value::TRUE]) = self.operands(condition, XOR) {
            return Some(self.select(opposite, b, a));
        }
        let arm = |value: Value, which: usize| {
            self.operands(value, SELECT).filter(|args| args[0] == condition).map(|args| args[which])
        };
        match (arm(a, 1), arm(b, 2)) {
            (None, None) if facts.boolean && b == Value::FALSE => Some(self.binary(AND, condition, a)),
            (None, None) if facts.boolean && a == Value::TRUE => Some(self.binary(OR, condition, b)),
            (None, None) => None,
            (inner_a, inner_b) => Some(self.select(condition, inner_a.unwrap_or(a), inner_b.unwrap_or(b))),
        }
    }

    /// Spells the shift out where one half then vanishes or stays a ramp.
    fn funnel_rules(&mut self, lo: Value, hi: Value, count: u32) -> Option<Value> {
        let vanishes = self.facts(lo).max >> count == 0 || hi.constant().is_some() || lo.constant().is_some();
        (count == 0 || vanishes).then(|| {
            let (low, high) = (self.binary(SHR, lo, count), self.binary(SHL, hi, 32 - count));
            self.binary(OR, low, high)
        })
    }
}
