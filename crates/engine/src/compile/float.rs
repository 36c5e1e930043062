//! Host instructions for float operations that round to nearest even. `None` leaves an operation to the lane library.
//!
//! The host's own NaNs are those of [`NanRule::Propagate`], and its mode is never changed.

use lanesmith_ir::{Float, FloatOp, Int, NanRule, Op, Policy, Relation, Round};
use smallvec::{SmallVec, smallvec};

use super::opcodes::{self as host, Opcode, RIGHT, SHIFT_32, double};
use super::run::{Form, Run, V};

/// The host's quiet predicate for each [`Relation`].
const PREDICATES: [u8; 16] =
    [0x0b, 0x11, 0x00, 0x12, 0x1e, 0x0c, 0x1d, 0x07, 0x03, 0x19, 0x08, 0x1a, 0x16, 0x04, 0x15, 0x0f];

impl Run {
    pub fn float(&mut self, op: Op, args: &[V], nan_matters: bool) -> Option<SmallVec<[V; 2]>> {
        let value = match op {
            Op::Float(op, Float::F32, policy) => self.single(op, policy, args, nan_matters)?,
            Op::Float(op, Float::F64, policy) if policy == Policy::default() => return self.double(op, args),
            Op::FloatCompare { relation, format: Float::F32, flush } => {
                let [a, b] = [args[0], args[1]].map(|arg| self.flush_if(flush, arg));
                self.float_compare(relation, a, b)
            }
            Op::IntToFloat { from: Int::S32, to: Float::F32, round: Round::NearestEven } => {
                self.op(host::INT_TO_FLOAT, args)
            }
            Op::IntToFloat { from: Int::U32, to: Float::F32, round } if round != Round::NearestAway => {
                self.unsigned_to_float(args[0], round)
            }
            Op::FloatToInt { from: Float::F32, to: to @ (Int::S32 | Int::U32), round, flush } => {
                let value = self.flush_if(flush, args[0]);
                let whole = if round == Round::TowardZero { value } else { self.round(round, value)? };
                if to == Int::S32 { self.truncate(whole) } else { self.truncate_unsigned(whole) }
            }
            _ => return None,
        };
        Some(smallvec![value])
    }

    fn single(&mut self, op: FloatOp, policy: Policy, args: &[V], nan_matters: bool) -> Option<V> {
        let args: SmallVec<[V; 3]> = args.iter().map(|&arg| self.flush_if(policy.flush_inputs, arg)).collect();
        let result = match op {
            FloatOp::RoundToIntegral => self.round(policy.round, args[0])?,
            FloatOp::Min | FloatOp::Max => self.extreme(op == FloatOp::Min, args[0], args[1]),
            FloatOp::Saturate => {
                let positive = self.with_constant(host::FLOAT_MAX, args[0], 0);
                self.with_constant(host::FLOAT_MIN, positive, 1f32.to_bits())
            }
            _ if policy.round != Round::NearestEven => return None,
            FloatOp::Canonicalize => self.with_constant(host::FLOAT_MUL, args[0], 1f32.to_bits()),
            FloatOp::Rcp => {
                let one = self.constant(1f32.to_bits());
                self.op(host::FLOAT_DIV, &[one, args[0]])
            }
            _ => self.arithmetic(op, |opcode| opcode, &args)?,
        };
        let result = self.flush_if(policy.flush_result, result);
        if policy.nan == NanRule::Propagate || !nan_matters {
            return Some(result);
        }
        let (is_nan, canonical) = (self.is_nan(result), self.constant(0x7fff_ffff));
        Some(self.select(is_nan, canonical, result))
    }

    fn arithmetic(&mut self, op: FloatOp, sized: impl Fn(Opcode) -> Opcode, args: &[V]) -> Option<V> {
        let opcode = match op {
            FloatOp::Add => host::FLOAT_ADD,
            FloatOp::Sub => host::FLOAT_SUB,
            FloatOp::Mul => host::FLOAT_MUL,
            FloatOp::Div => host::FLOAT_DIV,
            FloatOp::Sqrt => host::FLOAT_SQRT,
            FloatOp::Fma => {
                return Some(self.instruction(
                    sized(host::FLOAT_FMA),
                    Form::Replacing,
                    &[args[2], args[0], args[1]],
                    None,
                ));
            }
            _ => return None,
        };
        Some(self.op(sized(opcode), args))
    }

    /// A double's words lie in two rows. They are paired up for the host, and stay so along a chain of operations.
    fn double(&mut self, op: FloatOp, args: &[V]) -> Option<SmallVec<[V; 2]>> {
        let mut halves: [SmallVec<[V; 3]>; 2] = Default::default();
        for words in args.as_chunks::<2>().0 {
            let known = self.doubles.get(words).copied();
            let paired =
                known.unwrap_or_else(|| [host::UNPACK_LOW, host::UNPACK_HIGH].map(|unpack| self.op(unpack, words)));
            halves.iter_mut().zip(paired).for_each(|(half, value)| half.push(value));
        }
        let paired = [self.arithmetic(op, double, &halves[0])?, self.arithmetic(op, double, &halves[1])?];
        let words = [0x88, 0xdd].map(|picks| self.instruction(host::SHUFFLE_WORDS, Form::Plain, &paired, Some(picks)));
        self.doubles.insert(words, paired);
        Some(words.into())
    }

