//! Vector arithmetic on integers. Halves arrive extended to words, so they share the formulas of words.

use lanesmith_gcn::{Generation, Modifier, Slot, Type};
use lanesmith_ir::{BitOp, Int, IntOp, Op, Relation, Value, Wide};
use lanesmith_lanes::special::gcn;

use super::Outcome;
use crate::semantics::Lifter;
use crate::semantics::bits::{self, find_leading, find_one, max, min, ones, unary};

const BYTES: u32 = 0x0101_0101;

impl Lifter<'_> {
    /// Operations with a result of one word and no carry.
    pub(super) fn integer(&self, [x, y, z]: [Value; 3]) -> Option<Value> {
        if self.inst.row.ty(Slot::Sdst) != Type::Void {
            return None;
        }
        let (b, name) = (self.b, self.name);
        let (int, signed) = (name.int(), name.signed());
        let count = |count| b.and(count, 31);
        let ones_in = |word| unary(b, BitOp::CountOnes, word);
        Some(match name.stem {
            "mov" | "movreld" | "movrels" | "movrelsd" | "movrelsd_2" => x,
            "add" | "add_nc" => self.sum(IntOp::Add, IntOp::AddSat, x, y),
            "sub" | "sub_nc" => self.sum(IntOp::Sub, IntOp::SubSat, x, y),
            "subrev" | "subrev_nc" => self.sum(IntOp::Sub, IntOp::SubSat, y, x),
            "add3" => b.add(b.add(x, y), z),
            "xad" => b.add(b.xor(x, y), z),
            "lshl_add" => b.add(b.shl(x, count(y)), z),
            "add_lshl" => b.shl(b.add(x, y), count(z)),
            "mul_lo" => b.mul(x, y),
            "mul_hi" => self.product(x, y).hi,
            "mul" => self.accumulate(self.product(x, y), Value::ZERO),
            "mad" | "mad_legacy" => self.accumulate(self.product(x, y), z),
            "min" => min(b, int, x, y),
            "max" => max(b, int, x, y),
            "min3" => min(b, int, min(b, int, x, y), z),
            "max3" => max(b, int, max(b, int, x, y), z),
            "med3" => max(b, int, min(b, int, x, y), min(b, int, max(b, int, x, y), z)),
            "not" => b.not(x),
            "and" => b.and(x, y),
            "or" => b.or(x, y),
            "xor" => b.xor(x, y),
            "xnor" => b.not(b.xor(x, y)),
            "or3" => b.or(b.or(x, y), z),
            "xor3" => b.xor(b.xor(x, y), z),
            "and_or" => b.or(b.and(x, y), z),
            "lshl_or" => b.or(b.shl(x, count(y)), z),
            "bfi" => b.xor(b.and(b.xor(y, z), x), z),
            "bfm" => b.shl(ones(b, count(x)), count(y)),
            "bfe" => bits::extract(b, x, count(y), count(z), signed),
            "alignbit" => b.funnel_right(y, x, z),
            "alignbyte" => b.funnel_right(y, x, b.shl(z, 3)),
            "perm" => self.permute(x, y, z),
            "bfrev" => unary(b, BitOp::Reverse, x),
            "ffbh" => find_leading(b, &[x], signed),
            "ffbl" => find_one(b, BitOp::TrailingZeros, &[x]),
            "bcnt" => b.add(ones_in(x), y),
            "mbcnt_lo" => b.add(ones_in(b.and(x, ones(b, self.lane()))), y),
            "mbcnt_hi" => b.add(ones_in(b.and(x, ones(b, b.int(IntOp::SubSat, Int::U32, self.lane(), 32)))), y),
            "lerp" => self.average_bytes(x, y, z),
            "sad" => self.accumulate(self.distance(x, y, name.bits()).into(), z),
            "sad_hi" => self.accumulate(b.shl(self.distance(x, y, 8), 16).into(), z),
            "msad" => self.accumulate(self.masked_distance(x, y).into(), z),
            "sat_pk" => {
                let clamped = min(b, Int::S16x2, max(b, Int::S16x2, x, 0), 0x00ff_00ff);
                b.op(Op::Bit(BitOp::Permute), &[clamped, Value::ZERO, 0xffff_0200.into()])
            }
            "screen_partition_4se" => b.op(Op::Special(&gcn::SCREEN_PARTITION, 0), &[x]),
            _ => return None,
        })
    }

    /// Operations that read or write a lane mask or two words.
    pub(super) fn wide_integer(&self, [x, y, z]: [Wide; 3]) -> Option<Outcome> {
        let b = self.b;
        let carry_in = || if self.inst[Slot::Src2].is_none() { Value::FALSE } else { b.lane_bit(z) };
        let carried = |(value, carry), limit: u32| {
            let value: Value = if self.saturates() { b.select(carry, limit, value) } else { value };
            Outcome { value: value.into(), carry: Some(carry) }
        };
        Some(match self.name.stem {
            "cndmask" => b.select(carry_in(), y.lo, x.lo).into(),
            "add" | "add_co" | "addc" | "addc_co" | "add_co_ci" => {
                carried(b.add_with_carry(x.lo, y.lo, carry_in()), !0)
            }
            "sub" | "sub_co" | "subb" | "subb_co" | "sub_co_ci" => {
                carried(b.sub_with_borrow(x.lo, y.lo, carry_in()), 0)
            }
            "subrev" | "subrev_co" | "subbrev" | "subbrev_co" | "subrev_co_ci" => {
                carried(b.sub_with_borrow(y.lo, x.lo, carry_in()), 0)
            }
            "lshl" | "lshr" | "ashr" => bits::shift(b, self.name, x, y.lo).into(),
            "lshlrev" | "lshrrev" | "ashrrev" => bits::shift(b, self.name, y, x.lo).into(),
            "mad" => self.wide_multiply_add(x.lo, y.lo, z),
            "qsad" | "qsad_pk" | "mqsad" | "mqsad_pk" => {
                let [d0, d1, d2, d3] = self.quad_distances(x, y.lo);
                let op = if self.saturates() { IntOp::AddSat } else { IntOp::Add };
                let add = |low, high, sums| b.int(op, Int::U16x2, bits::pack(b, low, high), sums);
                Wide { lo: add(d0, d1, z.lo), hi: add(d2, d3, z.hi) }.into()
            }
            _ => return None,
        })
    }

    /// `clamp` has applied to integers since GCN 1.2.
    pub(super) fn saturates(&self) -> bool {
        self.inst.has(Modifier::CLAMP) && self.generation >= Generation::Gcn1_2
    }

    fn saturate_to_destination(&self, word: Value) -> Value {
        let is_half = self.inst.row.ty(Slot::Dst).is_half();
        if is_half { bits::saturate(self.b, word, 16, self.name.signed()) } else { word }
    }

    fn sum(&self, wrapping: IntOp, saturating: IntOp, x: Value, y: Value) -> Value {
        if self.saturates() {
            self.saturate_to_destination(self.b.int(saturating, self.name.int(), x, y))
        } else {
            self.b.int(wrapping, Int::U32, x, y)
        }
    }

    fn product(&self, x: Value, y: Value) -> Wide {
        let (b, signed) = (self.b, self.name.signed());
        let factor = |word| if self.name.bits() == 24 { b.field(word, 0, 24, signed) } else { word };
        b.mul_full(factor(x), factor(y), signed)
    }

    /// The sum, which saturates as a whole.
    pub(super) fn accumulate(&self, exact: Wide, addend: Value) -> Value {
        let (b, signed) = (self.b, self.name.signed());
        if !self.saturates() {
            return b.add(exact.lo, addend);
        }
        let sum = b.add_wide(exact, b.extend(addend, signed));
        let limit = if signed { b.xor(b.sar(sum.hi, 31), 0x7fff_ffff) } else { Value::TRUE };
        self.saturate_to_destination(b.select(b.eq(sum.hi, b.extend(sum.lo, signed).hi), sum.lo, limit))
    }

    /// The carry is bit 64 of the exact sum.
    fn wide_multiply_add(&self, x: Value, y: Value, addend: Wide) -> Outcome {
        let (b, signed) = (self.b, self.name.signed());
        let product = b.mul_full(x, y, signed);
        let sum = b.add_wide(product, addend);
        let mut carry = b.compare_wide(Relation::LT, false, sum, addend);
        let (mut overflows, mut limit) = (carry, Wide::from(u64::MAX));
        if signed {
            carry = b.xor(carry, b.sar(b.xor(product.hi, addend.hi), 31));
            overflows = b.xor(carry, b.sar(sum.hi, 31));
            limit = Wide { lo: b.not(carry), hi: b.xor(carry, 0x7fff_ffff) };
        }
        Outcome { value: if self.saturates() { b.select_wide(overflows, limit, sum) } else { sum }, carry: Some(carry) }
    }

    /// Selectors 8 to 11 give the sign of an odd byte, 12 gives zero, and the rest give all ones.
    fn permute(&self, high: Value, low: Value, selectors: Value) -> Value {
        let b = self.b;
        let from = |least: u32| b.compare(Relation::GE, Int::U8x4, selectors, least * BYTES);
        let signs = b.int(IntOp::Sub, Int::U8x4, b.int(IntOp::Add, Int::U8x4, selectors, selectors), 7 * BYTES);
        let picked = b.op(Op::Bit(BitOp::Permute), &[low, high, b.merge_bits(from(8), signs, selectors)]);
        b.or(picked, from(13))
    }

    fn average_bytes(&self, x: Value, y: Value, round_up: Value) -> Value {
        let b = self.b;
        let differ = b.xor(x, y);
        let floor = b.add(b.and(x, y), b.and(b.shr(differ, 1), 0x7f * BYTES));
        b.add(floor, b.and(b.and(differ, round_up), BYTES))
    }

    /// The sum of the absolute differences of elements with this many bits.
    fn distance(&self, x: Value, y: Value, bits: u32) -> Value {
        let b = self.b;
        let gaps = |int| b.sub(max(b, int, x, y), min(b, int, x, y));
        match bits {
            8 => b.op(Op::Dot4 { a_signed: false, b_signed: false }, &[gaps(Int::U8x4), BYTES.into()]),
            16 => b.add(b.and(gaps(Int::U16x2), 0xffff), b.shr(gaps(Int::U16x2), 16)),
            _ => gaps(Int::U32),
        }
    }

    /// Leaves out the bytes that are zero in the reference.
    fn masked_distance(&self, x: Value, reference: Value) -> Value {
        self.distance(self.b.and(x, self.b.compare(Relation::NE, Int::U8x4, reference, 0)), reference, 8)
    }

    /// The distances from the reference of the words at the first four bytes.
    fn quad_distances(&self, bytes: Wide, reference: Value) -> [Value; 4] {
        [0, 8, 16, 24].map(|first| self.b.funnel_right(bytes.lo, bytes.hi, first)).map(|word| {
            let masked = self.name.stem.starts_with('m');
            if masked { self.masked_distance(word, reference) } else { self.distance(word, reference, 8) }
        })
    }

    /// `v_mqsad_u32_u8`, the only operation with four words.
    pub(super) fn quad_sad_words(&self, [bytes, reference, _]: [Wide; 3]) -> [Value; 4] {
        let distances = self.quad_distances(bytes, reference.lo);
        std::array::from_fn(|word| self.accumulate(distances[word].into(), self.word(Slot::Src2, word as u8)))
    }
}
