// Complex numbers. `names.txt` renames all that CUDA has.
#pragma once

#include <cuComplex.h>
#include <hip/hip_runtime.h>

static inline __host__ __device__ float hipCsqabsf(cuFloatComplex z) {
    return z.x * z.x + z.y * z.y;
}

static inline __host__ __device__ double hipCsqabs(cuDoubleComplex z) {
    return z.x * z.x + z.y * z.y;
}

#ifdef __cplusplus

// With this header, these are complex arithmetic in HIP 5 and work on each element in HIP 6. Call
// `hipCmul` or `hipCdiv`, or define the operator that you mean.
#define HIP_BUILD_REFUSE(T)                                           \
    template <class = void> T operator*(const T&, const T&) = delete; \
    template <class = void> T operator/(const T&, const T&) = delete; \
    template <class = void> T& operator*=(T&, const T&) = delete;     \
    template <class = void> T& operator/=(T&, const T&) = delete;
HIP_BUILD_REFUSE(cuFloatComplex)
HIP_BUILD_REFUSE(cuDoubleComplex)
#undef HIP_BUILD_REFUSE

#endif
