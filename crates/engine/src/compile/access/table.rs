//! Looks words up in a small table by permuting its vectors. The addresses' known range takes one check, and no lane's
//! own address is looked at.

use lanesmith_ir::Space;

use super::strided::{Pattern, Way};
use super::{BASE, Job, POINTER};
use crate::compile::Compiler;
use crate::compile::load::Guest;
use crate::compile::micro::{Form, Micro, V};
use crate::compile::opcodes::{self as host, LEFT, RIGHT, SHIFT_32};
use crate::compile::run::Run;
use crate::compile::x86::Label;
use crate::frame::Source;
use crate::stride::Stride;

const VECTOR_BYTES: u32 = 64;
/// With a larger table, it is as quick to load lane by lane.
const LARGEST_TABLE: u32 = 16 * VECTOR_BYTES;

#[derive(Clone, Copy)]
pub(super) struct Table {
    /// The row of the addresses' low words, and the least of them.
    addresses: u32,
    first: u32,
    bytes: u32,
}

impl Table {
    /// It takes AVX-512.
    pub fn of(job: &Job) -> Option<Self> {
        let (site, element) = (&job.site, u32::from(job.site.access.bytes));
        let (Source::Row(addresses), (first, last)) = (site.lo, site.low_range) else { return None };
        let is_plain = site.words().len() == 1 && site.stride == Stride::NONE && !site.may_be_misaligned();
        let is_aligned = site.zero_bits >= element.ilog2() && first.is_multiple_of(element);
        let is_near = !matches!(job.high_word(), Some(Source::Row(_))) && last - first < LARGEST_TABLE;
        (site.is_load() && site.access.space != Space::Private && is_plain && is_aligned && is_near).then(|| Self {
            addresses,
            first,
            bytes: (last - first) / element * element + element,
        })
    }
}

impl Compiler {
    /// Goes to `otherwise` unless all of the table is in the window.
    pub(super) fn look_up(&mut self, job: &Job, table: Table, otherwise: Label) {
        let (element, overshoots) = (u32::from(job.site.access.bytes), !table.bytes.is_multiple_of(VECTOR_BYTES));
        let pattern =
            Pattern { least: 0, span: table.bytes - element, stride: Stride::NONE, way: Way::ByLane, overshoots };
        self.asm.load_immediate(POINTER, table.first.into());
        let guest = self.point_into(job, pattern, BASE, otherwise);
        let mut run = Run::new(self.level, self.lanes);
        let mut offsets = run.source(Source::Row(table.addresses));
        if table.first != 0 {
            offsets = run.with_constant(host::SUB[2], offsets, table.first);
        }
        let words = run.word_at(offsets, guest, table.bytes.div_ceil(VECTOR_BYTES));
        let elements = if element < 4 { run.element_at(offsets, words, element) } else { words };
        run.store(job.site.words()[0].1, elements);
        self.emit_run(&run.take(|_| true));
    }
}

impl Run {
    /// The word that holds the byte at each offset into so many `vectors`. Higher bits of the offset are ignored.
    fn word_at(&mut self, offsets: V, start: Guest, vectors: u32) -> V {
        let half = vectors.next_power_of_two() / 2;
        let second = start.plus((half * VECTOR_BYTES) as i32);
        if vectors > 2 {
            let (low, high) = (self.word_at(offsets, start, half), self.word_at(offsets, second, vectors - half));
            let bit = self.constant(half * VECTOR_BYTES);
            let is_high = self.instruction(host::TEST_TO_MASK, Form::Comparison, &[offsets, bit], None);
            return self.select(is_high, high, low);
        }
        let (indexes, low) = (self.shift(SHIFT_32, RIGHT, offsets, 2), self.intern(Micro::Guest(start)));
        if vectors == 1 {
            return self.op(host::PERMUTE_WORDS, &[indexes, low]);
        }
        let high = self.intern(Micro::Guest(second));
        self.instruction(host::PERMUTE_FIRST_AND_LAST, Form::Replacing, &[low, indexes, high], None)
    }

    fn element_at(&mut self, offsets: V, words: V, bytes: u32) -> V {
        let bits = self.shift(SHIFT_32, LEFT, offsets, 3);
        let counts = self.with_constant(host::AND, bits, 24);
        let lowered = self.op(host::SHIFT_RIGHT_BY_LANE, &[words, counts]);
        self.with_constant(host::AND, lowered, (1 << (8 * bytes)) - 1)
    }
}
