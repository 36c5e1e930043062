//! The names of the operations.

use std::hash::{Hash, Hasher};

use lanesmith_element::{Integer, Policy, Round, int};

use crate::special::gcn;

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

    /// All ones if it holds between two values that are ordered, otherwise zero.
    #[inline(always)]
    pub(crate) fn truth<T: PartialOrd, R: Integer>(self, a: T, b: T) -> R {
        let unless_less = if a > b { int::truth(self.allows(Self::GT)) } else { int::truth(self.allows(Self::EQ)) };
        if a < b { int::truth(self.allows(Self::LT)) } else { unless_less }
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

impl FloatOp {
    /// How many operands it takes.
    pub const fn operands(self) -> usize {
        use FloatOp::*;
        match self {
            Fma => 3,
            Add | Sub | Mul | Div | Min | Max | MinOrNan | MaxOrNan | Scale => 2,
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

    /// The types of its operands. Mere bits count as `U32`.
    pub fn input_types(&self) -> impl Iterator<Item = Type> + use<> {
        const WORD: Type = Type::Int(Int::U32);
        let (types, count) = match *self {
            Self::Bit(BitOp::Select) => ([Type::Bool, WORD, WORD], 3),
            Self::Bit(BitOp::FunnelRight | BitOp::Permute) => ([WORD; 3], 3),
            Self::Bit(BitOp::And | BitOp::Or | BitOp::Xor) => ([WORD; 3], 2),
            Self::Bit(_) => ([WORD; 3], 1),
            Self::Int(IntOp::Shl | IntOp::Shr, int @ (Int::U64 | Int::S64)) => ([Type::Int(int), WORD, WORD], 2),
            Self::Int(IntOp::Abs, int) | Self::IntToFloat { from: int, .. } => ([Type::Int(int); 3], 1),
            Self::Int(_, int) | Self::Compare(_, int) => ([Type::Int(int); 3], 2),
            Self::Dot4 { a_signed, b_signed } => {
                let bytes = |signed| Type::Int(if signed { Int::S8x4 } else { Int::U8x4 });
                ([bytes(a_signed), bytes(b_signed), WORD], 2)
            }
            Self::Float(FloatOp::Scale, format, _) => ([Type::Float(format), Type::Int(Int::S32), WORD], 2),
            Self::Float(op, format, _) => ([Type::Float(format); 3], op.operands()),
            Self::FloatCompare { format, .. } => ([Type::Float(format); 3], 2),
            Self::FloatToFloat { from, .. } | Self::FloatToInt { from, .. } => ([Type::Float(from); 3], 1),
            Self::Special(..) => ([WORD; 3], 0),
        };
        let special = if let Self::Special(special, _) = self { special.inputs } else { &[] };
        types.into_iter().take(count).chain(special.iter().copied())
    }

    /// How many words it reads.
    pub fn inputs(&self) -> usize {
        self.input_types().map(Type::words).sum()
    }

    /// Whether hardware may give other bits.
    pub fn is_approximate(&self) -> bool {
        use FloatOp::*;
        match self {
            Self::Float(op, ..) => matches!(op, Rcp | Rsqrt | Exp2 | Log2 | Sin | Cos | SinTurns | CosTurns | Tanh),
            Self::Special(special, _) => special.approximate,
            _ => false,
        }
    }

    /// A plainer operation on all its inputs but the last, which gives the same results wherever the last is false.
    pub fn usual(&self) -> Option<Self> {
        let Self::Special(special, parameter) = *self else { return None };
        let Some(&Type::Float(format)) = special.outputs.first() else { return None };
        // Every exact division on GCN ends in one of these, and only a quotient at the edge of the range is scaled.
        let divides = [&gcn::DIV_FMAS_F32, &gcn::DIV_FMAS_F64].contains(&special);
        divides.then(|| Self::Float(FloatOp::Fma, format, gcn::fmas_policy(parameter)))
    }

    /// Whether it reads just two words, and they may change places. No float operation counts: order picks the NaN.
    pub fn is_commutative(&self) -> bool {
        use IntOp::*;
        let symmetric = match *self {
            Self::Bit(op) => matches!(op, BitOp::And | BitOp::Or | BitOp::Xor),
            Self::Int(op, _) => matches!(op, Add | Mul | MulHigh | AddSat | Min | Max),
            Self::Compare(relation, _) => relation.allows(Relation::LT) == relation.allows(Relation::GT),
            Self::Dot4 { a_signed, b_signed } => a_signed == b_signed,
            _ => false,
        };
        symmetric && self.inputs() == 2
    }

    /// How many words it yields.
    pub fn outputs(&self) -> usize {
        match self {
            Self::Special(special, _) => special.outputs.iter().map(|output| output.words()).sum(),
            _ => self.result_type().map_or(1, Type::words),
        }
    }
}
