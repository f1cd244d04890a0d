//! AMD's packages have few of LLVM's tools, so clang, `lld` and `llvm-link` must be enough.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{OTHER_ARCH, assert_mentions, simulated};
use crate::*;

/// A copy of clang, which unlike a link cannot find the tools beside the original.
pub fn clang_with_two_tools(scratch: &Scratch) -> std::path::PathBuf {
    let (real, bin) = (toolchain().llvm_bin_dir(), scratch.path("llvm/bin"));
    fs::create_dir_all(&bin).unwrap();
    fs::copy(real.join("clang"), bin.join("clang++")).unwrap();
    for tool in ["lld", "llvm-link"] {
        symlink(real.join(tool), bin.join(tool)).unwrap();
    }
    symlink(real.with_file_name("lib"), bin.with_file_name("lib")).unwrap();
    bin.join("clang++")
}

#[test]
fn sources_and_prebuilt_objects_build() {
    let scratch = Scratch::new();
    archive(
        &scratch,
        "twice",
        &format!("--offload-arch={OTHER_ARCH}"),
        "__device__ int twice(int x) { return 2 * x; }",
    );
    let mut build = scratch.builder();
    build.compiler(clang_with_two_tools(&scratch)).arch(OTHER_ARCH);
    build.source(scratch.hip("plain.hip", "ON_GPU(plain, 1)"));
    build
        .rdc_source(scratch.hip("user.hip", "__device__ int twice(int);\nON_GPU(user, twice(21))"));
    assert_mentions(build.try_compile("few").unwrap_err(), ["nothing defines: twice(int)"]);

    build.rdc_archive(scratch.path("libtwice.a"));
    let artifacts = build.emit(hip_build::Output::Bitcode).try_compile("few").unwrap();
    assert_eq!(scratch.run(&artifacts, ["plain", "user"]).values(), [1, 42]);
}

#[test]
fn cargo_hip_links_and_inspects() {
    let scratch = Scratch::new();
    archive(&scratch, "fill", "", "__global__ void fill(float*) {}\nON_GPU(answer, 42)");
    let clang = clang_with_two_tools(&scratch);
    let hip = |arguments| {
        let mut command = cargo_hip(&scratch, arguments);
        Outcome::of(command.env("HIP_BUILD_CLANG", &clang).env("PATH", "")).succeeds()
    };
    hip("link -m lib libfill.a");
    for inspect in ["inspect libfill.a", "inspect libERDC.a"] {
        assert_mentions(hip(inspect).stdout, ["fill(float*)"]);
    }
    link_program(&scratch, "libERDC.a", &["answer"]).succeeds();
    assert_eq!(Outcome::of(&mut simulated(scratch.path("program"))).values(), [42]);
}
