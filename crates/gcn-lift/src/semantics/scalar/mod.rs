//! The scalar unit's arithmetic.

mod control;
mod hardware;

use lanesmith_gcn::{Encoding, Slot, Type, sreg};
use lanesmith_ir::{BitOp, Builder, Inst, Int, IntOp, Reg, RegRange, Relation, Value, Wide};

use super::bits::{self, find_leading, find_one, ones, pack, unary};
use super::{Lifted, Lifter, UNKNOWN};
use crate::registers::{M0, SCC};

/// What an instruction leaves in `scc`.
enum Scc {
    Kept,
    /// Whether the result is other than zero.
    NonZero,
    Is(Value),
}

use Scc::*;

impl Lifter<'_> {
    pub(super) fn scalar(&self) -> Lifted {
        let stem = self.name.stem;
        if self.control()? || self.hardware_register()? {
            return Ok(());
        }
        if stem.starts_with("movrel") {
            self.move_relative();
            return Ok(());
        }
        let (x, y) = (self.scalar_source(Slot::Src0), self.scalar_source(Slot::Src1));
        let (result, scc) = match stem.rsplit_once('_') {
            _ if self.inst.row.ty(Slot::Dst) == Type::Void => (0.into(), Is(self.scalar_test(x, y).ok_or(UNKNOWN)?)),
            Some((logic, kind @ ("saveexec" | "wrexec"))) => self.change_exec(logic, kind == "saveexec", x)?,
            _ => self.scalar_sum(x.lo, y.lo).or_else(|| self.scalar_bits(x, y)).ok_or(UNKNOWN)?,
        };
        self.write(Slot::Dst, result);
        match scc {
            Kept => {}
            NonZero => self.b.write(SCC, self.non_zero(result)),
            Is(flag) => self.b.write(SCC, flag),
        }
        Ok(())
    }

    fn scalar_source(&self, slot: Slot) -> Wide {
        match self.inst.row.ty(slot) {
            Type::Imm if self.name.signed() => Value::Const(self.inst.imm as i16 as u32).into(),
            Type::Imm => Value::Const(self.inst.imm as u32 & 0xffff).into(),
            _ => self.read(slot),
        }
    }

    fn non_zero(&self, result: Wide) -> Value {
        self.b.ne(if self.width(Slot::Dst) == 2 { self.b.or(result.lo, result.hi) } else { result.lo }, 0)
    }

    fn scalar_test(&self, x: Wide, y: Wide) -> Option<Value> {
        let b = self.b;
        let bit = || b.and(bits::shift(b, self.name, x, y.lo).lo, 1);
        match self.name.stem {
            "bitcmp0" => Some(b.eq(bit(), 0)),
            "bitcmp1" => Some(b.ne(bit(), 0)),
            _ => bits::compare(b, self.name, x, y),
        }
    }

    /// Arithmetic on words.
    fn scalar_sum(&self, x: Value, y: Value) -> Option<(Wide, Scc)> {
        let (b, int, signed) = (self.b, self.name.int(), self.name.signed());
        let carried = |(value, carry)| (value, Is(carry));
        let overflows = |x, y, sum| Is(b.sar(b.and(b.xor(x, sum), b.xor(y, sum)), 31));
        let signed_sum = |x, y| {
            let sum = b.add(x, y);
            (sum, overflows(x, y, sum))
        };
        let shifted_sum = |count: u32| {
            let sum = b.add_wide(b.shl_wide(x.into(), count), y);
            (sum.lo, Is(b.ne(sum.hi, 0)))
        };
        let (value, scc) = match self.name.stem {
            "add" if signed => signed_sum(x, y),
            "sub" if signed => (b.sub(x, y), overflows(x, b.not(y), b.sub(x, y))),
            "add" => carried(b.add_with_carry(x, y, Value::FALSE)),
            "sub" => carried(b.sub_with_borrow(x, y, Value::FALSE)),
            "addc" => carried(b.add_with_carry(x, y, b.read(SCC))),
            "subb" => carried(b.sub_with_borrow(x, y, b.read(SCC))),
            "addk" => signed_sum(self.word(Slot::Dst, 0), x),
            "lshl1_add" => shifted_sum(1),
            "lshl2_add" => shifted_sum(2),
            "lshl3_add" => shifted_sum(3),
            "lshl4_add" => shifted_sum(4),
            "min" => (bits::min(b, int, x, y), Is(b.compare(Relation::LT, int, x, y))),
            "max" => (bits::max(b, int, x, y), Is(b.compare(Relation::GT, int, x, y))),
            "abs" => (absolute(b, x), NonZero),
            "absdiff" => (absolute(b, b.sub(x, y)), NonZero),
            "mul" => (b.mul(x, y), Kept),
            "mulk" => (b.mul(self.word(Slot::Dst, 0), x), Kept),
            "mul_hi" => (b.int(IntOp::MulHigh, int, x, y), Kept),
            "sext" => (b.field(x, 0, self.name.bits(), true), Kept),
            "pack_ll" => (pack(b, x, y), Kept),
            "pack_lh" => (b.merge_bits(0xffff, x, y), Kept),
            "pack_hh" => (b.merge_bits(0xffff, b.shr(x, 16), y), Kept),
            _ => return None,
        };
        Some((value.into(), scc))
    }

    /// Moves and operations on bits, in one word or two.
    fn scalar_bits(&self, x: Wide, y: Wide) -> Option<(Wide, Scc)> {
        let (b, name) = (self.b, self.name);
        let wide = name.bits() == 64;
        let each = |f: &dyn Fn(Value) -> Value| Wide { lo: f(x.lo), hi: if wide { f(x.hi) } else { Value::ZERO } };
        let words = |value: Wide| if wide { vec![value.lo, value.hi] } else { vec![value.lo] };
        let bit = || b.shl_wide(1.into(), b.and(x.lo, name.bits() - 1));
        let reverse = |word| unary(b, BitOp::Reverse, word);
        Some(match name.stem {
            "mov" | "movk" => (x, Kept),
            "cmov" | "cmovk" => (b.select_wide(b.read(SCC), x, self.read(Slot::Dst)), Kept),
            "cselect" => (b.select_wide(b.read(SCC), x, y), Kept),
            "not" => (each(&|word| b.not(word)), NonZero),
            "lshl" | "lshr" | "ashr" => (bits::shift(b, name, x, y.lo), NonZero),
            "bfm" => (self.bit_mask(x.lo, y.lo), Kept),
            "bfe" => (self.bit_field(x, y.lo), NonZero),
            "brev" if wide => (Wide { lo: reverse(x.hi), hi: reverse(x.lo) }, Kept),
            "brev" => (reverse(x.lo).into(), Kept),
            "bcnt0" => (b.sub(name.bits(), bits::count_ones(b, x)).into(), NonZero),
            "bcnt1" => (bits::count_ones(b, x).into(), NonZero),
            "ff0" => (find_one(b, BitOp::TrailingZeros, &words(each(&|word| b.not(word)))).into(), Kept),
            "ff1" => (find_one(b, BitOp::TrailingZeros, &words(x)).into(), Kept),
            "flbit" if wide => (find_leading(b, &[x.hi, x.lo], name.signed()).into(), Kept),
            "flbit" => (find_leading(b, &[x.lo], name.signed()).into(), Kept),
            "bitset0" => (logic(b, "andn2", self.read(Slot::Dst), bit())?, Kept),
            "bitset1" => (logic(b, "or", self.read(Slot::Dst), bit())?, Kept),
            "wqm" => (each(&|word| b.mul(any_in_quad(b, word), 15)), NonZero),
            "quadmask" => (b.or(quad_mask(b, x.lo), b.shl(quad_mask(b, x.hi), 8)).into(), NonZero),
            "bitreplicate" => (Wide { lo: doubled(b, b.and(x.lo, 0xffff)), hi: doubled(b, b.shr(x.lo, 16)) }, Kept),
            stem if self.inst.row.encoding == Encoding::Sop2 => (logic(b, stem, x, y)?, NonZero),
            _ => return None,
        })
    }

    fn bit_mask(&self, width: Value, first: Value) -> Wide {
        let b = self.b;
        let [width, first] = [width, first].map(|count| b.and(count, self.name.bits() - 1));
        if self.name.bits() == 32 {
            return b.shl(ones(b, width), first).into();
        }
        b.shl_wide(b.sub_wide(b.shl_wide(1.into(), width), 1), first)
    }

    /// `place` holds the first bit in its low half and the width in its high half.
    fn bit_field(&self, value: Wide, place: Value) -> Wide {
        let (b, signed) = (self.b, self.name.signed());
        let (first, width) = (b.and(place, self.name.bits() - 1), b.field(place, 16, 7, false));
        if self.name.bits() == 32 {
            return bits::extract(b, value.lo, first, width, signed).into();
        }
        let spare = b.sub(64, bits::min(b, Int::U32, width, 64));
        b.shr_wide(b.shl_wide(b.shr_wide(value, first, signed), spare), spare, signed)
    }

    fn change_exec(&self, operation: &str, saves: bool, source: Wide) -> Lifted<(Wide, Scc)> {
        let wide = self.width(Slot::Dst) == 2;
        let hi = if wide { self.read_scalar(sreg::EXEC + 1) } else { Value::ZERO };
        let old = Wide { lo: self.exec().lo, hi };
        let new = logic(self.b, operation, source, old).ok_or(UNKNOWN)?;
        self.write_scalar(sreg::EXEC, new.lo);
        if wide {
            self.write_scalar(sreg::EXEC + 1, new.hi);
        }
        Ok((if saves { old } else { new }, Is(self.non_zero(new))))
    }

    /// Beyond the last register, hardware reads `s0` and writes nothing.
    fn move_relative(&self) {
        let b = self.b;
        let (from, to) = self.relative_offsets();
        let range = RegRange { first: Reg::Scalar(0), count: self.generation.sgprs().into() };
        let place = |slot: Slot, offset: Value, word: u8| {
            let number = b.add(offset, u32::from(self.inst[slot].code()) + u32::from(word));
            let inside = b.below(number, range.count);
            (b.and(number, inside), inside)
        };
        let read = |word| match from {
            Some(offset) => b.push(Inst::ReadIndexed(range, place(Slot::Src0, offset, word).0)),
            None => self.word(Slot::Src0, word),
        };
        let words: Vec<Value> = (0..self.width(Slot::Dst)).map(read).collect();
        let Some(offset) = to else { return self.write_words(Slot::Dst, &words) };
        for (word, &value) in (0..).zip(&words) {
            let (number, inside) = place(Slot::Dst, offset, word);
            b.when(inside, || b.push(Inst::WriteIndexed(range, number, value)));
        }
    }

    /// What `m0` adds to the number of a relative move's source, and of its destination.
    pub(super) fn relative_offsets(&self) -> (Option<Value>, Option<Value>) {
        let m0 = self.b.read(M0);
        match self.name.stem {
            "movrels" => (Some(m0), None),
            "movreld" => (None, Some(m0)),
            "movrelsd" => (Some(m0), Some(m0)),
            _ => (Some(self.b.field(m0, 0, 10, false)), Some(self.b.field(m0, 16, 10, false))),
        }
    }
}

