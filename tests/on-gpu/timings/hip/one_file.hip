#include <hip/hip_runtime.h>

static __device__ float step(float value) { return value * 0.999F + 0.5F; }

__global__ void loop_in_one_file(float *values, unsigned turns) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float value = values[i];
    for (unsigned turn = 0; turn < turns; turn++) value = step(value);
    values[i] = value;
}
