//! Roundings that the host does not do: a result to nearest is put right by the sign of its error.

use lanesmith_ir::{Float, FloatOp, Relation, Round};

use super::micro::V;
use super::opcodes::{self as host, RIGHT_SIGNED, SHIFT_32};
use super::packing::Width::{self, Double, Single};
use super::run::Run;

const SIGN: u32 = 1 << 31;

impl Run {
    /// A sum, a product or a multiply-add of singles, in a direction. The error is found in doubles.
    pub fn directed(&mut self, op: FloatOp, round: Round, args: &[V]) -> Option<V> {
        let (factors, addend) = match (op, args) {
            (FloatOp::Add, &[a, b]) => ([a, self.number(Single, 1.0)], Some(b)),
            (FloatOp::Sub, &[a, b]) => ([b, self.number(Single, -1.0)], Some(a)),
            (FloatOp::Mul, &[a, b]) => ([a, b], None),
            (FloatOp::Fma, &[a, b, c]) => ([a, b], Some(c)),
            _ => return None,
        };
        let nearest = self.nearest(Single, op, args)?;
        let [a, b, rounded] = [factors[0], factors[1], nearest].map(|value| self.widen(value));
        let c = addend.map(|addend| self.widen(addend));
        let errors = [0, 1].map(|part| {
            let product = self.sized(Double, host::FLOAT_MUL, &[a[part], b[part]]);
            let Some(c) = c else { return self.sized(Double, host::FLOAT_SUB, &[product, rounded[part]]) };
            let (sum, lost) = self.two_sum(Double, product, c[part]);
            let error = self.sized(Double, host::FLOAT_SUB, &[sum, rounded[part]]);
            self.sized(Double, host::FLOAT_ADD, &[error, lost])
        });
        let [too_low, too_high] = [Relation::GT, Relation::LT].map(|relation| {
            let parts = errors.map(|error| self.compare_with(Double, relation, error, 0.0));
            let outcomes = self.pack_truth(Float::F64, &parts);
            self.gather_pairs(outcomes)
        });
        let result = self.redirect(round, nearest, too_low, too_high)?;
        let Some(addend) = addend.filter(|_| round == Round::Down) else { return Some(result) };
        // Downward, a sum that is exactly zero is negative unless both its terms are positive.
        let is_zero = self.compare_with(Single, Relation::EQ, nearest, 0.0);
        let (is_exact_zero, product_sign) = (self.op(host::AND_NOT, &[too_low, is_zero]), self.op(host::XOR, &factors));
        let signs = self.op(host::OR, &[product_sign, addend]);
        let sign = self.with_constant(host::AND, signs, SIGN);
        let sign = self.op(host::AND, &[sign, is_exact_zero]);
        Some(self.op(host::OR, &[result, sign]))
    }

    /// Knuth's: a sum, and exactly what rounding it lost.
    fn two_sum(&mut self, width: Width, a: V, b: V) -> (V, V) {
        let sum = self.sized(width, host::FLOAT_ADD, &[a, b]);
        let of_b = self.sized(width, host::FLOAT_SUB, &[sum, a]);
        let of_a = self.sized(width, host::FLOAT_SUB, &[sum, of_b]);
        let lost = [[a, of_a], [b, of_b]].map(|pair| self.sized(width, host::FLOAT_SUB, &pair));
        (sum, self.sized(width, host::FLOAT_ADD, &lost))
    }

    /// Moves a single that was rounded to nearest to its neighbour, where it went the wrong way.
    pub fn redirect(&mut self, round: Round, nearest: V, too_low: V, too_high: V) -> Option<V> {
        let negative = self.shift(SHIFT_32, RIGHT_SIGNED, nearest, 31);
        let upward = self.with_constant(host::OR, negative, 1);
        let (opcode, step) = match round {
            Round::Up => (host::ADD[2], self.op(host::AND, &[upward, too_low])),
            Round::Down => (host::SUB[2], self.op(host::AND, &[upward, too_high])),
            Round::TowardZero => (host::ADD[2], self.select(negative, too_low, too_high)),
            Round::NearestEven => return Some(nearest),
            Round::NearestAway => return None,
        };
        Some(self.op(opcode, &[nearest, step]))
    }
}
