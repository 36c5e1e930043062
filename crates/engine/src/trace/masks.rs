//! Goes between a truth value in each lane and a mask of the lanes.

use lanesmith_ir::{BitOp, Int, Op, Relation, Value, Wide};

use super::dag::{Dag, Pure, index};
use super::facts::Facts;
use super::simplify::{ADD, AND, OR, XOR};

/// How many bitwise operations deep a mask's origin is looked for.
const DEPTH: u32 = 5;

impl Dag {
    /// The top bits of all lanes.
    pub fn ballot(&mut self, value: Value) -> Wide {
        let Wide { lo, hi } = match self.pure(value) {
            _ if self.is_uniform(value) => {
                let truth = self.truth(value);
                Wide { lo: truth, hi: truth }
            }
            Some(&Pure::LaneBit(mask)) => mask,
            Some(Pure::Op(XOR, args)) if args[1] == Value::TRUE => {
                let opposite = self.ballot(args[0]);
                self.binary_wide(XOR, opposite, u64::MAX.into())
            }
            _ => {
                let words = self.intern_words(Pure::Ballot(value), Facts::UNIFORM, self.lanes as usize / 32);
                Wide { lo: words[0], hi: words[words.len() - 1] }
            }
        };
        Wide { lo, hi: if self.lanes > 32 { hi } else { Value::ZERO } }
    }

    pub fn lane_bit(&mut self, mask: Wide) -> Value {
        let mask = Wide { lo: mask.lo, hi: if self.lanes > 32 { mask.hi } else { mask.lo } };
        if mask.lo == mask.hi && self.facts(mask.lo).boolean {
            return mask.lo;
        }
        self.truths_behind(mask, DEPTH).unwrap_or_else(|| self.intern(Pure::LaneBit(mask), Facts::TRUTH))
    }

    /// Works a mask that comes from ballots out from their truth values, so that the lanes need not wait for it.
    fn truths_behind(&mut self, mask: Wide, depth: u32) -> Option<Value> {
        if let Some(&known) = self.truths.get(&mask) {
            return Some(known);
        }
        let truths = match *self.pure(mask.lo)? {
            Pure::Ballot(value) if self.lanes == 32 || index(mask.hi)? == index(mask.lo)? + 1 => self.truth(value),
            Pure::Op(op @ (AND | OR | XOR), _) if depth > 0 => {
                let operands = self.wide_operands(mask, op)?;
                let found = operands.map(|operand| self.truths_behind(operand, depth - 1));
                found[0].or(found[1])?;
                let [a, b] = [0, 1].map(|which| found[which].unwrap_or_else(|| self.lane_bit(operands[which])));
                self.binary(op, a, b)
            }
            _ => return None,
        };
        self.truths.insert(mask, truths);
        Some(truths)
    }

    fn wide_operands(&self, mask: Wide, op: Op) -> Option<[Wide; 2]> {
        let (lo, hi) = (self.operands(mask.lo, op)?, self.operands(mask.hi, op)?);
        Some([0, 1].map(|which| Wide { lo: lo[which], hi: hi[which] }))
    }

    /// The number of the lowest lane in a mask, or else a multiple of the wave's size.
    pub fn lowest_lane(&mut self, mask: Wide) -> Value {
        let [low, high] = [mask.lo, mask.hi].map(|word| self.word(Op::Bit(BitOp::TrailingZeros), &[word]));
        if self.lanes == 32 {
            return low;
        }
        // An empty low word counts 32, and only then does the high word's count add to it.
        let low_is_empty = self.is_zero(mask.lo.into());
        let beyond = self.binary(AND, low_is_empty, high);
        self.binary(ADD, low, beyond)
    }

    /// A truth value.
    pub fn is_zero(&mut self, mask: Wide) -> Value {
        let any = self.binary(OR, mask.lo, mask.hi);
        self.binary(Op::Compare(Relation::EQ, Int::U32), any, 0)
    }

    /// Whether `inner` is sure to have no lane that `outer` lacks.
    pub fn is_within(&self, inner: Wide, outer: Wide) -> bool {
        self.has_only_bits_of(inner.lo, outer.lo, DEPTH) && self.has_only_bits_of(inner.hi, outer.hi, DEPTH)
    }

    fn has_only_bits_of(&self, inner: Value, outer: Value, depth: u32) -> bool {
        let is_within = |&operand: &Value| self.has_only_bits_of(operand, outer, depth - 1);
        match self.pure(inner) {
            _ if inner == outer => true,
            Some(Pure::Op(AND, args)) if depth > 0 => args.iter().any(is_within),
            Some(Pure::Op(OR | XOR, args)) if depth > 0 => args.iter().all(is_within),
            _ => false,
        }
    }
}
