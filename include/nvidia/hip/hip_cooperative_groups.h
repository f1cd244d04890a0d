// Cooperative groups have the same names in HIP and CUDA.
#pragma once

#include <cooperative_groups.h>
#include <hip/hip_runtime.h>
