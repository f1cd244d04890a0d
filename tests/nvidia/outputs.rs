//! Files beside the archives, modules, unity builds, and code that comes from elsewhere.

use std::fs;
use std::process::Command;

use hip_build::{ErrorKind, Module, Output};

use crate::cuda::{SM, builder, code_in, cuobjdump, definitions, nvcc, registered_by};
use crate::standalone::{archive, refusal};
use crate::support::{Outcome, Scratch, assert_mentions};

const CALLEE: &str = "__device__ int twice(int x) { return 2 * x; }";
const CALLER: &str = r#"__device__ int twice(int); __device__ int written_by_rust;
    extern "C" __global__ void only_rust(int* x) { *x = twice(*x + written_by_rust); }"#;

#[test]
fn call_into_another_file_is_inlined_unless_the_build_is_incremental() {
    let scratch = Scratch::new();
    let mut build = builder(&scratch);
    build.rdc_sources([scratch.hip("callee.hip", CALLEE), scratch.hip("caller.hip", CALLER)]);
    for incremental in [true, false] {
        let artifacts = build.incremental(incremental).try_compile("a").unwrap();
        assert_eq!(registered_by(&scratch, &artifacts), [["only_rust", "written_by_rust"]]);
        let archive = artifacts.device_archive().unwrap();
        assert_eq!(code_in(archive), ["compute_90", SM]);
        assert_eq!(definitions(archive)[0].contains("_Z5twicei"), incremental);
    }
}

#[test]
fn device_only_library_and_modules_are_files_that_cudas_tools_read() {
    let scratch = Scratch::new();
    let (callee, caller) = (scratch.hip("callee.hip", CALLEE), scratch.hip("caller.hip", CALLER));
    let mut build = builder(&scratch);
    build.arch("compute_80").sources([&callee, &caller]).device_only(true).compress(true);
    let artifacts = [Output::Fatbin, Output::CodeObjects, Output::Assembly]
        .into_iter()
        .fold(&mut build, |build, output| build.emit(output))
        .try_compile("a")
        .unwrap();
    assert!(artifacts.archives().is_empty() && artifacts.fatbin().unwrap().ends_with("a.fatbin"));
    assert_eq!(code_in(artifacts.fatbin().unwrap()), ["compute_80", "compute_90", SM]);
    let cubin = artifacts.code_object(SM).unwrap();
    assert!(cubin.ends_with("a-sm_90.cubin") && definitions(cubin)[0].contains("written_by_rust"));
    for ptx in [artifacts.code_object("compute_80"), artifacts.assembly(SM)] {
        assert_mentions(fs::read_to_string(ptx.unwrap()).unwrap(), [".entry only_rust"]);
    }

    let mut build = builder(&scratch);
    let artifacts = (build.arch("gfx90a").module(Module::new("m").source(callee).source(caller)))
        .try_compile("b")
        .unwrap();
    let for_amd = artifacts.module("m").unwrap();
    assert_eq!(crate::support::kernels(for_amd, "gfx90a"), ["only_rust"]);
    assert_mentions(
        cuobjdump("--dump-ptx", &for_amd.with_extension("fatbin")),
        [".entry only_rust"],
    );
}

