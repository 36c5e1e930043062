//! The guest's code, lifted on demand and linked by its jumps.

mod calls;
mod directory;
mod library;
mod liveness;
mod loops;
mod node;
mod nodes;
mod regset;
mod shortcuts;

use std::cell::Cell;
use std::ops::Index;

use directory::Directory;
use lanesmith_ir::{
    Builder, CodeReader, Description, Flow, Instruction, JumpKind, Location, Plain, Program, Reg, Target, Value,
};
pub use library::Library;
pub use loops::LoopWrites;
pub use node::{Action, Barrier, Node, NodeId};
use nodes::Nodes;
pub use regset::{RegMap, RegSet};

use crate::frame::Shape;
use crate::memory::{AddressMap, Hint};

/// How many instructions are lifted ahead at once. A stray jump into data must not lift a whole buffer.
const LOOK_AHEAD: usize = 1 << 16;

/// What the code is lifted for.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    Launch(&'a Library<'a>),
    /// Each lane must run just the instructions that the guest's code gives it.
    Observation,
    /// As `Observation`, and every register keeps its value past the exit, for the caller to read.
    Evaluation,
}

impl Purpose<'_> {
    fn is_launch(self) -> bool {
        matches!(self, Self::Launch(_))
    }
}

pub struct Graph<'a> {
    pub program: &'a dyn Program,
    pub shape: Shape,
    pub map: &'a AddressMap<'a>,
    purpose: Purpose<'a>,
    nodes: Nodes<'a>,
    by_location: Directory,
    calls: Vec<NodeId>,
    /// The registers that matter once a lane has exited.
    live_at_exit: RegSet,
    /// Registers that one lane's flow reads from the others, and that so are never dead.
    pinned: RegSet,
    /// The registers that a wave may read before it writes them. They start as zero.
    pub cleared: Vec<Reg>,
    /// Whether a work-group's waves are to run one after another, because they are alike and no barrier is in sight.
    pub in_succession: bool,
    /// Whether some code came from memory that the guest can write.
    rewritable: bool,
}

impl<'a> Index<NodeId> for Graph<'a> {
    type Output = Node<'a>;

    #[inline]
    fn index(&self, id: NodeId) -> &Node<'a> {
        &self.nodes[id.index()]
    }
}

impl<'a> Graph<'a> {
    pub fn new(program: &'a dyn Program, shape: Shape, map: &'a AddressMap<'a>, purpose: Purpose<'a>) -> Self {
        // Room that is never touched costs nothing, unlike growing.
        let mut nodes = Vec::with_capacity(1 << 13);
        nodes.push(Node::unexplored(Location::default()));
        let mut graph = Self {
            program,
            shape,
            map,
            purpose,
            nodes: Nodes::Own(nodes),
            by_location: Directory::default(),
            calls: Vec::new(),
            live_at_exit: if matches!(purpose, Purpose::Evaluation) {
                RegSet::full(&shape)
            } else {
                RegSet::empty(&shape)
            },
            pinned: RegSet::empty(&shape),
            cleared: Vec::new(),
            in_succession: false,
            rewritable: false,
        };
        graph.explore(NodeId::PROLOGUE);
        let (read, named) = graph.registers_used();
        graph.cleared = graph.live_at(graph[NodeId::PROLOGUE].next).iter().filter(|&reg| read.contains(reg)).collect();
        let has_barrier = graph.nodes.iter().any(|node| matches!(node.action, Action::Barrier(_)));
        graph.in_succession = purpose.is_launch() && !has_barrier && shape.has_like_waves();
        if purpose.is_launch() && graph.is_whole() {
            let own = |reg| if let Reg::Vector(number) = reg { Some(number + 1) } else { None };
            let ends = named.iter().filter_map(own).filter(|&end| end <= shape.machine.vector_registers);
            graph.shape.housed_vectors = ends.max().unwrap_or(0);
        }
        graph
    }

