//! One instruction with its operands, apart from how it is written or encoded.

use std::ops::{Index, IndexMut};

use crate::{Encoding, Generation, Modifier, Modifiers, Operand, Row, Shuffle, Target, Traits, Type, sreg};

/// The place of an operand. The first two are written and the others are read.
///
/// | Encoding | `Dst` | `Sdst` | `Src0` | `Src1` | `Src2` | `Src3` |
/// | --- | --- | --- | --- | --- | --- | --- |
/// | scalar ALU | result | | first source | second | | |
/// | vector ALU | result, or a comparison's mask | carry out | first source | second | third, or carry in | |
/// | scalar memory | loaded | | | stored | base | offset |
/// | data share | loaded | | address | data | second data | |
/// | buffer | loaded | | address | stored | descriptor | offset |
/// | image | loaded | | address | stored | descriptor | sampler |
/// | flat, scratch, global | loaded | | address | stored | scalar address | |
/// | export | | | x | y | z | w |
///
/// Operands that the short encodings imply, such as `vcc`, are filled in. Those that modifiers turn off, such as the
/// result of an atomic operation without `glc`, are [`Operand::None`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Slot {
    Dst,
    Sdst,
    Src0,
    Src1,
    Src2,
    Src3,
}

#[allow(missing_docs, reason = "the table above says it")]
impl Slot {
    pub const ALL: [Self; 6] = [Self::Dst, Self::Sdst, Self::Src0, Self::Src1, Self::Src2, Self::Src3];
    pub const SOURCES: [Self; 4] = [Self::Src0, Self::Src1, Self::Src2, Self::Src3];
    pub const ADDRESS: Self = Self::Src0;
    pub const DATA: Self = Self::Src1;
    pub const DATA1: Self = Self::Src2;
    pub const BASE: Self = Self::Src2;
    pub const OFFSET: Self = Self::Src3;
    pub const SAMPLER: Self = Self::Src3;
}

/// Which of an instruction's layouts is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// That of its row's [`Encoding`].
    Plain,
    /// The long form of a VOP1, VOP2, VOPC or VINTRP instruction.
    Vop3,
    /// With a word that selects bytes or halves: see [`Sdwa`](crate::Sdwa).
    Sdwa,
    /// With a word that moves data between lanes: see [`Inst::shuffle`].
    Dpp,
    /// With a word that permutes each eight lanes.
    Dpp8,
    /// An image instruction whose address registers need not be adjacent: see [`Inst::addresses`].
    Scattered,
}

/// An instruction. Index it by [`Slot`] for its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    /// What it does.
    pub row: &'static Row,
    /// How it is laid out.
    pub form: Form,
    /// By [`Slot`].
    pub operands: [Operand; 6],
    /// The value of each [`Operand::Literal`].
    pub literal: u32,
    /// The operand of an immediate [`Type`], a memory instruction's offset, or an export's target.
    ///
    /// Branch distances and signed offsets are sign-extended; the 16 bits of other scalar constants are not. Two offsets
    /// are `offset0 | offset1 << 8`.
    pub imm: i32,
    /// Flags and small numbers.
    pub modifiers: Modifiers,
    /// In [`Form::Scattered`], the address registers after the first.
    pub addresses: [u8; 12],
    /// By [`Slot`], what the field of an operand that is [`Operand::None`] holds. The hardware ignores it.
    pub(crate) ignored: [u16; 6],
}

impl Index<Slot> for Inst {
    type Output = Operand;

    #[inline]
    fn index(&self, slot: Slot) -> &Operand {
        &self.operands[slot as usize]
    }
}

impl IndexMut<Slot> for Inst {
    #[inline]
    fn index_mut(&mut self, slot: Slot) -> &mut Operand {
        &mut self.operands[slot as usize]
    }
}

/// The most operations of each kind that `s_waitcnt` leaves outstanding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counters {
    /// Vector memory.
    pub vm: u8,
    /// Exports.
    pub exp: u8,
    /// Data share, scalar memory and messages.
    pub lgkm: u8,
}

impl Counters {
    /// The largest values, which wait for nothing.
    pub fn max(generation: Generation) -> Self {
        let limit = |since| if generation >= since { 63 } else { 15 };
        Self { vm: limit(Generation::Gcn1_4), exp: 7, lgkm: limit(Generation::Gcn1_5) }
    }

    /// Unpacks the operand of `s_waitcnt`.
    pub fn from_imm(imm: i32, generation: Generation) -> Self {
        let max = Self::max(generation);
        let vm = (imm & 15 | imm >> 10 & 0x30) as u8;
        Self { vm: vm & max.vm, exp: (imm >> 4) as u8 & max.exp, lgkm: (imm >> 8) as u8 & max.lgkm }
    }

    pub(crate) fn to_imm(self) -> i32 {
        let [vm, exp, lgkm] = [self.vm, self.exp, self.lgkm].map(i32::from);
        vm & 15 | (vm & 0x30) << 10 | exp << 4 | lgkm << 8
    }
}

