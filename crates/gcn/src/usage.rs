//! The register counts that a kernel's code calls for.

use crate::{Encoding, Generation, Inst, Modifier, Operand, Slot, sreg};

/// The registers that some instructions use, counted as CLRX counts them: a numbered register counts once it is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterUse {
    /// One more than the highest numbered scalar register.
    pub sgprs: u32,
    /// One more than the highest vector register.
    pub vgprs: u32,
    /// Whether an operand names `vcc`.
    pub vcc: bool,
    /// Whether an operand names `flat_scratch`.
    pub flat_scratch: bool,
    /// Whether an operand names `xnack_mask`.
    pub xnack_mask: bool,
}

impl RegisterUse {
    /// Counts one more instruction.
    #[inline]
    pub fn add(&mut self, inst: &Inst, generation: Generation) {
        self.count(inst[Slot::Dst], generation);
        self.count(inst[Slot::Sdst], generation);
        // Data that is returned in place counts at its full width.
        let in_place = matches!(inst.row.encoding, Encoding::Smem | Encoding::Mubuf | Encoding::Mtbuf | Encoding::Mimg);
        if in_place && (!inst[Slot::Dst].is_none() || inst.has(Modifier::TFE)) {
            self.count(inst[Slot::DATA], generation);
        }
        // No generation has fewer numbered registers. Few operands lie beyond them, so all are tested at once.
        let is_named = |operand: &Operand| matches!(operand, Operand::Scalar(regs) if regs.first >= 102);
        if inst.operands.iter().fold(false, |any, operand| any | is_named(operand)) {
            self.note_named(inst, generation);
        }
    }

    fn note_named(&mut self, inst: &Inst, generation: Generation) {
        for operand in inst.operands {
            if let Operand::Scalar(regs) = operand
                && regs.first >= generation.sgprs()
            {
                let pair = Some(regs.first & !1);
                self.vcc |= pair == Some(sreg::VCC);
                self.flat_scratch |= pair == sreg::flat_scratch(generation);
                self.xnack_mask |= pair == sreg::xnack_mask(generation);
            }
        }
    }

    /// Counts the numbered registers of `operand`.
    #[inline]
    pub fn count(&mut self, operand: Operand, generation: Generation) {
        match operand {
            Operand::Vector(regs) => self.vgprs = self.vgprs.max(regs.range().end as u32),
            Operand::Scalar(regs) => {
                // The count leaves room for `vcc`, which is added to it later.
                let limit = if generation.is_gfx9() { 104 } else { generation.sgprs().into() };
                if let end = regs.range().end as u32
                    && end <= limit
                {
                    self.sgprs = self.sgprs.max(end.min(limit - 2));
                }
            }
            _ => {}
        }
    }

    /// Adds what other instructions use.
    pub fn merge(&mut self, other: Self) {
        self.sgprs = self.sgprs.max(other.sgprs);
        self.vgprs = self.vgprs.max(other.vgprs);
        self.vcc |= other.vcc;
        self.flat_scratch |= other.flat_scratch;
        self.xnack_mask |= other.xnack_mask;
    }
}
