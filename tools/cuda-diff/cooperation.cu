// Warps, blocks, memory spaces and calls.
#include "harness.h"

#ifdef __CUDACC__
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/atomic>
namespace cg = cooperative_groups;
#endif

#define ALL 0xffffffffu

// The sum of `in[3 * t]` over the threads from `first` to `last`.
DEVICE u32 sum_of(const u64 *in, u32 first, u32 last) {
    u32 sum = 0;
    for (u32 t = first; t <= last; t++) sum += in[3 * t];
    return sum;
}

KERNEL(shuffles) {
    VIEW(u32);
    PUT(__shfl_sync(ALL, a, b)); PUT(__shfl_sync(ALL, A, 3, 8)); PUT(__shfl_up_sync(ALL, a, b % 32));
    PUT(__shfl_up_sync(ALL, a, 3, 16)); PUT(__shfl_down_sync(ALL, as<double>(A), 5));
    PUT(__shfl_down_sync(ALL, a, b % 8, 4)); PUT(__shfl_xor_sync(ALL, a, b % 32)); PUT(__shfl_xor_sync(ALL, a, 9, 8));
    PUT(__ballot_sync(ALL, a & 1)); PUT(__any_sync(ALL, a % 32 == 5)); PUT(__all_sync(ALL, a % 32 != 5));
    PUT(__uni_sync(ALL, a % 32 != 5));
    PUT(__syncthreads_count(a & 1)); PUT(__syncthreads_and(a % 128 != 5)); PUT(__syncthreads_or(a % 128 == 5));
}

KERNEL(partial_warps) {
    VIEW(u32);
    int agreed;
    PUT(__match_any_sync(ALL, A & 0x100000001)); PUT(__match_all_sync(ALL, (u32)(a % 32 == 5), &agreed)); PUT(agreed);
    u32 peers = __match_any_sync(ALL, b % 3), x = a;
    if (b % 3 == 0) x = __shfl_sync(peers, a, __ffs(peers) - 1);
    else if (b % 3 == 1) x = __ballot_sync(peers, a & 4);
    PUT(x); PUT(__shfl_sync(peers, c, 31 - __clz(peers)));
    for (u32 going; (going = __ballot_sync(ALL, x > 9));)
        if (x > 9) x = x / 8 + __popc(__ballot_sync(going, x & 1)) / 8;
    PUT(x);
}

// Lanes meet at shuffles and votes that are different instructions.
KERNEL(split_exchange) {
    VIEW(u32);
    u32 x;
    if (b & 1) x = __shfl_xor_sync(ALL, a * 3, 1) + 5, x ^= __ballot_sync(ALL, a & 2);
    else x = __shfl_xor_sync(ALL, c / 7, 2) * 9, x += __ballot_sync(ALL, c & 8);
    PUT(x);
    u32 halves = item & 16 ? 0xffff0000 : 0xffff;
    if (b & 2) x = __match_any_sync(halves, A & 0x100000001) * 3, x += __all_sync(halves, a % 16);
    else x = __match_any_sync(halves, C & 0x100000001) / 5, x -= __all_sync(halves, c % 16);
    PUT(x);
}

#if SINCE(80)
#define BOTH(f, value) PUT(f(ALL, value)); PUT(f(peers, value))

KERNEL(reductions) {
    VIEW(u32);
    u32 peers = __match_any_sync(ALL, b & 3);
    BOTH(__reduce_add_sync, a); BOTH(__reduce_min_sync, a); BOTH(__reduce_max_sync, a); BOTH(__reduce_min_sync, (i32)a);
    BOTH(__reduce_max_sync, (i32)a); BOTH(__reduce_and_sync, a | c); BOTH(__reduce_or_sync, a & c);
    BOTH(__reduce_xor_sync, a);
    PUT(c & 1 ? __reduce_add_sync(peers, a / 3) * 5 : __reduce_add_sync(peers, c * 7) / 9);
}
#endif

