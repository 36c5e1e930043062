//! Compiles memory accesses.
//!
//! Each access has a [`Window`] onto the memory that it used last. The code checks that all that the wave is about to
//! touch lies inside. If not, the interpreter makes the access, and moves the window. Addresses that are known to be
//! uniform or adjacent take one check (here). Others are examined as vectors (`examine`), and then moved a vector at a
//! time if they turn out to lie close together, or else lane by lane (`scattered`).

mod examine;
mod scattered;

use std::mem::offset_of;

use lanesmith_ir::{AtomicOp, Int, IntOp, Op, Space};

use super::emit::MASK;
use super::native::Context;
use super::opcodes as host;
use super::x86::{Alu, Condition, Gpr, Label, Mem, Rm, Shift, Size};
use super::{CONTEXT, Chunk, Compiler, WINDOWS};
use crate::frame::Source;
use crate::memory::{Site, SiteKind, Window};
use crate::trace::Mask;

/// The host's address for the window's offset 0.
pub const BASE: Gpr = Gpr::R15;
const POINTER: Gpr = Gpr::RAX;

const CACHE_LINE: i32 = 64;
/// Later work-groups tend to go on along the same rows, so memory this many bytes on is fetched early.
const AHEAD: i32 = 4 * CACHE_LINE;

