//! Where each part of an instruction lies in its first 64 bits. The encoder and the decoder both follow this one account.
//!
//! Modifiers come before operands in each layout, because they decide how wide the operands are.

use crate::Generation::{self, *};
use crate::{Encoding, Form, Inst, Modifier as M, Row, Slot, Traits, Type, sreg};

/// How a field names an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Field {
    /// Eight bits: a vector register.
    Vector,
    /// A source number of so many bits, of which 255 announces a literal.
    Source(u32),
    /// A source number of so many bits, with no literal.
    Inline(u32),
    /// A scalar register's number, divided by this alignment.
    Aligned(u32),
    /// Seven bits: a scalar register, or this number for none.
    Optional(u8),
}

impl Field {
    #[inline]
    pub(crate) const fn bits(self) -> u32 {
        match self {
            Self::Vector => 8,
            Self::Source(bits) | Self::Inline(bits) => bits,
            Self::Aligned(alignment) => 7 - alignment.ilog2(),
            Self::Optional(_) => 7,
        }
    }
}

const SCALAR: Field = Field::Aligned(1);

/// Moves the parts of an instruction into bits, or out of them.
pub(crate) trait Codec {
    /// The instruction, as far as it is known.
    fn inst(&self) -> &Inst;
    fn operand(&mut self, slot: Slot, at: u32, field: Field);
    /// `count` bits of a modifier, from its bit `from`.
    fn part(&mut self, modifier: M, from: u32, count: u32, at: u32);
    fn imm(&mut self, at: u32, bits: u32, signed: bool);
    /// A bit that the operands imply, as `implied`. Returns the bit.
    fn switch(&mut self, at: u32, implied: bool) -> bool;
    /// Bits that hold `value` in every instruction.
    fn constant(&mut self, at: u32, value: u32);
    /// A lane mask that has no field, and is `vcc`.
    fn vcc(&mut self, slot: Slot);

    #[inline(always)]
    fn modifier(&mut self, modifier: M, at: u32) {
        self.part(modifier, 0, modifier.bits.into(), at);
    }

    /// A bit for each of the first two sources, `stride` bits apart.
    #[inline(always)]
    fn pair(&mut self, modifier: M, at: u32, stride: u32) {
        self.part(modifier, 0, 1, at);
        self.part(modifier, 1, 1, at + stride);
    }
}

/// The bits by which an encoding is known, and where its opcode lies.
#[derive(Clone, Copy)]
pub(crate) struct Header {
    pub(crate) prefix: u32,
    pub(crate) prefix_bits: u32,
    pub(crate) opcode_at: u32,
    pub(crate) opcode_bits: u32,
    pub(crate) words: usize,
}

/// Where GCN 1.5 keeps one more bit of the opcode, above those of the [`Header`].
#[inline]
pub(crate) fn opcode_top(encoding: Encoding, generation: Generation) -> Option<u32> {
    match encoding {
        _ if generation < Gcn1_5 => None,
        Encoding::Mubuf => Some(25),
        Encoding::Mtbuf => Some(53),
        Encoding::Mimg => Some(0),
        _ => None,
    }
}

/// In GCN 1.4 the packed instructions are these VOP3 opcodes and up.
pub(crate) const VOP3P_BASE: u16 = 0x380;

#[inline]
pub(crate) fn header(encoding: Encoding, generation: Generation) -> Header {
    static HEADERS: [[Header; Encoding::ALL.len()]; Generation::ALL.len()] = {
        let mut table = [[describe(Encoding::Sop2, Gcn1_0); Encoding::ALL.len()]; Generation::ALL.len()];
        let mut index = 0;
        while index < Generation::ALL.len() * Encoding::ALL.len() {
            let (generation, encoding) = (index / Encoding::ALL.len(), index % Encoding::ALL.len());
            table[generation][encoding] = describe(Encoding::ALL[encoding], Generation::ALL[generation]);
            index += 1;
        }
        table
    };
    HEADERS[generation as usize][encoding as usize]
}

