#pragma once
#include <hip/hip_runtime.h>

// The random number at this position of a fixed sequence.
__device__ unsigned random_at(unsigned position);
