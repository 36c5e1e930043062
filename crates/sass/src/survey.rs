//! Lifts all of a kernel before it runs, to check it and to see what it needs.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use lanesmith_ir::{Builder, Crew, Flow, Inst, Layout, Location, Plain, Reg, Space, Stretch};

use crate::error::Error;
use crate::launch::{Environment, SCRATCH_BYTES, Subject, code_address, scratch_offset};
use crate::lift::{self, Effects};
use crate::program::Code;
use crate::register::{GENERAL, Numbering};

/// A thread takes this many lines at a time.
const LINES: usize = 32;

pub struct Survey {
    /// By section, and then by line.
    parts: Vec<Vec<Part>>,
}

#[derive(Default)]
struct Part {
    stretch: Stretch,
    errors: Vec<Error>,
    needs: Needs,
}

impl Survey {
    pub fn of(subject: Subject, environment: &Environment, crew: &mut dyn Crew) -> Self {
        let Subject { image, kernel, .. } = subject;
        let code = Code { subject, environment, numbering: Numbering::FULL };
        let mut counts: Vec<_> = image.sections.iter().map(|section| section.lines.len().div_ceil(LINES)).collect();
        image
            .kernels
            .iter()
            .filter(|other| other.section != kernel.section)
            .for_each(|other| counts[other.section] = 0);
        let places =
            counts.iter().enumerate().flat_map(|(section, &count)| (0..count).map(move |part| (section, part)));
        let (tasks, next): (Vec<_>, _) = (places.map(|place| (place, OnceLock::new())).collect(), AtomicUsize::new(0));
        crew.share(&|| {
            while let Some(&((section, part), ref result)) = tasks.get(next.fetch_add(1, Relaxed)) {
                result.get_or_init(|| Part::of(&code, section, part * LINES));
            }
        });
        let mut parts = tasks.into_iter().map(|(_, part)| part.into_inner().expect("every task has been done"));
        Self { parts: counts.into_iter().map(|count| parts.by_ref().take(count).collect()).collect() }
    }

    pub fn take_errors(&mut self) -> Vec<Error> {
        self.parts.iter_mut().flatten().flat_map(|part| part.errors.drain(..)).collect()
    }

    pub fn needs(&self) -> Needs {
        self.parts.iter().flatten().map(|part| part.needs).fold(Needs::default(), Needs::with)
    }

    /// From [`Numbering::FULL`].
    pub fn renumber(&mut self, numbering: Numbering) {
        for part in self.parts.iter_mut().flatten().filter(|part| part.needs.other_vectors > 0) {
            let registers = part.stretch.steps_mut().iter_mut().filter_map(Inst::register_mut);
            registers.for_each(|reg| *reg = numbering.renumber(*reg));
        }
    }

    pub fn lifted(&self, (section, line): (usize, usize), at: Location) -> Option<Plain<'_>> {
        self.parts.get(section)?.get(line / LINES)?.stretch.get(at)
    }
}

impl Part {
    fn of(code: &Code, section: usize, first: usize) -> Self {
        let end = code.subject.image.sections[section].lines.len().min(first + LINES);
        let (mut part, mut b) =
            (Self { stretch: Stretch::with_capacity(end - first), ..Self::default() }, Builder::default());
        for site in (first..end).map(|index| code.site(section, index)) {
            match lift::lift(&site, &b) {
                Ok(effects) => {
                    part.needs.count(&mut b, &effects);
                    let at = code_address(section, site.line.offset.into());
                    part.stretch.add(at.into(), &mut b, effects.next.unwrap_or(site.next).into());
                }
                Err(error) if section == code.subject.kernel.section => part.errors.push(error),
                // The kernel may never call this function. If it does, the error comes up again as a fault.
                Err(_) => {}
            }
            b.clear();
        }
        part
    }
}

/// How many registers some code names, and which memory it can reach.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    pub general: u32,
    /// The vector registers after the general ones.
    pub other_vectors: u32,
    pub scalars: u32,
    shared: bool,
    private: bool,
    scratch: bool,
}

impl Needs {
    fn with(self, other: Self) -> Self {
        Self {
            general: self.general.max(other.general),
            other_vectors: self.other_vectors.max(other.other_vectors),
            scalars: self.scalars.max(other.scalars),
            shared: self.shared || other.shared,
            private: self.private || other.private,
            scratch: self.scratch || other.scratch,
        }
    }

    pub fn count(&mut self, b: &mut Builder, effects: &Effects) {
        let (steps, flow) = b.parts();
        self.scratch |= effects.uses_scratch;
        for step in &*steps {
            match step {
                Inst::Read(reg) | Inst::Write(reg, _) | Inst::ReadEvery(reg) | Inst::WriteEvery(reg, _) => {
                    self.count_register(*reg)
                }
                Inst::Load(access, _) | Inst::Store(access, ..) | Inst::Atomic(access, ..) => {
                    self.shared |= matches!(access.space, Space::Shared | Space::Generic);
                    self.private |= matches!(access.space, Space::Private | Space::Generic);
                }
                _ => {}
            }
        }
        match flow {
            Flow::Rejoin(reg) => self.count_register(*reg),
            Flow::Barrier(barrier) => barrier.vote.iter().for_each(|vote| self.count_register(vote.1)),
            _ => {}
        }
    }

    fn count_register(&mut self, reg: Reg) {
        let (count, number) = match reg {
            Reg::Vector(number @ ..GENERAL) => (&mut self.general, number),
            Reg::Vector(number) => (&mut self.other_vectors, number - GENERAL),
            Reg::Scalar(number) => (&mut self.scalars, number),
        };
        *count = (*count).max(number + 1);
    }

    /// Leaves only the memory that some instruction can reach.
    pub fn trim(&self, layout: &mut Layout) {
        if self.scratch {
            layout.shared_bytes = scratch_offset(layout.shared_bytes) + SCRATCH_BYTES;
        }
        layout.shared_bytes *= u32::from(self.shared);
        layout.private_bytes *= u32::from(self.private);
    }
}
