// What the generated kernels share. They call no OpenCL library on the GPU side, so clang alone can build them.
#pragma OPENCL FP_CONTRACT OFF
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define AS(type, value) __builtin_astype(value, type)
#define INLINE static inline __attribute__((always_inline))

#ifdef __AMDGCN__
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define LOCAL_ID __builtin_amdgcn_workitem_id_x()
#define GROUP_ID __builtin_amdgcn_workgroup_id_x()
#define BARRIER                                              \
    {                                                        \
        __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"); \
        __builtin_amdgcn_s_barrier();                        \
        __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"); \
    }
// Hides a value from the optimiser, where LLVM 19 would miscompile what is done with it.
#define OPAQUE(value) ({ __auto_type hidden = (value); __asm("" : "+v"(hidden)); hidden; })
#else
#define OPAQUE(value) (value)
#define LOCAL_ID (uint) get_local_id(0)
#define GROUP_ID (uint) get_group_id(0)
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE);
#endif

#if defined(__AMDGCN__) && !defined(__GFX6__) && !defined(__GFX7__)
typedef half f16;
// A narrowed product would become `v_fma_mixlo_f16` with an addend of +0, which loses the sign of a zero.
INLINE f16 narrow(float x) { return OPAQUE(x); }
#define HALF(a, op, b) ((a)op(b))
#else
// There is no half arithmetic here. A single is wide enough that rounding a sum or a product twice does no harm.
typedef float f16;
static f16 narrow(float x) {
#ifdef __AMDGCN__
    // Volatile, or clang drops the rounding, and then moves the arithmetic around it to halves.
    volatile ushort bits = AS(ushort, (half)x);
    volatile float wide = AS(half, (ushort)bits);
    return wide;
#else
    ushort bits;
    vstore_half_rte(x, 0, (half *)&bits);
    return x != x ? x : vload_half(0, (half *)&bits);
#endif
}
#define HALF(a, op, b) narrow((a)op(b))
#endif
INLINE float widen(f16 x) { return x; }

// The sign and the payload of a NaN are not specified, so neither may come in or go out.
INLINE uint float_bits(float x) { return x != x ? 0x7fc00000u : AS(uint, x); }
INLINE ulong double_bits(double x) { return x != x ? 0x7ff8000000000000ul : AS(ulong, x); }
INLINE float to_float(uint x) { return AS(float, (x << 1) > 0xff000000u ? 0x7fc00000u : x); }
INLINE double to_double(ulong x) { return AS(double, (x << 1) > 0xffe0000000000000ul ? 0x7ff8000000000000ul : x); }

// Total versions of what C leaves undefined.
#define DIVISION(T)                                                          \
    INLINE T div_##T(T a, T b) { return b == 0 || b == (T)-1 ? a : a / b; } \
    INLINE T rem_##T(T a, T b) { return b == 0 || b == (T)-1 ? a : a % b; } \
    INLINE T min_##T(T a, T b) { return a < b ? a : b; }                    \
    INLINE T max_##T(T a, T b) { return a > b ? a : b; }
DIVISION(char) DIVISION(uchar) DIVISION(short) DIVISION(ushort)
DIVISION(int) DIVISION(uint) DIVISION(long) DIVISION(ulong)

#define TRUNCATION(F)                                                   \
    INLINE int int_##F(F x) { return x > -2e9f && x < 2e9f ? (int)x : 7; } \
    INLINE uint uint_##F(F x) { return x >= 0 && x < 4e9f ? (uint)x : 7; } \
    INLINE long long_##F(F x) { return x > -9e18f && x < 9e18f ? (long)x : 7; } \
    INLINE ulong ulong_##F(F x) { return x >= 0 && x < 1e19f ? (ulong)x : 7; }
TRUNCATION(float) TRUNCATION(double)

INLINE uint leading_zeros(ulong x) { return x ? __builtin_clzl(x) : 64; }
INLINE uint trailing_zeros(uint x) { return x ? __builtin_ctz(x) : 32; }

// On gfx803, folding in a literal would drop `clamp`.
INLINE uint add_saturated(uint a, uint b) { return a = OPAQUE(a), b = OPAQUE(b), a + b < a ? ~0u : a + b; }
INLINE uint sub_saturated(uint a, uint b) { return a = OPAQUE(a), b = OPAQUE(b), a > b ? a - b : 0; }

__attribute__((noinline)) static ulong called(ulong a, float b, uchar c) { return c & 1 ? a * c : a ^ float_bits(b * b); }
