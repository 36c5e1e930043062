//! Memory for compiled code. A page is writable until it is filled and executable afterwards, never both.
//!
//! Pages are mapped and unmapped many at a time, since each such call to the system interrupts the other threads.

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
    pub fn fill(&mut self, code: &[u8]) -> Option<Executable> {
        // If all code started alike in its page, it would fight for the same cache sets.
        let page = region::page::size();
        let within_page = self.end.next_multiple_of(CACHE_LINE) % page;
        let (block, first_page) = self.room_for(within_page + code.len(), page)?;
        self.end = first_page + within_page + code.len();
        let start = block.as_ptr::<u8>().wrapping_add(first_page + within_page);
        // SAFETY: the bytes lie in pages of the block that are still writable, and that nothing else refers to.
        unsafe {
            start.cast_mut().copy_from_nonoverlapping(code.as_ptr(), code.len());
            region::protect(start, code.len(), Protection::READ_EXECUTE).ok()?;
        }
        Some(Executable { start, _block: block })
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
        let filled: Vec<_> = sources.iter().map(|source| pages.fill(source).unwrap()).collect();
        drop(pages);
        for (source, code) in sources.iter().zip(filled) {
            // SAFETY: the code keeps its pages, which are readable.
            assert!(unsafe { std::slice::from_raw_parts(code.start(), source.len()) } == source);
            let mut regions = region::query_range(code.start(), source.len()).unwrap();
            assert!(regions.all(|region| region.unwrap().protection() == Protection::READ_EXECUTE));
        }
    }
}