/// For each value of `dim`: its name, and how many coordinates and derivatives an address has.
pub(crate) const DIMENSIONS: [(&str, u8, u8); 8] = [
    ("1d", 1, 2),
    ("2d", 2, 4),
    ("3d", 3, 6),
    ("cube", 3, 4),
    ("1d_array", 2, 2),
    ("2d_array", 3, 4),
    ("2d_msaa", 3, 4),
    ("2d_msaa_array", 4, 4),
];

impl Inst {
    /// With no operands and no modifiers.
    #[inline]
    pub fn new(row: &'static Row) -> Self {
        let (operands, modifiers, addresses, ignored) = Default::default();
        Self { row, form: Form::Plain, operands, literal: 0, imm: 0, modifiers, addresses, ignored }
    }

    /// Whether the modifier is other than zero.
    #[inline]
    pub const fn has(&self, modifier: Modifier) -> bool {
        self.modifiers.has(modifier)
    }

    /// The bits of the constant in `slot`, if it holds one.
    pub fn constant(&self, slot: Slot) -> Option<u64> {
        self[slot].constant(self.row.ty(slot), self.literal)
    }

    /// Where a branch goes, in bytes from its own start.
    #[inline]
    pub fn branch_distance(&self) -> Option<i32> {
        let is_branch =
            matches!(self.row.encoding, Encoding::Sopp | Encoding::Sopk) && self.row.types.contains(&Type::Label);
        is_branch.then(|| 4 + 4 * self.imm)
    }

    /// Whether the instruction after this one may run next.
    pub fn falls_through(&self) -> bool {
        let name = self.row.name;
        !(name.starts_with("s_endpgm")
            || name.starts_with("s_rfe")
            || matches!(name, "s_branch" | "s_setpc_b64" | "s_code_end"))
    }

    /// The constant part of a memory instruction's offset, in bytes.
    pub fn byte_offset(&self, generation: Generation) -> i64 {
        match self.row.encoding {
            Encoding::Smem if self[Slot::OFFSET] == Operand::Literal => 4 * i64::from(self.literal),
            Encoding::Smem if generation < Generation::Gcn1_2 => 4 * i64::from(self.imm),
            _ => self.imm.into(),
        }
    }

    /// How a DPP form moves data; `None` for other forms and for reserved values.
    pub fn shuffle(&self, generation: Generation) -> Option<Shuffle> {
        let control = self.modifiers.get(Modifier::SHUFFLE);
        let (amount, navi) = (control as u8 & 15, generation >= Generation::Gcn1_5);
        Some(match control {
            _ if self.form == Form::Dpp8 => Shuffle::Dpp8(std::array::from_fn(|i| (control >> (3 * i)) as u8 & 7)),
            _ if self.form != Form::Dpp => return None,
            0..=0xff => Shuffle::QuadPerm(std::array::from_fn(|i| (control >> (2 * i)) as u8 & 3)),
            0x101..=0x10f => Shuffle::RowShl(amount),
            0x111..=0x11f => Shuffle::RowShr(amount),
            0x121..=0x12f => Shuffle::RowRor(amount),
            0x130 if !navi => Shuffle::WaveShl,
            0x134 if !navi => Shuffle::WaveRol,
            0x138 if !navi => Shuffle::WaveShr,
            0x13c if !navi => Shuffle::WaveRor,
            0x140 => Shuffle::RowMirror,
            0x141 => Shuffle::RowHalfMirror,
            0x142 if !navi => Shuffle::RowBcast15,
            0x143 if !navi => Shuffle::RowBcast31,
            0x150..=0x15f if navi => Shuffle::RowShare(amount),
            0x160..=0x16f if navi => Shuffle::RowXmask(amount),
            _ => return None,
        })
    }

    /// How many registers `slot` takes, given the row and the modifiers; zero if it is not used.
    ///
    /// An image address may be longer: before GCN 1.5 only the descriptor tells.
    #[inline(always)]
    pub fn width(&self, slot: Slot, target: Target) -> u8 {
        let width = self.row.ty(slot).width(target.mask_width());
        let is_result = slot == Slot::Dst;
        if width == 0 || is_result && self.row.is(Traits::ATOMIC) && !self.has(Modifier::GLC) {
            return 0;
        }
        match (self.row.encoding, slot) {
            (Encoding::Mubuf | Encoding::Flat | Encoding::Scratch | Encoding::Global, Slot::Dst)
                if self.has(Modifier::LDS) =>
            {
                0
            }
            (Encoding::Mubuf | Encoding::Mtbuf | Encoding::Mimg, Slot::Dst | Slot::DATA) => {
                self.data_width(slot, target.generation)
            }
            (Encoding::Mubuf | Encoding::Mtbuf, Slot::ADDRESS) if self.has(Modifier::ADDR64) => 2,
            (Encoding::Mubuf | Encoding::Mtbuf, Slot::ADDRESS) => {
                u8::from(self.has(Modifier::OFFEN)) + u8::from(self.has(Modifier::IDXEN))
            }
            (Encoding::Mimg, Slot::ADDRESS) => self.image_address_width(target.generation),
            (Encoding::Mimg, Slot::BASE) if self.has(Modifier::R128) => 4,
            (Encoding::Flat, Slot::Dst) => width + u8::from(self.has(Modifier::TFE)),
            (Encoding::Global | Encoding::Scratch, Slot::ADDRESS) => width - u8::from(!self[Slot::BASE].is_none()),
            (Encoding::Exp, _) => u8::from(self.modifiers.bit(Modifier::ENABLE, slot as usize - Slot::Src0 as usize)),
            _ => width,
        }
    }

