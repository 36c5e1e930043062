//! What follows the operands.

use super::{Part, Printer, SOURCE_MODIFIERS};
use crate::inst::DIMENSIONS;
use crate::{
    Encoding, Form, Generation, Inst, Modifier as M, Modifiers, Operand, Shuffle, Slot, Traits, Type, layout, names,
};

/// Whether it has the long layout though its modifiers do not call for that, so that a listing may have to say so.
pub(super) fn could_be_short(inst: &Inst, generation: Generation) -> bool {
    let only_long = const { Modifiers::of(&[M::NEG, M::ABS, M::OP_SEL, M::OMOD, M::HIGH]) };
    // clrxdisasm marks a clamped instruction that carries, though it need not.
    let clamps = inst.has(M::CLAMP) && inst.row.ty(Slot::Sdst) == Type::Void;
    // It also marks some that have lost their short form.
    let was_short = || match inst.row.name {
        "v_readlane_b32" | "v_writelane_b32" => generation >= Generation::Gcn1_5,
        name => name == "v_cvt_pkaccum_u8_f32",
    };
    // The short form would hold the constant with its sign changed.
    let would_fold = || inst.modified_constants().eq([0]) && inst.needs_only_first_sign();
    (inst.form == Form::Vop3 || inst.is_long() && was_short())
        && (!inst.modifiers.any(only_long) || would_fold())
        && !clamps
}

