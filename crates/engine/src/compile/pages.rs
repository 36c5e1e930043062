//! Memory for compiled code. A page is writable until it is filled and executable afterwards, never both.
//!
//! Pages are mapped, protected and unmapped many at a time, since each such call interrupts the other threads.
//! They all run the same pages, and none can have fetched from one before it was protected.

use std::sync::Arc;

use region::{Allocation, Protection};

/// Pages that are never touched cost nothing.
const BLOCK_BYTES: usize = 1 << 20;
const CACHE_LINE: usize = 64;

struct Block(Allocation);

// SAFETY: it is a mapping's address and length. Any thread may unmap it, and only the holder of its `Pages` writes it.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}

impl Block {
    fn at(&self, offset: usize) -> *const u8 {
        self.0.as_ptr::<u8>().wrapping_add(offset)
    }
}

/// Code that is ready to run.
pub struct Executable {
    block: Arc<Block>,
    offset: usize,
}

impl Executable {
    pub fn start(&self) -> *const u8 {
        self.block.at(self.offset)
    }
}

#[derive(Default)]
pub struct Pages {
    block: Option<Arc<Block>>,
    /// Where the last code ends in the block.
    end: usize,
}

impl Pages {
    /// `None` if the system gives no executable memory.
    pub fn fill(&mut self, pieces: &[&[u8]]) -> Option<Vec<Executable>> {
        if pieces.is_empty() {
            return Some(Vec::new());
        }
        // If all code started alike in its page, it would fight for the same cache sets.
        let (page, size) = (region::page::size(), |piece: &&[u8]| piece.len().next_multiple_of(CACHE_LINE));
        let (within_page, bytes) = (self.end % page, pieces.iter().map(size).sum::<usize>());
        let (block, first_page) = self.room_for(within_page + bytes, page)?;
        self.end = first_page + within_page;
        let (first, mut filled) = (block.at(self.end), Vec::new());
        for piece in pieces {
            // SAFETY: the bytes lie in pages of the block that are still writable, and that nothing else refers to.
            unsafe { block.at(self.end).cast_mut().copy_from_nonoverlapping(piece.as_ptr(), piece.len()) };
            filled.push(Executable { block: block.clone(), offset: self.end });
            self.end += size(piece);
        }
        // SAFETY: nothing writes those pages again.
        unsafe { region::protect(first, bytes, Protection::READ_EXECUTE) }.ok().map(|()| filled)
    }

    /// A block, and the offset of unused pages in it that hold so many bytes.
    fn room_for(&mut self, bytes: usize, page: usize) -> Option<(Arc<Block>, usize)> {
        let unused = self.end.next_multiple_of(page);
        if let Some(block) = self.block.as_ref().filter(|block| unused + bytes <= block.0.len()) {
            return Some((block.clone(), unused));
        }
        let block = region::alloc(bytes.max(BLOCK_BYTES), Protection::READ_WRITE).ok()?;
        Some((self.block.insert(Arc::new(Block(block))).clone(), 0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_of_any_size_stays_whole_and_is_not_writable() {
        let (mut pages, rng) = (Pages::default(), &mut fastrand::Rng::with_seed(1));
        let sizes = [1, 4096, 4032, BLOCK_BYTES, 3 * BLOCK_BYTES + 1].into_iter().chain((0..200).map(|at| 97 * at + 1));
        let sources: Vec<Vec<u8>> = sizes.map(|size| vec![rng.u8(1..); size]).collect();
        let sources: Vec<&[u8]> = sources.iter().map(Vec::as_slice).collect();
        let batches = sources.split_inclusive(|_| rng.bool());
        let filled: Vec<_> = batches.flat_map(|batch| pages.fill(batch).unwrap()).collect();
        drop(pages);
        for (source, code) in sources.iter().zip(filled) {
            // SAFETY: the code keeps its pages, which are readable.
            assert!(unsafe { std::slice::from_raw_parts(code.start(), source.len()) } == *source);
            let mut regions = region::query_range(code.start(), source.len()).unwrap();
            assert!(regions.all(|region| region.unwrap().protection() == Protection::READ_EXECUTE));
        }
    }
}
