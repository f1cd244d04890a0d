// Warps of 32 threads. Where a wave has 64 lanes, each half of it is one warp.
//
// The lanes of a wave run in step, so a mask never has anyone to wait for. It only says whose votes
// and values count.
#pragma once

#include "base.h"

static constexpr int warpSize = 32;

namespace hip_build {

HIP_BUILD_DEVICE unsigned lane_in_wave() {
    return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0));
}

HIP_BUILD_DEVICE unsigned long long wave_ballot(bool vote) {
    constexpr int not_equal = 33;
    return __builtin_amdgcn_uicmp(vote, 0, not_equal);
}

// The `value` of the wave's lane `source`.
template <class T> __device__ HIP_BUILD_INLINE T read_lane(T value, unsigned source) {
    int words[(sizeof(T) + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof value);
    for (int& word : words) word = __builtin_amdgcn_ds_bpermute(source << 2, word);
    __builtin_memcpy(static_cast<void*>(&value), words, sizeof value);
    return value;
}

// NVIDIA's GPUs ignore the bits of a distance that lie beyond a warp.
HIP_BUILD_DEVICE unsigned within_warp(unsigned distance, unsigned width) {
    return distance & ((width - 1) | 31);
}

// Each gives the lane to read from, in groups of `width` lanes.
HIP_BUILD_DEVICE unsigned lane_at(unsigned index, unsigned width) {
    return (lane_in_wave() & ~(width - 1)) | (index & (width - 1));
}

HIP_BUILD_DEVICE unsigned lane_below(unsigned distance, unsigned width) {
    unsigned self = lane_in_wave(), steps = within_warp(distance, width);
    return (self & (width - 1)) >= steps ? self - steps : self;
}

HIP_BUILD_DEVICE unsigned lane_above(unsigned distance, unsigned width) {
    unsigned self = lane_in_wave(), steps = within_warp(distance, width);
    return (self & (width - 1)) + steps < width ? self + steps : self;
}

// A lane may read from an earlier group, but not from a later one.
HIP_BUILD_DEVICE unsigned lane_across(unsigned bits, unsigned width) {
    unsigned self = lane_in_wave(), flipped = within_warp(bits, width), other = self ^ flipped;
    return flipped < width || other < self ? other : self;
}

}  // namespace hip_build

// The form without a mask is HIP's, which a project's own renames may lead to.
#define HIP_BUILD_SHUFFLE(T, name, source)                                        \
    HIP_BUILD_DEVICE T name(T value, int lane, int width = 32) {                  \
        return hip_build::read_lane(value, hip_build::source(lane, width));       \
    }                                                                             \
    HIP_BUILD_DEVICE T name##_sync(unsigned, T value, int lane, int width = 32) { \
        return hip_build::read_lane(value, hip_build::source(lane, width));       \
    }
#define HIP_BUILD_SHUFFLES(T)                     \
    HIP_BUILD_SHUFFLE(T, __shfl, lane_at)         \
    HIP_BUILD_SHUFFLE(T, __shfl_up, lane_below)   \
    HIP_BUILD_SHUFFLE(T, __shfl_down, lane_above) \
    HIP_BUILD_SHUFFLE(T, __shfl_xor, lane_across)
HIP_BUILD_SHUFFLES(int)
HIP_BUILD_SHUFFLES(unsigned)
HIP_BUILD_SHUFFLES(long)
HIP_BUILD_SHUFFLES(unsigned long)
HIP_BUILD_SHUFFLES(long long)
HIP_BUILD_SHUFFLES(unsigned long long)
HIP_BUILD_SHUFFLES(float)
HIP_BUILD_SHUFFLES(double)

HIP_BUILD_DEVICE unsigned __ballot_sync(unsigned mask, int vote) {
    return mask & (hip_build::wave_ballot(vote) >> (hip_build::lane_in_wave() & 32));
}

HIP_BUILD_DEVICE unsigned __activemask() { return __ballot_sync(~0u, true); }
HIP_BUILD_DEVICE int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
HIP_BUILD_DEVICE int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }

HIP_BUILD_DEVICE int __uni_sync(unsigned mask, int vote) {
    return __all_sync(mask, vote) | !__any_sync(mask, vote);
}

HIP_BUILD_DEVICE void __syncwarp(unsigned = ~0u) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

template <class T> __device__ HIP_BUILD_INLINE unsigned __match_any_sync(unsigned mask, T value) {
    auto bits = hip_build::same_bytes<hip_build::BitsOf<decltype(+value)>>(+value);
    unsigned equal = 0;
    for (int lane = 0; lane < 32; lane++) equal |= unsigned(__shfl(bits, lane) == bits) << lane;
    return equal & __ballot_sync(mask, true);
}

template <class T>
__device__ HIP_BUILD_INLINE unsigned __match_all_sync(unsigned mask, T value, int* all_equal) {
    unsigned members = __ballot_sync(mask, true);
    *all_equal = __match_any_sync(mask, value) == members;
    return *all_equal ? members : 0;
}

namespace hip_build {

template <class T, class Combine>
__device__ HIP_BUILD_INLINE T reduce(unsigned mask, T value, Combine combine) {
    unsigned members = __ballot_sync(mask, true);
    if (members == ~0u) {
        for (int bit = 16; bit > 0; bit /= 2) value = combine(value, __shfl_xor(value, bit));
        return value;
    }
    unsigned others = members & ~(1u << lane_in_wave() % 32);
    T result = value;
    for (int lane = 0; lane < 32; lane++) {
        T other = __shfl(value, lane);
        if (others >> lane & 1) result = combine(result, other);
    }
    return result;
}

}  // namespace hip_build

#define HIP_BUILD_REDUCE(name, T, result)                                            \
    HIP_BUILD_DEVICE T __reduce_##name##_sync(unsigned mask, T value) {              \
        return hip_build::reduce(mask, value, [](T a, T b) -> T { return result; }); \
    }
HIP_BUILD_REDUCE(add, int, 0u + a + b)
HIP_BUILD_REDUCE(min, int, a < b ? a : b)
HIP_BUILD_REDUCE(max, int, a > b ? a : b)
HIP_BUILD_REDUCE(add, unsigned, a + b)
HIP_BUILD_REDUCE(min, unsigned, a < b ? a : b)
HIP_BUILD_REDUCE(max, unsigned, a > b ? a : b)
HIP_BUILD_REDUCE(and, unsigned, a & b)
HIP_BUILD_REDUCE(or, unsigned, a | b)
HIP_BUILD_REDUCE(xor, unsigned, a ^ b)
#undef HIP_BUILD_REDUCE
