//! Numbers a function's instructions so that lanes rejoin where their paths meet.
//!
//! The engine runs the lanes at the lowest address first. They wait for each other at a join if it is numbered after
//! everything that leads to it, and after a loop if the loop is numbered as one piece.

use rustc_hash::FxHashMap;

use super::graph::{components, is_cycle};
use crate::model::Body;

/// Each level of loops costs a pass over its instructions. Deeper ones keep the order of the text.
const DEEPEST_LOOP: usize = 256;

enum Piece {
    Instruction(usize),
    /// Its instructions with the header first, and how many loops lie around it.
    Loop(Vec<usize>, usize),
}

/// The instructions that can be reached, in the order of their addresses.
pub fn rejoining_order(body: &Body) -> Vec<usize> {
    let successors: Vec<Vec<usize>> = (0..body.instructions.len()).map(|at| body.successors(at).collect()).collect();
    let piece = |nodes: Vec<usize>, depth| {
        if is_cycle(&nodes, &successors) { Piece::Loop(nodes, depth) } else { Piece::Instruction(nodes[0]) }
    };
    let mut pending: Vec<Piece> = components(&successors, [0]).into_iter().rev().map(|nodes| piece(nodes, 0)).collect();
    let mut order = Vec::new();
    while let Some(next) = pending.pop() {
        match next {
            Piece::Instruction(index) => order.push(index),
            Piece::Loop(mut nodes, DEEPEST_LOOP) => {
                nodes.sort_unstable();
                order.extend(nodes);
            }
            Piece::Loop(nodes, depth) => {
                let header = nodes[0];
                let inner = loop_body(&nodes, &successors);
                // With one way back, which then comes last, lanes have met before they take it. With more, as with
                // `continue`, the header goes last so that lanes wait there for the rest of their iteration.
                let latches = nodes.iter().filter(|&&node| successors[node].contains(&header)).count();
                let meets_at_latch = latches == 1 && inner.last().is_none_or(|last| !is_cycle(last, &successors));
                pending.extend((!meets_at_latch).then_some(Piece::Instruction(header)));
                pending.extend(inner.into_iter().rev().map(|nodes| piece(nodes, depth + 1)));
                order.extend(meets_at_latch.then_some(header));
            }
        }
    }
    order
}

/// The components that are left of a loop without its header, in order.
fn loop_body(nodes: &[usize], successors: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let local: FxHashMap<usize, usize> = nodes.iter().copied().zip(0..).skip(1).collect();
    let within = |&node: &usize| successors[node].iter().filter_map(|next| local.get(next).copied()).collect();
    let edges: Vec<Vec<usize>> = nodes.iter().map(within).collect();
    let parts = components(&edges, [0]).into_iter().skip(1);
    parts.map(|part| part.into_iter().map(|node| nodes[node]).collect()).collect()
}
