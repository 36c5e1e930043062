//! Spreads a launch's work-groups over threads.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use lanesmith_ir::{Arg, Launch, Prepared};
use lanesmith_lanes::with_ieee_mode;

use crate::frame::Shape;
use crate::graph::{Graph, Library, Purpose};
use crate::memory::AddressMap;
use crate::schedule::Worker;
use crate::threads::in_parallel;
use crate::{Buffer, Fault, FaultKind, Observer, Options};

/// The most work-items in a work-group.
pub const MAX_GROUP_SIZE: u32 = 4096;

/// A thread takes at most this many work-groups at a time.
const LARGEST_BATCH: u64 = 256;

/// Runs a kernel. `buffers` are those of the launch's [`Arg::Buffer`]s, in order.
///
/// # Errors
/// The fault of the lowest work-group that has one, however many threads run. Buffers may be partly written.
///
/// # Panics
/// If a work-group is empty or has more than [`MAX_GROUP_SIZE`] work-items, or if there are 2^63 work-groups or more.
pub fn run(prepared: &Prepared, launch: &Launch, buffers: &[Buffer], options: &Options) -> Result<(), Box<Fault>> {
    dispatch(prepared, launch, buffers, options, None)
}

/// As [`run`], on the calling thread and in front of an observer.
///
/// # Errors
/// The first fault.
pub fn run_observed(
    prepared: &Prepared,
    launch: &Launch,
    buffers: &[Buffer],
    options: &Options,
    observer: &mut dyn Observer,
) -> Result<(), Box<Fault>> {
    observer.launch_started(prepared, launch);
    dispatch(prepared, launch, buffers, options, Some(observer))
}

fn dispatch(
    prepared: &Prepared,
    launch: &Launch,
    buffers: &[Buffer],
    options: &Options,
    observer: Option<&mut dyn Observer>,
) -> Result<(), Box<Fault>> {
    let product = |sizes: [u32; 3]| sizes.into_iter().map(u128::from).product::<u128>();
    assert!((1..=MAX_GROUP_SIZE.into()).contains(&product(launch.block)), "the caller checks the work-group's size");
    let groups = i64::try_from(product(launch.grid)).expect("the caller checks the grid's size") as u64;
    let threads = if observer.is_some() { 1 } else { groups.clamp(1, options.threads.get() as u64) };
    let arguments = launch.args.iter().enumerate().filter(|(_, arg)| matches!(arg, Arg::Buffer(_)));
    let buffers: Vec<_> = arguments.map(|(index, _)| index).zip(buffers.iter().copied()).collect();
    let mut copies = AddressMap::writable_copies(&prepared.layout);
    let map = AddressMap::new(&prepared.layout, &mut copies, &buffers, threads == 1);
    let queue =
        Queue { launch, options, groups, threads, next: AtomicU64::new(0), first_fault: AtomicU64::new(u64::MAX) };
    let shape = Shape::new(prepared.program.machine(), launch.block, launch.grid);
    let library = Library::new(&*prepared.program, &map);
    let work = |observer: Option<&mut dyn Observer>| {
        with_ieee_mode(|| {
            let purpose = if observer.is_some() { Purpose::Observation } else { Purpose::Launch(&library) };
            let graph = Graph::new(&*prepared.program, shape, &map, purpose);
            queue.drain(Worker::new(graph, &mut Vec::new(), options, observer))
        })
    };
    let outcomes = in_parallel(|| work(observer), threads - 1, || work(None));
    let order = |fault: &Fault| (fault.kind == FaultKind::Stopped, fault.group[2], fault.group[1], fault.group[0]);
    outcomes.into_iter().filter_map(Result::err).min_by_key(|fault| order(fault)).map_or(Ok(()), Err)
}

/// Hands out work-groups in rising order, so that one which waits for an earlier one is sure to see it run.
struct Queue<'a> {
    launch: &'a Launch,
    options: &'a Options,
    groups: u64,
    threads: u64,
    next: AtomicU64,
    /// Later groups are abandoned. Earlier ones go on, in case one of them has a fault too.
    first_fault: AtomicU64,
}

impl Queue<'_> {
    /// Long at first, since neighbouring work-groups use the same memory, and short at last, so that all end together.
    fn next_batch(&self) -> Option<Range<u64>> {
        let end = |first: u64| first + ((self.groups - first) / (8 * self.threads)).clamp(1, LARGEST_BATCH);
        let first = self.next.fetch_update(Relaxed, Relaxed, |first| (first < self.groups).then(|| end(first))).ok()?;
        Some(first..end(first))
    }

    fn drain(&self, mut worker: Worker) -> Result<(), Box<Fault>> {
        let control = &*self.options.control;
        let [width, height, _] = self.launch.grid.map(u64::from);
        while let Some(batch) = self.next_batch() {
            let mut index = batch.start;
            while index < batch.end {
                let group = [index % width, index / width % height, index / width / height];
                let following = (batch.end - index).min(width - group[0]) - 1;
                let stopped = || control.is_stopped() || self.first_fault.load(Relaxed) < index;
                let outcome = worker.run_groups(group.map(|id| id as u32), following as u32, &stopped);
                index += u64::from(outcome.inspect_err(|_| _ = self.first_fault.fetch_min(index, Relaxed))?);
            }
            control.count_done(batch.end - batch.start);
        }
        Ok(())
    }
}
