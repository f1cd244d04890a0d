// What the sources of tests/language use besides test.h.
#pragma once

#include "test.h"

// Placement new, which HIP's headers would bring.
__device__ inline void* operator new(size_t, void* place) { return place; }

// A value that the optimiser cannot see through, made without assembly or a global variable.
template <class T>
__device__ T opaque(T value) {
  volatile T copy = value;
  return copy;
}

// Device memory through which one kernel hands pointers to another. Had they shared a variable for
// that, the variable alone would put them in one image, and hide what the test is about.
inline void** mailbox() {
  static void* slots;
  if (!slots) must(hipMalloc(&slots, 512 * sizeof(void*)));
  return (void**)slots;
}

inline int result_with_mail(void (*kernel)(int*, void**)) {
  void** mail = mailbox();
  void* out = mail + 511;
  void* arguments[] = {&out, &mail};
  must(hipLaunchKernel((const void*)kernel, dim3(1), dim3(1), arguments, 0, nullptr));
  int result;
  must(hipMemcpy(&result, out, sizeof result, hipMemcpyDeviceToHost));
  return result;
}

// Like ON_GPU, but the expression may use `void** mail`.
#define WITH_MAIL(name, ...)                                                                 \
  extern "C" __global__ void name##_kernel(int* out, void** mail) { *out = (__VA_ARGS__); } \
  ON_HOST(name, result_with_mail(name##_kernel))

// Sets the first `int` of any device variable from the host, `const` or not, and returns the value.
inline int overwrite(const volatile void* variable, int value) {
  must(hipMemcpyToSymbol((const void*)variable, &value, sizeof value, 0, hipMemcpyHostToDevice));
  return value;
}

// Loads from memory even where the optimiser knows what a constant was initialised with.
__device__ inline int load(const int* address) { return *opaque(address); }
