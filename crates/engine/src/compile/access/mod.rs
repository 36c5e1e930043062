//! Compiles memory accesses.
//!
//! Each access has a [`Window`] onto the memory that it used last. The code checks that all that the wave is about to
//! touch lies inside. If not, the interpreter makes the access, and moves the window. Addresses with a known stride
//! take one check (`strided`), and so do those that turn out to have the stride that they had before. Others are
//! examined as vectors (`examine`), and then moved a vector at a time if they lie close together, or else lane by
//! lane (`scattered`).

mod examine;
mod narrow;
mod scattered;
mod strided;

use std::mem::offset_of;

use lanesmith_ir::{AtomicOp, Int, IntOp, Op, Space};

use super::emit::MASK;
use super::opcodes as host;
use super::run::Run;
use super::x86::{Alu, Condition, Gpr, Label, Mem, Rm, Shift, Size};
use super::{Chunk, Compiler, Replay, WINDOWS};
use crate::frame::Source;
use crate::memory::{Site, SiteKind, Window};
use crate::trace::Mask;

/// The host's address for the window's offset 0.
pub const BASE: Gpr = Gpr::R15;
const POINTER: Gpr = Gpr::RAX;
const WORD: Gpr = Gpr::RDX;

// Vector registers.
const DATA: u8 = 0;
const SCRATCH: u8 = 1;
const ACTIVE: u8 = 2;
const WRONG: u8 = 3;

/// An access that is being compiled.
#[derive(Clone)]
struct Job {
    site: Site,
    lanes: Mask,
    active: Option<u32>,
    window: Mem,
    /// Leads to the interpreter.
    slow: Label,
    done: Label,
}

impl Job {
    fn field(&self, offset: usize) -> Mem {
        self.window.plus(offset as i32)
    }

    fn is_store(&self) -> bool {
        matches!(self.site.kind, SiteKind::Store)
    }

    /// Private memory is interleaved: a lane's words lie a row apart, and the lanes' lie side by side.
    fn is_interleaved(&self) -> bool {
        self.site.access.space == Space::Private
    }

    /// Each word's distance on the host from the first, and its slot.
    fn words(&self, lanes: u32) -> Vec<(i32, u32)> {
        let scale = if self.is_interleaved() { lanes } else { 1 };
        self.site.words().iter().map(|&(distance, slot)| ((distance * scale) as i32, slot)).collect()
    }
}

/// Whether there is code for the access here. `alone` says that one thread runs the launch.
fn is_compiled(site: &Site, alone: bool) -> bool {
    let access = site.access;
    let needs_no_fence = access.sync.is_none() || access.bytes <= 4 && (alone || !site.orders_threads());
    let keeps_to_words = access.align >= access.bytes.min(4) && site.words().iter().all(|word| word.0 % 4 == 0);
    let is_known = match site.kind {
        SiteKind::Load | SiteKind::Store => access.space != Space::Private || keeps_to_words,
        SiteKind::UniformLoad => access.space != Space::Private,
        SiteKind::Atomic(op, _) => {
            let adds = matches!(op, AtomicOp::Apply(Op::Int(IntOp::Add, Int::U32 | Int::S32)));
            let is_unshared = access.space == Space::Shared || alone && access.space != Space::Private;
            adds && access.bytes == 4 && is_unshared
        }
    };
    needs_no_fence && is_known
}

impl Compiler {
    /// A job for the next access.
    fn job(&mut self, site: &Site, lanes: Mask, active: Option<u32>, slow: Label) -> Job {
        let window = Mem::new(WINDOWS, (self.windows as usize * size_of::<Window>()) as i32);
        Job { site: site.clone(), lanes, active, window, slow, done: self.asm.label() }
    }

    pub(super) fn access(&mut self, index: usize, site: &Site, lanes: Mask, active: Option<u32>) {
        let (slow, number) = (self.asm.label(), self.windows);
        let job = self.job(site, lanes, active, slow);
        self.windows += 1;
        if self.test_mask(lanes).is_none() {
            self.asm.jump_if(Condition::Equal, job.done);
        }
        if is_compiled(site, self.alone) {
            self.detours.push(Box::new(move |compiler| {
                compiler.asm.bind(slow);
                compiler.call_steps(index..index + 1, Some(number));
                compiler.asm.jump(job.done);
            }));
            self.access_in_line(&job);
        } else {
            self.call_step(index);
        }
        self.asm.bind(job.done);
        self.copies.clear();
    }

    /// Checks a load that the whole wave makes, and leaves the loading to the run, if it can.
    pub(super) fn load_for_run(&mut self, index: usize, site: &Site, lanes: Mask, run: &mut Run) -> Option<()> {
        let is_plain = matches!(lanes[0], Source::Const(1..)) && site.access.sync.is_none();
        let has_row = [site.lo, site.hi].iter().any(|word| matches!(word, Source::Row(_)));
        (is_plain && !has_row && run.is_empty() && is_compiled(site, self.alone)).then_some(())?;
        let fresh = Replay { label: self.asm.label(), first_step: index, first_window: self.windows };
        let replay = self.replay.unwrap_or(fresh);
        let job = self.job(site, lanes, None, replay.label);
        match site.kind {
            SiteKind::UniformLoad if self.replay.is_some() => self.access_in_line(&job),
            SiteKind::Load => {
                let pattern = self.pattern(&job, site.stride)?;
                let (layout, pointer) = (self.layout(&job, pattern)?, run.take_pointer()?);
                self.check_high_word(&job);
                self.load_word(POINTER, site.lo);
                self.copies.give_up(pointer);
                let guest = self.point_into(&job, pattern, pointer, job.slow);
                self.promise(&job, guest, layout, run);
            }
            _ => return None,
        }
        (self.replay, self.windows) = (Some(replay), self.windows + 1);
        Some(())
    }

