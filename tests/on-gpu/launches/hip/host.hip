#include <hip/hip_runtime.h>

extern "C" hipError_t allocate(int **address, size_t bytes) { return hipMalloc(address, bytes); }

extern "C" hipError_t take_last_error() { return hipGetLastError(); }
