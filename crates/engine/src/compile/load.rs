//! Loads that a run makes itself, so that their words go straight to host registers.

use super::opcodes::{self as host, RIGHT, SHIFT_32};
use super::micro::{Form, Micro, V};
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
}

/// Whether each of a chunk's lanes has its own word of one vector.
fn is_shuffle(stride: &Stride, chunk_lanes: u32) -> bool {
    let sizes = || stride.weights().take(chunk_lanes.ilog2() as usize).map(|weight| (weight as i32).unsigned_abs());
    sizes().all(u32::is_power_of_two) && sizes().fold(0, |all, size| all | size) == 4 * (chunk_lanes - 1)
}

/// For such a stride: where the vector starts, from lane 0's word, and which of its words each lane has.
pub fn shuffle(stride: Stride, chunk_lanes: u32) -> (i32, impl Fn(u32) -> u32) {
    let start = (0..chunk_lanes).map(|lane| stride.of(lane) as i32).min().unwrap_or(0);
    (start, move |lane| stride.of(lane % chunk_lanes).wrapping_sub(start as u32) / 4)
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
            Layout::Shuffled => {
                let (start, place) = shuffle(at.stride, if self.wide { 16 } else { 8 });
                let operands = [self.table(place), self.intern(Micro::Guest(at.plus(start)))];
                self.op(host::PERMUTE_WORDS, &operands)
            }
            Layout::Same(_) => self.read(host::BROADCAST, at),
        }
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
