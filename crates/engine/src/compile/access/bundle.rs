//! Loads a lane's neighbouring bytes or halves as whole words, and takes them apart a vector at a time.

use super::Job;
use crate::compile::Compiler;
use crate::compile::opcodes::{self as host, RIGHT, SHIFT_32};
use crate::compile::run::Run;
use crate::frame::Source;

/// A word of memory, and the elements in it.
struct Bundle {
    distance: i32,
    /// The distance and the row of each. The word is loaded into the first one's row.
    elements: Vec<(i32, u32)>,
}

impl Bundle {
    /// `None` unless they are fewer than the elements. None of them reaches past the last element.
    fn all_of(job: &Job, lanes: u32) -> Option<Vec<Self>> {
        let bytes = i32::from(job.site.access.bytes);
        (job.site.is_load() && bytes < 4 && !job.is_interleaved()).then_some(())?;
        let mut elements = job.words(lanes);
        elements.sort_unstable();
        let latest = Some(elements.last()?.0 + bytes - 4).filter(|&latest| latest >= 0)?;
        let mut bundles: Vec<Self> = Vec::new();
        for &element @ (distance, _) in &elements {
            match bundles.last_mut().filter(|last| distance + bytes <= last.distance + 4) {
                Some(last) => last.elements.push(element),
                None => bundles.push(Self { distance: distance.min(latest), elements: vec![element] }),
            }
        }
        (bundles.len() < elements.len()).then_some(bundles)
    }

    /// Its distance and its row.
    fn word(&self) -> (i32, u32) {
        (self.distance, self.elements[0].1)
    }
}

impl Job {
    /// What is moved for each lane, as `words` gives it, and how many bytes each has.
    pub(super) fn gathered(&self, lanes: u32) -> (Vec<(i32, u32)>, u8) {
        match Bundle::all_of(self, lanes) {
            Some(bundles) => (bundles.iter().map(Bundle::word).collect(), 4),
            None => (self.words(lanes), self.site.access.bytes),
        }
    }
}

impl Compiler {
    /// For after a gather.
    pub(super) fn open_bundles(&mut self, job: &Job) {
        let Some(bundles) = Bundle::all_of(job, self.lanes) else { return };
        let mut run = Run::new(self.level, self.lanes);
        for bundle in bundles {
            let words = run.source(Source::Row(bundle.word().1));
            for (distance, row) in bundle.elements {
                let lowered = run.shift(SHIFT_32, RIGHT, words, 8 * distance.abs_diff(bundle.distance));
                let element = run.with_constant(host::AND, lowered, (1 << (8 * job.site.access.bytes)) - 1);
                run.store(row, element);
            }
        }
        self.emit_run(&run.take(|_| true));
    }
}
