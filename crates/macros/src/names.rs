use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

use crate::scan::same;

/// Interns names, each within a numbered scope. Ids count up from 0, and no name has an allocation of its own.
#[derive(Default)]
pub(crate) struct Names {
    table: HashTable<u32>,
    entries: Vec<Entry>,
    text: Vec<u8>,
}

struct Entry {
    start: usize,
    length: u32,
    hash: u32,
    scope: u32,
}

impl Names {
    #[inline]
    pub fn find(&self, scope: u32, name: &[u8]) -> Option<u32> {
        let is_wanted = |&id: &u32| self.scope(id) == scope && same(self.name(id), name);
        self.table.find(spread(hash(scope, name)), is_wanted).copied()
    }

    /// Adds a name that is not there yet.
    pub fn add(&mut self, scope: u32, name: &[u8]) -> u32 {
        let (id, hash) = (self.entries.len() as u32, hash(scope, name));
        self.entries.push(Entry { start: self.text.len(), length: name.len() as u32, hash, scope });
        self.text.extend_from_slice(name);
        if self.table.len() == self.table.capacity() {
            // Growing the table in the order of the ids reads the entries in sequence.
            self.table = HashTable::with_capacity(2 * self.entries.len());
            (0..id).for_each(|id| self.insert(id));
        }
        self.insert(id);
        id
    }

    #[inline]
    fn insert(&mut self, id: u32) {
        let hash_of = |&id: &u32| spread(self.entries[id as usize].hash);
        self.table.insert_unique(hash_of(&id), id, hash_of);
    }

    #[inline]
    pub fn name(&self, id: u32) -> &[u8] {
        let entry = &self.entries[id as usize];
        &self.text[entry.start..][..entry.length as usize]
    }

    #[inline]
    pub fn scope(&self, id: u32) -> u32 {
        self.entries[id as usize].scope
    }
}

/// Generated names count up, so those that differ only in their last byte get neighbouring buckets. In a large table
/// that saves most of the cache misses.
#[inline]
fn hash(scope: u32, name: &[u8]) -> u32 {
    let (&last, stem) = name.split_last().unwrap_or((&0, name));
    let mut hasher = FxHasher::with_seed(scope as usize);
    hasher.write(stem);
    (hasher.finish() as u32).wrapping_add(u32::from(last).wrapping_mul(1 << 25 | 1))
}

/// The table takes the bucket from a hash's low bits and the tag from its high bits.
#[inline]
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
