//! Compiles steps on uniform values. They go from slot to slot through `eax`.

use lanesmith_ir::{BitOp, Int, IntOp, Op, Relation};

use super::Compiler;
use super::run::Run;
use super::x86::{Alu, Condition, Gpr, Label, Mem, Rm, Shift, Size};
use crate::frame::Source;

const RESULT: Gpr = Gpr::RAX;
/// Shifts take their count here.
const OTHER: Gpr = Gpr::RCX;

impl Compiler {
    /// The word of a uniform operand, or of a row's lane 0, with the rest of the register clear.
    pub(super) fn load_word(&mut self, to: Gpr, from: Source) {
        let position = self.asm.position();
        match self.operand(from) {
            Err(word) => self.asm.load_immediate(to, word.into()),
            Ok(_) if self.in_accumulator == Some((from, position)) && self.asm.last_label != position => {
                if to != RESULT {
                    self.asm.load(Size::Word, to, RESULT);
                }
            }
            Ok(place) => self.asm.load(Size::Word, to, place),
        }
    }

    /// Where an operand lies, or else its constant word.
    pub(super) fn memory_of(&mut self, source: Source) -> Result<Mem, u32> {
        match source {
            Source::Const(word) => Err(word),
            Source::Scalar(slot) => Ok(self.scalar(slot)),
            Source::Row(row) => Ok(self.row(row)),
        }
    }

    /// As [`memory_of`](Self::memory_of), or a register that has a copy.
    fn operand(&mut self, source: Source) -> Result<Rm, u32> {
        let copy = if let Source::Scalar(slot) = source { self.copies.find(slot) } else { None };
        copy.map_or_else(|| self.memory_of(source).map(Rm::from), |register| Ok(register.into()))
    }

    fn combine(&mut self, op: Alu, with: Source) {
        match self.operand(with) {
            Err(word) => self.asm.alu_immediate(Size::Word, op, RESULT, word as i32),
            Ok(place) => self.asm.alu(Size::Word, op, RESULT, place),
        }
    }

    fn store_result(&mut self, slot: u32) {
        let to = self.scalar(slot);
        self.asm.store(to, RESULT);
        self.asm.load(Size::Word, self.copies.register_for(slot), RESULT);
        self.in_accumulator = Some((Source::Scalar(slot), self.asm.position()));
    }

    pub(super) fn set_scalar(&mut self, to: u32, from: Source) {
        if let Source::Const(word) = from {
            self.copies.forget(to);
            let to = self.scalar(to);
            return self.asm.store_immediate(to, word);
        }
        self.load_word(RESULT, from);
        self.store_result(to);
    }

    pub(super) fn pick_lane(&mut self, to: u32, values: u32, lane: Source) {
        if let Source::Const(lane) = lane {
            let word = self.row(values).plus(4 * (lane % self.lanes) as i32);
            self.asm.load(Size::Word, RESULT, word);
            return self.store_result(to);
        }
        self.load_word(RESULT, lane);
        self.combine(Alu::And, Source::Const(self.lanes - 1));
        self.asm.shift(Size::Word, Shift::Left, RESULT, 2);
        let word = Mem { index: Some(RESULT), ..self.row(values) };
        self.asm.load(Size::Word, RESULT, word);
        self.store_result(to);
    }

