//! Builds values in their simplest form. Every rule holds in every lane, active or not.

use lanesmith_ir::{Args, BitOp, Float, FloatOp, Int, IntOp, Op, Policy, Relation, Round, Value, Wide, args_from, few};
use lanesmith_lanes::{MAX_INPUTS, MAX_OUTPUTS};
use smallvec::smallvec;

use super::dag::{Dag, Pure};
use super::facts::Facts;

pub const ADD: Op = Op::Int(IntOp::Add, Int::U32);
pub const SUB: Op = Op::Int(IntOp::Sub, Int::U32);
pub const MUL: Op = Op::Int(IntOp::Mul, Int::U32);
pub const SHL: Op = Op::Int(IntOp::Shl, Int::U32);
pub const SHR: Op = Op::Int(IntOp::Shr, Int::U32);
pub const SAR: Op = Op::Int(IntOp::Shr, Int::S32);
pub const AND: Op = Op::Bit(BitOp::And);
pub const OR: Op = Op::Bit(BitOp::Or);
pub const XOR: Op = Op::Bit(BitOp::Xor);
pub const BELOW: Op = Op::Compare(Relation::LT, Int::U32);
const SELECT: Op = Op::Bit(BitOp::Select);

/// The results, if all the operands are constant.
fn evaluated(op: Op, args: &[Value]) -> Option<[u32; MAX_OUTPUTS]> {
    let mut words = [0; MAX_INPUTS];
    for (word, arg) in words.iter_mut().zip(args) {
        *word = arg.constant()?;
    }
    Some(op.eval(&words[..args.len()]))
}

