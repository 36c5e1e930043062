//! The lanes of one wave, grouped by where they are.

use crate::execute::Origin;
use crate::frame::{Frame, Shape, fixed, lanes_of, waiting};
use crate::graph::{Action, Graph, NodeId};

/// How many traces a wave runs before the next wave's turn. A wave that spins on a flag wastes at most this many.
pub const TURN: u32 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    Ready,
    /// Ready, once no other lanes are.
    Yielded,
    Barrier(u32),
    /// With the row of the convergence barrier.
    Rejoin(u32),
    /// With the row of the lanes' masks.
    SyncLanes {
        row: u32,
        exclusive: bool,
    },
}

/// Lanes that are at the same place.
#[derive(Clone, Copy, Debug)]
pub struct Path {
    /// What they run next.
    pub node: NodeId,
    pub mask: u64,
    pub depth: i32,
    pub wait: Wait,
    /// The instruction at which they wait, if they do.
    pub origin: NodeId,
}

impl Path {
    fn can_run(&self) -> bool {
        matches!(self.wait, Wait::Ready | Wait::Yielded)
    }

    /// Lower goes first.
    fn rank(&self, graph: &Graph) -> u128 {
        let readiness = u128::from(!self.can_run()) << 1 | u128::from(self.wait == Wait::Yielded);
        let shallowness = u128::from(i32::MAX.abs_diff(self.depth));
        readiness << 96 | shallowness << 64 | u128::from(graph[self.node].location.address)
    }

    fn meets(&self, other: &Self) -> bool {
        let same_wait = self.wait == other.wait && self.origin == other.origin;
        // Compilers also use calls that never return, so a convergence barrier joins lanes whatever their depth.
        let converges = same_wait && matches!(self.wait, Wait::Rejoin(_) | Wait::SyncLanes { .. });
        self.node == other.node
            && (converges || self.depth == other.depth && (same_wait || self.can_run() && other.can_run()))
    }
}

pub struct Wave {
    pub frame: Frame,
    pub index: u32,
    /// The lanes that have not exited.
    pub live: u64,
    /// The lanes that run. They wait only if all lanes do.
    pub path: Path,
    pub parked: Vec<Path>,
    pub origin: Origin,
    /// Whether no code has come back to the scheduler since the wave started.
    is_fresh: bool,
    pub(super) yields: u32,
    /// How many instructions have read the clock.
    pub clock: u64,
}

impl Wave {
    pub fn new(shape: &Shape) -> Self {
        Self {
            frame: Frame::new(shape),
            index: u32::MAX,
            live: 0,
            path: Self::start_path(0),
            parked: vec![],
            origin: Origin::UNKNOWN,
            is_fresh: false,
            yields: 0,
            clock: 0,
        }
    }

    fn start_path(mask: u64) -> Path {
        Path { node: NodeId::PROLOGUE, mask, depth: 0, wait: Wait::Ready, origin: NodeId::PROLOGUE }
    }

    #[inline(always)]
    pub fn start(&mut self, lanes: u64) {
        // If compiled code ran all of the last wave here, it changed no more than the mask and the fuel.
        if !self.is_fresh || self.live != lanes {
            self.reset(lanes);
        }
        let scalars = &mut self.frame.scalars[..fixed::COUNT as usize];
        scalars[fixed::MASK as usize..][..2].copy_from_slice(&[lanes as u32, (lanes >> 32) as u32]);
        scalars[fixed::FUEL as usize] = TURN;
    }

    fn reset(&mut self, lanes: u64) {
        (self.path, self.yields, self.clock) = (Self::start_path(lanes), 0, 0);
        self.parked.clear();
        self.origin = Origin::UNKNOWN;
        self.is_fresh = true;
        self.forget_waiting_lanes();
        self.run(self.path, u64::MAX);
        self.set_live(lanes);
    }

    /// Catches up with what traces have done to the mask, and with the lanes that compiled code has set aside.
    #[inline(always)]
    pub fn take_over(&mut self) {
        self.is_fresh = false;
        self.path.mask = self.frame.scalar_pair(fixed::MASK);
        if self.frame.scalar(fixed::STACK_USED) != 0 {
            self.park_waiting_lanes();
        }
    }

    fn park_waiting_lanes(&mut self) {
        let entries = (fixed::STACK..).step_by(waiting::WORDS as usize);
        let entries = entries.take((self.frame.scalar(fixed::STACK_USED) / 4 / waiting::WORDS) as usize).skip(1);
        let slots = entries.map(|entry| (entry + waiting::NODE, entry + waiting::LANES));
        for (node, lanes) in slots.chain([(fixed::WAITING_NODE, fixed::WAITING_LANES)]) {
            let (node, mask) = (NodeId::new(self.frame.scalar(node) as usize), self.frame.scalar(lanes).into());
            self.park(Path { node, mask, ..self.path });
        }
        self.forget_waiting_lanes();
    }

    fn forget_waiting_lanes(&mut self) {
        self.frame.set_scalar(fixed::STACK_USED, 0);
        self.frame.set_scalar(fixed::WAITING_NODE, u32::MAX);
    }

    #[inline]
    pub fn refuel(&mut self) {
        self.frame.set_scalar(fixed::FUEL, TURN);
    }

    #[inline]
    pub fn set_mask(&mut self, mask: u64) {
        self.path.mask = mask;
        self.frame.set_scalar_pair(fixed::MASK, mask);
    }

    #[inline]
    pub fn set_live(&mut self, live: u64) {
        self.live = live;
        self.frame.set_scalar(fixed::LIVE_LANES, live as u32);
    }

