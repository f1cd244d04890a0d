// The little of HIP that the tiny units need. Without HIP's headers, hundreds build in a minute.
#pragma once

#define __global__ __attribute__((global))

struct dim3 {
  unsigned x, y, z;
};

extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, __SIZE_TYPE__, struct ihipStream_t*);
extern "C" int hipFuncGetAttributes(void*, const void*);

// Has the runtime load a kernel as its first launch would. Gives 0, or HIP's error.
inline int load(void (*kernel)(int*)) {
  long attributes[64];
  return hipFuncGetAttributes(attributes, (const void*)kernel);
}