impl Dag {
    /// An operation with any number of results.
    pub fn op_words(&mut self, op: Op, args: &[Value]) -> Args {
        if let Some(words) = evaluated(op, args) {
            return args_from(op.outputs() as u32, |which| words[which as usize].into());
        }
        match (op, args) {
            (Op::Special(..), [usual @ .., Value::FALSE]) if let Some(op) = op.usual() => self.op_words(op, usual),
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

    /// An operation with one result.
    pub fn word(&mut self, op: Op, args: &[Value]) -> Value {
        if matches!(op, Op::Special(..)) {
            return self.op_words(op, args)[0];
        }
        evaluated(op, args).map_or_else(|| self.single(op, args), |words| words[0].into())
    }

    pub fn binary(&mut self, op: Op, a: Value, b: impl Into<Value>) -> Value {
        self.word(op, &[a, b.into()])
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.word(SELECT, &[condition, a, b])
    }

    /// A value that is the same wherever the condition holds. Only this rule does not hold in every lane.
    pub fn assuming(&self, condition: Value, value: Value) -> Value {
        if condition == Value::TRUE {
            return value;
        }
        match self.operands(value, SELECT) {
            Some(&[own, chosen, _]) if own == condition => chosen,
            Some(&[own, _, chosen]) if self.operands(condition, XOR) == Some(&[own, Value::TRUE]) => chosen,
            _ => value,
        }
    }

    pub fn binary_wide(&mut self, op: Op, a: Wide, b: Wide) -> Wide {
        Wide { lo: self.binary(op, a.lo, b.lo), hi: self.binary(op, a.hi, b.hi) }
    }

    /// The top bit, as a truth value.
    pub fn truth(&mut self, value: Value) -> Value {
        self.binary(SAR, value, 31)
    }

    /// The same value, as a single comparison if it is the opposite of one.
    pub fn as_comparison(&mut self, value: Value) -> Value {
        let Some(&[opposite, Value::TRUE]) = self.operands(value, XOR) else { return value };
        let Some(Pure::Op(Op::Compare(relation, int @ (Int::U32 | Int::S32)), args)) = self.pure(opposite) else {
            return value;
        };
        self.binary(Op::Compare(Relation(relation.0 ^ Relation::ORDERED.0), *int), args[0], args[1])
    }

    pub fn shuffle(&mut self, value: Value, lane: Value) -> Value {
        if self.is_uniform(value) {
            return value;
        }
        let facts = self.facts(value).uniform_if(self.is_uniform(lane));
        self.intern(Pure::Shuffle { value, lane }, facts)
    }

    /// An operation that gives the same results for these operands, and that the host does sooner.
    pub fn narrowed(&self, op: Op, args: &[Value]) -> Op {
        let most = |which: usize| u64::from(self.facts(args[which]).max);
        match op {
            MUL if most(0) * most(1) <= u16::MAX.into() => Op::Int(IntOp::Mul, Int::U16x2),
            // A single holds such an integer exactly.
            Op::IntToFloat { from: Int::U32 | Int::S32, to: to @ Float::F32, .. } if most(0) <= 1 << 24 => {
                Op::IntToFloat { from: Int::S32, to, round: Round::NearestEven }
            }
            Op::IntToFloat { from: Int::U32, to, round } if most(0) < 1 << 31 => {
                Op::IntToFloat { from: Int::S32, to, round }
            }
            // Integer division starts so. The reciprocal of an integer is never subnormal, and never a NaN.
            Op::Float(FloatOp::Rcp, Float::F32, policy)
                if matches!(self.pure(args[0]), Some(Pure::Op(Op::IntToFloat { to: Float::F32, .. }, _))) =>
            {
                Op::Float(FloatOp::Rcp, Float::F32, Policy { round: policy.round, ..Policy::default() })
            }
            _ => op,
        }
    }

    /// Word shifts give zero for the counts that are out of range here, so one formula serves all counts.
    fn shift_wide(&mut self, kind: IntOp, signed: bool, a: Wide, count: Value) -> Args {
        let (rest, excess) = (self.binary(SUB, 32.into(), count), self.binary(SUB, count, 32));
        let (along, back, (leaving, entering)) =
            if kind == IntOp::Shl { (SHL, SHR, (a.lo, a.hi)) } else { (SHR, SHL, (a.hi, a.lo)) };
        let fills = if signed && kind == IntOp::Shr { SAR } else { along };
        let (kept, crossing) = (self.binary(along, entering, count), self.binary(back, leaving, rest));
        let (near, far) = (self.binary(OR, kept, crossing), self.binary(fills, leaving, excess));
        let is_near = self.binary(BELOW, count, 32);
        let (entered, left) = (self.select(is_near, near, far), self.binary(fills, leaving, count));
        if kind == IntOp::Shl { smallvec![left, entered] } else { smallvec![entered, left] }
    }

    fn single(&mut self, op: Op, args: &[Value]) -> Value {
        let mut args = few(args, |&arg| arg);
        // This puts a constant last, and makes `a + b` and `b + a` one value.
        if args.len() == 2 && args[0] < args[1] && op.is_commutative() {
            args.swap(0, 1);
        }
        let op = self.without_needless_sign(op, &args);
        let simpler = match *args {
            [a] => (op == Op::Int(IntOp::Abs, Int::S32) && self.facts(a).is_non_negative()).then_some(a),
            [a, b] => self.binary_rules(op, a, b),
            [a, b, c] => self.ternary_rules(op, a, b, c),
            _ => None,
        };
        simpler.unwrap_or_else(|| {
            let mut facts = [Facts::VARYING; MAX_INPUTS];
            facts.iter_mut().zip(&args).for_each(|(facts, &arg)| *facts = self.facts(arg));
            let facts = Facts::of(&op, &facts[..args.len()]);
            self.intern(Pure::Op(op, args), facts)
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
            AND | OR if self.operands(a, op).is_some_and(|inner| inner.contains(&b)) => Some(a),
            XOR | SUB if a == b => Some(Value::ZERO),
            SHL | SHR | SAR if a == Value::ZERO => Some(a),
            SAR if self.facts(a).boolean => Some(a),
            _ => None,
        };
        same.or_else(|| self.constant_rules(op, a, b.constant()?))
            .or_else(|| self.sign_rules(op, a, b))
            .or_else(|| self.carry_rules(op, a, b))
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
            (SAR, _) => self.already_extended(a, constant)?,
            (SHL | SHR, _) => {
                let &[inner, Value::Const(first @ ..32)] = self.operands(a, op)? else { return None };
                self.binary(op, inner, first + constant)
            }
            (ADD | AND | OR | XOR, _) => {
                let &[inner, Value::Const(first)] = self.operands(a, op)? else { return None };
                self.binary(op, inner, op.eval(&[first, constant])[0])
            }
            _ => return None,
        })
    }

    /// The word that `raised` is, shifted left by `count`, if that dropped only copies of its sign.
    fn already_extended(&self, raised: Value, count: u32) -> Option<Value> {
        let &[word, Value::Const(left)] = self.operands(raised, SHL)? else { return None };
        let &[_, Value::Const(copies)] = self.operands(word, SAR)? else { return None };
        (left == count && count <= copies).then_some(word)
    }

    /// The high word of a signed word that is extended and then shifted left takes only one shift.
    fn sign_rules(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let extended = |signs: Value, top: Value| {
            let (&[signs, Value::Const(left)], &[word, Value::Const(right)]) =
                (self.operands(signs, SHL)?, self.operands(top, SHR)?)
            else {
                return None;
            };
            (left + right == 32 && self.operands(signs, SAR)? == [word, 31.into()]).then_some((word, right))
        };
        (op == OR).then_some(())?;
        let (word, count) = extended(a, b).or_else(|| extended(b, a))?;
        Some(self.binary(SAR, word, count))
    }

    /// The two carries of a sum of three may come as "either" and "both", which add up to the same.
    fn carry_rules(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        (op == SUB).then_some(())?;
        let (both @ &[first, second], &[sum, either]) = (self.operands(b, AND)?, self.operands(a, SUB)?) else {
            return None;
        };
        (self.operands(either, OR)? == both).then_some(())?;
        let with_first = self.binary(SUB, sum, first);
        Some(self.binary(SUB, with_first, second))
    }

    /// The truth value that is true where `value` is not zero, if one is at hand.
    fn as_truth(&self, value: Value) -> Option<Value> {
        let flag = match self.operands(value, AND) {
            Some(&[flag, Value::Const(1..)]) => flag,
            _ => value,
        };
        self.facts(flag).boolean.then_some(flag)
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
        if self.is_reduction(condition, a, b) {
            return Some(self.binary(Op::Int(IntOp::Min, Int::U32), a, b));
        }
        let arm = |value: Value, which: usize| {
            self.operands(value, SELECT).filter(|args| args[0] == condition).map(|args| args[which])
        };
        match (arm(a, 1), arm(b, 2).filter(|_| !self.stored.contains(&b))) {
            (None, None) => facts.boolean.then(|| self.select_as_logic(condition, a, b))?,
            (inner_a, inner_b) => Some(self.select(condition, inner_a.unwrap_or(a), inner_b.unwrap_or(b))),
        }
    }

    /// Whether a select takes a modulus off a word that has reached it. Below the modulus the difference wraps, so the
    /// choice is always the lesser.
    fn is_reduction(&self, condition: Value, a: Value, b: Value) -> bool {
        let Some(Pure::Op(Op::Compare(relation, Int::U32), args)) = self.pure(condition) else { return false };
        let (word, modulus, kept, reduced) = match *relation {
            Relation::LT => (args[0], args[1], a, b),
            Relation::GT => (args[1], args[0], a, b),
            Relation::GE => (args[0], args[1], b, a),
            Relation::LE => (args[1], args[0], b, a),
            _ => return false,
        };
        let is_difference = match modulus.constant() {
            Some(modulus) => self.operands(reduced, ADD) == Some(&[word, modulus.wrapping_neg().into()]),
            None => self.operands(reduced, SUB) == Some(&[word, modulus]),
        };
        kept == word && is_difference
    }

    /// For a truth value as the condition, where an arm is all ones or zero whenever it is chosen.
    fn select_as_logic(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        match () {
            () if b == Value::FALSE || b == condition => Some(self.binary(AND, condition, a)),
            () if a == Value::TRUE || a == condition => Some(self.binary(OR, condition, b)),
            () => self.are_opposite(condition, b).then(|| self.binary(OR, a, b)),
        }
    }

    /// Whether one says that two words are equal, and the other that they differ.
    fn are_opposite(&self, a: Value, b: Value) -> bool {
        let equality = |value: Value| match self.pure(value)? {
            Pure::Op(Op::Compare(relation @ (Relation::EQ | Relation::NE), Int::U32 | Int::S32), args) => {
                Some((relation, args))
            }
            _ => None,
        };
        equality(a).zip(equality(b)).is_some_and(|(a, b)| a.0 != b.0 && a.1 == b.1)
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
