//! Keeping an eye on running code.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{panic, thread};

use lanesmith_engine::Control;

use crate::{Error, FaultKind, Result};

const INTERVAL: Duration = Duration::from_millis(50);
/// What a main thread gets on most systems.
const STACK_BYTES: usize = 8 << 20;

/// Does `work` on a new thread. Until it ends, `tick` is told the time, and may stop it with a fault's kind and words.
///
/// `tick` stays on the calling thread, since only there can Python handle its signals.
pub(crate) fn watched<T: Send>(
    control: &Control,
    mut tick: impl FnMut(Duration) -> Option<(FaultKind, String)>,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    let (running, finished) = mpsc::channel::<()>();
    let work = move || {
        let _running = running;
        work()
    };
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let worker = worker.map_err(|cause| Error::new(format!("cannot start a thread: {cause}")))?;
        let stop = StopOnDrop(control);
        let (start, mut reason) = (Instant::now(), None);
        while reason.is_none() && finished.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
            reason = tick(start.elapsed());
        }
        drop(stop);
        let outcome = worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause));
        outcome.map_err(|error| match (error.fault(), reason) {
            (Some(fault), Some((kind, message))) => fault.clone().stopped_because(kind, message).into(),
            _ => error,
        })
    })
}

/// A `tick` that panics must not leave an endless kernel running.
struct StopOnDrop<'a>(&'a Control);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.stop();
    }
}
