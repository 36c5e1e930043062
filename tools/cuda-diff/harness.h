// What a test kernel is written in. nvcc compiles it for a GPU, and a C++ compiler for the host.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <string.h>

typedef signed char i8;
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned u32;
typedef long long i64;
typedef unsigned long long u64;
typedef __nv_bfloat16 bf16;
typedef __nv_bfloat162 bf162;

// Three words for each of the ITEMS threads, with GROUPS, BLOCK and SLOTS.
#include "inputs.h"

#define DEVICE static __device__ inline

template <class To, class From> DEVICE To as(From from) {
    To to{};
    memcpy((void *)&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
    return to;
}

#ifdef __CUDACC__
#define SINCE(sm) (__CUDA_ARCH__ >= 10 * sm)
#define ON(device, host) (device)
#define NOINLINE static __device__ __noinline__
#define NEAR(ulps, absolute, ...) (out[slot++ * ITEMS + item] = as<u64>(__VA_ARGS__))
#define ENTRY(name, body, by_group)                                                                                   \
    extern "C" __global__ void name(const u64 *in, u64 *out, u64 *zeros) {                                             \
        u32 item = by_group ? blockIdx.x : blockIdx.x * blockDim.x + threadIdx.x;                                      \
        const u64 *own = (by_group ? INPUTS : in) + 3 * item;                                                          \
        body(own[0], own[1], own[2], item, 0, in, out, zeros);                                                         \
    }
#else
#include "host.h"
#endif

#define PARAMETERS u64 A, u64 B, u64 C, u32 item, int slot, const u64 *in, u64 *out, u64 *zeros
#define BODY(name) static __device__ __forceinline__ void name##_body(PARAMETERS)

// `PUT` is a result that must have the host's bits, though any NaN matches any other. `NEAR` allows an error.
#define PUT(...) NEAR(0, 0, __VA_ARGS__)
#define KERNEL(name) BODY(name); ENTRY(name, name##_body, false) BODY(name)
// Also runs with inputs that are the same across a warp, which the compiler gives to the uniform datapath.
#define ARITHMETIC(name) BODY(name); ENTRY(name##_uniform, name##_body, true) KERNEL(name)

// Declares the three inputs as `a`, `b` and `c`.
#define VIEW(T) T a = as<T>(A), b = as<T>(B), c = as<T>(C)
