//! The way forward for CUDA code that does not build for an AMD GPU.

use super::ToolFailure;

/// The starts of headers' names, each with what to do when such a header is missing.
const MISSING_HEADERS: [(&[&str], &str); 4] = [
    (
        &["mma.h", "cuda_pipeline", "cuda_awbarrier", "cuda/barrier", "cuda/pipeline", "cutlass/"],
        "AMD GPUs have neither NVIDIA's tensor cores nor its asynchronous copies: leave this code \
         out with `#ifndef __HIP_PLATFORM_AMD__`, or port it to rocWMMA",
    ),
    (
        &[
            "cublas",
            "cudnn",
            "cufft",
            "curand",
            "cusolver",
            "cusparse",
            "nccl",
            "nvrtc",
            "nvToolsExt",
        ],
        "NVIDIA's libraries do not run on AMD GPUs: under `#ifdef __HIP_PLATFORM_AMD__`, call \
         ROCm's instead (hipBLAS, MIOpen, hipFFT, hipRAND, hipSOLVER, hipSPARSE, RCCL)",
    ),
    (&["hipcub/", "thrust/", "rocprim/"], "install ROCm's rocPRIM, hipCUB and rocThrust"),
    (
        &["cuda", "cuComplex.h", "cooperative_groups", "cub/", "device_launch_parameters.h"],
        WRITTEN_FOR_CUDA,
    ),
];

const WRITTEN_FOR_CUDA: &str =
    "this source is written for CUDA: add `cuda(true)` to build it for AMD GPUs";
const NOT_OFFERED: &str = "if that is CUDA's, hip-build cannot give it the same meaning on AMD \
    GPUs: write the code for those under `#ifdef __HIP_PLATFORM_AMD__`";
const PTX: &str = "inline PTX runs only on NVIDIA GPUs: write the same in C++ under `#ifdef \
    __HIP_PLATFORM_AMD__`. If the source has such a path for older GPUs, choose that with \
    `define(\"HIP_BUILD_CUDA_ARCH\", \"610\")`";

pub(super) fn advice(failure: &ToolFailure) -> Option<&'static str> {
    // Only `cuda(true)` has clang search our headers for AMD.
    let is_cuda = failure.command.contains("/amd/hip_build/first.h");
    if let Some(header) = failure.printed.lines().find_map(missing_header) {
        let is_named = |starts: &[&str]| starts.iter().any(|start| header.starts_with(start));
        let (_, advice) = MISSING_HEADERS.iter().find(|(starts, _)| is_named(starts))?;
        return Some(if is_cuda && *advice == WRITTEN_FOR_CUDA { NOT_OFFERED } else { advice });
    }
    let is_ptx = failure.mentions(&["<inline asm>", "' in asm", "inline asm string"]);
    let is_unknown =
        failure.mentions(&["use of undeclared identifier", "unknown type name", "no member named"]);
    [(is_ptx, PTX), (is_unknown, NOT_OFFERED)]
        .into_iter()
        .find_map(|(applies, advice)| (is_cuda && applies).then_some(advice))
}

fn missing_header(line: &str) -> Option<&str> {
    line.split_once("error: '")?.1.split_once("' file not found").map(|(header, _)| header)
}
