#include <hip/hip_runtime.h>

/// Squares one number for each thread.
__global__ void square(unsigned *values) { values[threadIdx.x] *= values[threadIdx.x]; }
