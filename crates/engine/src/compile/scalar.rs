//! Compiles steps on uniform values. The simplest work in the result's own register, and the rest in `eax`.

use lanesmith_ir::{BitOp, Int, IntOp, Op, Relation};

use super::Compiler;
use super::x86::{Alu, Condition, Gpr, Label, Rm, Shift, Size};
use crate::frame::Source;
use crate::trace::Step;

const RESULT: Gpr = Gpr::RAX;
/// Shifts take their count here.
const OTHER: Gpr = Gpr::RCX;

impl Compiler {
    /// The word of a uniform operand, or of a row's lane 0, with the rest of the register clear.
    pub(super) fn load_word(&mut self, to: Gpr, from: Source) {
        match self.operand(from) {
            Err(word) => self.asm.load_immediate(to, word.into()),
            Ok(place) => self.asm.load(Size::Word, to, place),
        }
    }

    /// Where an operand lies, or else its constant word.
    fn operand(&mut self, source: Source) -> Result<Rm, u32> {
        match source {
            Source::Const(word) => Err(word),
            Source::Scalar(slot) => Ok(self.place_of(slot)),
            Source::Row(row) => Ok(self.row(row).into()),
        }
    }

    fn place_of(&mut self, slot: u32) -> Rm {
        self.copies.find(Source::Scalar(slot)).map_or_else(|| self.scalar(slot).into(), Rm::from)
    }

    /// A register with the operand's word, which must not be changed. It is `eax`, unless there is a copy.
    fn in_register(&mut self, source: Source) -> Gpr {
        self.copies.find(source).unwrap_or_else(|| {
            self.load_word(RESULT, source);
            RESULT
        })
    }

    fn combine(&mut self, op: Alu, to: Gpr, with: Source) {
        match self.operand(with) {
            Err(word) => self.asm.alu_immediate(Size::Word, op, to, word as i32),
            Ok(place) => self.asm.alu(Size::Word, op, to, place),
        }
    }

    pub(super) fn set_scalar(&mut self, to: u32, from: Source) {
        if let Source::Const(word) = from {
            self.copies.forget(to);
            let to = self.scalar(to);
            return self.asm.store_immediate(to, word);
        }
        self.change(to, &[from], |_, _| {});
    }

    /// Gives the slot the first operand's word, as `work` changes it in a register.
    fn change(&mut self, slot: u32, operands: &[Source], work: impl FnOnce(&mut Self, Gpr)) {
        let to = self.dying_register(operands[0], slot).unwrap_or_else(|| {
            let to = self.free_register(operands);
            self.load_word(to, operands[0]);
            to
        });
        work(self, to);
        self.define(slot, to);
    }

    pub(super) fn pick_lane(&mut self, slot: u32, values: u32, lane: Source) {
        let mut word = self.row(values);
        if let Source::Const(lane) = lane {
            word = word.plus(4 * (lane % self.lanes) as i32);
        } else {
            self.load_word(RESULT, lane);
            self.combine(Alu::And, RESULT, Source::Const(self.lanes - 1));
            self.asm.shift(Size::Word, Shift::Left, RESULT, 2);
            word.index = Some(RESULT);
        }
        let to = self.free_register(&[]);
        if lane == Source::Const(0) {
            self.asm.load(Size::Word, to, word)
        } else {
            self.load_lane(to, word)
        }
        self.define(slot, to);
    }

    /// Sets the flags by whether a mask is zero, unless that is known.
    pub(super) fn test_mask(&mut self, mask: [Source; 2]) -> Option<bool> {
        match mask {
            [Source::Const(0), Source::Const(0)] => return Some(false),
            [Source::Const(1..), _] | [_, Source::Const(1..)] => return Some(true),
            [word, Source::Const(0)] | [Source::Const(0), word] => {
                let word = self.in_register(word);
                self.asm.test(word, word);
            }
            [lo, hi] => {
                self.load_word(RESULT, lo);
                self.combine(Alu::Or, RESULT, hi);
            }
        }
        None
    }

    pub(super) fn jump_unless_zero(&mut self, mask: [Source; 2], to: Label) {
        match self.test_mask(mask) {
            Some(true) => self.asm.jump(to),
            Some(false) => {}
            None => self.asm.jump_if(Condition::NotEqual, to),
        }
    }

