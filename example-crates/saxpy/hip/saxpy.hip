#include <hip/hip_runtime.h>

__global__ void saxpy(float a, const float *x, float *y, size_t count) {
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < count) y[i] = fmaf(a, x[i], y[i]);
}

extern "C" hipError_t saxpy_launch(float a, const float *x, float *y, size_t count) {
    saxpy<<<count / 256 + 1, 256>>>(a, x, y, count);
    return hipGetLastError();
}
