#include <hip/hip_runtime.h>

#include <hip/hip_complex.h>
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_fp16.h>

#include "check.h"

// Kernels get their numbers as arguments, so that the GPU computes what the compiler otherwise
// would.
__device__ int failed_line;
#define EXPECT(condition) (void)((condition) || atomicMax(&failed_line, __LINE__))

__global__ void vectors(int two) {
    float4 a = make_float4(1, two, 3, 4);
    EXPECT(a + a * a == make_float4(2, 6, 12, 20));
    EXPECT(-a / 2.0f != a && (12.0f / a).z == 4);
    a -= 1.0f;
    a *= a;
    EXPECT(a == make_float4(0, 1, 4, 9));

    int3 b = make_int3(7, two, -1);
    EXPECT((b % make_int3(4, 4, 4)) == make_int3(3, 2, -1) && (~b).x == -8);
    EXPECT((b++).y == 2 && b.y == 3);
    uchar2 c = make_uchar2(255, two);
    c += c;
    EXPECT(c.x == 254 && c.y == 4);

    hipDoubleComplex z = make_hipDoubleComplex(1, two);
    EXPECT(hipCmul(z, hipConj(z)) == make_hipDoubleComplex(5, 0) && hipCsqabs(z) == 5);
    EXPECT(hipCimagf(hipCaddf(hipComplexDoubleToFloat(z), make_hipFloatComplex(0, 1))) == 3);
}

__global__ void halves(float two) {
    __half h = __float2half(two);
    EXPECT(__half2float(__hfma(h, h, __float2half(0.5f))) == 4.5f);
    __half2 pair = __hmul2(__floats2half2_rn(two, 3), __half2half2(h));
    EXPECT(__low2float(pair) == 4 && __high2float(pair) == 6);
}

__global__ void warps() {
    int t = threadIdx.x, lane = t % warpSize, sum = 1;
    for (int distance = warpSize / 2; distance > 0; distance /= 2) sum += __shfl_xor(sum, distance);
    EXPECT(sum == warpSize && static_cast<int>(__lane_id()) == lane);
    int first = __shfl(t, 0), above = __shfl_down(t, 1, 8);
    double below = __shfl_up(t + 0.5, 1);
    EXPECT(first == t - lane && above == t + (t % 8 < 7) && below == t + 0.5 - (lane > 0));
    unsigned long long low = __ballot(lane < 3);
    int any = __any(lane == 5), all = __all(lane < 5);
    EXPECT(low == 7 && any && !all && __popcll(__lanemask_lt()) == static_cast<unsigned>(lane));
    if (lane < 4) {
        // The other lanes wait at the barrier, and take no part.
        int neighbour = __shfl_xor(t, 1), all_here = __all(lane < 4);
        EXPECT(neighbour == (t ^ 1) && all_here);
    }
    cooperative_groups::this_thread_block().sync();
}

__device__ float smallest, remaining;
__device__ double largest;
__device__ unsigned long counted, seen;

__global__ void atomics() {
    unsigned t = threadIdx.x;
    atomicMin(&smallest, -1.0f * t);
    atomicMax(&largest, 0.5 * t);
    atomicSub(&remaining, 2.0f);
    atomicAdd(&counted, 1ul << 32);
    atomicOr(&seen, 1ul << t);
    __syncthreads();
    if (t > 0) return;
    EXPECT(smallest == -63 && largest == 31.5 && remaining == -128);
    EXPECT(counted == 64ul << 32 && seen == ~0ul);
    EXPECT(atomicCAS(&smallest, -63.0f, 1.0f) == -63 && atomicExch(&largest, 2.0) == 31.5);
    EXPECT(smallest == 1 && largest == 2);
}

extern "C" int check_device_functions() {
    int failures = 0, line = -1;
    vectors<<<1, 1>>>(2);
    halves<<<1, 1>>>(2);
    warps<<<1, 128>>>();
    atomics<<<1, 64>>>();
    CALL(hipGetLastError());
    CALL(hipMemcpyFromSymbol(&line, HIP_SYMBOL(failed_line), sizeof line));
    if (line != 0) printf("%s:%d: failed on the GPU\n", __FILE__, line);
    return failures + (line != 0);
}
