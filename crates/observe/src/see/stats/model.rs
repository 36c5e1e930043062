//! What an access costs in a simple model of GPU memory.

use std::ops::Range;

const BANKS: u64 = 32;
const BANK_BYTES: u64 = 4;
const SECTOR_BYTES: u64 = 32;

/// The requests and the bank conflicts of one access to shared memory, given each lane and its offset in lane order.
///
/// Lanes that read or write one word share a pass, but atomic operations on it take turns.
pub fn banks(lanes: &[(u32, u64)], bytes: u64, is_atomic: bool) -> (u64, u64) {
    let together = (BANKS * BANK_BYTES / bytes.next_power_of_two().max(BANK_BYTES)) as u32;
    let (mut requests, mut conflicts, mut words) = (0, 0, Vec::new());
    for request in lanes.chunk_by(|a, b| a.0 / together == b.0 / together) {
        words.clear();
        words.extend(request.iter().flat_map(|&(_, offset)| units(offset..offset + bytes, BANK_BYTES)));
        if !is_atomic {
            words.sort_unstable();
            words.dedup();
        }
        let mut passes = [0; BANKS as usize];
        words.iter().for_each(|word| passes[(word % BANKS) as usize] += 1);
        requests += 1;
        conflicts += passes.into_iter().max().unwrap_or(1) - 1;
    }
    (requests, conflicts)
}

/// How many sectors these bytes touch, and the fewest that could hold them.
pub fn sectors(touched: &mut [Range<u64>]) -> (u64, u64) {
    touched.sort_unstable_by_key(|range| range.start);
    let bytes = union_size(touched.iter().cloned());
    (union_size(touched.iter().map(|range| units(range.clone(), SECTOR_BYTES))), bytes.div_ceil(SECTOR_BYTES))
}

/// The blocks of `size` bytes that `bytes` overlaps.
fn units(bytes: Range<u64>, size: u64) -> Range<u64> {
    bytes.start / size..bytes.end.div_ceil(size)
}

/// The ranges are in order of their starts.
fn union_size(ranges: impl Iterator<Item = Range<u64>>) -> u64 {
    let add = |(size, end): (u64, u64), range: Range<u64>| {
        (size + range.end.saturating_sub(range.start.max(end)), end.max(range.end))
    };
    ranges.fold((0, 0), add).0
}

#[cfg(test)]
mod tests {
    use super::{banks, sectors};

    #[test]
    fn a_stride_conflicts_as_often_as_it_shares_factors_with_32() {
        let strided = |lanes: u32, stride: u64| (0..lanes).map(|lane| (lane, u64::from(lane) * stride)).collect();
        let cost = |lanes: Vec<_>, bytes| banks(&lanes, bytes, false);
        assert_eq!([0, 4, 8, 128, 132].map(|stride| cost(strided(32, stride), 4).1), [0, 0, 1, 31, 0]);
        assert_eq!(cost(strided(64, 4), 4), (2, 0));
        assert_eq!(cost(strided(32, 1), 1), (1, 0));
        assert_eq!(cost(strided(32, 16), 16), (4, 0));
        assert_eq!(cost(strided(32, 16), 8), (2, 2));
        assert_eq!(banks(&strided(32, 0), 4, true), (1, 31));
    }

    #[test]
    fn sectors_are_counted_once() {
        let cost = |start: u64, stride: u64| {
            sectors(&mut (0..32).rev().map(|lane| start + lane * stride).map(|at| at..at + 4).collect::<Vec<_>>())
        };
        assert_eq!(
            [cost(0, 4), cost(4, 4), cost(0, 8), cost(0, 128), cost(0, 0)],
            [(4, 4), (5, 4), (8, 4), (32, 4), (1, 1)]
        );
    }
}
