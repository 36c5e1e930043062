// Integer and float operations whose results are exact.
#include "harness.h"

#define DIRECTIONS(f, ...)                                                                                             \
    PUT(f##_rn(__VA_ARGS__)); PUT(f##_rz(__VA_ARGS__)); PUT(f##_ru(__VA_ARGS__)); PUT(f##_rd(__VA_ARGS__))
#define WIDTHS(f, ...) PUT(f##2(__VA_ARGS__)); PUT(f##4(__VA_ARGS__))
#define SIGNS(f) WIDTHS(f##s, a, b); WIDTHS(f##u, a, b)

#define INTEGER(T, U)                                                                                                 \
    ARITHMETIC(integer_##T) {                                                                                          \
        VIEW(T);                                                                                                       \
        T d = b == 0 || b == (T)-1 ? 7 : b;                                                                            \
        u32 n = c & (8 * sizeof(T) - 1);                                                                               \
        PUT((T)(a / d)); PUT((T)(a % d)); PUT((T)(a / 7)); PUT((T)(a % 100)); PUT((T)(a / 8)); PUT((T)(a >> n));       \
        PUT((T)((U)a << n)); PUT((T)((U)a * b + c)); PUT((T)((U)a - b - c)); PUT((T)(-(U)a + b - 5));                  \
        PUT((T)(((U)a << 5) + b)); PUT((T)((U)b - ((U)a << 3))); PUT((T)((a >> 3) + (U)b)); PUT((T)(a & ~b | c));      \
        PUT(a < b ? a : b); PUT(a > c ? a : c); PUT((T)(a < 0 ? -(U)a : a)); PUT(a < b); PUT(a >= b && b != c);        \
        PUT(a <= 100 || b > c); PUT((i64)a * (u64)b); PUT((u64)(i64)a * 8 + B); PUT(C - (i64)a); PUT((float)a);        \
        PUT((double)a); PUT((T)((U)a + (b < c))); PUT((T)((U)a - (b == c)));                                           \
    }
INTEGER(i8, u32) INTEGER(u8, u32) INTEGER(i16, u32) INTEGER(u16, u32)
INTEGER(i32, u32) INTEGER(u32, u32) INTEGER(i64, u64) INTEGER(u64, u64)

ARITHMETIC(bits) {
    VIEW(u32);
    PUT(__popc(a)); PUT(__popcll(A)); PUT(__clz(a)); PUT(__clzll(A)); PUT(__ffs(a)); PUT(__ffsll(A)); PUT(__clz(~a));
    PUT(__brev(a)); PUT(__brevll(A)); PUT(__mulhi(a, b)); PUT(__umulhi(a, b) + c); PUT(__mul64hi(A, B));
    PUT(__umul64hi(A, B)); PUT(__mul24(a, b)); PUT(__umul24(a, b)); PUT(__hadd((i32)a, (i32)b)); PUT(__rhadd(a, b));
    PUT(__urhadd(a, b)); PUT(__sad(a, b, c)); PUT(__usad(a, b, c)); PUT(__byte_perm(a, b, c));
    PUT(__byte_perm(a, b, 0x5140)); PUT(__funnelshift_l(a, b, c)); PUT(__funnelshift_lc(a, b, c));
    PUT(__funnelshift_r(a, b, c)); PUT(__funnelshift_rc(a, b, c)); PUT(a << 7 | a >> 25); PUT(A << 41 | A >> 23);
    PUT(a >> c % 32 & ((1u << b % 32) - 1)); PUT((i32)(a << 9) >> 20); PUT((i64)(A << 9) >> 50);
}

#if SINCE(61)
ARITHMETIC(dots) {
    VIEW(u32);
    PUT(__dp4a(a, b, c)); PUT(__dp4a((i32)a, (i32)b, (i32)c)); PUT(__dp2a_lo(a, b, c));
    PUT(__dp2a_hi((i32)a, (i32)b, (i32)c));
}
#endif

ARITHMETIC(integer_128) {
    typedef unsigned __int128 u128;
    u128 a = (u128)A << 64 | B, b = (u128)(C >> (A & 63)) << 64 | A;
    PUT((u64)((a + b) >> 64)); PUT((u64)((a - b) >> 64)); PUT((u64)(a * b >> 64)); PUT((u64)(a >> (C & 127)));
    PUT((u64)(a << (C & 127) >> 64)); PUT(a < b); PUT((__int128)a <= (__int128)b); PUT((u64)(a % (C | 1)));
}

ARITHMETIC(video) {
    VIEW(u32);
    WIDTHS(__vadd, a, b); WIDTHS(__vsub, a, b); WIDTHS(__vneg, a); WIDTHS(__vabs, a); WIDTHS(__vnegss, a);
    WIDTHS(__vabsss, a); WIDTHS(__vaddss, a, b); WIDTHS(__vaddus, a, b); WIDTHS(__vsubss, a, b);
    WIDTHS(__vsubus, a, b); WIDTHS(__vhaddu, a, b); WIDTHS(__vcmpeq, a, b); WIDTHS(__vcmpne, a, b);
    WIDTHS(__vseteq, a, b); SIGNS(__vavg); SIGNS(__vmin); SIGNS(__vmax); SIGNS(__vabsdiff); SIGNS(__vcmplt);
    SIGNS(__vcmpge); SIGNS(__vsetle); SIGNS(__vsad);
}

#define RELU(f, ...) PUT(f##_s32_relu(__VA_ARGS__)); PUT(f##_s16x2_relu(__VA_ARGS__))
#define TYPES(f, ...)                                                                                                 \
    PUT(f##_s32(__VA_ARGS__)); PUT(f##_u32(__VA_ARGS__)); PUT(f##_s16x2(__VA_ARGS__)); PUT(f##_u16x2(__VA_ARGS__));    \
    RELU(f, __VA_ARGS__)

ARITHMETIC(dpx) {
    VIEW(u32);
    bool high, low;
    RELU(__vimin, a, b); RELU(__vimax, a, c); TYPES(__vimin3, a, b, c); TYPES(__vimax3, a, b, c);
    TYPES(__viaddmin, a, b, c); TYPES(__viaddmax, b, c, a); TYPES(__viaddmax, a, 0xfffc0003, c);
    TYPES(__viaddmin, a, -b, 0x00070100);
    PUT(__vibmax_s32(a, b, &high)); PUT(high); PUT(__vibmin_u32(a, b, &high)); PUT(high);
    PUT(__vibmin_s16x2(a, b, &high, &low)); PUT(high); PUT(low);
    PUT(__vibmax_u16x2(a, c, &high, &low)); PUT(high); PUT(low);
}

#define FLOAT(T, f, fused, s)                                                                                         \
    ARITHMETIC(rounding_##T) {                                                                                         \
        VIEW(T);                                                                                                       \
        DIRECTIONS(f##add, a, b); DIRECTIONS(f##mul, a, b); DIRECTIONS(fused, a, b, c); DIRECTIONS(f##div, a, b);      \
        DIRECTIONS(f##rcp, a); DIRECTIONS(f##sqrt, a); PUT(f##mul_rn(f##mul_rn(a, 0.25), b));                          \
        PUT(f##mul_rn(f##mul_rn(a, 4), b)); PUT(f##mul_rn(f##mul_rn(a, b), 2));                                        \
    }                                                                                                                  \
    ARITHMETIC(exact_##T) {                                                                                            \
        VIEW(T);                                                                                                       \
        PUT(fmin##s(a, b)); PUT(fmax##s(fmax##s(a, -b), fabs##s(c))); PUT(floor##s(a)); PUT(ceil##s(a));               \
        PUT(trunc##s(a)); PUT(rint##s(a)); PUT(round##s(a)); PUT(copysign##s(a, b)); PUT(fmod##s(a, b));               \
        PUT(remainder##s(a, b)); PUT(fdim##s(a, b)); PUT(nextafter##s(a, b)); PUT(logb##s(a)); PUT(a < b);             \
        PUT(!(a >= b)); PUT(a != b); PUT(a == 1 ? b : c); PUT((T)(a > b)); PUT((bool)isnan(a)); PUT((bool)isinf(a));   \
        PUT((bool)isfinite(a)); PUT(a / 3); PUT(fma##s(-a, fabs##s(b), -1.5)); PUT(ldexp##s(a, (i8)B));                \
        DIRECTIONS(__##T##2int, a); DIRECTIONS(__##T##2uint, a); DIRECTIONS(__##T##2ll, a); DIRECTIONS(__##T##2ull, a); \
    }
FLOAT(float, __f, __fmaf, f) FLOAT(double, __d, __fma, )

ARITHMETIC(conversions) {
    VIEW(float);
    DIRECTIONS(__int2float, A); DIRECTIONS(__uint2float, A); DIRECTIONS(__ll2float, A); DIRECTIONS(__ull2float, A);
    DIRECTIONS(__ll2double, A); DIRECTIONS(__ull2double, A); DIRECTIONS(__double2float, as<double>(A));
    PUT((double)a); PUT(__saturatef(a)); PUT(__saturatef(a + b)); PUT((float)(u8)(A >> 8)); PUT((float)(i8)(A >> 24));
    PUT((float)(i16)(A >> 16)); PUT((u8)(255 * __saturatef(b))); PUT((i16)(-999 * __saturatef(c)));
    u32 bytes = (u8)min(max((i32)A, 0), 255) | (u8)min(max((i32)B, 0), 255) << 8;
    PUT(bytes); PUT((u8)fminf(fmaxf(a, 0), 255)); PUT((i8)max(min(__float2int_rn(a), 127), -128));
}
