//! The order of the symbols that `-S` adds.
//!
//! clrxasm writes them as they lie in its hash table, which is GCC's `std::unordered_map`. To give the same bytes, this
//! works out that order from the order in which the symbols were first mentioned.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

/// The table has the first of these that is at least the number of its entries.
const BUCKET_COUNTS: [usize; 18] =
    [13, 29, 59, 127, 257, 541, 1109, 2357, 5087, 10273, 20753, 42043, 85229, 172933, 351061, 712697, 1447153, 2938679];

fn hash(name: &str) -> u64 {
    name.bytes().fold(0, |hash, byte| (hash << 8 ^ u64::from(byte)).wrapping_mul(0xbf14_6a3d))
}

/// An entry goes to the front of its bucket, and a bucket that was empty to the front of the table. When the table
/// grows, its entries are added to the new one in their order.
pub(super) fn in_table_order<T: Copy>(mut entries: Vec<T>, name: impl Fn(&T) -> &str) -> Vec<T> {
    for buckets in BUCKET_COUNTS {
        let mut first_uses = FxHashMap::default();
        let rank = |(position, &entry)| {
            let first_use = *first_uses.entry(hash(name(&entry)) % buckets as u64).or_insert(position);
            (Reverse((first_use, position)), entry)
        };
        let mut ranked: Vec<_> = entries.iter().take(buckets).enumerate().map(rank).collect();
        ranked.sort_unstable_by_key(|&(rank, _)| rank);
        entries.splice(..ranked.len(), ranked.into_iter().map(|(_, entry)| entry));
        if entries.len() <= buckets {
            break;
        }
    }
    entries
}
