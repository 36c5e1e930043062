//! Work that the first thread to come does for all.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Unlike with a bare `OnceLock`, a thread that comes later can find other work meanwhile.
pub struct Task<T> {
    is_claimed: AtomicBool,
    result: OnceLock<T>,
}

impl<T> Default for Task<T> {
    fn default() -> Self {
        Self { is_claimed: AtomicBool::new(false), result: OnceLock::new() }
    }
}

impl<T> Task<T> {
    /// Does the work unless some thread has taken it on, and says whether it did.
    pub fn try_to_do(&self, work: impl FnOnce() -> T) -> bool {
        let is_ours = !self.is_claimed.load(Relaxed) && !self.is_claimed.swap(true, Relaxed);
        if is_ours {
            self.result.get_or_init(work);
        }
        is_ours
    }

    pub fn result(&self) -> Option<&T> {
        self.result.get()
    }

    /// The result, for which it may have to sleep. It does the work if no thread is at it, as after a panic.
    pub fn finish(&self, work: impl FnOnce() -> T) -> &T {
        self.result.get_or_init(work)
    }
}
