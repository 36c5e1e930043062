//! The stretches of code in which each register of a variable is needed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::access::{self, Access, Accesses, Kind};
use super::flow::Graph;
use super::masks::{Mask, Masks};
use super::{Bank, Variable, flight};

/// Instruction `n` reads at point `2n` and writes at point `2n + 1`.
pub(super) fn points(nodes: Range<usize>) -> Range<usize> {
    2 * nodes.start..2 * nodes.end
}

/// What one variable needs: registers, counted from its first, each at some points.
#[derive(Debug)]
pub(super) struct Needs {
    pub(super) variable: u32,
    pub(super) stretches: Vec<(u8, Range<usize>)>,
}

/// The needs of each variable that the code uses.
pub(super) fn needs(graph: &Graph, variables: &[Variable], accesses: &Accesses) -> Vec<Needs> {
    let (masks, earliest) = (Masks::trace(graph), graph.earliest_reached());
    let of_variable = |(number, variable): (u32, &Variable)| {
        let mut stretches = Vec::new();
        for (register, accesses) in access::of_variable(variable, accesses) {
            let life = Life::new(graph, &masks, &earliest, variable.bank, accesses);
            let needed =
                if graph.lost_at.is_some() { Vec::from_iter([points(0..graph.nodes.len())]) } else { life.stretches() };
            stretches.extend(needed.into_iter().map(|stretch| (register, stretch)));
        }
        (!stretches.is_empty()).then_some(Needs { variable: number, stretches })
    };
    (0..).zip(variables).filter_map(of_variable).collect()
}

/// One register of one variable.
struct Life<'a> {
    graph: &'a Graph,
    masks: &'a Masks,
    bank: Bank,
    accesses: &'a [Access],
    /// No write reaches a point before this one, so nothing there is worth keeping.
    birth: usize,
    reads_high_half: bool,
}

impl<'a> Life<'a> {
    fn new(graph: &'a Graph, masks: &'a Masks, earliest: &[usize], bank: Bank, accesses: &'a [Access]) -> Self {
        let first_reached = |&(node, _): &Access| {
            let after = graph.blocks[graph.nodes[node].block].successors.iter();
            after.map(|next| 2 * graph.blocks[earliest[*next]].nodes.start).fold(2 * node + 1, usize::min)
        };
        let birth = accesses.iter().filter(|access| access.1.is_write()).map(first_reached).min().unwrap_or(usize::MAX);
        let reads_high_half = accesses.iter().any(|access| matches!(access.1, Kind::Read | Kind::ReadAnyLane));
        Self { graph, masks, bank, accesses, birth, reads_high_half }
    }

    /// In order, and apart from each other.
    fn stretches(&self) -> Vec<Range<usize>> {
        let mut stretches = Vec::new();
        for (block, lanes) in self.live_out() {
            self.walk_back(block, lanes, |stretch| stretches.push(stretch.start.max(self.birth)..stretch.end));
        }
        for &(node, kind) in self.accesses {
            match kind {
                Kind::Hold(queue) => flight::hold(self.graph, node, queue, self.accesses, &mut stretches),
                _ if kind.is_write() => stretches.push(2 * node + 1..2 * node + 2),
                _ => stretches.push(2 * node..2 * node + 1),
            }
        }
        stretches.retain(|stretch| !stretch.is_empty());
        stretches.sort_unstable_by_key(|stretch| stretch.start);
        stretches.dedup_by(|later, earlier| {
            let touches = later.start <= earlier.end;
            if touches {
                earlier.end = earlier.end.max(later.end);
            }
            touches
        });
        stretches
    }

    /// For each block in which the register may be needed, the lanes that are needed at its end.
    fn live_out(&self) -> BTreeMap<usize, Option<Mask>> {
        let mut work: BTreeSet<_> = self.accesses.iter().map(|access| self.graph.nodes[access.0].block).collect();
        let mut live: BTreeMap<_, _> = work.iter().map(|block| (*block, None)).collect();
        while let Some(block) = work.pop_last() {
            let Some(lanes) = self.walk_back(block, live[&block], drop) else { continue };
            for &from in &self.graph.blocks[block].predecessors {
                if 2 * self.graph.blocks[from].nodes.end > self.birth {
                    let known = live.entry(from).or_insert(None);
                    let all = self.with(*known, self.masks.carry_back(lanes, block, from));
                    if std::mem::replace(known, all) != all {
                        work.insert(from);
                    }
                }
            }
        }
        live
    }

    fn with(&self, lanes: Option<Mask>, more: Mask) -> Option<Mask> {
        Some(lanes.map_or(more, |lanes| self.masks.tree.union(lanes, more)))
    }

    /// From the lanes needed at the end of `block`, finds those needed at its start, and reports where any are.
    fn walk_back(&self, block: usize, mut lanes: Option<Mask>, mut report: impl FnMut(Range<usize>)) -> Option<Mask> {
        let (nodes, exec) = (&self.graph.blocks[block].nodes, self.masks.exec(block));
        let [first, last] =
            [nodes.start, nodes.end].map(|node| self.accesses.partition_point(|access| access.0 < node));
        let mut end = 2 * nodes.end;
        for &(node, kind) in self.accesses[first..last].iter().rev() {
            let replaces = kind == Kind::Write || kind == Kind::WriteLow && !self.reads_high_half;
            match lanes {
                Some(needed) if replaces && (self.bank == Bank::Scalar || self.masks.tree.contains(exec, needed)) => {
                    report(2 * node + 1..end);
                    lanes = None;
                }
                _ if kind.is_read() => {
                    end = if lanes.is_some() { end } else { 2 * node + 1 };
                    lanes = self.with(lanes, if kind == Kind::ReadAnyLane { self.masks.widest } else { exec });
                }
                _ => {}
            }
        }
        lanes.inspect(|_| report(2 * nodes.start..end))
    }
}
