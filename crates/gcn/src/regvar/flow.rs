//! A section's code as a graph of blocks.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::jumps::Targets;
use super::{Run, Variable};
use crate::{Form, Inst, Operand, Position, Slot, Target, Traits, VariableUse, decode, sreg};

/// Registers are numbered as in source operands, and those of variables follow.
pub(super) const FIRST_VARIABLE_UNIT: u32 = 512;

/// The registers of one operand.
#[derive(Clone, Debug)]
pub(super) struct Place {
    pub(super) slot: Slot,
    pub(super) units: Range<u32>,
    pub(super) variable: Option<u32>,
}

impl Place {
    pub(super) fn is_written(&self) -> bool {
        matches!(self.slot, Slot::Dst | Slot::Sdst)
    }

    pub(super) fn overlaps(&self, units: &Range<u32>) -> bool {
        self.units.start < units.end && units.start < self.units.end
    }
}

/// One instruction.
#[derive(Debug)]
pub(super) struct Node {
    pub(super) offset: usize,
    pub(super) inst: Inst,
    pub(super) target: Target,
    pub(super) places: Vec<Place>,
    pub(super) block: usize,
}

impl Node {
    pub(super) fn place(&self, slot: Slot) -> Option<&Place> {
        self.places.iter().find(|place| place.slot == slot)
    }

    pub(super) fn is_call(&self) -> bool {
        matches!(self.inst.row.name, "s_call_b64" | "s_swappc_b64")
    }

    pub(super) fn writes_exec(&self) -> bool {
        let exec = u32::from(sreg::EXEC)..u32::from(sreg::EXEC) + 2;
        self.inst.row.is(Traits::WRITES_EXEC)
            || self.places.iter().any(|place| place.is_written() && place.overlaps(&exec))
    }
}

/// Instructions that run one after another, under the same `exec`.
#[derive(Debug, Default)]
pub(super) struct Block {
    pub(super) nodes: Range<usize>,
    pub(super) successors: Vec<usize>,
    pub(super) predecessors: Vec<usize>,
}

#[derive(Debug)]
pub(super) struct Graph {
    /// In the order of their offsets.
    pub(super) nodes: Vec<Node>,
    pub(super) blocks: Vec<Block>,
    /// An instruction that goes where the graph cannot follow, so that anything may run after anything.
    pub(super) lost_at: Option<usize>,
}

/// By offset, the instructions that name variables.
type Named<'a> = BTreeMap<usize, (&'a Inst, &'a [VariableUse])>;

impl Graph {
    pub(super) fn new(code: &[u8], runs: &[Run], named: &Named, variables: &[Variable]) -> Self {
        let mut graph = Self { nodes: Vec::new(), blocks: Vec::new(), lost_at: None };
        for (index, run) in runs.iter().enumerate() {
            // What lies between runs is code too, if the run before it falls into it.
            let code = &code[..runs.get(index + 1).map_or(code.len(), |next| next.bytes.start.min(code.len()))];
            let mut offset = run.bytes.start;
            while offset < code.len()
                && (offset < run.bytes.end || graph.nodes.last().is_some_and(|node| node.inst.falls_through()))
            {
                let (inst, len, uses) = match (named.get(&offset), decode(&code[offset..], run.target)) {
                    (Some((inst, uses)), _) => (**inst, inst.encode(run.target.generation).as_bytes().len(), *uses),
                    (None, Ok((inst, len))) if offset < run.bytes.end || code[offset..][..4] != [0; 4] => {
                        (inst, len, &[][..])
                    }
                    _ => {
                        offset += 4;
                        continue;
                    }
                };
                // Only the bytes hold what fix-ups have filled in.
                let Inst { imm, literal, .. } = decode(&code[offset..], run.target).map_or(inst, |decoded| decoded.0);
                let (places, inst) = (places(&inst, uses, variables), Inst { imm, literal, ..inst });
                graph.nodes.push(Node { offset, inst, target: run.target, places, block: 0 });
                offset += len;
            }
        }
        graph.connect(code.len());
        graph
    }

