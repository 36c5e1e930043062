// PTX instructions that CUDA C++ has no name for.
#include "harness.h"

// The inputs are `a`, `b` and `c` (32 bits), `x`, `y` and `z` (16 bits), or `%1`, `%2` and `%3` (64 bits).
// The result is `d`, `h` or `%0`.
#define RUN(code)                                                                                                     \
    [=] {                                                                                                              \
        u64 result;                                                                                                    \
        asm("{ .reg .b32 a, b, c, d, e; .reg .b16 x, y, z, h; .reg .b64 w; .reg .pred p, q;"                           \
            "cvt.u32.u64 a, %1; cvt.u32.u64 b, %2; cvt.u32.u64 c, %3;"                                                 \
            "cvt.u16.u64 x, %1; cvt.u16.u64 y, %2; cvt.u16.u64 z, %3;" code "; }"                                      \
            : "=l"(result)                                                                                             \
            : "l"(A), "l"(B), "l"(C));                                                                                 \
        return result;                                                                                                 \
    }()
#define LONG(T, code, host) PUT(ON(as<T>(RUN(code)), (T)(host)))
#define WORD(T, code, host) LONG(T, code "; cvt.u64.u32 %0, d", host)
#define SHORT(T, code, host) LONG(T, code "; cvt.u64.u16 %0, h", host)

#ifndef __CUDACC__
static u32 ones(u32 count) { return count >= 32 ? ~0u : (1u << count) - 1; }
static u32 extract(u32 a, u32 first, u32 count) { return first > 31 ? 0 : a >> first & ones(count); }
static u32 extended(u32 a, u32 count) {
    return count == 0 ? 0 : count > 31 ? a : (i32)(a << (32 - count)) >> (32 - count);
}
static u32 permuted(u32 a, u32 b, u32 c) {
    u32 bytes = __byte_perm(a, b, c), signs = __byte_perm(0xff00, 0, c >> 3 & 0x1111);
    return (bytes & ~signs) | (__vcmplts4(bytes, 0) & signs);
}
template <class T> static T flushed(T a) {
    return std::fabs((float)a) < (sizeof(T) == 2 ? 0x1p-14f : 0x1p-126f) ? T(a * T(0.0f)) : a;
}
template <class T> static T clamped(double a) { return a != a ? 0 : saturate<T>(std::clamp(a, -1e12, 1e12)); }
static float with_nan(float a, float b, float result) { return a != a || b != b ? NAN : result; }
#endif

ARITHMETIC(fields) {
    VIEW(u32);
    WORD(u32, "and.b32 b, b, 63; bfe.u32 d, a, b, c", extract(a, b & 63, c & 255));
    WORD(u32, "bfe.s32 d, a, 5, 11", extended(a >> 5, 11));
    WORD(u32, "and.b32 c, c, 31; bfi.b32 d, a, b, c, 9", (b & ~(511u << c % 32)) | (a & 511) << c % 32);
    WORD(u32, "bfind.s32 d, a", 31 - __clz(a ^ (i32)a >> 31)); WORD(u32, "bfind.u64 d, %1", 63 - __clzll(A));
    WORD(u32, "bfind.shiftamt.u32 d, a", a ? __clz(a) : -1);
    WORD(u32, "bmsk.clamp.b32 d, a, b", a > 31 ? 0 : ones(b) << a);
    WORD(u32, "bmsk.wrap.b32 d, a, b", ones(b % 32) << a % 32);
    WORD(u32, "szext.clamp.s32 d, a, b", extended(a, b)); WORD(u32, "szext.wrap.u32 d, a, b", a & ones(b % 32));
    WORD(u32, "shl.b32 d, a, b", b > 31 ? 0 : a << b); WORD(u32, "shr.s32 d, a, b", (i32)a >> min(b, 31u));
    LONG(u64, "shl.b64 %0, %1, b", b > 63 ? 0 : A << b); LONG(u64, "shr.s64 %0, %1, b", (i64)A >> min(b, 63u));
    LONG(u64, "shr.u64 %0, %1, b", b > 63 ? 0 : A >> b); SHORT(u16, "shr.s16 h, x, b", (i16)a >> min(b, 15u));
    WORD(u32, "prmt.b32 d, a, b, c", permuted(a, b, c)); WORD(u32, "prmt.b32.f4e d, a, b, c", join(a, b) >> c % 4 * 8);
    WORD(u32, "prmt.b32.rc8 d, a, b, c", (u8)(a >> c % 4 * 8) * 0x01010101u);
    WORD(u32, "prmt.b32.rc16 d, a, b, c", (u16)(a >> c % 2 * 16) * 0x00010001u);
    WORD(u32, "lop3.b32 d, a, b, c, 0x1e", a ^ (b | c)); WORD(u32, "cnot.b32 d, a", !a);
    WORD(u32, "slct.b32.s32 d, a, b, c", (i32)c >= 0 ? a : b); WORD(u32, "fns.b32 d, a, 0, 2", __ffs(a & (a - 1)) - 1);
}

