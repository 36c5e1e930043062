//! Accesses lane by lane, at offsets that have been checked.
//!
//! Loads and wide stores go eight lanes at a time in AVX2's registers on every host. The gather instructions are no faster than
//! this where they are fast, and many times slower where they are not.

use super::{BASE, Job, POINTER, WORD};
use crate::compile::opcodes::{self as host, Opcode};
use crate::compile::seats::WORKING_REGISTERS;
use crate::compile::x86::{Condition, Gpr, Mem, Rm, Shift, Size};
use crate::compile::{Chunk, Compiler, OFFSET};
use crate::memory::SiteKind;

/// The offsets of eight lanes.
const EIGHT: [Gpr; 8] = [Gpr::RAX, Gpr::RDX, Gpr::RSI, Gpr::RDI, Gpr::R8, Gpr::R9, Gpr::R10, Gpr::R11];
/// The lanes that are still to do.
const LANES: Gpr = Gpr::RSI;

/// From this vector register on, AVX-512 holds what a chunk's first eight lanes have loaded.
const HELD: usize = WORKING_REGISTERS;

/// Eight lanes, and where the memory of each lies.
#[derive(Clone, Copy)]
pub(super) struct Eight {
    pub chunk: Chunk,
    /// Whether they are the second eight of a host's vector.
    pub is_upper: bool,
    pub places: Places,
}

type Places = [Mem; 8];

pub(super) fn guest(offset: Gpr, distance: i32) -> Mem {
    Mem { index: Some(offset), ..Mem::new(BASE, distance) }
}

impl Job {
    /// Whether a lane's words are two or four, and lie side by side.
    fn has_pair_or_quad(&self) -> bool {
        let (bytes, words) = (self.site.access.bytes, self.site.words());
        let are_adjacent = (0..).zip(words).all(|(at, &(distance, _))| distance == 4 * at);
        bytes % 4 == 0 && matches!(words.len(), 2 | 4) && are_adjacent
    }
}

impl Compiler {
    pub(super) fn access_scattered(&mut self, job: &Job) {
        self.copies.clear();
        self.make_way_for_lanes(job);
        match &job.site.kind {
            SiteKind::Store if job.active.is_some() || !job.has_pair_or_quad() || job.is_interleaved() => {
                self.for_each_lane(job, |compiler, lane| compiler.store_lane(job, lane, guest(POINTER, 0)));
            }
            SiteKind::Atomic(op, data) => self.update_by_lane(job, op, data),
            _ if self.seat_gathered(job) => self.each_chunk().for_each(|chunk| self.move_at_offsets(job, chunk)),
            _ => {
                self.repeat(self.asm.vector_bytes() as i32, |compiler| compiler.move_at_offsets(job, Chunk::Looped(0)))
            }
        }
        self.open_bundles(job);
    }

    fn move_at_offsets(&mut self, job: &Job, whole: Chunk) {
        for (chunk, is_upper) in self.eights(whole) {
            self.load_offsets(chunk);
            self.move_eight(job, Eight { chunk, is_upper, places: EIGHT.map(|offset| guest(offset, 0)) });
        }
    }

    /// Says whether a gather of single words has found a seat for them. Only a loop repays the longer code.
    fn seat_gathered(&mut self, job: &Job) -> bool {
        let (&[(_, row)], true) = (job.site.words(), job.site.is_load() && self.asm.wide && self.own_loop.is_some())
        else {
            return false;
        };
        self.seat(row, HELD + 1, false);
        self.seats.has(row)
    }

    /// Lanes are read from the frame, and a gather holds its words in registers.
    pub(super) fn make_way_for_lanes(&mut self, job: &Job) {
        job.site.data_rows().for_each(|row| self.store_row(row));
        if job.site.is_load() && self.asm.wide {
            self.vacate(HELD + job.site.words().len());
        }
    }

    /// The chunk by eights, and whether each is the upper one.
    pub(super) fn eights(&self, chunk: Chunk) -> impl Iterator<Item = (Chunk, bool)> + use<> {
        [(chunk, false), (chunk.after(8), true)].into_iter().take(self.chunk_lanes() as usize / 8)
    }

