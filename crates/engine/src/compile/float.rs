//! Host instructions for float operations. `None` leaves an operation to the lane library.
//!
//! The host's own NaNs are those of [`NanRule::Propagate`], and its mode is never changed.

use lanesmith_ir::{Float, FloatOp, NanRule, Op, Policy, Relation, Round, Type};
use smallvec::{SmallVec, smallvec};

use super::micro::{Form, Micro, V};
use super::opcodes::{self as host, LEFT, Opcode, SHIFT_32};
use super::packing::{Parts, Width, direction};
use super::run::Run;

/// The host's quiet predicate for each [`Relation`].
const PREDICATES: [u8; 16] =
    [0x0b, 0x11, 0x00, 0x12, 0x1e, 0x0c, 0x1d, 0x07, 0x03, 0x19, 0x08, 0x1a, 0x16, 0x04, 0x15, 0x0f];

/// The policy for an operand whose NaNs are all alike.
pub fn reading(flush: bool) -> Policy {
    Policy { flush_inputs: flush, nan: NanRule::Canonical, ..Policy::default() }
}

fn opcode_for(op: FloatOp) -> Option<Opcode> {
    Some(match op {
        FloatOp::Add => host::FLOAT_ADD,
        FloatOp::Sub => host::FLOAT_SUB,
        FloatOp::Mul => host::FLOAT_MUL,
        FloatOp::Div => host::FLOAT_DIV,
        FloatOp::Sqrt => host::FLOAT_SQRT,
        FloatOp::Fma => host::FLOAT_FMA,
        _ => return None,
    })
}

/// AVX-512's form of an instruction that rounds this way.
pub fn directed(opcode: Opcode, round: Round) -> Option<Opcode> {
    Some(Opcode { rounding: Some(direction(round)?).filter(|_| round != Round::NearestEven), ..opcode })
}

impl Run {
    /// Unless `nan_matters`, a single-precision result may have any NaN.
    pub fn float(&mut self, op: Op, args: &[V], nan_matters: bool) -> Option<Parts> {
        let (format, parts, policy) = match op {
            Op::Float(op @ (FloatOp::Add | FloatOp::Fma), Float::F32, policy)
                if (policy.nan == NanRule::Canonical || !nan_matters)
                    && let Some(part) = self.with_signs(op, policy, args) =>
            {
                (Float::F32, smallvec![part], policy)
            }
            Op::Float(_, Float::Bf16 | Float::Bf16x2, _) => return None,
            Op::Float(op, format, policy) => (format, self.float_parts(op, format, policy, args)?, policy),
            Op::FloatToFloat { from, to, policy } => (to, self.float_to_float(from, to, policy, args)?, policy),
            Op::IntToFloat { from, to, round } => {
                (to, self.int_to_float(from, to, round, args)?, Policy { round, ..Policy::default() })
            }
            Op::FloatToInt { from, to, round, flush } => return self.float_to_int(from, to, round, flush, args),
            Op::FloatCompare { relation, format, flush } => {
                let (a, b) = args.split_at(args.len() / 2);
                let (a, b) = (self.unpack(format, a, reading(flush))?, self.unpack(format, b, reading(flush))?);
                let outcome = |(a, b)| self.float_compare(Width::of(format), relation, a, b);
                let outcomes: Parts = a.into_iter().zip(b).map(outcome).collect();
                return Some(smallvec![self.pack_truth(format, &outcomes)]);
            }
            _ => return None,
        };
        let nan = if format == Float::F32 && !nan_matters { NanRule::Propagate } else { policy.nan };
        self.pack(format, &parts, Policy { nan, ..policy })
    }

    /// A sum of singles with one negated operand, as a difference. A NaN may come out with the other sign.
    fn with_signs(&mut self, op: FloatOp, policy: Policy, args: &[V]) -> Option<V> {
        (policy.round == Round::NearestEven).then_some(())?;
        let (which, opposite) = args.iter().enumerate().find_map(|(which, &arg)| Some((which, self.opposite(arg)?)))?;
        let mut operands = [0; 3];
        for (at, &arg) in args.iter().enumerate() {
            let word = if at == which { opposite } else { arg };
            operands[at] = self.unpack(Float::F32, &[word], reading(policy.flush_inputs))?[0];
        }
        let [a, b, c] = operands;
        Some(match op {
            FloatOp::Fma => {
                self.fused(Width::Single, if which == 2 { host::FLOAT_FMS } else { host::FLOAT_FNMA }, a, b, c)
            }
            _ => self.op(host::FLOAT_SUB, &if which == 1 { [a, b] } else { [b, a] }),
        })
    }

