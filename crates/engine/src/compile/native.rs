//! Runs compiled code. Its pages are writable while they are filled and executable afterwards, never both.

use std::cell::Cell;

use lanesmith_lanes::{Level, Row};
use memmap2::{Mmap, MmapMut};

use crate::fault::{Outcome, Trap};
use crate::frame::Frame;
use crate::interpret::run_step;
use crate::memory::{Memory, Site};
use crate::trace::{Plan, Step};

/// The guest memory that one access of compiled code may touch without asking.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Window {
    /// Its guest address.
    pub start: u64,
    /// The access must start at an offset below this.
    pub limit: u64,
    /// Its host address.
    pub host: u64,
    /// How many bytes the access reaches from where it starts.
    reach: u64,
}

/// A plan as host code. It must run with the plan and the [`Memory`] that it first ran with.
pub struct Compiled {
    code: Mmap,
    pool: Box<[Row]>,
    windows: Box<[Cell<Window>]>,
    /// The step of each window, in order.
    window_steps: Box<[usize]>,
    rows: u32,
    scalars: u32,
    level: Level,
}

/// What the code hands back to [`call_step`].
struct Context<'c, 'm> {
    compiled: &'c Compiled,
    plan: &'c Plan,
    frame: &'c mut Frame,
    memory: &'c mut Memory<'m>,
    trap: Option<Box<Trap>>,
}

impl Compiled {
    /// `windows` has the step and the reach of each. `extent` is how many rows and scalars of a frame the code touches.
    pub(super) fn new(
        code: &[u8],
        pool: Box<[Row]>,
        windows: &[(usize, u64)],
        extent: (u32, u32),
        level: Level,
    ) -> Option<Self> {
        let mut pages = MmapMut::map_anon(code.len()).ok()?;
        pages.copy_from_slice(code);
        Some(Self {
            code: pages.make_exec().ok()?,
            pool,
            windows: windows.iter().map(|&(_, reach)| Cell::new(Window { reach, ..Window::default() })).collect(),
            window_steps: windows.iter().map(|&(step, _)| step).collect(),
            rows: extent.0,
            scalars: extent.1,
            level,
        })
    }

    /// Runs the code, and gives the index of the exit that it takes.
    #[inline(always)]
    pub fn run(&self, plan: &Plan, frame: &mut Frame, memory: &mut Memory) -> Outcome<usize> {
        frame.reserve(self.rows, self.scalars);
        let (rows, scalars) = (frame.rows.as_mut_ptr(), frame.scalars.as_mut_ptr());
        let mut context = Context { compiled: self, plan, frame, memory, trap: None };
        // SAFETY: the pages hold a whole function of this type, in instructions that the host has.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(self.code.as_ptr()) };
        // SAFETY: the code touches the rows and scalars that were just reserved, which no step reallocates; its pool;
        // and what its windows cover. Those show only the launch's buffers and this thread's shared memory, which
        // outlive the code, and which Rust reaches only by atomic accesses.
        let exit = unsafe { entry(rows, scalars, &raw mut context, self.pool.as_ptr(), self.windows.as_ptr()) };
        context.trap.map_or(Ok(exit as usize), Err)
    }

    /// Points an access's window at the memory that `lane` uses.
    fn move_window(&self, step: usize, site: &Site, frame: &Frame, memory: &Memory, lane: u32) {
        let Ok(which) = self.window_steps.binary_search(&step) else { return };
        if let Some((start, buffer)) = site.lasting_memory(frame, memory, lane) {
            let reach = self.windows[which].get().reach;
            let limit = (buffer.len() as u64 + 1).saturating_sub(reach);
            self.windows[which].set(Window { start, limit, host: buffer.host_address(), reach });
        }
    }
}

/// Runs one step for compiled code, in the lanes from `offset / 4` on. Gives 0, or 1 after a fault.
fn call_step(context: &mut Context, index: u32, offset: u32) -> u32 {
    let Context { compiled, plan, frame, memory, .. } = context;
    let outcome = match &plan.steps[index as usize] {
        Step::Memory { site, lanes } => {
            let lanes = frame.mask(lanes) & !0 << (offset / 4);
            if lanes != 0 {
                compiled.move_window(index as usize, site, frame, memory, lanes.trailing_zeros());
            }
            site.run(frame, memory, lanes)
        }
        step => compiled.level.dispatch(
            #[inline(always)]
            |_| run_step(step, frame, memory),
        ),
    };
    context.trap = outcome.err();
    context.trap.is_some().into()
}

/// The compiler follows the System V convention on every system.
macro_rules! in_convention {
    ($convention:literal) => {
        type Entry = unsafe extern $convention fn(*mut Row, *mut u32, *mut Context, *const Row, *const Cell<Window>) -> u32;

        /// The address of [`call_step`] for compiled code.
        pub(super) fn step_routine() -> u64 {
            extern $convention fn routine(context: &mut Context, index: u32, offset: u32) -> u32 {
                call_step(context, index, offset)
            }
            (routine as *const ()).expose_provenance() as u64
        }
    };
}

#[cfg(target_arch = "x86_64")]
in_convention!("sysv64");
// Nothing is compiled on other hosts.
#[cfg(not(target_arch = "x86_64"))]
in_convention!("C");