    /// Sets the flags by whether a mask is zero, unless that is known.
    pub(super) fn test_mask(&mut self, mask: [Source; 2]) -> Option<bool> {
        match mask {
            [Source::Const(0), Source::Const(0)] => return Some(false),
            [Source::Const(1..), _] | [_, Source::Const(1..)] => return Some(true),
            [word, Source::Const(0)] | [Source::Const(0), word] => {
                self.load_word(RESULT, word);
                self.asm.test(RESULT, RESULT);
            }
            [lo, hi] => {
                self.load_word(RESULT, lo);
                self.combine(Alu::Or, hi);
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

    /// Compiles an operation, or says that it has no code here.
    pub(super) fn scalar_op(&mut self, op: Op, inputs: &[Source], outputs: &[u32]) -> bool {
        let done = match (op, inputs) {
            (Op::Bit(op), _) => self.scalar_bits(op, inputs),
            (Op::Int(op, int @ (Int::U32 | Int::S32)), &[a, b]) => self.scalar_int(op, int == Int::S32, a, b),
            (Op::Compare(relation, int @ (Int::U32 | Int::S32)), &[a, b]) => {
                self.scalar_compare(relation, int == Int::S32, a, b)
            }
            _ => None,
        };
        done.inspect(|()| self.store_result(outputs[0]))
            .or_else(|| self.scalar_as_vector(op, inputs, outputs))
            .is_some()
    }

    /// Uses the vector code, and takes the results from lane 0.
    fn scalar_as_vector(&mut self, op: Op, inputs: &[Source], outputs: &[u32]) -> Option<()> {
        let (mut run, rows) = (Run::new(self.level, self.lanes), [self.spare_row, self.spare_row + 1]);
        run.operation(op, inputs, &rows, 0, true)?;
        self.finish_first_chunk(run);
        outputs.iter().zip(rows).for_each(|(&to, row)| self.set_scalar(to, Source::Row(row)));
        Some(())
    }

    fn scalar_alu(&mut self, op: Alu, a: Source, b: Source) {
        self.load_word(RESULT, a);
        self.combine(op, b);
    }

    fn load_both(&mut self, result: Source, other: Source) {
        self.load_word(RESULT, result);
        self.load_word(OTHER, other);
    }

    fn scalar_bits(&mut self, op: BitOp, inputs: &[Source]) -> Option<()> {
        match (op, inputs) {
            (BitOp::And, &[a, b]) => self.scalar_alu(Alu::And, a, b),
            (BitOp::Or, &[a, b]) => self.scalar_alu(Alu::Or, a, b),
            (BitOp::Xor, &[a, b]) => self.scalar_alu(Alu::Xor, a, b),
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

    fn count_bits(&mut self, opcode: u8, of: Source) {
        self.load_word(RESULT, of);
        self.asm.byte(0xf3);
        self.asm.integer(Size::Word, &[0x0f, opcode], RESULT.number(), RESULT);
    }

    fn scalar_int(&mut self, op: IntOp, signed: bool, a: Source, b: Source) -> Option<()> {
        match op {
            IntOp::Add => self.scalar_alu(Alu::Add, a, b),
            IntOp::Sub => self.scalar_alu(Alu::Sub, a, b),
            IntOp::Mul | IntOp::MulHigh => {
                self.load_both(a, b);
                [RESULT, OTHER].into_iter().filter(|_| signed).for_each(|register| self.extend_sign(register));
                self.asm.integer(Size::Quad, &[0x0f, 0xaf], RESULT.number(), OTHER);
                self.keep_word(op == IntOp::MulHigh);
            }
            IntOp::Min | IntOp::Max => {
                self.load_both(a, b);
                self.asm.alu(Size::Word, Alu::Compare, RESULT, OTHER);
                self.asm.move_if(
                    condition(if op == IntOp::Min { Relation::GT } else { Relation::LT }, signed)?,
                    RESULT,
                    OTHER,
                );
            }
            IntOp::Shl => self.scalar_shift(Shift::Left, a, b),
            IntOp::Shr => self.scalar_shift(if signed { Shift::RightSigned } else { Shift::Right }, a, b),
            _ => return None,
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
        self.load_word(RESULT, value);
        if let Source::Const(count @ ..32) = count {
            return self.asm.shift(Size::Word, shift, RESULT, count as u8);
        }
        self.load_word(OTHER, count);
        if matches!(shift, Shift::RightSigned) {
            self.extend_sign(RESULT);
        }
        self.asm.load_immediate(Gpr::RDX, 32);
        self.asm.alu(Size::Word, Alu::Compare, OTHER, Gpr::RDX);
        self.asm.move_if(Condition::Above, OTHER, Gpr::RDX);
        self.asm.shift_by_register(Size::Quad, shift, RESULT);
        self.keep_word(false);
    }

    fn scalar_compare(&mut self, relation: Relation, signed: bool, a: Source, b: Source) -> Option<()> {
        let condition = condition(relation, signed)?;
        self.scalar_alu(Alu::Compare, a, b);
        self.truth_of(condition);
        Some(())
    }

    fn truth_of(&mut self, condition: Condition) {
        self.asm.load_immediate(RESULT, 0);
        self.asm.load_immediate(OTHER, u32::MAX.into());
        self.asm.move_if(condition, RESULT, OTHER);
    }

    pub(super) fn reached(&mut self, to: u32, address: u64) {
        self.compare_with_horizon(address);
        self.truth_of(Condition::AboveOrEqual);
        self.store_result(to);
    }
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
