//! Vector arithmetic on single floats of any size, and conversions.

use lanesmith_gcn::{Generation, Slot, Type};
use lanesmith_ir::{Float, FloatOp, Int, Note, Op, Relation, Round, Value, Wide};
use lanesmith_lanes::special::gcn;

use super::Outcome;
use super::floats::Floats;
use crate::mode::Mode;
use crate::semantics::Lifter;
use crate::semantics::bits::{self, pack};

impl Lifter<'_> {
    pub(super) fn float(&self, [x, y, z]: [Wide; 3]) -> Option<Outcome> {
        use FloatOp::*;
        let (b, f) = (self.b, self.floats(self.inst.row.ty(Slot::Src0))?);
        let flushing = f.flushing();
        let (min, max) = (|x, y| self.extremum(f, Min, x, y), |x, y| self.extremum(f, Max, x, y));
        let instead_of_infinity =
            |value, limit| f.choose(f.is_infinite(value), f.with_sign(limit, f.top(value)), value);
        let value = match self.name.stem {
            "add" => f.add(x, y),
            "sub" => f.apply(Sub, &[x, y]),
            "subrev" => f.apply(Sub, &[y, x]),
            "mul" => f.mul(x, y),
            "mul_legacy" => legacy_product(f, x, y),
            "mad_legacy" | "mac_legacy" if f.format == Float::F32 => flushing.add(legacy_product(flushing, x, y), z),
            "mad" | "mad_legacy" | "mac" | "madmk" | "madak" => flushing.add(flushing.mul(x, y), z),
            "fma" | "fma_legacy" | "fmac" | "fmamk" | "fmaak" => f.apply(Fma, &[x, y, z]),
            "mullit" => {
                let lowest = f.neg(f.largest());
                let lit = b.and(f.compare(Relation::GT, y, lowest), f.compare(Relation::GT, z, 0.into()));
                f.choose(lit, legacy_product(f, x, y), lowest)
            }
            "ldexp" => f.result(|policy| Op::Float(Scale, f.format, policy), &[&f.words(&[x])[..], &[y.lo]].concat()),
            "min" => min(x, y),
            "max" => max(x, y),
            "min3" => min(min(x, y), z),
            "max3" => max(max(x, y), z),
            "med3" => {
                let any_nan = b.or(f.compare(Relation::UNORDERED, x, y), f.is_nan(z));
                f.choose(any_nan, min(min(x, y), z), max(min(x, y), min(max(x, y), z)))
            }
            "min_legacy" => f.choose(f.compare(Relation::LT, x, y), x, y),
            "max_legacy" => f.choose(f.compare(Relation::GE, x, y), x, y),
            "trunc" => f.integral(Round::TowardZero, x),
            "ceil" => f.integral(Round::Up, x),
            "floor" => f.integral(Round::Down, x),
            "rndne" => f.integral(Round::NearestEven, x),
            "fract" => f.apply(MinOrNan, &[f.apply(Sub, &[x, f.integral(Round::Down, x)]), f.below_power(0)]),
            "frexp_mant" if self.generation == Generation::Gcn1_0 => {
                f.choose(f.is_infinite(x), f.neg(f.quiet(f.infinity())), f.split(x).0)
            }
            "frexp_exp" if self.generation == Generation::Gcn1_0 => {
                b.or(f.split(x).1, b.or(f.is_infinite(x), f.is_nan(x))).into()
            }
            "frexp_mant" => f.split(x).0,
            "frexp_exp" => f.split(x).1.into(),
            "rcp" | "rcp_iflag" => approximate(f, Rcp, x),
            "rcp_clamp" => instead_of_infinity(approximate(f, Rcp, x), f.largest()),
            "rcp_legacy" => instead_of_infinity(approximate(f, Rcp, x), 0.into()),
            "rsq" => approximate(f, Rsqrt, x),
            "rsq_clamp" => instead_of_infinity(approximate(f, Rsqrt, x), f.largest()),
            "rsq_legacy" => instead_of_infinity(approximate(f, Rsqrt, x), 0.into()),
            "sqrt" => approximate(f, Sqrt, x),
            "exp" | "exp_legacy" => approximate(f, Exp2, x),
            "log" | "log_legacy" => approximate(f, Log2, x),
            "log_clamp" => f.apply(MaxOrNan, &[approximate(f, Log2, x), f.neg(f.largest())]),
            "sin" => approximate(f, SinTurns, self.turns(f, x)),
            "cos" => approximate(f, CosTurns, self.turns(f, x)),
            "trig_preop" => b.op_wide(Op::Special(&gcn::TRIG_PREOP, 0), &[x.lo, x.hi, y.lo]),
            "div_scale" => return Some(super::divide::scale(f, x, y, z)),
            "div_fmas" => super::divide::fmas(f, [x, y, z], b.lane_bit(self.vcc())),
            "div_fixup" | "div_fixup_legacy" => super::divide::fixup(f, x, y, z),
            "pack" => {
                let half = |x| if f.policy.flush_inputs { f.apply(Canonicalize, &[x]) } else { x };
                pack(b, half(x).lo, half(y).lo).into()
            }
            stem => cube(f, stem, [x, y, z])?,
        };
        Some(value.into())
    }

    /// `min` or `max`. They have obeyed the subnormal mode since GCN 1.4.
    pub(super) fn extremum(&self, f: Floats, op: FloatOp, x: Wide, y: Wide) -> Wide {
        let f = if self.generation >= Generation::Gcn1_4 { f } else { f.exact() };
        let value = f.apply(op, &[x, y]);
        if !self.mode.has(Mode::IEEE) {
            return value;
        }
        [y, x].into_iter().fold(value, |value, source| f.choose(f.is_signalling(source), f.quiet(source), value))
    }

    /// Before GCN 1.4, a finite angle beyond 256 turns counts as none.
    fn turns(&self, f: Floats, x: Wide) -> Wide {
        if self.generation >= Generation::Gcn1_4 {
            return x;
        }
        let beyond = self.b.and(f.compare(Relation::GT, f.abs(x), f.power(8)), self.b.not(f.is_infinite(x)));
        f.choose(beyond, 0.into(), x)
    }

    pub(super) fn convert(&self, [x, y, z]: [Wide; 3]) -> Option<Wide> {
        let (b, row) = (self.b, self.inst.row);
        let (from, to) = (self.floats(row.ty(Slot::Src0)), self.floats(row.ty(Slot::Dst)));
        let signed = matches!(row.ty(Slot::Dst), Type::I16 | Type::I32 | Type::I16x2);
        let int = if signed { Int::S32 } else { Int::U32 };
        let narrow = |word| bits::saturate(b, word, 16, signed);
        let floor = |f: Floats, value| {
            let limit = b.xor(b.sar(x.lo, 31), 0x7fff_ffff);
            b.select(f.is_nan(x), limit, f.to_integer(int, Round::Down, value))
        };
        let word = match (self.name.stem, from, to) {
            ("cvt", Some(from), Some(to)) => return Some(to.convert(from, x)),
            ("cvt", None, Some(to)) => return Some(to.convert_integer(self.name.int(), x.lo)),
            ("cvt", Some(f), None) if row.ty(Slot::Dst).is_half() => narrow(f.to_integer(int, Round::TowardZero, x)),
            ("cvt", Some(f), None) => f.to_integer(int, Round::TowardZero, x),
            ("cvt_flr", Some(f), _) => floor(f, x),
            ("cvt_rpi", Some(f), _) => floor(f, f.rounding(Round::Down).add(x, f.power(-1))),
            ("cvt_off", _, Some(f)) => f.mul(f.convert_integer(Int::S32, b.field(x.lo, 0, 4, true)), f.power(-4)).lo,
            ("cvt_norm", Some(f), _) => self.normalise(f, x, signed)?,
            ("cvt_pknorm", Some(f), _) => pack(b, self.normalise(f, x, signed)?, self.normalise(f, y, signed)?),
            ("cvt_pkrtz", Some(f), _) => {
                let half = self.floats(Type::F16)?.rounding(Round::TowardZero);
                pack(b, half.convert(f, x).lo, half.convert(f, y).lo)
            }
            ("cvt_pk", None, _) => pack(b, narrow(x.lo), narrow(y.lo)),
            ("cvt_pk" | "cvt_pkaccum", Some(f), _) => {
                let byte = bits::saturate(b, f.to_integer(Int::U32, f.policy.round, x), 8, false);
                let first = b.shl(b.and(y.lo, 3), 3);
                b.merge_bits(b.shl(0xff, first), b.shl(byte, first), z.lo)
            }
            (stem, _, to) => {
                let byte: u32 = stem.strip_prefix("cvt_f32_ubyte")?.parse().ok()?;
                to?.exact().convert_integer(Int::S32, b.field(x.lo, 8 * byte, 8, false)).lo
            }
        };
        Some(word.into())
    }

    /// Maps [-1, 1] or [0, 1] onto the integers of 16 bits. A double holds the product exactly.
    fn normalise(&self, from: Floats, x: Wide, signed: bool) -> Option<Value> {
        let (b, f) = (self.b, self.floats(Type::F64)?.exact());
        let largest: u32 = if signed { 0x7fff } else { 0xffff };
        let scaled = f.mul(f.convert(from, x), f64::from(largest).to_bits().into());
        let rounded = bits::min(b, Int::S32, f.to_integer(Int::S32, Round::NearestEven, scaled), largest);
        Some(bits::max(b, Int::S32, rounded, if signed { largest.wrapping_neg() } else { 0 }))
    }
}

