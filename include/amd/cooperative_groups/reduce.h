// Reductions over a tile.
#pragma once

#include "../cooperative_groups.h"

namespace cooperative_groups {
inline namespace hip_build_cuda {

#define HIP_BUILD_COMBINE(name, result)                                             \
    template <class T> struct name {                                                \
        __device__ HIP_BUILD_INLINE T operator()(T a, T b) const { return result; } \
    };
HIP_BUILD_COMBINE(plus, a + b)
HIP_BUILD_COMBINE(less, b < a ? b : a)
HIP_BUILD_COMBINE(greater, a < b ? b : a)
HIP_BUILD_COMBINE(bit_and, a & b)
HIP_BUILD_COMBINE(bit_or, a | b)
HIP_BUILD_COMBINE(bit_xor, a ^ b)
#undef HIP_BUILD_COMBINE

template <unsigned SIZE, class Parent, class T, class Combine>
__device__ HIP_BUILD_INLINE auto reduce(const thread_block_tile<SIZE, Parent>& tile, T value,
                                        Combine combine) {
    decltype(combine(value, value)) result = value;
    for (unsigned bit = SIZE / 2; bit > 0; bit /= 2)
        result = combine(result, tile.shfl_xor(result, bit));
    return result;
}

}  // namespace hip_build_cuda
}  // namespace cooperative_groups
