//! Compiles memory accesses.
//!
//! Each access has a [`Window`] onto the memory that it used last. The code checks that all that the wave is about to
//! touch lies inside. If not, the interpreter makes the access, and moves the window. Addresses with a known stride
//! take one check (`strided`), and so do those that turn out to have the stride that they had before. Others are
//! examined as vectors (`examine`). Elements that lie close together are then moved a vector at a time (`vectors`,
//! `bytes`, `narrow`), and the rest lane by lane (`scattered`). A small table is read whole (`table`).

mod atomic;
mod bundle;
mod bytes;
mod examine;
mod narrow;
mod piece;
mod prefetch;
mod scattered;
mod streams;
mod strided;
mod table;
mod vectors;

use std::mem::offset_of;

use lanesmith_ir::Space;

use self::atomic::Update;
pub(super) use self::streams::Debt;
use self::strided::Way;
use self::table::Table;
use super::emit::MASK;
use super::logic::INPUTS;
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
const OTHER: u8 = 2;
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

    /// `None` in a space whose addresses are single words.
    fn high_word(&self) -> Option<Source> {
        (self.site.access.space.address_mask() == u64::MAX).then_some(self.site.hi)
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
            let is_unshared = access.space == Space::Shared || alone && access.space != Space::Private;
            Update::of(&op).is_some() && access.bytes == 4 && is_unshared
        }
    };
    needs_no_fence && is_known
}

impl Compiler {
    fn window(&mut self, number: u32) -> Mem {
        self.windows = self.windows.max(number as usize + 1);
        let offset = i32::try_from(number as usize * size_of::<Window>());
        Mem::new(WINDOWS, offset.expect("the windows take less than 2 GiB"))
    }

    fn job(&mut self, site: &Site, lanes: Mask, active: Option<u32>, [slow, done]: [Label; 2]) -> Job {
        let window = self.window(site.window);
        Job { site: site.clone(), lanes, active, window, slow, done }
    }

    pub(super) fn access(&mut self, site: &Site, lanes: Mask, active: Option<u32>) {
        if site.has_habit() {
            self.pay_instalments();
        }
        let (done, index, is_compiled) = (self.asm.label(), self.step, is_compiled(site, self.alone));
        if self.test_mask(lanes).is_none() {
            let skip = self.detour(move |compiler| compiler.rejoin(done));
            self.asm.jump_if(Condition::Equal, skip);
        }
        if is_compiled {
            let slow = self.detour(move |compiler| {
                compiler.call_steps(index..index + 1, true);
                compiler.rejoin(done);
            });
            let job = self.job(site, lanes, active, [slow, done]);
            self.access_in_line(&job);
        } else {
            self.call_step(index);
        }
        self.drop_dead_seats(index + 1);
        self.bind_join(done);
        self.copies.clear();
    }

    /// Checks a load that the whole wave makes, and leaves the loading to the run, if it can.
    pub(super) fn load_for_run(&mut self, site: &Site, lanes: Mask, run: &mut Run) -> Option<()> {
        let is_plain = matches!(lanes[0], Source::Const(1..)) && site.access.sync.is_none();
        (is_plain && !site.has_row_of_addresses() && run.is_empty() && is_compiled(site, self.alone)).then_some(())?;
        let fresh = Replay { label: self.asm.label(), first_step: self.step };
        let replay = self.replay.unwrap_or(fresh);
        let done = self.asm.label();
        let job = self.job(site, lanes, None, [replay.label, done]);
        match site.kind {
            SiteKind::UniformLoad if self.replay.is_some() => self.access_in_line(&job),
            SiteKind::Load => {
                let pattern = self.pattern(&job, site.stride)?;
                let Way::Load(layout) = pattern.way else { return None };
                let pointer = run.take_pointer()?;
                self.check_high_word(&job);
                self.load_word(POINTER, site.lo);
                self.copies.give_up(pointer);
                let guest = self.point_into(&job, pattern, pointer, job.slow);
                self.promise(&job, guest, layout, run);
            }
            _ => return None,
        }
        self.replay = Some(replay);
        Some(())
    }

    fn access_in_line(&mut self, job: &Job) {
        let site = &job.site;
        self.check_high_word(job);
        let stride = if site.has_habit() { site.habit().stride() } else { Some(site.stride) };
        let Some((stride, pattern)) = stride.and_then(|stride| Some((stride, self.pattern(job, stride)?))) else {
            return self.access_unevenly(job);
        };
        // Lanes that take no part often point out of bounds.
        let may_differ = job.active.is_some() || site.has_habit();
        let otherwise = if may_differ { self.fallback(job, Self::access_unevenly) } else { job.slow };
        self.require_stride(job, stride, otherwise);
        if matches!(site.kind, SiteKind::UniformLoad) {
            self.point_into(job, pattern, WORD, otherwise);
            return self.load_scalars(job);
        }
        let guest = self.point_into(job, pattern, BASE, otherwise);
        self.move_strided(job, pattern, guest);
    }

