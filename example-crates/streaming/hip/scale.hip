#include <hip/hip_runtime.h>

/// Multiplies each of `n` numbers by `factor`.
template <class T> __global__ void scale(const T *in, T *out, T factor, size_t n) {
    const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < n) out[i] = in[i] * factor;
}

template __global__ void scale(const float *, float *, float, size_t);
template __global__ void scale(const double *, double *, double, size_t);
