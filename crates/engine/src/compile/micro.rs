//! Host vector instructions on values that have no registers yet.

use std::hash::{Hash, Hasher};
use std::ops::{Deref, DerefMut};

use super::load::Guest;
use super::opcodes::Opcode;

/// An index into a run's instructions.
pub type V = u32;

/// At most three numbers. Unlike a `SmallVec`, it costs nothing to copy, compare or drop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Args {
    /// Zero past the length.
    items: [u32; 3],
    length: u8,
}

impl From<&[u32]> for Args {
    #[inline]
    fn from(items: &[u32]) -> Self {
        assert!(items.len() <= 3, "no instruction has more operands");
        Self { items: std::array::from_fn(|at| items.get(at).copied().unwrap_or(0)), length: items.len() as u8 }
    }
}

impl Deref for Args {
    type Target = [u32];

    #[inline]
    fn deref(&self) -> &[u32] {
        &self.items[..usize::from(self.length).min(3)]
    }
}

impl DerefMut for Args {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u32] {
        &mut self.items[..usize::from(self.length).min(3)]
    }
}

impl Hash for Args {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.items.iter().fold(0, |all: u64, &item| all << 21 ^ u64::from(item)));
    }
}

/// How an instruction takes its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// One or two operands, and a result anywhere.
    Plain,
    /// One operand, with this number to choose the kind of shift.
    Shift(u8),
    /// One operand, and a result of half the size, which the encoding has in each other's places.
    Narrowing,
    /// Three operands. The result replaces the first.
    Replacing,
    /// `a * b + c` of halves, as a single that rounds to the right half.
    ForHalves,
    /// AVX2's `(if_false, if_true, condition)`.
    Blend,
    /// Two operands, and a truth value that AVX-512 gives in a mask register.
    Comparison,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Micro {
    /// What a row holds before the run.
    Row(u32),
    Const(u32),
    /// A constant word for each lane of the wave.
    Table(Vec<u32>),
    /// A scalar slot, in every lane.
    Splat(u32),
    /// The first of these scalar slots in the wave's first 32 lanes, and the second in the others.
    OwnHalf([u32; 2]),
    /// Each lane's bit of the mask in these scalar slots, as a truth value in one of AVX-512's mask registers.
    MaskBits([u32; 2]),
    /// Memory for one instruction to load.
    Guest(Guest),
    Op {
        opcode: Opcode,
        form: Form,
        args: Args,
        immediate: Option<u8>,
    },
    Store {
        row: u32,
        value: V,
    },
    Ballot {
        to: Args,
        value: V,
    },
    /// Gives a scalar slot the first lane's word.
    Extract {
        slot: u32,
        value: V,
    },
    /// It was dropped.
    Nothing,
}

impl Micro {
    pub fn args(&self) -> &[V] {
        match self {
            Self::Op { args, .. } => args,
            Self::Store { value, .. } | Self::Ballot { value, .. } | Self::Extract { value, .. } => {
                std::slice::from_ref(value)
            }
            _ => &[],
        }
    }

    pub fn is_all_ones(&self) -> bool {
        matches!(self, Self::Const(u32::MAX))
    }

    pub fn args_mut(&mut self) -> &mut [V] {
        match self {
            Self::Op { args, .. } => args,
            Self::Store { value, .. } | Self::Ballot { value, .. } | Self::Extract { value, .. } => {
                std::slice::from_mut(value)
            }
            _ => &mut [],
        }
    }
}

/// Marks the `used` values' operands as used too, and those of the instructions that have effects.
pub fn mark_used(code: &[Micro], used: &mut [bool]) {
    for (at, micro) in code.iter().enumerate().rev() {
        used[at] |= matches!(micro, Micro::Store { .. } | Micro::Ballot { .. } | Micro::Extract { .. });
        if used[at] {
            micro.args().iter().for_each(|&arg| used[arg as usize] = true);
        }
    }
}

pub fn drop_unused(code: &mut [Micro]) {
    let mut used = vec![false; code.len()];
    mark_used(code, &mut used);
    code.iter_mut().zip(used).filter(|(_, used)| !used).for_each(|(micro, _)| *micro = Micro::Nothing);
}
