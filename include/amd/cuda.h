// The release of CUDA whose meanings these headers follow, and the GPU that sources are told of.
// The driver API is absent.
#pragma once

#define CUDA_VERSION 12040

// The first architecture with bfloat16, which many sources would otherwise leave out.
#ifndef HIP_BUILD_CUDA_ARCH
#define HIP_BUILD_CUDA_ARCH 800
#endif
