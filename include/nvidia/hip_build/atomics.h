// The atomics that HIP has and CUDA lacks. They are templates, so one that a project defines itself
// is preferred.
#pragma once

#include "../hip/hip_vector_types.h"

namespace hip_build {

// `Bits` is the integer of the same size that CUDA's atomics take.
template <class T> struct Atomic {};

template <> struct Atomic<float> {
    using Value = float;
    using Bits = unsigned;
};

template <> struct Atomic<double> {
    using Value = double;
    using Bits = unsigned long long;
};

template <> struct Atomic<unsigned long> {
    using Value = unsigned long;
    using Bits = unsigned long long;
};

template <> struct Atomic<unsigned long long> {
    using Value = unsigned long long;
    using Bits = unsigned long long;
};

template <class T> using Value = typename Atomic<T>::Value;
template <class T> using Bits = typename Atomic<T>::Bits;

template <class T> inline __device__ Bits<T>* bits_at(T* address) {
    return reinterpret_cast<Bits<T>*>(address);
}

// Stores `value` for as long as it `beats` what is there, and returns what was there last.
template <class T, class Beats> inline __device__ T store_if(T* address, T value, Beats beats) {
    Bits<T> seen = *static_cast<volatile Bits<T>*>(bits_at(address));
    while (beats(with_bytes_of<T>(seen))) {
        Bits<T> expected = seen;
        seen = atomicCAS(bits_at(address), expected, with_bytes_of<Bits<T>>(value));
        if (seen == expected) break;
    }
    return with_bytes_of<T>(seen);
}

}  // namespace hip_build

template <class T> inline __device__ T atomicMin(T* address, hip_build::Value<T> value) {
    return hip_build::store_if(address, value, [=](T old) { return value < old; });
}

template <class T> inline __device__ T atomicMax(T* address, hip_build::Value<T> value) {
    return hip_build::store_if(address, value, [=](T old) { return value > old; });
}

template <class T>
inline __device__ T atomicCAS(T* address, hip_build::Value<T> expected, hip_build::Value<T> value) {
    using namespace hip_build;
    return with_bytes_of<T>(atomicCAS(bits_at(address), with_bytes_of<Bits<T>>(expected),
                                      with_bytes_of<Bits<T>>(value)));
}

#define HIP_BUILD_ON_BITS(name)                                                          \
    template <class T> inline __device__ T name(T* address, hip_build::Value<T> value) { \
        using namespace hip_build;                                                       \
        return with_bytes_of<T>(name(bits_at(address), with_bytes_of<Bits<T>>(value)));  \
    }
HIP_BUILD_ON_BITS(atomicExch)
HIP_BUILD_ON_BITS(atomicAnd)
HIP_BUILD_ON_BITS(atomicOr)
HIP_BUILD_ON_BITS(atomicXor)
#undef HIP_BUILD_ON_BITS

template <int = 0>
inline __device__ unsigned long atomicAdd(unsigned long* address, unsigned long value) {
    return atomicAdd(hip_build::bits_at(address), value);
}

template <class T> inline __device__ T atomicSub(T* address, hip_build::Value<T> value) {
    return atomicAdd(address, T(0) - value);
}

// On AMD GPUs these choose between a fast instruction and one that works on all kinds of memory.
template <class T> inline __device__ T unsafeAtomicAdd(T* address, hip_build::Value<T> value) {
    return atomicAdd(address, value);
}

template <class T> inline __device__ T safeAtomicAdd(T* address, hip_build::Value<T> value) {
    return atomicAdd(address, value);
}
