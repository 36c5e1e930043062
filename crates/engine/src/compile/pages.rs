//! Memory for compiled code. A page is writable until it is filled and executable afterwards, never both.
//!
//! Pages are mapped, protected and unmapped many at a time, since each such call interrupts the other threads.

use std::rc::Rc;

use region::{Allocation, Protection};

/// Pages that are never touched cost nothing.
const BLOCK_BYTES: usize = 1 << 20;
const CACHE_LINE: usize = 64;

/// Code that is ready to run.
pub struct Executable {
    start: *const u8,
    _block: Rc<Allocation>,
}

impl Executable {
    pub fn start(&self) -> *const u8 {
        self.start
    }
}

#[derive(Default)]
pub struct Pages {
    block: Option<Rc<Allocation>>,
    /// Where the last code ends in the block.
    end: usize,
}

impl Pages {
    /// `None` if the system gives no executable memory.
    pub fn fill(&mut self, pieces: &[Vec<u8>]) -> Option<Vec<Executable>> {
        // If all code started alike in its page, it would fight for the same cache sets.
        let (page, size) = (region::page::size(), |piece: &Vec<u8>| piece.len().next_multiple_of(CACHE_LINE));
        let (within_page, bytes) = (self.end % page, pieces.iter().map(size).sum::<usize>());
        let (block, first_page) = self.room_for(within_page + bytes, page)?;
        self.end = first_page + within_page;
        let (first, mut filled) = (block.as_ptr::<u8>().wrapping_add(self.end), Vec::new());
        for piece in pieces {
            let start = block.as_ptr::<u8>().wrapping_add(self.end);
            // SAFETY: the bytes lie in pages of the block that are still writable, and that nothing else refers to.
            unsafe { start.cast_mut().copy_from_nonoverlapping(piece.as_ptr(), piece.len()) };
            filled.push(Executable { start, _block: block.clone() });
            self.end += size(piece);
        }
        // SAFETY: nothing writes those pages again.
        unsafe { region::protect(first, bytes, Protection::READ_EXECUTE) }.ok().map(|()| filled)
    }

    /// A block, and the offset of unused pages in it that hold so many bytes.
    fn room_for(&mut self, bytes: usize, page: usize) -> Option<(Rc<Allocation>, usize)> {
        let unused = self.end.next_multiple_of(page);
        if let Some(block) = self.block.as_ref().filter(|block| unused + bytes <= block.len()) {
            return Some((block.clone(), unused));
        }
        let block = region::alloc(bytes.max(BLOCK_BYTES), Protection::READ_WRITE).ok()?;
        Some((self.block.insert(Rc::new(block)).clone(), 0))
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
        let batches = sources.split_inclusive(|_| rng.bool());
        let filled: Vec<_> = batches.flat_map(|batch| pages.fill(batch).unwrap()).collect();
        drop(pages);
        for (source, code) in sources.iter().zip(filled) {
            // SAFETY: the code keeps its pages, which are readable.
            assert!(unsafe { std::slice::from_raw_parts(code.start(), source.len()) } == source);
            let mut regions = region::query_range(code.start(), source.len()).unwrap();
            assert!(regions.all(|region| region.unwrap().protection() == Protection::READ_EXECUTE));
        }
    }
}
