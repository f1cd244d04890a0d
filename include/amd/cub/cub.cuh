// The common parts of CUB, from hipCUB. Those whose results depend on the size of a wave are
// absent.
#pragma once

#define HIP_BUILD_ALSO <hipcub/hipcub.hpp>
#include <hip_build/rocprim.h>

namespace cub {

template <class T, int THREADS = 32> using WarpReduce = hipcub::WarpReduce<T, THREADS>;
template <class T, int THREADS = 32> using WarpScan = hipcub::WarpScan<T, THREADS>;

using hipcub::BlockLoad;
using hipcub::BlockRadixSort;
using hipcub::BlockReduce;
using hipcub::BlockScan;
using hipcub::BlockStore;

using hipcub::DeviceRadixSort;
using hipcub::DeviceReduce;
using hipcub::DeviceScan;

using hipcub::ArgMax;
using hipcub::ArgMin;
using hipcub::KeyValuePair;
using hipcub::Max;
using hipcub::Min;
using hipcub::Sum;

}  // namespace cub
