//! Every form of every instruction, in the order of the specification's chapters.

use lanesmith_ir::{BitOp, FloatOp, IntOp};

use super::Role::{Address, Addressable, Callee, Condition, Dst, Label, ParamAddress, Pointer, Receiver, Reg};
use super::Role::{Returned, Src, Update};
use super::restrictions::{ATOMIC_ACCESS, DP4A, FATOM, IATOM, NARROWS, PARAM_ACCESS, PLAIN_ACCESS, SUBVECTOR, WIDENS};
use super::{Field, Form, Of, Restriction, Role, Slot, Values};
use crate::lift::Sign::{Signed, Unsigned};
use crate::lift::{Lifter, control, convert, float, integer, logic, memory, movement, subgroup};

const fn form(opcode: &'static str, slots: &'static [Slot], operands: &'static [Role], lift: fn(&Lifter)) -> Form {
    Form { opcode, slots, operands, restrictions: &[], lift }
}

impl Form {
    const fn only(self, restrictions: &'static [Restriction]) -> Self {
        Self { restrictions, ..self }
    }
}

const fn one(field: Field, names: &'static str) -> Slot {
    Slot { field, values: Values::Names(names), optional: false }
}

const fn maybe(field: Field, names: &'static str) -> Slot {
    Slot { optional: true, ..one(field, names) }
}

const fn ty(names: &'static str) -> Slot {
    one(Field::Type, names)
}

const fn op(names: &'static str) -> Slot {
    one(Field::Op, names)
}

const fn to(names: &'static str) -> Slot {
    one(Field::To, names)
}

const fn from(names: &'static str) -> Slot {
    one(Field::From, names)
}

const fn fixed(name: &'static str) -> Slot {
    one(Field::Fixed, name)
}

const B32: Slot = ty("32b");
const B16_32: Slot = ty("16b 32b");
const INTS: Slot = ty("16b 32b 64b");
const INTS_X2: Slot = ty("16b 32b 64b 16bx2");
const INTS_X2_X4: Slot = ty("16b 32b 64b 16bx2 8bx4");
const FLOATS: Slot = ty("bf hf f df");
const FLOATS_X2: Slot = ty("bf hf f df bfx2 hfx2");
const SHORT_FLOATS_X2: Slot = ty("bf hf f bfx2 hfx2");
const SIGNED_TYPES: &str = "u8 s8 u16 s16 u32 s32 u64 s64";

const RND: Slot = maybe(Field::Rndmode, "re rd ru rz rna");
const FTZ: Slot = maybe(Field::Ftz, "ftz");
const DSAT: Slot = maybe(Field::Dsat, "dsat");
const NANP: Slot = maybe(Field::Nanp, "nanp");
const FAST: Slot = one(Field::Fast, "fast");
const FULL: Slot = fixed("full");
const OUTPUT: Slot = maybe(Field::Op, "quo rem");
const CI: Slot = one(Field::Ci, "ci");
const CO: Slot = one(Field::Co, "co");
const COP: Slot = op("eq ne gt ge lt le");
const COND: Slot = one(Field::Cond, "cond");
const INDEX: Slot = Slot { field: Field::Number, values: Values::Index, optional: false };
const TRUTH_TABLE: Slot = Slot { values: Values::TruthTable, ..INDEX };
const VEC: Slot = one(Field::Vec, "v2 v3 v4 v5 v6 v7 v8 v16 v32 v64");
const SUBVEC: Slot = Slot { optional: true, ..VEC };

