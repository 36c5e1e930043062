//! Atomic operations on words that no other thread can reach.

use lanesmith_ir::{AtomicOp, Int, IntOp, Op, Relation};

use super::scattered::guest;
use super::{DATA, Job, POINTER, WORD};
use crate::compile::Compiler;
use crate::compile::opcodes as host;
use crate::compile::scalar::{alu_for, condition};
use crate::compile::x86::{Alu, Condition, Size};

/// How the new word comes from the old one and a lane's.
#[derive(Clone, Copy)]
pub(super) enum Update {
    Combine(Alu),
    /// With the lane's word, if the old one compares with it so.
    ReplaceIf(Condition),
    Replace,
}

impl Update {
    pub fn of(op: &AtomicOp) -> Option<Self> {
        match *op {
            AtomicOp::Exchange => Some(Self::Replace),
            AtomicOp::Apply(Op::Int(op @ (IntOp::Min | IntOp::Max), int @ (Int::U32 | Int::S32))) => {
                condition(if op == IntOp::Min { Relation::GT } else { Relation::LT }, int == Int::S32)
                    .map(Self::ReplaceIf)
            }
            AtomicOp::Apply(op) => alu_for(op).map(Self::Combine),
            _ => None,
        }
    }
}

impl Compiler {
    pub(super) fn update_by_lane(&mut self, job: &Job, op: &AtomicOp, data: u32) {
        let update = Update::of(op).expect("the operation has been checked");
        let (data, copies, results) = (self.row(data), self.second_row(), self.row(job.site.words()[0].1));
        self.for_each_chunk(3, |compiler, chunk| {
            compiler.asm.vector(host::LOAD, DATA, 0, chunk.of(data));
            compiler.store_for_lanes(chunk.of(copies), DATA);
        });
        self.for_each_lane(job, |compiler, lane| {
            let (asm, own) = (&mut compiler.asm, lane.of(copies));
            asm.load(Size::Word, WORD, guest(POINTER, 0));
            asm.store(lane.of(results), WORD);
            match update {
                Update::Combine(alu) => asm.alu(Size::Word, alu, WORD, own),
                Update::ReplaceIf(condition) => {
                    asm.alu(Size::Word, Alu::Compare, WORD, own);
                    asm.move_if(condition, WORD, own);
                }
                Update::Replace => asm.load(Size::Word, WORD, own),
            }
            asm.store(guest(POINTER, 0), WORD);
        });
    }
}
