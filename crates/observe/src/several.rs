//! Lets many observers watch one launch.

use lanesmith_engine::{Event, Observer, Resume, WaveView};
use lanesmith_ir::{Launch, Prepared};

/// Tells each observer everything, in order. The first to halt ends the launch.
pub struct Several<'a>(pub Vec<&'a mut (dyn Observer + Send)>);

impl Observer for Several<'_> {
    fn launch_started(&mut self, prepared: &Prepared, launch: &Launch) {
        self.0.iter_mut().for_each(|observer| observer.launch_started(prepared, launch));
    }

    fn group_started(&mut self, group: [u32; 3]) {
        self.0.iter_mut().for_each(|observer| observer.group_started(group));
    }

    fn before(&mut self, wave: &WaveView) -> Resume {
        self.0.iter_mut().try_for_each(|observer| observer.before(wave))
    }

    fn accessing(&mut self, event: &Event, step: usize, lanes: u64) {
        self.0.iter_mut().for_each(|observer| observer.accessing(event, step, lanes));
    }

    fn faulted(&mut self, event: &Event, step: usize) {
        self.0.iter_mut().for_each(|observer| observer.faulted(event, step));
    }

    fn after(&mut self, event: &Event) -> Resume {
        self.0.iter_mut().try_for_each(|observer| observer.after(event))
    }

    fn barrier_completed(&mut self, id: u32, waiting: &[(u32, u64)]) {
        self.0.iter_mut().for_each(|observer| observer.barrier_completed(id, waiting));
    }

    fn group_finished(&mut self, group: [u32; 3]) {
        self.0.iter_mut().for_each(|observer| observer.group_finished(group));
    }
}