const LOAD_SPACE: Slot = maybe(Field::Addrspace, "global generic shared private const");
const STORE_SPACE: Slot = maybe(Field::Addrspace, "global generic shared private");
const SYNC_SPACE: Slot = maybe(Field::Addrspace, "global generic shared");
const ATOM_SPACE: Slot = Slot { optional: false, ..SYNC_SPACE };
const WEAK: Slot = maybe(Field::Memorder, "weak");
const LOAD_ORDER: Slot = one(Field::Memorder, "relaxed acquire seq_cst");
const STORE_ORDER: Slot = one(Field::Memorder, "relaxed release seq_cst");
const ATOM_ORDER: Slot = maybe(Field::Memorder, "relaxed release acquire acq_rel");
const FENCE_ORDER: Slot = maybe(Field::Memorder, "acquire release acq_rel seq_cst");
const SCOPE: Slot = maybe(Field::Memscope, "workgroup gpu system");
const ATOM_CACHE: Slot = maybe(Field::Cache, "uc L2wb L3wb");
const LOAD_CACHE: Slot = maybe(
    Field::Cache,
    "L1uc.L2uc.L3uc L1uc.L2uc.L3c L1uc.L2c.L3uc L1uc.L2c.L3c L1c.L2uc.L3uc L1c.L2uc.L3c L1c.L2c.L3uc L1c.L2c.L3c \
     L1s.L2uc.L3uc L1s.L2uc.L3c L1s.L2c.L3uc L1s.L2c.L3c ri",
);
const STORE_CACHE: Slot = maybe(
    Field::Cache,
    "L1uc.L2uc.L3uc L1uc.L2uc.L3wb L1uc.L2wb.L3uc L1uc.L2wb.L3wb L1wt.L2uc.L3uc L1wt.L2uc.L3wb L1wt.L2wb.L3uc \
     L1wt.L2wb.L3wb L1s.L2uc.L3uc L1s.L2uc.L3wb L1s.L2wb.L3uc L1wb.L2uc.L3uc L1wb.L2wb.L3uc L1wb.L2uc.L3wb",
);
const MEMORY_VEC: Slot = maybe(Field::Vec, "v2 v3 v4 v8");
const MEMORY_TYPES: Slot = ty("8b 16b 32b 64b");
const ATOM_TYPES: Slot = ty("16b 32b 64b 128b");
const IATOM_OPS: Slot = op("add sub smin smax umin umax and or xor xchg incwrap decwrap");

const DST: Role = Dst(Of::Type);
const SRC: Role = Src(Of::Type);
const REG: Role = Reg(Of::Type);
const DST32: Role = Dst(Of::Bits(32));
const SRC32: Role = Src(Of::Bits(32));
const REG32: Role = Reg(Of::Bits(32));
const REG64: Role = Reg(Of::Bits(64));
const PRED_OUT: Role = Dst(Of::Pred);
const PRED_IN: Role = Reg(Of::Pred);

const UNARY: &[Role] = &[DST, SRC];
const BINARY: &[Role] = &[DST, SRC, SRC];
const TERNARY: &[Role] = &[DST, SRC, SRC, SRC];
const FULL_MUL: &[Role] = &[Dst(Of::Double), SRC, SRC];
const FULL_MAD: &[Role] = &[Dst(Of::Double), SRC, SRC, Src(Of::Double)];
const SHIFT: &[Role] = &[DST, SRC, SRC32];
const CONVERT: &[Role] = &[Dst(Of::To), Src(Of::From)];
const REDUCE: &[Role] = &[Update(Of::Type), REG, SRC32];

