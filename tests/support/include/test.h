// What the tests' HIP sources use. Under -nogpuinc it stands in for HIP's headers.
#pragma once

#include <stdio.h>

#if defined(__CLANG_HIP_RUNTIME_WRAPPER_INCLUDED__) || defined(__NVCC__)
#include <hip/hip_runtime.h>
#else

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((managed))

using size_t = __SIZE_TYPE__;
using hipStream_t = struct ihipStream_t*;
enum hipError_t { hipSuccess };
enum hipMemcpyKind { hipMemcpyHostToDevice = 1, hipMemcpyDeviceToHost = 2 };

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};

extern "C" {
hipError_t __hipPushCallConfiguration(dim3, dim3, size_t = 0, hipStream_t = nullptr);
hipError_t hipLaunchKernel(const void*, dim3, dim3, void**, size_t, hipStream_t);
hipError_t hipMalloc(void**, size_t);
hipError_t hipFree(void*);
hipError_t hipMemcpy(void*, const void*, size_t, hipMemcpyKind);
hipError_t hipMemcpyToSymbol(const void*, const void*, size_t, size_t, hipMemcpyKind);
hipError_t hipMemcpyFromSymbol(void*, const void*, size_t, size_t, hipMemcpyKind);
hipError_t hipGetDeviceCount(int*);

// HIP's headers put this in every unit, and abstract classes need it.
__attribute__((weak, noreturn)) __device__ void __cxa_pure_virtual() { __builtin_trap(); }
}

#endif

#define NOINLINE __attribute__((noinline))
#ifdef __NVCC__
#define WEAK __attribute__((weak, nv_weak))
#else
#define WEAK __attribute__((weak))
#endif

inline void must(hipError_t status) {
  if (status == hipSuccess) return;
  fprintf(stderr, "HIP error %d\n", int(status));
  __builtin_abort();
}

// Runs one thread of a kernel and returns what it stored.
inline int result_of(void (*kernel)(int*)) {
  void* out;
  must(hipMalloc(&out, sizeof(int)));
  void* arguments[] = {&out};
  must(hipLaunchKernel((const void*)kernel, dim3(1), dim3(1), arguments, 0, nullptr));
  int result;
  must(hipMemcpy(&result, out, sizeof result, hipMemcpyDeviceToHost));
  must(hipFree(out));
  return result;
}

// Sets a device variable from the host, and returns the value.
inline int set_symbol(const int& variable, int value) {
  must(hipMemcpyToSymbol((const void*)&variable, &value, sizeof value, 0, hipMemcpyHostToDevice));
  return value;
}

inline int get_symbol(const int& variable) {
  int value;
  must(hipMemcpyFromSymbol(&value, (const void*)&variable, sizeof value, 0, hipMemcpyDeviceToHost));
  return value;
}

// Defines `extern "C" int name()`, which evaluates the expression on the host.
#define ON_HOST(name, ...) \
  extern "C" int name() { return (__VA_ARGS__); }

// Defines `extern "C" int name()`, which evaluates the expression in the kernel `name_kernel`.
#define ON_GPU(name, ...)                                                       \
  extern "C" __global__ void name##_kernel(int* out) { *out = (__VA_ARGS__); } \
  ON_HOST(name, result_of(name##_kernel))
