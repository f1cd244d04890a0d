// HIP's kernel language on CUDA's.
#pragma once

// AMD's header includes these, and sources rely on it.
#include <assert.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <hip/hip_runtime_api.h>
#include <hip/hip_vector_types.h>

#ifdef __CUDACC__

#include <hip_build/atomics.h>
#include <hip_build/warp.h>

#include "../../launch_macros.h"

#endif
