// No host code mentions anything here, so a device linker may think that it can drop all of it.
// The build script compiles this once in each way, each time in a namespace of its own.
#include <hip/hip_runtime.h>

#ifndef WAY
#define WAY way
#endif
#ifndef MARK
#define MARK 0
#endif

namespace WAY {

enum class Sign : signed char { Minus = -1, Plus = 1 };

struct Term {
    Sign sign;
    float2 parts;
};

// If its first value were taken for a constant, Rust's would be ignored.
__device__ int offset = 1;
__constant__ int gains[2] = {1, 1};
__managed__ int launches;
// No kernel uses this one at all.
__device__ int spare = 7;

__device__ int shifted(int value) { return value + offset + MARK; }

__global__ __launch_bounds__(64) void mix(Term term, int *out) {
    const int sum =
        static_cast<int>(term.parts.x) * gains[0] + static_cast<int>(term.parts.y) * gains[1];
    *out = shifted(static_cast<int>(term.sign) * sum);
    launches++;
}

template <class T, int N> __global__ void fill(T *out) { *out = static_cast<T>(shifted(N)); }

} // namespace WAY
