//! Finds the node at a location.

use std::hash::BuildHasher;

use lanesmith_ir::Location;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Node, NodeId};

const RECENT: usize = 32;

/// Most nodes are made in order of address, and are never looked for again. A list of those costs less than a map.
#[derive(Clone, Default)]
pub struct Directory {
    rising: Vec<NodeId>,
    others: FxHashMap<Location, NodeId>,
    /// Some that have been looked for again, by a hash of their location. A return asks for its place each time.
    recent: [Option<NodeId>; RECENT],
}

impl Directory {
    /// If there is none, it is noted as the next of the `nodes`. `follows` says that it comes straight after another.
    pub fn find_or_note(&mut self, location: Location, follows: bool, nodes: &[Node]) -> Option<NodeId> {
        let slot = FxBuildHasher.hash_one(location) as usize % RECENT;
        if self.recent[slot].is_none_or(|id| nodes[id.index()].location != location) {
            self.recent[slot] = Some(self.search_or_note(location, follows, nodes)?);
        }
        self.recent[slot]
    }

    fn search_or_note(&mut self, location: Location, follows: bool, nodes: &[Node]) -> Option<NodeId> {
        let of = |id: &NodeId| nodes[id.index()].location;
        let is_beyond = self.rising.last().is_none_or(|last| of(last) < location);
        if !is_beyond && let Ok(at) = self.rising.binary_search_by_key(&location, of) {
            return Some(self.rising[at]);
        }
        let (found, new) = (self.others.get(&location).copied(), NodeId::new(nodes.len()));
        match found {
            None if follows && is_beyond => self.rising.push(new),
            None => _ = self.others.insert(location, new),
            Some(_) => {}
        }
        found
    }
}
