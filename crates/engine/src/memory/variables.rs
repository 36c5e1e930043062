//! A launch's own copy of the segments that the kernel can write.

use std::alloc;

use lanesmith_ir::{Layout, Segment};
use memmap2::MmapMut;

/// Each segment starts at a multiple of this, so that atomics on it are aligned.
const ALIGNMENT: usize = 16;

/// Pages of zeros stay untouched, so that a huge variable takes only the memory that the kernel uses.
pub struct Variables(Option<MmapMut>);

impl Variables {
    pub fn of(layout: &Layout) -> Self {
        static ZEROS: [u8; 4096] = [0; 4096];
        let size = layout.segments.iter().map(room).sum();
        let no_memory = |_| alloc::handle_alloc_error(alloc::Layout::array::<u8>(size).expect("it has an address"));
        let mut variables = Self((size > 0).then(|| MmapMut::map_anon(size).unwrap_or_else(no_memory)));
        for (segment, copy) in variables.by_segment(layout) {
            let pages = copy.chunks_mut(ZEROS.len()).zip(segment.bytes.chunks(ZEROS.len()));
            for (copy, page) in pages.filter(|(_, page)| !ZEROS.starts_with(page)) {
                copy[..page.len()].copy_from_slice(page);
            }
        }
        variables
    }

    /// Each segment with its copy, which is empty if it is not writable.
    pub(super) fn by_segment<'a>(
        &'a mut self,
        layout: &'a Layout,
    ) -> impl Iterator<Item = (&'a Segment, &'a mut [u8])> {
        let mut rest = self.0.as_deref_mut().unwrap_or_default();
        layout.segments.iter().map(move |segment| {
            let copy = rest.split_off_mut(..room(segment)).expect("the variables are those of this layout");
            (segment, copy.get_mut(..segment.size()).unwrap_or_default())
        })
    }
}

fn room(segment: &Segment) -> usize {
    if segment.writable { segment.size().next_multiple_of(ALIGNMENT) } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_writable_segment_gets_an_aligned_copy_with_its_zeros() {
        let mut layout = Layout::default();
        let sparse = [vec![0; 5000], vec![7]].concat();
        layout.segments = vec![
            Segment::new("odd", 0, vec![1, 2, 3], true),
            Segment::new("constant", 0, vec![4; 9], false),
            Segment::new("empty", 0, vec![], true),
            Segment { zeros: 2, ..Segment::new("sparse", 0, sparse.clone(), true) },
        ];
        let mut variables = Variables::of(&layout);
        let copies: Vec<&[u8]> = variables.by_segment(&layout).map(|(_, copy)| &*copy).collect();
        assert_eq!(copies, [&[1, 2, 3], &[][..], &[], &[sparse, vec![0; 2]].concat()]);
        assert_eq!(copies[3].as_ptr().addr() % ALIGNMENT, 0);
    }
}
