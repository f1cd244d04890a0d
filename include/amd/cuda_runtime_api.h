// CUDA's runtime API on HIP's, for C and C++. Most of it is in `names.txt`, and this file has the
// functions that need more than a new name.
#pragma once

#include "cuda.h"
#include "vector_types.h"

#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__
#endif

// HIP warns wherever a status is not read, and CUDA does not.
#pragma push_macro("nodiscard")
#define nodiscard
#include <hip/hip_runtime_api.h>
#pragma pop_macro("nodiscard")

#include <hip_build/names.h>

#define CUDART_VERSION CUDA_VERSION
#define CUDART_CB

// Host code sizes its blocks and picks its kernels by these three, so they say what device code
// sees.
static inline hipError_t cudaGetDeviceProperties(hipDeviceProp_t* properties, int device) {
    hipError_t status = hipGetDeviceProperties(properties, device);
    if (status != hipSuccess) return status;
    properties->warpSize = 32;
    properties->major = HIP_BUILD_CUDA_ARCH / 100;
    properties->minor = HIP_BUILD_CUDA_ARCH / 10 % 10;
    return status;
}

static inline hipError_t cudaDeviceGetAttribute(int* value, hipDeviceAttribute_t which,
                                                int device) {
    hipError_t status = hipDeviceGetAttribute(value, which, device);
    if (status != hipSuccess) return status;
    if (which == hipDeviceAttributeWarpSize) *value = 32;
    if (which == hipDeviceAttributeComputeCapabilityMajor) *value = HIP_BUILD_CUDA_ARCH / 100;
    if (which == hipDeviceAttributeComputeCapabilityMinor) *value = HIP_BUILD_CUDA_ARCH / 10 % 10;
    return status;
}

#ifdef __cplusplus

template <class T>
static inline hipError_t cudaMallocHost(T** pointer, size_t size, unsigned flags = 0) {
    return hipHostMalloc(reinterpret_cast<void**>(pointer), size, flags);
}

static inline hipError_t cudaStreamWaitEvent(hipStream_t stream, hipEvent_t event,
                                             unsigned flags = 0) {
    return hipStreamWaitEvent(stream, event, flags);
}

// CUDA takes a kernel where HIP takes only its address as a `void*`.
template <class T>
static inline hipError_t cudaFuncGetAttributes(hipFuncAttributes* attributes, T* kernel) {
    return hipFuncGetAttributes(attributes, reinterpret_cast<const void*>(kernel));
}

template <class T>
static inline hipError_t cudaFuncSetAttribute(T* kernel, hipFuncAttribute which, int value) {
    return hipFuncSetAttribute(reinterpret_cast<const void*>(kernel), which, value);
}

template <class T>
static inline hipError_t cudaFuncSetCacheConfig(T* kernel, hipFuncCache_t choice) {
    return hipFuncSetCacheConfig(reinterpret_cast<const void*>(kernel), choice);
}

template <class T>
static inline hipError_t cudaLaunchKernel(T* kernel, dim3 grid, dim3 block, void** arguments,
                                          size_t shared_bytes = 0, hipStream_t stream = nullptr) {
    return hipLaunchKernel(reinterpret_cast<const void*>(kernel), grid, block, arguments,
                           shared_bytes, stream);
}

#else

#define cudaMallocHost(pointer, size) hipHostMalloc(pointer, size, 0)
#define cudaStreamWaitEvent hipStreamWaitEvent

#endif
