//! Register variables: giving each one registers that nothing else needs while it is live.
//!
//! Instructions are assembled at once, as if each variable started at register zero; no choice of encoding depends on a
//! register's number. When a section is complete, its code is read back as a graph (`flow`, `jumps`), `exec` is traced through it
//! (`masks`), each register of each variable gets the stretches in which it is needed (`access`, `liveness`, `flight`), and
//! variables are packed into the registers that the source does not name (`assign`).

mod access;
mod assign;
mod flight;
mod flow;
mod jumps;
mod liveness;
mod masks;

use std::collections::BTreeMap;
use std::ops::Range;

use crate::{Inst, Operand, Parsed, Position, Register, RegisterUse, Target, VariableUse};

/// A kind of register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bank {
    /// `s0` and up.
    Scalar,
    /// `v0` and up.
    Vector,
}

impl Bank {
    /// The most registers that one variable can have.
    pub fn longest(self) -> u8 {
        match self {
            Self::Scalar => 96,
            Self::Vector => 255,
        }
    }

    fn operand(self, first: u8, count: u8) -> Operand {
        match self {
            Self::Scalar => Operand::scalar(first, count),
            Self::Vector => Operand::vector(first, count),
        }
    }
}

#[derive(Debug)]
struct Variable {
    name: String,
    bank: Bank,
    size: u8,
    /// The number of its first register among those of all variables.
    first_unit: u32,
}

/// An instruction that names variables.
#[derive(Debug)]
struct Pending<Tag> {
    offset: usize,
    tag: Tag,
    inst: Inst,
    uses: Vec<VariableUse>,
}

/// Instructions with nothing between them.
#[derive(Debug)]
struct Run {
    bytes: Range<usize>,
    target: Target,
}

#[derive(Debug)]
struct Section<Tag> {
    runs: Vec<Run>,
    pending: Vec<Pending<Tag>>,
}

/// An error or a warning about the instruction that was recorded with `tag`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding<Tag> {
    /// The instruction.
    pub tag: Tag,
    /// The cause.
    pub message: String,
    /// Further facts.
    pub notes: Vec<String>,
}

/// The outcome for one section.
#[derive(Clone, Debug)]
pub struct Allocation<Tag> {
    /// Each variable that the section uses, in the order of declaration, with its registers as they are written.
    pub assignments: Vec<(String, String)>,
    /// For each instruction that names variables: its tag and the registers that they got.
    pub uses: Vec<(Tag, RegisterUse)>,
    /// Variables that are read but never written.
    pub warnings: Vec<Finding<Tag>>,
}

/// The variables of one assembly, and the code that uses them. A `Tag` is the caller's note of where an instruction stood.
#[derive(Debug)]
pub struct Allocator<Tag> {
    variables: Vec<Variable>,
    sections: Vec<Section<Tag>>,
}

impl<Tag> Default for Allocator<Tag> {
    fn default() -> Self {
        Self { variables: Vec::new(), sections: Vec::new() }
    }
}

impl<Tag: Clone> Allocator<Tag> {
    /// A new variable of 1 to [`Bank::longest`] registers.
    pub fn declare(&mut self, name: &str, bank: Bank, size: u8) -> Register {
        let first_unit =
            self.variables.last().map_or(flow::FIRST_VARIABLE_UNIT, |last| last.first_unit + u32::from(last.size));
        self.variables.push(Variable { name: name.to_owned(), bank, size, first_unit });
        Register { operand: bank.operand(0, size), variable: Some(self.variables.len() as u32 - 1) }
    }

