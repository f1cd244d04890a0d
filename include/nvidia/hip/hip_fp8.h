// The types are renamed in `names.txt`. NVIDIA's GPUs have none of AMD's `fnuz` formats.
#pragma once

#include <cuda_fp8.h>
#include <hip/hip_runtime.h>
