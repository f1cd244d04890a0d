#include <step.h>

__global__ void loop_across_crates(float *values, unsigned turns) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float value = values[i];
    for (unsigned turn = 0; turn < turns; turn++) value = step(value);
    values[i] = value;
}
