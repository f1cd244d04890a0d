//! Fat binaries and code objects for loading at run time, and their formats.

use std::fs;

use hip_build::{ErrorKind, HipBuild, Output};

use crate::standalone::{llvm, refusal};
use crate::support::crates::{adder, app, counter, math};
use crate::support::{
    ARCH, OTHER_ARCH, Outcome, Package, Scratch, Workspace, assert_mentions, clang, images,
    kernels, simulated, toolchain,
};
use crate::{CALLS_TWICE, TWICE, load};

const WHICH_ARCH: &str = "#ifdef __gfx908__\nON_GPU(which, 908)\n#else\nON_GPU(which, 910)\n#endif";

fn two_units(scratch: &Scratch) -> HipBuild {
    let mut build = scratch.builder();
    build.rdc_sources([scratch.hip("twice.hip", TWICE), scratch.hip("value.hip", CALLS_TWICE)]);
    build
}

#[test]
fn fatbin_holds_every_kernel_for_every_architecture_beside_the_archives() {
    let scratch = Scratch::new();
    let mut build = two_units(&scratch);
    build.source(scratch.hip("which.hip", WHICH_ARCH)).arch(OTHER_ARCH).emit(Output::Fatbin);
    let artifacts = build.try_compile("module").unwrap();
    let fatbin = artifacts.fatbin().unwrap();
    assert_eq!(fatbin, scratch.path("out/module.hipfb"));
    assert_eq!(load(&scratch, fatbin, ARCH, &["value", "which"]), [42, 910]);
    assert_eq!(load(&scratch, fatbin, OTHER_ARCH, &["value", "which"]), [42, 908]);
    assert_eq!(scratch.run(&artifacts, ["value", "which"]).values(), [42, 910]);
    assert_eq!((artifacts.code_object(ARCH), artifacts.bitcode(ARCH)), (None, None));
}

#[test]
fn kernels_of_one_fatbin_share_its_variables() {
    let scratch = Scratch::new();
    let sources = [
        scratch.hip("a.hip", "__device__ int total = 100;\nON_GPU(a, total += 1)"),
        scratch.hip("b.hip", "extern __device__ int total;\nON_GPU(b, total += 10)"),
    ];
    let mut build = scratch.builder();
    build.sources(sources).device_only(true).emit(Output::Fatbin);
    let artifacts = build.try_compile("module").unwrap();
    let values = load(&scratch, artifacts.fatbin().unwrap(), ARCH, &["a", "b", "a"]);
    assert_eq!(values, [101, 111, 112]);
}

#[test]
fn ordinary_sources_keep_their_names_apart_in_a_fatbin() {
    let scratch = Scratch::new();
    let source = |name: &str, number: i32| {
        let code = format!(
            "NOINLINE __device__ int helper(int x) {{ return x + {number}; }}
             ON_GPU({name}, helper(10))"
        );
        scratch.hip(format!("{name}.hip"), &code)
    };
    let mut build = scratch.builder();
    build.sources([source("a", 1), source("b", 2)]).emit(Output::Fatbin);
    match build.try_compile("module") {
        Ok(built) => {
            assert_eq!(load(&scratch, built.fatbin().unwrap(), ARCH, &["a", "b"]), [11, 12]);
        }
        Err(error) => assert_mentions(error, ["helper(int)", "a.hip", "b.hip", "help:"]),
    }
}

#[test]
fn each_architecture_gets_a_code_object() {
    let scratch = Scratch::new();
    let mut build = two_units(&scratch);
    build.rdc_source(scratch.hip("which.hip", WHICH_ARCH)).arch(OTHER_ARCH);
    let artifacts = build.emit(Output::CodeObjects).try_compile("module").unwrap();
    for (arch, number) in [(ARCH, 910), (OTHER_ARCH, 908)] {
        let file = artifacts.code_object(arch).unwrap();
        assert_mentions(llvm("llvm-readelf", &["--notes"], file), [&*format!("-{arch}\n")]);
        assert_eq!(load(&scratch, file, arch, &["value", "which"]), [42, number]);
    }
    assert_eq!((artifacts.code_object("gfx906"), artifacts.fatbin()), (None, None));
}

#[test]
fn device_only_takes_what_it_reaches_from_a_dependency_and_no_host_code() {
    let code = "#ifndef __HIP_DEVICE_COMPILE__\n#error a host pass ran\n#endif
                #include <twice.h>\nON_GPU(value, twice(21))";
    let program = app(["math"], [])
        .ordinary("value.hip", code)
        .with(".device_only(true).emit(Output::Fatbin)");
    let workspace = Workspace::of([math().rdc("other.hip", "ON_GPU(other, 1)"), program]);
    workspace.build("app");
    assert_eq!(workspace.directives("app", "rustc-link-lib"), [""; 0]);
    let fatbin = workspace.out_dir("app").join("app.hipfb");
    assert_eq!(kernels(&fatbin, ARCH), ["value_kernel"]);
    assert_eq!(load(&workspace.scratch, &fatbin, ARCH, &["value"]), [42]);

    workspace.edit("math/hip/twice.hip", "2 * x", "3 * x");
    workspace.build("app");
    assert_eq!(load(&workspace.scratch, &fatbin, ARCH, &["value"]), [63]);
}

