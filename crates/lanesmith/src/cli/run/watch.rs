//! What the terminal sees of a launch, and does to it: a progress bar, and Ctrl-C.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::SIGINT;
use signal_hook::flag;

use super::bar::Bar;
use crate::Progress;

pub struct Watch {
    interrupted: Arc<AtomicBool>,
    bar: Option<Bar>,
}

impl Watch {
    /// From now on the first Ctrl-C stops the kernel, and the second ends the process.
    pub fn new(shows_bar: bool) -> Self {
        let interrupted = Arc::new(AtomicBool::new(false));
        // Where no handler can be set, Ctrl-C still ends the process.
        let _ = flag::register_conditional_default(SIGINT, interrupted.clone());
        let _ = flag::register(SIGINT, interrupted.clone());
        Self { interrupted, bar: shows_bar.then(Bar::new).flatten() }
    }

    pub fn update(&mut self, progress: Progress) -> ControlFlow<()> {
        self.bar.iter_mut().for_each(|bar| bar.update(progress));
        if self.interrupted.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

impl Drop for Watch {
    /// With nothing left to protect, the next Ctrl-C ends the process.
    fn drop(&mut self) {
        self.interrupted.store(true, Ordering::Relaxed);
    }
}