/// Zero times anything is zero.
fn legacy_product(f: Floats, x: Wide, y: Wide) -> Wide {
    f.choose(f.b.or(f.is_zero(x), f.is_zero(y)), 0.into(), f.mul(x, y))
}

/// These ignore the rounding mode. On singles, all but the sine and the cosine flush subnormals.
fn approximate(f: Floats, op: FloatOp, x: Wide) -> Wide {
    f.b.note(Note::Approximate);
    let flushes = f.format == Float::F32 && !matches!(op, FloatOp::SinTurns | FloatOp::CosTurns);
    if flushes { f.flushing() } else { f }.nearest().apply(op, &[x])
}

/// Which face of a cube a direction points at, and where.
fn cube(f: Floats, stem: &str, [x, y, z]: [Wide; 3]) -> Option<Wide> {
    let by_sign = |axis, positive, negative| f.choose(f.compare(Relation::LT, axis, 0.into()), negative, positive);
    let face =
        |axis, id: f32| by_sign(axis, Value::Const(id.to_bits()).into(), Value::Const((id + 1.0).to_bits()).into());
    let [on_x, on_y, on_z] = match stem {
        "cubeid" => [face(x, 0.0), face(y, 2.0), face(z, 4.0)],
        "cubesc" => [by_sign(x, f.neg(z), z), x, by_sign(z, x, f.neg(x))],
        "cubetc" => [f.neg(y), by_sign(y, z, f.neg(z)), f.neg(y)],
        "cubema" => [x, y, z].map(|axis| f.add(axis, axis)),
        _ => return None,
    };
    let outweighs = |this, other| f.compare(Relation::GE, f.abs(this), f.abs(other));
    Some(f.choose(f.b.and(outweighs(z, x), outweighs(z, y)), on_z, f.choose(outweighs(y, x), on_y, on_x)))
}