// Vector registers.
const DATA: u8 = 0;
const SCRATCH: u8 = 1;
const ACTIVE: u8 = 2;
const WRONG: u8 = 3;
const HIGH: u8 = 4;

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

    /// Whether the lanes are known to touch adjacent words of the host.
    fn is_adjacent(&self) -> bool {
        let Site { access, stride, lo, ref kind, .. } = self.site;
        let by_word = match kind {
            SiteKind::Load | SiteKind::Store if self.is_interleaved() => stride == 0,
            SiteKind::Load => stride == 4 && access.align <= 4,
            SiteKind::Store => stride == 4 && access.align <= 4 && access.bytes == 4,
            _ => false,
        };
        by_word && access.bytes >= 4 && !matches!(lo, Source::Row(_))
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
    pub(super) fn access(&mut self, index: usize, site: &Site, lanes: Mask, active: Option<u32>) {
        let (done, number) = (self.asm.label(), self.windows);
        self.windows += 1;
        if self.test_mask(lanes).is_none() {
            self.asm.jump_if(Condition::Equal, done);
        }
        if is_compiled(site, self.alone) {
            let slow = self.detour(move |compiler| {
                compiler.call_step(index, Some(number));
                compiler.asm.jump(done);
            });
            let window = Mem::new(WINDOWS, (number as usize * size_of::<Window>()) as i32);
            self.access_in_line(Job { site: site.clone(), lanes, active, window, slow, done });
        } else {
            self.call_step(index, None);
        }
        self.asm.bind(done);
    }

    fn access_in_line(&mut self, job: Job) {
        self.require_high_word(&job);
        if matches!(job.site.kind, SiteKind::UniformLoad) {
            self.point_into(&job, offset_of!(Window, count), job.slow);
            return self.load_scalars(&job);
        }
        if !job.is_adjacent() {
            return self.access_examined(&job);
        }
        let copy = job.clone();
        // Lanes that take no part often point out of bounds.
        let otherwise = job.active.map_or(job.slow, |_| {
            self.detour(move |compiler| {
                compiler.access_examined(&copy);
                compiler.asm.jump(copy.done);
            })
        });
        let bound = if job.is_interleaved() { offset_of!(Window, count) } else { offset_of!(Window, whole) };
        self.point_into(&job, bound, otherwise);
        self.for_each_chunk(2 * job.site.words().len(), |compiler, chunk| {
            let start = chunk.of(Mem::new(POINTER, 0));
            if !matches!(chunk, Chunk::At(offset) if offset % CACHE_LINE != 0) {
                compiler.prefetch(&job, start);
            }
            compiler.move_adjacent(&job, start, chunk);
        });
    }

    fn require_high_word(&mut self, job: &Job) {
        if job.site.access.space.address_mask() != u64::MAX {
            return;
        }
        let expected = job.field(offset_of!(Window, high));
        let Source::Row(row) = job.site.hi else {
            self.load_word(POINTER, job.site.hi);
            self.asm.alu(Size::Word, Alu::Compare, POINTER, expected);
            return self.asm.jump_if(Condition::NotEqual, job.slow);
        };
        self.asm.vector(host::BROADCAST, HIGH, 0, expected);
        self.clear(WRONG);
        self.for_each_chunk(3, |compiler, chunk| {
            let words = chunk.of(compiler.row(row));
            compiler.asm.vector(host::XOR, SCRATCH, HIGH, words);
            compiler.keep_active(job, SCRATCH, chunk);
            compiler.asm.vector(host::OR, WRONG, WRONG, Rm::Register(SCRATCH));
        });
        self.jump_if_any(WRONG, job.slow);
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

    fn jump_if_any(&mut self, register: u8, to: Label) {
        if self.asm.wide {
            self.asm.vector(host::TEST_TO_MASK, MASK, register, Rm::Register(register));
            self.asm.vex(host::MASK_TEST, MASK, 0, Rm::Register(MASK), false);
        } else {
            self.asm.vector(host::TEST, register, 0, Rm::Register(register));
        }
        self.asm.jump_if(Condition::NotEqual, to);
    }

    /// Leaves lane 0's offset in [`POINTER`], where the base is not a row.
    fn first_offset(&mut self, job: &Job) {
        self.load_word(POINTER, job.site.lo);
        self.asm.alu(Size::Word, Alu::Sub, POINTER, job.field(offset_of!(Window, low)));
    }

    /// Leaves lane 0's host address in [`POINTER`] if its offset is aligned and below the window's `bound`.
    fn point_into(&mut self, job: &Job, bound: usize, otherwise: Label) {
        self.first_offset(job);
        self.asm.alu(Size::Word, Alu::Compare, POINTER, job.field(bound));
        self.asm.jump_if(Condition::AboveOrEqual, otherwise);
        if job.site.access.align > 1 {
            self.asm.test_immediate(POINTER, u32::from(job.site.access.align) - 1);
            self.asm.jump_if(Condition::NotEqual, otherwise);
        }
        if job.is_interleaved() {
            self.asm.shift(Size::Word, Shift::Left, POINTER, self.lanes.ilog2() as u8);
        }
        self.find_base(job);
        self.asm.alu(Size::Quad, Alu::Add, POINTER, BASE);
    }

    fn find_base(&mut self, job: &Job) {
        let host = job.field(offset_of!(Window, host));
        if job.site.access.space == Space::Shared {
            return self.asm.load(Size::Quad, BASE, host);
        }
        self.asm.load(Size::Quad, BASE, Mem::new(CONTEXT, offset_of!(Context, private) as i32));
        self.asm.alu(Size::Quad, Alu::And, BASE, job.field(offset_of!(Window, private)));
        self.asm.alu(Size::Quad, Alu::Add, BASE, host);
    }

    /// The host finds a few streams by itself, but not one for each row of a tile.
    fn prefetch(&mut self, job: &Job, start: Mem) {
        if matches!(job.site.access.space, Space::Global | Space::Generic) {
            self.asm.prefetch(start.plus(AHEAD));
        }
    }

    /// A load fills the lanes that take no part too.
    fn move_adjacent(&mut self, job: &Job, start: Mem, chunk: Chunk) {
        for (distance, row) in job.words(self.lanes) {
            let (guest, row) = (start.plus(distance), chunk.of(self.row(row)));
            let (to, from) = if job.is_store() { (guest, row) } else { (row, guest) };
            self.asm.vector(host::LOAD, DATA, 0, from);
            match job.active.filter(|_| job.is_store()) {
                Some(active) => self.store_active(job, to, active, chunk),
                None => self.asm.vector(host::STORE, DATA, 0, to),
            }
        }
    }

    fn store_active(&mut self, job: &Job, to: Mem, active: u32, chunk: Chunk) {
        let active = chunk.of(self.row(active));
        self.asm.vector(host::LOAD, ACTIVE, 0, active);
        if self.asm.wide {
            self.asm.vector(host::VECTOR_TO_MASK, MASK, 0, Rm::Register(ACTIVE));
            self.asm.evex(host::STORE, DATA, 0, to.into(), MASK);
        } else if matches!(job.site.access.space, Space::Shared | Space::Private) {
            // AVX2's masked store is slow on some hosts, and no other thread can see this memory being rewritten.
            self.asm.vector(host::LOAD, SCRATCH, 0, to);
            self.asm.vector(host::BLEND, DATA, SCRATCH, Rm::Register(DATA));
            self.asm.byte(ACTIVE << 4);
            self.asm.vector(host::STORE, DATA, 0, to);
        } else {
            self.asm.vector(host::MASKED_STORE, DATA, ACTIVE, to);
        }
    }

    fn load_scalars(&mut self, job: &Job) {
        for (distance, slot) in job.words(self.lanes) {
            let to = self.scalar(slot);
            self.asm.load_element(job.site.access.bytes, Gpr::RDX, Mem::new(POINTER, distance));
            self.asm.store(to, Gpr::RDX);
        }
    }
}
