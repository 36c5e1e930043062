//! Compiled loads read whole vectors. None may reach past a buffer, which here lies between two forbidden pages.

use fastrand::Rng;
use lanesmith_ir::*;
use region::Protection;

use crate::harness::*;

const ROUND: Reg = Reg::Scalar(0);
const ROUNDS: u32 = 24;

#[allow(unsafe_code)]
fn with_fenced_page(use_it: impl FnOnce(&[u8])) {
    let size = region::page::size();
    let mut pages = region::alloc(3 * size, Protection::NONE).unwrap();
    let start = pages.as_mut_ptr::<u8>().wrapping_add(size);
    // SAFETY: the middle page belongs to the allocation, which nothing else refers to and which outlives the slice.
    let page = unsafe {
        region::protect(start, size, Protection::READ_WRITE).unwrap();
        std::slice::from_raw_parts_mut(start, size)
    };
    Rng::with_seed(1).fill(page);
    use_it(page);
}

/// The wave's addresses move an element in each round, until they come to one end of the page.
fn walk_to_the_end(page: &[u8], bytes: u32, step: i32, is_rising: bool) {
    let (span, size) = (31 * step.unsigned_abs(), page.len() as u32);
    let offset = |round: u32, lane: u32| {
        let left = (ROUNDS - 1 - round) * bytes;
        let lowest = if is_rising { size - bytes - span - left } else { left };
        (lowest + if step < 0 { span } else { 0 }).wrapping_add_signed(step * lane as i32)
    };
    let code: Code = &|at, b| {
        if at > 0 {
            return finish(b, b.read(v(0)));
        }
        let moved = b.mul(b.read(ROUND), offset(1, 0).wrapping_sub(offset(0, 0)));
        let address = Wide { lo: b.add(b.add(moved, offset(0, 0)), b.mul(item(b), step as u32)), ..INPUT.into() };
        b.write(v(0), b.add(b.read(v(0)), b.load(Access::new(Space::Global, bytes as u8, 1), address)[0]));
        b.write(ROUND, b.add(b.read(ROUND), 1));
        b.guard(b.below(b.read(ROUND), ROUNDS));
        b.jump(0);
    };
    let element =
        |at: u32| page[at as usize..][..bytes as usize].iter().rfold(0, |word, &byte| word << 8 | u32::from(byte));
    let sum = |lane| (0..ROUNDS).map(|round| element(offset(round, lane))).fold(0, u32::wrapping_add);
    for options in every_way() {
        let setup = Setup::group_of(32);
        let output = setup.run_on(page, None, &options, setup.listing(code)).unwrap();
        assert_eq!(output, (0..32).map(sum).collect::<Vec<_>>(), "{bytes} bytes, by {step}");
    }
}

#[test]
fn loads_read_nothing_outside_their_buffer() {
    with_fenced_page(|page| {
        for (bytes, step) in
            [1, 2, 4].into_iter().flat_map(|bytes| [-12, -4, -1, 1, 2, 3, 5, 6, 8, 12].map(|step| (bytes, step)))
        {
            [true, false].into_iter().for_each(|is_rising| walk_to_the_end(page, bytes, step, is_rising));
        }
    });
}