    /// A copy for one thread.
    pub fn lend(&self) -> Graph<'_> {
        Graph {
            nodes: Nodes::Lent(&self.nodes),
            by_location: self.by_location.clone(),
            calls: self.calls.clone(),
            live_at_exit: self.live_at_exit.clone(),
            pinned: self.pinned.clone(),
            cleared: self.cleared.clone(),
            ..*self
        }
    }

    /// Whether the caller reads a wave's registers once it has finished.
    pub fn keeps_registers(&self) -> bool {
        matches!(self.purpose, Purpose::Evaluation)
    }

    /// Whether it is a copy that has not changed.
    pub fn is_as_lent(&self) -> bool {
        matches!(self.nodes, Nodes::Lent(_))
    }

    /// Whether no other code can ever run than that which has been lifted.
    fn is_whole(&self) -> bool {
        let is_open = |node: &Node| matches!(node.action, Action::JumpComputed(_) | Action::FlushCode);
        let leads_on = |node: &Node| node.successors().any(|next| !self[next].is_explored());
        !self.nodes.iter().any(|node| node.is_explored() && (is_open(node) || leads_on(node)))
    }

    /// The node for a location, which may be unexplored.
    pub fn node_at(&mut self, location: Location) -> NodeId {
        self.find_or_add(location, false)
    }

    fn find_or_add(&mut self, location: Location, follows: bool) -> NodeId {
        let found = self.by_location.find_or_note(location, follows, &self.nodes);
        found.unwrap_or_else(|| {
            self.nodes.own().push(Node::unexplored(location));
            NodeId::new(self.nodes.len() - 1)
        })
    }

    /// Makes a block start at the node, and says whether that cuts one in two.
    pub fn start_block(&mut self, id: NodeId) -> bool {
        let is_new = !self[id].starts_block;
        if is_new {
            self.nodes[id.index()].starts_block = true;
        }
        is_new && self[id].is_explored()
    }

    /// Lifts the code that can be reached from `start` without a computed jump, if that is not yet done.
    #[inline]
    pub fn explore(&mut self, start: NodeId) {
        if !self[start].is_explored() {
            let found = self.lift_from(start);
            if self.purpose.is_launch() && self.shape.diverges_by_lane() {
                self.find_shortcuts(&found);
            }
            self.find_live_registers(&found);
        }
    }

    /// Lifts depth first, and gives the new nodes with each after its successors, loops apart.
    fn lift_from(&mut self, start: NodeId) -> Vec<NodeId> {
        let (mut found, mut stack) = (Vec::new(), vec![(start, 0)]);
        self.lift(start);
        self.nodes[start.index()].starts_block = true;
        while let Some(&(id, visited)) = stack.last() {
            let Some(successor) = self[id].successors().nth(visited) else {
                self.nodes[id.index()].on_stack = false;
                found.extend(stack.pop().map(|(id, _)| id));
                continue;
            };
            stack.last_mut().into_iter().for_each(|top| top.1 += 1);
            let (ends_block, depth) = (self[id].ends_block(), stack.len());
            let node = &mut self.nodes[successor.index()];
            node.is_join |= node.is_explored();
            node.is_loop_head |= node.on_stack;
            node.starts_block |= ends_block || node.is_join || depth.is_multiple_of(node::LONGEST_BLOCK);
            if !node.is_explored() && found.len() + depth < LOOK_AHEAD {
                self.lift(successor);
                stack.push((successor, 0));
            }
        }
        found
    }

    fn lift(&mut self, id: NodeId) {
        match self.shared(id) {
            Some(Plain { steps, next }) => {
                let next = self.find_or_add(next, true);
                self.nodes[id.index()].borrow(steps, next);
            }
            None => self.lift_alone(id),
        }
        self.nodes[id.index()].on_stack = true;
    }

    fn shared(&self, id: NodeId) -> Option<Plain<'a>> {
        let Purpose::Launch(library) = self.purpose else { return None };
        (id != NodeId::PROLOGUE).then(|| library.get(self[id].location))?
    }

    fn lift_alone(&mut self, id: NodeId) {
        let instruction = self.lift_instruction(id);
        let next = self.node_at(instruction.next);
        let target = match instruction.flow {
            Flow::Jump(Target::Fixed(to), _) => self.node_at(to),
            _ => next,
        };
        let location = if id == NodeId::PROLOGUE { instruction.next } else { self[id].location };
        let node = &mut self.nodes[id.index()];
        node.fill(location, instruction, (next, target), &self.shape);
        self.calls.extend(node.is_call().then_some(id));
        if let Action::Rejoin(reg) = node.action {
            self.pinned.insert(reg);
        }
    }

    fn lift_instruction(&mut self, id: NodeId) -> Instruction {
        let (b, at) = (Builder::default(), self[id].location);
        if id == NodeId::PROLOGUE {
            let entry = self.program.prologue(&b);
            return b.finish_tidily(entry);
        }
        let reader = WatchedReader { map: self.map, saw_writable: Cell::new(false) };
        let lifted = self.program.lift(at, &reader, &b);
        self.rewritable |= reader.saw_writable.get();
        match lifted {
            Ok(next) => b.finish_tidily(next),
            Err(message) => Instruction { steps: Vec::new(), flow: Flow::Fault(message), next: at },
        }
    }

    /// Whether the code at `address` can be lifted before a lane gets there: not if the guest may yet write it.
    pub fn may_lift_early(&self, address: u64) -> bool {
        !is_rewritable(self.map, address)
    }

    /// Forgets the code if the guest can have changed it, and says whether it did. Node ids stay valid.
    pub fn flush(&mut self) -> bool {
        if self.rewritable {
            self.nodes.iter_mut().for_each(|node| *node = Node::unexplored(node.location));
            self.calls.clear();
        }
        std::mem::take(&mut self.rewritable)
    }

    /// The guest's instructions that have been lifted.
    pub fn explored(&self) -> impl Iterator<Item = &Node<'a>> {
        self.nodes[1..].iter().filter(|node| node.is_explored())
    }

    pub fn describe(&self, id: NodeId) -> Description {
        self.program.describe(self[id].location, self.map)
    }
}

impl Node<'_> {
    /// The nodes that can come next, as far as is known. The code after a call counts, since a return leads there.
    pub fn successors(&self) -> impl Iterator<Item = NodeId> {
        let target = if let Action::Jump(to, _) = self.action { Some(to) } else { None };
        (self.goes_on() || self.is_call()).then_some(self.next).into_iter().chain(target)
    }

    fn is_call(&self) -> bool {
        matches!(self.action, Action::Jump(_, JumpKind::Call) | Action::JumpComputed(JumpKind::Call))
    }

    /// Whether any lane can go on to the next node.
    fn goes_on(&self) -> bool {
        let leaves = matches!(self.action, Action::Jump(..) | Action::JumpComputed(_) | Action::Exit | Action::Fault);
        !leaves || self.guard != Value::TRUE
    }
}

struct WatchedReader<'a> {
    map: &'a AddressMap<'a>,
    saw_writable: Cell<bool>,
}

impl CodeReader for WatchedReader<'_> {
    fn read(&self, address: u64, bytes: &mut [u8]) -> usize {
        self.saw_writable.set(self.saw_writable.get() || is_rewritable(self.map, address));
        self.map.read(address, bytes)
    }
}

fn is_rewritable(map: &AddressMap, address: u64) -> bool {
    map.region(address, &Hint::default()).is_some_and(|region| !region.constant)
}
