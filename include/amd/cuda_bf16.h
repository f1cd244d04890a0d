// `__nv_bfloat16` and `__nv_bfloat162`: how they are stored, and their names. The rest is shared
// with half precision.
#pragma once

#include "cuda_fp16.h"

namespace hip_build {

// The upper half of a `float`.
struct BrainFormat {
    static __host__ __device__ HIP_BUILD_INLINE float widen(unsigned short bits) {
        return same_bytes<float>(static_cast<unsigned>(bits) << 16);
    }

    static __host__ __device__ HIP_BUILD_INLINE unsigned short narrow(float x, Rounding rounding) {
        if (rounding != rn) return to_16_bits<8>(x, rounding);
        unsigned bits = same_bytes<unsigned>(x);
        return x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    }

    static __host__ __device__ HIP_BUILD_INLINE unsigned short result(float x) {
        return narrow(x, rn);
    }

    static __host__ __device__ HIP_BUILD_INLINE float product(float a, float b) { return a * b; }

    static __host__ __device__ HIP_BUILD_INLINE float fused(float a, float b, float c) {
        return fused_to_odd(a, b, c);
    }
};

}  // namespace hip_build

#define HIP_BUILD_FORMAT hip_build::BrainFormat
#define HIP_BUILD_ONE __nv_bfloat16
#define HIP_BUILD_TWO __nv_bfloat162
#define HIP_BUILD_ONE_RAW __nv_bfloat16_raw
#define HIP_BUILD_TWO_RAW __nv_bfloat162_raw
#define HIP_BUILD_NAME(before, after) before##bfloat16##after
#ifndef __CUDA_NO_BFLOAT16_CONVERSIONS__
#define HIP_BUILD_CONVERTS
#endif
#ifndef __CUDA_NO_BFLOAT16_OPERATORS__
#define HIP_BUILD_OPERATORS_OF_ONE
#endif
#ifndef __CUDA_NO_BFLOAT162_OPERATORS__
#define HIP_BUILD_OPERATORS_OF_TWO
#endif
#include "hip_build/float16/all.inc"

HIP_BUILD_BOTH __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 x) { return {x, x}; }

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
