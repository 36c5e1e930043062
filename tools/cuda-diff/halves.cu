// Half precision, bfloat16 and 8-bit floats.
#include "harness.h"

#define DIRECTIONS(f, a) PUT(f##_rn(a)); PUT(f##_rz(a)); PUT(f##_ru(a)); PUT(f##_rd(a))
#define RELATIONS(before, after)                                                                                      \
    PUT(before##eq##after(a, b)); PUT(before##ne##after(a, b)); PUT(before##lt##after(a, b));                          \
    PUT(before##geu##after(a, b)); PUT(before##neu##after(a, c))
// Whether a rectified zero keeps its sign is not documented.
#define ANY_ZERO(...) NEAR(0, 1e-300, __VA_ARGS__)
#define FUNCTION(T, f, formula) NEAR(1, 1e-37, ON(f(a), T((float)(formula))))

#if !SINCE(80)
#define __hfma_relu(a, b, c) __hmax_nan(__hfma(a, b, c), half(0.0f))
#define __hfma2_relu(a, b, c) __hmax2_nan(__hfma2(a, b, c), half2(0.0f, 0.0f))
#endif

#define FORMAT(T, name)                                                                                               \
    ARITHMETIC(scalar_##T) {                                                                                           \
        VIEW(T);                                                                                                       \
        PUT(__hadd_rn(a, b)); PUT(__hsub_rn(a, b)); PUT(__hmul_rn(a, b)); PUT(__hfma(a, b, c)); PUT(__hneg(a));        \
        PUT(__habs(a)); ANY_ZERO(__hadd_sat(a, b)); ANY_ZERO(__hmul_sat(a, b)); ANY_ZERO(__hfma_sat(a, b, c));         \
        ANY_ZERO(__hfma_relu(a, b, c)); ANY_ZERO(__hmin(a, b)); ANY_ZERO(__hmax(a, b)); ANY_ZERO(__hmin_nan(a, b));    \
        RELATIONS(__h, ); PUT(__hisnan(a)); PUT(__hisinf(a)); PUT(__hfma(a, T(-2.5f), T(0.125f))); PUT(a > b ? a : c); \
    }                                                                                                                  \
    ARITHMETIC(pair_##T) {                                                                                             \
        VIEW(T##2);                                                                                                    \
        PUT(__hadd2_rn(a, b)); PUT(__hsub2_rn(a, b)); PUT(__hmul2_rn(a, b)); PUT(__hfma2(a, b, c));                    \
        PUT(__hfma2(__hneg2(a), __habs2(b), __lowhigh2highlow(c))); ANY_ZERO(__hadd2_sat(a, b));                       \
        ANY_ZERO(__hfma2_sat(a, b, c)); ANY_ZERO(__hfma2_relu(a, b, c)); ANY_ZERO(__hmin2(a, b));                      \
        ANY_ZERO(__hmax2(__hmax2(a, b), c)); ANY_ZERO(__hmax2_nan(a, b)); RELATIONS(__h, 2); RELATIONS(__h, 2_mask);   \
        RELATIONS(__hb, 2); PUT(__hisnan2(a)); PUT(__hadd2_rn(__low2##name##2(a), __high2##name##2(b)));               \
        PUT(__hmul2_rn(a, __floats2##name##2_rn(3, -0.001f))); PUT(__high2float(a) + __low2float(b));                  \
        PUT(__floats2##name##2_rn(as<float>(A), as<float>(B))); PUT(__hadd_rn(a.x, a.y));                              \
        PUT(fmaf(__low2float(a), __high2float(b), as<float>(C)));                                                      \
    }                                                                                                                  \
    ARITHMETIC(convert_##T) {                                                                                          \
        VIEW(T);                                                                                                       \
        float x = as<float>(A);                                                                                        \
        DIRECTIONS(__float2##name, x); PUT(__double2##name(as<double>(A))); PUT(__##name##2float(a));                  \
        PUT(__int2##name##_rn(A)); PUT(__uint2##name##_rn(A)); PUT(__short2##name##_rn(A)); PUT(__ll2##name##_rn(A));  \
        PUT(__ull2##name##_rn(A)); PUT(__##name##2int_rz(a)); PUT(__##name##2uint_rz(a)); PUT(__##name##2ll_rz(a));    \
        PUT(__##name##2short_rz(a)); PUT(__##name##2ushort_rz(a)); PUT(__##name##2char_rz(a));                         \
        PUT(__##name##2uchar_rz(a)); PUT(__##name##2ull_rz(a)); PUT((double)(float)a);                                 \
    }                                                                                                                  \
    KERNEL(functions_##T) {                                                                                            \
        VIEW(T);                                                                                                       \
        double x = (float)a;                                                                                           \
        FUNCTION(T, hsqrt, sqrt(x)); FUNCTION(T, hrsqrt, 1 / sqrt(x)); FUNCTION(T, hrcp, 1 / x);                       \
        FUNCTION(T, hexp, exp(x)); FUNCTION(T, hexp2, exp2(x)); FUNCTION(T, hlog, log(x)); FUNCTION(T, hlog2, log2(x)); \
        FUNCTION(T, htanh, tanh(x)); FUNCTION(T, htanh_approx, tanh(x)); FUNCTION(T, hfloor, floor(x));                \
        FUNCTION(T, hrint, rint(x)); FUNCTION(T, hceil, ceil(x)); FUNCTION(T, htrunc, trunc(x));                       \
        NEAR(1, 1e-37, __hdiv(a, b));                                                                                  \
        T##2 pair = as<T##2>(B);                                                                                       \
        NEAR(1, 1e-37, ON(h2exp2(pair), T##2(exp2f(pair.x), exp2f(pair.y))));                                          \
        NEAR(1, 1e-37, ON(h2tanh_approx(pair), T##2(tanhf(pair.x), tanhf(pair.y))));                                   \
    }
FORMAT(half, half)
#if SINCE(80)
FORMAT(bf16, bfloat16)
#endif

// A NaN has either sign in eight bits.
DEVICE u32 without_nan_sign(u32 byte) { return (byte & 0x7f) == 0x7f ? 0x7f : byte; }

#define FP8(format)                                                                                                   \
    PUT(without_nan_sign(__nv_cvt_float_to_fp8(a, __NV_SATFINITE, format)));                                           \
    PUT(without_nan_sign(__nv_cvt_float2_to_fp8x2(float2{a, b}, __NV_SATFINITE, format) >> 8));                        \
    PUT(without_nan_sign(__nv_cvt_halfraw2_to_fp8x2(as<half2>(A), __NV_SATFINITE, format) >> 8));                      \
    PUT(half2(__nv_cvt_fp8x2_to_halfraw2(A, format))); PUT(half(__nv_cvt_fp8_to_halfraw(A >> 16, format)))

ARITHMETIC(fp8) {
    VIEW(float);
    FP8(__NV_E4M3); FP8(__NV_E5M2);
}
