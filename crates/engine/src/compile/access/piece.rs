//! The vectors of memory that a chunk's lanes store into.

use smallvec::SmallVec;

use crate::memory::Site;
use crate::stride::Stride;

/// With more vectors than this for a chunk, it is as quick to store lane by lane.
pub const MOST_PIECES: usize = 4;

/// A byte of one of the words that a lane stores.
#[derive(Clone, Copy)]
pub struct Part {
    pub lane: u8,
    pub word: u8,
    pub byte: u8,
}

pub struct Piece {
    /// From lane 0's element.
    pub start: i32,
    /// What is stored in each of its bytes.
    pub parts: SmallVec<[Option<Part>; 64]>,
}

impl Piece {
    /// For a chunk of so many `lanes`. `None` if they store over each other, or need more than the `most` pieces. The
    /// stride must have an extent.
    pub fn all_of(stride: &Stride, site: &Site, lanes: u32, most: usize) -> Option<Vec<Self>> {
        let (bytes, mut elements) = (site.access.bytes.min(4), SmallVec::<[_; 64]>::new());
        for (word, &(distance, _)) in (0..).zip(site.words()) {
            elements.extend((0..lanes).map(|lane| (stride.of(lane) as i32 + distance as i32, lane as u8, word)));
        }
        elements.sort_unstable();
        elements.is_sorted_by(|a, b| a.0 + i32::from(bytes) <= b.0).then_some(())?;
        let (mut pieces, size) = (Vec::<Self>::new(), 4 * lanes as usize);
        for (first, lane, word) in elements {
            for (offset, byte) in (first..).zip(0..bytes) {
                if pieces.last().is_none_or(|piece| offset.abs_diff(piece.start) as usize >= size) {
                    (pieces.len() < most)
                        .then(|| pieces.push(Self { start: offset, parts: SmallVec::from_elem(None, size) }))?;
                }
                let piece = pieces.last_mut()?;
                piece.parts[offset.abs_diff(piece.start) as usize] = Some(Part { lane, word, byte });
            }
        }
        Some(pieces)
    }

    /// Whether the elements' words are its words.
    pub fn has_whole_words(&self) -> bool {
        (0..).zip(&self.parts).all(|(at, part)| part.is_none_or(|part| part.byte == at % 4))
    }

    /// Its words, with what `byte` makes of each part, and zero where there is none.
    pub fn by_byte(&self, byte: impl Fn(Part) -> u8) -> Vec<u32> {
        let words = self.parts.as_chunks().0.iter().map(|parts| parts.map(|part| part.map_or(0, &byte)));
        words.map(u32::from_le_bytes).collect()
    }

    /// A word for each of its words: what `word` makes of the part that starts it, or else zero.
    pub fn by_word(&self, word: impl Fn(Part) -> u32) -> Vec<u32> {
        self.parts.iter().step_by(4).map(|part| part.map_or(0, &word)).collect()
    }
}
