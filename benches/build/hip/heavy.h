// What every source of a larger program tends to include.
#pragma once
#include <hip/hip_runtime.h>

#include <algorithm>
#include <complex>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <cstring> // Newer versions of rocPRIM use it, and do not include it.
#include <rocprim/rocprim.hpp>
#include <sstream>
#include <vector>

// The sum over a block of 64 threads. Only the first thread gets it.
template <class T>
__device__ T block_sum(T value) {
  T sum;
  rocprim::block_reduce<T, 64>().reduce(value, sum);
  return sum;
}
