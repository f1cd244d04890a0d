#include <hip/hip_runtime.h>

// Idles first, so that work which should wait for it has the time to overtake it.
__global__ void mix(const unsigned *in, unsigned *out, unsigned n, unsigned salt, unsigned delay) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    // The value never changes, so this adds nothing, but no compiler can know that.
    const volatile unsigned *own = in + i;
    for (unsigned turn = 0; turn < delay; turn++) {
        const unsigned before = *own;
        salt += *own - before;
    }
    out[i] = 3 * out[i] + in[i] + salt;
}
