//! The debugger, without its screen.
//!
//! It stops a launch by not returning from an observer's hook. It goes back by halting the launch and running it again
//! to an earlier [`Moment`], which gives the same state since an observed launch is deterministic. So there is no
//! history to keep, and no limit to how far back it can go.

mod address;
mod command;
mod condition;
mod goal;
mod inspect;
mod motion;
mod pass;
mod points;
mod shown;
mod stop;

use std::time::Duration;

pub use address::Cursor;
pub use command::help;
pub use condition::parse_group;
use goal::{Cause, Goal, Moment};
use lanesmith_diag::Diagnostic;
use lanesmith_engine::Observer;
use lanesmith_ir::Description;
use pass::Pass;
use points::Points;
pub use shown::Shown;
use stop::Snapshot;
pub use stop::{Cells, SourcePage, Stop};

use super::{Argument, Listing};
use crate::check::{Finding, Settings};

/// Whoever gives the commands.
pub trait Console: Send {
    /// Gives commands until the stop [is over](Stop::is_over). To return before that is to quit.
    fn attend(&mut self, stop: &mut Stop);

    /// Asked often while the kernel runs. True stops it where it is.
    fn interrupts(&mut self) -> bool;
}

/// What is being debugged.
pub struct Subject {
    pub listing: Listing,
    pub arguments: Vec<Argument>,
    pub checks: Settings,
    /// For each command that runs the kernel forward.
    pub timeout: Option<Duration>,
}

/// Why a launch did not reach its end, unless it was halted.
pub struct Failure {
    pub wave: u32,
    pub lane: u32,
    pub diagnostic: Diagnostic,
}

/// What a session came across.
#[derive(Default)]
pub struct Outcome {
    /// Whether it ended with the kernel finished, so that the arrays hold its results.
    pub finished: bool,
    pub timed_out: bool,
    pub fault: Option<Diagnostic>,
    pub findings: Vec<Finding>,
    /// How many of the findings it stopped for.
    pub announced: usize,
}

/// All that outlasts a run of the launch.
struct Session {
    subject: Subject,
    goal: Goal,
    points: Points,
    lane: u32,
    shown: Shown,
    /// The memory that was last examined.
    cursor: Option<Cursor>,
    /// The registers at the last stop.
    previous: Option<Snapshot>,
    /// The code that has been lifted, in order of address.
    code: Vec<(lanesmith_ir::Location, Description)>,
    outcome: Outcome,
}

/// A finding in the middle of a launch, when a value that has reached no output still may.
fn so_far(finding: &Finding) -> Finding {
    Finding { reached_output: finding.reached_output.filter(|&reached| reached), ..finding.clone() }
}

/// Debugs a launch until the console quits.
///
/// `launch` must run it from the start, with its arrays as they were at first, in front of the observer.
///
/// # Errors
/// Those of `launch`, which are for a launch that cannot start.
pub fn debug<E>(
    subject: Subject,
    console: &mut dyn Console,
    mut launch: impl FnMut(&mut (dyn Observer + Send)) -> Result<Option<Failure>, E>,
) -> Result<Outcome, E> {
    let (points, shown, code, outcome) = Default::default();
    let goal = Goal::Any(Cause::default());
    let mut session = Session { subject, goal, points, lane: 0, shown, cursor: None, previous: None, code, outcome };
    loop {
        let mut pass = Pass::new(&mut session, console);
        let failure = launch(&mut pass)?;
        if !pass.end(failure) {
            return Ok(session.outcome);
        }
    }
}