/// A packed type takes no immediate, so the scalar and packed syntax lines of an instruction share a row.
#[rustfmt::skip]
pub static FORMS: &[Form] = &[
    // Integer arithmetic.
    form("dp4a", &[op("ss us su uu"), DSAT, B32], TERNARY, integer::dot_product).only(DP4A),
    form("iabs", &[INTS], UNARY, integer::absolute),
    form("iadd", &[DSAT, INTS_X2_X4], BINARY, integer::add),
    form("ineg", &[INTS], UNARY, integer::negate),
    form("isub", &[DSAT, INTS_X2], BINARY, integer::subtract),
    form("sdiv", &[OUTPUT, INTS], BINARY, |l| integer::divide(l, Signed)),
    form("smad", &[FULL, B16_32], FULL_MAD, |l| integer::multiply_full(l, Signed)),
    form("smad", &[INTS_X2], TERNARY, |l| integer::multiply(l, Signed)),
    form("smax", &[INTS_X2_X4], BINARY, |l| integer::extreme(l, IntOp::Max, Signed)),
    form("smin", &[INTS_X2_X4], BINARY, |l| integer::extreme(l, IntOp::Min, Signed)),
    form("smul", &[FULL, B16_32], FULL_MUL, |l| integer::multiply_full(l, Signed)),
    form("smul", &[INTS_X2], BINARY, |l| integer::multiply(l, Signed)),
    form("uaddc", &[CI, B32], &[DST, SRC, SRC, PRED_IN], integer::add_with_carry),
    form("uaddc", &[CO, B32], &[DST, PRED_OUT, SRC, SRC], integer::add_with_carry),
    form("uaddc", &[CI, CO, B32], &[DST, PRED_OUT, SRC, SRC, PRED_IN], integer::add_with_carry),
    form("udiv", &[OUTPUT, INTS], BINARY, |l| integer::divide(l, Unsigned)),
    form("umad", &[FULL, B16_32], FULL_MAD, |l| integer::multiply_full(l, Unsigned)),
    form("umad", &[INTS], TERNARY, |l| integer::multiply(l, Unsigned)),
    form("umax", &[INTS_X2], BINARY, |l| integer::extreme(l, IntOp::Max, Unsigned)),
    form("umin", &[INTS_X2], BINARY, |l| integer::extreme(l, IntOp::Min, Unsigned)),
    form("umul", &[FULL, B16_32], FULL_MUL, |l| integer::multiply_full(l, Unsigned)),
    form("umul", &[INTS], BINARY, |l| integer::multiply(l, Unsigned)),

    // Floating point.
    form("fabs", &[FTZ, FLOATS_X2], UNARY, float::absolute),
    form("fadd", &[RND, FTZ, DSAT, FLOATS_X2], BINARY, |l| float::exact(l, FloatOp::Add)),
    form("fcos", &[FTZ, SHORT_FLOATS_X2], UNARY, |l| float::approximate(l, FloatOp::Cos)),
    form("fdiv", &[RND, FTZ, ty("f df")], BINARY, |l| float::exact(l, FloatOp::Div)),
    form("fdiv", &[FTZ, FAST, FLOATS], BINARY, |l| float::approximate(l, FloatOp::Div)),
    form("fexp2", &[FTZ, SHORT_FLOATS_X2], UNARY, |l| float::approximate(l, FloatOp::Exp2)),
    form("flog2", &[FTZ, SHORT_FLOATS_X2], UNARY, |l| float::approximate(l, FloatOp::Log2)),
    form("fmad", &[RND, FTZ, DSAT, FLOATS_X2], TERNARY, |l| float::exact(l, FloatOp::Fma)),
    form("fmax", &[FTZ, DSAT, NANP, FLOATS_X2], BINARY, |l| float::exact(l, float::maximum(l))),
    form("fmin", &[FTZ, DSAT, NANP, FLOATS_X2], BINARY, |l| float::exact(l, float::minimum(l))),
    form("fmul", &[FULL, RND, FTZ, DSAT, ty("bf hf")], FULL_MUL, float::multiply_full),
    form("fmul", &[RND, FTZ, DSAT, FLOATS_X2], BINARY, |l| float::exact(l, FloatOp::Mul)),
    form("fneg", &[FTZ, FLOATS_X2], UNARY, float::negate),
    form("frc", &[FTZ, ty("f")], UNARY, float::fraction),
    form("frcp", &[FTZ, SHORT_FLOATS_X2], UNARY, |l| float::approximate(l, FloatOp::Rcp)),
    form("frsqrt", &[FTZ, FAST, FLOATS_X2], UNARY, |l| float::approximate(l, FloatOp::Rsqrt)),
    form("fsin", &[FTZ, SHORT_FLOATS_X2], UNARY, |l| float::approximate(l, FloatOp::Sin)),
    form("fsqrt", &[RND, FTZ, ty("f df")], UNARY, |l| float::exact(l, FloatOp::Sqrt)),
    form("fsqrt", &[FTZ, FAST, FLOATS_X2], UNARY, |l| float::approximate(l, FloatOp::Sqrt)),
    form("fsub", &[RND, FTZ, DSAT, FLOATS_X2], BINARY, |l| float::exact(l, FloatOp::Sub)),
    form("ftanh", &[FTZ, SHORT_FLOATS_X2], UNARY, |l| float::approximate(l, FloatOp::Tanh)),

    // Logic and shifts.
    form("and", &[INTS], BINARY, |l| logic::bitwise(l, BitOp::And)),
    form("asr", &[INTS_X2], SHIFT, |l| logic::shift(l, IntOp::Shr, Signed)),
    form("bfi", &[B32], &[DST, SRC, SRC, SRC, SRC], logic::insert_field),
    form("bfn", &[TRUTH_TABLE, B32], TERNARY, logic::truth_table),
    form("bfrev", &[B32], UNARY, |l| logic::unary(l, BitOp::Reverse)),
    form("cbit", &[B16_32], UNARY, |l| logic::unary(l, BitOp::CountOnes)),
    form("fbh", &[B16_32], UNARY, logic::first_from_top),
    form("fbl", &[B16_32], UNARY, logic::first_from_bottom),
    form("not", &[INTS], UNARY, logic::not),
    form("or", &[INTS], BINARY, |l| logic::bitwise(l, BitOp::Or)),
    form("sbfe", &[B32], TERNARY, |l| logic::extract_field(l, Signed)),
    form("shr", &[INTS_X2], SHIFT, |l| logic::shift(l, IntOp::Shr, Unsigned)),
    form("shl", &[INTS_X2], SHIFT, |l| logic::shift(l, IntOp::Shl, Unsigned)),
    form("shf", &[op("l r"), B32], TERNARY, logic::funnel),
    form("ubfe", &[B32], TERNARY, |l| logic::extract_field(l, Unsigned)),
    form("xor", &[INTS], BINARY, |l| logic::bitwise(l, BitOp::Xor)),

    // Data movement and conversion.
    form("addrcast", &[to("generic"), from("private shared global const")], &[Dst(Of::ToAddress), Pointer], memory::to_generic),
    form("addrcast", &[to("global private shared"), from("generic")], &[Dst(Of::ToAddress), REG64], memory::from_generic),
    form("addrof", &[ty("32b 64b")], &[DST, Addressable], movement::copy),
    form("extract", &[fixed("dynamic"), VEC, B32], &[DST, Reg(Of::Vector), REG], movement::extract_dynamic),
    form("extract", &[INDEX, SUBVEC, B32], &[Dst(Of::Piece), Reg(Of::Container)], movement::extract).only(SUBVECTOR),
    form("f2i", &[to(SIGNED_TYPES), from("bf hf f df"), RND], CONVERT, convert::float_to_integer),
    form("fext", &[to("f df"), from("bf hf f")], CONVERT, convert::float_to_float).only(WIDENS),
    form("frnd", &[Slot { optional: false, ..RND }, FTZ, FLOATS], UNARY, |l| float::exact(l, FloatOp::RoundToIntegral)),
    form("ftrunc", &[to("bf hf f"), from("f df"), RND, FTZ, DSAT], CONVERT, convert::float_to_float).only(NARROWS),
    form("ftrunc2", &[to("bfx2 hfx2"), RND, FTZ, DSAT], &[Dst(Of::To), REG32, REG32], convert::pack_floats),
    form("i2f", &[to("bf hf f df"), from(SIGNED_TYPES), RND, DSAT], CONVERT, convert::integer_to_float),
    form("insert", &[fixed("dynamic"), VEC, B32], &[Update(Of::Vector), REG, REG], movement::insert_dynamic),
    form("insert", &[INDEX, SUBVEC, B32], &[Update(Of::Container), Reg(Of::Piece)], movement::insert).only(SUBVECTOR),
    form("isaddr", &[one(Field::Addrspace, "private shared global")], &[DST32, REG64], memory::is_address),
    form("mov", &[ty("8b 16b 32b 64b 128b")], &[Dst(Of::Span), Src(Of::Span)], movement::copy),
    form("pf2i", &[to("u16x2 s16x2"), from("bfx2 hfx2"), RND], CONVERT, convert::packed_to_integers),
    form("sext", &[to("16b 32b 64b"), from("8b 16b 32b")], CONVERT, |l| convert::resize(l, Signed)).only(WIDENS),
    form("trunc", &[to("8b 16b 32b"), from("16b 32b 64b")], CONVERT, |l| convert::resize(l, Unsigned)).only(NARROWS),
    form("zext", &[to("16b 32b 64b"), from("8b 16b 32b")], CONVERT, |l| convert::resize(l, Unsigned)).only(WIDENS),

    // Comparison and selection.
    form("scmp", &[COP, INTS], &[PRED_OUT, SRC, SRC], |l| integer::compare(l, Signed)),
    form("scmp", &[COP, INTS], &[DST32, SRC, SRC], |l| integer::compare(l, Signed)),
    form("ucmp", &[COP, INTS], &[PRED_OUT, SRC, SRC], |l| integer::compare(l, Unsigned)),
    form("ucmp", &[COP, INTS], &[DST32, SRC, SRC], |l| integer::compare(l, Unsigned)),
    form("ucmp", &[COP, ty("16bx2")], BINARY, |l| integer::compare(l, Unsigned)),
    form("fcmp", &[COP, FTZ, FLOATS], &[PRED_OUT, SRC, SRC], float::compare),
    form("fcmp", &[COP, FTZ, FLOATS], &[DST32, SRC, SRC], float::compare),
    form("fcmp", &[COP, FTZ, ty("bfx2 hfx2")], BINARY, float::compare),
    form("sel", &[INTS], &[DST, SRC, SRC, Condition], movement::select),
    form("sel", &[INTS], &[DST, SRC, SRC, REG], movement::select_by_value),

    // Control flow.
    form("call", &[], &[Receiver, Callee], control::call),
    form("call", &[COND], &[Condition, Receiver, Callee], control::call),
    form("goto", &[], &[Label], control::goto),
    form("goto", &[COND], &[Condition, Label], control::goto),
    form("return", &[], &[], control::leave),
    form("return", &[], &[Returned], control::leave),
    form("return", &[COND], &[Condition], control::leave),
    form("return", &[COND], &[Condition, Returned], control::leave),

    // Sub-groups.
    form("fred", &[op("min max absmax"), NANP, SHORT_FLOATS_X2], REDUCE, subgroup::reduce_floats),
    form("ired", &[op("sum smin smax umin umax and or xor absmax"), B16_32], REDUCE, subgroup::reduce_integers),
    form("redfirstidx", &[B32], UNARY, subgroup::first_index),
    form("shfl", &[op("up dn xor idx"), maybe(Field::Sg, "sg"), B32], &[Update(Of::Type), REG, SRC, SRC], subgroup::shuffle),

    // Memory and atomics.
    form("fatom", &[ATOM_SPACE, ATOM_ORDER, SCOPE, ATOM_CACHE, op("add sub min max"), FLOATS], &[DST, Address, REG], memory::atomic).only(FATOM),
    form("fatom", &[ATOM_SPACE, ATOM_ORDER, SCOPE, ATOM_CACHE, op("cas"), FLOATS], &[DST, Address, REG, REG], memory::atomic).only(FATOM),
    form("iatom", &[ATOM_SPACE, ATOM_ORDER, SCOPE, ATOM_CACHE, IATOM_OPS, ATOM_TYPES], &[DST, Address, REG], memory::atomic).only(IATOM),
    form("iatom", &[ATOM_SPACE, ATOM_ORDER, SCOPE, ATOM_CACHE, op("inc dec"), ATOM_TYPES], &[DST, Address], memory::atomic).only(IATOM),
    form("iatom", &[ATOM_SPACE, ATOM_ORDER, SCOPE, ATOM_CACHE, op("cas"), ATOM_TYPES], &[DST, Address, REG, REG], memory::atomic).only(IATOM),
    form("ld", &[LOAD_SPACE, WEAK, LOAD_CACHE, MEMORY_VEC, MEMORY_TYPES], &[Dst(Of::Vector), Address], memory::load).only(PLAIN_ACCESS),
    form("ld", &[SYNC_SPACE, LOAD_ORDER, SCOPE, ATOM_CACHE, ATOM_TYPES], &[DST, Address], memory::load).only(ATOMIC_ACCESS),
    form("ld", &[fixed("param"), MEMORY_VEC, MEMORY_TYPES], &[Dst(Of::Vector), ParamAddress], memory::load_param).only(PARAM_ACCESS),
    form("st", &[STORE_SPACE, WEAK, STORE_CACHE, MEMORY_VEC, MEMORY_TYPES], &[Address, Reg(Of::Vector)], memory::store).only(PLAIN_ACCESS),
    form("st", &[SYNC_SPACE, STORE_ORDER, SCOPE, ATOM_CACHE, ATOM_TYPES], &[Address, REG], memory::store).only(ATOMIC_ACCESS),

    // Synchronisation.
    form("barrier", &[fixed("workgroup")], &[], control::barrier),
    form("fence", &[maybe(Field::Addrspace, "shared generic"), FENCE_ORDER, one(Field::Memscope, "workgroup gpu")], &[], memory::fence),
    form("fence", &[one(Field::Addrspace, "global"), FENCE_ORDER, Slot { optional: false, ..SCOPE }], &[], memory::fence),
    form("fence", &[one(Field::Memscope, "subgroup")], &[], memory::fence),

    // Not in the specification, but printed by LLVM's back end.
    form("bfe", &[B32], TERNARY, |l| logic::extract_field(l, Unsigned)),
    form("usubb", &[CI, B32], &[DST, SRC, SRC, PRED_IN], integer::subtract_with_borrow),
    form("usubb", &[CO, B32], &[DST, PRED_OUT, SRC, SRC], integer::subtract_with_borrow),
    form("usubb", &[CI, CO, B32], &[DST, PRED_OUT, SRC, SRC, PRED_IN], integer::subtract_with_borrow),
];
