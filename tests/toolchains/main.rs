//! Finding and using each kind of installation, and building without one.

mod architectures;
mod layouts;
mod roots;
mod skipping;
#[path = "../standalone/mod.rs"]
mod standalone;
#[path = "../support/mod.rs"]
mod support;

use std::process::Command;

use standalone::rocm::{AMD, rename_runtime};
use standalone::{Project, script};
use support::crates::{app, caller, math};
use support::{ARCH, Outcome, Scratch, Workspace, assert_mentions, simulator, toolchain};

#[test]
fn rust_target_that_cannot_load_the_runtime_is_refused() {
    let mut project = Project::of("1");
    project.env("HOST", "x86_64-unknown-linux-gnu");
    for (target, features) in [
        ("aarch64-unknown-linux-gnu", "neon"),
        ("x86_64-pc-windows-msvc", "sse2"),
        ("x86_64-unknown-linux-musl", "sse2"),
        ("wasm32-unknown-unknown", ""),
        ("x86_64-unknown-linux-gnu", "crt-static,sse2"),
    ] {
        project.env("TARGET", target).env("CARGO_CFG_TARGET_FEATURE", features);
        assert_mentions(project.error(), [target, "enabled(false)"]);
    }
    assert_eq!(project.env("CARGO_CFG_TARGET_FEATURE", "sse2").value(), 1);
}

#[test]
fn host_object_of_an_unknown_kind_is_refused_with_the_toolchains_name() {
    // Each renaming keeps the length, and so the object's layout.
    let image = "s/__hip_fatbin/__hip_future/g; s/llvm_offload_entries/llvm_offload_futures/g";
    let all = format!("{image}; s/__hip_gpubin/__hip_latest/g; s/__hipRegister/__hipAnnounce/g");
    for renaming in [image, &all] {
        let mut project = Project::of("1");
        let body = format!(
            r#""$@" || exit
               [[ $* == *--cuda-host-only* ]] || exit 0
               while [[ $1 != -o ]]; do shift; done
               LC_ALL=C sed -i '{renaming}' "$2""#
        );
        let compiler = script(&project.scratch, "future-clang", &body);
        let error = project.env("HIP_BUILD_WRAPPER", compiler).error();
        let version = toolchain().clang_version();
        assert_mentions(error, ["does not recognise", "value.hip", version, "help:"]);
    }
}

#[test]
fn clangd_accepts_the_sources_with_their_compile_commands() {
    let scratch = Scratch::new();
    scratch.write("headers/twice.h", "__device__ int twice(int);");
    let code = "#include <twice.h>
                __global__ void fill(int* out) { out[threadIdx.x] = FOR_ALL + FOR_THIS; }
                void launch(int* out) { fill<<<1, 64>>>(out); }";
    let source = scratch.hip("fill.cpp", code);
    let mut build = scratch.bare_builder();
    build.arch(ARCH).include(scratch.path("headers")).define("FOR_ALL", "1");
    build.rdc_source(&source).file_flag(&source, "-DFOR_THIS=2").compile("first");
    let artifacts = scratch.builder().source(scratch.hip("later.hip", "")).compile("second");

    let folder = artifacts.compile_commands().unwrap().parent().unwrap();
    let check = |file: &str| {
        let mut clangd = Command::new(toolchain().llvm_bin_dir().join("clangd"));
        clangd.arg(format!("--compile-commands-dir={}", folder.display()));
        clangd.arg(format!("--check={}", scratch.path(file).display()));
        Outcome::of(clangd.args(["--check-lines=1", "--enable-config=false"]))
    };
    for file in ["fill.cpp", "later.hip"] {
        assert_mentions(check(file).succeeds().stderr, ["Compile command from CDB", " 0 errors"]);
    }
    scratch.hip("later.hip", "__device__ int device();\nint host() { return device(); }");
    assert_mentions(check("later.hip").fails().stderr, ["no matching function"]);
}

#[test]
fn cargo_run_and_cargo_test_find_a_runtime_outside_the_loaders_path() {
    let test = r#"use blur as _;
                  unsafe extern "C" { safe fn blur() -> i32; }
                  #[test] fn runs() { assert_eq!(blur(), 42); }"#;
    let program = app(["blur"], ["blur"]).file("tests/kernel.rs", test);
    let mut workspace =
        Workspace::of([math(), caller("blur", "math", "twice.h", "twice(21)"), program]);
    let root = AMD.install(&workspace.scratch, "rocm");
    rename_runtime(&root.join(AMD.libraries));
    workspace.env("ROCM_PATH", &root).env("HIP_PATH", "");
    workspace.env("LD_PRELOAD", simulator()).env("GPU_SIM_TRACE", "1");

    let run_and_test = |workspace: &Workspace| {
        let run = workspace.cargo(["run", "--package", "app"]).succeeds();
        assert_eq!((run.values(), run.registered_images()), (vec![42], 1));
        let tests = workspace.cargo(["test", "--test", "kernel"]).succeeds();
        assert_eq!(tests.registered_images(), 1);
        assert_mentions(tests.stdout, ["1 passed"]);
    };
    run_and_test(&workspace);

    // With `build.build-dir`, OUT_DIR lies outside the target folder. Our build folder is the former
    // target folder, so that hip-build need not be compiled again.
    workspace.cargo(["clean", "--package", "math", "--package", "blur"]).succeeds();
    let (build_dir, target_dir) = (workspace.path("target"), workspace.path("programs"));
    run_and_test(
        workspace.env("CARGO_BUILD_BUILD_DIR", build_dir).env("CARGO_TARGET_DIR", target_dir),
    );
}

#[test]
fn chosen_c_compiler_must_work_where_kernels_need_registering_code() {
    // The section by which an object of clang's new offload driver is known.
    let table = r#"#ifndef __HIP_DEVICE_COMPILE__
                   asm(".pushsection llvm_offload_entries, \"aw\"\n.popsection");
                   #endif"#;
    let mut project = Project::new();
    project.ordinary("table.hip", table);
    assert_mentions(project.env("CC", "no-such-cc").error(), ["no-such-cc", "help:"]);
    assert_mentions(project.env("CC", "false").error(), ["false"]);
}
