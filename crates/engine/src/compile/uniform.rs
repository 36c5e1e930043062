//! Compiles work on uniform values that takes vector instructions, as float arithmetic does. A chain of such steps stays
//! in vector registers, and only what is read later is taken out.

use lanesmith_ir::Op;
use smallvec::SmallVec;

use super::Compiler;
use super::micro::{Micro, V};
use super::run::Run;
use crate::frame::Source;
use crate::trace::Step;

/// A chain has at most this many steps.
const LONGEST_CHAIN: usize = 32;

/// How many of the steps, from the first on, belong in one chain. Integer work does only on the way to more floats.
fn chain_length(steps: &[Step]) -> usize {
    let (mut length, mut results) = (1, SmallVec::<[Source; 8]>::new());
    for (at, step) in steps.iter().take(LONGEST_CHAIN).enumerate() {
        let Step::Scalar { op, inputs, outputs } = step else { break };
        if !matches!(op, Op::Bit(_) | Op::Int(..) | Op::Compare(..)) {
            length = at + 1;
        } else if at > 0 && !inputs.iter().any(|input| results.contains(input)) {
            break;
        }
        results.extend(outputs.iter().map(|&slot| Source::Scalar(slot)));
    }
    length
}

impl Compiler {
    /// Compiles the chain that starts at the present step, and moves on to its last.
    pub(super) fn uniform_chain(&mut self) -> Option<()> {
        let (plan, first) = (self.plan.clone(), self.step);
        let (mut run, mut results) = (Run::new(self.level, self.lanes), Vec::new());
        for step in &plan.steps[first..][..chain_length(&plan.steps[first..])] {
            if self.add_to_chain(step, &mut run, &mut results).is_none() {
                break;
            }
            self.step += 1;
        }
        (self.step > first).then_some(())?;
        for (slot, value) in results {
            self.copies.forget(slot);
            run.code
                .extend(self.live.before(self.step, Source::Scalar(slot)).then_some(Micro::Extract { slot, value }));
        }
        self.finish_first_chunk(run);
        self.step -= 1;
        Some(())
    }

    /// `results` has the latest value of each slot that the chain has written.
    fn add_to_chain(&mut self, step: &Step, run: &mut Run, results: &mut Vec<(u32, V)>) -> Option<()> {
        let Step::Scalar { op, inputs, outputs } = step else { return None };
        let own = |input: Source| results.iter().find(|&&(slot, _)| Source::Scalar(slot) == input);
        let args: SmallVec<[V; 3]> =
            inputs.iter().map(|&input| own(input).map_or_else(|| run.source(input), |&(_, value)| value)).collect();
        let values = run.compute(*op, &args, 0, true)?;
        self.store_operands(inputs);
        results.retain(|(slot, _)| !outputs.contains(slot));
        results.extend(outputs.iter().copied().zip(values));
        Some(())
    }
}
