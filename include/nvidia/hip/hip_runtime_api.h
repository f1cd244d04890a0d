// HIP's runtime API on CUDA's, for C and C++. Most of it is in `names.txt`, and this file has the
// functions that need more than a new name.
#pragma once

#include <cuda_runtime.h>
#include <hip/hip_common.h>
#include <hip/hip_version.h>
#include <hip_build/names.h>
#include <stdio.h>

#define HIP_SYMBOL(variable) variable

typedef void* hipDeviceptr_t;

static inline cudaError_t hipHostMalloc(void** pointer, size_t size, unsigned flags) {
    return cudaHostAlloc(pointer, size, flags);
}

static inline cudaError_t hipMemcpyHtoD(hipDeviceptr_t to, const void* from, size_t size) {
    return cudaMemcpy(to, from, size, cudaMemcpyHostToDevice);
}

static inline cudaError_t hipMemcpyDtoH(void* to, hipDeviceptr_t from, size_t size) {
    return cudaMemcpy(to, from, size, cudaMemcpyDeviceToHost);
}

static inline cudaError_t hipMemcpyDtoD(hipDeviceptr_t to, hipDeviceptr_t from, size_t size) {
    return cudaMemcpy(to, from, size, cudaMemcpyDeviceToDevice);
}

static inline cudaError_t hipMemcpyWithStream(void* to, const void* from, size_t size,
                                              enum cudaMemcpyKind kind, cudaStream_t stream) {
    cudaError_t status = cudaMemcpyAsync(to, from, size, kind, stream);
    return status == cudaSuccess ? cudaStreamSynchronize(stream) : status;
}

static inline cudaError_t hipMemPrefetchAsync(const void* pointer, size_t size, int device,
                                              cudaStream_t stream) {
#if CUDART_VERSION >= 13000
    struct cudaMemLocation place;
    place.type = device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
    place.id = device;
    return cudaMemPrefetchAsync(pointer, size, place, 0, stream);
#else
    return cudaMemPrefetchAsync(pointer, size, device, stream);
#endif
}

#ifdef __cplusplus

template <class T>
static inline cudaError_t hipHostMalloc(T** pointer, size_t size, unsigned flags = 0) {
    return cudaHostAlloc(reinterpret_cast<void**>(pointer), size, flags);
}

static inline cudaError_t hipMemPrefetchAsync(const void* pointer, size_t size, int device) {
    return hipMemPrefetchAsync(pointer, size, device, nullptr);
}

// Adds the fields that HIP programs print, and that CUDA never had or has dropped.
struct hipDeviceProp_t : cudaDeviceProp {
    char gcnArchName[256];  // Such as "sm_90".
    int clockRate;
    int memoryClockRate;
};

static inline cudaError_t hipGetDeviceProperties(hipDeviceProp_t* all, int device) {
    cudaError_t status = cudaGetDeviceProperties(all, device);
    if (status != cudaSuccess) return status;
    snprintf(all->gcnArchName, sizeof all->gcnArchName, "sm_%d%d", all->major, all->minor);
    status = cudaDeviceGetAttribute(&all->clockRate, cudaDevAttrClockRate, device);
    if (status != cudaSuccess) return status;
    return cudaDeviceGetAttribute(&all->memoryClockRate, cudaDevAttrMemoryClockRate, device);
}

#else

#define hipDeviceProp_t struct cudaDeviceProp
#define hipGetDeviceProperties cudaGetDeviceProperties

// CUDA leaves these as tags, and in HIP they are type names.
typedef enum cudaMemcpyKind cudaMemcpyKind;
typedef enum cudaDeviceAttr cudaDeviceAttr;
typedef enum cudaFuncAttribute cudaFuncAttribute;
typedef enum cudaFuncCache cudaFuncCache;
typedef struct cudaFuncAttributes cudaFuncAttributes;

#endif