    /// Stores the `nth` word that eight lanes have loaded. A host is slow to read as one what it has just written as
    /// two, so the halves of a vector are joined first.
    pub(super) fn put_eight(&mut self, eight: Eight, nth: usize, register: u8, row: u32) {
        let held = HELD + nth;
        if !self.asm.wide || held >= self.asm.vector_registers() {
            let to = eight.chunk.of(self.row(row));
            return self.asm.vex(host::STORE, register, 0, to.into(), true);
        }
        if !eight.is_upper {
            return self.asm.vector(host::LOAD, held as u8, 0, Rm::Register(register));
        }
        let to = self.chunk_of(row, eight.chunk.before(8));
        let whole = if let Rm::Register(seat) = to { seat } else { held as u8 };
        self.asm.vector(host::INSERT_HALF_VECTOR[1], whole, held as u8, Rm::Register(register));
        self.asm.byte(1);
        if let Rm::Memory(to) = to {
            self.asm.vector(host::STORE, whole, 0, to);
        }
    }

    /// Two at a time, since it is the number of loads that limits a gather.
    fn load_offsets(&mut self, chunk: Chunk) {
        for (pair, &[even, odd]) in EIGHT.as_chunks().0.iter().enumerate() {
            let offsets = chunk.after(2 * pair).of(self.offsets_row());
            self.asm.load(Size::Quad, odd, offsets);
            self.asm.load(Size::Word, even, odd);
            self.asm.shift(Size::Quad, Shift::Right, odd, 32);
        }
    }

    /// Emits `body` for each lane that takes part, from the lowest, with its offset in [`POINTER`].
    pub(super) fn for_each_lane(&mut self, job: &Job, mut body: impl FnMut(&mut Self, Chunk)) {
        let mut lane = |compiler: &mut Self, lane: Chunk| {
            let offset = lane.of(compiler.offsets_row());
            compiler.asm.load(Size::Word, POINTER, offset);
            body(compiler, lane);
        };
        if job.active.is_none() {
            return self.repeat(16, |compiler| (0..4).for_each(|next| lane(compiler, Chunk::Looped(4 * next))));
        }
        self.load_mask(LANES, job.lanes);
        let again = self.asm.here();
        self.asm.count_trailing_zeros(OFFSET, LANES);
        self.asm.shift(Size::Word, Shift::Left, OFFSET, 2);
        lane(self, Chunk::Looped(0));
        self.asm.clear_lowest_bit(LANES);
        self.asm.jump_if(Condition::NotEqual, again);
    }

    fn store_lane(&mut self, job: &Job, lane: Chunk, to: Mem) {
        for (distance, row) in job.words(self.lanes) {
            let from = lane.of(self.row(row));
            if job.site.access.bytes < 4 {
                self.load_lane(WORD, from);
                self.asm.store_element(job.site.access.bytes, to.plus(distance), WORD);
            } else {
                self.copy_lane(to.plus(distance), from);
            }
        }
    }

    /// Loads or stores for all of the eight lanes. After the last of them, a load must open its bundles.
    pub(super) fn move_eight(&mut self, job: &Job, eight @ Eight { chunk, places, .. }: Eight) {
        let (words, bytes) = job.gathered(self.lanes);
        if !job.is_store() {
            return self.gather(eight, words, bytes);
        }
        if !job.has_pair_or_quad() {
            return (0..).zip(places).for_each(|(lane, to)| self.store_lane(job, chunk.after(lane), to));
        }
        for (register, &(_, row)) in (0..).zip(&words) {
            let from = chunk.of(self.row(row));
            self.asm.vex(host::LOAD, register, 0, from.into(), true);
        }
        if words.len() == 2 { self.scatter_pairs(places) } else { self.scatter_quads(places) }
    }

    // Lanes may store over each other, so these two go in order.

    fn scatter_pairs(&mut self, places: Places) {
        for (to, unpack) in [(2, host::UNPACK_LOW), (3, host::UNPACK_HIGH)] {
            self.asm.vex(unpack, to, 0, Rm::Register(1), true);
            self.with_immediate(host::EXTRACT_128, to, 0, Rm::Register(to + 2), true, 1);
        }
        for (lane, to) in (0..).zip(places) {
            let store = if lane % 2 == 0 { host::STORE_LOW_PAIR } else { host::STORE_HIGH_PAIR };
            self.asm.vex(store, 2 + lane / 2, 0, to.into(), false);
        }
    }

