// The dot product of two arrays of halves. Each thread multiplies pairs with HFMA2, and each warp adds up its lanes.
//
//   lanesmith run examples/half_dot.cu --target sm_120 --grid 2 --block 64 \
//       --arg in:f16:range=64 --arg in:f16:ones=64 --arg out:f32:1 --arg i32:32

#include <cuda_fp16.h>

__global__ void half_dot(const half2 *a, const half2 *b, float *total, int pairs) {
    half2 products = __float2half2_rn(0);
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < pairs; i += gridDim.x * blockDim.x)
        products = __hfma2(a[i], b[i], products);

    float sum = __low2float(products) + __high2float(products);
    for (int distance = 16; distance > 0; distance /= 2)
        sum += __shfl_down_sync(~0u, sum, distance);
    if (threadIdx.x % 32 == 0)
        atomicAdd(total, sum);
}