ARITHMETIC(carries) {
    VIEW(u32);
    typedef unsigned __int128 u128;
    WORD(u32, "add.cc.u32 d, a, b; addc.cc.u32 d, c, a; addc.u32 d, 0, 0", ((u64)c + a + (((u64)a + b) >> 32)) >> 32);
    WORD(u32, "sub.cc.u32 d, a, b; subc.cc.u32 d, c, a; subc.u32 d, 0, 0", ((i64)c - a - (a < b)) >> 32);
    WORD(u32, "mad.lo.cc.u32 d, a, b, c; madc.hi.u32 d, a, b, a", (((u64)a * b + c) >> 32) + a);
    WORD(u32, "mad.lo.cc.u32 d, a, b, c; madc.hi.cc.u32 d, a, b, a; addc.u32 d, d, 7",
         ((u128)a * b + join(c, a) >> 32) + ((u128)a * b + join(c, a) >> 64) + 7);
    WORD(u32, "mad.hi.cc.s32 d, a, b, c; addc.u32 d, d, 0", __mulhi(a, b) + c + (((u64)(u32)__mulhi(a, b) + c) >> 32));
    LONG(u64, "mad.lo.cc.u64 w, %1, %2, %3; madc.hi.u64 %0, %1, %2, %1", (u64)(((u128)A * B + C) >> 64) + A);
    LONG(u64, "sub.cc.u64 w, %1, %2; subc.u64 %0, %3, %1", C - A - (A < B));
    WORD(i32, "add.sat.s32 d, a, b", saturate<i32>((i64)(i32)a + (i32)b));
    WORD(i32, "sub.sat.s32 d, a, b", saturate<i32>((i64)(i32)a - (i32)b));
    WORD(i32, "mad.hi.sat.s32 d, a, b, c", saturate<i32>((i64)__mulhi(a, b) + (i32)c));
    WORD(u32, "mul24.hi.u32 d, a, b", (u64)(a & 0xffffff) * (b & 0xffffff) >> 16);
    WORD(u32, "mad.wide.s16 d, x, y, c", (i16)a * (i16)b + c);
    SHORT(u16, "mul.hi.u16 h, x, y", (u32)(u16)a * (u16)b >> 16);
    LONG(u64, "sad.u64 %0, %1, %2, %3", max(A, B) - min(A, B) + C);
    WORD(u32, "vadd.s32.s32.s32.sat d, a.b1, b.h1", (i8)(a >> 8) + (i16)(b >> 16));
    WORD(u32, "vabsdiff.u32.u32.u32.add d, a, b, c", __usad(a, b, c));
    WORD(u32, "vabsdiff4.u32.u32.u32.add d, a, b, c", __vsadu4(a, b) + c);
    WORD(u32, "vmax.s32.s32.s32.min d, a, b, c", min(max((i32)a, (i32)b), (i32)c));
    WORD(u32, "vshl.u32.u32.u32.clamp.add d, a.b0, b.b0, c", ((u64)(u8)a << min<u32>((u8)b, 32)) + c);
}

