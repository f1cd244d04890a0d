#include <hip/hip_runtime.h>

__global__ void saxpy(float a, const float *x, float *y, size_t count) {
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < count) y[i] = fmaf(a, x[i], y[i]);
}