    fn connect(&mut self, code_len: usize) {
        let (mut starts, mut edges) = (BTreeSet::from([0, self.nodes.len()]), Vec::new());
        let mut targets = Targets::new(&self.nodes, code_len);
        for (index, node) in self.nodes.iter().enumerate() {
            let Some(jumps) = targets.of(node) else {
                (self.lost_at, starts) = (Some(index), BTreeSet::from([0, self.nodes.len()]));
                edges.clear();
                break;
            };
            if !jumps.is_empty() || !node.inst.falls_through() || node.writes_exec() {
                starts.insert(index + 1);
            }
            starts.extend(&jumps);
            edges.extend(jumps.into_iter().map(|target| (index, target)));
        }
        for (block, (&start, &end)) in starts.iter().zip(starts.iter().skip(1)).enumerate() {
            self.nodes[start..end].iter_mut().for_each(|node| node.block = block);
            self.blocks.push(Block { nodes: start..end, ..Block::default() });
            // A call comes back by the jump that returns.
            let last = &self.nodes[end - 1];
            if end < self.nodes.len() && last.inst.falls_through() && !last.is_call() {
                edges.push((end - 1, end));
            }
        }
        for (from, to) in edges {
            let (from, to) = (self.nodes[from].block, self.nodes[to].block);
            self.blocks[from].successors.push(to);
            self.blocks[to].predecessors.push(from);
        }
    }

    /// Marks each block with the first block from which it is reached along `edges`.
    fn flood<'a, I: Iterator<Item = &'a usize>>(&'a self, edges: impl Fn(&'a Block) -> I) -> Vec<usize> {
        let mut marks = vec![usize::MAX; self.blocks.len()];
        for start in 0..self.blocks.len() {
            let mut work = vec![start];
            while let Some(block) = work.pop() {
                if marks[block] == usize::MAX {
                    marks[block] = start;
                    work.extend(edges(&self.blocks[block]));
                }
            }
        }
        marks
    }

    /// For each block, the first block of the kernel that it belongs to: of all code that control flow connects it with.
    pub(super) fn kernels(&self) -> Vec<usize> {
        self.flood(|block| block.successors.iter().chain(&block.predecessors))
    }

    /// For each block, the earliest block that it can reach, itself included.
    pub(super) fn earliest_reached(&self) -> Vec<usize> {
        self.flood(|block| block.predecessors.iter())
    }

    /// The blocks, each before its successors except round a loop; and for each, whether it is an entry.
    pub(super) fn order(&self) -> Vec<(usize, bool)> {
        let (mut order, mut seen) = (Vec::new(), vec![false; self.blocks.len()]);
        for entry in 0..self.blocks.len() {
            let mut path = Vec::from_iter((!std::mem::replace(&mut seen[entry], true)).then_some((entry, 0)));
            while let Some((block, next)) = path.pop() {
                match self.blocks[block].successors.get(next) {
                    None => order.push((block, block == entry)),
                    Some(&successor) => {
                        path.push((block, next + 1));
                        path.extend((!std::mem::replace(&mut seen[successor], true)).then_some((successor, 0)));
                    }
                }
            }
        }
        order.reverse();
        order
    }
}

fn places(inst: &Inst, uses: &[VariableUse], variables: &[Variable]) -> Vec<Place> {
    let place = |slot, position, operand: Operand| {
        let (regs, variable) = (operand.regs()?, uses.iter().find(|it| it.position == position).map(|it| it.variable));
        let first =
            variable.map_or(operand.code().into(), |it| variables[it as usize].first_unit + u32::from(regs.first));
        let end = first + u32::from(regs.count);
        Some(Place {
            slot,
            units: first..if variable.is_some() { end } else { end.min(FIRST_VARIABLE_UNIT) },
            variable,
        })
    };
    let (mut operands, mut further) = (inst.operands, 0);
    if let Some(regs) = operands[Slot::ADDRESS as usize].regs_mut().filter(|_| inst.form == Form::Scattered) {
        further = std::mem::replace(&mut regs.count, 1) - 1;
    }
    let address =
        |index| place(Slot::ADDRESS, Position::Address(index), Operand::vector(inst.addresses[usize::from(index)], 1));
    let slots =
        Slot::ALL.into_iter().zip(operands).filter_map(|(slot, operand)| place(slot, Position::Slot(slot), operand));
    slots.chain((0..further).filter_map(address)).collect()
}
