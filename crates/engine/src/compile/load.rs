//! Loads that a run makes itself, so that their words go straight to host registers.

use super::micro::{Form, Micro, V};
use super::opcodes::{self as host, RIGHT, SHIFT_32};
use super::run::Run;
use super::x86::Gpr;
use crate::stride::Stride;

/// Host memory that has been checked: where lane 0's lies, and how the other lanes' differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Guest {
    pub pointer: Gpr,
    pub offset: i32,
    pub stride: Stride,
}

impl Guest {
    #[must_use]
    pub fn plus(self, bytes: i32) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }
}

/// How the elements of a chunk's lanes lie in memory.
#[derive(Clone, Copy)]
pub enum Layout {
    /// Side by side, with this many bytes each.
    Adjacent(u8),
    /// All at one place.
    Same(u8),
    /// Words side by side, in another order.
    Shuffled,
    /// Anywhere within one vector, with this many bytes each. More than the elements is read.
    Close(u8),
}

impl Layout {
    pub fn of(stride: &Stride, bytes: u8, chunk_lanes: u32) -> Option<Self> {
        match (stride.step_within(chunk_lanes), bytes) {
            (Some(0), _) => Some(Self::Same(bytes.min(4))),
            (Some(4), 4..) => Some(Self::Adjacent(4)),
            (Some(1), 1) | (Some(2), 2) | (Some(8), 8) => Some(Self::Adjacent(bytes)),
            (_, 4..) if is_shuffle(stride, chunk_lanes) => Some(Self::Shuffled),
            _ => None,
        }
    }

    /// [`Close`](Self::Close), if no element lies across two of the vector's words.
    pub fn close(stride: &Stride, bytes: u8, chunk_lanes: u32) -> Option<Self> {
        let (bytes, sizes) = (bytes.min(4), || step_sizes(stride, chunk_lanes));
        let fits = sizes().map(u64::from).sum::<u64>() < u64::from(4 * chunk_lanes);
        (fits && sizes().all(|size| size.is_multiple_of(bytes.into()))).then_some(Self::Close(bytes))
    }
}

/// How far each bit of a lane's number within a chunk moves its address, either way.
fn step_sizes(stride: &Stride, chunk_lanes: u32) -> impl Iterator<Item = u32> {
    stride.weights().take(chunk_lanes.ilog2() as usize).map(|weight| (weight as i32).unsigned_abs())
}

/// Whether each of a chunk's lanes has its own word of one vector.
fn is_shuffle(stride: &Stride, chunk_lanes: u32) -> bool {
    let sizes = || step_sizes(stride, chunk_lanes);
    sizes().all(u32::is_power_of_two) && sizes().fold(0, |all, size| all | size) == 4 * (chunk_lanes - 1)
}

/// Where a chunk's vector starts, from lane 0's element, and at which of its bytes each lane's element lies.
pub fn places_in_vector(stride: Stride, chunk_lanes: u32) -> (i32, impl Fn(u32) -> u32) {
    let start = (0..chunk_lanes).map(|lane| stride.of(lane) as i32).min().unwrap_or(0);
    (start, move |lane| stride.of(lane % chunk_lanes).wrapping_sub(start as u32))
}

/// A word that is loaded when the run first needs it.
#[derive(Clone, Copy)]
pub struct Promise {
    pub at: Guest,
    pub layout: Layout,
    /// Whether it is the high word of a 64-bit element.
    pub is_high: bool,
}

impl Run {
    /// Each word is read from memory once, so that all its uses agree even if another thread writes it.
    pub(super) fn load(&mut self, Promise { at, layout, is_high }: Promise) -> V {
        match layout {
            Layout::Adjacent(1) => self.read(host::WIDEN_BYTES, at),
            Layout::Adjacent(2) => self.read(host::WIDEN_HALVES, at),
            Layout::Adjacent(8) => self.pairs(at.plus(-4 * i32::from(is_high)))[usize::from(is_high)],
            Layout::Adjacent(_) => self.read(host::LOAD, at),
            Layout::Same(bytes @ (1 | 2)) => {
                let copies = self.read(if bytes == 1 { host::BROADCAST_BYTE } else { host::BROADCAST_HALF }, at);
                self.shift(SHIFT_32, RIGHT, copies, 32 - 8 * u32::from(bytes))
            }
            Layout::Shuffled => self.pick_elements(at, 4),
            Layout::Close(bytes) => self.pick_elements(at, bytes.into()),
            Layout::Same(_) => self.read(host::BROADCAST, at),
        }
    }

    /// Gives each lane the word of the vector that holds its element, and then the element alone.
    fn pick_elements(&mut self, at: Guest, bytes: u32) -> V {
        let (start, place) = places_in_vector(at.stride, if self.wide { 16 } else { 8 });
        let operands = [self.table(|lane| place(lane) / 4), self.intern(Micro::Guest(at.plus(start)))];
        let words = self.op(host::PERMUTE_WORDS, &operands);
        if bytes == 4 {
            return words;
        }
        let picks = self.table(|lane| {
            let first = lane % 4 * 4 + place(lane) % 4;
            u32::from_le_bytes([0, 1, 2, 3].map(|byte| if byte < bytes { (first + byte) as u8 } else { host::NO_BYTE }))
        });
        self.op(host::SHUFFLE_BYTES, &[words, picks])
    }

    fn read(&mut self, opcode: host::Opcode, at: Guest) -> V {
        let memory = self.intern(Micro::Guest(at));
        self.op(opcode, &[memory])
    }

    /// The low and the high words of 64-bit elements. On the way they are in the form that arithmetic on doubles takes.
    fn pairs(&mut self, at: Guest) -> [V; 2] {
        let (bytes, opcode, picks) =
            if self.wide { (64, host::SHUFFLE_128S, [0x88, 0xdd]) } else { (32, host::PERMUTE_128S, [0x20, 0x31]) };
        let vectors = [0, bytes].map(|offset| self.read(host::LOAD, at.plus(offset)));
        let paired = picks.map(|picks| self.instruction(opcode, Form::Plain, &vectors, Some(picks)));
        self.words_of_doubles(&paired)
    }
}
