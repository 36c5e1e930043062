//! Settles a launch's threads so that they keep out of each other's way. Many launches take only milliseconds.

use std::hint::black_box;
use std::sync::{Mutex, PoisonError};

/// About what translating a large kernel takes.
const ROOM_BYTES: usize = 8 << 20;

/// Has the allocator claim room for a thread's translations at once, and not with a system call for each page.
pub fn make_room() {
    // glibc maps the first block of this size by itself, and keeps later ones in the thread's heap.
    (0..2).for_each(|_| drop(black_box(Vec::<u8>::with_capacity(ROOM_BYTES))));
}

/// A new thread frees a few small blocks for its parent, and glibc hands those out again first. To grow one takes the
/// lock of the parent's heap and gives another such block, so they are best held idle.
pub fn parents_blocks() -> [Vec<u8>; 64] {
    black_box(std::array::from_fn(|at| Vec::with_capacity(16 * (1 + at / 4))))
}

/// The cores on which the threads have started. Linux may start one on its parent's core, and leave it there for 10 ms
/// or more while another core is idle.
#[derive(Default)]
pub struct Cores(Mutex<Vec<usize>>);

impl Cores {
    /// Notes the calling thread's core. If that is taken, the thread first moves to a free one, but is not tied to it.
    pub fn claim(&self) {
        let taken = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let others = taken().clone();
        let core = core_apart_from(&others);
        taken().extend(core);
    }
}

#[cfg(target_os = "linux")]
fn core_apart_from(taken: &[usize]) -> Option<usize> {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

    let here = sched_getcpu();
    if !taken.contains(&here) {
        return Some(here);
    }
    let allowed = sched_getaffinity(None).ok()?;
    let mut free = allowed;
    taken.iter().filter(|&&core| core < CpuSet::MAX_CPU).for_each(|&core| free.unset(core));
    // The system refuses an empty set.
    sched_setaffinity(None, &free).ok()?;
    let core = sched_getcpu();
    sched_setaffinity(None, &allowed).ok()?;
    Some(core)
}

#[cfg(not(target_os = "linux"))]
fn core_apart_from(_: &[usize]) -> Option<usize> {
    None
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use rustix::thread::{CpuSet, sched_getaffinity};

    use super::core_apart_from;

    #[test]
    fn a_thread_finds_the_free_core_and_is_not_tied_to_it() {
        let allowed = sched_getaffinity(None).unwrap();
        let cores: Vec<_> = (0..CpuSet::MAX_CPU).filter(|&core| allowed.is_set(core)).collect();
        for &free in &cores {
            let taken: Vec<_> = cores.iter().copied().filter(|&core| core != free).collect();
            assert_eq!(core_apart_from(&taken), Some(free));
            assert_eq!(sched_getaffinity(None).unwrap(), allowed);
        }
        assert_eq!(core_apart_from(&cores), None);
        assert_eq!(sched_getaffinity(None).unwrap(), allowed);
    }
}
