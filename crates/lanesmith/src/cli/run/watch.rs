//! What the terminal sees of a launch, and does to it: a progress bar, and Ctrl-C.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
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
            let bar = self.bar.get_or_insert_with(|| bar(progress));
            bar.set_position(progress.finished_groups);
            bar.set_message(
                time_left(progress).map_or_else(String::new, |left| format!(", {:#} left", HumanDuration(left))),
            );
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

/// At the mean rate so far. The bar's own estimate takes the groups that finished before it appeared for a burst.
fn time_left(progress: Progress) -> Option<Duration> {
    let to_do = progress.total_groups.saturating_sub(progress.finished_groups) as f64;
    Duration::try_from_secs_f64(progress.elapsed.as_secs_f64() * to_do / progress.finished_groups as f64).ok()
}

/// It draws only on a terminal, and wipes itself when dropped.
fn bar(progress: Progress) -> ProgressBar {
    let style = ProgressStyle::with_template("{elapsed:>4} {wide_bar} {human_pos}/{human_len} work-groups{msg}");
    ProgressBar::new(progress.total_groups)
        .with_style(style.expect("the template is valid"))
        .with_elapsed(progress.elapsed)
        .with_finish(ProgressFinish::AndClear)
}