    /// The single that this one is the negation of.
    fn opposite(&self, value: V) -> Option<V> {
        let Micro::Op { opcode: host::XOR, ref args, .. } = self.code[value as usize] else { return None };
        (self.as_constant(args[1]) == Some(1 << 31)).then(|| args[0])
    }

    fn float_parts(&mut self, op: FloatOp, format: Float, policy: Policy, args: &[V]) -> Option<Parts> {
        let words = Type::Float(format).words();
        if op == FloatOp::Scale {
            let parts = self.unpack(format, &args[..words], policy)?;
            return (policy.round == Round::NearestEven && format != Float::F16x2)
                .then(|| self.scale(Width::of(format), parts, args[words]));
        }
        let operands = args.chunks(words).map(|words| self.unpack(format, words, policy));
        let operands: SmallVec<[Parts; 3]> = operands.collect::<Option<_>>()?;
        let part = |part: usize| operands.iter().map(|operand| operand[part]).collect::<SmallVec<[V; 3]>>();
        (0..operands[0].len()).map(|at| self.float_part(op, format, policy, &part(at))).collect()
    }

    /// A half's result is a single that rounds to it. A single has more than twice the bits, so a sum, a product, a
    /// quotient or a root may be rounded to nearest twice.
    fn float_part(&mut self, op: FloatOp, format: Float, policy: Policy, args: &[V]) -> Option<V> {
        let (width, is_single) = (Width::of(format), format == Float::F32);
        Some(match op {
            FloatOp::RoundToIntegral => self.round(width, policy.round, args[0])?,
            FloatOp::Min | FloatOp::Max => self.extreme(width, op == FloatOp::Min, policy.nan, args[0], args[1]),
            FloatOp::MinOrNan | FloatOp::MaxOrNan => {
                let number = self.ordered_extreme(width, op == FloatOp::MinOrNan, args[0], args[1]);
                let has_nan = self.float_compare(width, Relation::UNORDERED, args[0], args[1]);
                let nan = self.sized(width, host::FLOAT_ADD, args);
                self.select(has_nan, nan, number)
            }
            FloatOp::Saturate => self.clamp(width, args[0], 0.0, 1.0),
            FloatOp::Canonicalize => self.with_number(width, host::FLOAT_MUL, args[0], 1.0),
            _ if policy.round != Round::NearestEven && self.wide => self.in_direction(width, op, policy.round, args)?,
            _ if policy.round != Round::NearestEven && is_single => self.directed(op, policy.round, args)?,
            _ if policy.round != Round::NearestEven => return None,
            FloatOp::Fma if width == Width::Single && !is_single => {
                self.instruction(host::FLOAT_FMA, Form::ForHalves, args, None)
            }
            FloatOp::Sqrt if is_single => {
                let root = self.op(host::FLOAT_SQRT, args);
                self.never_subnormal(root)
            }
            FloatOp::Rcp => self.reciprocal(width, args[0]),
            _ if is_single => self.nearest(width, op, args).or_else(|| self.approximate(op, args[0]))?,
            _ => self.nearest(width, op, args)?,
        })
    }

    /// An operation that is one of the host's.
    pub fn nearest(&mut self, width: Width, op: FloatOp, args: &[V]) -> Option<V> {
        Some(self.arithmetic(width, opcode_for(op)?, args))
    }

    /// The same in AVX-512, where an instruction can name its direction. To round twice in one is to round once.
    fn in_direction(&mut self, width: Width, op: FloatOp, round: Round, args: &[V]) -> Option<V> {
        Some(self.arithmetic(width, directed(opcode_for(op)?, round)?, args))
    }

    fn arithmetic(&mut self, width: Width, opcode: Opcode, args: &[V]) -> V {
        if let [a, b, c] = *args { self.fused(width, opcode, a, b, c) } else { self.sized(width, opcode, args) }
    }

    pub fn sized(&mut self, width: Width, opcode: Opcode, args: &[V]) -> V {
        self.op(width.sized(opcode), args)
    }

    pub fn with_number(&mut self, width: Width, opcode: Opcode, value: V, number: f64) -> V {
        let number = self.number(width, number);
        self.sized(width, opcode, &[value, number])
    }