#[test]
fn linked_variable_is_copied_only_if_the_script_asks() {
    let user = || adder("user", 1).with(".device_only(true).emit(Output::Fatbin)");
    let from_header = "inline __device__ int count;\nON_GPU(value, ++count)";
    let with_module = Package::library("user")
        .rdc("linked.hip", from_header)
        .unlisted("module.hip", from_header)
        .with(r#".modules(["hip/module.hip"])"#);
    let ordinary = Package::library("user").ordinary("value.hip", from_header);
    let mut workspace = Workspace::of([counter()]);
    for package in [with_module, ordinary.with(".emit(Output::Fatbin)"), user()] {
        let error = workspace.add(package).build_error("user");
        assert_mentions(error, ["own copy of the variable `count`", "copy_variables(true)"]);
    }
    workspace.add(user().with(".copy_variables(true)")).build("user");
    let fatbin = workspace.out_dir("user").join("user.hipfb");
    assert_eq!(load(&workspace.scratch, &fatbin, ARCH, &["user", "user"]), [101, 102]);
}

#[test]
fn fatbin_needs_code_and_every_function_that_it_calls() {
    let scratch = Scratch::new();
    let mut build = scratch.builder();
    build.device_only(true).emit(Output::Fatbin);
    assert_mentions(refusal(ErrorKind::Input, &mut build), ["emit", "help:"]);
    build.source(scratch.hip("value.hip", CALLS_TWICE));
    assert_mentions(refusal(ErrorKind::Link, &mut build), ["twice(int)", "value.hip"]);
}

fn plain_clang_accepts(scratch: &Scratch, flag: &str) -> bool {
    let mut command = clang();
    command.args([flag, "-nogpuinc", "--offload-arch=gfx90a", "--cuda-device-only", "-c"]);
    command.arg(scratch.hip("probe.hip", "")).arg("-o").arg(scratch.path("probe.o"));
    Outcome::of(&mut command).success
}

#[test]
fn compression_works_or_is_refused_by_a_toolchain_without_it() {
    let scratch = Scratch::new();
    let mut build = two_units(&scratch);
    build.source(scratch.hip("which.hip", WHICH_ARCH)).emit(Output::Fatbin).compress(true);
    if !plain_clang_accepts(&scratch, "--offload-compress") {
        let error = refusal(ErrorKind::Toolchain, &mut build);
        return assert_mentions(error, ["compress(true)", "ROCm 6.2"]);
    }
    let artifacts = build.try_compile("module").unwrap();
    let fatbin = artifacts.fatbin().unwrap();
    assert!(fs::read(fatbin).unwrap().starts_with(b"CCOB"));
    assert_eq!(load(&scratch, fatbin, ARCH, &["value"]), [42]);
    assert_eq!(scratch.run(&artifacts, ["value", "which"]).values(), [42, 910]);
    assert!(images(scratch.path("program")).is_empty(), "an image is not compressed");
}

#[test]
fn code_object_version_is_obeyed_or_refused_by_a_toolchain_without_it() {
    const ELF_ABI_VERSION: usize = 8;
    let scratch = Scratch::new();
    let mut build = two_units(&scratch);
    build.source(scratch.hip("which.hip", WHICH_ARCH));
    for version in [3, 4, 5, 6, 99] {
        let result = build.code_object_version(version).try_compile("module");
        let flag = format!("-mcode-object-version={version}");
        if version < 4 || !plain_clang_accepts(&scratch, &flag) {
            let parts = [&*version.to_string(), "help:", "code_object_version"];
            assert_mentions(result.unwrap_err(), parts);
            continue;
        }
        let mut program = simulated(scratch.link(&result.unwrap(), ["value", "which"]));
        let run = Outcome::of(program.env("AMD_LOG_LEVEL", "1"));
        if version == 5 && toolchain().hip_version().starts_with("5.2.") {
            // This runtime is older than the format, and refuses plain clang's images too.
            assert_mentions(run.fails().stderr, ["failed to get code object ISA name"]);
        } else {
            assert_eq!(run.succeeds().values(), [42, 910]);
        }
        let images = images(scratch.path("program"));
        let versions = images.iter().map(|image| image.code_objects[ARCH][ELF_ABI_VERSION] + 2);
        assert_eq!(versions.map(u32::from).collect::<Vec<_>>(), [version; 2]);
    }
}