    fn scatter_quads(&mut self, places: Places) {
        self.transpose();
        for (lane, to) in (0..).zip(places) {
            match lane {
                ..4 => self.asm.vex(host::STORE, lane, 0, to.into(), false),
                _ => self.with_immediate(host::EXTRACT_128, lane - 4, 0, to.into(), true, 1),
            }
        }
    }

    /// Words that are adjacent in memory are read together.
    fn gather(&mut self, eight: Eight, mut words: Vec<(i32, u32)>, bytes: u8) {
        words.sort_unstable();
        let mut done = 0;
        while let rest @ &[(distance, _), ..] = &words[done..] {
            let adjacent = (0..).zip(rest).take_while(|&(place, word)| word.0 == distance + 4 * place).count();
            let places = eight.places.map(|place| place.plus(distance));
            let results: &[u8] = match adjacent {
                _ if bytes < 4 || adjacent == 1 => self.gather_elements(places, bytes.min(4)),
                2 | 3 => self.gather_pairs(places),
                _ => self.gather_quads(places),
            };
            for (&register, &(_, row)) in results.iter().zip(rest) {
                self.put_eight(eight, done, register, row);
                done += 1;
            }
        }
    }

    pub(super) fn with_immediate(&mut self, opcode: Opcode, to: u8, first: u8, second: Rm, long: bool, immediate: u8) {
        self.asm.vex(opcode, to, first, second, long);
        self.asm.byte(immediate);
    }

    // Each of these gives the registers that hold its results.

    fn gather_elements(&mut self, places: Places, bytes: u8) -> &'static [u8] {
        let insert = host::INSERT[bytes.ilog2() as usize];
        for (half, places) in (0..).zip(places.chunks(4)) {
            match bytes {
                4 => self.asm.vex(host::FROM_INTEGER, half, 0, places[0].into(), false),
                _ => self.asm.vex(host::XOR, half, half, Rm::Register(half), false),
            }
            for (lane, &from) in (0..).zip(places).skip(usize::from(bytes == 4)) {
                self.with_immediate(insert, half, half, from.into(), false, lane * 4 / bytes);
            }
        }
        self.with_immediate(host::INSERT_128, 0, 0, Rm::Register(1), true, 1);
        &[0]
    }

    fn gather_pairs(&mut self, places: Places) -> &'static [u8] {
        for (to, lanes) in [(0, [0, 1, 4, 5]), (1, [2, 3, 6, 7])] {
            for (place, lane) in (0..).zip(lanes) {
                let from = places[lane].into();
                self.asm.vex(host::BROADCAST_PAIR, if place == 0 { to } else { 2 }, 0, from, true);
                if place > 0 {
                    self.with_immediate(host::BLEND_WORDS, to, to, Rm::Register(2), true, 3 << (2 * place));
                }
            }
        }
        self.with_immediate(host::SHUFFLE_WORDS, 2, 0, Rm::Register(1), true, 0x88);
        self.with_immediate(host::SHUFFLE_WORDS, 3, 0, Rm::Register(1), true, 0xdd);
        &[2, 3]
    }

    /// Register `n` gets lanes `n` and `n + 4`, and then each half is transposed.
    fn gather_quads(&mut self, places: Places) -> &'static [u8] {
        for lane in 0..4 {
            let [low, high] = [lane, lane + 4].map(|lane| places[usize::from(lane)].into());
            self.asm.vex(host::LOAD, lane, 0, low, false);
            self.with_immediate(host::INSERT_128, lane, lane, high, true, 1);
        }
        self.transpose();
        &[0, 1, 2, 3]
    }

    /// Transposes each half of the first four registers.
    fn transpose(&mut self) {
        let unpacks = [host::UNPACK_LOW, host::UNPACK_HIGH];
        for (to, (unpack, from)) in (4..).zip([0, 2].into_iter().flat_map(|from| unpacks.map(|unpack| (unpack, from))))
        {
            self.asm.vex(unpack, to, from, Rm::Register(from + 1), true);
        }
        for (to, (from, picks)) in (0..).zip([(4, 0x44), (4, 0xee), (5, 0x44), (5, 0xee)]) {
            self.with_immediate(host::SHUFFLE_WORDS, to, from, Rm::Register(from + 2), true, picks);
        }
    }
}
