//! Compiles the usual case of an operation, and leaves a wave with any rare lane to the interpreter.

use lanesmith_ir::{Float, FloatOp, Op, Policy, Relation, Round};
use lanesmith_lanes::ROW;

use super::Compiler;
use super::float::reading;
use super::micro::V;
use super::opcodes as host;
use super::packing::Width::Double;
use super::run::Run;
use crate::frame::Source;
use crate::trace::VectorStep;

impl Compiler {
    pub(super) fn usual_case(&mut self, step: &VectorStep) -> Option<()> {
        let mut run = Run::new(self.level, self.lanes);
        let is_rare = match (step.op, &step.inputs[..]) {
            (Op::Float(FloatOp::Rsqrt, Float::F64, policy @ Policy { round: Round::NearestEven, .. }), &[lo, hi]) => {
                let [low, high, is_rare] = self.try_rsqrt([lo, hi], policy)?;
                let words = [low, high].map(|row| run.source(Source::Row(row)));
                step.outputs.into_iter().zip(words).for_each(|(row, word)| run.store(row, word));
                is_rare
            }
            (op, &[ref inputs @ .., Source::Row(is_rare)]) => {
                run.operation(op.usual()?, inputs, &step.outputs, 0, true)?;
                is_rare
            }
            _ => return None,
        };
        let (done, index) = (self.asm.label(), self.step);
        let rare = self.detour(move |compiler| {
            compiler.call_step(index);
            compiler.rejoin(done);
        });
        self.jump_if_any_in_row(is_rare, rare);
        self.emit_run(&run.take(|_| true));
        self.bind_join(done);
        Some(())
    }

    /// Gives the spare rows with the words of the result, and with whether it is in doubt.
    fn try_rsqrt(&mut self, words: [Source; 2], policy: Policy) -> Option<[u32; 3]> {
        let mut run = Run::new(self.level, self.lanes);
        let words = words.map(|word| run.source(word));
        let parts = run.unpack(Float::F64, &words, reading(policy.flush_inputs))?;
        let [(first, first_doubt), (second, second_doubt)] = [parts[0], parts[1]].map(|part| run.double_rsqrt(part));
        let ([low, high], doubt) =
            (run.words_of_doubles(&[first, second]), run.op(host::OR, &[first_doubt, second_doubt]));
        let rows = [0, 1, 2].map(|which| self.plan.spare_row + which * self.lanes / ROW as u32);
        rows.into_iter().zip([low, high, doubt]).for_each(|(row, value)| run.store(row, value));
        self.emit_run(&run.take(|_| true));
        Some(rows)
    }
}

impl Run {
    /// The lane library's `nearest_rsqrt`, and whether that leaves the rounding open. Zero, which idle lanes often
    /// hold, does not.
    fn double_rsqrt(&mut self, x: V) -> (V, V) {
        const DOUBT: f64 = 1.0 / (1 << 30) as f64;
        let root = self.sized(Double, host::FLOAT_SQRT, &[x]);
        let (start, one) = (self.reciprocal(Double, root), self.number(Double, 1.0));
        let square = self.sized(Double, host::FLOAT_MUL, &[start, start]);
        let lost = self.fused(Double, host::FLOAT_FMS, start, start, square);
        let residue =
            [square, lost].into_iter().fold(one, |rest, term| self.fused(Double, host::FLOAT_FNMA, x, term, rest));
        let [short, long] = [1.0 - DOUBT, 1.0 + DOUBT].map(|share| {
            let factor = self.with_number(Double, host::FLOAT_MUL, start, 0.5 * share);
            self.fused(Double, host::FLOAT_FMA, factor, residue, start)
        });
        let kept = self.clamp(Double, x, 1e-200, 1e200);
        let doubts =
            [[short, long], [kept, x]].map(|[a, b]| self.float_compare(Double, Relation::NE.or_unordered(), a, b));
        let (is_zero, doubt) = (self.compare_with(Double, Relation::EQ, x, 0.0), self.op(host::OR, &doubts));
        (self.select(is_zero, start, short), self.op(host::AND_NOT, &[is_zero, doubt]))
    }
}
