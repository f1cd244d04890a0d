// `__half` and `__half2`: how they are stored, and their names. The rest is shared with bfloat16.
#pragma once

#include "cuda_runtime.h"
#include "hip_build/min_max.h"
#include "hip_build/rounding.h"

namespace hip_build {

struct HalfFormat {
    static __host__ __device__ HIP_BUILD_INLINE float widen(unsigned short bits) {
#ifdef __HIP_DEVICE_COMPILE__
        return same_bytes<_Float16>(bits);
#else
        // The host's compiler or its library may lack `_Float16`.
        unsigned moved = (bits & 0x8000u) << 16 | (bits & 0x7fffu) << 13;
        if ((bits & 0x7c00) == 0x7c00) return same_bytes<float>(moved | 0x7f800000);
        return same_bytes<float>(moved) * static_cast<float>(1ull << 56) *
               static_cast<float>(1ull << 56);
#endif
    }

    static __host__ __device__ HIP_BUILD_INLINE unsigned short narrow(float x, Rounding rounding) {
#ifdef __HIP_DEVICE_COMPILE__
        // Newer clangs would convert `a * b` as `a * b + 0`, which turns -0 into 0.
        if (rounding == rn) return result(__builtin_constant_p(x) ? x : kept_as_float(x));
#endif
        return to_16_bits<5>(x, rounding);
    }

    // Like `narrow` to the nearest, but lets clang work out `x` itself in half precision.
    static __host__ __device__ HIP_BUILD_INLINE unsigned short result(float x) {
#ifdef __HIP_DEVICE_COMPILE__
        return same_bytes<unsigned short>(static_cast<_Float16>(x));
#else
        return to_16_bits<5>(x, rn);
#endif
    }

    static __host__ __device__ HIP_BUILD_INLINE float product(float a, float b) {
#ifdef __HIP_DEVICE_COMPILE__
        return static_cast<_Float16>(a) * static_cast<_Float16>(b);
#else
        return a * b;
#endif
    }

    static __host__ __device__ HIP_BUILD_INLINE float fused(float a, float b, float c) {
#ifdef __HIP_DEVICE_COMPILE__
        return __builtin_fmaf16(a, b, c);
#else
        return fused_to_odd(a, b, c);
#endif
    }
};

}  // namespace hip_build

#define HIP_BUILD_FORMAT hip_build::HalfFormat
#define HIP_BUILD_ONE __half
#define HIP_BUILD_TWO __half2
#define HIP_BUILD_ONE_RAW __half_raw
#define HIP_BUILD_TWO_RAW __half2_raw
#define HIP_BUILD_NAME(before, after) before##half##after
#ifndef __CUDA_NO_HALF_CONVERSIONS__
#define HIP_BUILD_CONVERTS
#endif
#ifndef __CUDA_NO_HALF_OPERATORS__
#define HIP_BUILD_OPERATORS_OF_ONE
#endif
#ifndef __CUDA_NO_HALF2_OPERATORS__
#define HIP_BUILD_OPERATORS_OF_TWO
#endif
#include "hip_build/float16/all.inc"

HIP_BUILD_BOTH __half2 __half2half2(__half x) { return {x, x}; }

typedef __half half;
typedef __half2 half2;
typedef __half nv_half;
typedef __half2 nv_half2;
