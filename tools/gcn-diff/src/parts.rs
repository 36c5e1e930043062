//! Confirming a line that neither oracle confirms whole, as when it joins what only CLRX takes to what only LLVM takes.
//!
//! The line loses one part at a time, until only a core is left, which an oracle must confirm. Each part must flip the
//! same bits in the line as in a *witness*: a pair of plainer lines, without and with the part, that the oracles confirm.

use std::collections::HashMap;
use std::io;

use lanesmith_gcn::{Form, Modifier as M, Slot, Target, assemble_line};

use crate::oracles::{Code, Oracles};
use crate::sample::{Part, Sample};
use crate::verdict::{Answers, Verdict, ask, assemble};

/// How many other instructions of a layout are tried as witnesses.
const KIN: usize = 24;

/// A set of an instruction's bits.
type Bits = [u8; 20];

fn difference(a: &Code, b: &Code) -> Option<Bits> {
    let (a, b) = (a.as_ref()?, b.as_ref()?);
    Some(std::array::from_fn(|at| a.get(at).unwrap_or(&0) ^ b.get(at).unwrap_or(&0)))
}

fn remove(from: &mut Bits, bits: Option<Bits>) {
    from.iter_mut().zip(bits.unwrap_or_default()).for_each(|(byte, gone)| *byte &= !gone);
}

/// The loss of one part.
struct Step {
    part: Part,
    /// The line as it was before.
    from: Sample,
    flips: Option<Bits>,
}

struct Analysis {
    steps: Vec<Step>,
    core: Sample,
}

impl Analysis {
    fn new(sample: Sample, target: Target) -> Self {
        let (mut steps, mut core, mut text) = (Vec::new(), sample, sample.text(target));
        // Plainer lines must name the form that this one may only imply. The first step takes in any change from that.
        core.is_unmarked = false;
        if let Ok((parsed, _)) = assemble_line(&text, target) {
            core.inst.form = parsed.inst.form;
            // A drawn modifier that the text does not show would hide the `vop3` of those lines.
            if parsed.inst.form == Form::Vop3 {
                core.inst.modifiers = parsed.inst.modifiers;
            }
        }
        for part in Part::all() {
            let from = core;
            core = from.without(part, target);
            if let plainer = core.text(target)
                && plainer != text
            {
                steps.push(Step {
                    part,
                    from,
                    flips: difference(&assemble(&text, target), &assemble(&plainer, target)),
                });
                text = plainer;
            }
        }
        Self { steps, core }
    }
}

impl Step {
    /// The part on `core`: alone, beside the modifiers that call for operands, and beside the line's constants, which
    /// decide an unused field.
    fn witnesses(&self, core: Sample, target: Target) -> [[Sample; 2]; 4] {
        let modifiers = [M::OFFEN, M::IDXEN, M::ADDR64, M::GLC, M::R128].map(Part::Modifier);
        let constants = Slot::SOURCES.into_iter().filter(|slot| self.from.inst[*slot].regs().is_none());
        let constants: Vec<_> = constants.map(Part::Constant).chain([Part::Literal]).collect();
        [&[][..], &modifiers, &[Part::Modifier(M::A16)], &constants].map(|context| {
            let sample = context.iter().fold(core, |sample, part| sample.with(*part, &self.from, target));
            [sample.without(self.part, target), sample.with(self.part, &self.from, target)]
        })
    }
}

/// What the oracles have said of plainer lines.
struct Evidence<'a> {
    oracles: &'a Oracles,
    answers: HashMap<String, Answers>,
}