    /// Compiles an operation that the host has an integer instruction for.
    pub(super) fn scalar_op(&mut self, op: Op, inputs: &[Source], slot: u32) -> Option<()> {
        if self.in_own_register(op, inputs, slot).is_some() {
            return Some(());
        }
        match (op, inputs) {
            (Op::Bit(op), _) => self.scalar_bits(op, inputs)?,
            (Op::Int(IntOp::Abs, Int::S32), &[a]) => self.scalar_abs(a),
            (Op::Int(op, int @ (Int::U32 | Int::S32)), &[a, b]) => self.scalar_int(op, int == Int::S32, a, b)?,
            _ => return None,
        }
        self.define_from(slot, RESULT);
        Some(())
    }

    /// Sets the flags for a step that gives a truth value, and gives its slot and the condition for true.
    pub(super) fn set_flags(&mut self, step: &Step) -> Option<(u32, Condition)> {
        match step {
            &Step::Reached { to, address } => {
                self.compare_with_horizon(RESULT, address);
                Some((to, Condition::AboveOrEqual))
            }
            Step::Scalar { op: Op::Compare(relation, int @ (Int::U32 | Int::S32)), inputs, outputs } => {
                let condition = condition(*relation, *int == Int::S32)?;
                let first = self.in_register(inputs[0]);
                self.combine(Alu::Compare, first, inputs[1]);
                Some((outputs[0], condition))
            }
            _ => None,
        }
    }

    fn in_own_register(&mut self, op: Op, inputs: &[Source], slot: u32) -> Option<()> {
        let &[a, b] = inputs else { return None };
        if let Some(alu) = alu_for(op) {
            let swaps = op.is_commutative() && self.dying_register(b, slot).is_some();
            let [a, b] = if swaps { [b, a] } else { [a, b] };
            self.change(slot, &[a, b], |compiler, to| compiler.combine(alu, to, b));
            return Some(());
        }
        match (op, b) {
            (Op::Int(IntOp::Mul, Int::U32 | Int::S32), Source::Const(factor)) => {
                self.change(slot, inputs, |compiler, to| compiler.asm.multiply_immediate(to, factor));
            }
            (Op::Int(kind, int @ (Int::U32 | Int::S32)), Source::Const(count @ ..32)) => {
                let shift = shift_for(kind, int == Int::S32)?;
                self.change(slot, inputs, |compiler, to| compiler.asm.shift(Size::Word, shift, to, count as u8));
            }
            (Op::Int(IntOp::Mul, Int::U32 | Int::S32), Source::Scalar(factor)) => {
                self.change(slot, inputs, |compiler, to| {
                    let factor = compiler.place_of(factor);
                    compiler.asm.multiply(Size::Word, to, factor);
                });
            }
            _ => return None,
        }
        Some(())
    }

    fn load_both(&mut self, result: Source, other: Source) {
        self.load_word(RESULT, result);
        self.load_word(OTHER, other);
    }

    fn scalar_bits(&mut self, op: BitOp, inputs: &[Source]) -> Option<()> {
        match (op, inputs) {
            (BitOp::Select, &[condition, a, b]) => {
                self.load_word(Gpr::RDX, condition);
                self.load_both(b, a);
                self.asm.test(Gpr::RDX, Gpr::RDX);
                self.asm.move_if(Condition::Sign, RESULT, OTHER);
            }
            (BitOp::FunnelRight, &[lo, hi, count]) => {
                self.load_both(lo, count);
                self.load_word(Gpr::RDX, hi);
                self.asm.integer(Size::Word, &[0x0f, 0xad], Gpr::RDX.number(), RESULT);
            }
            (BitOp::CountOnes, &[a]) => self.count_bits(0xb8, a),
            (BitOp::TrailingZeros, &[a]) => self.count_bits(0xbc, a),
            (BitOp::LeadingZeros, &[a]) => self.count_bits(0xbd, a),
            _ => return None,
        }
        Some(())
    }

    fn scalar_abs(&mut self, of: Source) {
        self.load_both(Source::Const(0), of);
        self.asm.alu(Size::Word, Alu::Sub, RESULT, OTHER);
        self.asm.move_if(Condition::Sign, RESULT, OTHER);
    }

