// The mathematical library, against long doubles, within the errors that NVIDIA documents.
#include "harness.h"

#define PI 3.14159265358979323846264338327950288L
// The host's own rounding adds one.
#define WITHIN(ulps, device, host) NEAR(ulps + 1, 0, ON(device, (T)(host)))
#define SAME(s, f, ulps) WITHIN(ulps, f##s(a), f##l(a))

#define LIBRARY(Type, s)                                                                                              \
    KERNEL(exponential_##Type) {                                                                                       \
        using T = Type;                                                                                                \
        VIEW(T);                                                                                                       \
        SAME(s, exp, 2); SAME(s, exp2, 2); SAME(s, exp10, 2); SAME(s, expm1, 1); SAME(s, log, 1); SAME(s, log2, 1);    \
        SAME(s, log10, 2); SAME(s, log1p, 1); SAME(s, sinh, 3); SAME(s, cosh, 2); SAME(s, tanh, 2); SAME(s, asinh, 3); \
        SAME(s, acosh, 4); SAME(s, atanh, 3); SAME(s, cbrt, 1); SAME(s, erf, 2); SAME(s, erfc, 5); SAME(s, tgamma, 10); \
        WITHIN(4, pow##s(a, b), powl(a, b)); WITHIN(3, hypot##s(a, b), hypotl(a, b));                                  \
        WITHIN(2, rsqrt##s(a), 1 / sqrtl(a)); WITHIN(1, rcbrt##s(a), 1 / cbrtl(a));                                    \
        WITHIN(6, lgamma##s(fabs##s(a)), lgammal(fabsl(a)));                                                           \
    }                                                                                                                  \
    KERNEL(trigonometric_##Type) {                                                                                     \
        using T = Type;                                                                                                \
        VIEW(T);                                                                                                       \
        SAME(s, sin, 2); SAME(s, cos, 2); SAME(s, tan, 4); SAME(s, asin, 2); SAME(s, acos, 2); SAME(s, atan, 2);       \
        WITHIN(3, atan2##s(a, b), atan2l(a, b)); NEAR(3, 1e-18, ON(sinpi##s(a), (T)sinl(PI * fmodl(a, 2))));           \
    }
LIBRARY(float, f) LIBRARY(double, )

KERNEL(fast) {
    float x = (i32)A * 0x1p-30f, y = (u32)B * 0x1p-28f + 0.01f;
    NEAR(4, 0, ON(__expf(x), expf(x))); NEAR(6, 0, ON(__exp10f(x), exp10f(x))); NEAR(3, 1e-6, ON(__logf(y), logf(y)));
    NEAR(2, 1e-6, ON(__log2f(y), log2f(y)));
    NEAR(0, 1e-6, ON(__sinf(x), sinf(x))); NEAR(0, 1e-6, ON(__cosf(x), cosf(x)));
    NEAR(16, 0, ON(__powf(y, x), powf(y, x))); NEAR(2, 0, ON(__fdividef(x, y), x / y));
    NEAR(0, 1e-3, ON(__tanhf(x), tanhf(x))); PUT(ON(__frsqrt_rn(as<float>(A)), (float)(1 / sqrtl(as<float>(A)))));
}
