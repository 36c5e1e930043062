//! Registers and constants, and the numbers by which instructions name them.

use crate::{Generation, Type};

/// Consecutive registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Regs {
    /// The lowest one's number.
    pub first: u8,
    /// At least one. Decoded code may name a range that runs past the last register.
    pub count: u8,
}

impl Regs {
    /// The registers' numbers.
    pub fn range(self) -> std::ops::Range<usize> {
        usize::from(self.first)..usize::from(self.first) + usize::from(self.count)
    }
}

/// The numbers of the scalar registers that have names of their own.
pub mod sreg {
    use crate::Generation::{self, *};

    /// `vcc_lo`; `vcc_hi` follows.
    pub const VCC: u8 = 106;
    /// `m0`.
    pub const M0: u8 = 124;
    /// `null`, from GCN 1.5: reads as zero and ignores writes, at any width.
    pub const NULL: u8 = 125;
    /// `exec_lo`; `exec_hi` follows.
    pub const EXEC: u8 = 126;

    /// `flat_scratch_lo`, where instructions can name it.
    pub const fn flat_scratch(generation: Generation) -> Option<u8> {
        match generation {
            Gcn1_1 => Some(104),
            Gcn1_2 | Gcn1_4 | Gcn1_4_1 => Some(102),
            _ => None,
        }
    }

    /// `xnack_mask_lo`, where instructions can name it.
    pub const fn xnack_mask(generation: Generation) -> Option<u8> {
        if generation.is_gfx8_or_9() { Some(104) } else { None }
    }

    /// `ttmp0`. The trap handler's registers run up to `m0`.
    pub fn ttmp(generation: Generation) -> u8 {
        if generation >= Gcn1_4 { 108 } else { 112 }
    }

    /// The pairs whose halves are called `NAME_lo` and `NAME_hi`.
    pub fn pairs(generation: Generation) -> impl Iterator<Item = (&'static str, u8)> {
        let trap = |first| (generation < Gcn1_4).then_some(first);
        let pairs = [
            ("vcc", Some(VCC)),
            ("exec", Some(EXEC)),
            ("flat_scratch", flat_scratch(generation)),
            ("xnack_mask", xnack_mask(generation)),
            ("tba", trap(108)),
            ("tma", trap(110)),
        ];
        pairs.into_iter().filter_map(|(name, first)| Some((name, first?)))
    }
}

/// A floating-point constant that needs no literal. Its bits follow the operand's width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InlineFloat(u8);

const INLINE_FLOATS: [(&str, u16, u32, u64); 9] = [
    ("0.5", 0x3800, 0x3f00_0000, 0x3fe0 << 48),
    ("-0.5", 0xb800, 0xbf00_0000, 0xbfe0 << 48),
    ("1.0", 0x3c00, 0x3f80_0000, 0x3ff0 << 48),
    ("-1.0", 0xbc00, 0xbf80_0000, 0xbff0 << 48),
    ("2.0", 0x4000, 0x4000_0000, 0x4000 << 48),
    ("-2.0", 0xc000, 0xc000_0000, 0xc000 << 48),
    ("4.0", 0x4400, 0x4080_0000, 0x4010 << 48),
    ("-4.0", 0xc400, 0xc080_0000, 0xc010 << 48),
    ("0.15915494", 0x3118, 0x3e22_f983, 0x3fc4_5f30_6dc9_c882),
];

impl InlineFloat {
    /// Those that `generation` has: 1/(2π) came with GCN 1.2.
    pub fn all(generation: Generation) -> impl Iterator<Item = Self> {
        (0..8 + u8::from(generation >= Generation::Gcn1_2)).map(Self)
    }

    /// As it is written.
    pub fn text(self) -> &'static str {
        INLINE_FLOATS[usize::from(self.0)].0
    }

    /// As a half.
    pub fn f16_bits(self) -> u16 {
        INLINE_FLOATS[usize::from(self.0)].1
    }

    /// As a single.
    pub fn f32_bits(self) -> u32 {
        INLINE_FLOATS[usize::from(self.0)].2
    }

    /// As a double.
    pub fn f64_bits(self) -> u64 {
        INLINE_FLOATS[usize::from(self.0)].3
    }
}

/// A read-only source that is neither a register nor a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Special {
    /// The start of local memory in the flat address space.
    SharedBase = 235,
    /// Its end.
    SharedLimit,
    /// The start of private memory in the flat address space.
    PrivateBase,
    /// Its end.
    PrivateLimit,
    /// The wave that leaves an ordered pixel-shading section.
    PopsExitingWaveId,
    /// Whether `vcc` is zero.
    Vccz = 251,
    /// Whether `exec` is zero.
    Execz,
    /// The scalar condition code.
    Scc,
    /// A value from local memory at `m0`.
    LdsDirect,
}

impl Special {
    const NAMES: [(Self, &str); 9] = [
        (Self::Vccz, "vccz"),
        (Self::Execz, "execz"),
        (Self::Scc, "scc"),
        (Self::LdsDirect, "lds"),
        (Self::SharedBase, "shared_base"),
        (Self::SharedLimit, "shared_limit"),
        (Self::PrivateBase, "private_base"),
        (Self::PrivateLimit, "private_limit"),
        (Self::PopsExitingWaveId, "pops_exiting_wave_id"),
    ];

