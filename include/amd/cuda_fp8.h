// NVIDIA's floating-point formats of 8 bits. AMD's instructions are not used, since some GPUs have
// them for other formats.
#pragma once

#include "cuda_bf16.h"

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;

enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

HIP_BUILD_BOTH __nv_fp8_storage_t __nv_cvt_float_to_fp8(float x, __nv_saturation_t saturation,
                                                        __nv_fp8_interpretation_t format) {
    using namespace hip_build;
    if (x != x) return 0x7f;
    // What follows the largest number is NaN in E4M3, and infinity in E5M2.
    unsigned largest = format == __NV_E4M3 ? 0x7e : 0x7b;
    unsigned magnitude =
        format == __NV_E4M3 ? magnitude_in<4, 3>(x, rn) : magnitude_in<5, 2>(x, rn);
    if (magnitude > largest) magnitude = largest + (saturation == __NV_NOSAT);
    return (same_bytes<unsigned>(x) >> 24 & 0x80) | magnitude;
}

HIP_BUILD_BOTH __nv_fp8_storage_t __nv_cvt_double_to_fp8(double x, __nv_saturation_t saturation,
                                                         __nv_fp8_interpretation_t format) {
    if (x != x && format == __NV_E5M2) return 0x7e;
    return __nv_cvt_float_to_fp8(hip_build::to_float<float>(x, hip_build::to_odd), saturation,
                                 format);
}

HIP_BUILD_BOTH __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t x,
                                                  __nv_fp8_interpretation_t format) {
    if (format == __NV_E5M2) return {static_cast<unsigned short>(x << 8)};
    if ((x & 0x7f) == 0x7f) return {0x7fff};
    // The same exponent and fraction in a half stand for a number that is 256 times smaller.
    return __float2half(256 * hip_build::HalfFormat::widen((x & 0x80) << 8 | (x & 0x7f) << 7));
}

HIP_BUILD_BOTH __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t pair,
                                                      __nv_fp8_interpretation_t format) {
    return {__nv_cvt_fp8_to_halfraw(pair, format).x, __nv_cvt_fp8_to_halfraw(pair >> 8, format).x};
}

#define HIP_BUILD_TO_FP8(name, T, as_float)                                                        \
    HIP_BUILD_BOTH __nv_fp8_storage_t __nv_cvt_##name##_to_fp8(T x, __nv_saturation_t saturation,  \
                                                               __nv_fp8_interpretation_t format) { \
        return __nv_cvt_float_to_fp8(as_float, saturation, format);                                \
    }
HIP_BUILD_TO_FP8(halfraw, __half_raw, __half2float(x))
HIP_BUILD_TO_FP8(bfloat16raw, __nv_bfloat16_raw, __bfloat162float(x))
#undef HIP_BUILD_TO_FP8

#define HIP_BUILD_TO_FP8X2(name, One, Two)                                          \
    HIP_BUILD_BOTH __nv_fp8x2_storage_t __nv_cvt_##name##2_to_fp8x2(                \
        Two pair, __nv_saturation_t saturation, __nv_fp8_interpretation_t format) { \
        return __nv_cvt_##name##_to_fp8(One{pair.x}, saturation, format) |          \
               __nv_cvt_##name##_to_fp8(One{pair.y}, saturation, format) << 8;      \
    }
HIP_BUILD_TO_FP8X2(float, float, float2)
HIP_BUILD_TO_FP8X2(double, double, double2)
HIP_BUILD_TO_FP8X2(halfraw, __half_raw, __half2_raw)
HIP_BUILD_TO_FP8X2(bfloat16raw, __nv_bfloat16_raw, __nv_bfloat162_raw)
#undef HIP_BUILD_TO_FP8X2

#define HIP_BUILD_EXPLICIT __attribute__((always_inline)) __host__ __device__ explicit
#define HIP_BUILD_FP8(name, format)                                                               \
    struct __nv_fp8_##name {                                                                      \
        __nv_fp8_storage_t __x;                                                                   \
                                                                                                  \
        __nv_fp8_##name() = default;                                                              \
        HIP_BUILD_EXPLICIT __nv_fp8_##name(float x)                                               \
            : __x(__nv_cvt_float_to_fp8(x, __NV_SATFINITE, format)) {}                            \
        HIP_BUILD_EXPLICIT __nv_fp8_##name(double x)                                              \
            : __x(__nv_cvt_double_to_fp8(x, __NV_SATFINITE, format)) {}                           \
        HIP_BUILD_EXPLICIT __nv_fp8_##name(__half x) : __nv_fp8_##name(__half2float(x)) {}        \
        HIP_BUILD_EXPLICIT __nv_fp8_##name(__nv_bfloat16 x)                                       \
            : __nv_fp8_##name(__bfloat162float(x)) {}                                             \
        template <class T, class = std::enable_if_t<std::is_integral<T>::value>>                  \
        HIP_BUILD_EXPLICIT __nv_fp8_##name(T x) : __nv_fp8_##name(static_cast<float>(x)) {}       \
        HIP_BUILD_EXPLICIT operator __half() const {                                              \
            return __nv_cvt_fp8_to_halfraw(__x, format);                                          \
        }                                                                                         \
        HIP_BUILD_EXPLICIT operator float() const { return __half2float(operator __half()); }     \
        HIP_BUILD_EXPLICIT operator double() const { return operator float(); }                   \
        HIP_BUILD_EXPLICIT operator __nv_bfloat16() const {                                       \
            return __float2bfloat16(operator float());                                            \
        }                                                                                         \
        HIP_BUILD_EXPLICIT operator bool() const { return (__x & 0x7f) != 0; }                    \
        template <class T, class = std::enable_if_t<std::is_integral<T>::value>>                  \
        HIP_BUILD_EXPLICIT operator T() const {                                                   \
            return hip_build::to_integer<T>(operator float(), hip_build::rz);                     \
        }                                                                                         \
    };                                                                                            \
    struct __nv_fp8x2_##name {                                                                    \
        __nv_fp8x2_storage_t __x;                                                                 \
                                                                                                  \
        __nv_fp8x2_##name() = default;                                                            \
        HIP_BUILD_EXPLICIT __nv_fp8x2_##name(float2 pair)                                         \
            : __x(__nv_cvt_float2_to_fp8x2(pair, __NV_SATFINITE, format)) {}                      \
        HIP_BUILD_EXPLICIT __nv_fp8x2_##name(__half2 pair)                                        \
            : __nv_fp8x2_##name(__half22float2(pair)) {}                                          \
        HIP_BUILD_EXPLICIT __nv_fp8x2_##name(__nv_bfloat162 pair)                                 \
            : __nv_fp8x2_##name(__bfloat1622float2(pair)) {}                                      \
        HIP_BUILD_EXPLICIT operator __half2() const {                                             \
            return __nv_cvt_fp8x2_to_halfraw2(__x, format);                                       \
        }                                                                                         \
        HIP_BUILD_EXPLICIT operator float2() const { return __half22float2(operator __half2()); } \
    };
HIP_BUILD_FP8(e4m3, __NV_E4M3)
HIP_BUILD_FP8(e5m2, __NV_E5M2)
#undef HIP_BUILD_FP8
#undef HIP_BUILD_EXPLICIT
