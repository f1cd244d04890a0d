// CUB and Thrust, which hipCUB and rocThrust stand in for on AMD GPUs.
#include <cuda_fp16.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>

#include <cub/cub.cuh>

__global__ void collectives(int* out) {
    using Warp = cub::WarpReduce<int>;
    using WarpScan = cub::WarpScan<int>;
    using Block = cub::BlockReduce<int, 96>;
    using BlockScan = cub::BlockScan<int, 96>;
    __shared__ Warp::TempStorage for_warp[3];
    __shared__ WarpScan::TempStorage for_warp_scan[3];
    __shared__ Block::TempStorage for_block;
    __shared__ BlockScan::TempStorage for_block_scan;
    int t = threadIdx.x, in_warp = 0, in_block = 0;
    int of_warp = Warp(for_warp[t / warpSize]).Sum(t), of_block = Block(for_block).Sum(t);
    WarpScan(for_warp_scan[t / warpSize]).InclusiveSum(1, in_warp);
    BlockScan(for_block_scan).ExclusiveSum(1, in_block);
    if (t == 0) out[0] = of_block;
    if (t == 32) out[1] = of_warp;
    if (t == 40) out[2] = 1000 * in_warp + in_block;
}

static int collective(int index) {
    thrust::device_vector<int> out(3);
    collectives<<<1, 96>>>(out.data().get());
    return out[index];
}

extern "C" int block_sum() { return collective(0); }
extern "C" int second_warps_sum() { return collective(1); }
extern "C" int places_of_thread_40() { return collective(2); }

extern "C" int sum_of_prefix_sums() {
    thrust::device_vector<int> values(100), sum(1);
    thrust::sequence(values.begin(), values.end());
    thrust::inclusive_scan(thrust::cuda::par.on(nullptr), values.begin(), values.end(),
                           values.begin());
    size_t bytes = 0;
    cub::DeviceReduce::Sum(nullptr, bytes, values.data().get(), sum.data().get(), 100);
    thrust::device_vector<char> spare(bytes);
    cub::DeviceReduce::Sum(spare.data().get(), bytes, values.data().get(), sum.data().get(), 100);
    return sum[0];
}
