//! Hardware registers, and the other instructions that change the mode.

use lanesmith_gcn::{Generation, Slot};
use lanesmith_ir::{JumpKind, Location, Value};

use crate::mode::Mode;
use crate::registers::{FLAT_SCRATCH, M0, SCC};
use crate::semantics::{Lifted, Lifter, PRIVATE_APERTURE, SHARED_APERTURE};

const MODE: u32 = 1;
const STATUS: u32 = 2;
const PC_LO: u32 = 8;
const PC_HI: u32 = 9;
const SH_MEM_BASES: u32 = 15;
const FLAT_SCR_LO: u32 = 20;
const FLAT_SCR_HI: u32 = 21;

const NOT_MODELLED: &str = "that hardware register is not modelled";

/// The operand `hwreg(id, first, width)`.
struct Field {
    id: u32,
    first: u32,
    mask: u32,
}

impl Field {
    fn new(imm: u32) -> Self {
        let first = imm >> 6 & 31;
        Self { id: imm & 63, first, mask: u32::MAX >> (31 - (imm >> 11 & 31)) << first }
    }
}

impl Lifter<'_> {
    /// Lifts the instruction if it is one of these, and says whether it was.
    pub(super) fn hardware_register(&self) -> Lifted<bool> {
        let (b, imm) = (self.b, self.inst.imm as u32);
        let source = || self.word(Slot::Src0, 0);
        let set_m0 = |mask: u32, bits: Value| b.write(M0, b.merge_bits(mask, bits, b.read(M0)));
        match self.name.stem {
            "getreg" => self.get_register(&Field::new(imm))?,
            "setreg" | "setreg_imm32" => self.set_register(&Field::new(imm), source())?,
            "round_mode" => self.change_mode(0x0f, 0, imm.into()),
            "denorm_mode" => self.change_mode(0xf0, 4, imm.into()),
            "setvskip" => {
                let bit = b.shr(source(), b.and(self.word(Slot::Src1, 0), 31));
                self.change_mode(Mode::VSKIP, Mode::VSKIP.ilog2(), bit);
            }
            "set_gpr_idx_on" => {
                set_m0(0xf0ff, b.or(b.and(source(), 0xff), imm << 12));
                self.set_mode(self.mode.with(Mode::GPR_INDEX, true));
            }
            "set_gpr_idx_off" => self.set_mode(self.mode.with(Mode::GPR_INDEX, false)),
            "set_gpr_idx_idx" => set_m0(0xff, source()),
            "set_gpr_idx_mode" => set_m0(0xf000, (imm << 12).into()),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn get_register(&self, field: &Field) -> Lifted {
        let b = self.b;
        let whole = match field.id {
            MODE => self.mode.0.into(),
            STATUS => {
                const VALID: u32 = 1 << 16;
                let flags =
                    [(b.read(SCC), 1), (self.is_zero(self.exec()), 1 << 9), (self.is_zero(self.vcc()), 1 << 10)];
                flags.into_iter().fold(VALID.into(), |status: Value, (flag, bit)| b.or(status, b.and(flag, bit)))
            }
            PC_LO => Value::Const(self.address as u32),
            PC_HI => Value::Const((self.address >> 32) as u32),
            SH_MEM_BASES if self.generation >= Generation::Gcn1_4 => {
                Value::Const((SHARED_APERTURE >> 32 | PRIVATE_APERTURE >> 48) as u32)
            }
            FLAT_SCR_LO | FLAT_SCR_HI if self.generation >= Generation::Gcn1_5 => {
                b.read(FLAT_SCRATCH.offset(field.id - FLAT_SCR_LO))
            }
            _ => return Err(NOT_MODELLED),
        };
        self.write(Slot::Dst, b.shr(b.and(whole, field.mask), field.first));
        Ok(())
    }

    fn set_register(&self, field: &Field, bits: Value) -> Lifted {
        let b = self.b;
        match field.id {
            MODE => self.change_mode(field.mask & !(Mode::JUMP_PENDING | Mode::BASE_HELD), field.first, bits),
            FLAT_SCR_LO | FLAT_SCR_HI if self.generation >= Generation::Gcn1_5 => {
                let reg = FLAT_SCRATCH.offset(field.id - FLAT_SCR_LO);
                b.write(reg, b.merge_bits(field.mask, b.shl(bits, field.first), b.read(reg)));
            }
            _ => return Err(NOT_MODELLED),
        }
        Ok(())
    }

    /// Puts `bits`, shifted up to bit `first`, where `mask` has ones.
    fn change_mode(&self, mask: u32, first: u32, bits: Value) {
        if let Value::Const(bits) = bits {
            return self.set_mode(Mode(self.mode.0 & !mask | bits << first & mask));
        }
        let mode = self.b.merge_bits(mask, self.b.shl(bits, first), self.mode.0);
        self.jump(self.next.get().address.into(), mode, JumpKind::Plain);
    }

    pub(super) fn set_mode(&self, mode: Mode) {
        self.next.set(Location { state: mode.0, ..self.next.get() });
    }
}
