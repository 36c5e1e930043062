//! Which registers still matter at the start of each block.

use lanesmith_ir::{Inst, Reg, Value};

use super::{Action, Barrier, Graph, Node, NodeId, RegSet};
use crate::frame::Shape;

/// What a block does to registers.
struct Summary {
    first: NodeId,
    last: NodeId,
    /// Read before the block has written them.
    reads: RegSet,
    /// Written so that the earlier value cannot matter afterwards.
    kills: RegSet,
}

/// The registers that a block has written so far. Its mask is the same throughout, so a read of one sees nothing older.
struct Covered<'g> {
    always: RegSet,
    /// With the steps that set the guard of the write, for as long as they would give the same guard.
    under_guard: Vec<(&'g [Inst], Reg)>,
}

/// Older guarded writes than this many are forgotten.
const MOST_GUARDED: usize = 64;

impl<'g> Covered<'g> {
    fn new(shape: &Shape) -> Self {
        Self { always: RegSet::empty(shape), under_guard: Vec::new() }
    }

    fn has(&self, reg: Reg, test: Option<&[Inst]>) -> bool {
        let is_under = |test| self.under_guard.iter().any(|&(own_test, own)| own == reg && own_test == test);
        self.always.contains(reg) || test.is_some_and(is_under)
    }

    fn note_guarded_write(&mut self, reg: Reg, test: &'g [Inst]) {
        if self.under_guard.len() == MOST_GUARDED {
            self.under_guard.remove(0);
        }
        self.under_guard.push((test, reg));
    }
}

impl Graph<'_> {
    /// `found` are new nodes. Nothing that was analysed before leads to them, except with every register live.
    pub(super) fn find_live_registers(&mut self, found: &[NodeId]) {
        let starts = found.iter().filter(|&&id| self[id].starts_block);
        let blocks: Vec<Summary> = starts.map(|&id| self.summarise(id)).collect();
        for block in &blocks {
            self.nodes[block.first.index()].live = Some(Box::new(block.reads.clone()));
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for block in &blocks {
                let mut live = self.live_after(block.last);
                live.remove_all(&block.kills);
                live.add_all(&block.reads);
                let known = &mut self.nodes[block.first.index()].live;
                if known.as_deref() != Some(&live) {
                    (changed, *known) = (true, Some(Box::new(live)));
                }
            }
        }
    }

    /// The registers that matter on entry to `id`. All do, unless it started a block when it was analysed.
    pub fn live_at(&self, id: NodeId) -> RegSet {
        let mut live = self[id].live.as_deref().cloned().unwrap_or_else(|| RegSet::full(&self.shape));
        live.add_all(&self.pinned);
        live
    }

    /// Those of them that only traces write. The scheduler clears a convergence barrier behind their backs.
    pub fn knowable_at(&self, id: NodeId) -> RegSet {
        let mut live = self.live_at(id);
        live.remove_all(&self.pinned);
        live
    }

    /// The registers that matter to the action of `id`, and to the lanes that take it.
    pub fn live_for_action(&self, id: NodeId) -> RegSet {
        let mut live = self.live_where_action_leads(id);
        self[id].operands().for_each(|reg| live.insert(reg));
        live
    }

    fn live_where_action_leads(&self, id: NodeId) -> RegSet {
        match self[id].action {
            Action::Jump(to, _) => self.live_at(to),
            Action::JumpComputed(_) | Action::FlushCode | Action::Unexplored => RegSet::full(&self.shape),
            Action::Exit | Action::Fault => self.live_at_exit.clone(),
            _ => self.live_at(self[id].next),
        }
    }

    fn live_after(&self, id: NodeId) -> RegSet {
        let mut live = self.live_where_action_leads(id);
        if self[id].goes_on() {
            live.add_all(&self.live_at(self[id].next));
        }
        live
    }

    fn summarise(&self, first: NodeId) -> Summary {
        let empty = || RegSet::empty(&self.shape);
        let mut block = Summary { first, last: first, reads: empty(), kills: empty() };
        let mut covered = Covered::new(&self.shape);
        loop {
            let node = &self[block.last];
            self.add_effects(node, &mut block, &mut covered);
            if node.ends_block() || self[node.next].starts_block || !self[node.next].is_explored() {
                return block;
            }
            block.last = node.next;
        }
    }

    fn add_effects<'g>(&self, node: &'g Node, block: &mut Summary, covered: &mut Covered<'g>) {
        let (mut guarded, mut test) = (false, None);
        for step in node.steps() {
            match *step {
                Inst::Guard(guard) => {
                    guarded = guard != Value::TRUE;
                    test = node.sole_guard().filter(|_| self.purpose.is_launch());
                }
                Inst::Read(reg) if !covered.has(reg, test) => block.reads.insert(reg),
                Inst::ReadEvery(reg) => block.reads.insert(reg),
                Inst::ReadIndexed(range, _) => block.reads.insert_range(range),
                Inst::Write(reg, _) if !guarded => {
                    covered.always.insert(reg);
                    // Where the mask is data, the lanes that it leaves out may come back for the old value.
                    if self.shape.diverges_by_lane() || matches!(reg, Reg::Scalar(_)) {
                        block.kills.insert(reg);
                    }
                }
                Inst::Write(reg, _) => test.into_iter().for_each(|test| covered.note_guarded_write(reg, test)),
                _ => {}
            }
        }
        covered.under_guard.retain(|(test, _)| !node.may_change(test));
    }

    /// The registers that the code lifted so far reads somewhere, and all that it names.
    pub(super) fn registers_used(&self) -> (RegSet, RegSet) {
        let (mut read, mut named) = (self.pinned.clone(), RegSet::empty(&self.shape));
        for node in self.nodes.iter() {
            for step in node.steps() {
                match *step {
                    Inst::Read(reg) | Inst::ReadEvery(reg) => read.insert(reg),
                    Inst::Write(reg, _) | Inst::WriteEvery(reg, _) => named.insert(reg),
                    Inst::ReadIndexed(range, _) => read.insert_range(range),
                    Inst::WriteIndexed(range, ..) => named.insert_range(range),
                    _ => {}
                }
            }
            if let Action::Barrier(Barrier { tally: Some(reg), .. }) = node.action {
                named.insert(reg);
            }
        }
        named.add_all(&read);
        (read, named)
    }
}
