#include <hip/hip_runtime.h>

// Older rocPRIM uses std::cout without including its header.
#include <iostream>
#include <rocprim/device/device_scan.hpp>

extern "C" int scan(void* scratch, size_t* scratch_size, int* in, int* out, size_t n) {
  return rocprim::inclusive_scan(scratch, *scratch_size, in, out, n, rocprim::plus<int>());
}