    fn count_bits(&mut self, opcode: u8, of: Source) {
        self.load_word(RESULT, of);
        self.asm.byte(0xf3);
        self.asm.integer(Size::Word, &[0x0f, opcode], RESULT.number(), RESULT);
    }

    fn scalar_int(&mut self, op: IntOp, signed: bool, a: Source, b: Source) -> Option<()> {
        match op {
            IntOp::Mul | IntOp::MulHigh => {
                self.load_both(a, b);
                [RESULT, OTHER].into_iter().filter(|_| signed).for_each(|register| self.extend_sign(register));
                self.asm.multiply(Size::Quad, RESULT, OTHER);
                self.keep_word(op == IntOp::MulHigh);
            }
            IntOp::Min | IntOp::Max => {
                self.load_both(a, b);
                self.asm.alu(Size::Word, Alu::Compare, RESULT, OTHER);
                self.asm.move_if(second_wins(op, signed)?, RESULT, OTHER);
            }
            _ => self.scalar_shift(shift_for(op, signed)?, a, b),
        }
        Some(())
    }

    fn extend_sign(&mut self, register: Gpr) {
        self.asm.integer(Size::Quad, &[0x63], register.number(), register);
    }

    /// Keeps one word of a 64-bit result, with the rest of the register clear.
    fn keep_word(&mut self, high: bool) {
        if high {
            self.asm.shift(Size::Quad, Shift::Right, RESULT, 32)
        } else {
            self.asm.load(Size::Word, RESULT, RESULT)
        }
    }

    /// A 64-bit shift by at most 32 moves every bit of a word out, which a 32-bit one cannot.
    fn scalar_shift(&mut self, shift: Shift, value: Source, count: Source) {
        self.load_both(value, count);
        if matches!(shift, Shift::RightSigned) {
            self.extend_sign(RESULT);
        }
        self.asm.load_immediate(Gpr::RDX, 32);
        self.asm.alu(Size::Word, Alu::Compare, OTHER, Gpr::RDX);
        self.asm.move_if(Condition::Above, OTHER, Gpr::RDX);
        self.asm.shift_by_register(Size::Quad, shift, RESULT);
        self.keep_word(false);
    }

    /// Gives the slot the truth value of a condition on the flags.
    pub(super) fn define_truth(&mut self, slot: u32, condition: Condition) {
        self.copies.forget(slot);
        let (to, ones) = (self.free_register(&[]), self.constant(!0));
        self.asm.load_immediate(to, 0);
        self.asm.move_if(condition, to, ones);
        self.define(slot, to);
    }
}

pub fn alu_for(op: Op) -> Option<Alu> {
    Some(match op {
        Op::Bit(BitOp::And) => Alu::And,
        Op::Bit(BitOp::Or) => Alu::Or,
        Op::Bit(BitOp::Xor) => Alu::Xor,
        Op::Int(IntOp::Add, Int::U32 | Int::S32) => Alu::Add,
        Op::Int(IntOp::Sub, Int::U32 | Int::S32) => Alu::Sub,
        _ => return None,
    })
}

fn shift_for(op: IntOp, signed: bool) -> Option<Shift> {
    match op {
        IntOp::Shl => Some(Shift::Left),
        IntOp::Shr => Some(if signed { Shift::RightSigned } else { Shift::Right }),
        _ => None,
    }
}

/// For a minimum or a maximum, once the first operand has been compared with the second.
pub fn second_wins(op: IntOp, signed: bool) -> Option<Condition> {
    condition(if op == IntOp::Min { Relation::GT } else { Relation::LT }, signed)
}

fn condition(relation: Relation, signed: bool) -> Option<Condition> {
    let (if_signed, if_unsigned) = match relation {
        Relation::EQ => (Condition::Equal, Condition::Equal),
        Relation::NE => (Condition::NotEqual, Condition::NotEqual),
        Relation::LT => (Condition::Less, Condition::Below),
        Relation::LE => (Condition::LessOrEqual, Condition::BelowOrEqual),
        Relation::GT => (Condition::Greater, Condition::Above),
        Relation::GE => (Condition::GreaterOrEqual, Condition::AboveOrEqual),
        _ => return None,
    };
    Some(if signed { if_signed } else { if_unsigned })
}
