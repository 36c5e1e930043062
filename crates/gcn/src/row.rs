//! What the table says about one instruction.

use crate::{Form, Generation, Slot};

/// A family of instructions that share a layout. A vector instruction's other layouts are its [`Form`](crate::Form)s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// Scalar, two sources.
    Sop2,
    /// Scalar, one source.
    Sop1,
    /// Scalar, with a 16-bit constant.
    Sopk,
    /// Scalar comparison.
    Sopc,
    /// Program control.
    Sopp,
    /// Scalar memory: SMRD before GCN 1.2.
    Smem,
    /// Vector, two sources.
    Vop2,
    /// Vector, one source.
    Vop1,
    /// Vector comparison.
    Vopc,
    /// Vector, with no short form.
    Vop3,
    /// Vector, on packed halves.
    Vop3p,
    /// Interpolation.
    Vintrp,
    /// Local and global data share.
    Ds,
    /// Untyped buffer.
    Mubuf,
    /// Typed buffer.
    Mtbuf,
    /// Image.
    Mimg,
    /// Export.
    Exp,
    /// Any memory, by flat address.
    Flat,
    /// Private memory.
    Scratch,
    /// Global memory.
    Global,
}

impl Encoding {
    /// In the order of their discriminants.
    pub(crate) const ALL: [Self; 20] = {
        use Encoding::*;
        [
            Sop2, Sop1, Sopk, Sopc, Sopp, Smem, Vop2, Vop1, Vopc, Vop3, Vop3p, Vintrp, Ds, Mubuf, Mtbuf, Mimg, Exp,
            Flat, Scratch, Global,
        ]
    };

    /// Whether the vector ALU runs it.
    pub const fn is_valu(self) -> bool {
        matches!(self, Self::Vop2 | Self::Vop1 | Self::Vopc | Self::Vop3 | Self::Vop3p | Self::Vintrp)
    }
}

/// What an operand holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the numeric types are named as in the mnemonics")]
pub enum Type {
    /// There is no such operand.
    Void,
    B16,
    I16,
    U16,
    F16,
    B32,
    I32,
    U32,
    F32,
    B64,
    I64,
    U64,
    F64,
    I16x2,
    U16x2,
    F16x2,
    B96,
    B128,
    B256,
    B512,
    /// One bit for each lane, in scalar registers.
    Mask,
    /// 32 bits that are the same in all lanes, so never a vector register.
    Uniform,
    /// A number. It and the types below are kept in [`Inst::imm`](crate::Inst::imm), not in an operand.
    Imm,
    /// A branch's distance in words from the next instruction.
    Label,
    /// `hwreg(id, offset, size)`.
    HwReg,
    /// `vmcnt(n) & expcnt(n) & lgkmcnt(n)`.
    Counters,
    /// `sendmsg(message, operation, stream)`.
    Message,
    /// `p10`, `p20` or `p0`.
    Parameter,
    /// Such as `attr3.x`; kept in [`Modifier::ATTRIBUTE`](crate::Modifier::ATTRIBUTE).
    Attribute,
    /// The kind of access to try; kept in [`Modifier::PROBE`](crate::Modifier::PROBE).
    Probe,
}

impl Type {
    /// How many registers it takes, where a lane mask takes `mask_width`.
    #[inline]
    pub const fn width(self, mask_width: u8) -> u8 {
        use Type::*;
        // With constants alone, this compiles to a table.
        let width = match self {
            Void | Imm | Label | HwReg | Counters | Message | Parameter | Attribute | Probe | Mask => 0,
            B16 | I16 | U16 | F16 | B32 | I32 | U32 | F32 | I16x2 | U16x2 | F16x2 | Uniform => 1,
            B64 | I64 | U64 | F64 => 2,
            B96 => 3,
            B128 => 4,
            B256 => 8,
            B512 => 16,
        };
        if matches!(self, Mask) { mask_width } else { width }
    }

    /// Whether its elements have 16 bits.
    pub const fn is_half(self) -> bool {
        matches!(self, Self::B16 | Self::I16 | Self::U16 | Self::F16 | Self::I16x2 | Self::U16x2 | Self::F16x2)
    }

    /// Whether its elements are floating-point numbers.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64 | Self::F16x2)
    }
}

/// Facts about an instruction that its operand types do not show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traits(u32);

impl Traits {
    pub(crate) const NONE: Self = Self(0);
    /// Reads its destination too, or may leave a part of it as it was.
    pub const TIED: Self = Self(1);
    /// Writes `exec`, though no operand says so.
    pub const WRITES_EXEC: Self = Self(1 << 1);
    /// Reads `vcc`, though no operand says so.
    pub const READS_VCC: Self = Self(1 << 2);
    /// Changes memory, and returns the old value when `glc` is set.
    pub const ATOMIC: Self = Self(1 << 3);
    /// Its elements have 16 bits, two to a register from GCN 1.4.
    pub const D16: Self = Self(1 << 4);
    /// Takes `offset0` and `offset1`.
    pub const TWO_OFFSETS: Self = Self(1 << 5);
    /// Needs `gds`.
    pub const GDS_ONLY: Self = Self(1 << 6);
    /// Its second source is always the literal.
    pub const LITERAL_1: Self = Self(1 << 7);
    /// Its third source is always the literal.
    pub const LITERAL_2: Self = Self(1 << 8);
    /// Its first source is always the literal.
    pub const LITERAL_0: Self = Self(1 << 9);
    /// Has no VOP3 form.
    pub const NO_VOP3: Self = Self(1 << 10);
    /// CLRX assembles it, but the hardware takes its opcode for another instruction. It is never decoded.
    pub const PHANTOM: Self = Self(1 << 11);
    /// Returns four registers, whatever `dmask` says.
    pub const GATHER: Self = Self(1 << 12);
    /// Its address holds derivatives.
    pub const DERIVATIVES: Self = Self(1 << 13);
    /// Adds `m0` to the number of a register.
    pub const RELATIVE: Self = Self(1 << 14);
    /// `op_sel_hi` chooses between a single and a half, not between two halves.
    pub const MIXED: Self = Self(1 << 15);
    /// Writes its source too.
    pub const SWAPS: Self = Self(1 << 16);
    /// Its derivatives are halves, packed for each direction.
    pub const G16: Self = Self(1 << 17);

