// For a CUDA project that has renames of its own: HIP's names, with warps of 32 like the rest.
#pragma once

#include "../cuda_runtime.h"

#define HIP_SYMBOL(variable) variable

#ifdef __HIP__

#include "../../launch_macros.h"

HIP_BUILD_DEVICE unsigned __ballot(int vote) { return __ballot_sync(~0u, vote); }
HIP_BUILD_DEVICE int __any(int vote) { return __any_sync(~0u, vote); }
HIP_BUILD_DEVICE int __all(int vote) { return __all_sync(~0u, vote); }

#endif