fn logic(b: &Builder, operation: &str, x: Wide, y: Wide) -> Option<Wide> {
    let word = |x: Value, y: Value| {
        Some(match operation {
            "and" => b.and(x, y),
            "or" => b.or(x, y),
            "xor" => b.xor(x, y),
            "andn1" => b.and(b.not(x), y),
            "andn2" => b.and(x, b.not(y)),
            "orn1" => b.or(b.not(x), y),
            "orn2" => b.or(x, b.not(y)),
            "nand" => b.not(b.and(x, y)),
            "nor" => b.not(b.or(x, y)),
            "xnor" => b.not(b.xor(x, y)),
            _ => return None,
        })
    };
    Some(Wide { lo: word(x.lo, y.lo)?, hi: word(x.hi, y.hi)? })
}

fn absolute(b: &Builder, word: Value) -> Value {
    b.op(lanesmith_ir::Op::Int(IntOp::Abs, Int::S32), &[word])
}

/// The lowest bit of each four says whether any of them is set.
fn any_in_quad(b: &Builder, word: Value) -> Value {
    let pairs = b.or(word, b.shr(word, 1));
    b.and(b.or(pairs, b.shr(pairs, 2)), 0x1111_1111)
}

/// One bit for each four.
fn quad_mask(b: &Builder, word: Value) -> Value {
    let steps = [(3, 0x0303_0303), (6, 0x000f_000f), (12, 0xff)];
    steps.into_iter().fold(any_in_quad(b, word), |bits, (gap, keep)| b.and(b.or(bits, b.shr(bits, gap)), keep))
}

/// Each of 16 bits twice.
fn doubled(b: &Builder, half: Value) -> Value {
    let steps = [(8, 0x00ff_00ff), (4, 0x0f0f_0f0f), (2, 0x3333_3333), (1, 0x5555_5555)];
    b.mul(steps.into_iter().fold(half, |bits, (gap, keep)| b.and(b.or(bits, b.shl(bits, gap)), keep)), 3)
}
