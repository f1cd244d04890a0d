//! Flags reach the side and the GPU that they are meant for, and stay text on the way.

use std::fs;

use hip_build::{ErrorKind, Output};

use crate::cuda::{SM, builder, project, registered_by};
use crate::standalone::refusal;
use crate::support::{Scratch, assert_mentions};

#[test]
fn each_side_and_architecture_gets_its_own_macros() {
    let scratch = Scratch::new();
    let source = scratch.hip(
        "a.hip",
        "#if !defined(HOST) || defined(DEVICE) || defined(NEW)
         __attribute__((constructor)) static void host_has_wrong_macros() { __builtin_abort(); }
         #endif
         #ifndef NEW
         #define NEW 0
         #endif
         #ifndef DEVICE
         #define DEVICE 0
         #endif
         static __device__ int hidden;
         ON_GPU(a, 7000 + DEVICE + NEW + OWN + hidden++)",
    );
    let artifacts = (builder(&scratch).arch("sm_80").rdc_source(&source).emit(Output::Assembly))
        .host_flag("-DHOST")
        .device_flag("-DDEVICE=100")
        .arch_flag("sm_9*", "-DNEW=20")
        .arch_flag("gfx*", "-mwavefrontsize64")
        .file_flag(&source, "-DOWN=3")
        .try_compile("a")
        .unwrap();
    assert_eq!(registered_by(&scratch, &artifacts).concat().len(), 2);
    for (arch, sum) in [("sm_80", "7103"), (SM, "7123")] {
        assert_mentions(fs::read_to_string(artifacts.assembly(arch).unwrap()).unwrap(), [sum]);
    }
}

#[test]
fn text_passes_through_nvccs_shell_unchanged() {
    let scratch = Scratch::new();
    let folder = scratch.path("it's $(a), `b`");
    scratch.write(folder.join("odd.h"), "#define ODD 1");
    let text = r#"$(touch x) `touch y`, it's \\ \"so\""#;
    let source = scratch.hip(
        "my sources, all/a b.hip",
        &format!(
            r#"#include <odd.h>
               #include <string_view>
               static_assert(ODD && std::string_view(TEXT) == "{text}");
               constexpr int twice(int x) {{ return 2 * x; }}
               ON_GPU(a, twice(*out))
               void lambda() {{ auto one = [] __device__() {{ return 1; }}; (void)one; }}"#
        ),
    );
    let mut build = builder(&scratch);
    build.include(&folder).define("TEXT", &*format!("\"{text}\"")).std("c++20");
    build
        .flag_if_supported("-mllvm=none")
        .flag_if_supported("--none")
        .flag_if_supported("-lineinfo");
    build.clone().source(source).try_compile("a").unwrap();

    let error = refusal(ErrorKind::Input, build.source(scratch.hip("$(touch z).hip", "")));
    assert_mentions(error, ["$(touch z).hip", "shell"]);
}

#[test]
fn clangs_and_nvccs_spellings_mean_the_same() {
    let scratch = Scratch::new();
    let source =
        scratch.hip("a.hip", "__global__ void a(float* x) { x[0] = x[1] / x[2] * x[3] + 1; }");
    let ptx = |flags: &[&str]| {
        let mut build = builder(&scratch);
        build.source(&source).device_only(true).emit(Output::Assembly).flags(flags);
        fs::read_to_string(build.try_compile("a").unwrap().assembly(SM).unwrap()).unwrap()
    };
    assert_mentions(ptx(&[]), ["div.rn", "fma"]);
    let fast = ptx(&["-ffast-math", "-ffp-contract=off", "-Wall", "-Werror"]);
    assert!(fast.contains("div.approx") && !fast.contains("fma"), "{fast}");
    let own =
        ["--use_fast_math", "--fmad", "false", "-Xcompiler", "-Wall", "-Werror", "all-warnings"];
    assert_eq!(ptx(&own), fast);
}

#[test]
fn warning_is_shown_once_and_an_error_with_its_line() {
    let mut project = project();
    project.ordinary("a.hip", "__global__ void a() { int unused; }").env("HIP_BUILD_VERBOSE", "0");
    for _ in 0..2 {
        assert_eq!(project.build().stderr.matches("\"unused\" was declared").count(), 1);
    }
    project.call("cargo_warnings", "false");
    assert_eq!(project.build().stderr, "");
    project.edit("a.hip", "int unused", "missing");
    assert_mentions(project.error(), ["cannot compile a.hip for sm_90", "a.hip(2)", "\"missing\""]);
}
