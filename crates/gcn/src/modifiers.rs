//! The words that follow an instruction's operands, packed into one value.

use std::fmt;

/// One modifier: a flag or a small number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Modifier {
    shift: u8,
    pub(crate) bits: u8,
}

macro_rules! modifiers {
    ($($(#[$doc:meta])* $name:ident $bits:literal,)*) => {
        modifiers!(@from 0; $($(#[$doc])* $name $bits,)*);
        const ALL: &[(&str, Modifier)] = &[$((stringify!($name), Modifier::$name),)*];
    };
    // This fails to compile if the modifiers outgrow their bits.
    (@from $shift:expr;) => { const _: u128 = 1 << ($shift - 1); };
    (@from $shift:expr; $(#[$doc:meta])* $name:ident $bits:literal, $($rest:tt)*) => {
        impl Modifier {
            $(#[$doc])*
            pub const $name: Self = Self { shift: $shift, bits: $bits };
        }
        modifiers!(@from $shift + $bits; $($rest)*);
    };
}

modifiers! {
    /// A bit for each source to negate; `neg_lo` for packed sources.
    NEG 3,
    /// A bit for each source whose sign is cleared first.
    ABS 3,
    /// A bit for each source whose SDWA selection is sign-extended.
    SEXT 3,
    /// A bit for each source whose high half is read, and bit 3 for the destination.
    OP_SEL 4,
    /// For the high half of a packed result, a bit for each source whose high half is read.
    OP_SEL_HI 3,
    /// For the high half of a packed result, a bit for each source to negate.
    NEG_HI 3,
    /// The result is multiplied by 1, 2, 4 or 0.5.
    OMOD 2,
    /// The result saturates.
    CLAMP 1,
    /// Interpolates the high half of the attribute.
    HIGH 1,
    /// An attribute's number times four, plus its channel.
    ATTRIBUTE 8,
    /// See [`Sdwa`].
    DST_SEL 3,
    /// See [`Sdwa`].
    DST_UNUSED 2,
    /// See [`Sdwa`].
    SRC0_SEL 3,
    /// See [`Sdwa`].
    SRC1_SEL 3,
    /// See [`Shuffle`].
    SHUFFLE 24,
    /// A bit for each row of 16 lanes that is written.
    ROW_MASK 4,
    /// A bit for each bank of four lanes, in every row, that is written.
    BANK_MASK 4,
    /// A lane whose DPP source is invalid reads zero, instead of writing nothing.
    BOUND_CTRL 1,
    /// DPP reads inactive lanes too.
    FI 1,
    /// Globally coherent; an atomic operation returns the old value.
    GLC 1,
    /// System-level coherent.
    SLC 1,
    /// Device-level coherent.
    DLC 1,
    /// Non-volatile.
    NV 1,
    /// A scalar memory instruction has a constant offset. Not used from GCN 1.5, where all have.
    IMM 1,
    /// In GCN 1.4, a scalar memory instruction's offset register has a field of its own.
    SOE 1,
    /// The kind of access that `s_atc_probe` tries.
    PROBE 7,
    /// One more register reports a failed fetch.
    TFE 1,
    /// The data goes to local memory, not to registers.
    LDS 1,
    /// The global data share, not the local one.
    GDS 1,
    /// The address holds an offset.
    OFFEN 1,
    /// The address holds an index, ahead of any offset.
    IDXEN 1,
    /// The address has 64 bits.
    ADDR64 1,
    /// A typed buffer's format. Before GCN 1.5: the data format, plus 16 times the number format.
    FORMAT 7,
    /// A bit for each image channel.
    DMASK 4,
    /// An image's dimensions.
    DIM 3,
    /// Coordinates are not normalised.
    UNORM 1,
    /// The image is an array.
    DA 1,
    /// The descriptor has 128 bits.
    R128 1,
    /// Addresses have 16 bits.
    A16 1,
    /// Data has 16 bits.
    D16 1,
    /// Warns of a clamped level of detail.
    LWE 1,
    /// A bit for each exported operand that is not `off`.
    ENABLE 4,
    /// Exported data is packed.
    COMPR 1,
    /// The last export.
    DONE 1,
    /// `exec` is the valid mask.
    VM 1,
}

impl Modifier {
    #[inline]
    pub(crate) const fn mask(self) -> Modifiers {
        Modifiers(((1 << self.bits) - 1) << self.shift)
    }
}

/// The value of every [`Modifier`]; zero for those that the instruction lacks.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Modifiers(u128);

impl Modifiers {
    /// Every bit of each of `modifiers`.
    pub(crate) const fn of(modifiers: &[Modifier]) -> Self {
        match modifiers {
            [] => Self(0),
            [first, rest @ ..] => Self(first.mask().0 | Self::of(rest).0),
        }
    }

    /// The modifier's value.
    #[inline]
    pub const fn get(self, modifier: Modifier) -> u32 {
        (self.0 >> modifier.shift) as u32 & ((1 << modifier.bits) - 1)
    }

    /// Whether the modifier is other than zero.
    #[inline]
    pub const fn has(self, modifier: Modifier) -> bool {
        self.any(modifier.mask())
    }

    /// Whether bit `index` of a modifier with a bit for each source is set.
    #[inline]
    pub const fn bit(self, modifier: Modifier, index: usize) -> bool {
        self.get(modifier) >> index & 1 != 0
    }

    #[inline]
    pub(crate) const fn any(self, mask: Self) -> bool {
        self.0 & mask.0 != 0
    }

    /// Sets every bit that is set in `other`.
    #[inline]
    pub(crate) const fn add(&mut self, other: Self) {
        self.0 |= other.0;
    }

    /// Sets bit `index` of a modifier if `on`, and otherwise leaves it.
    #[inline]
    pub(crate) const fn set_bit(&mut self, modifier: Modifier, index: usize, on: bool) {
        self.set(modifier, self.get(modifier) | (on as u32) << index);
    }

    /// Keeps as many of `value`'s bits as the modifier has.
    #[inline]
    pub const fn set(&mut self, modifier: Modifier, value: u32) {
        let mask = modifier.mask().0;
        self.0 = self.0 & !mask | (value as u128) << modifier.shift & mask;
    }
}

impl fmt::Debug for Modifiers {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_map().entries(ALL.iter().filter(|it| self.has(it.1)).map(|it| (it.0, self.get(it.1)))).finish()
    }
}

/// The part of a register that an SDWA operand uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Select {
    /// Byte 0 to 3.
    Byte(u8),
    /// Half 0 or 1.
    Word(u8),
    /// All of it.
    Dword,
}

/// What becomes of the destination's bits outside its [`Select`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unused {
    /// Zeros.
    Pad,
    /// The sign above, and zeros below.
    Sext,
    /// They stay.
    Preserve,
}

/// The selections of an instruction in [`Form::Sdwa`](crate::Form::Sdwa).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sdwa {
    /// Where the result goes.
    pub dst: Select,
    /// What becomes of the rest of the destination.
    pub unused: Unused,
    /// What the first two sources read.
    pub src: [Select; 2],
}

impl Sdwa {
    /// `None` if a modifier holds a reserved value.
    pub fn new(modifiers: Modifiers) -> Option<Self> {
        let select = |modifier| match modifiers.get(modifier) as u8 {
            byte @ 0..4 => Some(Select::Byte(byte)),
            word @ 4..6 => Some(Select::Word(word - 4)),
            6 => Some(Select::Dword),
            _ => None,
        };
        let unused = *[Unused::Pad, Unused::Sext, Unused::Preserve].get(modifiers.get(Modifier::DST_UNUSED) as usize)?;
        let src = [select(Modifier::SRC0_SEL)?, select(Modifier::SRC1_SEL)?];
        Some(Self { dst: select(Modifier::DST_SEL)?, unused, src })
    }
}

/// The lane from which each lane of a DPP instruction takes its first source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "named as they are written")]
pub enum Shuffle {
    QuadPerm([u8; 4]),
    RowShl(u8),
    RowShr(u8),
    RowRor(u8),
    WaveShl,
    WaveRol,
    WaveShr,
    WaveRor,
    RowMirror,
    RowHalfMirror,
    RowBcast15,
    RowBcast31,
    RowShare(u8),
    RowXmask(u8),
    Dpp8([u8; 8]),
}
