//! Which way calls and returns are likely to go. None of it has to be right.

use lanesmith_ir::JumpKind;

use super::{Action, Graph, NodeId};

/// A call for a rare case, with the copies of its arguments, has at most so many instructions.
const LONGEST_CALL: usize = 8;
/// With more places to return to than this, it is quicker to look one up than to try each.
const MOST_RETURNS: usize = 16;

impl Graph<'_> {
    /// Where a guarded jump leads, if it only skips a call. That is how compilers treat the rare cases of a division or
    /// a root, so nearly all lanes take it.
    pub fn past_rare_call(&self, id: NodeId) -> Option<NodeId> {
        let Action::Jump(to, JumpKind::Plain) = self[id].action else { return None };
        let skipped = self.line_from(self[id].next).take(LONGEST_CALL).take_while(|&(other, _)| other != to);
        let first = skipped.map(|(_, node)| node).find(|node| node.action != Action::Next)?;
        let is_ahead = self[to].location.address > first.location.address;
        (self.shape.diverges_by_lane() && is_ahead && first.is_call()).then_some(to)
    }

    /// The places after the calls of the function that `id` seems to be in.
    pub fn likely_returns(&self, id: NodeId) -> Vec<NodeId> {
        let callee = |call: NodeId| match self[call].action {
            Action::Jump(to, _) => Some(self[to].location.address),
            _ => None,
        };
        let calls = || self.calls.iter().copied();
        let start = calls().filter_map(callee).filter(|&start| start <= self[id].location.address).max();
        let callers = calls().filter(|&call| callee(call).is_none_or(|callee| Some(callee) == start));
        let places: Vec<_> = callers.map(|call| self[call].next).filter(|&place| self[place].is_explored()).collect();
        if places.len() <= MOST_RETURNS { places } else { Vec::new() }
    }
}
