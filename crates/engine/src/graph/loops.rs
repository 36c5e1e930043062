//! What a long loop does to registers, as far as can be seen without translating it.

use lanesmith_ir::Inst;

use super::node::written as writes;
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
        // An instruction that mixes nothing written so far may read what a later one writes.
        let mut doubtful = Vec::new();
        for steps in body().take(last + 1).map(Node::steps) {
            let mut is_news = false;
            for reg in writes(steps) {
                is_news |= !mixed.contains(reg);
                written.insert(reg);
            }
            if is_news && !note_mixture(steps, &written, &mut mixed) {
                doubtful.push(steps);
            }
        }
        doubtful.into_iter().for_each(|steps| _ = note_mixture(steps, &written, &mut mixed));
        Some(LoopWrites { written, mixed })
    }
}

/// Says whether the instruction mixes.
fn note_mixture(steps: &[Inst], written: &RegSet, mixed: &mut RegSet) -> bool {
    let mixes = steps.iter().any(|step| match *step {
        Inst::Read(reg) => written.contains(reg) && writes(steps).all(|own| own != reg),
        _ => matches!(step, Inst::Load(..) | Inst::Atomic(..)),
    });
    writes(steps).filter(|_| mixes).for_each(|reg| mixed.insert(reg));
    mixes
}
