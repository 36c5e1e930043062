//! Finds equal items in a list that is kept elsewhere.
//!
//! A map would hold a second copy of each, and translating is quick only while it touches little memory.

use std::hash::{BuildHasher, Hash};

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::FxBuildHasher;

/// For each item, part of its hash and its index.
#[derive(Default)]
pub struct Lookup(HashTable<(u32, u32)>);

/// The table takes bits from both ends of a hash.
fn spread(part: u32) -> u64 {
    u64::from(part) << 32 | u64::from(part)
}

impl Lookup {
    /// The index of an item that `is_equal` to this one. If there is none, it is noted that this one is at `index`.
    #[inline]
    pub fn find_or_note(&mut self, item: &impl Hash, index: usize, is_equal: impl Fn(usize) -> bool) -> Option<u32> {
        let part = FxBuildHasher.hash_one(item) as u32;
        if self.0.len() == self.0.capacity() {
            // Growing is much of the cost, so it is done in large steps.
            self.reserve(3 * self.0.len() + 28);
        }
        let is_same = |&(other, at): &(u32, u32)| other == part && is_equal(at as usize);
        match self.0.entry(spread(part), is_same, |&(part, _)| spread(part)) {
            Entry::Occupied(found) => Some(found.get().1),
            Entry::Vacant(room) => {
                room.insert((part, index as u32));
                None
            }
        }
    }

    pub fn reserve(&mut self, items: usize) {
        self.0.reserve(items, |&(part, _)| spread(part));
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
