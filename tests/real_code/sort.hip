#include <hip/hip_runtime.h>

// Older rocPRIM uses std::cout without including its header.
#include <iostream>
#include <rocprim/device/device_radix_sort.hpp>

extern "C" int sort(void* scratch, size_t* scratch_size, unsigned* in, unsigned* out, unsigned n) {
  return rocprim::radix_sort_keys(scratch, *scratch_size, in, out, n);
}