    /// Notes an instruction. All must be noted, with or without variables, so that code can be told from data.
    #[inline]
    pub fn record(
        &mut self,
        section: usize,
        offset: usize,
        target: Target,
        parsed: &Parsed,
        tag: impl FnOnce() -> Tag,
    ) {
        if section >= self.sections.len() {
            self.sections.resize_with(section + 1, || Section { runs: Vec::new(), pending: Vec::new() });
        }
        let (Section { runs, pending }, end) = (&mut self.sections[section], offset + parsed.code.as_bytes().len());
        match runs.last_mut() {
            Some(run) if run.bytes.end == offset && run.target == target => run.bytes.end = end,
            _ => runs.push(Run { bytes: offset..end, target }),
        }
        if !parsed.variables.is_empty() {
            pending.push(Pending { offset, tag: tag(), inst: parsed.inst, uses: parsed.variables.clone() });
        }
    }

    /// Whether a section uses any variable.
    pub fn has_variables(&self, section: usize) -> bool {
        self.sections.get(section).is_some_and(|section| !section.pending.is_empty())
    }

    /// Chooses registers for a section that has variables, and writes them into its `code`, whose branches must be resolved.
    ///
    /// # Errors
    /// There are too few registers.
    pub fn allocate(&self, section: usize, code: &mut [u8]) -> Result<Allocation<Tag>, Finding<Tag>> {
        let Section { runs, pending } = &self.sections[section];
        let generation = runs[0].target.generation;
        let named = pending.iter().map(|it| (it.offset, (&it.inst, &it.uses[..]))).collect();
        let graph = flow::Graph::new(code, runs, &named, &self.variables);
        let accesses = access::collect(&graph, &self.variables);
        let needs = liveness::needs(&graph, &self.variables, &accesses);
        // A point may lie at an instruction without variables; the next with some is the place to look.
        let tag_at = |node: usize| {
            let index = pending.partition_point(|it| it.offset < graph.nodes[node].offset);
            pending[index.min(pending.len() - 1)].tag.clone()
        };
        let bases = assign::assign(&graph, &self.variables, &needs).map_err(|shortage| Finding {
            tag: tag_at(shortage.node),
            message: shortage.message,
            notes: shortage.notes,
        })?;

        let never_written = access::never_written(&self.variables, &accesses).map(|(variable, node)| Finding {
            tag: tag_at(node),
            message: format!("`{}` is read but never written", variable.name),
            notes: Vec::new(),
        });
        let describe = |(variable, base): (&u32, &u8)| {
            let Variable { name, bank, size, .. } = &self.variables[*variable as usize];
            let prefix = if *bank == Bank::Scalar { 's' } else { 'v' };
            (
                name.clone(),
                if *size == 1 { format!("{prefix}{base}") } else { format!("{prefix}[{base}:{}]", base + (size - 1)) },
            )
        };
        let uses = pending.iter().map(|it| {
            let mut used = RegisterUse::default();
            for VariableUse { variable, .. } in &it.uses {
                let Variable { bank, size, .. } = self.variables[*variable as usize];
                used.count(bank.operand(bases[variable], size), generation);
            }
            patch(it, &bases, runs[0].target, code);
            (it.tag.clone(), used)
        });
        Ok(Allocation {
            uses: uses.collect(),
            assignments: bases.iter().map(describe).collect(),
            warnings: never_written.collect(),
        })
    }
}

/// Changes just the bits that the registers change, and so keeps those that fix-ups have filled in.
fn patch<Tag>(pending: &Pending<Tag>, bases: &BTreeMap<u32, u8>, target: Target, code: &mut [u8]) {
    let mut inst = pending.inst;
    for VariableUse { variable, position } in &pending.uses {
        *register_at(&mut inst, *position) += bases[variable];
    }
    let (before, after) = (pending.inst.encode(target.generation), inst.encode(target.generation));
    for ((byte, before), after) in code.iter_mut().skip(pending.offset).zip(before.as_bytes()).zip(after.as_bytes()) {
        *byte ^= before ^ after;
    }
}

fn register_at(inst: &mut Inst, position: Position) -> &mut u8 {
    let slot = match position {
        Position::Address(index) => return &mut inst.addresses[usize::from(index)],
        Position::Slot(slot) => slot,
    };
    &mut inst[slot].regs_mut().expect("a variable stands for registers").first
}
