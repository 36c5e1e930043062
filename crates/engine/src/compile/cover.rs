//! Covers the elements of a chunk's lanes with a few of the host's vectors.

use smallvec::SmallVec;

use crate::stride::Stride;

/// Each vector starts at an element, or else ends with the last. So only a lone one reaches past the elements.
pub struct Cover {
    /// From lane 0's element.
    pub starts: SmallVec<[i32; 4]>,
    /// For each lane, its vector and the byte of that at which its element lies.
    places: SmallVec<[(usize, u32); 16]>,
}

impl Cover {
    /// For elements of 1, 2 or 4 bytes. `None` if that takes more than the `most` vectors, or if an element would lie
    /// across two of a vector's words. The stride must have an extent.
    pub fn of(stride: &Stride, bytes: u32, lanes: u32, most: usize) -> Option<Self> {
        let offsets: SmallVec<[i32; 16]> = (0..lanes).map(|lane| stride.of(lane) as i32).collect();
        offsets.iter().all(|offset| offset % bytes as i32 == 0).then_some(())?;
        let (mut sorted, reach) = (offsets.clone(), 4 * lanes - bytes);
        sorted.sort_unstable();
        let latest = sorted[sorted.len() - 1].saturating_sub_unsigned(reach).max(sorted[0]);
        let holds = |start: i32, offset: i32| start <= offset && offset.abs_diff(start) <= reach;
        let mut starts = SmallVec::<[i32; 4]>::new();
        for offset in sorted {
            if starts.last().is_none_or(|&start| !holds(start, offset)) {
                (starts.len() < most).then(|| starts.push(offset.min(latest)))?;
            }
        }
        let place = |&offset: &i32| {
            let vector = starts.iter().position(|&start| holds(start, offset))?;
            Some((vector, offset.abs_diff(starts[vector])))
        };
        Some(Self { places: offsets.iter().map(place).collect::<Option<_>>()?, starts })
    }

    /// For a lane of any chunk: its vector, and the byte of that.
    pub fn place(&self, lane: u32) -> (usize, u32) {
        self.places[lane as usize % self.places.len()]
    }
}