KERNEL(groups) {
    u32 a = A;
#if !SINCE(80)
    __shared__ cg::block_tile_memory<BLOCK> memory;
#define TILE(n) cg::tiled_partition<n>(cg::this_thread_block(memory))
#else
#define TILE(n) cg::tiled_partition<n>(cg::this_thread_block())
#endif
    PUT(ON(cg::reduce(TILE(32), a, cg::plus<u32>()), sum_of(in, item & ~31, item | 31)));
    PUT(ON(cg::reduce(TILE(8), a, cg::plus<u32>()), sum_of(in, item & ~7, item | 7)));
    PUT(ON(cg::reduce(TILE(64), a, cg::plus<u32>()), sum_of(in, item & ~63, item | 63)));
    PUT(ON(cg::inclusive_scan(TILE(16), a), sum_of(in, item & ~15, item)));
    PUT(ON((u32)cg::binary_partition(TILE(32), a & 1).size(), (u32)__popc(__match_any_sync(ALL, a & 1))));
    PUT(ON((u32)cg::this_grid().thread_rank(), item));
}

// Four threads in a row share each cell. The updates commute, and the float ones are exact.
#define UPDATE(T, start, update)                                                                                      \
    {                                                                                                                  \
        T *p = (T *)cell;                                                                                              \
        __syncthreads();                                                                                               \
        if (item % 4 == 0) *p = start;                                                                                 \
        __syncthreads();                                                                                               \
        update;                                                                                                        \
        __syncthreads();                                                                                               \
        PUT(*p);                                                                                                       \
    }
#define UPDATES                                                                                                       \
    UPDATE(u32, B, atomicAdd(p, (u32)A)) UPDATE(u32, B, atomicAdd(p, 1u)) UPDATE(i32, B, atomicSub(p, (i32)A))         \
    UPDATE(i32, B, atomicMin(p, (i32)A)) UPDATE(u32, B, atomicMax(p, (u32)A)) UPDATE(u32, B, atomicAnd(p, (u32)A))     \
    UPDATE(u32, B, atomicOr(p, (u32)A)) UPDATE(u64, B, atomicXor(p, A)) UPDATE(u64, B, atomicAdd(p, A))                \
    UPDATE(i64, B, atomicMin(p, (i64)A)) UPDATE(u64, B, atomicMax(p, A)) UPDATE(u32, B % 9, atomicInc(p, 6))           \
    UPDATE(u32, B % 9, atomicDec(p, 6)) UPDATE(float, (i8)B, atomicAdd(p, (float)(i16)A))                              \
    UPDATE(double, (i8)B, atomicAdd(p, (double)(i32)A)) UPDATE(half, (float)(i8)B, atomicAdd(p, half((float)(i8)A)))   \
    UPDATE(half2, half2(1.0f, 2.0f), atomicAdd(p, half2((float)(i8)A, (float)(i8)C)))                                  \
    UPDATE(bf16, 1.0f, atomicAdd(p, bf16((float)(A % 16))))                                                            \
    UPDATE(bf162, bf162(1.0f, 2.0f), atomicAdd(p, bf162((float)(A % 16), (float)(C % 16))))                            \
    UPDATE(u64, B, if (item % 4 == 1) atomicAdd(p, atomicExch(p, A)))                                                      \
    UPDATE(u32, B, for (u32 old = 0, seen; (seen = atomicCAS(p, old, old * (u32)A)) != old;) old = seen)               \
    UPDATE(u64, B, for (u64 old = 0, seen; (seen = atomicCAS(p, old, old * A)) != old;) old = seen)                    \
    UPDATE(u16, B, for (u16 old = 0, seen; (seen = atomicCAS(p, old, (u16)(old + A))) != old;) old = seen)

KERNEL(global_atomics) {
    u64 *cell = zeros + item / 4;
    UPDATES
}

KERNEL(shared_atomics) {
    __shared__ u64 cells[BLOCK];
    u64 *cell = cells + threadIdx.x / 4;
    UPDATES
}

KERNEL(generic_atomics) {
    __shared__ u64 cells[BLOCK];
    u64 *volatile either = item & 4 ? cells + threadIdx.x / 4 : zeros + item / 4;
    u64 *cell = either;
    UPDATES
}

