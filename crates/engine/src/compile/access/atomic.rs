//! Atomic operations on words that no other thread can reach.

use lanesmith_ir::{AtomicOp, Int, IntOp, Op};

use super::scattered::guest;
use super::{DATA, Job, POINTER, WORD};
use crate::compile::Compiler;
use crate::compile::opcodes as host;
use crate::compile::scalar::{alu_for, second_wins};
use crate::compile::x86::{Alu, Condition, Size};

/// How the new word comes from the old one and a lane's.
#[derive(Clone, Copy)]
pub(super) enum Update {
    Combine(Alu),
    /// With the lane's last word, if the old one compares with its first so.
    ReplaceIf(Condition),
    Replace,
}

impl Update {
    pub fn of(op: &AtomicOp) -> Option<Self> {
        match *op {
            AtomicOp::Exchange => Some(Self::Replace),
            AtomicOp::CompareExchange => Some(Self::ReplaceIf(Condition::Equal)),
            AtomicOp::Apply(Op::Int(op @ (IntOp::Min | IntOp::Max), int @ (Int::U32 | Int::S32))) => {
                second_wins(op, int == Int::S32).map(Self::ReplaceIf)
            }
            AtomicOp::Apply(op) => alu_for(op).map(Self::Combine),
            _ => None,
        }
    }
}

impl Compiler {
    pub(super) fn update_by_lane(&mut self, job: &Job, op: &AtomicOp, data: &[u32]) {
        let (update, results) =
            (Update::of(op).expect("the operation has been checked"), self.row(job.site.words()[0].1));
        let copies = [1, 2].map(|which| self.working_row(which));
        for (&row, copy) in data.iter().zip(copies) {
            let words = self.row(row);
            self.for_each_chunk(3, |compiler, chunk| {
                compiler.asm.vector(host::LOAD, DATA, 0, chunk.of(words));
                compiler.store_for_lanes(chunk.of(copy), DATA);
            });
        }
        self.for_each_lane(job, |compiler, lane| {
            let (asm, own, last) = (&mut compiler.asm, lane.of(copies[0]), lane.of(copies[data.len() - 1]));
            asm.load(Size::Word, WORD, guest(POINTER, 0));
            asm.store(lane.of(results), WORD);
            match update {
                Update::Combine(alu) => asm.alu(Size::Word, alu, WORD, own),
                Update::ReplaceIf(condition) => {
                    asm.alu(Size::Word, Alu::Compare, WORD, own);
                    asm.move_if(condition, WORD, last);
                }
                Update::Replace => asm.load(Size::Word, WORD, own),
            }
            asm.store(guest(POINTER, 0), WORD);
        });
    }
}