    fn access_in_line(&mut self, job: &Job) {
        let site = &job.site;
        self.check_high_word(job);
        let stride = if matches!(site.lo, Source::Row(_)) { site.habit().stride() } else { Some(site.stride) };
        let Some((stride, pattern)) = stride.and_then(|stride| Some((stride, self.pattern(job, stride)?))) else {
            return self.access_examined(job);
        };
        // Lanes that take no part often point out of bounds.
        let otherwise = if job.active.is_some() || matches!(site.lo, Source::Row(_)) {
            let job = job.clone();
            self.detour(move |compiler| {
                compiler.access_examined(&job);
                compiler.asm.jump(job.done);
            })
        } else {
            job.slow
        };
        match site.lo {
            Source::Row(row) => self.require_stride(job, row, stride, otherwise),
            lo => self.load_word(POINTER, lo),
        }
        if matches!(site.kind, SiteKind::UniformLoad) {
            self.point_into(job, pattern, WORD, otherwise);
            return self.load_scalars(job);
        }
        let guest = self.point_into(job, pattern, BASE, otherwise);
        self.move_strided(job, pattern, guest);
    }

    /// Goes the slow way unless the high word of the address is the window's.
    fn check_high_word(&mut self, job: &Job) {
        if job.site.access.space.address_mask() != u64::MAX {
            return;
        }
        let expected = job.field(offset_of!(Window, high));
        match self.memory_of(job.site.hi) {
            Err(word) => self.asm.alu_immediate(Size::Word, Alu::Compare, expected, word as i32),
            Ok(words) if matches!(job.site.hi, Source::Row(_)) => return self.check_high_row(job, words, expected),
            Ok(word) => {
                self.asm.load(Size::Word, POINTER, word);
                self.asm.alu(Size::Word, Alu::Compare, POINTER, expected);
            }
        }
        self.asm.jump_if(Condition::NotEqual, job.slow);
    }

    fn check_high_row(&mut self, job: &Job, words: Mem, expected: Mem) {
        self.asm.vector(host::BROADCAST, DATA, 0, expected);
        self.require_none(job, job.slow, |compiler, chunk| {
            compiler.asm.vector(host::XOR, SCRATCH, DATA, chunk.of(words))
        });
    }

    /// Goes to `otherwise` if `find` leaves anything in [`SCRATCH`] for a lane that takes part.
    fn require_none(&mut self, job: &Job, otherwise: Label, find: impl Fn(&mut Self, Chunk)) {
        self.clear(WRONG);
        self.for_each_chunk(4, |compiler, chunk| {
            find(compiler, chunk);
            compiler.keep_active(job, SCRATCH, chunk);
            compiler.asm.vector(host::OR, WRONG, WRONG, Rm::Register(SCRATCH));
        });
        self.jump_if_any(WRONG, otherwise);
    }

    fn load_mask(&mut self, to: Gpr, [lo, hi]: Mask) {
        self.load_word(to, lo);
        if hi != Source::Const(0) {
            self.load_word(WORD, hi);
            self.asm.shift(Size::Quad, Shift::Left, WORD, 32);
            self.asm.alu(Size::Quad, Alu::Or, to, WORD);
        }
    }

    fn clear(&mut self, register: u8) {
        self.asm.vector(host::XOR, register, register, Rm::Register(register));
    }

    /// Clears the register in the lanes that take no part.
    fn keep_active(&mut self, job: &Job, register: u8, chunk: Chunk) {
        if let Some(row) = job.active {
            let active = chunk.of(self.row(row));
            self.asm.vector(host::AND, register, register, active);
        }
    }

    pub(super) fn jump_if_any_in_row(&mut self, row: u32, to: Label) {
        self.clear(WRONG);
        self.for_each_chunk(1, |compiler, chunk| {
            let words = chunk.of(compiler.row(row));
            compiler.asm.vector(host::OR, WRONG, WRONG, words);
        });
        self.jump_if_any(WRONG, to);
    }

    pub(super) fn jump_if_any(&mut self, register: u8, to: Label) {
        if self.asm.wide {
            self.asm.vector(host::TEST_TO_MASK, MASK, register, Rm::Register(register));
            self.asm.vex(host::MASK_TEST, MASK, 0, Rm::Register(MASK), false);
        } else {
            self.asm.vector(host::TEST, register, 0, Rm::Register(register));
        }
        self.asm.jump_if(Condition::NotEqual, to);
    }

    /// Finds the host's address for the window's offset 0.
    fn find_base(&mut self, job: &Job, to: Gpr) {
        let host = job.field(offset_of!(Window, host));
        if job.site.access.space == Space::Shared || !self.has_private_memory {
            return self.asm.load(Size::Quad, to, host);
        }
        self.load_private_address(to);
        self.asm.alu(Size::Quad, Alu::And, to, job.field(offset_of!(Window, private)));
        self.asm.alu(Size::Quad, Alu::Add, to, host);
    }

    /// From the address in [`WORD`].
    fn load_scalars(&mut self, job: &Job) {
        for (distance, slot) in job.words(self.lanes) {
            self.copies.forget(slot);
            let to = self.scalar(slot);
            self.asm.load_element(job.site.access.bytes, POINTER, Mem::new(WORD, distance));
            self.asm.store(to, POINTER);
        }
    }
}
