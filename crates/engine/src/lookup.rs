//! Finds equal items in a list that is kept elsewhere.
//!
//! A map would hold a second copy of each, and translating is quick only while it touches little memory.

use std::hash::{BuildHasher, Hash};

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::FxBuildHasher;

/// So many items are found by way of one operand, and any more by their hash.
const LONGEST_CHAIN: usize = 6;

/// For each item, part of its hash and its index.
#[derive(Default)]
struct Lookup(HashTable<(u32, u32)>);

/// The table takes bits from both ends of a hash.
fn spread(part: u32) -> u64 {
    u64::from(part) << 32 | u64::from(part)
}

impl Lookup {
    /// The index of an item that `is_equal` to this one. If there is none, it is noted that this one is at `index`.
    fn find_or_note(&mut self, item: &impl Hash, index: usize, is_equal: impl Fn(usize) -> bool) -> Option<u32> {
        let part = FxBuildHasher.hash_one(item) as u32;
        let is_same = |&(other, at): &(u32, u32)| other == part && is_equal(at as usize);
        match self.0.entry(spread(part), is_same, |&(part, _)| spread(part)) {
            Entry::Occupied(found) => Some(found.get().1),
            Entry::Vacant(room) => {
                room.insert((part, index as u32));
                None
            }
        }
    }
}

/// For items that have earlier ones as operands. Equal items have the same latest operand, which few others have.
#[derive(Default)]
pub struct Expressions {
    /// By index.
    links: Vec<Links>,
    others: Lookup,
}

/// Each is 0 for none, since the first item has no operand.
#[derive(Clone, Copy, Default)]
struct Links {
    /// The last item that has this one as its latest operand.
    user: u32,
    /// The item before this one with the same latest operand.
    sibling: u32,
}

impl Expressions {
    /// As [`Lookup::find_or_note`].
    #[inline]
    pub fn find_or_note(
        &mut self,
        item: &impl Hash,
        latest_operand: Option<usize>,
        index: usize,
        is_equal: impl Fn(usize) -> bool,
    ) -> Option<u32> {
        if let Some(operand) = latest_operand {
            if self.links.len() <= index {
                self.links.resize(index + index / 2 + 1, Links::default());
            }
            let mut at = self.links[operand].user;
            for _ in 0..LONGEST_CHAIN {
                if at == 0 {
                    self.links[index].sibling = std::mem::replace(&mut self.links[operand].user, index as u32);
                    return None;
                }
                if is_equal(at as usize) {
                    return Some(at);
                }
                at = self.links[at as usize].sibling;
            }
        }
        self.others.find_or_note(item, index, is_equal)
    }

    pub fn clear(&mut self) {
        self.links.clear();
        self.others.0.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::Expressions;

    #[test]
    fn each_expression_is_found_again_however_many_share_its_operand() {
        let (rng, mut known, mut items) = (&mut fastrand::Rng::with_seed(1), Expressions::default(), vec![]);
        for _ in 0..3000 {
            let item = (rng.usize(..=items.len().min(40)).checked_sub(1), rng.u8(..20));
            let found = known.find_or_note(&item, item.0, items.len(), |at| items[at] == item);
            assert_eq!(found.map(|at| at as usize), items.iter().position(|&other| other == item));
            items.extend(found.is_none().then_some(item));
        }
    }
}
