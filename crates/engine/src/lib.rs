//! Runs lifted GPU code on the host. The engine knows no instruction set.
//!
//! Code is lifted into a graph (`graph`). Each thread runs whole work-groups, whose waves take turns
//! (`schedule`). A wave's code runs on one of the [`Tier`]s, which give the same results.
//!
//! Internal to lanesmith: this crate has no stable interface.

mod across;
mod compile;
mod evaluate;
mod execute;
mod fault;
mod frame;
mod graph;
mod interpret;
mod launch;
mod lookup;
mod memory;
mod observe;
mod options;
mod schedule;
mod step;
mod stride;
mod threads;
mod trace;

pub use evaluate::{Evaluator, Registers};
pub use fault::{Fault, FaultKind};
pub use lanesmith_lanes::{Level, with_ieee_mode};
pub use launch::{MAX_GROUP_SIZE, run, run_observed, run_on, threads_for};
pub use memory::{Buffer, Spot};
pub use observe::{Event, Extent, ExtentKind, Halt, Observer, Resume, WaveView};
pub use options::{Control, Options, Tier};
pub use threads::Threads;
