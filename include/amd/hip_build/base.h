// What the other headers share.
#pragma once

#include <limits>
#include <type_traits>

#include "../cuda_runtime_api.h"

#define HIP_BUILD_INLINE inline __attribute__((always_inline))

// CUDA's functions are templates here, so that a project's own definition of one is preferred, and
// so that none has the symbol of HIP's function with that name.
#define HIP_BUILD_DEVICE template <class = void> __device__ HIP_BUILD_INLINE
#define HIP_BUILD_BOTH template <class = void> __host__ __device__ HIP_BUILD_INLINE

// clang declares some of CUDA's functions before any header of ours, with other meanings. Of two
// overloads that are otherwise equally good, it takes the one with this attribute.
#define HIP_BUILD_PREFERRED __attribute__((enable_if(true, "")))

namespace hip_build {

template <class To, class From>
__host__ __device__ HIP_BUILD_INLINE To same_bytes(const From& from) {
    static_assert(sizeof(To) == sizeof(From), "the sizes differ");
    To to;
    __builtin_memcpy(static_cast<void*>(&to), &from, sizeof to);
    return to;
}

template <class T> using BitsOf =
    std::conditional_t<sizeof(T) == 2, unsigned short,
                       std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>>;

}  // namespace hip_build
