// The types are renamed in `names.txt`, and the functions have the same names in HIP and CUDA.
#pragma once

#include <cuda_bf16.h>
#include <hip/hip_runtime.h>