    pub(crate) const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The opcode of an instruction that a generation lacks.
pub(crate) const GONE: u16 = u16::MAX;

/// One instruction. A mnemonic has more than one row only where a generation changes its encoding or its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    /// The mnemonic, in lower case.
    pub name: &'static str,
    /// Its shortest encoding.
    pub encoding: Encoding,
    /// What each [`Slot`] holds.
    pub types: [Type; 6],
    pub(crate) traits: Traits,
    /// The words of an image address that are neither coordinates nor derivatives: bias, offset and the like.
    pub(crate) address_extras: u8,
    pub(crate) opcodes: [u16; 7],
    /// The first `operand_count` of these are written, in this order.
    pub(crate) order: [Slot; 5],
    pub(crate) operand_count: u8,
}

impl Row {
    /// What `slot` holds.
    #[inline]
    pub const fn ty(&self, slot: Slot) -> Type {
        self.types[slot as usize]
    }

    /// Its operands, in the order in which they are written.
    #[inline]
    pub(crate) fn operands(&self) -> &[Slot] {
        &self.order[..self.operand_count.into()]
    }

    /// Whether any of `traits` holds.
    #[inline]
    pub const fn is(&self, traits: Traits) -> bool {
        self.traits.0 & traits.0 != 0
    }

    /// Its number within its encoding, if `generation` has it.
    #[inline]
    pub const fn opcode(&self, generation: Generation) -> Option<u16> {
        match self.opcodes[generation as usize] {
            GONE => None,
            opcode => Some(opcode),
        }
    }

    /// The source that is always the literal, if there is one.
    #[inline]
    pub(crate) const fn fixed_literal(&self) -> Option<Slot> {
        match self {
            _ if self.is(Traits::LITERAL_0) => Some(Slot::Src0),
            _ if self.is(Traits::LITERAL_1) => Some(Slot::Src1),
            _ if self.is(Traits::LITERAL_2) => Some(Slot::Src2),
            _ => None,
        }
    }

    /// Whether it is an atomic operation that returns the old value in its data registers.
    #[inline]
    pub(crate) const fn returns_in_place(&self) -> bool {
        self.is(Traits::ATOMIC) && matches!(self.encoding, Encoding::Smem | Encoding::Mubuf | Encoding::Mimg)
    }

    /// Whether it names an attribute.
    #[inline]
    pub(crate) const fn interpolates(&self) -> bool {
        matches!(self.ty(Slot::Src0), Type::Attribute)
    }

    /// Whether CLRX writes `slot` as a pair, though the hardware reads only its first register: so with the classes of
    /// `v_cmp_class_f64`.
    #[inline]
    pub(crate) fn has_padded_source(&self, slot: Slot) -> bool {
        self.encoding == Encoding::Vopc
            && slot == Slot::Src1
            && self.ty(Slot::Src0) == Type::F64
            && self.ty(slot) == Type::B32
    }

    /// Whether it is a `v_cmpx_*` of GCN 1.5, which has no destination operand.
    #[inline]
    pub(crate) fn compares_to_exec_alone(&self) -> bool {
        self.encoding == Encoding::Vopc && self.ty(Slot::Dst) == Type::Void
    }

    /// How many sources a vector instruction has, not counting a lane mask.
    #[inline]
    pub(crate) fn sources(&self) -> usize {
        Slot::SOURCES.iter().filter(|slot| !matches!(self.ty(**slot), Type::Void | Type::Mask)).count()
    }

    /// Whether `generation` can lay it out in `form`.
    pub fn has_form(&self, form: Form, generation: Generation) -> bool {
        let short =
            matches!(self.encoding, Encoding::Vop1 | Encoding::Vop2 | Encoding::Vopc) && self.fixed_literal().is_none();
        let extends = || {
            let narrow = self.types.iter().all(|ty| ty.width(1) < 2 && *ty != Type::Uniform);
            short
                && narrow
                && generation >= Generation::Gcn1_2
                && !self.is(Traits::SWAPS)
                && (self.sources() > 0 || self.name == "v_nop")
        };
        match form {
            Form::Plain => true,
            Form::Vop3 if self.encoding == Encoding::Vintrp => generation >= Generation::Gcn1_2,
            Form::Vop3 => short && !self.is(Traits::NO_VOP3),
            Form::Sdwa => {
                extends()
                    && (generation == Generation::Gcn1_2 || self.encoding != Encoding::Vop2 || !self.is(Traits::TIED))
            }
            Form::Dpp => extends(),
            Form::Dpp8 => extends() && generation >= Generation::Gcn1_5,
            Form::Scattered => self.encoding == Encoding::Mimg && generation >= Generation::Gcn1_5,
        }
    }
}