ARITHMETIC(narrowing) {
    VIEW(float);
    i32 i = A, j = B;
    WORD(u32, "cvt.rzi.u8.f32 d, a", clamped<u8>(trunc(a))); WORD(u32, "cvt.rni.s8.f32 d, a", clamped<i8>(rint(a)));
    WORD(u32, "cvt.rni.u8.f32 d, a", clamped<u8>(rint(a))); WORD(u32, "cvt.rzi.s8.f32 d, a", clamped<i8>(trunc(a)));
    WORD(u32, "cvt.rmi.s16.f32 d, a", clamped<i16>(floor(a))); WORD(u32, "cvt.rpi.u16.f32 d, a", clamped<u16>(ceil(a)));
    WORD(u32, "cvt.rpi.ftz.s32.f32 d, a", clamped<i32>(ceil(flushed(a))));
    WORD(u32, "cvt.rni.u8.f32 d, a; cvt.rni.u8.f32 e, b; prmt.b32 d, d, e, 0x2240",
         clamped<u8>(rint(a)) | clamped<u8>(rint(b)) << 8);
    WORD(u32, "cvt.rni.s32.f32 d, a; cvt.rni.s32.f32 e, b; cvt.pack.sat.s8.s32.b32 d, d, e, c",
         (u32)C << 16 | (u8)clamped<i8>(rint(a)) << 8 | (u8)clamped<i8>(rint(b)));
    WORD(u32, "cvt.rzi.s32.f32 d, a; cvt.rzi.s32.f32 e, b; cvt.pack.sat.u8.s32.b32 d, d, e, c",
         (u32)C << 16 | clamped<u8>(trunc(a)) << 8 | clamped<u8>(trunc(b)));
    WORD(u32, "cvt.sat.s8.s32 d, a", saturate<i8>(i)); WORD(u32, "cvt.sat.u8.s32 d, a", saturate<u8>(i));
    WORD(u32, "cvt.sat.u16.u32 d, a", saturate<u16>((u32)i)); WORD(u32, "cvt.sat.s16.s32 d, a", saturate<i16>(i));
    WORD(u32, "cvt.sat.s32.s64 d, %1", saturate<i32>(A)); WORD(u32, "cvt.sat.u8.s16 d, x", saturate<u8>((i16)i));
    WORD(u32, "cvt.pack.sat.u16.s32 d, a, b", saturate<u16>(i) << 16 | saturate<u16>(j));
    WORD(u32, "cvt.pack.sat.s8.s32.b32 d, a, b, c", (u32)C << 16 | (u8)saturate<i8>(i) << 8 | (u8)saturate<i8>(j));
    WORD(u32, "shr.u32 e, c, 16; cvt.pack.sat.u8.s32.b32 d, a, b, e",
         ((u32)C & ~0xffff) | saturate<u8>(i) << 8 | saturate<u8>(j));
    WORD(u32, "cvt.pack.sat.u4.s32.b32 d, a, b, c", (u32)C << 8 | std::clamp(i, 0, 15) << 4 | std::clamp(j, 0, 15));
    SHORT(half, "cvt.rz.f16.s32 h, a", __int2half_rz(i)); SHORT(half, "cvt.rn.sat.f16.f32 h, a", __saturatef(a));
    WORD(u32, "cvt.rmi.s32.f16 d, x", clamped<i32>(floor((float)as<half>(A))));
    LONG(double, "cvt.f64.f16 %0, x", (float)as<half>(A)); LONG(double, "cvt.ftz.f64.f32 %0, a", flushed(a));
    LONG(double, "cvt.rn.f64.s8 %0, a", (i8)i); WORD(float, "cvt.rn.sat.f32.s32 d, a", __saturatef(i));
}

ARITHMETIC(flushing) {
    VIEW(float);
    half x = as<half>(A), y = as<half>(B);
    WORD(float, "add.ftz.f32 d, a, b", flushed(flushed(a) + flushed(b)));
    WORD(float, "mul.rz.ftz.f32 d, a, b", flushed(__fmul_rz(flushed(a), flushed(b))));
    WORD(float, "fma.rn.sat.f32 d, a, b, c", __saturatef(fmaf(a, b, c)));
    WORD(float, "abs.ftz.f32 d, a", fabsf(flushed(a)));
    WORD(float, "min.ftz.f32 d, a, b", fminf(flushed(a), flushed(b)));
    WORD(float, "cvt.rmi.ftz.f32.f32 d, a", floorf(flushed(a)));
    WORD(float, "sqrt.rn.ftz.f32 d, a", sqrtf(flushed(a)));
    WORD(float, "div.rz.ftz.f32 d, a, b", flushed(__fdiv_rz(flushed(a), flushed(b))));
    WORD(u32, "set.equ.ftz.u32.f32 d, a, b", -!(flushed(a) < flushed(b) || flushed(a) > flushed(b)));
    WORD(u32, "set.nan.u32.f64 d, %1, %2", -(isnan(as<double>(A)) || isnan(as<double>(B))));
    WORD(u32, "testp.subnormal.f32 p, a; selp.b32 d, 1, 0, p", a != flushed(a) && a == a);
    WORD(u32, "setp.lt.f32 q, b, c; setp.gt.xor.f32 p|q, a, b, q; selp.b32 d, 2, 0, p; @q add.u32 d, d, 1",
         (a > b) != (b < c) ? 2 : 1);
    WORD(u32, "slct.b32.f32 d, a, b, c", c >= 0 ? A : B);
    SHORT(half, "add.ftz.f16 h, x, y", flushed(__hadd_rn(flushed(x), flushed(y))));
    WORD(u32, "set.lt.ftz.u32.f16 d, x, y", -(flushed(x) < flushed(y)));
}