KERNEL(locks) {
    u32 *lock = (u32 *)(zeros + blockIdx.x), *total = lock + 1;
    while (atomicCAS(lock, 0u, 1u)) {}
    __threadfence();
    *(volatile u32 *)total += A;
    __threadfence();
    atomicExch(lock, 0u);
    __syncthreads();
    PUT(*total);
    __syncthreads();
#ifdef __CUDACC__
    cuda::atomic_ref<u32, cuda::thread_scope_device> turn(*lock);
    while (turn.load(cuda::memory_order_acquire) != threadIdx.x) __nanosleep(10);
    u32 before = *total;
    *total = before + A;
    turn.fetch_add(1, cuda::memory_order_release);
#endif
    PUT(ON(before, *total + sum_of(in, item - threadIdx.x, item) - (u32)A));
}

__device__ i16 table[8] = {3, -1, 4, -1, 5, -9, 2, 6};
__device__ i16 *table_end = table + 7;
__constant__ double weights[4] = {0.5, -1e300, 3, 1e-310};
__constant__ i8 bytes[5] = {-1, 2, -3, 4, -5};

struct Record {
    u8 tag;
    double value;
    i16 parts[5];
};

NOINLINE Record changed(Record record, u32 by) { return record.parts[by % 5] += record.tag++, record; }
NOINLINE u32 through(const u32 *pointer) { return *pointer; }

KERNEL(spaces) {
    VIEW(u32);
    __shared__ uint4 vectors[BLOCK];
    __shared__ i8 small[BLOCK];
    u32 own[13];
    for (u32 at = 0; at < 13; at++) own[at] = a * at + b;
    own[c % 13] = 7;
    vectors[threadIdx.x] = {a, b, c, item}, small[threadIdx.x] = a;
    __syncthreads();
    uint4 other = vectors[b % BLOCK];
    PUT(own[a % 13]); PUT(other.x ^ other.y + other.z * other.w); PUT((i32)small[c % BLOCK]); PUT((i32)table[a % 8]);
    PUT((i32)table_end[-(i32)(b % 8)]); PUT(weights[a % 4]); PUT((i32)bytes[a % 5]); PUT(__ldg(in + a % ITEMS));
    PUT((i32)((const i16 *)in)[b % ITEMS]); PUT(((const ulonglong2 *)in)[c % ITEMS].y);
    const u32 *places[] = {own + b % 13, &vectors[c % BLOCK].y, (const u32 *)in + b % 99, (const u32 *)weights + b % 8};
    PUT(through(places[a % 4]));
    Record record = changed({(u8)a, as<double>(B), {1, 2, 3, (i16)b, (i16)c}}, c);
    PUT(record.value); PUT(record.parts[a % 5] + record.tag);
}

NOINLINE u32 fibonacci(u32 n) { return n < 2 ? n : fibonacci(n - 1) + 3 * fibonacci(n - 2); }
NOINLINE u32 doubled(u32 a) { return 2 * a; }
NOINLINE u32 ninth(u32 a) { return a / 9; }
NOINLINE u32 nested(u32 a) { return fibonacci(a % 7) + ninth(a); }
__device__ u32 (*functions[3])(u32) = {doubled, ninth, nested};

struct Shape {
    __device__ virtual float area(float side) const { return side * side; }
};
struct Triangle : Shape {
    __device__ float area(float side) const override { return side / 3; }
};
NOINLINE float area_of(const Shape *shape, float side) { return shape->area(side); }

KERNEL(calls) {
    VIEW(u32);
    Shape square;
    Triangle triangle;
    PUT(fibonacci(a % 10)); PUT(functions[a % 3](b)); PUT(area_of(c & 1 ? &square : &triangle, as<float>(A)));
    for (u32 step = 0; step < 8; step++, C >>= 4) {
        switch (C & 15) {
        case 0: a += b; break;
        case 1: a = ninth(a); break;
        case 2: a ^= b >> 3;
        case 3: b *= 5; break;
        case 4: continue;
        case 5: a = __brev(a); break;
        case 6: while (b > 99) b /= 3; break;
        case 7: a = a % (b | 1); break;
        case 8: b = __popc(a); break;
        case 9: if (a & 1) return; break;
        case 10: a -= 77; break;
        default: b = a * b;
        }
        a += step;
    }
    PUT(a); PUT(b);
}
