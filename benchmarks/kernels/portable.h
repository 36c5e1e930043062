// Lets one source compile for PoCL, for GCN with clang alone, and for NVIDIA with nvcc.
#ifdef __CUDACC__
typedef unsigned char uchar;
typedef unsigned int uint;
typedef unsigned long ulong;
#define KERNEL extern "C" __global__
#define GLOBAL
#define LOCAL __shared__
#define INLINE static __device__ __forceinline__
#define OUT_OF_LINE static __device__ __noinline__
#define LOCAL_X ((int)threadIdx.x)
#define LOCAL_Y ((int)threadIdx.y)
#define GROUP_X ((int)blockIdx.x)
#define GROUP_Y ((int)blockIdx.y)
#define BARRIER __syncthreads()
#define ATOMIC_ADD atomicAdd
#define FMAF fmaf
#define FMA fma
#define SQRTF sqrtf
#else
#pragma OPENCL FP_CONTRACT OFF
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define KERNEL kernel
#define GLOBAL global
#define LOCAL local
#define INLINE static inline __attribute__((always_inline))
#define OUT_OF_LINE static __attribute__((noinline))
#define FMAF __builtin_fmaf
#define FMA __builtin_fma
#define SQRTF __builtin_sqrtf
#endif

#ifdef __AMDGCN__
#define LOCAL_X ((int)__builtin_amdgcn_workitem_id_x())
#define LOCAL_Y ((int)__builtin_amdgcn_workitem_id_y())
#define GROUP_X ((int)__builtin_amdgcn_workgroup_id_x())
#define GROUP_Y ((int)__builtin_amdgcn_workgroup_id_y())
#define FENCE(order) __builtin_amdgcn_fence(order, "workgroup")
#define BARRIER (FENCE(__ATOMIC_RELEASE), __builtin_amdgcn_s_barrier(), FENCE(__ATOMIC_ACQUIRE))
#define ATOMIC_ADD(place, value) __atomic_fetch_add(place, value, __ATOMIC_RELAXED)
#elif !defined(__CUDACC__)
#define LOCAL_X ((int)get_local_id(0))
#define LOCAL_Y ((int)get_local_id(1))
#define GROUP_X ((int)get_group_id(0))
#define GROUP_Y ((int)get_group_id(1))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define ATOMIC_ADD atomic_add
#endif

// For work-groups of 256 in a line, and of 16 by 16.
#define ITEM (256 * GROUP_X + LOCAL_X)
#define COLUMN (16 * GROUP_X + LOCAL_X)
#define ROW (16 * GROUP_Y + LOCAL_Y)

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
