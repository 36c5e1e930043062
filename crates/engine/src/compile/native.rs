//! Runs compiled code. Its pages are writable while they are filled and executable afterwards, never both.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use lanesmith_lanes::{Level, Row};
use memmap2::{Mmap, MmapMut};

use crate::fault::{Outcome, Trap};
use crate::frame::Frame;
use crate::interpret::run_step;
use crate::memory::{Memory, Window};
use crate::trace::{Plan, Step};

/// What one thread's compiled traces have in common. They run with one [`Memory`], and link only to each other.
pub struct Host {
    pub level: Level,
    /// How much of a frame any of them touches: rows, scalars, and rows of private memory.
    rows: Cell<u32>,
    scalars: Cell<u32>,
    private_rows: Cell<usize>,
    /// Where in its first page the next one starts. If all started alike, they would fight for the same cache sets.
    page_offset: Cell<usize>,
}

impl Host {
    pub fn new(level: Level) -> Self {
        let (rows, scalars, private_rows, page_offset) = Default::default();
        Self { level, rows, scalars, private_rows, page_offset }
    }
}

/// The address of the compiled code that an exit jumps to, or 0.
#[derive(Clone, Default)]
pub struct Link(Rc<Cell<u64>>);

impl Link {
    pub(super) fn address(&self) -> u64 {
        self.0.as_ptr().expose_provenance() as u64
    }
}

/// A trace as the compiler leaves it.
pub(super) struct Image {
    pub code: Vec<u8>,
    /// Where links lead: past the prologue.
    pub body: usize,
    /// Where the code has room for the address of its pool.
    pub pool_field: usize,
    pub pool: Vec<Row>,
    /// How much of a frame the code touches.
    pub rows: u32,
    pub scalars: u32,
}

/// What the code works with. It is made first, so that the code can hold its addresses.
pub(super) struct Steps {
    /// Its exits own the links that the code reads.
    plan: Rc<Plan>,
    /// For each step that reaches memory, in order.
    windows: Vec<Cell<Window>>,
}

impl Steps {
    pub fn new(plan: &Rc<Plan>) -> Rc<Self> {
        let accesses = plan.steps.iter().filter(|step| matches!(step, Step::Memory { .. }));
        Rc::new(Self { plan: plan.clone(), windows: accesses.map(|_| Cell::default()).collect() })
    }

    pub fn address(&self) -> u64 {
        std::ptr::from_ref(self).expose_provenance() as u64
    }

    pub fn windows_address(&self) -> u64 {
        self.windows.as_ptr().expose_provenance() as u64
    }
}

/// A plan as host code.
pub struct Compiled {
    pages: Mmap,
    start: usize,
    body: usize,
    /// The links that lead here. They are cut before the code goes.
    incoming: RefCell<Vec<Link>>,
    /// The code holds their addresses.
    _data: (Vec<Row>, Rc<Steps>),
}

/// The state of one run.
#[repr(C)]
pub(super) struct Context<'c, 'm> {
    /// The address of the wave's private memory.
    pub private: u64,
    host: &'c Host,
    frame: &'c mut Frame,
    memory: &'c mut Memory<'m>,
    trap: Option<Box<Trap>>,
}

impl Compiled {
    pub(super) fn new(mut image: Image, steps: Rc<Steps>, host: &Host) -> Option<Self> {
        let pool = image.pool.as_ptr().expose_provenance() as u64;
        image.code[image.pool_field..][..8].copy_from_slice(&pool.to_le_bytes());
        let start = host.page_offset.get();
        let mut pages = MmapMut::map_anon(start + image.code.len()).ok()?;
        pages[start..].copy_from_slice(&image.code);
        host.page_offset.set(pages.len().next_multiple_of(64) % 4096);
        host.rows.update(|rows| rows.max(image.rows));
        host.scalars.update(|scalars| scalars.max(image.scalars));
        let (pages, body) = (pages.make_exec().ok()?, start + image.body);
        Some(Self { pages, start, body, incoming: RefCell::default(), _data: (image.pool, steps) })
    }

    /// Makes the link lead here.
    pub fn receive(&self, link: &Link) {
        let body = self.pages[self.body..].as_ptr().expose_provenance() as u64;
        if link.0.replace(body) != body {
            self.incoming.borrow_mut().push(link.clone());
        }
    }

    /// Runs this trace and those that it is linked to, and gives the number of the last exit.
    #[inline(always)]
    pub fn run(&self, host: &Host, frame: &mut Frame, memory: &mut Memory) -> Outcome<u32> {
        frame.reserve(host.rows.get(), host.scalars.get());
        let (rows, scalars) = (frame.rows.as_mut_ptr(), frame.scalars.as_mut_ptr());
        let mut context = Context { private: private_address(frame, host), host, frame, memory, trap: None };
        // SAFETY: the pages hold a whole function of this type, in instructions that the host has.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(self.pages.as_ptr().wrapping_add(self.start)) };
        // SAFETY: a link leads only to living code of the same host. All of that touches the rows and scalars that were
        // just reserved, which no step reallocates; its own data; and what its windows cover. Those show the private
        // memory that was just reserved, or else the launch's buffers and this thread's shared memory, which outlive
        // the code, and which Rust reaches only by atomic accesses.
        let exit = unsafe { entry(rows, scalars, &raw mut context) };
        context.trap.map_or(Ok(exit), Err)
    }
}

impl Drop for Compiled {
    fn drop(&mut self) {
        self.incoming.get_mut().iter().for_each(|link| link.0.set(0));
    }
}

/// Gives the wave as much private memory as any window shows, and one row more for vectors that overshoot.
#[inline(always)]
fn private_address(frame: &mut Frame, host: &Host) -> u64 {
    frame.reserve_private(host.private_rows.get() + 1).as_mut_ptr().expose_provenance() as u64
}

/// Runs one step for compiled code, and moves the window with that number if there is one. Gives 0, or 1 after a fault.
fn call_step(context: &mut Context, steps: &Steps, index: u32, window: u32) -> u32 {
    let Context { host, frame, memory, .. } = context;
    let step = &steps.plan.steps[index as usize];
    if let (Step::Memory { site, lanes, .. }, Some(window)) = (step, steps.windows.get(window as usize))
        && let Some((moved, private_rows)) = site.window_for(frame, memory, frame.mask(lanes).trailing_zeros())
    {
        host.private_rows.update(|rows| rows.max(private_rows));
        window.set(moved);
    }
    let outcome = host.level.dispatch(
        #[inline(always)]
        |_| run_step(step, frame, memory),
    );
    context.private = private_address(frame, host);
    context.trap = outcome.err();
    context.trap.is_some().into()
}

/// The compiler follows the System V convention on every system.
macro_rules! in_convention {
    ($convention:literal) => {
        type Entry = unsafe extern $convention fn(*mut Row, *mut u32, *mut Context) -> u32;

        /// The address of [`call_step`] for compiled code.
        pub(super) fn step_routine() -> u64 {
            extern $convention fn routine(context: &mut Context, steps: &Steps, index: u32, window: u32) -> u32 {
                call_step(context, steps, index, window)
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
