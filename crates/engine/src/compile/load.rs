//! Loads that a run makes itself, so that their words go straight to host registers.

use super::cover::Cover;
use super::micro::{Form, Micro, V};
use super::opcodes::{self as host, LEFT, RIGHT, SHIFT_32};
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
    /// Among the words of a few vectors, with this many bytes each.
    Covered(u8),
    /// Halves at odd distances, whose bytes lie so.
    OddHalves,
}

impl Layout {
    /// One of the layouts that need no general permutation.
    pub fn plain(stride: &Stride, bytes: u8, chunk_lanes: u32) -> Option<Self> {
        match (stride.step_within(chunk_lanes), bytes) {
            (Some(0), _) => Some(Self::Same(bytes.min(4))),
            (Some(4), 4..) => Some(Self::Adjacent(4)),
            (Some(1), 1) | (Some(2), 2) | (Some(8), 8) => Some(Self::Adjacent(bytes)),
            _ => None,
        }
    }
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
            Layout::Covered(bytes) => self.pick_elements(at, bytes.into()),
            Layout::OddHalves => {
                let [low, high] = [0, 1].map(|byte| self.pick_elements(at.plus(byte), 1));
                let raised = self.shift(SHIFT_32, LEFT, high, 8);
                self.op(host::OR, &[low, raised])
            }
            Layout::Same(_) => self.read(host::BROADCAST, at),
        }
    }

    /// Gives each lane the word of memory that holds its element, and then the element alone.
    fn pick_elements(&mut self, at: Guest, bytes: u32) -> V {
        let lanes = if self.wide { 16 } else { 8 };
        let cover = Cover::of(&at.stride, bytes, lanes, usize::MAX).expect("the layout has been checked");
        let (mut words, at_once) = (None, if self.wide { 2 } else { 1 });
        let order = self.table(|lane| cover.place(lane).1 / 4 + (cover.place(lane).0 % at_once) as u32 * lanes);
        for (turn, starts) in cover.starts.chunks(at_once).enumerate() {
            let mut operands = vec![order];
            operands.extend(starts.iter().map(|&start| self.intern(Micro::Guest(at.plus(start)))));
            let picked = match starts {
                [_] => self.op(host::PERMUTE_WORDS, &operands),
                _ => self.instruction(host::PERMUTE_TWO, Form::Replacing, &operands, None),
            };
            words = Some(words.map_or(picked, |others| {
                let is_here = self.table(|lane| u32::from(cover.place(lane).0 / at_once == turn).wrapping_neg());
                self.select(is_here, picked, others)
            }));
        }
        let words = words.expect("a cover has a vector");
        if bytes == 4 {
            return words;
        }
        let picks = self.table(|lane| {
            let first = lane % 4 * 4 + cover.place(lane).1 % 4;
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
