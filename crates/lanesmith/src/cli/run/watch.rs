//! What the terminal sees of a launch, and does to it: a progress bar, and Ctrl-C.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use signal_hook::consts::SIGINT;
use signal_hook::flag;

use crate::Progress;

/// A run that ends sooner shows no bar.
const QUIET_TIME: Duration = Duration::from_secs(1);

pub struct Watch {
    interrupted: Arc<AtomicBool>,
    bar: Option<ProgressBar>,
    shows_bar: bool,
}

impl Watch {
    /// From now on the first Ctrl-C stops the kernel, and the second ends the process.
    pub fn new(shows_bar: bool) -> Self {
        let interrupted = Arc::new(AtomicBool::new(false));
        // Where no handler can be set, Ctrl-C still ends the process.
        let _ = flag::register_conditional_default(SIGINT, interrupted.clone());
        let _ = flag::register(SIGINT, interrupted.clone());
        Self { interrupted, bar: None, shows_bar }
    }

    pub fn update(&mut self, progress: Progress) -> ControlFlow<()> {
        if self.shows_bar && progress.elapsed >= QUIET_TIME {
            self.bar.get_or_insert_with(|| bar(progress)).set_position(progress.finished_groups);
        }
        if self.interrupted.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

impl Drop for Watch {
    /// With nothing left to protect, the next Ctrl-C ends the process.
    fn drop(&mut self) {
        self.interrupted.store(true, Ordering::Relaxed);
    }
}

/// It draws only on a terminal, and wipes itself when dropped.
fn bar(progress: Progress) -> ProgressBar {
    let style = ProgressStyle::with_template("{elapsed:>4} {wide_bar} {human_pos}/{human_len} work-groups, {eta} left");
    ProgressBar::new(progress.total_groups)
        .with_style(style.expect("the template is valid"))
        .with_elapsed(progress.elapsed)
        .with_finish(ProgressFinish::AndClear)
}
