//! Instructions as the survey lifted them, so that a launch's threads need not read the text again.

use std::ops::Range;

use lanesmith_ir::{Builder, Flow, Inst, Instruction, Location};

use crate::register::Numbering;

#[derive(Default)]
pub struct Lifted {
    /// The steps of all the instructions, end to end.
    steps: Vec<Inst>,
    /// By section and line.
    lines: Vec<Vec<Option<Line>>>,
}

#[derive(Clone)]
struct Line {
    steps: Range<u32>,
    flow: Option<Box<Flow>>,
    next: u64,
}

impl Lifted {
    /// Makes room for about this many instructions. Room that is never touched costs nothing, unlike growing.
    pub fn reserve(&mut self, instructions: usize) {
        self.steps.reserve(8 * instructions);
    }

    /// The instruction must have [`Numbering::FULL`], and follow those of its section that are here.
    pub fn add(&mut self, section: usize, index: usize, Instruction { mut steps, flow, next }: Instruction) {
        let Ok(end) = u32::try_from(self.steps.len() + steps.len()) else { return };
        let flow = (flow != Flow::Next).then(|| Box::new(flow));
        let line = Line { steps: self.steps.len() as u32..end, flow, next: next.address };
        self.steps.append(&mut steps);
        self.lines.resize_with(self.lines.len().max(section + 1), Vec::new);
        self.lines[section].resize(index, None);
        self.lines[section].push(Some(line));
    }

    pub fn renumber(&mut self, numbering: Numbering) {
        let flows = self.lines.iter_mut().flatten().filter_map(|line| line.as_mut()?.flow.as_mut()?.register_mut());
        for reg in self.steps.iter_mut().filter_map(Inst::register_mut).chain(flows) {
            *reg = numbering.renumber(*reg);
        }
    }

    /// Builds the instruction again if it is here, and says where the next one is.
    pub fn repeat(&self, section: usize, index: usize, b: &Builder) -> Option<Location> {
        let Line { steps, flow, next } = self.lines.get(section)?.get(index)?.as_ref()?;
        b.repeat(&self.steps[steps.start as usize..steps.end as usize]);
        if let Some(flow) = flow {
            b.flow(Flow::clone(flow));
        }
        Some((*next).into())
    }
}
