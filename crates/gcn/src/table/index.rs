//! Finding a row.

use std::sync::OnceLock;

use super::{FAMILIES, SYNONYMS, rows};
use crate::{Encoding, Generation, Row, Traits};

const GENERATIONS: usize = Generation::ALL.len();

/// Where each encoding's opcodes start among all, and where the last one's end.
const FIRSTS: [usize; FAMILIES.len() + 1] = {
    let (mut firsts, mut family) = ([0; _], 0);
    while family < FAMILIES.len() {
        firsts[family + 1] = firsts[family] + opcode_count(FAMILIES[family]);
        family += 1;
    }
    firsts
};

type Places = [u16; FIRSTS[FAMILIES.len()]];

/// For each opcode, the index of its row in its family, or one past any. Building it at run time would read every row,
/// which takes longer than lifting a small kernel.
static PLACES: [Places; GENERATIONS] = {
    let (mut all, mut generation) = ([[0; _]; _], 0);
    while generation < GENERATIONS {
        all[generation] = places(Generation::ALL[generation]);
        generation += 1;
    }
    all
};

const fn opcode_count(rows: &[Row]) -> usize {
    let (mut count, mut at) = (0, 0);
    while at < rows.len() * GENERATIONS {
        if let Some(opcode) = rows[at / GENERATIONS].opcode(Generation::ALL[at % GENERATIONS])
            && opcode as usize >= count
        {
            count = opcode as usize + 1;
        }
        at += 1;
    }
    count
}

const fn places(generation: Generation) -> Places {
    let (mut places, mut family, mut at) = ([u16::MAX; _], 0, 0);
    while family < FAMILIES.len() {
        let row = &FAMILIES[family][at];
        if let (Some(opcode), false) = (row.opcode(generation), row.is(Traits::PHANTOM)) {
            places[FIRSTS[family] + opcode as usize] = at as u16;
        }
        (family, at) = if at + 1 < FAMILIES[family].len() { (family, at + 1) } else { (family + 1, 0) };
    }
    places
}

/// The row that has `opcode` in `encoding`.
#[inline]
pub(crate) fn by_opcode(generation: Generation, encoding: Encoding, opcode: u16) -> Option<&'static Row> {
    let family = encoding as usize;
    let place = PLACES[generation as usize][FIRSTS[family]..FIRSTS[family + 1]].get(usize::from(opcode))?;
    FAMILIES[family].get(usize::from(*place))
}

/// No mnemonic is longer, even with a suffix.
pub(crate) const LONGEST_NAME: usize = 40;

const BUCKETS: usize = 4096;

/// One generation's mnemonics, in an open-addressed hash table. It is built when it is first needed.
pub(crate) struct Names {
    /// Indexes into `entries`, counted from 1.
    buckets: Box<[u16; BUCKETS]>,
    entries: Vec<(&'static str, &'static Row)>,
}

impl Names {
    pub(crate) fn of(generation: Generation) -> &'static Self {
        static INDEXES: [OnceLock<Names>; GENERATIONS] = [const { OnceLock::new() }; GENERATIONS];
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
