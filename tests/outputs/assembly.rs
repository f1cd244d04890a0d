//! `Output::Assembly`.

use std::fs;
use std::process::Command;

use hip_build::{Artifacts, Output};
use object::{Object, ObjectSection};

use crate::support::{ARCH, OTHER_ARCH, Outcome, Scratch, assert_mentions, toolchain};
use crate::{CALLS_TWICE, load};

fn instructions(code_object: &std::path::Path) -> Vec<u8> {
    let bytes = fs::read(code_object).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    file.section_by_name(".text").unwrap().data().unwrap().to_vec()
}

/// Assembles the text. It must give the emitted code object's instructions, and run.
fn values_of_the_text(scratch: &Scratch, artifacts: &Artifacts, arch: &str) -> Vec<i32> {
    let (text, assembled) = (artifacts.assembly(arch).unwrap(), scratch.path("assembled.hsaco"));
    assert_eq!(text, scratch.path(format!("out/kernels-{arch}.s")));
    assert_mentions(fs::read_to_string(text).unwrap(), ["value_kernel:", ".vgpr_count:"]);
    let mut clang = Command::new(toolchain().clang());
    clang
        .args(["--target=amdgcn-amd-amdhsa", "-nogpulib", "-nostdlib"])
        .arg(format!("-mcpu={arch}"));
    Outcome::of(clang.arg(text).arg("-o").arg(&assembled)).succeeds();
    assert!(instructions(&assembled) == instructions(artifacts.code_object(arch).unwrap()));
    load(scratch, &assembled, arch, &["value", "plain"])
}

#[test]
fn assembly_is_the_code_objects_code_and_follows_an_edit() {
    for incremental in [false, true] {
        let scratch = Scratch::new();
        let library = |factor| {
            let code = format!("NOINLINE __device__ int twice(int x) {{ return {factor} * x; }}");
            scratch.hip("twice.hip", &code)
        };
        let mut build = scratch.builder();
        build.rdc_sources([library(2), scratch.hip("value.hip", CALLS_TWICE)]);
        build.source(scratch.hip("plain.hip", "__device__ int count = 6;\nON_GPU(plain, ++count)"));
        build.arch(OTHER_ARCH).incremental(incremental);
        build.emit(Output::Assembly).emit(Output::CodeObjects).copy_variables(true);
        let artifacts = build.try_compile("kernels").unwrap();
        assert_eq!(values_of_the_text(&scratch, &artifacts, OTHER_ARCH), [42, 7]);

        library(3);
        let artifacts = build.try_compile("kernels").unwrap();
        assert_eq!(values_of_the_text(&scratch, &artifacts, ARCH), [63, 7]);
    }
}

#[test]
fn assembly_alone_is_optimised() {
    for incremental in [false, true] {
        let scratch = Scratch::new();
        let code = "static __device__ int sum(int n) { return n ? n + sum(n - 1) : 0; }
                    ON_GPU(value, sum(3) * 1000)";
        let mut build = scratch.builder();
        build.source(scratch.hip("value.hip", code)).incremental(incremental);
        let artifacts = build.emit(Output::Assembly).try_compile("kernels").unwrap();
        let text = fs::read_to_string(artifacts.assembly(ARCH).unwrap()).unwrap();
        assert_mentions(text, [&*format!("{:#x}", 6000)]);
        assert_eq!(artifacts.code_object(ARCH), None);
    }
}