impl Evidence<'_> {
    fn gather(&mut self, samples: impl Iterator<Item = Sample>) -> io::Result<()> {
        let mut new: HashMap<_, _> = samples.map(|sample| (sample.text(self.oracles.target), sample)).collect();
        new.retain(|line, _| !self.answers.contains_key(line));
        let answers = ask(self.oracles, &new.into_values().collect::<Vec<_>>())?;
        self.answers.extend(answers.into_iter().map(|answers| (answers.line.clone(), answers)));
        Ok(())
    }

    fn on(&self, sample: &Sample) -> &Answers {
        &self.answers[&sample.text(self.oracles.target)]
    }

    fn bears_out(&self, step: &Step, core: Sample) -> bool {
        step.witnesses(core, self.oracles.target).iter().any(|[without, with]| {
            let (without, with) = (self.on(without), self.on(with));
            without.verdict.confirms() && with.verdict.confirms() && difference(&without.ours, &with.ours) == step.flips
        })
    }

    /// Whether each bit in which an oracle differs on the whole line is one that it gets wrong on a plainer line of the
    /// same instruction: clrxasm as llvm-mc shows, and llvm-mc by dropping a part in silence.
    fn explains(&self, whole: &Answers, Analysis { steps, core }: &Analysis) -> bool {
        let mut clrx = difference(&whole.ours, &whole.clrx).unwrap_or_default();
        let mut llvm = difference(&whole.ours, &whole.llvm).unwrap_or_default();
        let mut plainer = vec![self.on(core)];
        for step in steps {
            let [without, with] = step.witnesses(*core, self.oracles.target)[0].map(|sample| self.on(&sample));
            remove(&mut llvm, step.flips.filter(|_| with.llvm.is_some() && with.llvm == without.llvm));
            plainer.push(with);
        }
        for answers in plainer.iter().filter(|answers| answers.verdict == Verdict::ClrxasmAtFault) {
            remove(&mut clrx, difference(&answers.ours, &answers.clrx));
        }
        [clrx, llvm] == [Bits::default(); 2]
    }
}

/// The cores of some instructions of the same layout as `core`.
fn kin(core: Sample, cores: &[Sample]) -> impl Iterator<Item = Sample> {
    let layout = |sample: &Sample| (sample.inst.row.encoding, sample.inst.form);
    let all: Vec<_> = cores.iter().copied().filter(|other| layout(other) == layout(&core)).collect();
    let stride = all.len().div_ceil(KIN).max(1);
    all.into_iter().step_by(stride)
}

/// A verdict on each of `lines`, with the parts that it rests on. `rows` has a sample of each row and form.
pub fn judge(oracles: &Oracles, lines: &[(Sample, &Answers)], rows: &[Sample]) -> io::Result<Vec<(Verdict, String)>> {
    let target = oracles.target;
    let cores: Vec<_> = rows.iter().map(|row| Part::all().fold(*row, |it, part| it.without(part, target))).collect();
    let analyses: Vec<_> = lines.iter().map(|(sample, _)| Analysis::new(*sample, target)).collect();
    let steps = || analyses.iter().flat_map(|it| it.steps.iter().map(|step| (step, it.core)));
    let witnesses = |(step, core): (&Step, Sample)| step.witnesses(core, target).into_iter().flatten();

    let mut evidence = Evidence { oracles, answers: HashMap::new() };
    evidence.gather(steps().flat_map(witnesses).chain(analyses.iter().map(|it| it.core)))?;
    let open: Vec<_> = steps().filter(|(step, core)| !evidence.bears_out(step, *core)).collect();
    evidence
        .gather(open.iter().flat_map(|&(step, core)| kin(core, &cores).flat_map(move |it| witnesses((step, it)))))?;

    let verdict = |((_, whole), analysis): (&(Sample, &Answers), &Analysis)| {
        let Analysis { steps, core } = analysis;
        let open: Vec<_> = steps.iter().filter(|step| !evidence.bears_out(step, *core)).collect();
        let is_on_kin = |step: &&Step| kin(*core, &cores).any(|other| evidence.bears_out(step, other));
        let shown = |step: &&Step| format!("; {}", step.witnesses(*core, target)[0][1].text(target));
        match open.iter().find(|step| !is_on_kin(step)) {
            _ if !evidence.on(core).verdict.confirms() => (Verdict::Unconfirmed, format!("; {}", core.text(target))),
            Some(step) => (Verdict::Unconfirmed, shown(step)),
            None if !evidence.explains(whole, analysis) => (Verdict::Unconfirmed, String::new()),
            None if open.is_empty() => (Verdict::ConfirmedInParts, String::new()),
            None => (Verdict::ConfirmedOnKin, open.iter().map(shown).collect()),
        }
    };
    Ok(lines.iter().zip(&analyses).map(verdict).collect())
}