    /// For addresses that keep to no stride.
    fn access_unevenly(&mut self, job: &Job) {
        let Some(table) = Table::of(job).filter(|_| self.asm.wide) else { return self.access_examined(job) };
        let otherwise = self.fallback(job, Self::access_examined);
        self.look_up(job, table, otherwise);
    }

    /// A detour that makes the access in another way.
    fn fallback(&mut self, job: &Job, way: fn(&mut Self, &Job)) -> Label {
        let job = job.clone();
        self.detour(move |compiler| {
            way(compiler, &job);
            compiler.rejoin(job.done);
        })
    }

    /// Goes the slow way unless a scalar high word is the window's. A constant one is, or else the window is empty.
    fn check_high_word(&mut self, job: &Job) {
        if let Some(word @ Source::Scalar(_)) = job.high_word() {
            self.load_word(POINTER, word);
            self.asm.alu(Size::Word, Alu::Compare, POINTER, job.field(offset_of!(Window, high)));
            self.asm.jump_if(Condition::NotEqual, job.slow);
        }
    }

    /// Starts [`WRONG`] off with the bits in which a row of high words differs from the window's.
    fn find_wrong_high_words(&mut self, job: &Job) {
        self.clear(WRONG);
        if let Some(Source::Row(row)) = job.high_word() {
            self.asm.vector(host::BROADCAST, SCRATCH, 0, job.field(offset_of!(Window, high)));
            self.each_chunk().for_each(|chunk| self.note_difference(job, SCRATCH, row, chunk));
        }
    }

    /// Adds to [`WRONG`] the bits in which two vectors differ, in the lanes that take part. It overwrites [`OTHER`].
    fn note_difference(&mut self, job: &Job, register: u8, row: u32, chunk: Chunk) {
        let words = self.chunk_of(row, chunk);
        if !self.asm.wide {
            self.asm.vector(host::XOR, OTHER, register, words);
            self.keep_active(job, OTHER, chunk);
            self.asm.vector(host::OR, WRONG, WRONG, Rm::Register(OTHER));
        } else if let Some(row) = job.active {
            let active = self.chunk_of(row, chunk);
            self.asm.vector(host::XOR, OTHER, register, words);
            self.logic(WRONG, OTHER, active, |wrong, bits, active| wrong | bits & active);
        } else {
            self.logic(WRONG, register, words, |wrong, a, b| wrong | a ^ b);
        }
    }

    /// AVX-512's bitwise operation on three vectors, into the first.
    fn logic(&mut self, first: u8, second: u8, third: Rm, formula: fn(u8, u8, u8) -> u8) {
        self.asm.vector(host::LOGIC3, first, second, third);
        self.asm.byte(formula(INPUTS[0], INPUTS[1], INPUTS[2]));
    }

    fn load_mask(&mut self, to: Gpr, [lo, hi]: Mask) {
        self.load_word(to, lo);
        if hi != Source::Const(0) {
            self.load_word(WORD, hi);
            self.asm.shift(Size::Quad, Shift::Left, WORD, 32);
            self.asm.alu(Size::Quad, Alu::Or, to, WORD);
        }
    }

    /// The offset in a row of the first lane that takes part. It overwrites [`POINTER`] and [`WORD`].
    fn find_first_lane(&mut self, job: &Job, to: Gpr) {
        self.load_mask(POINTER, job.lanes);
        self.asm.count_trailing_zeros(to, POINTER);
        self.asm.shift(Size::Word, Shift::Left, to, 2);
    }

    fn clear(&mut self, register: u8) {
        self.asm.vector(host::XOR, register, register, Rm::Register(register));
    }

    /// Clears the register in the lanes that take no part.
    fn keep_active(&mut self, job: &Job, register: u8, chunk: Chunk) {
        if let Some(row) = job.active {
            let active = self.chunk_of(row, chunk);
            self.asm.vector(host::AND, register, register, active);
        }
    }

    pub(super) fn jump_if_any_in_row(&mut self, row: u32, to: Label) {
        self.clear(WRONG);
        for chunk in self.each_chunk() {
            let words = self.chunk_of(row, chunk);
            self.asm.vector(host::OR, WRONG, WRONG, words);
        }
        self.jump_if_any(WRONG, to);
    }

    pub(super) fn jump_if_any(&mut self, register: u8, to: Label) {
        if self.asm.wide {
            return self.jump_if_any_or_mask(register, MASK, to);
        }
        self.asm.vector(host::TEST, register, 0, Rm::Register(register));
        self.asm.jump_if(Condition::NotEqual, to);
    }

    fn jump_if_any_or_mask(&mut self, register: u8, mask: u8, to: Label) {
        self.asm.vector(host::TEST_TO_MASK, MASK, register, Rm::Register(register));
        self.asm.vex(host::MASK_TEST, MASK, 0, Rm::Register(mask), false);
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
            self.asm.load_element(job.site.access.bytes, POINTER, Mem::new(WORD, distance));
            self.store_scalar(slot, POINTER);
        }
    }
}
