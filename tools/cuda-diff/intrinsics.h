// CUDA's device-only functions for the host, modelled on NVIDIA's documentation.
#pragma once

#include <algorithm>
#include <cfenv>
#include <limits>

using std::fma, std::isfinite, std::isinf, std::isnan, std::signbit;
template <class T> static T min(T a, T b) { return a < b ? a : b; }
template <class T> static T max(T a, T b) { return a < b ? b : a; }

// Integers

static int __popc(u32 a) { return __builtin_popcount(a); }
static int __popcll(u64 a) { return __builtin_popcountll(a); }
static int __clz(u32 a) { return a ? __builtin_clz(a) : 32; }
static int __clzll(u64 a) { return a ? __builtin_clzll(a) : 64; }
static int __ffs(u32 a) { return __builtin_ffs(a); }
static int __ffsll(u64 a) { return __builtin_ffsll(a); }
static u64 __brevll(u64 a) {
    u64 reversed = 0;
    for (int bit = 0; bit < 64; bit++) reversed = reversed << 1 | (a >> bit & 1);
    return reversed;
}
static u32 __brev(u32 a) { return __brevll(a) >> 32; }
static i32 __mulhi(i32 a, i32 b) { return (i64)a * b >> 32; }
static u32 __umulhi(u32 a, u32 b) { return (u64)a * b >> 32; }
static i64 __mul64hi(i64 a, i64 b) { return (__int128)a * b >> 64; }
static u64 __umul64hi(u64 a, u64 b) { return (unsigned __int128)a * b >> 64; }
static i32 __mul24(i32 a, i32 b) { return (a << 8 >> 8) * (b << 8 >> 8); }
static u32 __umul24(u32 a, u32 b) { return (a & 0xffffff) * (b & 0xffffff); }
static i32 __hadd(i32 a, i32 b) { return ((i64)a + b) >> 1; }
static i32 __rhadd(i32 a, i32 b) { return ((i64)a + b + 1) >> 1; }
static u32 __urhadd(u32 a, u32 b) { return ((u64)a + b + 1) >> 1; }
static u32 __sad(i32 a, i32 b, u32 c) { return std::abs((i64)a - b) + c; }
static u32 __usad(u32 a, u32 b, u32 c) { return std::abs((i64)a - b) + c; }
static u64 join(u32 low, u32 high) { return (u64)high << 32 | low; }
static u32 __funnelshift_l(u32 low, u32 high, u32 n) { return join(low, high) << n % 32 >> 32; }
static u32 __funnelshift_lc(u32 low, u32 high, u32 n) { return join(low, high) << min(n, 32u) >> 32; }
static u32 __funnelshift_r(u32 low, u32 high, u32 n) { return join(low, high) >> n % 32; }
static u32 __funnelshift_rc(u32 low, u32 high, u32 n) { return join(low, high) >> min(n, 32u); }
static u32 __byte_perm(u32 low, u32 high, u32 selector) {
    u32 result = 0;
    for (int at = 0; at < 4; at++) result |= (u8)(join(low, high) >> 8 * (selector >> 4 * at & 7)) << 8 * at;
    return result;
}

// Packed integers

