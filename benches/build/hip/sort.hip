#include <hip/hip_runtime.h>
#include <cstring> // Newer versions of rocPRIM use it, and do not include it.
#include <rocprim/rocprim.hpp>

extern "C" int sort_keys(void* scratch, size_t* bytes, unsigned* in, unsigned* out, unsigned n) {
  return rocprim::radix_sort_keys(scratch, *bytes, in, out, n);
}
