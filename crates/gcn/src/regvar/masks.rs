//! What is known of `exec` in each block.
//!
//! A vector write replaces a value only in the lanes that are on. It ends the value's life only if no lane that was off
//! reads it later, so masks have to be compared without knowing them. Each mask that `exec` takes is a node of a tree, under
//! a mask that is known to contain it, and copies in scalar registers are traced so that restoring `exec` is recognised.

use std::ops::Range;

use super::flow::{Graph, Node};
use crate::{Encoding, Operand, Slot, Traits, Type, sreg};

/// A node of the tree. One that is made in a loop stands for the mask that was made last.
pub(super) type Mask = usize;

const ALL_LANES: Mask = 0;
/// The lanes that a wave starts with.
const LAUNCHED: Mask = 1;

/// How many scalar copies are traced at once. Forgetting one only costs registers.
const MOST_COPIES: usize = 32;

/// For each mask, its parent, which has a lower number.
#[derive(Debug)]
pub(super) struct Tree(Vec<Mask>);

impl Tree {
    fn add(&mut self, parent: Mask) -> Mask {
        self.0.push(parent);
        self.0.len() - 1
    }

    /// The least mask that is known to contain both.
    pub(super) fn union(&self, mut a: Mask, mut b: Mask) -> Mask {
        while a != b {
            (a, b) = (a.min(b), self.0[a.max(b)]);
        }
        a
    }

    pub(super) fn contains(&self, outer: Mask, inner: Mask) -> bool {
        self.union(outer, inner) == outer
    }
}

/// What is known of a scalar value as a set of lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Lanes {
    within: Mask,
    exactly: bool,
}

impl Lanes {
    const UNKNOWN: Self = Self::within(ALL_LANES);

    const fn within(mask: Mask) -> Self {
        Self { within: mask, exactly: false }
    }

    const fn exactly(mask: Mask) -> Self {
        Self { within: mask, exactly: true }
    }

    /// What holds of a value that may be either.
    fn merge(self, other: Self, tree: &Tree) -> Self {
        if self == other { self } else { Self::within(tree.union(self.within, other.within)) }
    }
}

#[derive(Clone, Debug)]
struct State {
    exec: Mask,
    copies: Vec<(Range<u32>, Lanes)>,
}

impl State {
    fn copy(&self, units: &Range<u32>) -> Lanes {
        self.copies.iter().find(|copy| copy.0 == *units).map_or(Lanes::UNKNOWN, |copy| copy.1)
    }

    fn read(&self, node: &Node, slot: Slot) -> Lanes {
        match node.inst[slot] {
            Operand::Scalar(regs) if regs.first == sreg::EXEC => Lanes::exactly(self.exec),
            Operand::Int(-1) => Lanes::exactly(ALL_LANES),
            Operand::Int(0) => Lanes::within(self.exec),
            _ => node.place(slot).map_or(Lanes::UNKNOWN, |place| self.copy(&place.units)),
        }
    }

    /// The lane mask that `node` works out, for its result or for `exec`.
    fn result(&self, node: &Node, tree: &Tree) -> Lanes {
        let row = node.inst.row;
        if row.encoding == Encoding::Vopc {
            return Lanes::within(self.exec);
        }
        if !matches!(row.encoding, Encoding::Sop1 | Encoding::Sop2)
            || row.ty(Slot::Dst).width(0) != node.target.mask_width()
        {
            return Lanes::UNKNOWN;
        }
        let a = self.read(node, Slot::Src0);
        let b = if row.ty(Slot::Src1) == Type::Void { Lanes::exactly(self.exec) } else { self.read(node, Slot::Src1) };
        let union = tree.union(a.within, b.within);
        match row.name.split('_').nth(1) {
            Some("mov") => a,
            Some("and") => Lanes::within(a.within.max(b.within)),
            Some("andn2") => Lanes::within(a.within),
            Some("andn1") => Lanes::within(b.within),
            Some("or") if [a, b].contains(&Lanes::exactly(union)) => Lanes::exactly(union),
            Some("or" | "xor") => Lanes::within(union),
            _ => Lanes::UNKNOWN,
        }
    }

    fn step(&mut self, node: &Node, tree: &mut Tree) {
        let (row, result) = (node.inst.row, self.result(node, tree));
        let changes_every_copy = row.is(Traits::RELATIVE) && row.encoding == Encoding::Sop1;
        let overwritten =
            |units: &Range<u32>| node.places.iter().any(|place| place.is_written() && place.overlaps(units));
        self.copies.retain(|copy| !changes_every_copy && !overwritten(&copy.0));
        let written = if row.name.contains("saveexec") && row.ty(Slot::Dst).width(0) == node.target.mask_width() {
            Lanes::exactly(self.exec)
        } else {
            result
        };
        if let Some(place) = node.place(Slot::Dst).filter(|_| written != Lanes::UNKNOWN) {
            if self.copies.len() == MOST_COPIES {
                self.copies.remove(self.copies.iter().position(|copy| !copy.1.exactly).unwrap_or(0));
            }
            self.copies.push((place.units.clone(), written));
        }
        if node.writes_exec() {
            self.exec = if result.exactly { result.within } else { tree.add(result.within) };
        }
    }
}

