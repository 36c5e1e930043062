//! Carries out the action at the end of an instruction.

use lanesmith_ir::{Flow, JumpKind, Location};

use super::Turn;
use super::barrier::{Arrival, BARRIERS, Barriers};
use super::paths::{Path, Wait, Wave};
use crate::execute::Code;
use crate::fault::{FaultKind, Outcome, Trap};
use crate::frame::{Source, join};
use crate::graph::{Action, Barrier, Graph, NodeId};

/// `lanes` take the action of `node`, and the other running lanes go on. Says why the wave's turn ends, if it does.
#[inline(always)]
pub fn act(
    node: NodeId,
    lanes: u64,
    wave: &mut Wave,
    code: &mut Code,
    barriers: &mut Barriers,
) -> Outcome<Option<Turn>> {
    let graph = &code.graph;
    let (shape, next) = (&graph.shape, graph[node].next);
    if shape.diverges_by_lane() {
        if let Action::Jump(to, JumpKind::Plain) = graph[node].action {
            wave.branch(lanes, to, next, graph);
            return Ok(None);
        }
        wave.keep_only(lanes, next);
    }
    let blocked_unless = |can_run: bool| (!can_run).then_some(Turn::Blocked);
    Ok(match graph[node].action {
        Action::Jump(to, kind) => {
            wave.path.depth = depth_after(wave.path.depth, kind);
            settle_at(to, wave, graph)
        }
        Action::JumpComputed(kind) => {
            jump_computed(kind, wave, code);
            None
        }
        Action::SetMask => {
            wave.set_mask(wave.frame.scalar_pair(shape.home(shape.flow_scalar(0))) & shape.full_mask());
            wave.path.node = next;
            None
        }
        Action::Exit => exit(wave, graph, barriers),
        Action::Barrier(ref barrier) => arrive(barrier, node, wave, graph, barriers)?,
        Action::Rejoin(reg) if wave.completes(shape.home(reg)) => settle_at(next, wave, graph),
        Action::Rejoin(reg) => blocked_unless(wave.wait(Wait::Rejoin(shape.home(reg)), node, graph)),
        Action::SyncLanes { exclusive } => {
            blocked_unless(wave.wait(Wait::SyncLanes { row: shape.home(shape.flow_vector(0)), exclusive }, node, graph))
        }
        Action::Yield => {
            // Lanes that have diverged may be waiting for one another, so their wave keeps its turn.
            let together = wave.parked.is_empty();
            wave.wait(Wait::Yielded, node, graph);
            together.then_some(Turn::Paused)
        }
        Action::FlushCode => {
            code.flush();
            settle_at(next, wave, &code.graph)
        }
        Action::Fault => return Err(fault(node, wave.path.mask, graph)),
        Action::Next | Action::Unexplored => settle_at(next, wave, graph),
    })
}

fn depth_after(depth: i32, kind: JumpKind) -> i32 {
    match kind {
        JumpKind::Plain => depth,
        JumpKind::Call => depth.saturating_add(1),
        JumpKind::Return => depth.saturating_sub(1),
    }
}

#[inline]
fn settle_at(node: NodeId, wave: &mut Wave, graph: &Graph) -> Option<Turn> {
    wave.path.node = node;
    if !wave.parked.is_empty() {
        wave.settle(graph);
    }
    None
}

fn jump_computed(kind: JumpKind, wave: &mut Wave, code: &mut Code) {
    let shape = code.graph.shape;
    let state = wave.frame.scalar(shape.home(shape.flow_scalar(2)));
    if !shape.diverges_by_lane() {
        let address = wave.frame.scalar_pair(shape.home(shape.flow_scalar(0)));
        wave.path.node = code.graph.node_at(Location { address, state });
        return;
    }
    let rows = [0, 1].map(|word| shape.home(shape.flow_vector(word)));
    wave.path.depth = depth_after(wave.path.depth, kind);
    while wave.path.mask != 0 {
        let Path { mask, .. } = wave.path;
        let [lo, hi] = rows.map(|row| wave.frame.get(Source::Row(row), mask.trailing_zeros()));
        let lanes = wave.frame.lanes_holding(rows[1], hi, wave.frame.lanes_holding(rows[0], lo, mask));
        wave.park(Path {
            node: code.meeting_place(Location { address: join(lo, hi), state }),
            mask: lanes,
            ..wave.path
        });
        wave.path.mask &= !lanes;
    }
    wave.settle(&code.graph);
}

/// The work-items that the running lanes stand for. Where the mask is data, a flow acts on the whole wave.
#[inline]
fn acting_lanes(wave: &Wave, graph: &Graph) -> u64 {
    if graph.shape.diverges_by_lane() { wave.path.mask } else { wave.live }
}

#[inline]
fn exit(wave: &mut Wave, graph: &Graph, barriers: &mut Barriers) -> Option<Turn> {
    let lanes = acting_lanes(wave, graph);
    barriers.exit(lanes.count_ones());
    if lanes == wave.live {
        return Some(Turn::Finished);
    }
    wave.set_live(wave.live & !lanes);
    wave.path.mask = 0;
    if wave.settle(graph) { barriers.has_completed().then_some(Turn::Paused) } else { Some(Turn::Blocked) }
}

#[inline]
fn arrive(
    barrier: &Barrier,
    node: NodeId,
    wave: &mut Wave,
    graph: &Graph,
    barriers: &mut Barriers,
) -> Outcome<Option<Turn>> {
    let (shape, lanes) = (&graph.shape, acting_lanes(wave, graph));
    let (id, expected) = (wave.frame.get(barrier.id, 0), wave.frame.get(barrier.expected, 0));
    if id as usize >= BARRIERS {
        let message = format!("there is no barrier {id}: a work-group has {BARRIERS}");
        return Err(Trap::new(FaultKind::Barrier, message, node, lanes));
    }
    if let Some(first) = barriers.first_arrival(id).filter(|&first| barrier.same_place && first != node) {
        let mut trap = Trap::new(FaultKind::Barrier, "work-items wait at different barriers", node, lanes);
        trap.related.push(("others wait here".to_owned(), first));
        return Err(trap);
    }
    let mut items = lanes.count_ones();
    let tally = barrier.tally.map_or(0, |_| {
        let ayes = (wave.frame.ballot(shape.home(shape.flow_vector(0))) & lanes).count_ones();
        ayes | (items - ayes) << 16
    });
    // A stated count is of whole waves, so the first live lane also stands for the lanes that are gone.
    if expected != 0 && lanes.trailing_zeros() == wave.live.trailing_zeros() {
        items += shape.lanes() - wave.live.count_ones();
    }
    barriers.arrive(id, Arrival { items, expected, tally, node });
    let can_run = wave.wait(if barrier.waits { Wait::Barrier(id) } else { Wait::Ready }, node, graph);
    // Waiters are released between turns, and must be before anyone comes to the barrier again.
    Ok(if can_run { barriers.has_completed().then_some(Turn::Paused) } else { Some(Turn::Blocked) })
}

#[cold]
fn fault(node: NodeId, lanes: u64, graph: &Graph) -> Box<Trap> {
    let message = if let Flow::Fault(message) = &graph[node].instruction().flow { message } else { "" };
    Trap::new(FaultKind::Instruction, message, node, lanes)
}