#if SINCE(80)
ARITHMETIC(since_80) {
    VIEW(float);
    WORD(float, "max.NaN.f32 d, a, b", with_nan(a, b, fmaxf(a, b)));
    WORD(float, "min.NaN.f32 d, a, b; min.NaN.f32 d, d, c", with_nan(a, b, with_nan(a, c, fminf(fminf(a, b), c))));
    WORD(half2, "abs.f32 b, b; cvt.rn.relu.f16x2.f32 d, b, 0fBF800000", __floats2half2_rn(0, fabsf(b)));
    WORD(bf162, "cvt.rz.bf16x2.f32 d, a, b", bf162(__float2bfloat16_rz(b), __float2bfloat16_rz(a)));
    SHORT(half, "cvt.rn.satfinite.f16.f32 h, a", with_nan(a, a, fminf(fmaxf(a, -65504), 65504)));
    WORD(float, "and.b32 a, a, 0xbfffffff; cvt.rna.tf32.f32 d, a; and.b32 d, d, 0xffffe000",
         as<float>(((u32)A & 0xbfffffff) + 0x1000 & 0xffffe000));
}
#endif

#if SINCE(86)
ARITHMETIC(since_86) {
    VIEW(float);
    WORD(float, "min.xorsign.abs.f32 d, a, b", copysignf(fminf(fabsf(a), fabsf(b)), as<float>(A ^ B)));
    SHORT(half, "max.xorsign.abs.f16 h, x, y",
         as<half>(as<u16>(__hmax(__habs(as<half>(A)), __habs(as<half>(B)))) | ((A ^ B) & 0x8000)));
}
#endif

#if SINCE(90)
ARITHMETIC(since_90) {
    VIEW(u32);
    WORD(u32, "add.s16x2 d, a, b", __vadd2(a, b)); WORD(u32, "max.relu.s16x2 d, a, b", __vimax_s16x2_relu(a, b));
    WORD(u32, "min.relu.s32 d, a, b", __vimin_s32_relu(a, b));
    WORD(half2, "max.f16x2 d, a, b; max.f16x2 d, d, c", __hmax2(__hmax2(as<half2>(A), as<half2>(B)), as<half2>(C)));
    WORD(bf162, "min.NaN.bf16x2 d, a, b; min.NaN.bf16x2 d, d, c",
         __hmin2_nan(__hmin2_nan(as<bf162>(A), as<bf162>(B)), as<bf162>(C)));
    SHORT(bf16, "cvt.rn.bf16.f16 h, x", (float)as<half>(A)); SHORT(half, "cvt.rn.f16.bf16 h, x", (float)as<bf16>(A));
    WORD(float, "and.b32 a, a, 0xbfffffff; cvt.rn.tf32.f32 d, a; and.b32 d, d, 0xffffe000",
         as<float>((a & 0xbfffffff) + 0xfff + (a >> 13 & 1) & 0xffffe000));
    WORD(float, "and.b32 a, a, 0xbfffffff; cvt.rz.tf32.f32 d, a; and.b32 d, d, 0xffffe000", as<float>(a & 0xbfffe000));
    WORD(u32, "griddepcontrol.wait; griddepcontrol.launch_dependents; mov.b32 d, a", a);
}
#endif

#if SINCE(100)
ARITHMETIC(since_100) {
    VIEW(float);
    float u = as<float>(A >> 32), v = as<float>(B >> 32), w = as<float>(C >> 32);
    WORD(float, "fma.rz.f32x2 w, %1, %2, %3; mov.b64 {e, d}, w", __fmaf_rz(u, v, w));
    WORD(float, "sub.rm.f32x2 w, %1, %2; mov.b64 {d, e}, w", __fadd_rd(a, -b));
    WORD(float, "mov.b64 w, {b, b}; mul.f32x2 w, %1, w; mov.b64 {e, d}, w", u * b);
    WORD(float, "max.abs.f32 d, a, b, c", fmaxf(fmaxf(fabsf(a), fabsf(b)), fabsf(c)));
    WORD(float, "fma.rn.f32.f16 d, x, y, c", fmaf(as<half>(A), as<half>(B), c));
    WORD(float, "sub.rz.f32.bf16 d, x, c", __fadd_rz(as<bf16>(A), -c));
}
#endif
