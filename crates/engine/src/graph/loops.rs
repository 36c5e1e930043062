//! What a long loop does to registers, as far as can be seen without translating it.

use lanesmith_ir::{Inst, Reg};

use super::node::written;
use super::{Action, Graph, Node, NodeId, RegSet};

/// A shorter loop is cheap to translate again, until what it assumes holds in every round.
const LONG: usize = 128;
const LONGEST: usize = 1 << 14;

pub struct LoopWrites {
    pub written: RegSet,
    /// Those of them that some instruction fills from memory or from another of them. The rest are like counters.
    pub mixed: RegSet,
}

impl Graph<'_> {
    /// For the instructions from `head` straight on to one that jumps back there, if they are many.
    pub fn long_loop_writes(&self, head: NodeId) -> Option<LoopWrites> {
        self[head].is_loop_head.then_some(())?;
        let nodes = std::iter::successors(Some(&self[head]), |node| Some(&self[node.next]));
        let body = || nodes.clone().take(LONGEST).take_while(|node| node.is_explored());
        let last = body().position(|node| matches!(node.action, Action::Jump(to, _) if to == head))?;
        (last >= LONG).then_some(())?;
        let (mut written, mut mixed) = (RegSet::empty(&self.shape), RegSet::empty(&self.shape));
        body().take(last + 1).flat_map(writes).for_each(|reg| written.insert(reg));
        for node in body().take(last + 1) {
            let mixes = |step: &Inst| match *step {
                Inst::Read(reg) => written.contains(reg) && writes(node).all(|own| own != reg),
                Inst::Load(..) | Inst::Atomic(..) => true,
                _ => false,
            };
            if node.steps().iter().any(mixes) {
                writes(node).for_each(|reg| mixed.insert(reg));
            }
        }
        Some(LoopWrites { written, mixed })
    }
}

fn writes<'n>(node: &'n Node) -> impl Iterator<Item = Reg> + 'n {
    written(node.steps())
}
