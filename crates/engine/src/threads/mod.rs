//! The threads of one launch. They start first, and then take up each job that comes: lifting, and running.
//!
//! A general pool would wait for each of its threads to start and to wake, which takes as long as a small launch.

mod settle;
mod task;

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use lanesmith_ir::Crew;
use settle::{Cores, make_room, parents_blocks};
pub use task::Task;

/// A thread that waits stays awake for this long.
const PATIENCE: Duration = Duration::from_millis(1);

type Job<'j> = &'j (dyn Fn() + Sync);

pub struct Threads {
    board: Arc<Board>,
    count: u64,
}

#[derive(Default)]
struct Board {
    state: Mutex<State>,
    changed: Condvar,
    /// How often the state has changed.
    changes: AtomicU32,
    cores: Cores,
}

#[derive(Default)]
struct State {
    job: Option<Job<'static>>,
    /// How many jobs there have been, and how many other threads are at this one.
    jobs: u32,
    busy: u32,
    panic: Option<Box<dyn Any + Send>>,
    is_over: bool,
    /// The last thread to end frees it.
    litter: Option<Box<dyn Send>>,
}

impl Threads {
    /// The caller's thread is one of the `count`.
    pub fn start(count: u64) -> Self {
        let board = Arc::<Board>::default();
        board.cores.claim();
        // This is quicker while there is no other thread to interrupt.
        make_room();
        let spawn = |_| {
            let board = board.clone();
            thread::Builder::new().spawn(move || board.serve()).ok()
        };
        // A thread that the system refuses only leaves more for the others.
        let count = 1 + (1..count).map_while(spawn).count() as u64;
        if count > 1 {
            // One that has started on this core must run before it can leave.
            thread::yield_now();
        }
        Self { board, count }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    /// Leaves something for the other threads to free as they end, if there are any.
    pub fn discard(&self, litter: impl Send + 'static) {
        if self.count > 1 {
            self.board.lock().litter = Some(Box::new(litter));
        }
    }
}

impl Crew for Threads {
    #[allow(unsafe_code)]
    fn share(&mut self, job: Job) {
        // SAFETY: only the lifetime changes. A thread takes the job and counts itself busy under one lock, and this
        // function neither returns nor unwinds until the job is withdrawn and no thread is busy.
        let posted = unsafe { std::mem::transmute::<Job, Job<'static>>(job) };
        self.board.change(|state| (state.job, state.jobs) = (Some(posted), state.jobs + 1));
        let own = panic::catch_unwind(AssertUnwindSafe(job));
        self.board.lock().job = None;
        let others = self.board.wait_until(|state| state.busy == 0).panic.take();
        if let Some(cause) = own.err().or(others) {
            panic::resume_unwind(cause);
        }
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        self.board.change(|state| state.is_over = true);
    }
}

impl Board {
    fn serve(&self) {
        let (_held, mut seen) = (parents_blocks(), 0);
        self.cores.claim();
        make_room();
        loop {
            let mut state = self.wait_until(|state| state.is_over || state.job.is_some() && state.jobs != seen);
            let Some(job) = state.job else { return };
            (seen, state.busy) = (state.jobs, state.busy + 1);
            drop(state);
            let outcome = panic::catch_unwind(AssertUnwindSafe(job));
            self.change(|state| (state.busy, state.panic) = (state.busy - 1, state.panic.take().or(outcome.err())));
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.lock());
        self.changes.fetch_add(1, Relaxed);
        self.changed.notify_all();
    }

    fn wait_until(&self, is_ready: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let mut seen = None;
        // Looking only after a change leaves the lock to the threads that have work.
        let mut has_changed = || {
            let now = self.changes.load(Relaxed);
            seen.replace(now) != Some(now)
        };
        spin_until(|| has_changed() && is_ready(&self.lock()));
        self.changed.wait_while(self.lock(), |state| !is_ready(state)).unwrap_or_else(PoisonError::into_inner)
    }
}

/// Waits without sleeping, but not for long. Says whether that was enough.
pub fn spin_until(mut is_ready: impl FnMut() -> bool) -> bool {
    let mut start = None;
    while !is_ready() {
        if start.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
            return false;
        }
        thread::yield_now();
    }
    true
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn each_job_is_done_once_by_each_thread_that_comes_in_time() {
        let mut threads = Threads::start(4);
        for _ in 0..20 {
            let (all_here, done) = (Barrier::new(4), AtomicU32::new(0));
            threads.share(&|| {
                all_here.wait();
                thread::yield_now();
                done.fetch_add(1, Relaxed);
            });
            assert_eq!(done.into_inner(), 4);
        }
    }

    #[test]
    fn a_panic_on_either_side_reaches_the_caller_after_the_job_has_ended() {
        for is_callers in [true, false] {
            let (mut threads, caller) = (Threads::start(2), thread::current().id());
            let (both_here, done) = (Barrier::new(2), AtomicU32::new(0));
            let job = || {
                both_here.wait();
                assert!((thread::current().id() == caller) != is_callers);
                thread::sleep(2 * PATIENCE);
                done.fetch_add(1, Relaxed);
            };
            assert!(panic::catch_unwind(AssertUnwindSafe(|| threads.share(&job))).is_err());
            assert_eq!(done.into_inner(), 1);
        }
    }
}
