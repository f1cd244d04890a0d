#include <hip/hip_runtime.h>

extern "C" __global__ void add(const float *x, const float *y, float *sum) {
    sum[threadIdx.x] = x[threadIdx.x] + y[threadIdx.x];
}
