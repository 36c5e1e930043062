//! Packing variables into registers.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::flow::Graph;
use super::liveness::{Needs, points};
use super::{Bank, Variable};
use crate::Generation::{self, *};

/// Why the variables do not fit.
pub(super) struct Shortage {
    /// The instruction at which most registers are needed.
    pub(super) node: usize,
    pub(super) message: String,
    pub(super) notes: Vec<String>,
}

/// How many registers variables may take. The scalar count leaves room for `vcc`, `flat_scratch` and `xnack_mask`.
fn capacity(bank: Bank, generation: Generation) -> usize {
    match (bank, generation) {
        (Bank::Vector, _) => 256,
        (_, Gcn1_0) => 102,
        (_, Gcn1_1) => 100,
        (_, Gcn1_2) => 96,
        (_, Gcn1_4 | Gcn1_4_1) => 98,
        (_, Gcn1_5 | Gcn1_5_1) => 104,
    }
}

/// The stretches in which one register is taken, each by its start.
#[derive(Clone, Default)]
struct Timeline(BTreeMap<usize, usize>);

impl Timeline {
    fn is_free(&self, stretch: &Range<usize>) -> bool {
        self.0.range(..stretch.end).next_back().is_none_or(|(_, end)| *end <= stretch.start)
    }
}

/// The first register of each variable that is needed.
pub(super) fn assign(graph: &Graph, variables: &[Variable], needs: &[Needs]) -> Result<BTreeMap<u32, u8>, Shortage> {
    let mut bases = BTreeMap::new();
    for bank in [Bank::Scalar, Bank::Vector] {
        let packer = Packer { variables, bank, named: named_registers(graph, bank) };
        let mut needs: Vec<_> = needs.iter().filter(|it| packer.variable(it).bank == bank).collect();
        // By birth is best for single registers; tuples first keeps those from breaking up the room.
        needs.sort_by_cached_key(|it| it.stretches.iter().map(|stretch| stretch.1.start).min());
        let by_birth = packer.pack(&needs);
        needs.sort_by_key(|it| Reverse(packer.variable(it).size));
        let best = [by_birth, packer.pack(&needs)].into_iter().flatten().min_by_key(|packing| packing.0);
        bases.extend(best.ok_or_else(|| packer.shortage(graph, &needs))?.1);
    }
    Ok(bases)
}

/// A register that the source names is taken throughout the kernel that names it.
fn named_registers(graph: &Graph, bank: Bank) -> Vec<Timeline> {
    let mut timelines = vec![Timeline::default(); capacity(bank, graph.nodes[0].target.generation)];
    let (kernels, first_unit) = (graph.kernels(), if bank == Bank::Vector { 256 } else { 0 });
    let mut named = vec![BTreeSet::new(); kernels.len()];
    for node in &graph.nodes {
        let units = node.places.iter().filter(|place| place.variable.is_none()).flat_map(|place| place.units.clone());
        named[kernels[node.block]].extend(units.filter_map(|unit| unit.checked_sub(first_unit)));
    }
    let mut blocks = &graph.blocks[..];
    for same_kernel in kernels.chunk_by(|a, b| a == b) {
        let stretch = points(blocks[0].nodes.start..blocks[same_kernel.len() - 1].nodes.end);
        blocks = &blocks[same_kernel.len()..];
        for register in &named[same_kernel[0]] {
            if let Some(timeline) = timelines.get_mut(*register as usize) {
                timeline.0.insert(stretch.start, stretch.end);
            }
        }
    }
    timelines
}

struct Packer<'a> {
    variables: &'a [Variable],
    bank: Bank,
    named: Vec<Timeline>,
}

