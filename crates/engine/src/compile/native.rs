//! Runs compiled code.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use lanesmith_lanes::{Level, Row};

use super::Link;
use super::pages::{Executable, Pages};
use crate::fault::{Outcome, Trap};
use crate::frame::Frame;
use crate::interpret::run_step;
use crate::memory::{Memory, Window};
use crate::schedule::{Meeting, Relay, Wave};
use crate::trace::{MaskKind, Plan, Step};

/// What compiled code gives in place of an exit's number, when it has come to a wave that it cannot run.
pub(super) const HANDED_OVER: u32 = u32::MAX;

/// For each [`Link`], the address of the code that it leads to, or 0. It never shrinks.
type Links = Rc<RefCell<Vec<u64>>>;

/// What one thread's compiled traces have in common. They run with one [`Memory`], and link only to each other.
pub struct Host {
    pub level: Level,
    links: Links,
    /// By the number that each access has.
    windows: Vec<Cell<Window>>,
    cursors: [Cell<u64>; Window::CURSORS],
    /// How much of a frame any of them touches: rows, scalars, and rows of private memory.
    needs: Cell<[usize; 3]>,
    /// It rises whenever the needs do.
    generation: Cell<u32>,
}

impl Host {
    pub fn new(level: Level) -> Self {
        let links = Rc::new(RefCell::new(vec![0; Link::NOWHERE.index() + 1]));
        let cursors = [const { Cell::new(0) }; Window::CURSORS];
        Self { level, links, windows: Vec::new(), cursors, needs: Cell::default(), generation: Cell::new(1) }
    }

    /// `None` if the image is not installed.
    pub fn adopt(&mut self, image: &Arc<Image>) -> Option<Compiled> {
        let start = image.installed.get()?.start();
        self.need([image.rows as usize, image.scalars as usize, 0]);
        grow(&mut self.links.borrow_mut(), image.links);
        self.windows.resize(image.windows.max(self.windows.len()), Cell::default());
        Some(Compiled { start, image: image.clone(), links: self.links.clone(), incoming: RefCell::default() })
    }

    /// Their numbers are about to go to other accesses.
    pub fn close_windows(&mut self) {
        self.windows.fill(Cell::default());
    }

    fn need(&self, more: [usize; 3]) {
        let old = self.needs.get();
        self.needs.set(std::array::from_fn(|which| old[which].max(more[which])));
        self.generation.update(|generation| generation + u32::from(self.needs.get() != old));
    }

    /// Makes the frame as large as the code needs. Private memory gets one row more, for vectors that overshoot.
    #[inline(always)]
    fn fit(&self, frame: &mut Frame) {
        if frame.berth.generation != self.generation.get() {
            let [rows, scalars, private_rows] = self.needs.get();
            frame.reserve(rows as u32, scalars as u32);
            frame.berth.private = frame.reserve_private(private_rows + 1).as_mut_ptr().expose_provenance();
            frame.berth.rows = frame.rows.as_mut_ptr().expose_provenance();
            frame.berth.scalars = frame.scalars.as_mut_ptr().expose_provenance();
            frame.berth.generation = self.generation.get();
        }
    }

    /// Says where compiled code is to take the wave up.
    pub fn point(&self, frame: &mut Frame, link: Link) {
        frame.berth.resume = if link.index() < self.links.borrow().len() { link } else { Link::NOWHERE };
    }
}

/// What compiled code needs in order to take a wave up.
pub struct Berth {
    /// The addresses of the frame's parts.
    pub(super) rows: usize,
    pub(super) scalars: usize,
    pub(super) private: usize,
    /// That of the [`Host`] when they were noted, or 0.
    pub(super) generation: u32,
    pub(super) resume: Link,
    /// How the wave starts, in each work-group.
    pub(super) start: Link,
    pub(super) start_mask: u64,
}

impl Berth {
    pub const NEW: Self = Self {
        rows: 0,
        scalars: 0,
        private: 0,
        generation: 0,
        resume: Link::NOWHERE,
        start: Link::NOWHERE,
        start_mask: 0,
    };

    /// Lets compiled code take up a wave that is at its start.
    #[inline(always)]
    pub fn point_at_start(&mut self, mask: u64, kind: MaskKind) {
        (self.resume, self.start, self.start_mask) = (Link::start(kind), Link::start(kind), mask);
    }

    /// The frame's parts may have moved.
    pub fn forget_addresses(&mut self) {
        self.generation = 0;
    }

    #[inline(always)]
    pub fn take_resume(&mut self) -> Link {
        std::mem::replace(&mut self.resume, Link::NOWHERE)
    }
}

/// A plan as host code, for any thread that has the plan.
pub struct Image {
    pub(super) code: Vec<u8>,
    /// Where links lead: past the prologue.
    pub(super) body: usize,
    /// The code holds the addresses of its plan and of its constants.
    pub(super) _data: (Arc<Plan>, Vec<Row>),
    /// How much of a frame the code touches, and of the tables of links and of windows.
    pub(super) rows: u32,
    pub(super) scalars: u32,
    pub(super) links: usize,
    pub(super) windows: usize,
    pub(super) installed: OnceLock<Executable>,
}

impl Image {
    pub fn is_installed(&self) -> bool {
        self.installed.get().is_some()
    }