impl Printer<'_> {
    pub(super) fn modifiers(&mut self) {
        let inst = self.inst;
        match inst.form {
            _ if inst.is_long() => self.long_modifiers(),
            Form::Sdwa => self.sdwa(),
            Form::Dpp | Form::Dpp8 => self.dpp(),
            _ if inst.row.encoding == Encoding::Sopp && inst.row.ty(Slot::Src0) == Type::Void && inst.imm != 0 => {
                write!(self, " {:#x}", inst.imm);
            }
            _ => self.memory_modifiers(),
        }
        self.ignored_fields();
        let has_vector_lane =
            inst.form != Form::Vop3 && inst.row.ty(Slot::Src1) == Type::Uniform && inst[Slot::Src1].is_vector();
        if could_be_short(inst, self.target.generation) && !inst.outgrows_short_form(false) && !has_vector_lane {
            self.out.push(" vop3");
        }
    }

    #[inline(always)]
    fn flag(&mut self, modifier: M, name: &str) {
        if self.inst.has(modifier) {
            self.out.push(" ");
            self.out.push(name);
        }
    }

    /// What comes before a modifier's value.
    #[inline(always)]
    fn key(&mut self, name: &str) {
        self.out.push(" ");
        self.out.push(name);
        self.out.push(":");
    }

    fn list(&mut self, name: &str, values: impl IntoIterator<Item = u8>) {
        self.key(name);
        for (index, value) in values.into_iter().enumerate() {
            self.out.push(if index == 0 { "[" } else { "," });
            self.out.decimal(value);
        }
        self.out.push("]");
    }

    /// A bit for each of `indexes`, unless all are `usual`.
    #[inline(always)]
    fn bit_list(&mut self, name: &str, modifier: M, indexes: impl Iterator<Item = usize> + Clone, usual: Option<bool>) {
        let value = self.inst.modifiers.get(modifier);
        if value == 0 && usual == Some(false) {
            return;
        }
        let bits = indexes.map(|index| value >> index & 1 != 0);
        if bits.clone().any(|bit| Some(bit) != usual) {
            self.list(name, bits.map(u8::from));
        }
    }

    fn scale_and_clamp(&mut self) {
        self.flag(M::OMOD, names::OUTPUT_SCALES[self.inst.modifiers.get(M::OMOD) as usize]);
        self.flag(M::CLAMP, "clamp");
    }

    fn long_modifiers(&mut self) {
        let (inst, sources) = (self.inst, 0..self.inst.row.sources());
        self.flag(M::HIGH, "high");
        if inst.row.encoding == Encoding::Vop3p {
            self.bit_list("op_sel", M::OP_SEL, sources.clone(), Some(false));
            // The mixed instructions' default differs between assemblers, and the bit of a missing third source is set by
            // default but cleared by a list of two.
            let third = inst.modifiers.bit(M::OP_SEL_HI, 2);
            let odd_third = self.style.lossless && third != (inst.modifiers.get(M::OP_SEL_HI) & 3 == 3);
            let usual = (!inst.row.is(Traits::MIXED) && !odd_third).then_some(true);
            self.bit_list("op_sel_hi", M::OP_SEL_HI, if odd_third && third { 0..3 } else { sources.clone() }, usual);
            self.bit_list("neg_lo", M::NEG, sources.clone(), Some(false));
            self.bit_list("neg_hi", M::NEG_HI, sources, Some(false));
        } else {
            // clrxasm wants four entries in any interpolation.
            let sources = if self.style.lossless && inst.row.interpolates() { 0..3 } else { sources };
            self.bit_list("op_sel", M::OP_SEL, sources.chain([3]), Some(false));
        }
        self.scale_and_clamp();
    }

    fn sdwa(&mut self) {
        self.scale_and_clamp();
        let (inst, start, generation) = (self.inst, self.out.len(), self.target.generation);
        let mut choice = |name, modifier, slot, names: &[&str], usual| {
            let value = inst.modifiers.get(modifier);
            if value != usual && (slot == Slot::Dst || inst.row.ty(slot) != Type::Void) {
                self.key(name);
                self.out.push(names[value as usize]);
            }
        };
        let is_bare = inst.row.sources() == 0 && generation < Generation::Gcn1_4;
        choice("dst_sel", M::DST_SEL, Slot::Dst, &names::SELECTS, if is_bare { 0 } else { names::DWORD });
        choice("dst_unused", M::DST_UNUSED, Slot::Dst, &names::UNUSED_BITS, 0);
        choice("src0_sel", M::SRC0_SEL, Slot::Src0, &names::SELECTS, names::DWORD);
        choice("src1_sel", M::SRC1_SEL, Slot::Src1, &names::SELECTS, names::DWORD);
        if self.out.len() == start && !inst.has(M::SEXT) {
            self.out.push(" sdwa");
        }
    }

    fn dpp(&mut self) {
        let (inst, generation) = (self.inst, self.target.generation);
        let control = inst.modifiers.get(M::SHUFFLE);
        let fixed = names::fixed_shuffles(generation).iter().find(|it| it.1 == control);
        let by_amount = names::ROW_SHUFFLES.iter().find(|it| it.1 == control & !15);
        match (inst.shuffle(generation), fixed, by_amount) {
            (Some(Shuffle::Dpp8(lanes)), ..) => self.list("dpp8", lanes),
            (Some(Shuffle::QuadPerm(lanes)), ..) => self.list("quad_perm", lanes),
            (_, Some((name, _)), _) => write!(self, " {name}"),
            (Some(_), _, Some((name, ..))) => self.number(name, control as i32 & 15, -1),
            _ => write!(self, " dppctrl:{control:#x}"),
        }
        if inst.form == Form::Dpp {
            self.flag(M::BOUND_CTRL, "bound_ctrl");
            self.number("bank_mask", inst.modifiers.get(M::BANK_MASK) as i32, -1);
            self.number("row_mask", inst.modifiers.get(M::ROW_MASK) as i32, -1);
        }
        self.flag(M::FI, "fi");
    }

    fn memory_modifiers(&mut self) {
        let (inst, generation) = (self.inst, self.target.generation);
        let encoding = inst.row.encoding;
        let flags = names::flags(encoding);
        // A buffer's offset stands after the two flags that describe its address.
        let (before, after) = flags.split_at(if matches!(encoding, Encoding::Mubuf | Encoding::Mtbuf) { 2 } else { 0 });
        self.flags(before);
        match encoding {
            Encoding::Ds if inst.row.is(Traits::TWO_OFFSETS) => {
                self.offset("offset0", Some(0));
                self.offset("offset1", Some(1));
            }
            Encoding::Ds | Encoding::Mubuf | Encoding::Mtbuf => self.offset("offset", None),
            Encoding::Flat | Encoding::Scratch | Encoding::Global => self.offset("inst_offset", None),
            Encoding::Mimg => {
                self.number("dmask", inst.modifiers.get(M::DMASK) as i32, 1);
                if generation >= Generation::Gcn1_5 {
                    write!(self, " dim:{}", DIMENSIONS[inst.modifiers.get(M::DIM) as usize].0);
                }
            }
            _ => {}
        }
        self.flags(after);
        match encoding {
            Encoding::Mtbuf => self.format(),
            Encoding::Smem if !inst[Slot::OFFSET].is_none() && (inst.has(M::IMM) || inst.imm != 0) => {
                self.out.push(" offset:");
                self.scalar_offset();
            }
            _ => {}
        }
    }

    fn flags(&mut self, flags: &[names::Flag]) {
        if self.inst.modifiers == Modifiers::default() {
            return;
        }
        for (name, modifier, first, last) in flags {
            if (*first..=*last).contains(&self.target.generation) {
                self.flag(*modifier, name);
            }
        }
    }

    #[inline(always)]
    fn number(&mut self, name: &str, value: i32, usual: i32) {
        if value != usual {
            self.key(name);
            self.out.decimal(value);
        }
    }

    /// The offset, or one byte of it, unless that is zero.
    fn offset(&mut self, name: &'static str, byte: Option<u32>) {
        let value = byte.map_or(self.inst.imm, |byte| self.inst.imm >> (8 * byte) & 0xff);
        self.marked(Part::Offset(name, byte), |this| this.number(name, value, 0));
    }

    fn format(&mut self) {
        let format = self.inst.modifiers.get(M::FORMAT) as usize;
        let (data, number) = (names::DATA_FORMATS[format % 16], names::NUMBER_FORMATS[format / 16]);
        match (format % 16, format / 16) {
            _ if self.target.generation >= Generation::Gcn1_5 => self.number("format", format as i32, 0),
            (1, 0) => {}
            (1, _) => write!(self, " format:[{number}]"),
            (_, 0) => write!(self, " format:[{data}]"),
            _ => write!(self, " format:[{data},{number}]"),
        }
    }

    /// Shows the fields of operands that the instruction lacks, where they are not zero.
    fn ignored_fields(&mut self) {
        let inst = self.inst;
        let fields = if inst.ignored == [0; 6] { &[] } else { layout::field_names(inst, self.target.generation) };
        for (slot, name) in fields {
            let value = inst.ignored[*slot as usize];
            if value != 0 && (inst.row.ty(*slot) == Type::Void || inst.row.encoding == Encoding::Exp) {
                write!(self, " {name}={value:#x}");
            }
        }
        // Where CLRX could not read the text, this field would be taken for `exec`.
        if inst.row.compares_to_exec_alone() && inst.is_long() && inst.ignored[Slot::Dst as usize] == 0 {
            let has_one_class = self.style.lossless && inst.row.has_padded_source(Slot::Src1);
            if has_one_class || inst.operands.contains(&Operand::Literal) || inst.modified_constants().count() > 0 {
                self.out.push(" dst=0x0");
            }
        }
        if inst.modifiers.any(SOURCE_MODIFIERS) {
            for index in inst.row.sources()..3 {
                for (modifier, name) in [(M::SEXT, "sext"), (M::ABS, "abs"), (M::NEG, "neg")] {
                    if inst.modifiers.bit(modifier, index) {
                        write!(self, " {name}{index}");
                    }
                }
            }
        }
    }
}