    fn flush_if(&mut self, flush: bool, value: V) -> V {
        let is_normal = |word: u32| word & 0x7f80_0000 != 0 || word << 1 == 0;
        if !flush || self.as_constant(value).is_some_and(is_normal) || self.flushed.contains(&value) {
            return value;
        }
        let (exponent, zero) = (self.with_constant(host::AND, value, 0x7f80_0000), self.constant(0));
        let is_tiny = self.equal(exponent, zero);
        let magnitude = self.with_constant(host::AND, is_tiny, 0x7fff_ffff);
        let flushed = self.op(host::AND_NOT, &[magnitude, value]);
        self.flushed.insert(flushed);
        flushed
    }

    fn float_compare(&mut self, relation: Relation, a: V, b: V) -> V {
        let form = if self.wide { Form::Comparison } else { Form::Plain };
        self.instruction(host::FLOAT_COMPARE, form, &[a, b], Some(PREDICATES[usize::from(relation.0 & 15)]))
    }

    fn is_nan(&mut self, value: V) -> V {
        self.float_compare(Relation::UNORDERED, value, value)
    }

    /// The host's minimum gives its second operand for a tie or a NaN. Taking it both ways round settles the sign of zero.
    fn extreme(&mut self, least: bool, a: V, b: V) -> V {
        let (a_is_nan, b_is_nan) = (self.is_nan(a), self.is_nan(b));
        let (x, y) = (self.select(a_is_nan, b, a), self.select(b_is_nan, a, b));
        let (pick, combine) = if least { (host::FLOAT_MIN, host::OR) } else { (host::FLOAT_MAX, host::AND) };
        let both_ways = [self.op(pick, &[x, y]), self.op(pick, &[y, x])];
        let (number, nan) = (self.op(combine, &both_ways), self.op(host::FLOAT_ADD, &[a, b]));
        let both_nan = self.op(host::AND, &[a_is_nan, b_is_nan]);
        self.select(both_nan, nan, number)
    }

    fn round(&mut self, round: Round, value: V) -> Option<V> {
        let direction =
            [Round::NearestEven, Round::Down, Round::Up, Round::TowardZero].iter().position(|&known| known == round)?;
        Some(self.instruction(host::FLOAT_ROUND, Form::Plain, &[value], Some(8 | direction as u8)))
    }

    /// Both halves convert exactly, so the multiply-add is the only rounding.
    fn unsigned_to_float(&mut self, value: V, round: Round) -> V {
        let halves = [self.with_constant(host::AND, value, 0xffff), self.shift(SHIFT_32, RIGHT, value, 16)];
        let [low, high] = halves.map(|half| self.op(host::INT_TO_FLOAT, &[half]));
        let scale = self.constant(65536f32.to_bits());
        let nearest = self.instruction(host::FLOAT_FMA, Form::Replacing, &[low, high, scale], None);
        if round == Round::NearestEven {
            return nearest;
        }
        // What the rounding left of the low half is exact too, and shows which way it went.
        let upper = self.op(host::FLOAT_MUL, &[high, scale]);
        let kept = self.op(host::FLOAT_SUB, &[nearest, upper]);
        let (wrong_way, step) = if round == Round::Up { (Relation::LT, host::SUB) } else { (Relation::GT, host::ADD) };
        let minus_one = self.float_compare(wrong_way, kept, low);
        self.op(step[2], &[nearest, minus_one])
    }

    /// Below 2^31 the host's signed conversion serves. Above, it gives the top bit, and the excess gives the rest.
    fn truncate_unsigned(&mut self, value: V) -> V {
        let (positive, half) =
            (self.with_constant(host::FLOAT_MAX, value, 0), self.constant(2_147_483_648f32.to_bits()));
        let excess = self.op(host::FLOAT_SUB, &[positive, half]);
        let excess = self.with_constant(host::FLOAT_MAX, excess, 0);
        let parts = [self.op(host::FLOAT_TO_INT_TRUNCATED, &[positive]), self.truncate(excess)];
        self.op(host::OR, &parts)
    }

    /// The host gives the least integer for a NaN and for overflow either way.
    fn truncate(&mut self, value: V) -> V {
        let (converted, limit) =
            (self.op(host::FLOAT_TO_INT_TRUNCATED, &[value]), self.constant(2_147_483_648f32.to_bits()));
        let (is_too_large, is_nan) = (self.float_compare(Relation::GE, value, limit), self.is_nan(value));
        let saturated = self.op(host::XOR, &[converted, is_too_large]);
        self.op(host::AND_NOT, &[is_nan, saturated])
    }
}
