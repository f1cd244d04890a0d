//! Bitcode libraries, made and used.

use std::path::PathBuf;

use hip_build::{ErrorKind, HipBuild, Output};

use crate::standalone::{llvm, refusal};
use crate::support::{ARCH, OTHER_ARCH, Scratch, assert_mentions, toolchain};
use crate::{CALLS_TWICE, TWICE, compile_with_clang, load};

const POPCOUNT: &str = r#"extern "C" __device__ unsigned __ockl_popcount_u32(unsigned);"#;

fn library(scratch: &Scratch, arch: &str, code: &str) -> PathBuf {
    let target = format!("--offload-arch={arch}");
    let only_bitcode = ["--cuda-device-only", "--no-gpu-bundle-output", "-emit-llvm"];
    let flags = [&only_bitcode[..], &["-fgpu-rdc", "-nogpulib", &target]].concat();
    compile_with_clang(scratch, &format!("library-{arch}.bc"), code, &flags)
}

fn user(scratch: &Scratch) -> HipBuild {
    let mut build = scratch.builder();
    build.rdc_source(scratch.hip("value.hip", CALLS_TWICE));
    build
}

#[track_caller]
fn value(scratch: &Scratch, build: &mut HipBuild) -> i32 {
    scratch.run(&build.try_compile("kernels").unwrap(), ["value"]).values()[0]
}

#[test]
fn plain_clang_uses_emitted_bitcode_which_follows_sources_and_headers() {
    let scratch = Scratch::new();
    let scale = "#include \"factor.h\"\n__device__ int scale(int x) { return FACTOR * x; }";
    let mut build = scratch.builder();
    build.rdc_sources([scratch.hip("scale.hip", scale), scratch.path("twice.hip")]);
    build.arch(OTHER_ARCH).device_only(true).emit(Output::Bitcode);
    for (factor, offset, expected) in [(2, 0, 42), (3, 0, 63), (3, 1, 64)] {
        scratch.write("factor.h", format!("#define FACTOR {factor}"));
        let twice = format!("__device__ int twice(int x) {{ return scale(x) + {offset}; }}");
        scratch.hip("twice.hip", &format!("__device__ int scale(int);\n{twice}"));
        let artifacts = build.try_compile("math").unwrap();
        for arch in [ARCH, OTHER_ARCH] {
            let text = llvm("llvm-dis", &["-o", "-"], artifacts.bitcode(arch).unwrap());
            assert_mentions(text, [&*format!(r#""target-cpu"="{arch}""#)]);
        }
        let bitcode = artifacts.bitcode(ARCH).unwrap().to_str().unwrap();
        let flags = ["--cuda-device-only", "-Xclang", "-mlink-builtin-bitcode", "-Xclang", bitcode];
        let module = compile_with_clang(&scratch, "user.hipfb", CALLS_TWICE, &flags);
        assert_eq!(load(&scratch, &module, ARCH, &["value"]), [expected]);
    }
}

#[test]
fn emitted_bitcode_is_a_device_library_for_another_build() {
    let (maker, scratch) = (Scratch::new(), Scratch::new());
    let mut build = maker.builder();
    let made = build.rdc_source(maker.hip("twice.hip", TWICE)).emit(Output::Bitcode).compile("m");
    assert_eq!(value(&scratch, user(&scratch).device_lib(made.bitcode(ARCH).unwrap())), 42);
}

#[test]
fn device_library_serves_both_kinds_of_source_and_is_an_input() {
    let scratch = Scratch::new();
    let mut build = user(&scratch);
    build.source(scratch.hip("plain.hip", &CALLS_TWICE.replace("value", "plain")));
    build.device_lib(scratch.path(format!("library-{ARCH}.bc")));
    for (factor, expected) in [("2", 42), ("3", 63)] {
        library(&scratch, ARCH, &TWICE.replace('2', factor));
        let artifacts = build.try_compile("kernels").unwrap();
        assert_eq!(scratch.run(&artifacts, ["value", "plain"]).values(), [expected; 2]);
    }
}

#[test]
fn each_architecture_may_have_its_own_device_library() {
    let scratch = Scratch::new();
    let mut build = user(&scratch);
    for (arch, factor) in [(ARCH, "2"), (OTHER_ARCH, "3")] {
        let file = library(&scratch, arch, &TWICE.replace('2', factor));
        build.arch(arch).device_lib_for_arch(arch, file);
    }
    let artifacts = build.emit(Output::Fatbin).try_compile("kernels").unwrap();
    let on = |arch| load(&scratch, artifacts.fatbin().unwrap(), arch, &["value"])[0];
    assert_eq!([ARCH, OTHER_ARCH].map(on), [42, 63]);
}

#[test]
fn device_library_may_call_rocms_and_hold_a_read_only_table() {
    let scratch = Scratch::new();
    let code = format!(
        "{POPCOUNT}\nstatic constexpr __device__ int table[] = {{5, 9, 11, 42, 1}};
         __device__ int twice(int x) {{ return table[__ockl_popcount_u32(x)]; }}"
    );
    assert_eq!(value(&scratch, user(&scratch).device_lib(library(&scratch, ARCH, &code))), 42);
}

#[test]
fn rocms_device_libraries_can_be_left_out_and_named_one_by_one() {
    let scratch = Scratch::new();
    let code = format!("{POPCOUNT}\nON_GPU(value, __ockl_popcount_u32(255))");
    let mut build = scratch.builder();
    assert_eq!(value(&scratch, build.rdc_source(scratch.hip("value.hip", &code))), 8);
    let error = refusal(ErrorKind::Link, build.default_device_libs(false));
    assert_mentions(error, ["__ockl_popcount_u32"]);
    assert_eq!(value(&scratch, build.device_lib("ockl.bc")), 8);
}

#[test]
fn missing_or_foreign_device_library_is_named() {
    let scratch = Scratch::new();
    let error = refusal(ErrorKind::Input, user(&scratch).device_lib("absent.bc"));
    for folder in [&std::env::current_dir().unwrap(), toolchain().device_library_dir()] {
        assert_mentions(&error, [folder.join("absent.bc").to_str().unwrap()]);
    }
    for content in ["", "text"] {
        let file = scratch.write("foreign.bc", content);
        let error = refusal(ErrorKind::Input, user(&scratch).device_lib(file));
        assert_mentions(error, ["foreign.bc", "help:"]);
    }
}

#[test]
fn device_library_with_a_mutable_variable_is_refused() {
    let scratch = Scratch::new();
    for code in [
        "__device__ int calls;\n__device__ int twice(int x) { return calls += x; }",
        "static __device__ int calls;\n__device__ int twice(int x) { return calls += x; }",
        "__device__ int twice(int x) { static int calls; return calls += x; }",
        "__constant__ int calls;\n__device__ int twice(int x) { return calls + x; }",
    ] {
        let file = library(&scratch, ARCH, code);
        let error = refusal(ErrorKind::Input, user(&scratch).device_lib(file));
        assert_mentions(error, ["library-gfx90a.bc", "calls", "rdc_sources"]);
    }
}
