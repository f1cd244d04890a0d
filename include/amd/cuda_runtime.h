// What every CUDA source starts with, on AMD GPUs.
//
// Only HIP's host API is used. Its device functions often have CUDA's names and another meaning,
// which also changes between releases. So ours rest on clang's built-in functions alone, and any
// that is not here is a compile error. The files in `hip/` keep HIP's own out.
#pragma once

#include "cuda_runtime_api.h"

#define __align__(bytes) __attribute__((aligned(bytes)))

#ifdef __HIP__

#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 4
#define __CUDACC_VER_BUILD__ 0
#define __CUDACC_RELAXED_CONSTEXPR__ 1
#define __CUDACC_EXTENDED_LAMBDA__ 1
#define __CUDA_ARCH_LIST__ HIP_BUILD_CUDA_ARCH
#ifdef __HIP_DEVICE_COMPILE__
#define __CUDA_ARCH__ HIP_BUILD_CUDA_ARCH
#endif

#include "hip_build/atomics.h"
#include "hip_build/floats.h"
#include "hip_build/integers.h"
#include "hip_build/kernel.h"
#include "hip_build/min_max.h"
#include "hip_build/simd.h"
#include "hip_build/warp.h"

#endif