    /// Those that `generation` has, with their names.
    pub(crate) fn all(generation: Generation) -> impl Iterator<Item = (Self, &'static str)> {
        Self::NAMES.into_iter().take(if generation >= Generation::Gcn1_4 { 9 } else { 4 })
    }

    /// As it is written.
    pub fn name(self) -> &'static str {
        Self::NAMES.iter().find(|entry| entry.0 == self).map_or("", |entry| entry.1)
    }
}

/// What an instruction reads or writes in one place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(align(4))]
pub enum Operand {
    /// Nothing, or `off`.
    #[default]
    None,
    /// Scalar registers, numbered 0 to 127 with `vcc`, `exec` and the others of [`sreg`] among them.
    Scalar(Regs),
    /// Vector registers.
    Vector(Regs),
    /// An integer from -16 to 64, sign-extended to the operand's width.
    Int(i8),
    /// One of a few floating-point values.
    Float(InlineFloat),
    /// The 32 bits in [`Inst::literal`](crate::Inst::literal).
    Literal,
    /// A condition or an aperture.
    Special(Special),
    /// A number that means nothing in this generation.
    Reserved(u8),
}

impl Operand {
    /// The source number that announces a literal.
    pub(crate) const LITERAL: u16 = 255;

    /// Whether an [`Operand::Int`] has these bits.
    #[inline]
    pub(crate) fn is_inline(bits: u32) -> bool {
        (-16..=64).contains(&bits.cast_signed())
    }

    /// `count` scalar registers.
    pub const fn scalar(first: u8, count: u8) -> Self {
        Self::Scalar(Regs { first, count })
    }

    /// `count` vector registers.
    pub const fn vector(first: u8, count: u8) -> Self {
        Self::Vector(Regs { first, count })
    }

    /// The registers, of either kind.
    pub const fn regs(self) -> Option<Regs> {
        match self {
            Self::Scalar(regs) | Self::Vector(regs) => Some(regs),
            _ => None,
        }
    }

    pub(crate) const fn regs_mut(&mut self) -> Option<&mut Regs> {
        match self {
            Self::Scalar(regs) | Self::Vector(regs) => Some(regs),
            _ => None,
        }
    }

    /// Whether it is [`Operand::None`].
    pub const fn is_none(self) -> bool {
        matches!(self, Self::None)
    }

    /// Whether it is [`Operand::Vector`].
    pub const fn is_vector(self) -> bool {
        matches!(self, Self::Vector(_))
    }

    /// The bits of a constant that is read as `ty`, given the instruction's `literal`.
    ///
    /// A literal is the high half of a double, and is otherwise extended by the sign of `ty`. A packed operand gets the
    /// constant in its low half only.
    pub fn constant(self, ty: Type, literal: u32) -> Option<u64> {
        let wide = ty.width(2) >= 2;
        Some(match self {
            Self::Int(value) if wide => i64::from(value) as u64,
            Self::Int(value) => u64::from(i32::from(value) as u32),
            Self::Float(value) if wide => value.f64_bits(),
            Self::Float(value) if ty.is_half() => value.f16_bits().into(),
            Self::Float(value) => value.f32_bits().into(),
            Self::Literal if ty == Type::F64 => u64::from(literal) << 32,
            Self::Literal if ty == Type::I64 => i64::from(literal as i32) as u64,
            Self::Literal => literal.into(),
            _ => return None,
        })
    }

    /// What the nine-bit source number `code` means for an operand of `count` registers.
    #[inline]
    pub fn from_code(code: u16, count: u8, generation: Generation) -> Self {
        match code {
            256.. => Self::vector(code as u8, count),
            0..128 => Self::scalar(code as u8, count),
            _ => Self::other_than_registers(code as u8, generation),
        }
    }

    fn other_than_registers(low: u8, generation: Generation) -> Self {
        match low {
            128..=192 => Self::Int((low - 128) as i8),
            193..=208 => Self::Int(-((low - 192) as i8)),
            240..=248 => {
                InlineFloat::all(generation).nth(usize::from(low - 240)).map_or(Self::Reserved(low), Self::Float)
            }
            255 => Self::Literal,
            _ => Special::all(generation)
                .find(|it| it.0 as u8 == low)
                .map_or(Self::Reserved(low), |it| Self::Special(it.0)),
        }
    }

    /// The nine-bit source number; zero for nothing.
    #[inline(always)]
    pub const fn code(self) -> u16 {
        // Registers are told apart without a jump, which would be hard to predict.
        if let Self::Scalar(regs) | Self::Vector(regs) = self {
            return 256 * self.is_vector() as u16 + regs.first as u16;
        }
        self.code_of_other()
    }

    const fn code_of_other(self) -> u16 {
        match self {
            Self::None | Self::Scalar(_) | Self::Vector(_) => 0,
            Self::Int(value @ 0..) => 128 + value as u16,
            Self::Int(value) => 192 + value.unsigned_abs() as u16,
            Self::Float(value) => 240 + value.0 as u16,
            Self::Literal => Self::LITERAL,
            Self::Special(special) => special as u16,
            Self::Reserved(code) => code as u16,
        }
    }
}
