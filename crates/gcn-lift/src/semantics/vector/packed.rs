//! Vector arithmetic on pairs of halves, mixed precision, and dot products.

use lanesmith_gcn::{Modifier, Slot, Type};
use lanesmith_ir::{BitOp, FloatOp, Int, IntOp, Note, Op, Value, Wide};

use crate::semantics::Lifter;
use crate::semantics::bits::{self, pack};

impl Lifter<'_> {
    /// Applies `op_sel`, `op_sel_hi`, `neg_lo` and `neg_hi`.
    pub(super) fn packed_source(&self, index: usize, mut pair: Value) -> Value {
        let b = self.b;
        let bit = |modifier| u32::from(self.inst.modifiers.bit(modifier, index));
        let halves = (bit(Modifier::OP_SEL), bit(Modifier::OP_SEL_HI));
        if halves != (0, 1) {
            let selectors = 0x0100_0100 + halves.0 * 0x0202 + halves.1 * 0x0202_0000;
            pair = b.op(Op::Bit(BitOp::Permute), &[pair, pair, selectors.into()]);
        }
        b.xor(pair, bit(Modifier::NEG) << 15 | bit(Modifier::NEG_HI) << 31)
    }

    pub(super) fn packed(&self, sources: [Value; 3]) -> Option<Value> {
        match self.name.stem {
            "dot2" | "dot2c" if self.inst.row.ty(Slot::Dst) == Type::F32 => self.float_dot(sources),
            stem if stem.starts_with("dot") => Some(self.integer_dot(sources)),
            stem if stem.contains("_mix") => self.mixed(sources),
            _ if self.name.suffix == "f16" => self.packed_float(sources),
            _ => self.packed_integer(sources),
        }
    }

    /// Applies `f` to the low halves and to the high ones.
    fn by_halves(&self, sources: [Value; 3], f: impl Fn([Value; 3]) -> Value) -> Value {
        let [low, high] = [0, 16].map(|first| f(sources.map(|pair| self.b.field(pair, first, 16, self.name.signed()))));
        pack(self.b, low, high)
    }

    fn packed_integer(&self, [x, y, z]: [Value; 3]) -> Option<Value> {
        let (b, signed, saturates) = (self.b, self.name.signed(), self.saturates());
        let each = |op, x: Value, y: Value| b.int(op, if signed { Int::S16x2 } else { Int::U16x2 }, x, y);
        Some(match self.name.stem {
            "pk_add" => each(if saturates { IntOp::AddSat } else { IntOp::Add }, x, y),
            "pk_sub" => each(if saturates { IntOp::SubSat } else { IntOp::Sub }, x, y),
            "pk_mul_lo" => each(IntOp::Mul, x, y),
            "pk_mad" if saturates => {
                self.by_halves([x, y, z], |[x, y, z]| bits::saturate(b, b.add(b.mul(x, y), z), 16, signed))
            }
            "pk_mad" => each(IntOp::Add, each(IntOp::Mul, x, y), z),
            "pk_min" => each(IntOp::Min, x, y),
            "pk_max" => each(IntOp::Max, x, y),
            "pk_lshlrev" => each(IntOp::Shl, y, b.and(x, 0x000f_000f)),
            "pk_lshrrev" | "pk_ashrrev" => each(IntOp::Shr, y, b.and(x, 0x000f_000f)),
            _ => return None,
        })
    }

    fn packed_float(&self, sources: [Value; 3]) -> Option<Value> {
        let (pairs, half) = (self.floats(Type::F16x2)?, self.floats(Type::F16)?);
        let extremum = |op| self.by_halves(sources, |[x, y, _]| self.extremum(half, op, x.into(), y.into()).lo);
        let [x, y, z] = sources.map(Wide::from);
        Some(match self.name.stem {
            "pk_add" => pairs.add(x, y).lo,
            "pk_mul" => pairs.mul(x, y).lo,
            "pk_fma" | "pk_fmac" => pairs.apply(FloatOp::Fma, &[x, y, z]).lo,
            "pk_min" => extremum(FloatOp::Min),
            "pk_max" => extremum(FloatOp::Max),
            _ => return None,
        })
    }

    /// A multiply-add on singles. `op_sel_hi` says which sources are halves, and `neg_hi` stands for `abs`.
    fn mixed(&self, sources: [Value; 3]) -> Option<Value> {
        let (b, single, half) = (self.b, self.floats(Type::F32)?, self.floats(Type::F16)?);
        let [x, y, z] = std::array::from_fn(|index| {
            let has = |modifier| self.inst.modifiers.bit(modifier, index);
            let mut value = Wide::from(sources[index]);
            if has(Modifier::OP_SEL_HI) {
                // An inline constant takes the size at which it is read.
                if let lanesmith_gcn::Operand::Float(constant) = self.inst[Slot::SOURCES[index]] {
                    value = u64::from(constant.f16_bits()).into();
                }
                value =
                    single.convert(half, b.field(value.lo, 16 * u32::from(has(Modifier::OP_SEL)), 16, false).into());
            }
            value = if has(Modifier::NEG_HI) { single.abs(value) } else { value };
            if has(Modifier::NEG) { single.neg(value) } else { value }
        });
        let flushing = single.flushing();
        let sum = if self.is_unfused() {
            flushing.add(flushing.mul(x, y), z)
        } else {
            single.apply(FloatOp::Fma, &[x, y, z])
        };
        Some(if self.inst.row.ty(Slot::Dst) == Type::F16 { half.convert(single, sum) } else { sum }.lo)
    }

    /// The manuals do not say how the sum is rounded. Here it is two fused steps, the low halves first.
    fn float_dot(&self, [x, y, z]: [Value; 3]) -> Option<Value> {
        let (b, single, half) = (self.b, self.floats(Type::F32)?.flushing(), self.floats(Type::F16)?.exact());
        b.note(Note::Approximate);
        let element = |pair, first| single.convert(half, b.field(pair, first, 16, false).into());
        let step = |sum, first| single.apply(FloatOp::Fma, &[element(x, first), element(y, first), sum]);
        Some([0, 16].into_iter().fold(z.into(), step).lo)
    }

    fn integer_dot(&self, [x, y, z]: [Value; 3]) -> Value {
        let (b, bits, signed) = (self.b, self.name.bits(), self.name.signed());
        let products = if bits == 8 {
            b.extend(b.op(Op::Dot4 { a_signed: signed, b_signed: signed }, &[x, y]), signed)
        } else {
            let product = |first| b.mul(b.field(x, first, bits, signed), b.field(y, first, bits, signed));
            (0..32)
                .step_by(bits as usize)
                .fold(0.into(), |sum: Wide, first| b.add_wide(sum, b.extend(product(first), signed)))
        };
        self.accumulate(products, z)
    }
}
