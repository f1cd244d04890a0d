// HIP's shuffles and votes, which take no mask: all the lanes that run them together take part.
#pragma once

// CUDA still declares these names, for GPUs that it no longer supports, so ours need others.
#define __shfl hip_build_shfl
#define __shfl_up hip_build_shfl_up
#define __shfl_down hip_build_shfl_down
#define __shfl_xor hip_build_shfl_xor
#define __all hip_build_all
#define __any hip_build_any
#define __ballot hip_build_ballot

// The result has the type of CUDA's, which is `int` for a `char`, as in HIP.
#define HIP_BUILD_UNMASKED(name, masked)                                                       \
    template <class T> __device__ __forceinline__ auto name(T value, int lane, int width = 32) \
        ->decltype(masked(0u, value, lane, width)) {                                           \
        return masked(__activemask(), value, lane, width);                                     \
    }
HIP_BUILD_UNMASKED(__shfl, __shfl_sync)
HIP_BUILD_UNMASKED(__shfl_up, __shfl_up_sync)
HIP_BUILD_UNMASKED(__shfl_down, __shfl_down_sync)
HIP_BUILD_UNMASKED(__shfl_xor, __shfl_xor_sync)
#undef HIP_BUILD_UNMASKED

__device__ __forceinline__ int __all(int vote) { return __all_sync(__activemask(), vote); }
__device__ __forceinline__ int __any(int vote) { return __any_sync(__activemask(), vote); }

__device__ __forceinline__ unsigned long long __ballot(int vote) {
    return __ballot_sync(__activemask(), vote);
}

__device__ __forceinline__ unsigned __lane_id() {
    unsigned lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}

__device__ __forceinline__ unsigned long long __lanemask_eq() { return 1ull << __lane_id(); }
__device__ __forceinline__ unsigned long long __lanemask_lt() { return __lanemask_eq() - 1; }

__device__ __forceinline__ unsigned long long __lanemask_gt() { return 0xfffffffeu << __lane_id(); }
