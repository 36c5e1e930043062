//! How to run a launch, and how to watch or stop it from another thread.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use lanesmith_lanes::Level;

/// A way of running code. All give the same results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tier {
    /// One guest instruction at a time, exactly as it was lifted. Observers see this one.
    Stepper,
    /// Optimised traces, with one dispatch for each operation on a wave.
    Interpreter,
    /// The same traces as host machine code, from their first use. On a host without AVX2 it is `Interpreter`.
    Compiled,
    /// Moves code up from tier to tier as it gets hot.
    #[default]
    Auto,
}

#[derive(Clone, Debug)]
pub struct Options {
    /// With one thread, a launch is deterministic even if the kernel has races.
    pub threads: NonZeroUsize,
    pub tier: Tier,
    /// The host instructions to use.
    pub level: Level,
    pub control: Arc<Control>,
}

impl Default for Options {
    fn default() -> Self {
        Self { threads: NonZeroUsize::MIN, tier: Tier::default(), level: Level::detect(), control: Arc::default() }
    }
}

/// The other threads' handle on a running launch.
#[derive(Debug, Default)]
pub struct Control {
    stop: AtomicBool,
    groups_done: AtomicU64,
}

impl Control {
    /// Ends the launch soon, with a [`FaultKind::Stopped`](crate::FaultKind::Stopped) that says where it was. It is
    /// safe in a signal handler.
    pub fn stop(&self) {
        self.stop.store(true, Relaxed);
    }

    pub fn is_stopped(&self) -> bool {
        self.stop.load(Relaxed)
    }

    /// How many work-groups have finished.
    pub fn groups_done(&self) -> u64 {
        self.groups_done.load(Relaxed)
    }

    pub(crate) fn count_done(&self, groups: u64) {
        self.groups_done.fetch_add(groups, Relaxed);
    }
}