/// What a loop has been found to change, and so cannot be assumed at its head.
#[derive(Clone, Default)]
struct Doubts {
    /// If not zero, `exec` is a new mask, under the entering one's ancestor of this degree less one.
    exec: usize,
    copies: Vec<Range<u32>>,
}

/// The masks of one block.
#[derive(Clone, Copy, Debug, Default)]
struct BlockMasks {
    exec: Mask,
    /// Whether `exec` was made here, because the ways into the block differ.
    merged: bool,
    exit: Mask,
    /// The mask that the last instruction makes, if it makes a new one.
    made: Option<Mask>,
}

#[derive(Debug)]
pub(super) struct Masks {
    pub(super) tree: Tree,
    blocks: Vec<BlockMasks>,
    /// Every lane that can be on anywhere.
    pub(super) widest: Mask,
}

impl Masks {
    /// Assumes that loops change nothing, and starts again with more doubts for as long as one does.
    pub(super) fn trace(graph: &Graph) -> Self {
        let (order, mut doubts) = (graph.order(), vec![Doubts::default(); graph.blocks.len()]);
        loop {
            let blocks = vec![BlockMasks::default(); graph.blocks.len()];
            let mut masks = Self { tree: Tree(vec![ALL_LANES; 2]), blocks, widest: LAUNCHED };
            if masks.pass(graph, &order, &mut doubts) {
                return masks;
            }
        }
    }

    /// Returns whether every assumption held.
    fn pass(&mut self, graph: &Graph, order: &[(usize, bool)], doubts: &mut [Doubts]) -> bool {
        let (mut entries, mut exits) = (vec![None; graph.blocks.len()], vec![None; graph.blocks.len()]);
        let mut held = true;
        for &(index, is_entry) in order {
            let (block, start) =
                (&graph.blocks[index], is_entry.then_some(State { exec: LAUNCHED, copies: Vec::new() }));
            let ways = block.predecessors.iter().filter_map(|from| exits[*from].as_ref()).chain(&start);
            let mut state = self.enter(index, ways, &doubts[index]);
            entries[index] = Some(state.clone());
            let known = self.tree.0.len();
            graph.nodes[block.nodes.clone()].iter().for_each(|node| state.step(node, &mut self.tree));
            self.blocks[index].exit = state.exec;
            self.blocks[index].made = (state.exec >= known).then_some(state.exec);
            self.widest = self.tree.union(self.widest, state.exec);
            for &head in &block.successors {
                if let Some(assumed) = &entries[head] {
                    held &= self.confirm(head, assumed, &state, &mut doubts[head]);
                }
            }
            exits[index] = Some(state);
        }
        held
    }

    fn enter<'a>(&mut self, block: usize, mut ways: impl Iterator<Item = &'a State>, doubts: &Doubts) -> State {
        let mut state = ways.next().expect("a block comes after a way into it").clone();
        let mut merged = doubts.exec > 0;
        for way in ways {
            merged |= way.exec != state.exec;
            state.exec = self.tree.union(state.exec, way.exec);
            state.copies.iter_mut().for_each(|(units, lanes)| *lanes = lanes.merge(way.copy(units), &self.tree));
        }
        state.copies.retain(|(units, lanes)| *lanes != Lanes::UNKNOWN && !doubts.copies.contains(units));
        if merged {
            let parent = (1..doubts.exec).fold(state.exec, |mask, _| self.tree.0[mask]);
            state.exec = self.tree.add(parent);
        }
        self.blocks[block] = BlockMasks { exec: state.exec, merged, ..BlockMasks::default() };
        state
    }

    /// Whether what comes back round a loop agrees with what its head `assumed`. If not, adds to the head's doubts.
    fn confirm(&self, head: usize, assumed: &State, actual: &State, doubts: &mut Doubts) -> bool {
        let exec_holds = match self.blocks[head].merged {
            true => self.tree.contains(self.tree.0[assumed.exec], actual.exec),
            false => assumed.exec == actual.exec,
        };
        doubts.exec += usize::from(!exec_holds);
        let known = doubts.copies.len();
        let changed =
            assumed.copies.iter().filter(|(units, lanes)| lanes.merge(actual.copy(units), &self.tree) != *lanes);
        doubts.copies.extend(changed.map(|copy| copy.0.clone()));
        exec_holds && doubts.copies.len() == known
    }

    pub(super) fn exec(&self, block: usize) -> Mask {
        self.blocks[block].exec
    }

    /// Restates `lanes`, a mask at the start of block `to`, in terms that hold within its predecessor `from`.
    pub(super) fn carry_back(&self, lanes: Mask, to: usize, from: usize) -> Mask {
        let (to, from) = (self.blocks[to], self.blocks[from]);
        let lanes = if to.merged && lanes == to.exec { from.exit } else { lanes };
        if from.made == Some(lanes) { self.tree.0[lanes] } else { lanes }
    }
}
