// Half precision has the same names in HIP and CUDA.
#pragma once

#include <cuda_fp16.h>
#include <hip/hip_runtime.h>