template <class T> static i64 element(u32 word, int at) { return (T)(word >> 8 * sizeof(T) * at); }
template <class T> static i64 saturate(i64 a) {
    return std::clamp<i64>(a, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
}
template <class T, class F> static u32 each(u32 a, u32 b, u32 c, F f) {
    u32 result = 0;
    for (u32 at = 0; at < 4 / sizeof(T); at++)
        result |= (u32)(std::make_unsigned_t<T>)f(element<T>(a, at), element<T>(b, at), element<T>(c, at))
                  << 8 * sizeof(T) * at;
    return result;
}
#define PACKED(name, Element, formula)                                                                                \
    static u32 name(u32 x, u32 y = 0, u32 z = 0) {                                                                     \
        using T = Element;                                                                                             \
        return each<T>(x, y, z, [](i64 a, i64 b, i64 c) -> i64 { return formula; });                                   \
    }
#define VIDEO(name, sign, formula) PACKED(name##2, sign##16, formula) PACKED(name##4, sign##8, formula)
#define BOTH_SIGNS(name, formula) VIDEO(name##s, i, formula) VIDEO(name##u, u, formula)
VIDEO(__vadd, u, a + b) VIDEO(__vsub, u, a - b) VIDEO(__vneg, i, -a) VIDEO(__vabs, i, std::abs(a))
VIDEO(__vaddss, i, saturate<T>(a + b)) VIDEO(__vaddus, u, saturate<T>(a + b))
VIDEO(__vsubss, i, saturate<T>(a - b)) VIDEO(__vsubus, u, saturate<T>(a - b))
VIDEO(__vnegss, i, saturate<T>(-a)) VIDEO(__vabsss, i, saturate<T>(std::abs(a)))
VIDEO(__vavgu, u, (a + b + 1) >> 1) VIDEO(__vavgs, i, (a + b + (a + b >= 0)) >> 1) VIDEO(__vhaddu, u, (a + b) >> 1)
VIDEO(__vcmpeq, u, -(a == b)) VIDEO(__vcmpne, u, -(a != b)) VIDEO(__vseteq, u, a == b)
BOTH_SIGNS(__vmin, min(a, b)) BOTH_SIGNS(__vmax, max(a, b)) BOTH_SIGNS(__vabsdiff, std::abs(a - b))
BOTH_SIGNS(__vcmplt, -(a < b)) BOTH_SIGNS(__vcmpge, -(a >= b)) BOTH_SIGNS(__vsetle, a <= b)

template <class T> static u32 distance(u32 a, u32 b) {
    u32 sum = 0;
    for (u32 at = 0; at < 4 / sizeof(T); at++) sum += std::abs(element<T>(a, at) - element<T>(b, at));
    return sum;
}
static auto __vsadu4 = distance<u8>, __vsads4 = distance<i8>, __vsadu2 = distance<u16>, __vsads2 = distance<i16>;

template <class Word, class Signed, class Unsigned> static Word dot(Word a, Word b, Word c, int first) {
    using Left = std::conditional_t<std::is_signed_v<Word>, Signed, Unsigned>;
    using Right = std::conditional_t<std::is_signed_v<Word>, i8, u8>;
    for (u32 at = 0; at < 4 / sizeof(Left); at++) c += element<Left>(a, at) * element<Right>(b, first + at);
    return c;
}
template <class T> static T __dp4a(T a, T b, T c) { return dot<T, i8, u8>(a, b, c, 0); }
template <class T> static T __dp2a_lo(T a, T b, T c) { return dot<T, i16, u16>(a, b, c, 0); }
template <class T> static T __dp2a_hi(T a, T b, T c) { return dot<T, i16, u16>(a, b, c, 2); }

#define DPX_RELU(name, formula)                                                                                       \
    PACKED(name##_s32_relu, i32, max(formula, 0ll)) PACKED(name##_s16x2_relu, i16, max(formula, 0ll))
#define DPX(name, formula)                                                                                            \
    PACKED(name##_s32, i32, formula) PACKED(name##_u32, u32, formula) PACKED(name##_s16x2, i16, formula)               \
    PACKED(name##_u16x2, u16, formula) DPX_RELU(name, formula)
DPX_RELU(__vimin, min(a, b)) DPX_RELU(__vimax, max(a, b))
DPX(__vimin3, min(min(a, b), c)) DPX(__vimax3, max(max(a, b), c))
DPX(__viaddmin, min<i64>((T)(a + b), c)) DPX(__viaddmax, max<i64>((T)(a + b), c))
#define PICKING(name, T, relation)                                                                                    \
    static u32 name(u32 x, u32 y, bool *high, bool *low = nullptr) {                                                   \
        u32 first = each<T>(x, y, 0, [](i64 a, i64 b, i64) { return -(i64)(a relation b); });                          \
        *high = first >> 31;                                                                                           \
        if (low) *low = first & 1;                                                                                     \
        return (x & first) | (y & ~first);                                                                             \
    }
PICKING(__vibmax_s32, i32, >=) PICKING(__vibmin_u32, u32, <=)
PICKING(__vibmin_s16x2, i16, <=) PICKING(__vibmax_u16x2, u16, >=)

// Floats

template <class R, class T, class F> static R rounding(int mode, T x, T y, T z, F f) {
    volatile T a = x, b = y, c = z;
    fesetround(mode);
    volatile R result = f(a, b, c);
    fesetround(FE_TONEAREST);
    return result;
}
#define ROUNDED(name, mode, R, T, formula)                                                                            \
    static R name(T x, T y = 0, T z = 0) { return rounding<R>(mode, x, y, z, [](T a, T b, T c) { return formula; }); }
#define DIRECTED(name, R, T, formula)                                                                                 \
    ROUNDED(name##_rn, FE_TONEAREST, R, T, formula) ROUNDED(name##_rz, FE_TOWARDZERO, R, T, formula)                   \
    ROUNDED(name##_ru, FE_UPWARD, R, T, formula) ROUNDED(name##_rd, FE_DOWNWARD, R, T, formula)
#define BOTH_WIDTHS(name, formula)                                                                                     \
    DIRECTED(__f##name, float, float, formula) DIRECTED(__d##name, double, double, formula)
BOTH_WIDTHS(add, a + b) BOTH_WIDTHS(mul, a * b) BOTH_WIDTHS(div, a / b) BOTH_WIDTHS(rcp, 1 / a)
BOTH_WIDTHS(sqrt, std::sqrt(a))
DIRECTED(__fmaf, float, float, std::fma(a, b, c)) DIRECTED(__fma, double, double, std::fma(a, b, c))
DIRECTED(__double2float, float, double, (float)a)
DIRECTED(__int2float, float, i32, (float)a) DIRECTED(__uint2float, float, u32, (float)a)
DIRECTED(__ll2float, float, i64, (float)(long double)a) DIRECTED(__ull2float, float, u64, (float)(long double)a)
DIRECTED(__ll2double, double, i64, (double)(long double)a) DIRECTED(__ull2double, double, u64, (double)(long double)a)

// A NaN gives zero only from a float to 32 bits.
template <class R, class T> static R whole(T a) {
    if (a != a) return sizeof(R) + sizeof(T) == 8 ? 0 : (R)1 << (8 * sizeof(R) - 1);
    return std::clamp<long double>(std::nearbyint(a), std::numeric_limits<R>::min(), std::numeric_limits<R>::max());
}
#define TO_WHOLE(name, R)                                                                                              \
    DIRECTED(__float2##name, R, float, whole<R>(a)) DIRECTED(__double2##name, R, double, whole<R>(a))
TO_WHOLE(int, i32) TO_WHOLE(uint, u32) TO_WHOLE(ll, i64) TO_WHOLE(ull, u64)

static float __saturatef(float a) { return a > 0 ? min(a, 1.0f) : 0; }
template <class T> static T least(T a, T b) {
    return a != a ? b : b != b ? a : a < b || (a == b && signbit(a)) ? a : b;
}
template <class T> static T greatest(T a, T b) { return -least(-a, -b); }
#define fminf least<float>
#define fmaxf greatest<float>
#define fmin least<double>
#define fmax greatest<double>

// Rounding to odd in between leaves one rounding in all.
static double fused(float a, float b, float c) {
    double down = __fma_rd(a, b, c), up = __fma_ru(a, b, c);
    return down == up ? __fma_rn(a, b, c) : as<u64>(down) & 1 ? down : up;
}
static half __hfma(half a, half b, half c) { return __double2half(fused(a, b, c)); }
static bf16 __hfma(bf16 a, bf16 b, bf16 c) { return __double2bfloat16(fused(a, b, c)); }
template <class T> static T __hfma_sat(T a, T b, T c) { return __saturatef(__hfma(a, b, c)); }
template <class T> static T __hfma_relu(T a, T b, T c) { return __hmax_nan(__hfma(a, b, c), T(0.0f)); }
#define PAIRED(name, one)                                                                                              \
    template <class T> static T name(T a, T b, T c) { return {one(a.x, b.x, c.x), one(a.y, b.y, c.y)}; }
PAIRED(__hfma2, __hfma) PAIRED(__hfma2_sat, __hfma_sat) PAIRED(__hfma2_relu, __hfma_relu)

// Warps and blocks

template <class T, class Pick> static T shuffle(u32 mask, T value, Pick pick) {
    return exchange(mask, as<u64>(value), [=](u64 *posted, u32 lane) { return as<T>(posted[pick(lane)]); });
}
template <class T> static T __shfl_sync(u32 mask, T value, u32 from, u32 width = 32) {
    return shuffle(mask, value, [=](u32 lane) { return lane / width * width + from % width; });
}
template <class T> static T __shfl_up_sync(u32 mask, T value, u32 by, u32 width = 32) {
    return shuffle(mask, value, [=](u32 lane) { return lane % width >= by ? lane - by : lane; });
}
template <class T> static T __shfl_down_sync(u32 mask, T value, u32 by, u32 width = 32) {
    return shuffle(mask, value, [=](u32 lane) { return lane % width + by < width ? lane + by : lane; });
}
template <class T> static T __shfl_xor_sync(u32 mask, T value, u32 bits, u32 width = 32) {
    return shuffle(mask, value, [=](u32 lane) { return (lane ^ bits) / width > lane / width ? lane : lane ^ bits; });
}
template <class F> static u32 fold(u32 mask, u64 value, u32 total, F f) {
    return exchange(mask, value, [=](u64 *posted, u32) mutable {
        for (u32 lane = 0; lane < 32; lane++)
            if (mask >> lane & 1) total = f(total, posted[lane], lane);
        return total;
    });
}
#define FOLD(name, T, start, formula)                                                                                 \
    static T name(u32 mask, T own) { return fold(mask, own, start, [=](T total, T a, u32 lane) { return formula; }); }
FOLD(__ballot_sync, u32, 0, total | (a != 0) << lane) FOLD(__any_sync, i32, 0, total || a)
FOLD(__all_sync, i32, 1, total && a) FOLD(__uni_sync, i32, 1, total && !a == !own)
FOLD(__reduce_add_sync, u32, 0, total + a) FOLD(__reduce_and_sync, u32, ~0u, total & a)
FOLD(__reduce_or_sync, u32, 0, total | a) FOLD(__reduce_xor_sync, u32, 0, total ^ a)
FOLD(__reduce_min_sync, u32, own, min(total, a)) FOLD(__reduce_min_sync, i32, own, min(total, a))
FOLD(__reduce_max_sync, u32, own, max(total, a)) FOLD(__reduce_max_sync, i32, own, max(total, a))
template <class T> static u32 __match_any_sync(u32 mask, T own) {
    return fold(mask, own, 0, [=](u32 total, T a, u32 lane) { return total | (a == own) << lane; });
}
template <class T> static u32 __match_all_sync(u32 mask, T own, int *agreed) {
    return (*agreed = __match_any_sync(mask, own) == mask) ? mask : 0;
}
static int __syncthreads_count(int vote) {
    mailbox[threadIdx.x] = vote != 0;
    __syncthreads();
    int count = std::count(mailbox, mailbox + BLOCK, 1);
    __syncthreads();
    return count;
}
static int __syncthreads_and(int vote) { return __syncthreads_count(vote) == BLOCK; }
static int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }

// Memory. Threads change over only where they wait, so every update is atomic.

#define ATOMIC(name, formula)                                                                                         \
    template <class T> static T name(T *at, std::type_identity_t<T> b, std::type_identity_t<T> c = {}) {               \
        T a = *at;                                                                                                     \
        return *at = formula, a;                                                                                       \
    }
ATOMIC(atomicAdd, a + b) ATOMIC(atomicSub, a - b) ATOMIC(atomicMin, min(a, b)) ATOMIC(atomicMax, max(a, b))
ATOMIC(atomicAnd, a & b) ATOMIC(atomicOr, a | b) ATOMIC(atomicXor, a ^ b) ATOMIC(atomicExch, b)
ATOMIC(atomicInc, a >= b ? 0 : a + 1) ATOMIC(atomicDec, a == 0 || a > b ? b : a - 1) ATOMIC(atomicCAS, a == b ? c : a)
static void __threadfence() {}
template <class T> static T __ldg(const T *at) { return *at; }