const fn describe(encoding: Encoding, generation: Generation) -> Header {
    let (old, middle) = (matches!(generation, Gcn1_0 | Gcn1_1), generation.is_gfx8_or_9());
    let (prefix, prefix_bits, opcode_at, opcode_bits, words) = match encoding {
        Encoding::Sop2 => (0x8000_0000, 2, 23, 7, 1),
        Encoding::Sopk => (0xb000_0000, 4, 23, 5, 1),
        Encoding::Sop1 => (0xbe80_0000, 9, 8, 8, 1),
        Encoding::Sopc => (0xbf00_0000, 9, 16, 7, 1),
        Encoding::Sopp => (0xbf80_0000, 9, 16, 7, 1),
        Encoding::Smem if old => (0xc000_0000, 5, 22, 5, 1),
        Encoding::Smem => (if middle { 0xc000_0000 } else { 0xf400_0000 }, 6, 18, 8, 2),
        Encoding::Vop2 => (0, 1, 25, 6, 1),
        Encoding::Vop1 => (0x7e00_0000, 7, 9, 8, 1),
        Encoding::Vopc => (0x7c00_0000, 7, 17, 8, 1),
        Encoding::Vop3 if old => (0xd000_0000, 6, 17, 9, 2),
        Encoding::Vop3 => (if middle { 0xd000_0000 } else { 0xd400_0000 }, 6, 16, 10, 2),
        Encoding::Vop3p if middle => (0xd000_0000 | (VOP3P_BASE as u32) << 16, 9, 16, 7, 2),
        Encoding::Vop3p => (0xcc00_0000, 8, 16, 7, 2),
        Encoding::Vintrp => (if middle { 0xd400_0000 } else { 0xc800_0000 }, 6, 16, 2, 1),
        Encoding::Ds => (0xd800_0000, 6, if middle { 17 } else { 18 }, 8, 2),
        Encoding::Mubuf => (0xe000_0000, 6, 18, 7, 2),
        Encoding::Mtbuf if middle => (0xe800_0000, 6, 15, 4, 2),
        Encoding::Mtbuf => (0xe800_0000, 6, 16, 3, 2),
        Encoding::Mimg => (0xf000_0000, 6, 18, 7, 2),
        Encoding::Exp => (if middle { 0xc400_0000 } else { 0xf800_0000 }, 6, 0, 0, 2),
        Encoding::Flat => (0xdc00_0000, 6, 18, 7, 2),
        Encoding::Scratch => (0xdc00_4000, 6, 18, 7, 2),
        Encoding::Global => (0xdc00_8000, 6, 18, 7, 2),
    };
    Header { prefix, prefix_bits, opcode_at, opcode_bits, words }
}

/// The VOP3 opcode of a short encoding's opcode zero.
#[inline]
pub(crate) fn vop3_base(encoding: Encoding, generation: Generation) -> u16 {
    match (encoding, generation.is_gfx8_or_9()) {
        (Encoding::Vop2, _) => 0x100,
        (Encoding::Vop1, true) => 0x140,
        (Encoding::Vop1, false) => 0x180,
        (Encoding::Vintrp, true) => 0x270,
        (Encoding::Vintrp, false) => 0x200,
        _ => 0,
    }
}

/// The first-source numbers that announce a second word.
pub(crate) const SDWA: u32 = 0xf9;
pub(crate) const DPP: u32 = 0xfa;
pub(crate) const DPP8: u32 = 0xe9;
pub(crate) const DPP8_FI: u32 = 0xea;

/// The width of a memory instruction's constant offset, and whether it is signed.
#[inline]
pub(crate) fn offset_bits(encoding: Encoding, generation: Generation) -> (u32, bool) {
    match encoding {
        Encoding::Smem if generation < Gcn1_2 => (8, false),
        Encoding::Smem if generation == Gcn1_2 => (20, false),
        Encoding::Smem => (21, true),
        Encoding::Ds => (16, false),
        Encoding::Flat if generation >= Gcn1_5 => (11, false),
        Encoding::Scratch | Encoding::Global => (if generation >= Gcn1_5 { 12 } else { 13 }, true),
        _ => (12, false),
    }
}

