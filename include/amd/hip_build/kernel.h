// A thread's place in the grid, barriers, memory, and the parts of the C library that kernels have.
#pragma once

#include <assert.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

#include "base.h"

// The other arguments are hints about NVIDIA's multiprocessors.
#define HIP_BUILD_FIRST(first, ...) first
#define __launch_bounds__(...) \
    __attribute__((amdgpu_flat_work_group_size(1, HIP_BUILD_FIRST(__VA_ARGS__, ))))
#define __grid_constant__

extern "C" {
__device__ __attribute__((const)) size_t __ockl_get_local_id(unsigned);
__device__ __attribute__((const)) size_t __ockl_get_group_id(unsigned);
__device__ __attribute__((const)) size_t __ockl_get_local_size(unsigned);
__device__ __attribute__((const)) size_t __ockl_get_num_groups(unsigned);
__device__ __attribute__((convergent)) int __ockl_wgred_add_i32(int);
__device__ int printf(const char*, ...);
}

// A property, unlike an object that converts, gives `threadIdx.x` the type `unsigned`.
#define HIP_BUILD_COORDINATES(name, read)                                                  \
    struct hip_build_##name {                                                              \
        static __device__ HIP_BUILD_INLINE unsigned along_x() { return read(0); }          \
        static __device__ HIP_BUILD_INLINE unsigned along_y() { return read(1); }          \
        static __device__ HIP_BUILD_INLINE unsigned along_z() { return read(2); }          \
        __declspec(property(get = along_x)) unsigned x;                                    \
        __declspec(property(get = along_y)) unsigned y;                                    \
        __declspec(property(get = along_z)) unsigned z;                                    \
        __device__ HIP_BUILD_INLINE operator dim3() const { return dim3(x, y, z); }        \
        __device__ HIP_BUILD_INLINE operator uint3() const { return make_uint3(x, y, z); } \
    };                                                                                     \
    static constexpr hip_build_##name name{};
HIP_BUILD_COORDINATES(threadIdx, __ockl_get_local_id)
HIP_BUILD_COORDINATES(blockIdx, __ockl_get_group_id)
HIP_BUILD_COORDINATES(blockDim, __ockl_get_local_size)
HIP_BUILD_COORDINATES(gridDim, __ockl_get_num_groups)
#undef HIP_BUILD_COORDINATES

HIP_BUILD_DEVICE void __threadfence_block() {
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
}
HIP_BUILD_DEVICE void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
HIP_BUILD_DEVICE void __threadfence_system() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }

HIP_BUILD_DEVICE void __syncthreads() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

HIP_BUILD_DEVICE int __syncthreads_count(int vote) {
    // The library's function has no barrier in a block of one wave, and orders only shared memory.
    __syncthreads();
    return __ockl_wgred_add_i32(vote != 0);
}

HIP_BUILD_DEVICE int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }
HIP_BUILD_DEVICE int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }

// Loads and stores with hints for the caches. Those that pass a cache by, and so see what other
// blocks have written meanwhile, are absent.
template <class T> __device__ HIP_BUILD_INLINE T __ldg(const T* address) { return *address; }
template <class T> __device__ HIP_BUILD_INLINE T __ldca(const T* address) { return *address; }
template <class T> __device__ HIP_BUILD_INLINE T __ldcs(const T* address) { return *address; }

template <class T> __device__ HIP_BUILD_INLINE void __stcs(T* address, std::decay_t<T> value) {
    *address = value;
}

HIP_BUILD_DEVICE void __trap() { __builtin_trap(); }
HIP_BUILD_DEVICE long long clock64() { return __builtin_readcyclecounter(); }

// CUDA promises only a pause between none and twice the argument.
HIP_BUILD_DEVICE void __nanosleep(unsigned) { __builtin_amdgcn_s_sleep(1); }

static __device__ HIP_BUILD_INLINE void* memcpy(void* to, const void* from, size_t size) {
    return __builtin_memcpy(to, from, size);
}

static __device__ HIP_BUILD_INLINE void* memset(void* to, int byte, size_t size) {
    return __builtin_memset(to, byte, size);
}

static __device__ inline __attribute__((noinline, noreturn)) void __assert_fail(
    const char* condition, const char* file, unsigned line, const char* function) {
    printf("%s:%u: %s: Assertion `%s` failed.\n", file, line, function, condition);
    __builtin_trap();
}
