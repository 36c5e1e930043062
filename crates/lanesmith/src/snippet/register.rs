//! A named register, moved in and out of a wave as little-endian bytes.

use lanesmith_engine::Registers;
use lanesmith_ir::{Binding, Reg};

/// A register as the instruction set names it. It may span several of the engine's.
#[derive(Clone, Debug)]
pub(crate) struct Register {
    pub name: String,
    pub(super) binding: Binding,
}

impl Register {
    pub fn bits(&self) -> usize {
        match &self.binding {
            Binding::Bits(pieces) => pieces.iter().map(|&(_, bits)| bits as usize).sum(),
            Binding::Flag(_) => 1,
            Binding::Mask { bits, .. } => *bits as usize,
            Binding::Constant(_) => 32,
        }
    }

    pub fn bytes(&self) -> usize {
        self.bits().div_ceil(8)
    }

    /// Whether the wave has one for all its lanes.
    pub fn is_uniform(&self) -> bool {
        match &self.binding {
            Binding::Bits(pieces) => pieces.iter().any(|(reg, _)| matches!(reg, Reg::Scalar(_))),
            Binding::Flag(reg) => matches!(reg, Reg::Scalar(_)),
            Binding::Mask { .. } | Binding::Constant(_) => true,
        }
    }

    /// Gives the lanes `values` in turn, starting again when they run out.
    pub(super) fn write(&self, wave: &mut Registers, values: &[u8]) {
        let values = || values.chunks_exact(self.bytes()).cycle();
        match &self.binding {
            Binding::Bits(pieces) => {
                let mut first = 0;
                for &(reg, bits) in pieces {
                    let words = wave.get_mut(reg).iter_mut();
                    words.zip(values()).for_each(|(word, value)| *word = field(value, first, bits) as u32);
                    first += bits;
                }
            }
            Binding::Flag(reg) => {
                let words = wave.get_mut(*reg).iter_mut();
                words.zip(values()).for_each(|(word, value)| *word = if value[0] == 0 { 0 } else { !0 });
            }
            &Binding::Mask { first, bits } => {
                let value = values().next().map_or(0, |value| field(value, 0, bits));
                wave.mask = wave.mask & !(ones(bits) << first) | value << first;
            }
            Binding::Constant(_) => {}
        }
    }

    /// Fills `values` from the first lanes.
    pub(super) fn read(&self, wave: &Registers, values: &mut [u8]) {
        values.fill(0);
        let mut put = |first: u32, bits: u32, words: &mut dyn Iterator<Item = u64>| {
            for (value, word) in values.chunks_exact_mut(self.bytes()).zip(words) {
                let shifted = (word & ones(bits)) << (first % 8);
                let bytes = value[first as usize / 8..].iter_mut();
                bytes.zip(shifted.to_le_bytes()).for_each(|(byte, part)| *byte |= part);
            }
        };
        let lanes = |reg| wave.get(reg).iter().cycle().map(|&word| u64::from(word));
        match &self.binding {
            Binding::Bits(pieces) => {
                let mut first = 0;
                for &(reg, bits) in pieces {
                    put(first, bits, &mut lanes(reg));
                    first += bits;
                }
            }
            Binding::Flag(reg) => put(0, 1, &mut lanes(*reg).map(|word| u64::from(word != 0))),
            &Binding::Mask { first, bits } => put(0, bits, &mut std::iter::repeat(wave.mask >> first)),
            &Binding::Constant(word) => put(0, 32, &mut std::iter::repeat(word.into())),
        }
    }
}

fn ones(bits: u32) -> u64 {
    u64::MAX.unbounded_shr(64 - bits)
}

/// `bits` bits of `value`, from bit `first` on.
fn field(value: &[u8], first: u32, bits: u32) -> u64 {
    let bytes = value[first as usize / 8..].iter().take(8);
    bytes.rev().fold(0, |word, &byte| word << 8 | u64::from(byte)) >> (first % 8) & ones(bits)
}
