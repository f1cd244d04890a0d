// CMake compiles these sources with clang or with nvcc, which includes CUDA's header by itself.
#pragma once

#ifdef __NVCC__
inline int last_error() { return cudaGetLastError(); }
#else
#include <hip/hip_runtime.h>
inline int last_error() { return hipGetLastError(); }
#endif
