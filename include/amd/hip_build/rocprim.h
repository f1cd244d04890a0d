// Brings in rocPRIM, and then the header of hipCUB or rocThrust that `HIP_BUILD_ALSO` names. Those
// libraries work on whole waves, so while they are read, HIP's names have their own meaning again.

#include <chrono>
#include <thread>

#include "../hip/hip_runtime.h"

#ifndef HIP_BUILD_WAVE_FUNCTIONS
#define HIP_BUILD_WAVE_FUNCTIONS

HIP_BUILD_DEVICE unsigned long long hip_build_wave_ballot(int vote) {
    return hip_build::wave_ballot(vote);
}
HIP_BUILD_DEVICE int hip_build_wave_any(int vote) { return hip_build::wave_ballot(vote) != 0; }
HIP_BUILD_DEVICE int hip_build_wave_all(int vote) { return hip_build::wave_ballot(!vote) == 0; }
HIP_BUILD_DEVICE unsigned hip_build_wave_lane() { return hip_build::lane_in_wave(); }

HIP_BUILD_DEVICE unsigned __bitinsert_u32(unsigned word, unsigned field, unsigned at,
                                          unsigned width) {
    unsigned mask = ((1u << width % 32) - 1) << at % 32;
    return (word & ~mask) | (field << at % 32 & mask);
}

// The libraries move several values at once in HIP's vectors.
template <class T, unsigned N> struct alignas(N == 3 ? sizeof(T) : N * sizeof(T)) hip_build_vector {
    T elements[N];
};

// This hides our `warpSize`. Releases that are too new for the macro no longer use the name, and
// if one did, a type in its place would stop the build.
namespace rocprim {
#ifdef __AMDGCN_WAVEFRONT_SIZE
constexpr int warpSize = __AMDGCN_WAVEFRONT_SIZE;
#else
struct warpSize;
#endif
}  // namespace rocprim

#endif

#pragma push_macro("__CUDACC__")
#pragma push_macro("__CUDA_ARCH__")
#undef __CUDACC__
#undef __CUDA_ARCH__
#define HIP_vector_type hip_build_vector
#define __ballot hip_build_wave_ballot
#define __any(vote) hip_build_wave_any(vote)
#define __all(vote) hip_build_wave_all(vote)
#define __lane_id hip_build_wave_lane

#include <rocprim/rocprim.hpp>

#include_next HIP_BUILD_ALSO
#undef HIP_BUILD_ALSO

#undef HIP_vector_type
#undef __ballot
#undef __any
#undef __all
#undef __lane_id
#pragma pop_macro("__CUDA_ARCH__")
#pragma pop_macro("__CUDACC__")
