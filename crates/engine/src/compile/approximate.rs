//! Host instructions for the single-precision functions that hardware approximates.
//!
//! These take quicker ways than the lane library's, so only trying them shows that they give its bits. After any
//! change, run the ignored test `functions_match_the_lane_library_on_every_single`.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, TAU};

use lanesmith_ir::{FloatOp, Relation, Round};
use lanesmith_lanes::series::{ATANH, EXPONENTIAL, SINE};

use super::convert::TWO_52;
use super::micro::V;
use super::opcodes::{self as host, LEFT, RIGHT, SHIFT_64};
use super::packing::Width::{Double, Single};
use super::run::Run;

impl Run {
    pub fn approximate(&mut self, op: FloatOp, x: V) -> Option<V> {
        let result = match op {
            FloatOp::Rsqrt => self.rsqrt(x),
            FloatOp::Log2 => self.log2(x),
            FloatOp::Exp2 => return Some(self.exp2(x)),
            FloatOp::SinTurns | FloatOp::CosTurns => return self.turns(op == FloatOp::SinTurns, x),
            _ => return None,
        };
        Some(self.never_subnormal(result))
    }

    /// One step of Halley's method, from a start that is the same on every host.
    fn rsqrt(&mut self, x: V) -> V {
        let root = self.op(host::FLOAT_SQRT, &[x]);
        let start = self.reciprocal(Single, root);
        let product = self.op(host::FLOAT_MUL, &[x, start]);
        let lost = self.fused(Single, host::FLOAT_FMS, x, start, product);
        let [one, linear, square] = [1.0, 0.5, 0.375].map(|number| self.number(Single, number));
        let residue =
            [product, lost].into_iter().fold(one, |rest, term| self.fused(Single, host::FLOAT_FNMA, term, start, rest));
        let step = self.op(host::FLOAT_MUL, &[residue, start]);
        let share = self.fused(Single, host::FLOAT_FMA, residue, square, linear);
        let (refined, is_extreme) =
            (self.fused(Single, host::FLOAT_FMA, step, share, start), self.is_nan(Single, product));
        self.select(is_extreme, start, refined)
    }

    fn exp2(&mut self, x: V) -> V {
        // In this order, the host's limits let a NaN through.
        let clamped =
            [(host::FLOAT_MAX, -160.0), (host::FLOAT_MIN, 160.0)].into_iter().fold(x, |x, (limit, number)| {
                let number = self.number(Single, number);
                self.op(limit, &[number, x])
            });
        let powers = self.widen(clamped).map(|x| {
            let aligned = self.with_number(Double, host::FLOAT_ADD, x, 1.5 * TWO_52);
            let whole = self.with_number(Double, host::FLOAT_SUB, aligned, 1.5 * TWO_52);
            let part = self.sized(Double, host::FLOAT_SUB, &[x, whole]);
            let r = self.with_number(Double, host::FLOAT_MUL, part, LN_2);
            let rest = self.series(r, &EXPONENTIAL, r);
            let bits = [self.with_number(Double, host::FLOAT_ADD, rest, 1.0), self.shift(SHIFT_64, LEFT, aligned, 52)];
            self.op(host::ADD_64, &bits)
        });
        self.shorten(powers)
    }

    fn log2(&mut self, x: V) -> V {
        let least = FRAC_1_SQRT_2.to_bits();
        let logarithms = self.widen(x).map(|x| {
            // x = m * 2^exponent, with m within a factor of sqrt(2) of 1.
            let mut with_bits = |opcode, value, bits| {
                let bits = self.constant_64(bits);
                self.op(opcode, &[value, bits])
            };
            let offset = with_bits(host::ADD_64, x, 1f64.to_bits() - least);
            let fraction = with_bits(host::AND, offset, u64::MAX >> 12);
            let m = with_bits(host::ADD_64, fraction, least);
            let bits = [self.shift(SHIFT_64, RIGHT, offset, 52), self.number(Double, TWO_52)];
            let biased = self.op(host::OR, &bits);
            let exponent = self.with_number(Double, host::FLOAT_SUB, biased, TWO_52 + 1023.0);
            let ratio = [host::FLOAT_SUB, host::FLOAT_ADD].map(|opcode| self.with_number(Double, opcode, m, 1.0));
            let s = self.sized(Double, host::FLOAT_DIV, &ratio);
            let lead = self.with_number(Double, host::FLOAT_MUL, s, 2.0 * LOG2_E);
            let square = self.sized(Double, host::FLOAT_MUL, &[s, s]);
            let rest = self.series(lead, &ATANH, square);
            self.sized(Double, host::FLOAT_ADD, &[exponent, rest])
        });
        // The root of a negative number, an infinity or a NaN is its logarithm too.
        let (finite, root) = (self.shorten(logarithms), self.op(host::FLOAT_SQRT, &[x]));
        let (is_zero, of_zero) =
            (self.compare_with(Single, Relation::EQ, x, 0.0), self.number(Single, f64::NEG_INFINITY));
        let (number, is_finite) =
            (self.select(is_zero, of_zero, finite), self.compare_with(Single, Relation::LT, root, f64::INFINITY));
        self.select(is_finite, number, root)
    }

    fn turns(&mut self, is_sine: bool, x: V) -> Option<V> {
        let whole = self.round(Single, Round::NearestEven, x)?;
        let part = self.op(host::FLOAT_SUB, &[x, whole]);
        let size = self.magnitude(Single, part);
        let result = if is_sine {
            let half = self.number(Single, 0.5);
            let back = self.op(host::FLOAT_SUB, &[half, size]);
            let folded = self.op(host::FLOAT_MIN, &[size, back]);
            let (parts, is_zero) = (self.widen(folded), self.compare_with(Single, Relation::EQ, folded, 0.0));
            let signed = self.select(is_zero, x, part);
            let bits = [self.sine_in_quadrant(parts), self.with_constant(host::AND, signed, 1 << 31)];
            self.op(host::OR, &bits)
        } else {
            let quarter = self.number(Double, 0.25);
            let parts = self.widen(size).map(|size| self.sized(Double, host::FLOAT_SUB, &[quarter, size]));
            self.sine_in_quadrant(parts)
        };
        let is_nan = self.is_nan(Single, part);
        Some(self.select(is_nan, part, result))
    }

    fn sine_in_quadrant(&mut self, turns: [V; 2]) -> V {
        let terms: [f64; SINE.len()] = std::array::from_fn(|at| if at % 2 == 0 { SINE[at] } else { -SINE[at] });
        let sines = turns.map(|turns| {
            let x = self.with_number(Double, host::FLOAT_MUL, turns, TAU);
            let square = self.sized(Double, host::FLOAT_MUL, &[x, x]);
            self.series(x, &terms, square)
        });
        self.shorten(sines)
    }

    /// `lead` times a series whose first term is 1.
    fn series(&mut self, lead: V, terms: &[f64], x: V) -> V {
        // Estrin's scheme: joining neighbours keeps the chain of operations short.
        let (mut sums, mut power): (Vec<V>, V) =
            (terms[1..].iter().map(|&term| self.number(Double, term)).collect(), x);
        while sums.len() > 1 {
            let join = |pair: &[V]| {
                pair.get(1).map_or(pair[0], |&high| self.fused(Double, host::FLOAT_FMA, power, high, pair[0]))
            };
            sums = sums.chunks(2).map(join).collect();
            power = self.sized(Double, host::FLOAT_MUL, &[power, power]);
        }
        let second = self.sized(Double, host::FLOAT_MUL, &[lead, x]);
        self.fused(Double, host::FLOAT_FMA, second, sums[0], lead)
    }
}
