//! The two 8-bit float formats. Results are rounded to nearest even, and saturate.

use lanesmith_ir::{Float, FloatOp, Int, IntOp, Value};

use super::Lifter;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Fp8 {
    fraction_bits: u32,
    greatest: u32,
}

const E4M3: Fp8 = Fp8 { fraction_bits: 3, greatest: 448f32.to_bits() };
const E5M2: Fp8 = Fp8 { fraction_bits: 2, greatest: 57344f32.to_bits() };
pub const FP8_FORMATS: [(&str, Fp8); 2] = [("E4M3", E4M3), ("E5M2", E5M2)];

const NAN: u32 = 0x7f;

impl Fp8 {
    /// The float's exponent field for this format's least normal number.
    fn least_exponent(self) -> u32 {
        129 - (1 << (6 - self.fraction_bits))
    }

    pub fn narrow(self, x: &Lifter, single: Value) -> Value {
        let (dropped, least) = (23 - self.fraction_bits, self.least_exponent());
        let size = x.int(IntOp::Min, Int::U32, x.and(single, u32::MAX >> 1), self.greatest);
        let half_less_even = x.add(x.field(size, dropped, 1, false), (1u32 << (dropped - 1)) - 1);
        let normal = x.sub(x.shr(x.add(size, half_less_even), dropped), (least - 1) << self.fraction_bits);
        // The last place of this float is worth the least subnormal, so adding it rounds.
        let anchor = (least + dropped) << 23;
        let subnormal = x.sub(x.plain_float(FloatOp::Add, Float::F32, &[size, anchor.into()]), anchor);
        let bits = x.or(x.select(x.below(size, least << 23), subnormal, normal), x.and(x.shr(single, 24), 0x80));
        x.select(x.is_nan(Float::F32, &[single]), NAN, bits)
    }

    /// Gives a half, which is exact.
    pub fn widen(self, x: &Lifter, byte: Value) -> Value {
        const TWO_TO_THE_8: u32 = 0x5c00;
        if self == E5M2 {
            return x.plain_float(FloatOp::Canonicalize, Float::F16, &[x.shl(byte, 8)]);
        }
        let size = x.and(byte, 0x7f);
        let small = x.or(x.shl(size, 7), x.shl(x.and(byte, 0x80), 8));
        x.select(x.eq(size, NAN), 0x7fff, x.plain_float(FloatOp::Mul, Float::F16, &[small, TWO_TO_THE_8.into()]))
    }
}