    /// One of the host's ways to join `a * b` and `c`.
    pub fn fused(&mut self, width: Width, opcode: Opcode, a: V, b: V, c: V) -> V {
        self.instruction(width.sized(opcode), Form::Replacing, &[c, a, b], None)
    }

    pub fn reciprocal(&mut self, width: Width, value: V) -> V {
        let one = self.number(width, 1.0);
        self.sized(width, host::FLOAT_DIV, &[one, value])
    }

    /// A NaN gives `least`.
    pub fn clamp(&mut self, width: Width, value: V, least: f64, most: f64) -> V {
        let raised = self.with_number(width, host::FLOAT_MAX, value, least);
        self.with_number(width, host::FLOAT_MIN, raised, most)
    }

    pub fn float_compare(&mut self, width: Width, relation: Relation, a: V, b: V) -> V {
        let form = if self.wide { Form::Comparison } else { Form::Plain };
        let predicate = PREDICATES[usize::from(relation.0 & 15)];
        self.instruction(width.sized(host::FLOAT_COMPARE), form, &[a, b], Some(predicate))
    }

    pub fn compare_with(&mut self, width: Width, relation: Relation, value: V, number: f64) -> V {
        let number = self.number(width, number);
        self.float_compare(width, relation, value, number)
    }

    pub fn is_nan(&mut self, width: Width, value: V) -> V {
        self.float_compare(width, Relation::UNORDERED, value, value)
    }

    pub fn round(&mut self, width: Width, round: Round, value: V) -> Option<V> {
        Some(self.instruction(width.sized(host::FLOAT_ROUND), Form::Plain, &[value], Some(8 | direction(round)?)))
    }

    /// The host's minimum gives its second operand for a tie or a NaN.
    fn extreme(&mut self, width: Width, least: bool, nan: NanRule, a: V, b: V) -> V {
        let losing_zero = if least { 0 } else { 1 << 31 };
        let wins_ties = |word: u32| width == Width::Single && !f32::from_bits(word).is_nan() && word != losing_zero;
        if let Some(pair) = [[a, b], [b, a]].iter().find(|pair| self.as_constant(pair[1]).is_some_and(wins_ties)) {
            return self.op(if least { host::FLOAT_MIN } else { host::FLOAT_MAX }, pair);
        }
        let (a_is_nan, b_is_nan) = (self.is_nan(width, a), self.is_nan(width, b));
        let number = self.ordered_extreme(width, least, a, b);
        let unless_b_is_nan = self.select(a_is_nan, b, number);
        let quiet = if nan == NanRule::Propagate { self.with_number(width, host::FLOAT_MUL, a, 1.0) } else { a };
        self.select(b_is_nan, quiet, unless_b_is_nan)
    }

    /// Taking it both ways round settles the sign of zero.
    fn ordered_extreme(&mut self, width: Width, least: bool, a: V, b: V) -> V {
        let (pick, combine) = if least { (host::FLOAT_MIN, host::OR) } else { (host::FLOAT_MAX, host::AND) };
        let both_ways = [[a, b], [b, a]].map(|pair| self.sized(width, pick, &pair));
        self.op(combine, &both_ways)
    }

    /// Multiplies by three powers of two, the most extreme last. If a product before that rounds, the result is zero.
    fn scale(&mut self, width: Width, mut parts: Parts, exponent: V) -> Parts {
        let (bias, place) = if width == Width::Double { (1023, 20) } else { (127, 23) };
        let (least, mut rest) = (1u32.wrapping_sub(bias), exponent);
        let factors = [(); 3].map(|()| {
            let raised = self.with_constant(host::MAX_SIGNED[2], rest, least);
            let step = self.with_constant(host::MIN_SIGNED[2], raised, bias);
            rest = self.op(host::SUB[2], &[rest, step]);
            let biased = self.with_constant(host::ADD[2], step, bias);
            let (top, zero) = (self.shift(SHIFT_32, LEFT, biased, place), self.constant(0));
            if width == Width::Double { self.doubles_of_words(zero, top) } else { [top; 2] }
        });
        for factor in factors.into_iter().rev() {
            for (part, factor) in parts.iter_mut().zip(factor) {
                *part = self.sized(width, host::FLOAT_MUL, &[*part, factor]);
            }
        }
        parts
    }
}
