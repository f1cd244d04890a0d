//! What cannot have the same meaning on an AMD GPU is an error that names the line and what to do.

use crate::cuda;
use crate::support::{Scratch, assert_mentions};

const LANE_BY_PTX: &str = r#"__global__ void lane(unsigned* out) {
    asm("mov.u32 %0, %%laneid;" : "=r"(*out));
}"#;

#[test]
fn what_only_nvidia_has_is_refused_with_its_line() {
    let rounded_by_ptx = r#"__global__ void rounded(float* x) {
        asm("cvt.rni.f32.f32 %0, %0;" : "+f"(*x));
    }"#;
    let rounded_down = "__global__ void sum(float* x) {\n*x = __fadd_rd(*x, 1); }";
    for (code, advice) in [
        (LANE_BY_PTX, "inline PTX"),
        (rounded_by_ptx, "inline PTX"),
        ("\n#include <mma.h>", "rocWMMA"),
        ("\n#include <cublas_v2.h>", "hipBLAS"),
        ("\n#include <cuda_fp4.h>", "#ifdef __HIP_PLATFORM_AMD__"),
        (rounded_down, "#ifdef __HIP_PLATFORM_AMD__"),
    ] {
        let scratch = Scratch::new();
        let error =
            cuda(&scratch).source(scratch.write("a.cu", code)).try_compile("a").unwrap_err();
        assert_mentions(error, ["a.cu:2:", advice]);
    }
}

/// There, machine code is made long after the source was read.
#[test]
fn ptx_has_its_line_in_relocatable_and_incremental_builds() {
    for (is_relocatable, is_incremental) in [(true, false), (false, true)] {
        let scratch = Scratch::new();
        let mut build = cuda(&scratch);
        build.source(scratch.write("a.cu", LANE_BY_PTX)).rdc(is_relocatable);
        let error = build.incremental(is_incremental).try_compile("a").unwrap_err();
        assert_mentions(error, ["a.cu:2:", "inline PTX"]);
    }
}

#[test]
fn cuda_header_without_the_option_suggests_it() {
    let scratch = Scratch::new();
    let source = scratch.write("a.cu", "#include <cuda_runtime.h>");
    assert_mentions(
        scratch.builder().source(source).try_compile("a").unwrap_err(),
        ["`cuda(true)`"],
    );
}

#[test]
fn nvccs_choice_of_architecture_leads_to_the_builders() {
    let scratch = Scratch::new();
    let mut build = cuda(&scratch);
    build.source(scratch.write("a.cu", "")).flags(["-gencode", "arch=compute_80,code=sm_80"]);
    assert_mentions(build.try_compile("a").unwrap_err(), ["use `arch`"]);
}
