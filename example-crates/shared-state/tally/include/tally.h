#pragma once
#include <hip/hip_runtime.h>

// Counts a number under its last digit.
__device__ void tally(unsigned number);
