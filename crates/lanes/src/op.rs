//! The names of the operations.

use std::hash::{Hash, Hasher};

/// The most words that an operation reads.
pub const MAX_INPUTS: usize = 8;
/// The most words that an operation yields.
pub const MAX_OUTPUTS: usize = 4;

/// An operation on words. A 64-bit operand is two words, the low one first. A truth value is all ones or zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Bit(BitOp),
    Int(IntOp, Int),
    /// `(a, b)`: a truth value in each element; one word for a 64-bit type.
    Compare(Relation, Int),
    /// `(a, b)`: the sum of the products of four pairs of bytes.
    Dot4 {
        a_signed: bool,
        b_signed: bool,
    },
    Float(FloatOp, Float, Policy),
    /// `(a, b)`: a truth value in each element of a packed type, otherwise one word.
    FloatCompare {
        relation: Relation,
        format: Float,
        flush: bool,
    },
    /// Between formats that are not packed.
    FloatToFloat {
        from: Float,
        to: Float,
        policy: Policy,
    },
    /// `from` is a 32-bit or 64-bit type.
    IntToFloat {
        from: Int,
        to: Float,
        round: Round,
    },
    /// Saturates to a 32-bit or 64-bit type. NaN gives 0.
    FloatToInt {
        from: Float,
        to: Int,
        round: Round,
        flush: bool,
    },
    /// An operation of one vendor's, and the parameter that its `eval` is given.
    Special(&'static Special, u32),
}

/// Operations on the bits of a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BitOp {
    And,
    Or,
    Xor,
    /// `(condition, a, b)`: `a` if the top bit of `condition` is set, else `b`.
    Select,
    /// `(low, high, count)`: the low word of `high:low >> (count & 31)`.
    FunnelRight,
    /// `(low, high, selectors)`: each selector byte picks a byte of `high:low` (0 to 7), that byte's sign (8 to 15)
    /// or zero (above).
    Permute,
    CountOnes,
    /// 32 for zero.
    LeadingZeros,
    /// 32 for zero.
    TrailingZeros,
    Reverse,
}

/// How words are read as integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Int {
    U8x4,
    S8x4,
    U16x2,
    S16x2,
    U32,
    S32,
    U64,
    S64,
}

/// Integer operations, element by element. Results wrap unless the name says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntOp {
    Add,
    Sub,
    Mul,
    /// The upper half of the double-width product.
    MulHigh,
    AddSat,
    SubSat,
    Min,
    Max,
    Abs,
    /// The count is unsigned, and a single word for a 64-bit type. From the width up, it shifts every bit out.
    Shl,
    /// Copies the sign in if the type has one. The count is as for `Shl`.
    Shr,
    /// Toward zero. Division by zero gives all ones.
    Div,
    /// Has the dividend's sign. Division by zero gives the dividend.
    Rem,
}

/// How words are read as floats. `F16` and `Bf16` read the low half of a word, and clear the high half of a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Float {
    F16,
    F16x2,
    Bf16,
    Bf16x2,
    F32,
    F64,
}

/// Float operations, element by element: the exact result, rounded once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    /// `(a, b, c)`: `a * b + c`.
    Fma,
    Div,
    Sqrt,
    /// A NaN loses to a number, and -0 is below +0.
    Min,
    Max,
    /// A NaN wins over a number, and -0 is below +0.
    MinOrNan,
    MaxOrNan,
    /// To an integer, in the policy's direction.
    RoundToIntegral,
    /// `(a, n)`: `a * 2^n`, where `n` is one signed word.
    Scale,
    /// Clamps to [+0, 1]. NaN gives +0.
    Saturate,
    /// Applies the policy to a value and does nothing else.
    Canonicalize,
    // Hardware approximates the rest.
    Rcp,
    Rsqrt,
    Exp2,
    Log2,
    Sin,
    Cos,
    /// `sin(2 pi a)`.
    SinTurns,
    CosTurns,
    Tanh,
}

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

/// The outcomes of a comparison for which it is true, as bits. GCN and SASS number their comparisons this way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Relation(pub u8);

impl Relation {
    pub const LT: Self = Self(1);
    pub const EQ: Self = Self(2);
    pub const LE: Self = Self(3);
    pub const GT: Self = Self(4);
    /// Less or greater: false if a float is NaN.
    pub const NE: Self = Self(5);
    pub const GE: Self = Self(6);
    pub const ORDERED: Self = Self(7);
    pub const UNORDERED: Self = Self(8);

    /// Also true if a float is NaN.
    #[must_use]
    pub const fn or_unordered(self) -> Self {
        Self(self.0 | Self::UNORDERED.0)
    }

    /// Whether `outcome` (`LT`, `EQ`, `GT` or `UNORDERED`) makes it true.
    pub const fn allows(self, outcome: Self) -> bool {
        self.0 & outcome.0 != 0
    }
}

/// A type to show a value in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    Int(Int),
    Float(Float),
}

/// An operation that only one vendor has and that the others do not compose to. Declare it as a `static`.
#[derive(Debug)]
pub struct Special {
    /// Unique: it is the operation's identity.
    pub name: &'static str,
    pub inputs: &'static [Type],
    pub outputs: &'static [Type],
    /// Whether hardware may give other bits.
    pub approximate: bool,
    /// Takes the parameter and the input words. It must not panic: inactive lanes hold anything.
    pub eval: fn(u32, &[u32]) -> [u32; MAX_OUTPUTS],
}

impl PartialEq for Special {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Special {}

impl Hash for Special {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl Type {
    /// How many words hold it.
    pub const fn words(self) -> usize {
        match self {
            Self::Int(Int::U64 | Int::S64) | Self::Float(Float::F64) => 2,
            _ => 1,
        }
    }
}

impl Op {
    /// What the first result is, unless it is mere bits.
    pub fn result_type(&self) -> Option<Type> {
        match *self {
            Self::Bit(_) => None,
            Self::Int(_, to) | Self::FloatToInt { to, .. } => Some(Type::Int(to)),
            Self::Compare(..) | Self::FloatCompare { .. } => Some(Type::Bool),
            Self::Dot4 { .. } => Some(Type::Int(Int::S32)),
            Self::Float(_, to, _) | Self::FloatToFloat { to, .. } | Self::IntToFloat { to, .. } => {
                Some(Type::Float(to))
            }
            Self::Special(special, _) => special.outputs.first().copied(),
        }
    }

    /// How many words it yields.
    pub fn outputs(&self) -> usize {
        match self {
            Self::Special(special, _) => special.outputs.iter().map(|output| output.words()).sum(),
            _ => self.result_type().map_or(1, Type::words),
        }
    }
}
