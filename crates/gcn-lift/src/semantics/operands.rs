//! Reads and writes operands, with no modifier applied.

use lanesmith_gcn::{Generation, Operand, Slot, Special, Type, sreg};
use lanesmith_ir::{Access, Builtin, Inst, Int, IntOp, Reg, RegRange, Space, Value, Wide};

use super::{Lifted, Lifter, PRIVATE_APERTURE, SHARED_APERTURE};
use crate::mode::Mode;
use crate::registers::{self, HELD_BASE, M0, SCC, VCC};

impl Lifter<'_> {
    /// Refuses what the encodings can say but no register file holds, so that reading and writing cannot fail.
    pub(super) fn check_operands(&self) -> Lifted {
        for slot in Slot::ALL {
            match self.inst[slot] {
                Operand::Reserved(_) => return Err("an operand has a reserved number"),
                Operand::Special(Special::PopsExitingWaveId) => return Err("only pixel shaders are ordered"),
                Operand::Vector(regs) if regs.range().end > 256 => return Err("an operand runs past `v255`"),
                Operand::Scalar(regs) if !self.is_null(regs.first) && regs.range().end > 128 => {
                    return Err("an operand runs past the last scalar register");
                }
                Operand::None | Operand::Scalar(_) | Operand::Vector(_) => {}
                _ if matches!(slot, Slot::Dst | Slot::Sdst) => return Err("its destination is not a register"),
                _ => {}
            }
        }
        Ok(())
    }

    fn is_null(&self, number: u8) -> bool {
        number == sreg::NULL && self.generation >= Generation::Gcn1_5
    }

    /// How many words the operand has.
    pub(super) fn width(&self, slot: Slot) -> u8 {
        self.inst.row.ty(slot).width(self.wave.target.mask_width())
    }

    pub(super) fn lane(&self) -> Value {
        self.b.builtin(Builtin::LaneId)
    }

    /// `exec` as the instruction found it. The first call must not be under a guard.
    pub(super) fn exec(&self) -> Wide {
        *self.exec.get_or_init(|| self.lane_mask(self.b.active_mask()))
    }

    pub(super) fn vcc(&self) -> Wide {
        if self.wave.target.wave32 { self.b.read(VCC).into() } else { self.b.read_wide(VCC) }
    }

    /// Drops the bits that stand for no lane.
    pub(super) fn lane_mask(&self, mask: Wide) -> Wide {
        if self.wave.target.wave32 { mask.lo.into() } else { mask }
    }

    pub(super) fn is_zero(&self, value: Wide) -> Value {
        self.b.eq(self.b.or(value.lo, value.hi), 0)
    }

    pub(super) fn read_scalar(&self, number: u8) -> Value {
        match number {
            _ if !registers::is_mask(number, self.wave.target) => self.b.read(Reg::Scalar(number.into())),
            sreg::EXEC => self.exec().lo,
            _ => self.exec().hi,
        }
    }

    pub(super) fn write_scalar(&self, number: u8, value: Value) {
        if !registers::is_mask(number, self.wave.target) {
            return self.b.write(Reg::Scalar(number.into()), value);
        }
        let mask = self.new_exec.get().unwrap_or_else(|| self.exec());
        self.new_exec.set(Some(if number == sreg::EXEC {
            Wide { lo: value, ..mask }
        } else {
            Wide { hi: value, ..mask }
        }));
    }

    /// One word of an operand; zero if there is no such operand.
    pub(super) fn word(&self, slot: Slot, word: u8) -> Value {
        let half = |bits: u64| Value::Const(bits.checked_shr(32 * u32::from(word)).unwrap_or(0) as u32);
        match self.inst[slot] {
            Operand::None => Value::ZERO,
            Operand::Scalar(regs) if self.is_null(regs.first) || word >= regs.count => Value::ZERO,
            Operand::Scalar(regs) if slot == Slot::BASE && self.mode.has(Mode::BASE_HELD) => {
                // Nothing guarantees the old value, so observers are shown the read that the instruction names.
                self.read_scalar(regs.first + word);
                self.b.read(HELD_BASE.offset(word.into()))
            }
            Operand::Scalar(regs) => self.read_scalar(regs.first + word),
            Operand::Vector(regs) if word >= regs.count => Value::ZERO,
            Operand::Vector(regs) => match self.gpr_index(slot) {
                Some(index) => self.read_relative(regs.first + word, index),
                None => self.b.read(Reg::Vector((regs.first + word).into())),
            },
            Operand::Special(special) => match special {
                Special::SharedBase => half(SHARED_APERTURE),
                Special::SharedLimit => half(SHARED_APERTURE | 0xffff_ffff),
                Special::PrivateBase => half(PRIVATE_APERTURE),
                Special::PrivateLimit => half(PRIVATE_APERTURE | 0xffff_ffff),
                _ if word > 0 => Value::ZERO,
                Special::Vccz => self.b.and(self.is_zero(self.vcc()), 1),
                Special::Execz => self.b.and(self.is_zero(self.exec()), 1),
                Special::Scc => self.b.and(self.b.read(SCC), 1),
                Special::LdsDirect | Special::PopsExitingWaveId => self.lds_direct(),
            },
            // Only an operand that is a half gets a half's bits: to a 16-bit integer, `1.0` is a single.
            Operand::Float(constant) if self.width(slot) == 1 && !self.takes_half_constants(slot) => {
                half(constant.f32_bits().into())
            }
            _ => half(self.inst.constant(slot).unwrap_or(0)),
        }
    }

    fn takes_half_constants(&self, slot: Slot) -> bool {
        matches!(self.inst.row.ty(slot), Type::F16 | Type::F16x2) && self.generation >= Generation::Gcn1_2
    }

    /// An operand of one or two words.
    pub(super) fn read(&self, slot: Slot) -> Wide {
        Wide { lo: self.word(slot, 0), hi: if self.width(slot) > 1 { self.word(slot, 1) } else { Value::ZERO } }
    }

    /// Writes as many of the words as the operand has.
    pub(super) fn write_words(&self, slot: Slot, words: &[Value]) {
        let operand = self.inst[slot];
        let Some(regs) = operand.regs() else { return };
        for (number, &value) in regs.range().zip(words) {
            match (operand, self.gpr_index(slot)) {
                (Operand::Vector(_), Some(index)) => self.write_relative(number as u8, index, value),
                (Operand::Vector(_), None) => self.b.write(Reg::Vector(number as u32), value),
                _ if self.is_null(regs.first) => {}
                _ => self.write_scalar(number as u8, value),
            }
        }
    }

    pub(super) fn write(&self, slot: Slot, value: impl Into<Wide>) {
        let Wide { lo, hi } = value.into();
        self.write_words(slot, &[lo, hi]);
    }

    /// What the GPR indexing mode adds to the operand's number, if it is on.
    fn gpr_index(&self, slot: Slot) -> Option<Value> {
        let b = self.b;
        let applies = self.mode.has(Mode::GPR_INDEX) && self.generation.is_gfx8_or_9();
        (applies && self.inst.row.encoding.is_valu()).then(|| {
            let bit = Slot::SOURCES.iter().position(|&source| source == slot).unwrap_or(3) as u32;
            let m0 = b.read(M0);
            b.and(b.and(m0, 0xff), b.field(m0, 12 + bit, 1, true))
        })
    }

    /// The kernel's vector registers, the number of one, and whether it is among them.
    fn relative(&self, first: u8, index: Value) -> (RegRange, Value, Value) {
        let number = self.b.add(index, u32::from(first));
        let count = self.wave.vgprs;
        (RegRange { first: Reg::Vector(0), count }, number, self.b.below(number, count))
    }

    /// Beyond the kernel's registers, hardware reads `v0`.
    pub(super) fn read_relative(&self, first: u8, index: Value) -> Value {
        let (range, number, inside) = self.relative(first, index);
        self.b.push(Inst::ReadIndexed(range, self.b.and(number, inside)))
    }

    /// Beyond the kernel's registers, hardware writes nothing.
    pub(super) fn write_relative(&self, first: u8, index: Value, value: Value) {
        let (range, number, inside) = self.relative(first, index);
        self.b.when(inside, || self.b.push(Inst::WriteIndexed(range, self.b.and(number, inside), value)));
    }

    /// `m0` holds the address in its low half, and above it the size and the sign.
    fn lds_direct(&self) -> Value {
        let b = self.b;
        let m0 = b.read(M0);
        let word = b.load(Access::new(Space::Shared, 4, 4), b.and(m0, 0xfffc))[0];
        let bits = b.int(IntOp::Min, Int::U32, b.shl(8, b.field(m0, 16, 2, false)), 32);
        let first = b.and(b.shl(m0, 3), b.sub(32, bits));
        let extract = |signed| super::bits::extract(b, word, first, bits, signed);
        b.select(b.field(m0, 18, 1, true), extract(true), extract(false))
    }
}
