#include <hip/hip_runtime.h>
#include <cstring> // Newer versions of rocPRIM use it, and do not include it.
#include <rocprim/rocprim.hpp>

__global__ void __launch_bounds__(256) sort_tiles(const double* in, unsigned* out, double offset) {
  constexpr unsigned per_thread = 4;
  const double gain = 0.5;
  const unsigned first = (blockIdx.x * 256 + threadIdx.x) * per_thread;
  unsigned keys[per_thread];
  for (unsigned i = 0; i < per_thread; ++i) keys[i] = in[first + i] * gain + offset;
  rocprim::block_radix_sort<unsigned, 256, per_thread>().sort(keys);
  for (unsigned i = 0; i < per_thread; ++i) out[first + i] = keys[i];
}

extern "C" void sort_each_tile(const double* in, unsigned* out, unsigned tiles) {
  const double offset = 0.25;
  sort_tiles<<<tiles, 256>>>(in, out, offset);
}
