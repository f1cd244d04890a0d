//! A CUDA crate among others.

use crate::support::{Package, Workspace};

/// Like many, it has renames and stand-ins of its own for when HIP compiles it.
const OWN_RENAMES: &str = r#"#pragma once
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>
#define cudaMalloc hipMalloc
#define __shfl_xor_sync(mask, value, bits) __shfl_xor(value, bits)
static __device__ unsigned __vadd4(unsigned a, unsigned b) { return a + b; }
"#;

const WARP_SUM: &str = r#"#include "renames.h"
__device__ int warp_sum(__half value) {
    int sum = __vadd4(__half2float(value), 0);
    for (int bit = warpSize / 2; bit > 0; bit /= 2) sum += __shfl_xor_sync(~0u, sum, bit);
    return sum;
}
"#;

const ABOUT_THE_GPU: &str = r#"#include <cuda_runtime.h>
__constant__ int addend;
__global__ void architecture(int* out) {
#ifdef __CUDA_ARCH__
    *out = __CUDA_ARCH__ + addend + FROM_XCOMPILER;
#endif
}
extern "C" int in_device_code() {
    int *out, result = 0, given = 1000, blocks = 0;
    cudaStream_t stream;
    cudaEvent_t done;
    cudaFuncAttributes attributes;
    cudaMalloc(&out, sizeof *out);
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaEventCreate(&done);
    cudaMemcpyToSymbol(addend, &given, sizeof given);
    cudaFuncGetAttributes(&attributes, architecture);
    cudaFuncSetAttribute(architecture, cudaFuncAttributeMaxDynamicSharedMemorySize, 1024);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, architecture, 64, 0);
    size_t one = 1;
    architecture<<<dim3{one}, 1, 0, stream>>>(out);
    cudaEventRecord(done, stream);
    cudaStreamWaitEvent(nullptr, done);
    cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
    bool all_well = cudaGetLastError() == cudaSuccess && blocks > 0;
    return all_well && attributes.maxThreadsPerBlock == 1024 ? result : -1;
}
"#;

const IN_C: &str = r#"#include <cuda_runtime.h>
int in_c(void) {
    struct cudaDeviceProp gpu;
    int lanes = 0;
    if (cudaGetDeviceProperties(&gpu, 0) != cudaSuccess) return -1;
    cudaDeviceGetAttribute(&lanes, cudaDevAttrWarpSize, 0);
    return gpu.major * 100000 + gpu.minor * 10000 + gpu.warpSize * 100 + lanes;
}
"#;

const IN_HIP: &str = r#"#include <hip/hip_fp16.h>
__device__ int warp_sum(__half);
__global__ void both(int* out) {
    int of_warp = warp_sum(__float2half(threadIdx.x)), of_wave = __shfl(int(threadIdx.x), 0);
    if (threadIdx.x == 40) *out = 10000 * warpSize + of_warp + of_wave;
}
extern "C" int in_hip() {
    int *out, result;
    must(hipMalloc(&out, sizeof *out));
    both<<<1, 64>>>(out);
    must(hipMemcpy(&result, out, sizeof result, hipMemcpyDeviceToHost));
    return result;
}
"#;

#[test]
fn cuda_crate_serves_a_hip_dependent_and_follows_edits() {
    let kernels = Package::library("kernels")
        .real_headers()
        .file("cuda/renames.h", OWN_RENAMES)
        .file("cuda/sum.cu", WARP_SUM)
        .file("cuda/gpu.cu", ABOUT_THE_GPU)
        .file("cuda/plain.c", IN_C)
        .with(r#".cuda(true).rdc_source("cuda/sum.cu").source("cuda/gpu.cu")"#)
        .with(r#".host_source("cuda/plain.c").define("HIP_BUILD_CUDA_ARCH", "610")"#)
        .with(r#".flags(["--use_fast_math", "-Xcompiler", "-fPIC,-DFROM_XCOMPILER=1"])"#)
        .with(".warnings_into_errors(true)");
    let user =
        Package::library("user").real_headers().depends_on(["kernels"]).rdc("both.hip", IN_HIP);
    let app = Package::program("app").depends_on(["user", "kernels"]);
    let workspace =
        Workspace::of([kernels, user, app.prints(["in_device_code", "in_c", "in_hip"])]);
    assert_eq!(workspace.run("app").values(), [1611, 613232, 641520]);
    assert_eq!(workspace.build("app").scripts, [""; 0]);

    // The second edit is compiled with the precompiled header that the first has made.
    for (old, new, value) in [("+ addend", "- addend", -389), ("- addend", "* addend", 610001)] {
        workspace.edit("kernels/cuda/gpu.cu", old, new);
        let compiled = workspace.build("app").steps("compiled").join("\n");
        assert!(compiled.contains("gpu.cu") && !compiled.contains("sum.cu"), "{compiled}");
        assert_eq!(workspace.run_built("app").values()[0], value);
    }
}
