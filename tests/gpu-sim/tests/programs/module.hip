// Compiled once for each NAME, with the variable in one of them.
#include <hip/hip_runtime.h>

extern __device__ int total;
#ifdef DEFINE_TOTAL
__device__ int total = 1;
#endif

extern "C" __global__ void NAME(char factor, int addend) { total = total * factor + addend; }