/// The slot of a SOPK instruction's register field.
fn sopk_register(row: &Row) -> Slot {
    if row.ty(Slot::Src0).width(1) > 0 && !row.is(Traits::LITERAL_0) { Slot::Src0 } else { Slot::Dst }
}

/// Visits every field but the header.
#[inline(always)]
pub(crate) fn fields(codec: &mut impl Codec, generation: Generation) {
    let row = codec.inst().row;
    match row.encoding {
        Encoding::Sop2 | Encoding::Sop1 | Encoding::Sopc => scalar(codec, row),
        Encoding::Sopk | Encoding::Sopp => {
            codec.imm(0, 16, row.types.contains(&Type::Label));
            if row.encoding == Encoding::Sopk {
                codec.operand(sopk_register(row), 16, SCALAR);
            }
        }
        Encoding::Smem if generation < Gcn1_2 => smrd(codec, generation),
        Encoding::Smem => smem(codec, row, generation),
        _ if codec.inst().is_long() => long_vector(codec, row, generation),
        Encoding::Vintrp => {
            codec.modifier(M::ATTRIBUTE, 8);
            codec.operand(Slot::Dst, 18, Field::Vector);
            if row.ty(Slot::Src1) == Type::Parameter {
                codec.imm(0, 8, false)
            } else {
                codec.operand(Slot::Src1, 0, Field::Vector)
            }
        }
        Encoding::Vop2 | Encoding::Vop1 | Encoding::Vopc | Encoding::Vop3 | Encoding::Vop3p => {
            short_vector(codec, row, generation)
        }
        Encoding::Ds => data_share(codec, generation),
        Encoding::Mubuf | Encoding::Mtbuf => buffer(codec, row, generation),
        Encoding::Mimg => image(codec, generation),
        Encoding::Exp => export(codec),
        Encoding::Flat | Encoding::Scratch | Encoding::Global => flat(codec, row, generation),
    }
}

#[inline(always)]
fn scalar(codec: &mut impl Codec, row: &Row) {
    codec.operand(Slot::Src0, 0, Field::Source(8));
    if row.ty(Slot::Src1) == Type::Imm {
        codec.imm(8, 8, false);
    } else if row.encoding != Encoding::Sop1 {
        codec.operand(Slot::Src1, 8, Field::Source(8));
    }
    if row.encoding != Encoding::Sopc {
        codec.operand(Slot::Dst, 16, SCALAR);
    }
}

#[inline(always)]
fn smrd(codec: &mut impl Codec, generation: Generation) {
    codec.modifier(M::IMM, 8);
    codec.operand(Slot::Dst, 15, SCALAR);
    codec.operand(Slot::BASE, 9, Field::Aligned(2));
    if codec.inst().has(M::IMM) {
        codec.imm(0, 8, false);
    } else {
        codec.operand(Slot::OFFSET, 0, if generation == Gcn1_1 { Field::Source(8) } else { Field::Inline(8) });
    }
}

#[inline(always)]
fn smem(codec: &mut impl Codec, row: &Row, generation: Generation) {
    let (bits, signed) = offset_bits(Encoding::Smem, generation);
    codec.modifier(M::GLC, 16);
    if generation >= Gcn1_4 {
        codec.modifier(M::NV, 15);
        codec.modifier(if generation >= Gcn1_5 { M::DLC } else { M::SOE }, 14);
    }
    if generation >= Gcn1_5 {
        codec.imm(32, bits, signed);
        codec.operand(
            Slot::OFFSET,
            57,
            if row.ty(Slot::OFFSET) == Type::Void { SCALAR } else { Field::Optional(sreg::NULL) },
        );
    } else {
        codec.modifier(M::IMM, 17);
        if codec.inst().has(M::IMM) {
            codec.imm(32, bits, signed);
        }
        if codec.inst().has(M::SOE) {
            codec.operand(Slot::OFFSET, 57, SCALAR);
        } else if !codec.inst().has(M::IMM) {
            codec.operand(Slot::OFFSET, 32, Field::Inline(8));
        }
    }
    codec.operand(Slot::BASE, 0, Field::Aligned(2));
    if row.ty(Slot::DATA) == Type::Probe {
        codec.modifier(M::PROBE, 6)
    } else {
        codec.operand(codec.inst().data_slot(), 6, SCALAR)
    }
}