#[test]
fn lto_ir_of_a_library_serves_our_sources_and_nvccs_own_link() {
    let (library, scratch) = (Scratch::new(), Scratch::new());
    let outer = "__device__ int plus(int, int); __device__ int twice(int x) { return plus(x, x); }";
    let inner = "__device__ int plus(int a, int b) { return a + b; }";
    let mut build = builder(&library);
    build.sources([library.hip("outer.hip", outer), library.hip("inner.hip", inner)]);
    build.device_only(true).emit(Output::Bitcode);
    let ir = build.try_compile("math").unwrap().bitcode(SM).unwrap().to_owned();
    assert!(ir.ends_with("math-sm_90.ltoir"));

    let caller = scratch.write("caller.cu", CALLER);
    let other = scratch.hip("other.hip", "__device__ int twice(int); ON_GPU(other, twice(*out))");
    let mut user = builder(&scratch);
    user.source(&caller).rdc_source(other).device_lib(&ir);
    let expected = [&["only_rust", "written_by_rust"][..], &["other_kernel"]];
    assert_eq!(registered_by(&scratch, &user.try_compile("kernels").unwrap()), expected);
    let mut plain = Command::new(nvcc());
    plain.args(["-arch=sm_90", "-dlto", "-rdc=true", "-dlink", "-o"]).arg(scratch.path("plain.o"));
    Outcome::of(plain.arg(&caller).arg(&ir)).succeeds();

    library.hip(
        "inner.hip",
        "__device__ int calls; __device__ int plus(int, int) { return ++calls; }",
    );
    build.try_compile("math").unwrap();
    assert_mentions(refusal(ErrorKind::Input, &mut user), ["has the variable `calls`"]);
}

#[test]
fn objects_and_archives_of_plain_nvcc_join_the_link() {
    let scratch = Scratch::new();
    for (name, code, kind) in [("callee", CALLEE, "lto_90"), ("caller", CALLER, SM)] {
        let mut plain = Command::new(nvcc());
        plain
            .arg(format!("-gencode=arch=compute_90,code={kind}"))
            .args(["-dc", "-Xcompiler=-fPIC"]);
        plain.arg(scratch.write(format!("{name}.cu"), code)).current_dir(scratch.path(""));
        Outcome::of(&mut plain).succeeds();
    }
    let mut build = builder(&scratch);
    build.rdc_archive(archive(&scratch, "rcs", "libforeign.a", &["callee.o", "caller.o"]));
    let own = "extern __device__ int written_by_rust; ON_GPU(own, written_by_rust)";
    let artifacts = build.rdc_source(scratch.hip("own.hip", own)).try_compile("kernels").unwrap();
    assert_eq!(
        registered_by(&scratch, &artifacts),
        [["only_rust", "own_kernel", "written_by_rust"]]
    );
    assert_mentions(
        refusal(ErrorKind::Architecture, build.arch("sm_80")),
        ["no code for sm_80", SM],
    );
}

#[test]
fn unity_build_is_one_image_and_keeps_the_statics_of_a_header_apart() {
    let scratch = Scratch::new();
    scratch.write("shared.h", "#pragma once\nstatic const __device__ int table[2] = {1, 2};");
    let source = |name| {
        scratch.hip(
            format!("{name}.hip"),
            &format!("#include \"shared.h\"\nON_GPU({name}, table[*out])"),
        )
    };
    let mut build = builder(&scratch);
    build.rdc_sources(["a", "b"].map(source)).unity(true);
    let images = registered_by(&scratch, &build.try_compile("a").unwrap());
    assert!(images.len() == 1 && images[0].len() == 3, "{images:?}");
    scratch.write("shared.h", "#pragma once\nstatic __device__ int table[2] = {1, 2};");
    assert_mentions(refusal(ErrorKind::Input, &mut build), ["one variable of the static `table`"]);
}

#[test]
fn image_that_lacks_what_the_host_registers_is_refused() {
    let scratch = Scratch::new();
    let differs =
        "#ifdef __CUDA_ARCH__\n__device__ int table[2];\n#else\n__device__ int table[3];\n#endif";
    let error =
        refusal(ErrorKind::Link, builder(&scratch).rdc_source(scratch.hip("a.hip", differs)));
    assert_mentions(error, ["`table` has 12 bytes on the host and 8 on sm_90"]);

    let source =
        scratch.hip("b.hip", "#ifndef HIDE\n__global__ void late() {}\n#endif\nON_GPU(b, 1)");
    let error = refusal(ErrorKind::Link, builder(&scratch).source(source).device_flag("-DHIDE"));
    assert_mentions(error, ["lacks `late()`"]);
}
