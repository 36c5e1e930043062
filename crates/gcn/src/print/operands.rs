//! Registers, constants and the operands that look like calls.

use super::{Part, Printer};
use crate::{Counters, Encoding, Form, Generation, Modifier as M, Operand, Regs, Slot, Type, layout, names, sreg};

impl Printer<'_> {
    pub(super) fn operand(&mut self, slot: Slot) {
        let (inst, imm) = (self.inst, self.inst.imm);
        match inst.row.ty(slot) {
            Type::Imm => self.marked(Part::Hex, |this| this.out.hex(imm as u32)),
            Type::Probe => write!(self, "{:#x}", inst.modifiers.get(M::PROBE)),
            Type::Label => match self.style.symbol {
                Some(label) => self.out.push(label),
                None => write!(self, ".{:+}", 4 + 4 * imm),
            },
            Type::HwReg => {
                self.out.push("hwreg(");
                self.name_or_number(names::hardware_registers(self.target.generation), imm & 63);
                write!(self, ", {}, {})", imm >> 6 & 31, (imm >> 11) + 1);
            }
            Type::Counters => self.counters(),
            Type::Message => self.message(),
            Type::Attribute => {
                let attribute = inst.modifiers.get(M::ATTRIBUTE) as usize;
                write!(self, "attr{}.{}", attribute / 4, names::CHANNELS[attribute % 4]);
            }
            Type::Parameter => match names::PARAMETERS.get(imm as usize) {
                Some(name) => self.out.push(name),
                None => write!(self, "invalid_{imm}"),
            },
            _ if inst[slot].is_none() => self.absent(slot),
            _ if inst.row.encoding == Encoding::Mimg && slot == Slot::ADDRESS => self.image_address(),
            _ if inst.is_modified(slot) => self.modified(slot),
            _ => self.marked(Part::Operand(slot), |this| this.bare(inst[slot], slot)),
        }
    }

    /// An operand that the syntax has, though the instruction does not use it.
    fn absent(&mut self, slot: Slot) {
        let inst = self.inst;
        match (inst.row.encoding, slot) {
            (Encoding::Smem, _) => self.marked(Part::Hex, Self::scalar_offset),
            (Encoding::Mubuf | Encoding::Mtbuf, _) | (_, Slot::Dst) => {
                let count = inst.written_width(slot, self.target.generation);
                self.range("v", Regs { first: inst.ignored[slot as usize] as u8, count });
            }
            _ => self.out.push("off"),
        }
    }

    pub(super) fn scalar_offset(&mut self) {
        let (bits, _) = layout::offset_bits(Encoding::Smem, self.target.generation);
        match self.inst.imm {
            offset @ ..0 if self.target.generation >= Generation::Gcn1_5 => write!(self, "-{:#x}", -offset),
            offset => self.out.hex(offset as u32 & ((1 << bits) - 1)),
        }
    }

    fn image_address(&mut self) {
        let Some(mut regs) = self.inst[Slot::ADDRESS].regs() else { return };
        if self.inst.form == Form::Scattered {
            if self.style.lossless {
                let last = self.inst.addresses.iter().rposition(|register| *register != 0);
                regs.count = regs.count.max(last.map_or(0, |index| index as u8 + 2));
            }
            write!(self, "[v{}", regs.first);
            for register in &self.inst.addresses[..usize::from(regs.count - 1)] {
                write!(self, ",v{register}");
            }
            return self.out.push("]");
        }
        if self.target.generation < Generation::Gcn1_5 {
            // The true length depends on the descriptor.
            let room = if self.style.lossless { (256 - usize::from(regs.first)).min(4) as u8 } else { 4 };
            regs.count = regs.count.max(room);
        }
        self.range("v", regs);
    }

    /// A source inside its `sext`, `-` and `abs`.
    fn modified(&mut self, slot: Slot) {
        let (inst, operand) = (self.inst, self.inst[slot]);
        let has = |modifier| inst.modifiers.bit(modifier, slot as usize - Slot::Src0 as usize);
        // A minus sign would become part of a constant.
        let call_neg = has(M::NEG) && !has(M::ABS) && inst.constant(slot).is_some();
        let mut open = 0;
        for (present, text) in
            [(has(M::SEXT), "sext("), (has(M::NEG), if call_neg { "neg(" } else { "-" }), (has(M::ABS), "abs(")]
        {
            if present {
                self.out.push(text);
                open += usize::from(text.ends_with('('));
            }
        }
        self.marked(Part::Operand(slot), |this| this.bare(operand, slot));
        (0..open).for_each(|_| self.out.push(")"));
    }

    fn bare(&mut self, operand: Operand, slot: Slot) {
        let row = self.inst.row;
        match operand {
            Operand::None => {}
            Operand::Vector(regs) => self.range("v", self.as_clrx_counts(regs, slot)),
            Operand::Scalar(regs) => self.scalar(self.as_clrx_counts(regs, slot)),
            Operand::Int(value) => self.out.decimal(value),
            Operand::Float(value) => {
                self.out.push(value.text());
                if self.style.buggy_fp_lit && self.style.float_literals && row.ty(slot) == Type::F16 {
                    self.out.push("s");
                }
            }
            Operand::Literal => self.literal(slot),
            Operand::Special(special) => self.out.push(special.name()),
            Operand::Reserved(255) => self.out.push("0x0"),
            Operand::Reserved(code) => write!(self, "ill_{code:03}"),
        }
    }

    fn as_clrx_counts(&self, regs: Regs, slot: Slot) -> Regs {
        if self.inst.row.has_padded_source(slot) && !self.style.lossless { Regs { count: 2, ..regs } } else { regs }
    }

    fn range(&mut self, prefix: &str, Regs { first, count }: Regs) {
        self.out.push(prefix);
        if count == 1 {
            return self.out.decimal(first);
        }
        self.out.push("[");
        self.out.decimal(first);
        self.out.push(":");
        self.out.decimal(first.wrapping_add(count - 1));
        self.out.push("]");
    }

    fn scalar(&mut self, regs: Regs) {
        if regs.first < self.target.generation.sgprs() { self.range("s", regs) } else { self.named_scalar(regs) }
    }

    fn named_scalar(&mut self, Regs { first, count }: Regs) {
        let generation = self.target.generation;
        if let Some((name, low)) = sreg::pairs(generation).find(|pair| pair.1 == first & !1) {
            let half = match (count, first == low) {
                (1, true) => "_lo",
                (1, false) => "_hi",
                (_, true) => "",
                (_, false) => "_u!",
            };
            [name, half, if count > 2 { "&ill!" } else { "" }].into_iter().for_each(|part| self.out.push(part));
        } else if (sreg::ttmp(generation)..sreg::M0).contains(&first) {
            self.range("ttmp", Regs { first: first - sreg::ttmp(generation), count });
        } else if first == sreg::M0 {
            self.out.push(if count > 1 { "m0&ill!" } else { "m0" });
        } else if first == sreg::NULL && generation >= Generation::Gcn1_5 {
            self.out.push("null");
        } else {
            write!(self, "ill_{first:03}");
        }
    }

    fn literal(&mut self, slot: Slot) {
        let (row, value) = (self.inst.row, self.inst.literal);
        if let Some(symbol) = self.style.symbol {
            return self.out.push(symbol);
        }
        let would_shrink = match row.encoding {
            Encoding::Smem => value <= 0xff,
            _ => Operand::is_inline(value) && row.fixed_literal() != Some(slot),
        };
        if would_shrink {
            write!(self, "lit({})", value as i32)
        } else {
            self.out.hex(value)
        }
        match row.ty(slot) {
            _ if !self.style.float_literals
                || !matches!(row.encoding, Encoding::Vop1 | Encoding::Vop2 | Encoding::Vopc) => {}
            Type::F32 => write!(self, " /* {}f */", crate::float::show_single(value)),
            Type::F16 | Type::F16x2 => write!(self, " /* {}h */", crate::float::show_half(value as u16)),
            _ => {}
        }
    }

    fn name_or_number(&mut self, names: &[&str], number: i32) {
        match names.get(number as usize) {
            Some(name) if !name.is_empty() => self.out.push(name),
            _ => write!(self, "@{number}"),
        }
    }

    fn counters(&mut self) {
        let (imm, generation) = (self.inst.imm, self.target.generation);
        let (counters, max) = (Counters::from_imm(imm, generation), Counters::max(generation));
        let has_stray_bits = counters.to_imm() != imm;
        if has_stray_bits && (self.style.lossless || counters == max) {
            return write!(self, "{imm:#x}");
        }
        let all =
            [("vmcnt", counters.vm, max.vm), ("expcnt", counters.exp, max.exp), ("lgkmcnt", counters.lgkm, max.lgkm)];
        for (index, (name, count, _)) in all.iter().filter(|it| it.1 != it.2 || counters == max).enumerate() {
            self.out.push(if index > 0 { " & " } else { "" });
            self.out.push(name);
            self.out.push("(");
            self.out.decimal(*count);
            self.out.push(")");
        }
        if has_stray_bits {
            write!(self, " :{imm:#x}");
        }
    }

    fn message(&mut self) {
        let imm = self.inst.imm;
        let (message, operation, stream) = (imm & 15, imm >> 4 & 3, imm >> 8 & 3);
        let names = names::messages(self.target.generation);
        let is_geometry = matches!(message, 2 | 3);
        let shows_operation = is_geometry || message != 0 && names[message as usize].is_empty() || imm & 0x3f0 != 0;
        let has_stray_bits = imm & 0xfcc0 != 0;
        if has_stray_bits && self.style.lossless {
            return write!(self, "{imm:#x}");
        }
        self.out.push("sendmsg(");
        self.name_or_number(&names, message);
        if shows_operation {
            write!(self, ", {}", names::GS_OPERATIONS[operation as usize]);
        }
        if operation != 0 || stream != 0 {
            write!(self, ", {stream}");
        }
        self.out.push(")");
        if has_stray_bits {
            write!(self, " :{imm:#x}");
        }
    }

    pub(super) fn export_target(&mut self) {
        let number = self.inst.imm;
        match names::EXPORT_TARGETS.iter().find(|(_, first, count)| (*first..first + count.max(&1)).contains(&number)) {
            Some((name, _, 0)) => self.out.push(name),
            Some((name, first, _)) => write!(self, "{name}{}", number - first),
            None => write!(self, "ill_{number}"),
        }
    }
}
