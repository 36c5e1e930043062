//! Keeps rows in the host's upper vector registers, from one step to the next and round a loop.
//!
//! A host commits its stores in order, so those to the frame queue up behind the guest's, which miss the cache. A row
//! that has a *seat* is therefore stored only when its memory is asked for, its registers are needed, or the trace is
//! left. Paths that meet again agree on the seating of the one that got there first.

use super::opcodes as host;
use super::x86::{Label, Rm};
use super::{Chunk, Compiler};
use crate::frame::Source;

/// The registers below this one are never seats. Accesses need no others.
pub const WORKING_REGISTERS: usize = 8;
const MOST_SEATS: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Seated {
    row: u32,
    /// Whether the frame has it too.
    is_stored: bool,
}

/// From the highest registers down. Each seat has a register for each chunk.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Seats([Option<Seated>; MOST_SEATS]);

impl Seats {
    fn of(&self, row: u32) -> Option<usize> {
        self.0.iter().position(|seated| seated.is_some_and(|seated| seated.row == row))
    }

    pub fn has(&self, row: u32) -> bool {
        self.of(row).is_some()
    }
}

impl Compiler {
    /// How many seats leave so many `registers` free.
    pub(super) fn seats_above(&self, registers: usize) -> usize {
        self.asm.vector_registers().saturating_sub(registers.max(WORKING_REGISTERS)) / self.chunks()
    }

    fn seat_register(&self, seat: usize, chunk: usize) -> u8 {
        (self.asm.vector_registers() - (seat + 1) * self.chunks() + chunk) as u8
    }

    /// The registers that hold rows, as bits.
    pub(super) fn seated_registers(&self) -> u32 {
        let taken = (0..MOST_SEATS).filter(|&seat| self.seats.0[seat].is_some());
        taken.fold(0, |bits, seat| bits | ((1 << self.chunks()) - 1) << self.seat_register(seat, 0))
    }

    /// Where a chunk of the row is. A loop over chunks can reach it only in the frame.
    pub(super) fn chunk_of(&mut self, row: u32, chunk: Chunk) -> Rm {
        match (self.seats.of(row), chunk) {
            (Some(seat), Chunk::At(offset)) => {
                Rm::Register(self.seat_register(seat, (offset as u32 / self.asm.vector_bytes()) as usize))
            }
            _ => chunk.of(self.row(row)).into(),
        }
    }

    /// A register with a chunk of the row: its seat, or else the `spare` one.
    pub(super) fn chunk_in_register(&mut self, row: u32, chunk: Chunk, spare: u8) -> u8 {
        match self.chunk_of(row, chunk) {
            Rm::Register(register) => register,
            memory => {
                self.asm.vector(host::LOAD, spare, 0, memory);
                spare
            }
        }
    }

    /// Seats a row that is about to be written, and perhaps read first, if there is room above so many `registers`.
    pub(super) fn seat(&mut self, row: u32, registers: usize, is_read: bool) {
        let free = || (0..self.seats_above(registers)).find(|&seat| self.seats.0[seat].is_none());
        if let Some(seat) = self.seats.of(row).or_else(free) {
            if is_read && self.seats.0[seat].is_none() {
                self.move_seat(host::LOAD, seat, row);
            }
            self.seats.0[seat] = Some(Seated { row, is_stored: false });
        }
    }

    /// Loads rows that a loop is to keep changing.
    pub(super) fn seat_for_loop(&mut self, rows: impl IntoIterator<Item = u32>) {
        let mut wanted = Seats::default();
        wanted.0.iter_mut().zip(rows).for_each(|(seat, row)| *seat = Some(Seated { row, is_stored: false }));
        self.reseat(wanted);
    }

    fn move_seat(&mut self, opcode: host::Opcode, seat: usize, row: u32) {
        let start = self.row_in_frame(row);
        for (index, chunk) in self.each_chunk().enumerate() {
            self.asm.vector(opcode, self.seat_register(seat, index), 0, chunk.of(start));
        }
    }

    fn store_seat(&mut self, seat: usize) {
        if let Some(Seated { row, is_stored: false }) = self.seats.0[seat] {
            self.move_seat(host::STORE, seat, row);
            self.seats.0[seat] = Some(Seated { row, is_stored: true });
        }
    }

    fn clear_seat(&mut self, seat: usize) {
        self.store_seat(seat);
        self.seats.0[seat] = None;
    }

    /// Makes the frame right for this row.
    pub(super) fn store_row(&mut self, row: u32) {
        self.seats.of(row).into_iter().for_each(|seat| self.store_seat(seat));
    }

    pub(super) fn store_seats(&mut self) {
        (0..MOST_SEATS).for_each(|seat| self.store_seat(seat));
    }

    pub(super) fn unseat(&mut self, row: u32) {
        self.seats.of(row).into_iter().for_each(|seat| self.clear_seat(seat));
    }

    /// Frees so many registers, from the first on.
    pub(super) fn vacate(&mut self, registers: usize) {
        (self.seats_above(registers)..MOST_SEATS).for_each(|seat| self.clear_seat(seat));
    }

    pub(super) fn vacate_all(&mut self) {
        self.vacate(self.asm.vector_registers());
    }

    /// Drops the temporaries that no step reads, from this one on.
    pub(super) fn drop_dead_seats(&mut self, step: usize) {
        for seat in &mut self.seats.0 {
            seat.take_if(|seated| !self.live.before(step, Source::Row(seated.row)));
        }
    }

    fn reseat(&mut self, wanted: Seats) {
        let row = |seated: Option<Seated>| seated.map(|seated| seated.row);
        for (seat, seated) in wanted.0.into_iter().enumerate() {
            if row(self.seats.0[seat]) != row(seated) {
                self.clear_seat(seat);
            } else if seated.is_some_and(|seated| seated.is_stored) {
                self.store_seat(seat);
            }
        }
        for (seat, seated) in wanted.0.into_iter().enumerate() {
            if let (None, Some(row)) = (self.seats.0[seat], row(seated)) {
                self.move_seat(host::LOAD, seat, row);
            }
        }
        self.seats = wanted;
    }

    /// Binds a label at which other paths [`rejoin`](Self::rejoin) this one.
    pub(super) fn bind_join(&mut self, label: Label) {
        self.asm.bind(label);
        self.joins.insert(label, self.seats);
    }

    pub(super) fn rejoin(&mut self, label: Label) {
        self.reseat(self.joins[&label]);
        self.asm.jump(label);
    }
}
