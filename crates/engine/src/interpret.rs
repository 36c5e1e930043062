//! Runs a plan with one dispatch for each step. Compiled code calls in here for the steps that it has no code for.

use std::sync::atomic::{Ordering, fence};

use lanesmith_lanes::{Kernel, MAX_INPUTS, Op, Operands, ROW};

use crate::fault::{FaultKind, Outcome, Trap};
use crate::frame::{Frame, Source, fixed, join};
use crate::memory::Memory;
use crate::stride::Stride;
use crate::trace::{Plan, Step, VectorStep};

/// Runs the plan, and gives the number of the exit that it takes.
pub fn interpret(plan: &Plan, frame: &mut Frame, memory: &mut Memory) -> Outcome<u32> {
    frame.reserve(plan.rows, plan.scalars);
    plan.level.dispatch(
        #[inline(always)]
        |_| {
            for step in &plan.steps {
                match step {
                    Step::Exit(exit) if frame.mask(&exit.lanes) != 0 => {
                        exit.owed.iter().try_for_each(|step| pay(plan, step, frame, memory))?;
                        return Ok(exit.number);
                    }
                    _ => run_step(plan, step, frame, memory)?,
                }
            }
            unreachable!("a plan's last exit is always taken")
        },
    )
}

/// This keeps a second copy of every step's code out of the loop.
#[inline(never)]
fn pay(plan: &Plan, step: &Step, frame: &mut Frame, memory: &mut Memory) -> Outcome {
    run_step(plan, step, frame, memory)
}

/// Runs any step but an exit.
#[inline(always)]
pub fn run_step(plan: &Plan, step: &Step, frame: &mut Frame, memory: &mut Memory) -> Outcome {
    match step {
        Step::Vector(step) => {
            let (kernel, operands) = &**step.call.get_or_init(|| call_for(plan, step, (frame.lanes / ROW) as u32));
            for (&input, &row) in step.inputs.iter().zip(&operands.inputs) {
                if !matches!(input, Source::Row(_)) {
                    frame.splat(row, frame.get(input, 0));
                }
            }
            kernel.run(operands, &mut frame.rows);
        }
        &Step::Fill { to, from: Source::Row(from), .. } => frame.copy(to, from),
        &Step::Fill { to, from, stride: Stride::NONE } => frame.splat(to, frame.get(from, 0)),
        &Step::Fill { to, from, ref stride } => frame.ramp(to, frame.get(from, 0), stride),
        &Step::Reached { to, address } => {
            frame.set_scalar(to, u32::from(frame.scalar_pair(fixed::HORIZON) <= address).wrapping_neg());
        }
        Step::LaneBit { to, mask } => frame.spread(*to, frame.mask(mask)),
        Step::Ballot { to, row } => {
            for (&slot, row) in to.iter().zip(*row..) {
                frame.set_scalar(slot, frame.ballot_row(row));
            }
        }
        Step::Scalar { op, inputs, outputs } => run_scalar(op, inputs, outputs, frame),
        &Step::SetScalar { to, from } => frame.set_scalar(to, frame.get(from, 0)),
        &Step::Shuffle { to, values, lanes } => frame.shuffle(to, values, lanes),
        &Step::PickLane { to, values, lane } => {
            frame.set_scalar(to, frame.vector(values)[frame.get(lane, 0) as usize % frame.lanes])
        }
        Step::Reduce { to, op, values, lanes } => frame.set_scalar(*to, frame.reduce(op, *values, frame.mask(lanes))),
        Step::Memory { site, lanes, .. } => {
            site.watch(frame, frame.mask(lanes));
            site.run(frame, memory, frame.mask(lanes))?;
        }
        Step::Fence => fence(Ordering::SeqCst),
        Step::Require { failing, message, origin } => match frame.mask(failing) {
            0 => {}
            lanes => return Err(Trap::new(FaultKind::Instruction, *message, *origin, lanes)),
        },
        Step::Exit(_) => {}
    }
    Ok(())
}

#[inline(always)]
fn run_scalar(op: &Op, inputs: &[Source], outputs: &[u32], frame: &mut Frame) {
    if let (&[a, b], &[to]) = (inputs, outputs) {
        return frame.set_scalar(to, op.combine(frame.get(a, 0), frame.get(b, 0)));
    }
    let words: [u32; MAX_INPUTS] = std::array::from_fn(|at| inputs.get(at).map_or(0, |&input| frame.get(input, 0)));
    outputs.iter().zip(op.eval(&words)).for_each(|(&slot, word)| frame.set_scalar(slot, word));
}

/// An input that is not a row gets a spare one, to be filled first.
fn call_for(plan: &Plan, step: &VectorStep, rows: u32) -> Box<(Kernel, Operands)> {
    let inputs = std::array::from_fn(|which| match step.inputs.get(which) {
        Some(&Source::Row(row)) => row,
        _ => plan.spare_row + which as u32 * rows,
    });
    Box::new((Kernel::new(step.op, plan.level), Operands { inputs, outputs: step.outputs, rows }))
}

impl Frame {
    #[inline(always)]
    pub fn mask(&self, [lo, hi]: &[Source; 2]) -> u64 {
        join(self.get(*lo, 0), self.get(*hi, 0))
    }
}
