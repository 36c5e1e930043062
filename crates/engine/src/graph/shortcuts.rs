//! Finds the branches that a compiler has turned into predicates, where lanes diverge by themselves.
//!
//! On a GPU a predicate is cheaper than a jump. On the host it is the other way round.

use lanesmith_ir::{Builtin, Inst, JumpKind, Value};

use super::{Action, Graph, Node, NodeId};

/// How many instructions after a guarded one are looked at.
const REACH: usize = 64;
/// Fewer instructions than this are not worth a jump.
const SHORTEST_BODY: usize = 3;

impl Graph<'_> {
    /// `found` are new nodes, whose liveness is still to be worked out.
    pub(super) fn find_shortcuts(&mut self, found: &[NodeId]) {
        let mut body_end = None;
        for &id in found.iter().rev() {
            if self[id].guard == Value::TRUE {
                continue;
            }
            if let Some(last) = self.common_exit(id) {
                self.nodes[id.index()].action = Action::Jump(last, JumpKind::Plain);
                self.start_block(last);
            } else if let Some(after) = self.end_of_body(id).filter(|&after| body_end != Some(after)) {
                (self.nodes[id.index()].skips_to, body_end) = (Some(after), Some(after));
                self.start_block(after);
            }
        }
    }

    /// The nodes from `id` straight on.
    pub(super) fn line_from(&self, id: NodeId) -> impl Iterator<Item = (NodeId, &Node<'_>)> {
        let ids = std::iter::successors(Some(id), |&id| Some(self[id].next).filter(|&next| self[next].is_explored()));
        ids.take(REACH).map(|id| (id, &self[id]))
    }

    /// For a guarded exit: the plain one to which the other lanes go straight on, with no way to tell who has left.
    /// Lanes that wait there end with their wave, which compiled code can do by itself.
    fn common_exit(&self, id: NodeId) -> Option<NodeId> {
        (self[id].action == Action::Exit).then_some(())?;
        let goes_on = |node: &Node| {
            let is_plain = node.action == Action::Next || node.action == Action::Exit && node.guard != Value::TRUE;
            is_plain && !node.steps().contains(&Inst::Builtin(Builtin::LiveLanes))
        };
        let (last, node) = self.line_from(id).find(|(_, node)| !goes_on(node))?;
        (node.action == Action::Exit && node.steps().is_empty()).then_some(last)
    }

    /// For the first of several instructions under one guard that load and store: the node after them. Without both,
    /// the guard is more likely a test of bounds, which nearly always holds.
    fn end_of_body(&self, id: NodeId) -> Option<NodeId> {
        let test = self[id].sole_guard()?;
        let body: Vec<_> = self.line_from(id).map(|(_, node)| node).take_while(|node| is_under(node, test)).collect();
        let steps = || body.iter().flat_map(|node| node.steps());
        let is_worth_it = body.len() >= SHORTEST_BODY
            && steps().any(|step| matches!(step, Inst::Load(..)))
            && steps().any(|step| matches!(step, Inst::Store(..)));
        body.last().map(|last| last.next).filter(|&after| is_worth_it && self[after].is_explored())
    }
}

/// Whether the instruction does nothing unless a lane passes the guard that these steps set.
fn is_under(node: &Node, test: &[Inst]) -> bool {
    let has_fence = || node.steps().iter().any(|step| matches!(step, Inst::Fence(..)));
    node.sole_guard() == Some(test) && !node.ends_block() && !has_fence()
}
