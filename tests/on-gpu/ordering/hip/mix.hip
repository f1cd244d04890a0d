#include <hip/hip_runtime.h>

// Idles first, so that work which should wait for it has the time to overtake it.
__global__ void mix(const unsigned *in, unsigned *out, unsigned n, unsigned salt, unsigned delay) {
    for (unsigned turn = 0; turn < delay; turn++) {
        const volatile unsigned idle = turn;
        (void)idle;
    }
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = 3 * out[i] + in[i] + salt;
}
