#include <hip/hip_runtime.h>

#include "check.h"

__constant__ int addends[2];
__device__ int total;

template <int SCALE, int INDEX> __global__ void reverse(int* values) {
    HIP_DYNAMIC_SHARED(int, block)
    block[hipThreadIdx_x] = values[hipBlockIdx_x * hipBlockDim_x + hipThreadIdx_x];
    __syncthreads();
    int value = block[hipBlockDim_x - 1 - hipThreadIdx_x] * SCALE + addends[INDEX];
    values[hipBlockIdx_x * hipBlockDim_x + hipThreadIdx_x] = value;
}

__global__ void count_blocks() { atomicAdd(&total, static_cast<int>(hipGridDim_y)); }

static int check_pipeline() {
    int failures = 0, *pinned = nullptr, *values = nullptr;
    const int chosen[2] = {0, 100};
    const size_t bytes = 8 * sizeof(int);
    hipStream_t first, second;
    hipEvent_t start, computed;
    CALL(hipHostMalloc(&pinned, bytes, hipHostMallocDefault));
    CALL(hipMalloc(&values, bytes));
    CALL(hipStreamCreate(&first));
    CALL(hipStreamCreateWithFlags(&second, hipStreamNonBlocking));
    CALL(hipEventCreate(&start));
    CALL(hipEventCreateWithFlags(&computed, hipEventDefault));
    CALL(hipMemcpyToSymbol(HIP_SYMBOL(addends), chosen, sizeof chosen));
    for (int i = 0; i < 8; i++) pinned[i] = i;

    CALL(hipEventRecord(start, first));
    CALL(hipMemcpyAsync(values, pinned, bytes, hipMemcpyHostToDevice, first));
    hipLaunchKernelGGL(HIP_KERNEL_NAME(reverse<2, 1>), dim3(2), 4, bytes / 2, first, values);
    CALL(hipGetLastError());
    CALL(hipEventRecord(computed, first));
    CALL(hipStreamWaitEvent(second, computed, 0));
    CALL(hipMemcpyWithStream(pinned, values, bytes, hipMemcpyDeviceToHost, second));
    CHECK(pinned[0] == 106 && pinned[3] == 100 && pinned[4] == 114 && pinned[7] == 108);

    float milliseconds = -1;
    CALL(hipEventElapsedTime(&milliseconds, start, computed));
    CHECK(milliseconds >= 0);
    CALL(hipMemset(values, 1, bytes));
    CALL(hipMemcpyDtoH(pinned, values, bytes));
    CHECK(pinned[7] == 0x01010101);
    CALL(hipEventDestroy(start));
    CALL(hipEventDestroy(computed));
    CALL(hipStreamDestroy(first));
    CALL(hipStreamDestroy(second));
    CALL(hipFree(values));
    CALL(hipHostFree(pinned));
    return failures;
}

extern "C" int check_runtime() {
    int failures = check_pipeline(), counted = 0, blocks = 0, devices = 0;
    size_t size = 0;
    hipLaunchKernelGGL(count_blocks, dim3(2, 3), 1, 0, nullptr);
    CALL(hipMemcpyFromSymbol(&counted, HIP_SYMBOL(total), sizeof counted));
    CALL(hipGetSymbolSize(&size, HIP_SYMBOL(addends)));
    CHECK(counted == 18 && size == sizeof addends);

    hipDeviceProp_t properties;
    hipFuncAttributes attributes;
    CALL(hipGetDeviceProperties(&properties, 0));
    CHECK(properties.gcnArchName[0] != 0 && properties.clockRate > 0);
    CALL(hipFuncGetAttributes(&attributes, reinterpret_cast<const void*>(count_blocks)));
    CALL(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, count_blocks, 64, 0));
    CHECK(attributes.maxThreadsPerBlock == 1024 && blocks > 0);

    CALL(hipGetDeviceCount(&devices));
    CHECK(hipSetDevice(devices) == hipErrorInvalidDevice);
    CHECK(hipGetLastError() == hipErrorInvalidDevice);
    return failures;
}