/// The eight bits that name a vector instruction's result.
#[inline]
fn result_field(row: &Row) -> Field {
    if matches!(row.ty(Slot::Dst), Type::Mask | Type::Uniform) { Field::Inline(8) } else { Field::Vector }
}

#[inline(always)]
fn short_vector(codec: &mut impl Codec, row: &Row, generation: Generation) {
    let form = codec.inst().form;
    let mut second = if row.ty(Slot::Src1) == Type::Uniform { Field::Source(8) } else { Field::Vector };
    let mut names_mask = false;
    match form {
        Form::Sdwa => {
            sdwa_modifiers(codec, row, generation);
            let mut source = |at, slot: Slot| {
                // CLRX marks the missing source of `v_nop` as scalar.
                let scalar = !codec.inst()[slot].is_vector() && (slot == Slot::Src0 || !codec.inst()[slot].is_none());
                if generation >= Gcn1_4 && codec.switch(at, scalar) { Field::Inline(8) } else { Field::Vector }
            };
            let first = source(55, Slot::Src0);
            second = source(63, Slot::Src1);
            codec.operand(Slot::Src0, 32, first);
            if row.encoding == Encoding::Vopc && generation >= Gcn1_4 {
                let dst = codec.inst()[Slot::Dst];
                names_mask = codec.switch(47, !dst.is_none() && dst.code() != sreg::VCC.into());
            }
        }
        Form::Dpp | Form::Dpp8 => dpp(codec, generation),
        _ => codec.operand(Slot::Src0, 0, Field::Source(9)),
    }
    if row.encoding != Encoding::Vop1 {
        codec.operand(if row.is(Traits::LITERAL_1) { Slot::Src2 } else { Slot::Src1 }, 9, second);
    }
    match row.encoding {
        Encoding::Vopc if names_mask => codec.operand(Slot::Dst, 40, SCALAR),
        Encoding::Vopc => codec.vcc(Slot::Dst),
        _ => codec.operand(Slot::Dst, 17, result_field(row)),
    }
    codec.vcc(Slot::Sdst);
    codec.vcc(Slot::Src2);
}

#[inline(always)]
fn sdwa_modifiers(codec: &mut impl Codec, row: &Row, generation: Generation) {
    codec.constant(0, SDWA);
    if row.encoding != Encoding::Vopc || generation < Gcn1_4 {
        codec.modifier(M::DST_SEL, 40);
        codec.modifier(M::DST_UNUSED, 43);
        codec.modifier(M::CLAMP, 45);
        if generation >= Gcn1_4 {
            codec.modifier(M::OMOD, 46);
        }
    }
    codec.modifier(M::SRC0_SEL, 48);
    codec.modifier(M::SRC1_SEL, 56);
    codec.pair(M::SEXT, 51, 8);
    codec.pair(M::NEG, 52, 8);
    codec.pair(M::ABS, 53, 8);
}

#[inline(always)]
fn dpp(codec: &mut impl Codec, generation: Generation) {
    codec.operand(Slot::Src0, 32, Field::Vector);
    if codec.inst().form == Form::Dpp8 {
        // The two announcing numbers differ in their low bits, and bit 1 is set for `fi`.
        codec.modifier(M::FI, 1);
        codec.constant(0, if codec.inst().has(M::FI) { DPP8_FI } else { DPP8 });
        return codec.modifier(M::SHUFFLE, 40);
    }
    codec.constant(0, DPP);
    codec.part(M::SHUFFLE, 0, 9, 40);
    if generation >= Gcn1_5 {
        codec.modifier(M::FI, 50);
    }
    codec.modifier(M::BOUND_CTRL, 51);
    codec.pair(M::NEG, 52, 2);
    codec.pair(M::ABS, 53, 2);
    codec.modifier(M::BANK_MASK, 56);
    codec.modifier(M::ROW_MASK, 60);
}

