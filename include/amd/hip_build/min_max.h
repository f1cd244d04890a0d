// CUDA's `min` and `max`, for any two numbers. clang's own give a `double` for integers of
// different types, and an `int` for anything in host code.
#pragma once

#include "base.h"

namespace hip_build {

template <class A, class B, class Sum = decltype(A() + B())> using CommonNumber = std::enable_if_t<
    std::is_scalar<A>::value && std::is_scalar<B>::value && std::is_arithmetic<Sum>::value, Sum>;

// A NaN loses to any number, and -0 is less than 0.
template <class T> __host__ __device__ HIP_BUILD_INLINE T lesser(T a, T b) {
    bool is_negative_zero =
        std::is_floating_point<T>::value && a == b && __builtin_signbit(1.0 * a);
    return a < b || b != b || is_negative_zero ? a : b;
}

template <class T> __host__ __device__ HIP_BUILD_INLINE T greater(T a, T b) {
    bool is_negative_zero =
        std::is_floating_point<T>::value && a == b && __builtin_signbit(1.0 * b);
    return a > b || b != b || is_negative_zero ? a : b;
}

#ifdef __HIP_DEVICE_COMPILE__
// One instruction does all that.
template <> __host__ __device__ HIP_BUILD_INLINE float lesser(float a, float b) {
    return __builtin_fminf(a, b);
}

template <> __host__ __device__ HIP_BUILD_INLINE float greater(float a, float b) {
    return __builtin_fmaxf(a, b);
}
#endif

}  // namespace hip_build

#ifdef __HIP__

template <class A, class B, class T = hip_build::CommonNumber<A, B>>
__host__ __device__ HIP_BUILD_INLINE T min(A a, B b) HIP_BUILD_PREFERRED {
    return hip_build::lesser<T>(a, b);
}

template <class A, class B, class T = hip_build::CommonNumber<A, B>>
__host__ __device__ HIP_BUILD_INLINE T max(A a, B b) HIP_BUILD_PREFERRED {
    return hip_build::greater<T>(a, b);
}

#endif
