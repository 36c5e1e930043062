use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

/// Interns names, each within a numbered scope. Ids count up from 0, and no name has an allocation of its own.
#[derive(Default)]
pub(crate) struct Names {
    /// Each id with its hash, so that growing the table reads no names.
    table: HashTable<(u32, u32)>,
    entries: Vec<Entry>,
    text: Vec<u8>,
}

struct Entry {
    start: usize,
    length: u32,
    scope: u32,
}

impl Names {
    #[inline]
    pub fn find(&self, scope: u32, name: &[u8]) -> Option<u32> {
        let hash = hash(scope, name);
        let same = |&(id, other): &(u32, u32)| other == hash && self.scope(id) == scope && self.name(id) == name;
        self.table.find(spread(hash), same).map(|&(id, _)| id)
    }

    /// Adds a name that is not there yet.
    pub fn add(&mut self, scope: u32, name: &[u8]) -> u32 {
        let (id, hash) = (self.entries.len() as u32, hash(scope, name));
        self.entries.push(Entry { start: self.text.len(), length: name.len() as u32, scope });
        self.text.extend_from_slice(name);
        self.table.insert_unique(spread(hash), (id, hash), |&(_, hash)| spread(hash));
        id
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

#[inline]
fn hash(scope: u32, name: &[u8]) -> u32 {
    let mut hasher = FxHasher::with_seed(scope as usize);
    hasher.write(name);
    hasher.finish() as u32
}

/// The table takes the bucket from a hash's low bits and the tag from its high bits.
#[inline]
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