#[inline(always)]
fn long_vector(codec: &mut impl Codec, row: &Row, generation: Generation) {
    let carries = row.ty(Slot::Sdst) == Type::Mask;
    codec.modifier(M::NEG, 61);
    if generation >= Gcn1_2 {
        codec.modifier(M::CLAMP, 15);
    } else if !carries {
        codec.modifier(M::CLAMP, 11);
    }
    if row.encoding == Encoding::Vop3p {
        codec.modifier(M::NEG_HI, 8);
        codec.part(M::OP_SEL, 0, 3, 11);
        codec.part(M::OP_SEL_HI, 0, 2, 59);
        codec.part(M::OP_SEL_HI, 2, 1, 14);
    } else if carries {
        codec.modifier(M::OMOD, 59);
        codec.operand(Slot::Sdst, 8, SCALAR);
    } else {
        codec.modifier(M::OMOD, 59);
        codec.modifier(M::ABS, 8);
        if generation >= Gcn1_4 {
            codec.modifier(M::OP_SEL, 11);
        }
    }
    let source = if generation >= Gcn1_5 { Field::Source(9) } else { Field::Inline(9) };
    codec.operand(Slot::Dst, 0, result_field(row));
    if row.interpolates() {
        codec.part(M::ATTRIBUTE, 2, 6, 32);
        codec.part(M::ATTRIBUTE, 0, 2, 38);
        codec.modifier(M::HIGH, 40);
    } else {
        codec.operand(Slot::Src0, 32, source);
    }
    if row.ty(Slot::Src1) == Type::Parameter {
        codec.imm(41, 9, false)
    } else {
        codec.operand(Slot::Src1, 41, source)
    }
    codec.operand(Slot::Src2, 50, source);
}

#[inline(always)]
fn data_share(codec: &mut impl Codec, generation: Generation) {
    codec.imm(0, 16, false);
    codec.modifier(M::GDS, if generation.is_gfx8_or_9() { 16 } else { 17 });
    codec.operand(Slot::ADDRESS, 32, Field::Vector);
    codec.operand(Slot::DATA, 40, Field::Vector);
    codec.operand(Slot::DATA1, 48, Field::Vector);
    codec.operand(Slot::Dst, 56, Field::Vector);
}

#[inline(always)]
fn buffer(codec: &mut impl Codec, row: &Row, generation: Generation) {
    let typed = row.encoding == Encoding::Mtbuf;
    codec.imm(0, 12, false);
    codec.modifier(M::OFFEN, 12);
    codec.modifier(M::IDXEN, 13);
    codec.modifier(M::GLC, 14);
    if !generation.is_gfx8_or_9() {
        codec.modifier(if generation < Gcn1_2 { M::ADDR64 } else { M::DLC }, 15);
    }
    if typed {
        codec.modifier(M::FORMAT, 19)
    } else {
        codec.modifier(M::LDS, 16)
    }
    codec.modifier(M::SLC, if generation.is_gfx8_or_9() && !typed { 17 } else { 54 });
    codec.modifier(M::TFE, 55);
    descriptor_access(codec);
    codec.operand(Slot::OFFSET, 56, Field::Inline(8));
}

/// The operands that buffer and image instructions share.
#[inline(always)]
fn descriptor_access(codec: &mut impl Codec) {
    codec.operand(Slot::ADDRESS, 32, Field::Vector);
    codec.operand(codec.inst().data_slot(), 40, Field::Vector);
    codec.operand(Slot::BASE, 48, Field::Aligned(4));
}