    /// Makes those executable that are not yet, if the system allows it.
    pub fn install(images: &[&Arc<Self>], pages: &mut Pages) {
        let new: Vec<_> = images.iter().filter(|image| !image.is_installed()).collect();
        let pieces: Vec<_> = new.iter().map(|image| &image.code[..]).collect();
        for (code, image) in pages.fill(&pieces).into_iter().flatten().zip(new) {
            image.installed.get_or_init(|| code);
        }
    }
}

/// An image that one thread runs.
pub struct Compiled {
    start: *const u8,
    image: Arc<Image>,
    links: Links,
    /// The links that lead here. They are cut before the code goes.
    incoming: RefCell<Vec<Link>>,
}

/// The state of one run.
pub(super) struct Context<'c, 'm> {
    /// The wave that runs. It is one of those from `first` up to `end`.
    pub wave: *mut Wave,
    pub first: *mut Wave,
    pub end: *mut Wave,
    pub meeting: Meeting,
    pub groups_left: u32,
    pub links: *const u64,
    pub windows: *const Cell<Window>,
    pub cursors: *const Cell<u64>,
    /// A copy of the host's.
    pub generation: u32,
    host: &'c Host,
    memory: &'c mut Memory<'m>,
    trap: Option<Box<Trap>>,
}

impl Compiled {
    /// Makes the link lead here.
    pub fn receive(&self, link: Link) {
        let (body, links) = ((self.start.expose_provenance() + self.image.body) as u64, &mut self.links.borrow_mut());
        grow(links, link.index() + 1);
        // Traces may take a link from each other again and again.
        if std::mem::replace(&mut links[link.index()], body) != body && !self.incoming.borrow().contains(&link) {
            self.incoming.borrow_mut().push(link);
        }
    }

    /// Runs this trace for the relay's wave, and then the traces and waves that it leads to. Gives the number of the
    /// last exit, unless the relay has moved on from the wave that took it.
    #[inline(always)]
    pub fn run(&self, host: &Host, waves: &mut [Wave], relay: &mut Relay, memory: &mut Memory) -> Outcome<Option<u32>> {
        host.fit(&mut waves[relay.slot].frame);
        let (links, generation) = (host.links.borrow(), host.generation.get());
        let std::ops::Range { start: first, end } = waves.as_mut_ptr_range();
        let (wave, Relay { meeting, groups_left, .. }) = (first.wrapping_add(relay.slot), *relay);
        let mut context = Context {
            wave,
            first,
            end,
            meeting,
            groups_left,
            links: links.as_ptr(),
            windows: host.windows.as_ptr(),
            cursors: host.cursors.as_ptr(),
            generation,
            host,
            memory,
            trap: None,
        };
        // SAFETY: the pages hold a whole function of this type, in instructions that the host has.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(self.start) };
        // SAFETY: a link leads only to living code of the same host. That runs only waves of the slice whose frames
        // were fitted in this generation, and no step reallocates their rows or scalars. It touches those; its own
        // data; the host's cursors; its windows, which the host has had since it adopted the code; and what they
        // cover. They show the wave's private memory, or else the launch's buffers and this thread's shared memory,
        // which outlive the code, and which Rust reaches only by atomic accesses.
        let exit = unsafe { entry(&raw mut context) };
        let slot = (context.wave.addr() - first.addr()) / size_of::<Wave>();
        *relay = Relay { slot, meeting: context.meeting, groups_left: context.groups_left };
        context.trap.map_or(Ok((exit != HANDED_OVER).then_some(exit)), Err)
    }
}

fn grow(links: &mut Vec<u64>, length: usize) {
    links.resize(length.max(links.len()), 0);
}

impl Drop for Compiled {
    fn drop(&mut self) {
        self.incoming.get_mut().iter().for_each(|link| self.links.borrow_mut()[link.index()] = 0);
    }
}

/// Runs some steps for compiled code, and perhaps moves their windows. Gives 1 after a fault.
fn call_steps(context: &mut Context, plan: &Plan, first: u32, count: u32, moves_windows: bool) -> u32 {
    // SAFETY: the code that calls is running this wave, and nothing else refers to it meanwhile.
    let (frame, host) = (unsafe { &mut (*context.wave).frame }, context.host);
    let outcome = plan.steps[first as usize..][..count as usize].iter().try_for_each(|step| {
        if let Step::Memory { site, lanes, .. } = step
            && moves_windows
            && let Some((moved, rows)) = site.window_for(frame, context.memory, frame.mask(lanes).trailing_zeros())
        {
            host.need([0, 0, rows]);
            host.windows[site.window as usize].set(moved);
        }
        host.level.dispatch(
            #[inline(always)]
            |_| run_step(plan, step, frame, context.memory),
        )
    });
    host.fit(frame);
    (context.generation, context.trap) = (host.generation.get(), outcome.err());
    context.trap.is_some().into()
}

/// The compiler follows the System V convention on every system.
macro_rules! in_convention {
    ($convention:literal) => {
        type Entry = unsafe extern $convention fn(*mut Context) -> u32;

        /// The address of [`call_steps`] for compiled code.
        pub(super) fn steps_routine() -> u64 {
            extern $convention fn routine(context: &mut Context, plan: &Plan, first: u32, count: u32, moves_windows: bool) -> u32 {
                call_steps(context, plan, first, count, moves_windows)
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
