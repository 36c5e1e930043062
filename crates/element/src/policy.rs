//! The rules for floats that differ between targets.

/// A rounding direction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Round {
    #[default]
    NearestEven,
    NearestAway,
    TowardZero,
    Up,
    Down,
}

/// Which NaN an operation gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum NanRule {
    /// The first NaN operand, made quiet; otherwise the negative quiet NaN with no payload (`0xffc00000`).
    #[default]
    Propagate,
    /// Always the positive NaN with every other bit set (`0x7fffffff`).
    Canonical,
}

/// A target's rules for one float operation. The default is IEEE 754's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Policy {
    pub round: Round,
    /// Subnormal operands count as zero of the same sign.
    pub flush_inputs: bool,
    /// A result that is subnormal after rounding becomes zero of the same sign.
    pub flush_result: bool,
    pub nan: NanRule,
}

impl Round {
    #[inline(always)]
    pub const fn is_nearest(self) -> bool {
        matches!(self, Self::NearestEven | Self::NearestAway)
    }

    /// Whether every inexact number of this sign moves away from zero.
    #[inline(always)]
    pub const fn is_outward(self, negative: bool) -> bool {
        (matches!(self, Self::Up) & !negative) | (matches!(self, Self::Down) & negative)
    }
}
