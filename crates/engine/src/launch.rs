//! Spreads a launch's work-groups over threads.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};

use lanesmith_ir::{Arg, Crew, Launch, Prepared, Program};
use lanesmith_lanes::with_ieee_mode;

use crate::execute::Workshop;
use crate::frame::Shape;
use crate::graph::{Graph, Library, Purpose};
use crate::memory::{AddressMap, Variables};
use crate::schedule::Worker;
use crate::threads::Threads;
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
    run_on(&mut threads_for(launch, options), prepared, launch, buffers, options)
}

/// Starts as many threads as the launch can use.
pub fn threads_for(launch: &Launch, options: &Options) -> Threads {
    Threads::start(product(launch.grid).clamp(1, options.threads.get() as u128) as u64)
}

/// As [`run`], on threads that have been started.
///
/// # Errors
/// As `run`.
pub fn run_on(
    threads: &mut Threads,
    prepared: &Prepared,
    launch: &Launch,
    buffers: &[Buffer],
    options: &Options,
) -> Result<(), Box<Fault>> {
    let (faults, workshop) = (Mutex::new(Vec::new()), Workshop::default());
    with_queue(prepared, launch, buffers, options, threads.count(), |queue| {
        let library = Library::new(queue.program, queue.map);
        let (graph, has_builder) = (OnceLock::new(), AtomicBool::new(false));
        threads.share(&|| {
            if has_builder.swap(true, Relaxed) {
                with_ieee_mode(|| library.work_ahead(|| graph.get().is_some()));
            }
            let graph = graph.get_or_init(|| queue.graph(Purpose::Launch(&library)));
            let outcome = queue.work(graph.lend(), &workshop, None);
            faults.lock().unwrap_or_else(PoisonError::into_inner).extend(outcome.err());
        });
    });
    threads.discard(workshop);
    let order = |fault: &Fault| (fault.kind == FaultKind::Stopped, fault.group[2], fault.group[1], fault.group[0]);
    let faults = faults.into_inner().unwrap_or_else(PoisonError::into_inner);
    faults.into_iter().min_by_key(|fault| order(fault)).map_or(Ok(()), Err)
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
    with_queue(prepared, launch, buffers, options, 1, |queue| {
        queue.work(queue.graph(Purpose::Observation), &Workshop::default(), Some(observer))
    })
}

fn product(sizes: [u32; 3]) -> u128 {
    sizes.into_iter().map(u128::from).product()
}

fn with_queue<T>(
    prepared: &Prepared,
    launch: &Launch,
    buffers: &[Buffer],
    options: &Options,
    threads: u64,
    use_it: impl FnOnce(&Queue) -> T,
) -> T {
    assert!((1..=MAX_GROUP_SIZE.into()).contains(&product(launch.block)), "the caller checks the work-group's size");
    let groups = i64::try_from(product(launch.grid)).expect("the caller checks the grid's size") as u64;
    let arguments = launch.args.iter().enumerate().filter(|(_, arg)| matches!(arg, Arg::Buffer(_)));
    let buffers: Vec<_> = arguments.map(|(index, _)| index).zip(buffers.iter().copied()).collect();
    let mut variables = Variables::of(&prepared.layout);
    let (program, map) =
        (&*prepared.program, &AddressMap::new(&prepared.layout, &mut variables, &buffers, threads == 1));
    let (next, first_fault) = (AtomicU64::new(0), AtomicU64::new(u64::MAX));
    use_it(&Queue { program, map, launch, options, groups, threads, next, first_fault })
}

/// Hands out work-groups in rising order, so that one which waits for an earlier one is sure to see it run.
struct Queue<'a> {
    program: &'a dyn Program,
    map: &'a AddressMap<'a>,
    launch: &'a Launch,
    options: &'a Options,
    groups: u64,
    threads: u64,
    next: AtomicU64,
    /// Later groups are abandoned. Earlier ones go on, in case one of them has a fault too.
    first_fault: AtomicU64,
}

impl<'a> Queue<'a> {
    fn graph(&self, purpose: Purpose<'a>) -> Graph<'a> {
        let shape = Shape::new(self.program.machine(), self.launch.block, self.launch.grid);
        with_ieee_mode(|| Graph::new(self.program, shape, self.map, purpose))
    }

    /// One thread's part.
    fn work(&self, graph: Graph, workshop: &Workshop, observer: Option<&mut dyn Observer>) -> Result<(), Box<Fault>> {
        with_ieee_mode(|| self.drain(Worker::new(graph, &mut Vec::new(), self.options, workshop, observer)))
    }

    /// Long at first, since neighbouring work-groups use the same memory, and short at last, so that all end together.
    fn next_batch(&self) -> Option<Range<u64>> {
        let end = |first: u64| first + ((self.groups - first) / (4 * self.threads)).clamp(1, LARGEST_BATCH);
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
