//! The latest accesses to each part of memory.

use std::ops::Range;

use lanesmith_engine::ExtentKind;

use super::stamp::{Stamp, Viewpoint, distance};
use crate::check::reach::Run;

const PAGE_BYTES: usize = 2048;

/// A kind of stamp that each cell has. Of loads and of atomic writes a cell keeps two: the latest, and in the next
/// plane the one that was furthest from it. A later access can hardly be in order with both and not with the rest.
pub mod plane {
    pub const STORE: usize = 0;
    pub const ATOMIC: usize = 1;
    pub const LOAD: usize = 3;
    pub const COUNT: usize = 5;
}

/// The lanes in a row, as a logarithm.
const ROW_SHIFT: u32 = 5;

/// Its cells are as large as every access so far allows. A plane is empty until it gets a stamp.
pub struct Page {
    /// The logarithm of a cell's bytes.
    shift: u32,
    /// Whether each cell is a row of lanes at adjacent addresses, and has the stamp of the first. Most of a large
    /// array is only ever reached so.
    has_rows: bool,
    planes: [Box<[Stamp]>; plane::COUNT],
}

/// The cells of one page that a run covers.
pub struct Cells<'a> {
    page: &'a mut Page,
    first: usize,
    pub count: usize,
    /// How many of the run's bytes come before them.
    skipped: usize,
    /// Turns a distance in bytes into one in lanes.
    lane_shift: u32,
}

type Pages = Vec<Option<Box<Page>>>;

#[derive(Default)]
pub struct History {
    /// Each memory's first address, or `None` for shared memory, and its pages.
    memories: Vec<(Option<u64>, Pages)>,
}

impl History {
    /// The cells of a run from byte `skipped` on, as far as the end of the page. Unless the run is of one lane, the
    /// lanes' size must be a power of two.
    #[inline(always)]
    pub fn cells(&mut self, run: &Run, skipped: usize) -> Cells<'_> {
        let key = (run.memory == ExtentKind::Global).then_some(run.base);
        let index = self.memories.iter().position(|memory| memory.0 == key).unwrap_or_else(|| {
            self.memories.push((key, Vec::new()));
            self.memories.len() - 1
        });
        let (pages, offset) = (&mut self.memories[index].1, run.offset as usize + skipped);
        if pages.len() <= offset / PAGE_BYTES {
            pages.resize_with(offset / PAGE_BYTES + 1, || None);
        }
        let lane_shift = run.bytes.next_power_of_two().ilog2();
        let is_rows = run.stride == 1 << lane_shift
            && (run.first | run.lanes | run.offset as usize >> lane_shift).is_multiple_of(1 << ROW_SHIFT)
            && run.offset.is_multiple_of(run.bytes as u64);
        let shift =
            if is_rows { lane_shift + ROW_SHIFT } else { (run.offset as usize | run.bytes | 4).trailing_zeros() };
        let new = || Box::new(Page { shift, has_rows: is_rows, planes: Default::default() });
        let page = pages[offset / PAGE_BYTES].get_or_insert_with(new);
        if page.has_rows && !(is_rows && shift == page.shift) {
            page.split(shift.min(lane_shift).min(page.shift - ROW_SHIFT).min(2));
        } else if !page.has_rows && shift.min(lane_shift) < page.shift {
            page.split(shift.min(lane_shift));
        }
        let bytes = (run.length() - skipped).min(PAGE_BYTES - offset % PAGE_BYTES);
        Cells { first: (offset % PAGE_BYTES) >> page.shift, count: bytes >> page.shift, page, skipped, lane_shift }
    }
}

impl Page {
    #[cold]
    fn split(&mut self, shift: u32) {
        let (parts, has_rows) = (1 << (self.shift - shift), self.has_rows);
        let part = move |stamp: Stamp, part: usize| match stamp {
            Stamp::NONE => stamp,
            _ => stamp.later_lane(if has_rows { (part << ROW_SHIFT) / parts } else { 0 }),
        };
        for plane in &mut self.planes {
            *plane = plane.iter().flat_map(|&stamp| (0..parts).map(move |index| part(stamp, index))).collect();
        }
        (self.shift, self.has_rows) = (shift, false);
    }

    #[inline(always)]
    fn fill(&mut self, plane: usize) {
        if self.planes[plane].is_empty() {
            self.planes[plane] = vec![Stamp::NONE; PAGE_BYTES >> self.shift].into();
        }
    }
}

impl Cells<'_> {
    /// The bytes of the run, counted from its first, that a cell holds.
    #[inline(always)]
    pub fn bytes(&self, cell: usize) -> Range<usize> {
        self.skipped + (cell << self.page.shift)..self.skipped + ((cell + 1) << self.page.shift)
    }

    /// Gives each cell's stamp, from that of the run's first lane.
    #[inline(always)]
    fn stamps(&self, own: Stamp) -> impl Fn(usize) -> Stamp + use<> {
        let (skipped, shift, lane_shift) = (self.skipped, self.page.shift, self.lane_shift);
        #[inline(always)]
        move |cell| own.later_lane((skipped + (cell << shift)) >> lane_shift)
    }

    #[inline(always)]
    pub fn get(&self, plane: usize, cell: usize) -> Stamp {
        self.page.planes[plane].get(self.first + cell).copied().unwrap_or(Stamp::NONE)
    }

    /// The latest atomic write, and another.
    #[inline(always)]
    pub fn atomics(&self, cell: usize) -> [Stamp; 2] {
        [self.get(plane::ATOMIC, cell), self.get(plane::ATOMIC + 1, cell)]
    }

    /// Whether the stamps in a plane are all plainly in order with the run's.
    #[inline(always)]
    pub fn are_ordered(&self, plane: usize, view: &Viewpoint, own: Stamp) -> bool {
        let Some(earlier) = self.page.planes[plane].get(self.first..self.first + self.count) else { return true };
        let (own, mut furthest) = (self.stamps(own), distance::NONE);
        for (cell, &earlier) in earlier.iter().enumerate() {
            furthest |= view.distance(earlier, own(cell));
        }
        furthest == distance::NONE
    }

    pub fn set(&mut self, plane: usize, cell: usize, stamp: Stamp) {
        self.page.fill(plane);
        self.page.planes[plane][self.first + cell] = stamp;
    }

    #[inline(always)]
    pub fn record(&mut self, plane: usize, view: &Viewpoint, own: Stamp) {
        let (cells, stamp) = (self.first..self.first + self.count, self.stamps(own));
        if plane == plane::STORE || self.page.planes[plane + 1].is_empty() && self.are_ordered(plane, view, own) {
            self.page.fill(plane);
            for (cell, latest) in self.page.planes[plane][cells].iter_mut().enumerate() {
                *latest = stamp(cell);
            }
            return;
        }
        self.page.fill(plane + 1);
        let [latest, furthest, ..] = &mut self.page.planes[plane..] else { return };
        for (cell, (latest, furthest)) in latest[cells.clone()].iter_mut().zip(&mut furthest[cells]).enumerate() {
            let own = stamp(cell);
            let is_further = view.distance(*latest, own) >= view.distance(*furthest, own).max(distance::LANES);
            (*latest, *furthest) = (own, if is_further { *latest } else { *furthest });
        }
    }
}
