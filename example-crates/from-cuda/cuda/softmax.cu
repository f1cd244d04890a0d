#include <cuda_fp16.h>

// Each warp takes one row of 32 numbers. Like most CUDA code, it counts on 32 lanes.
__global__ void softmax(const float* rows, float* shares) {
    unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
    __half own = __float2half(rows[at]), largest = own;
    for (int bit = 16; bit > 0; bit /= 2)
        largest = __hmax(largest, __shfl_xor_sync(~0u, largest, bit));
    float weight = __expf(__half2float(own - largest)), sum = weight;
    for (int bit = 16; bit > 0; bit /= 2) sum += __shfl_xor_sync(~0u, sum, bit);
    shares[at] = weight / sum;
}
