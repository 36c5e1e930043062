//! A short way to one lane's result, for atomics, reductions and scalar steps.

use crate::{BitOp, F32, Float, FloatOp, Int, IntOp, Op, float};

impl Op {
    /// As [`eval`](Self::eval) on two words, and several times as quick for the commonest operations.
    #[inline(always)]
    pub fn combine(&self, a: u32, b: u32) -> u32 {
        match *self {
            Self::Int(IntOp::Add, Int::U32 | Int::S32) => a.wrapping_add(b),
            Self::Int(IntOp::Sub, Int::U32 | Int::S32) => a.wrapping_sub(b),
            Self::Int(IntOp::Min, Int::U32) => a.min(b),
            Self::Int(IntOp::Max, Int::U32) => a.max(b),
            Self::Int(IntOp::Min, Int::S32) => a.cast_signed().min(b.cast_signed()).cast_unsigned(),
            Self::Int(IntOp::Max, Int::S32) => a.cast_signed().max(b.cast_signed()).cast_unsigned(),
            Self::Bit(BitOp::And) => a & b,
            Self::Bit(BitOp::Or) => a | b,
            Self::Bit(BitOp::Xor) => a ^ b,
            Self::Float(FloatOp::Add, Float::F32, policy) => float::add(F32(a), F32(b), policy).0,
            _ => self.eval(&[a, b])[0],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Policy;

    #[test]
    fn it_agrees_with_the_catalog() {
        let ints = [IntOp::Add, IntOp::Sub, IntOp::Min, IntOp::Max]
            .map(|op| [Int::U32, Int::S32, Int::S16x2].map(|int| Op::Int(op, int)));
        let sums = [false, true]
            .map(|flush| Op::Float(FloatOp::Add, Float::F32, Policy { flush_inputs: flush, ..Policy::default() }));
        let words = [0, 1, 0xffff, 0x3f80_0000, 0x7fff_ffff, 0x8000_0000, 0x8000_0001, !0];
        for op in ints.into_iter().flatten().chain([BitOp::And, BitOp::Or, BitOp::Xor].map(Op::Bit)).chain(sums) {
            for (a, b) in words.into_iter().flat_map(|a| words.map(|b| (a, b))) {
                assert_eq!(op.combine(a, b), op.eval(&[a, b])[0], "{op:?} of {a:#x} and {b:#x}");
            }
        }
    }
}