impl Packer<'_> {
    fn variable(&self, needs: &Needs) -> &Variable {
        &self.variables[needs.variable as usize]
    }

    /// Gives each variable in turn the lowest registers that are free. Returns how many were used, and each first register.
    fn pack(&self, needs: &[&Needs]) -> Option<(usize, Vec<(u32, u8)>)> {
        let (mut timelines, mut used, mut bases) = (self.named.clone(), 0, Vec::new());
        for needs in needs {
            let size = usize::from(self.variable(needs).size);
            let alignment = if self.bank == Bank::Scalar { size.next_power_of_two().min(4) } else { 1 };
            let fits = |base: &usize| {
                needs
                    .stretches
                    .iter()
                    .all(|(register, stretch)| timelines[base + usize::from(*register)].is_free(stretch))
            };
            let base = (0..=timelines.len().checked_sub(size)?).step_by(alignment).find(fits)?;
            for (register, stretch) in &needs.stretches {
                timelines[base + usize::from(*register)].0.insert(stretch.start, stretch.end);
            }
            used = used.max(base + size);
            bases.push((needs.variable, base as u8));
        }
        Some((used, bases))
    }

    /// The first point at which most registers are taken.
    fn worst_point(&self, needs: &[&Needs]) -> usize {
        let named = self.named.iter().flat_map(|timeline| timeline.0.iter().map(|(start, end)| *start..*end));
        let stretches = needs.iter().flat_map(|it| &it.stretches).map(|stretch| stretch.1.clone()).chain(named);
        let mut changes: Vec<(usize, isize)> =
            stretches.flat_map(|stretch| [(stretch.start, 1), (stretch.end, -1)]).collect();
        changes.sort_unstable();
        let totals = changes.into_iter().scan(0, |total, (point, change)| {
            *total += change;
            Some((Reverse(*total), point))
        });
        totals.min().map_or(0, |(_, point)| point)
    }

    fn shortage(&self, graph: &Graph, needs: &[&Needs]) -> Shortage {
        let point = self.worst_point(needs);
        let live_registers =
            |needs: &Needs| needs.stretches.iter().filter(|stretch| stretch.1.contains(&point)).count();
        let mut live: Vec<_> = needs.iter().filter(|it| live_registers(it) > 0).collect();
        live.sort_by_key(|it| it.variable);
        let wanted: usize = live.iter().map(|it| live_registers(it)).sum();
        let free = self.named.iter().filter(|timeline| timeline.is_free(&(point..point + 1))).count();

        let kind = if self.bank == Bank::Scalar { "scalar" } else { "vector" };
        let message =
            format!("out of {kind} registers: the variables need {wanted} here, and {free} are left for them");
        let mut notes = vec![format!("live here: {}", list(live.iter().map(|it| self.variable(it))))];
        if free < self.named.len() {
            notes.push(format!("the kernel names {} of the {} by number", self.named.len() - free, self.named.len()));
        }
        if wanted <= free {
            notes.push("a tuple needs adjacent registers, and a scalar one must be aligned".into());
        }
        if let Some(jump) = graph.lost_at.map(|node| &graph.nodes[node]) {
            let (name, offset) = (jump.inst.row.name, jump.offset);
            notes.push(format!(
                "no registers are shared, because the target of `{name}` at offset {offset:#x} is not known"
            ));
        }
        Shortage { node: point / 2, message, notes }
    }
}

/// Variables that a macro or a loop declares share a name, and are counted.
fn list<'a>(variables: impl Iterator<Item = &'a Variable>) -> String {
    let (mut order, mut counts) = (Vec::new(), BTreeMap::new());
    for Variable { name, size, .. } in variables {
        let count = counts.entry((name, size)).or_insert(0);
        order.extend((*count == 0).then_some((name, size)));
        *count += 1;
    }
    let describe = |key @ (name, size): (&String, &u8)| {
        let tuple = if *size > 1 { format!("[0:{}]", size - 1) } else { String::new() };
        let times = if counts[&key] > 1 { format!(" ({} of that name)", counts[&key]) } else { String::new() };
        format!("{name}{tuple}{times}")
    };
    order.into_iter().map(describe).collect::<Vec<_>>().join(", ")
}
