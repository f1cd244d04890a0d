//! The real `libamd_comgr`, through which the runtime loads code, reads every kind of image.

use std::path::Path;
use std::process::Command;

use crate::support::crates::{adder, app, counter};
use crate::support::{ARCH, OTHER_ARCH, Outcome, Scratch, Workspace, images, toolchain};

/// The kernels that comgr lists in each image of the file, the same for both architectures.
fn kernels_by_comgr(file: &Path) -> Vec<Vec<String>> {
    let scratch = Scratch::new();
    let source = scratch.write("reader.c", include_str!("comgr_kernels.c"));
    let (reader, libraries) = (scratch.path("reader"), toolchain().library_dir());
    let mut compile = Command::new("cc");
    compile.arg(source).arg("-o").arg(&reader).arg("-I").arg(toolchain().include_dir());
    Outcome::of(compile.arg("-L").arg(libraries).arg("-lamd_comgr")).succeeds();

    let mut lists = Vec::new();
    for image in images(file) {
        let bundle = scratch.write("bundle", &image.bundle);
        let [first, second] = [ARCH, OTHER_ARCH].map(|arch| {
            let mut read = Command::new(&reader);
            read.arg(&bundle).arg(format!("amdgcn-amd-amdhsa--{arch}"));
            let listed = Outcome::of(read.env("LD_LIBRARY_PATH", libraries)).succeeds().stdout;
            let mut names: Vec<_> = listed.lines().map(str::to_owned).collect();
            names.sort();
            names
        });
        assert_eq!(first, second);
        lists.push(first);
    }
    lists.sort();
    lists
}

fn read_program_of(rdc: &[&str], ordinary: &[&str]) -> Vec<Vec<String>> {
    let scratch = Scratch::new();
    let mut build = scratch.builder();
    for (index, code) in rdc.iter().enumerate() {
        build.rdc_source(scratch.hip(format!("rdc{index}.hip"), code));
    }
    for (index, code) in ordinary.iter().enumerate() {
        build.source(scratch.hip(format!("plain{index}.hip"), code));
    }
    let artifacts = build.arch(OTHER_ARCH).try_compile("kinds").unwrap();
    kernels_by_comgr(&scratch.link(&artifacts, []))
}

#[test]
fn comgr_reads_single_and_ordinary_images() {
    let lists = read_program_of(&["ON_GPU(a, 1)\nON_GPU(b, 2)", "ON_GPU(c, 3)"], &["ON_GPU(d, 4)"]);
    assert_eq!(lists, [&["a_kernel", "b_kernel"][..], &["c_kernel"], &["d_kernel"]]);
}

#[test]
fn comgr_lists_each_kernel_of_an_image_joined_from_slices_once() {
    let template = "extern __device__ int shared;
                    template <int N> __global__ void both(int* out) { *out = N + shared; }";
    let user = |name| {
        format!("{template}\nON_GPU({name}, ++shared)\nON_HOST({name}_both, result_of(both<1>))")
    };
    let lists = read_program_of(&["__device__ int shared;", &user("a"), &user("b")], &[]);
    assert_eq!(lists, [["_Z4bothILi1EEvPi", "a_kernel", "b_kernel"]]);
}

#[test]
fn comgr_reads_an_image_that_replaces_a_dependencys() {
    let mut workspace = Workspace::of([counter(), adder("user", 1), app(["user"], ["user"])]);
    workspace.env("HIP_BUILD_ARCH", format!("{ARCH},{OTHER_ARCH}")).build("app");
    assert_eq!(kernels_by_comgr(&workspace.output("app")), [["read_count_kernel", "user_kernel"]]);
}
