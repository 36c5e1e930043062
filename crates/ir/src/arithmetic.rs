//! Integer formulas that every front end needs. 64-bit sums, products and comparisons are spelt out in words, so
//! that the engine sees through address arithmetic.

use crate::logic::{Formula, SHORTEST};
use crate::{BitOp, Builder, Int, IntOp, Op, Relation, Value, Wide};

macro_rules! binary {
    ($($(#[$doc:meta])* $name:ident => $op:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self, a: impl Into<Value>, b: impl Into<Value>) -> Value {
            self.op($op, &[a.into(), b.into()])
        }
    )*};
}

impl Builder {
    binary! {
        add => Op::Int(IntOp::Add, Int::U32);
        sub => Op::Int(IntOp::Sub, Int::U32);
        mul => Op::Int(IntOp::Mul, Int::U32);
        and => Op::Bit(BitOp::And);
        or => Op::Bit(BitOp::Or);
        xor => Op::Bit(BitOp::Xor);
        /// A count from 32 up gives 0.
        shl => Op::Int(IntOp::Shl, Int::U32);
        /// A count from 32 up gives 0.
        shr => Op::Int(IntOp::Shr, Int::U32);
        /// A count from 32 up gives the sign.
        sar => Op::Int(IntOp::Shr, Int::S32);
        eq => Op::Compare(Relation::EQ, Int::U32);
        ne => Op::Compare(Relation::NE, Int::U32);
        /// Unsigned `<`.
        below => Op::Compare(Relation::LT, Int::U32);
    }

    /// An integer operation on two words.
    pub fn int(&self, op: IntOp, int: Int, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.op(Op::Int(op, int), &[a.into(), b.into()])
    }

    pub fn compare(&self, relation: Relation, int: Int, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.op(Op::Compare(relation, int), &[a.into(), b.into()])
    }

    pub fn not(&self, a: impl Into<Value>) -> Value {
        self.xor(a, !0)
    }

    pub fn select(&self, condition: Value, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        self.op(Op::Bit(BitOp::Select), &[condition, a.into(), b.into()])
    }

    /// `a` where `mask` has ones, `b` elsewhere.
    pub fn merge_bits(&self, mask: impl Into<Value>, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        let mask = mask.into();
        self.or(self.and(a, mask), self.and(b, self.not(mask)))
    }

    /// The low word of `hi:lo >> (count & 31)`.
    pub fn funnel_right(&self, lo: impl Into<Value>, hi: impl Into<Value>, count: impl Into<Value>) -> Value {
        self.op(Op::Bit(BitOp::FunnelRight), &[lo.into(), hi.into(), count.into()])
    }

    /// The `width` bits from bit `first` on, extended to a word.
    pub fn field(&self, word: Value, first: u32, width: u32, signed: bool) -> Value {
        debug_assert!(width > 0 && first + width <= 32);
        if signed {
            self.sar(self.shl(word, 32 - first - width), 32 - width)
        } else {
            self.and(self.shr(word, first), !0 >> (32 - width))
        }
    }

    /// The function of three inputs whose truth table is `table`: its value for the inputs 0xf0, 0xcc and 0xaa.
    pub fn logic3(&self, table: u8, inputs: [Value; 3]) -> Value {
        match SHORTEST[usize::from(table)] {
            Formula::Input(index) => inputs[usize::from(index)],
            Formula::Constant(ones) => Value::Const(u32::from(ones).wrapping_neg()),
            Formula::Join(op, a, b) => self.op(Op::Bit(op), &[self.logic3(a, inputs), self.logic3(b, inputs)]),
        }
    }

    /// The sum and its carry. Carries are truth values.
    pub fn add_with_carry(&self, a: impl Into<Value>, b: impl Into<Value>, carry: Value) -> (Value, Value) {
        let (a, b) = (a.into(), b.into());
        let partial = self.add(a, b);
        let first = self.below(self.not(b), a);
        if carry == Value::FALSE {
            return (partial, first);
        }
        // A true carry is -1, so subtracting it adds one.
        (self.sub(partial, carry), self.or(first, self.and(carry, self.eq(partial, !0))))
    }

    /// The difference and its borrow. Borrows are truth values.
    pub fn sub_with_borrow(&self, a: impl Into<Value>, b: impl Into<Value>, borrow: Value) -> (Value, Value) {
        let (a, b) = (a.into(), b.into());
        let partial = self.sub(a, b);
        let first = self.below(a, b);
        if borrow == Value::FALSE {
            return (partial, first);
        }
        (self.add(partial, borrow), self.or(first, self.and(borrow, self.eq(partial, 0))))
    }

    pub fn extend(&self, lo: Value, signed: bool) -> Wide {
        Wide { lo, hi: if signed { self.sar(lo, 31) } else { Value::ZERO } }
    }

    pub fn add_wide(&self, a: impl Into<Wide>, b: impl Into<Wide>) -> Wide {
        let (a, b) = (a.into(), b.into());
        let (lo, carry) = self.add_with_carry(a.lo, b.lo, Value::FALSE);
        Wide { lo, hi: self.sub(self.add(a.hi, b.hi), carry) }
    }

    pub fn sub_wide(&self, a: impl Into<Wide>, b: impl Into<Wide>) -> Wide {
        let (a, b) = (a.into(), b.into());
        let (lo, borrow) = self.sub_with_borrow(a.lo, b.lo, Value::FALSE);
        Wide { lo, hi: self.add(self.sub(a.hi, b.hi), borrow) }
    }

    /// The whole product of two words.
    pub fn mul_full(&self, a: impl Into<Value>, b: impl Into<Value>, signed: bool) -> Wide {
        let (a, b) = (a.into(), b.into());
        Wide { lo: self.mul(a, b), hi: self.int(IntOp::MulHigh, if signed { Int::S32 } else { Int::U32 }, a, b) }
    }

    /// The low 64 bits of the product.
    pub fn mul_wide(&self, a: Wide, b: Wide) -> Wide {
        let low = self.mul_full(a.lo, b.lo, false);
        Wide { lo: low.lo, hi: self.add(low.hi, self.add(self.mul(a.lo, b.hi), self.mul(a.hi, b.lo))) }
    }

    /// A count from 64 up gives 0.
    pub fn shl_wide(&self, a: Wide, count: impl Into<Value>) -> Wide {
        self.op_wide(Op::Int(IntOp::Shl, Int::U64), &[a.lo, a.hi, count.into()])
    }

    /// A count from 64 up gives 0, or the sign.
    pub fn shr_wide(&self, a: Wide, count: impl Into<Value>, signed: bool) -> Wide {
        self.op_wide(Op::Int(IntOp::Shr, if signed { Int::S64 } else { Int::U64 }), &[a.lo, a.hi, count.into()])
    }

    pub fn compare_wide(&self, relation: Relation, signed: bool, a: Wide, b: Wide) -> Value {
        let low = self.compare(relation, Int::U32, a.lo, b.lo);
        let high = self.compare(relation, if signed { Int::S32 } else { Int::U32 }, a.hi, b.hi);
        self.select(self.eq(a.hi, b.hi), low, high)
    }

    pub fn select_wide(&self, condition: Value, a: Wide, b: Wide) -> Wide {
        Wide { lo: self.select(condition, a.lo, b.lo), hi: self.select(condition, a.hi, b.hi) }
    }
}
