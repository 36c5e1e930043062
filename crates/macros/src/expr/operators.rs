//! The operators: their spellings, their precedence, and their meaning on 64-bit numbers, which wrap.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unary {
    Negate,
    Invert,
    Not,
}

impl Unary {
    #[inline]
    pub fn apply(self, operand: u64) -> u64 {
        match self {
            Self::Negate => operand.wrapping_neg(),
            Self::Invert => !operand,
            Self::Not => u64::from(operand == 0),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binary {
    Multiply,
    Divide,
    DivideUnsigned,
    Remainder,
    RemainderUnsigned,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    And,
    Or,
    Xor,
    OrNot,
    Add,
    Subtract,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Below,
    BelowOrEqual,
    Above,
    AboveOrEqual,
    LogicalAnd,
    LogicalOr,
}

use Binary::*;

impl Binary {
    /// The operator at the start of `text`, and its length.
    #[inline]
    pub fn read(text: &[u8]) -> Option<(Self, usize)> {
        Some(match text {
            [b'+', ..] => (Add, 1),
            [b'-', ..] => (Subtract, 1),
            [b'*', ..] => (Multiply, 1),
            [b'/', b'/', ..] => (DivideUnsigned, 2),
            [b'/', ..] => (Divide, 1),
            [b'%', b'%', ..] => (RemainderUnsigned, 2),
            [b'%', ..] => (Remainder, 1),
            [b'&', b'&', ..] => (LogicalAnd, 2),
            [b'&', ..] => (And, 1),
            [b'|', b'|', ..] => (LogicalOr, 2),
            [b'|', ..] => (Or, 1),
            [b'^', ..] => (Xor, 1),
            [b'!', b'=', ..] | [b'<', b'>', ..] => (NotEqual, 2),
            [b'!', ..] => (OrNot, 1),
            [b'=', b'=', ..] => (Equal, 2),
            [b'<', b'<', ..] => (ShiftLeft, 2),
            [b'<', b'=', b'@', ..] => (BelowOrEqual, 3),
            [b'<', b'=', ..] => (LessOrEqual, 2),
            [b'<', b'@', ..] => (Below, 2),
            [b'<', ..] => (Less, 1),
            [b'>', b'>', b'>', ..] => (ShiftRightSigned, 3),
            [b'>', b'>', ..] => (ShiftRight, 2),
            [b'>', b'=', b'@', ..] => (AboveOrEqual, 3),
            [b'>', b'=', ..] => (GreaterOrEqual, 2),
            [b'>', b'@', ..] => (Above, 2),
            [b'>', ..] => (Greater, 1),
            _ => return None,
        })
    }

    /// A higher number binds tighter. `?:` is 0.
    #[inline]
    pub fn precedence(self) -> u8 {
        match self {
            Multiply | Divide | DivideUnsigned | Remainder | RemainderUnsigned => 5,
            ShiftLeft | ShiftRight | ShiftRightSigned => 5,
            And | Or | Xor | OrNot => 4,
            Add | Subtract => 3,
            LogicalAnd | LogicalOr => 1,
            _ => 2,
        }
    }

    pub fn compares(self) -> bool {
        self.precedence() == Equal.precedence()
    }

    /// Whether this is a shift by so much that no bit is left.
    #[inline]
    pub fn overshifts(self, right: u64) -> bool {
        right > 63 && matches!(self, ShiftLeft | ShiftRight | ShiftRightSigned)
    }

    /// The result, or `None` for a division by zero. A true comparison is all ones.
    #[inline]
    pub fn apply(self, left: u64, right: u64) -> Option<u64> {
        let (signed_left, signed_right) = (left as i64, right as i64);
        let all_ones = |truth: bool| u64::from(truth).wrapping_neg();
        let count = right.min(64) as u32;
        Some(match self {
            Divide | DivideUnsigned | Remainder | RemainderUnsigned if right == 0 => return None,
            Multiply => left.wrapping_mul(right),
            Divide => signed_left.wrapping_div(signed_right) as u64,
            DivideUnsigned => left / right,
            Remainder => signed_left.wrapping_rem(signed_right) as u64,
            RemainderUnsigned => left % right,
            ShiftLeft => left.unbounded_shl(count),
            ShiftRight => left.unbounded_shr(count),
            ShiftRightSigned => signed_left.unbounded_shr(count) as u64,
            And => left & right,
            Or => left | right,
            Xor => left ^ right,
            OrNot => left | !right,
            Add => left.wrapping_add(right),
            Subtract => left.wrapping_sub(right),
            Equal => all_ones(left == right),
            NotEqual => all_ones(left != right),
            Less => all_ones(signed_left < signed_right),
            LessOrEqual => all_ones(signed_left <= signed_right),
            Greater => all_ones(signed_left > signed_right),
            GreaterOrEqual => all_ones(signed_left >= signed_right),
            Below => all_ones(left < right),
            BelowOrEqual => all_ones(left <= right),
            Above => all_ones(left > right),
            AboveOrEqual => all_ones(left >= right),
            LogicalAnd => u64::from(left != 0 && right != 0),
            LogicalOr => u64::from(left != 0 || right != 0),
        })
    }
}