#[inline(always)]
fn image(codec: &mut impl Codec, generation: Generation) {
    if generation >= Gcn1_5 {
        codec.modifier(M::DIM, 3);
        codec.modifier(M::DLC, 7);
        codec.modifier(M::A16, 62);
    }
    codec.modifier(M::DMASK, 8);
    codec.modifier(M::UNORM, 12);
    codec.modifier(M::GLC, 13);
    codec.modifier(M::DA, 14);
    codec.modifier(if generation.is_gfx9() { M::A16 } else { M::R128 }, 15);
    codec.modifier(M::TFE, 16);
    codec.modifier(M::LWE, 17);
    codec.modifier(M::SLC, 25);
    if generation >= Gcn1_2 {
        codec.modifier(M::D16, 63);
    }
    descriptor_access(codec);
    codec.operand(Slot::SAMPLER, 53, Field::Aligned(4));
}

#[inline(always)]
fn export(codec: &mut impl Codec) {
    codec.modifier(M::ENABLE, 0);
    codec.imm(4, 6, false);
    codec.modifier(M::COMPR, 10);
    codec.modifier(M::DONE, 11);
    codec.modifier(M::VM, 12);
    let packed = codec.inst().has(M::COMPR);
    for (index, slot) in (0..).zip(Slot::SOURCES) {
        if !packed {
            codec.operand(slot, 32 + 8 * index, Field::Vector);
        } else if codec.inst().modifiers.bit(M::ENABLE, index as usize) {
            codec.operand(slot, 32 + 8 * (index / 2), Field::Vector);
        }
    }
}

#[inline(always)]
fn flat(codec: &mut impl Codec, row: &Row, generation: Generation) {
    codec.modifier(M::GLC, 16);
    codec.modifier(M::SLC, 17);
    codec.modifier(if generation >= Gcn1_4 { M::NV } else { M::TFE }, 55);
    if generation >= Gcn1_4 {
        let (bits, signed) = offset_bits(row.encoding, generation);
        codec.imm(0, bits, signed);
        codec.modifier(M::LDS, 13);
    }
    if generation >= Gcn1_5 {
        codec.modifier(M::DLC, 12);
        codec.operand(Slot::BASE, 48, Field::Optional(sreg::NULL));
    } else if row.encoding != Encoding::Flat {
        codec.operand(Slot::BASE, 48, Field::Optional(0x7f));
    }
    codec.operand(Slot::ADDRESS, 32, Field::Vector);
    codec.operand(Slot::DATA, 40, Field::Vector);
    codec.operand(Slot::Dst, 56, Field::Vector);
}

/// What listings call the fields of operands that an instruction lacks, in the order in which they are shown.
pub(crate) fn field_names(inst: &Inst, generation: Generation) -> &'static [(Slot, &'static str)] {
    use Slot::*;
    match inst.row.encoding {
        _ if inst.is_long() => &[(Dst, "dst"), (Src0, "src0"), (Src1, "vsrc1"), (Src2, "vsrc2")],
        Encoding::Sop1 => &[(Src0, "ssrc"), (Dst, "sdst")],
        Encoding::Sop2 | Encoding::Sopk => &[(Dst, "sdst")],
        Encoding::Smem if generation < Gcn1_2 => &[(Dst, "sdst"), (Src2, "sbase"), (Src3, "offset")],
        Encoding::Smem => &[(Dst, "sdata"), (Src2, "sbase"), (Src3, "offset")],
        Encoding::Vop1 => &[(Dst, "vdst"), (Src0, "src0")],
        Encoding::Ds => &[(Src0, "vaddr"), (Src1, "vdata0"), (Src2, "vdata1"), (Dst, "vdst")],
        Encoding::Mubuf => &[(Src0, "vaddr"), (Dst, "vdata"), (Src2, "srsrc"), (Src3, "soffset")],
        Encoding::Mimg => &[(Src3, "ssamp")],
        Encoding::Exp => &[(Src0, "vsrc0"), (Src1, "vsrc1"), (Src2, "vsrc2"), (Src3, "vsrc3")],
        Encoding::Flat | Encoding::Scratch | Encoding::Global => &[(Src1, "vdata"), (Dst, "vdst")],
        _ => &[],
    }
}