    /// The slot in which a buffer, image or scalar memory instruction's one data field is kept.
    #[inline]
    pub(crate) fn data_slot(&self) -> Slot {
        if self.row.ty(Slot::DATA) == Type::Void { Slot::Dst } else { Slot::DATA }
    }

    /// Fills in the result of an atomic operation that returns it in its data registers.
    #[inline(always)]
    pub(crate) fn return_in_place(&mut self, target: Target) {
        if self.row.returns_in_place() {
            self[Slot::Dst] = match self.width(Slot::Dst, target) {
                0 => Operand::None,
                width => Operand::from_code(self[Slot::DATA].code(), width, target.generation),
            };
        }
    }

    /// Whether it has the VOP3 or the VOP3P layout.
    #[inline]
    pub(crate) fn is_long(&self) -> bool {
        self.form == Form::Vop3 || matches!(self.row.encoding, Encoding::Vop3 | Encoding::Vop3p)
    }

    /// Whether a vector instruction's operands or modifiers rule out its short form. `sdwa` allows for what SDWA adds.
    #[inline]
    pub(crate) fn outgrows_short_form(&self, sdwa: bool) -> bool {
        let is_vcc = |slot| self.row.ty(slot) != Type::Mask || self[slot].code() == sreg::VCC.into();
        let second_fits = match self.row.ty(Slot::Src1) {
            Type::Void | Type::Uniform | Type::Parameter => true,
            _ if self.row.is(Traits::LITERAL_1) => self[Slot::Src2].is_vector(),
            _ => self[Slot::Src1].is_vector(),
        };
        !(is_vcc(Slot::Sdst) && is_vcc(Slot::Src2) && (sdwa || is_vcc(Slot::Dst) && second_fits))
    }

    /// Whether nothing but `abs` or `neg` on its first source keeps a vector instruction from its short form.
    pub(crate) fn needs_only_first_sign(&self) -> bool {
        let others = const { Modifiers::of(&[Modifier::CLAMP, Modifier::OMOD, Modifier::OP_SEL]) };
        self.modifiers.get(Modifier::NEG) | self.modifiers.get(Modifier::ABS) == 1
            && !self.modifiers.any(others)
            && self.row.has_form(Form::Vop3, Generation::Gcn1_0)
            && !self.outgrows_short_form(false)
    }

    /// How many vector registers are written for an operand that the modifiers turn off.
    pub(crate) fn written_width(&self, slot: Slot, generation: Generation) -> u8 {
        match (self.row.encoding, slot) {
            (_, Slot::ADDRESS) => 1,
            (Encoding::Mubuf, _) => self.data_width(slot, generation),
            _ => self.row.ty(slot).width(0) + u8::from(self.has(Modifier::TFE)),
        }
    }

    /// The width of a buffer or image instruction's data.
    #[inline]
    pub(crate) fn data_width(&self, slot: Slot, generation: Generation) -> u8 {
        let elements = match self.row.encoding {
            Encoding::Mimg if !self.row.is(Traits::GATHER) => {
                self.modifiers.get(Modifier::DMASK).count_ones().max(1) as u8
            }
            _ => self.row.ty(slot).width(0),
        };
        let packed = generation >= Generation::Gcn1_4 && (self.row.is(Traits::D16) || self.has(Modifier::D16));
        (if packed { elements.div_ceil(2) } else { elements }) + u8::from(self.has(Modifier::TFE))
    }

    /// On GCN 1.5, `a16` packs the coordinates and any level of detail in pairs, and nothing else.
    pub(crate) fn words_saved_by_a16(&self) -> u8 {
        let has_level = self.row.name.split('_').any(|part| matches!(part, "l" | "cl" | "mip"));
        (DIMENSIONS[self.modifiers.get(Modifier::DIM) as usize].1 + u8::from(has_level)) / 2
    }

    #[inline]
    fn image_address_width(&self, generation: Generation) -> u8 {
        let dimension = if generation >= Generation::Gcn1_5 { self.modifiers.get(Modifier::DIM) } else { 0 };
        let (_, coordinates, derivatives) = DIMENSIONS[dimension as usize];
        let derivatives = if self.row.is(Traits::G16) { 2 * derivatives.div_ceil(4) } else { derivatives };
        coordinates + self.row.address_extras + if self.row.is(Traits::DERIVATIVES) { derivatives } else { 0 }
    }
}
