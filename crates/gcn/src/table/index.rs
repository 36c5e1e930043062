//! Finding a row. Each index is built for one generation when it is first needed.

use std::sync::OnceLock;

use super::{FAMILIES, SYNONYMS, rows};
use crate::{Encoding, Generation, Row, Traits};

/// The row that has `opcode` in `encoding`.
#[inline]
pub(crate) fn by_opcode(generation: Generation, encoding: Encoding, opcode: u16) -> Option<&'static Row> {
    type Opcodes = OnceLock<Vec<Option<&'static Row>>>;
    static INDEXES: [[Opcodes; FAMILIES.len()]; 7] = [const { [const { OnceLock::new() }; FAMILIES.len()] }; 7];
    let index = INDEXES[generation as usize][encoding as usize].get_or_init(|| {
        let mut index = Vec::new();
        for row in FAMILIES[encoding as usize].iter().filter(|row| !row.is(Traits::PHANTOM)) {
            if let Some(opcode) = row.opcode(generation).map(usize::from) {
                index.resize(index.len().max(opcode + 1), None);
                index[opcode] = Some(row);
            }
        }
        index
    });
    *index.get(usize::from(opcode))?
}

/// No mnemonic is longer, even with a suffix.
pub(crate) const LONGEST_NAME: usize = 40;

const BUCKETS: usize = 4096;

/// One generation's mnemonics, in an open-addressed hash table.
pub(crate) struct Names {
    /// Indexes into `entries`, counted from 1.
    buckets: Box<[u16; BUCKETS]>,
    entries: Vec<(&'static str, &'static Row)>,
}

impl Names {
    pub(crate) fn of(generation: Generation) -> &'static Self {
        static INDEXES: [OnceLock<Names>; 7] = [const { OnceLock::new() }; 7];
        INDEXES[generation as usize].get_or_init(|| {
            let mut names = Self { buckets: Box::new([0; BUCKETS]), entries: Vec::with_capacity(1280) };
            rows().filter(|row| row.opcode(generation).is_some()).for_each(|row| names.insert(row.name, row));
            for (synonyms, ..) in SYNONYMS.iter().filter(|(_, first, last)| (*first..=*last).contains(&generation)) {
                let row = synonyms.iter().find_map(|name| names.get(name.as_bytes())).expect("synonyms name a row");
                synonyms.iter().for_each(|name| names.insert(name, row));
            }
            names
        })
    }

    /// Every name, with its row.
    pub(crate) fn entries(&self) -> &[(&'static str, &'static Row)] {
        &self.entries
    }

    /// Finds a lower-case name.
    #[inline]
    pub(crate) fn get(&self, name: &[u8]) -> Option<&'static Row> {
        let entry = self.buckets[self.bucket(name)].checked_sub(1)?;
        Some(self.entries[usize::from(entry)].1)
    }

    fn insert(&mut self, name: &'static str, row: &'static Row) {
        let bucket = self.bucket(name.as_bytes());
        if self.buckets[bucket] == 0 {
            self.entries.push((name, row));
            self.buckets[bucket] = self.entries.len() as u16;
        }
    }

    /// Where `name` is, or would be put.
    #[inline]
    fn bucket(&self, name: &[u8]) -> usize {
        let mut bucket = hash(name);
        while let Some(entry) = self.buckets[bucket].checked_sub(1)
            && !same(self.entries[usize::from(entry)].0.as_bytes(), name)
        {
            bucket = (bucket + 1) % BUCKETS;
        }
        bucket
    }
}

/// The first, middle and last eight bytes, which tell nearly all mnemonics apart and are all of one of up to 24.
#[inline(always)]
fn words(name: &[u8]) -> Option<[u64; 3]> {
    let last = name.len().checked_sub(8)?;
    let eight = |at: usize| name[at..].first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes));
    Some([eight(0), eight(last / 2), eight(last)])
}

/// Spares most names the call that comparing slices makes.
#[inline(always)]
fn same(a: &[u8], b: &[u8]) -> bool {
    match (words(a), words(b)) {
        (Some([a0, a1, a2]), Some([b0, b1, b2])) if a.len() == b.len() && a.len() <= 24 => {
            (a0 ^ b0) | (a1 ^ b1) | (a2 ^ b2) == 0
        }
        _ => a == b,
    }
}

#[inline]
fn hash(name: &[u8]) -> usize {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let mixed = match words(name) {
        Some([first, middle, last]) => (first.wrapping_mul(ODD) ^ middle).rotate_left(29).wrapping_mul(ODD) ^ last,
        None => name.iter().fold(0, |word, byte| word << 8 | u64::from(*byte)),
    };
    ((mixed ^ mixed >> 32).wrapping_mul(ODD) >> (64 - BUCKETS.ilog2())) as usize
}
