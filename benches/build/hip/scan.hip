#include <hip/hip_runtime.h>
#include <cstring> // Newer versions of rocPRIM use it, and do not include it.
#include <rocprim/rocprim.hpp>

extern "C" int running_sum(void* scratch, size_t* bytes, int* in, int* out, size_t n) {
  return rocprim::inclusive_scan(scratch, *bytes, in, out, n, rocprim::plus<int>());
}
