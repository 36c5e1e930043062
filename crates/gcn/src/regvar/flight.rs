//! Registers that stay in use after their instruction: those that a load has yet to fill, or a store has yet to read.

use std::collections::BTreeMap;
use std::ops::Range;

use super::access::{Access, Kind};
use super::flow::{Graph, Node, Place};
use super::liveness::points;
use crate::{Counters, Encoding, Generation, Modifier, Slot, Type};

/// How an operation is waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Queue {
    /// By `vmcnt`, in order.
    Memory,
    /// By `vmcnt(0)`.
    MemoryUnordered,
    /// By `lgkmcnt`, in order.
    Local,
    /// By `lgkmcnt(0)`.
    LocalUnordered,
    /// By `expcnt(0)`, for data that is read late.
    Export,
    /// By one more instruction: a wide store is still reading its data then.
    Next,
}

impl Queue {
    /// The in-order queue that an instruction joins, if any.
    fn joined_by(node: &Node) -> Option<Self> {
        let inst = &node.inst;
        // From GCN 1.5 stores have their own counter, and images may overtake.
        let before_navi = node.target.generation < Generation::Gcn1_5;
        match inst.row.encoding {
            Encoding::Ds => (!inst.has(Modifier::GDS) && inst.row.name != "ds_nop").then_some(Self::Local),
            Encoding::Mimg => before_navi.then_some(Self::Memory),
            Encoding::Mubuf | Encoding::Mtbuf | Encoding::Scratch | Encoding::Global => {
                (!inst[Slot::Dst].is_none() || before_navi && !inst[Slot::DATA].is_none()).then_some(Self::Memory)
            }
            _ => None,
        }
    }

    /// How many operations `node` leaves outstanding, if it waits for this queue.
    fn left_by(self, node: &Node) -> Option<u8> {
        let (name, imm) = match self {
            Self::Next => return Some(0),
            _ => (node.inst.row.name.strip_prefix("s_waitcnt")?, node.inst.imm),
        };
        let all = Counters::from_imm(imm, node.target.generation);
        let (alone, together) = match self {
            Self::Memory | Self::MemoryUnordered => ("_vmcnt", all.vm),
            Self::Local | Self::LocalUnordered => ("_lgkmcnt", all.lgkm),
            _ => ("_expcnt", all.exp),
        };
        match name {
            "" => Some(together),
            _ if name == alone && node.inst[Slot::Src0].code() == crate::sreg::NULL.into() => u8::try_from(imm).ok(),
            _ => None,
        }
    }
}

/// The queues that must be waited for before `place` is free.
pub(super) fn queues(node: &Node, place: &Place) -> Vec<Queue> {
    use Encoding::*;
    let (inst, encoding) = (&node.inst, node.inst.row.encoding);
    let is_vector_memory = matches!(encoding, Mubuf | Mtbuf | Mimg | Flat | Scratch | Global);
    let is_data = place.slot == Slot::DATA && inst.row.ty(Slot::DATA) != Type::Void;
    match (encoding, place.is_written()) {
        (Flat, true) => vec![Queue::MemoryUnordered, Queue::LocalUnordered],
        (Smem | Ds, true) => vec![Queue::joined_by(node).unwrap_or(Queue::LocalUnordered)],
        (_, true) if is_vector_memory => vec![Queue::joined_by(node).unwrap_or(Queue::MemoryUnordered)],
        (Exp, _) => vec![Queue::Export],
        (Ds, _) if inst.has(Modifier::GDS) => vec![Queue::Export],
        (Smem, _) if is_data => vec![Queue::LocalUnordered],
        _ if is_vector_memory && is_data && node.target.generation == Generation::Gcn1_0 => vec![Queue::Export],
        _ if is_vector_memory && is_data && place.units.len() > 2 => vec![Queue::Next],
        _ => Vec::new(),
    }
}

/// Adds the points from instruction `start` to where its operation in `queue` is sure to be over.
///
/// A load is also over once its result is read: the program is wrong otherwise, whatever the registers.
pub(super) fn hold(graph: &Graph, start: usize, queue: Queue, accesses: &[Access], out: &mut Vec<Range<usize>>) {
    let at =
        |node: usize| accesses[accesses.partition_point(|it| it.0 < node)..].iter().take_while(move |it| it.0 == node);
    let is_load = at(start).any(|access| access.1.is_write()) && queue < Queue::Export;
    // For each block, the fewest later operations in the queue with which it has been entered.
    let mut entered = BTreeMap::new();
    out.push(points(start..start + 1));
    let mut work = vec![(graph.nodes[start].block, start + 1, 0_u8)];
    while let Some((block, first, mut later)) = work.pop() {
        let block = &graph.blocks[block];
        let over = (first..block.nodes.end).find(|&index| {
            let node = &graph.nodes[index];
            later = later.saturating_add((Queue::joined_by(node) == Some(queue)).into());
            queue.left_by(node).is_some_and(|left| left <= later)
                || at(index).any(|access| access.1 == Kind::Hold(queue) || is_load && access.1.is_read())
        });
        match over {
            Some(last) if queue == Queue::Next => out.push(points(first..last + 1)),
            Some(last) => out.push(points(first..last)),
            None => {
                out.push(points(first..block.nodes.end));
                for &next in &block.successors {
                    if entered.get(&next).is_none_or(|fewest| later < *fewest) {
                        entered.insert(next, later);
                        work.push((next, graph.blocks[next].nodes.start, later));
                    }
                }
            }
        }
    }
}