    /// Counts a trace, and says whether the wave's turn goes on.
    #[inline]
    pub fn spend_fuel(&mut self) -> bool {
        let left = self.frame.scalar(fixed::FUEL).saturating_sub(1);
        self.frame.set_scalar(fixed::FUEL, left);
        left > 0
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        std::iter::once(&self.path).chain(&self.parked)
    }

    /// Whether all its lanes are in one place, and can run.
    #[inline]
    pub fn is_whole_and_ready(&self) -> bool {
        self.parked.is_empty() && self.path.wait == Wait::Ready
    }

    #[inline]
    pub fn is_blocked(&self) -> bool {
        !self.paths().any(Path::can_run)
    }

    /// Moves the running lanes, and lets others go first if they are now behind.
    #[inline]
    pub fn go_to(&mut self, node: NodeId, graph: &Graph) {
        self.path.node = node;
        if !self.parked.is_empty() && graph[node].location.address >= self.frame.scalar_pair(fixed::HORIZON) {
            self.settle(graph);
        }
    }

    /// Sends `lanes` to `target` and the other running lanes to `next`. The ones that are then behind go on.
    #[inline]
    pub fn branch(&mut self, lanes: u64, target: NodeId, next: NodeId, graph: &Graph) {
        let (mut behind, mut ahead) = ((target, lanes), (next, self.path.mask & !lanes));
        if ahead.1 != 0 {
            if graph[next].location.address < graph[target].location.address {
                (behind, ahead) = (ahead, behind);
            }
            self.keep_only(behind.1, ahead.0);
            let horizon = self.frame.scalar_pair(fixed::HORIZON).min(graph[ahead.0].location.address);
            self.frame.set_scalar_pair(fixed::HORIZON, horizon);
        }
        self.go_to(behind.0, graph);
    }

    /// Parks the running lanes that are not in `lanes`, bound for `next`.
    #[inline]
    pub fn keep_only(&mut self, lanes: u64, next: NodeId) {
        if lanes != self.path.mask {
            self.park(Path { node: next, mask: self.path.mask & !lanes, ..self.path });
            self.set_mask(lanes);
        }
    }

    #[inline]
    pub fn park(&mut self, path: Path) {
        match self.parked.iter_mut().find(|parked| parked.meets(&path)) {
            Some(parked) => parked.mask |= path.mask,
            None if path.mask != 0 => self.parked.push(path),
            None => {}
        }
    }

    /// Chooses the lanes that run next, and says whether any can.
    pub fn settle(&mut self, graph: &Graph) -> bool {
        self.park(self.path);
        if let [only @ Path { wait: Wait::Ready, .. }] = self.parked[..] {
            self.parked.clear();
            return self.run(only, u64::MAX);
        }
        if !self.parked.iter().any(|path| path.wait == Wait::Ready) {
            self.wake();
        }
        let Some(best) = (0..self.parked.len()).min_by_key(|&index| self.parked[index].rank(graph)) else {
            return false;
        };
        let mut path = self.parked.swap_remove(best);
        self.parked.retain(|other| {
            path.mask |= if other.meets(&path) { other.mask } else { 0 };
            !other.meets(&path)
        });
        let rivals = self.parked.iter().filter(|other| other.wait == Wait::Ready && other.depth == path.depth);
        let horizon = rivals.map(|other| graph[other.node].location.address).min().unwrap_or(u64::MAX);
        self.run(path, horizon)
    }

    #[inline]
    fn run(&mut self, path: Path, horizon: u64) -> bool {
        self.frame.set_scalar_pair(fixed::HORIZON, horizon);
        // Lanes that have yielded are not in the horizon, so compiled code would fail to meet them.
        let has_room = self.parked.iter().all(|path| path.wait != Wait::Yielded);
        self.frame.set_scalar(fixed::STACK_ROOM, u32::from(has_room) * 4 * waiting::WORDS * waiting::DEPTH);
        self.path = path;
        self.set_mask(path.mask);
        path.can_run()
    }

    /// Makes the running lanes wait at the instruction `origin`, and says whether any other lanes can run.
    #[inline]
    pub fn wait(&mut self, wait: Wait, origin: NodeId, graph: &Graph) -> bool {
        self.yields = if wait == Wait::Yielded { self.yields.saturating_add(1) } else { 0 };
        self.path.origin = origin;
        self.path.node = graph[origin].next;
        if self.parked.is_empty() && !matches!(wait, Wait::SyncLanes { exclusive: true, .. }) {
            // All lanes are here, so only a work-group barrier can hold them.
            let held = matches!(wait, Wait::Barrier(_));
            self.path.wait = if held { wait } else { Wait::Ready };
            return !held;
        }
        self.path.wait = wait;
        self.settle(graph)
    }

    pub fn lanes_at_barrier(&self, id: u32) -> u64 {
        let lanes = |path: &Path| if self.parked.is_empty() { self.live } else { path.mask };
        self.paths().filter(|path| path.wait == Wait::Barrier(id)).fold(0, |all, path| all | lanes(path))
    }

    /// Frees the lanes that wait at a work-group barrier, and gives them the tally of its votes if they asked.
    #[inline]
    pub fn release(&mut self, id: u32, tally: u32, graph: &Graph) {
        for path in std::iter::once(&mut self.path).chain(&mut self.parked) {
            if path.wait != Wait::Barrier(id) {
                continue;
            }
            path.wait = Wait::Ready;
            if let Action::Barrier(crate::graph::Barrier { tally: Some(reg), .. }) = graph[path.origin].action {
                let words = self.frame.vector_mut(graph.shape.home(reg));
                lanes_of(path.mask).for_each(|lane| words[lane as usize] = tally);
                self.origin = Origin::UNKNOWN;
            }
        }
    }
}
