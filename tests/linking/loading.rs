//! The real HIP runtime loads every kind of image, finds each symbol that the program registers,
//! and launches the kernels.

use std::env::join_paths;
use std::fs;
use std::path::Path;
use std::process::Command;

use hip_build::{HipBuild, Output};

use crate::support::crates::app;
use crate::support::{
    ARCH, Outcome, Package, Scratch, Workspace, assert_mentions, clang_major, images, simulated,
    simulator, toolchain,
};

/// A source with a variable of each kind. `name()` gives 4321, plus `extra`.
fn unit(name: &str, extra: &str) -> String {
    format!(
        "__device__ int {name}_plain = 1;
         __constant__ int {name}_table[3] = {{0, 20}};
         static __constant__ const int {name}_fixed = 300;
         ON_HOST({name}_registers_fixed, get_symbol({name}_fixed))
         __managed__ int {name}_managed = 4000;
         ON_GPU({name}, {name}_plain + {name}_table[1] + {name}_fixed + {name}_managed + {extra})"
    )
}

/// A source like [`unit`] that also increments the variable of [`STATE`].
fn stateful_unit(name: &str) -> String {
    format!("extern __device__ int state;\n{}", unit(name, "++state"))
}

const STATE: &str = "__device__ int state;";

/// What the named units register. A managed variable has no handle to ask about, but the kernel's
/// result shows that the runtime found it.
fn symbols(units: &[&str], others: &[&str]) -> Vec<String> {
    let of_unit = |unit| ["fixed", "kernel", "plain", "table"].map(|it| format!("{unit}_{it}"));
    let mut names: Vec<_> = units.iter().flat_map(of_unit).collect();
    names.extend(others.iter().map(|name| name.to_string()));
    names.sort();
    names
}

/// Runs a program on a simulated `arch`, with `resolve_symbols.c` preloaded.
fn run_resolving(program: &Path, arch: &str) -> Outcome {
    let scratch = Scratch::new();
    let source = scratch.write("resolve.c", include_str!("resolve_symbols.c"));
    let resolver = scratch.path("resolve.so");
    let mut compile = Command::new("cc");
    Outcome::of(compile.args(["-shared", "-fPIC", "-o"]).arg(&resolver).arg(source)).succeeds();
    let preloaded = join_paths([&resolver, simulator()]).unwrap();
    Outcome::of(simulated(program).env("LD_PRELOAD", preloaded).env("GPU_SIM_ARCH", arch))
}

/// A static variable's name without the prefix and the suffix that clang gives it.
fn plain_name(symbol: &str) -> &str {
    let name = symbol.trim_start_matches("_ZL").trim_start_matches(|it: char| it.is_ascii_digit());
    name.split_once(".static.").map_or(name, |(name, _)| name)
}

#[track_caller]
fn assert_loaded(run: Outcome, images: usize, symbols: Vec<String>, values: &[i32]) {
    let run = run.succeeds();
    let mut resolved: Vec<_> = run
        .stdout
        .lines()
        .filter_map(|line| line.strip_prefix("resolved "))
        .map(plain_name)
        .collect();
    resolved.sort();
    assert_eq!(resolved, symbols);
    assert_eq!((run.registered_images(), &run.values()[..]), (images, values));
}

/// Builds the units `a` and `b` and the variable that they share, and one ordinary source.
fn mixed_sources(scratch: &Scratch, mut build: HipBuild) -> HipBuild {
    build.rdc_source(scratch.hip("state.hip", STATE));
    for name in ["a", "b"] {
        build.rdc_source(scratch.hip(format!("{name}.hip"), &stateful_unit(name)));
    }
    build.source(scratch.hip("c.hip", &unit("c", "0")));
    build
}

#[track_caller]
fn assert_mixed_sources_load(scratch: &Scratch, build: &HipBuild, arch: &str) {
    let program = scratch.link(&build.try_compile("mixed").unwrap(), ["a", "b", "c"]);
    let expected = symbols(&["a", "b", "c"], &["state"]);
    assert_loaded(run_resolving(&program, arch), 2, expected, &[4322, 4323, 4321]);
}

#[test]
fn runtime_loads_an_ordinary_image_and_an_image_of_one_unit() {
    let scratch = Scratch::new();
    let mut build = scratch.builder();
    build.source(scratch.hip("a.hip", &unit("a", "1")));
    build.rdc_source(scratch.hip("b.hip", &unit("b", "2")));
    let program = scratch.link(&build.try_compile("apart").unwrap(), ["a", "b"]);
    assert_loaded(run_resolving(&program, ARCH), 2, symbols(&["a", "b"], &[]), &[4322, 4323]);
}

#[test]
fn runtime_loads_an_image_joined_from_slices() {
    let scratch = Scratch::new();
    assert_mixed_sources_load(&scratch, &mixed_sources(&scratch, scratch.builder()), ARCH);
}

#[test]
fn runtime_loads_an_image_of_the_whole_program() {
    let scratch = Scratch::new();
    let mut build = mixed_sources(&scratch, scratch.builder());
    assert_mixed_sources_load(&scratch, build.whole_program(true), ARCH);
}

/// The crate `base`, which defines [`STATE`], and a crate for each of `users` that depends on it.
fn users_of_state(users: &[&str], program: Package) -> Workspace {
    let base =
        Package::library("base").rdc("base.hip", &format!("{STATE}\n{}", unit("base", "state")));
    let user = |name: &&str| {
        Package::library(name)
            .depends_on(["base"])
            .rdc(&format!("{name}.hip"), &stateful_unit(name))
    };
    let workspace = Workspace::of(users.iter().map(user).chain([base, program]));
    workspace.build("app");
    workspace
}

#[test]
fn runtime_loads_an_image_that_replaces_a_dependencys() {
    let workspace = users_of_state(&["user"], app(["user"], ["user", "base"]));
    let run = run_resolving(&workspace.output("app"), ARCH);
    assert_loaded(run, 1, symbols(&["base", "user"], &["state"]), &[4322, 4322]);
}

#[test]
fn runtime_loads_an_image_merged_from_siblings() {
    let program = app(["left", "right"], ["left", "right", "base"]).compiles();
    let run = run_resolving(&users_of_state(&["left", "right"], program).output("app"), ARCH);
    assert_loaded(run, 1, symbols(&["base", "left", "right"], &["state"]), &[4322, 4323, 4323]);
}

#[test]
fn runtime_loads_compressed_images_where_clang_makes_them() {
    let scratch = Scratch::new();
    let mut build = mixed_sources(&scratch, scratch.builder());
    build.compress(true);
    if clang_major() < 18 {
        return assert_mentions(build.try_compile("mixed").unwrap_err(), ["compress(true)"]);
    }
    assert_mixed_sources_load(&scratch, &build, ARCH);
    assert!(images(scratch.path("program")).is_empty(), "an image is not compressed");
}

#[test]
fn runtime_loads_images_for_a_generic_target_where_clang_makes_them() {
    const GENERIC: &str = "gfx9-generic";
    let scratch = Scratch::new();
    let mut build = mixed_sources(&scratch, scratch.bare_builder());
    build.arch(GENERIC).flag("-nogpuinc");
    if clang_major() < 19 {
        return assert_mentions(build.try_compile("mixed").unwrap_err(), [GENERIC]);
    }
    // HIP 7.2 finds no generic image for a gfx906 that reports the feature `sramecc`.
    assert_mixed_sources_load(&scratch, &build, "gfx900");
    assert!(images(scratch.path("program")).iter().all(|image| image.archs() == [GENERIC]));
}

#[test]
fn runtime_loads_a_module_as_a_fat_binary_and_as_a_code_object() {
    let scratch = Scratch::new();
    let mut build = scratch.builder();
    build.rdc_source(scratch.hip("state.hip", STATE));
    for name in ["a", "b"] {
        let code = format!("extern __device__ int state;\nON_GPU({name}, ++state)");
        build.rdc_source(scratch.hip(format!("{name}.hip"), &code));
    }
    build.emit(Output::Fatbin).emit(Output::CodeObjects).device_only(true);
    let artifacts = build.try_compile("module").unwrap();

    let (source, loader) = (scratch.path("load.cpp"), scratch.path("load"));
    fs::write(&source, include_str!("../outputs/load.cpp")).unwrap();
    let mut compile = Command::new("c++");
    compile.arg(source).arg("-o").arg(&loader).arg("-L").arg(toolchain().library_dir());
    Outcome::of(compile.arg("-lamdhip64")).succeeds();
    for module in [artifacts.fatbin(), artifacts.code_object(ARCH)] {
        let run =
            Outcome::of(simulated(&loader).arg(module.unwrap()).args(["a_kernel", "b_kernel"]));
        assert_eq!(run.succeeds().values(), [1, 2]);
    }
}

/// Shows that the tests above can fail, with programs that plain clang builds.
#[test]
fn runtime_refuses_a_registered_symbol_that_the_image_lacks() {
    for absent in ["__device__ int absent;", "extern \"C\" __global__ void absent() {}"] {
        let scratch = Scratch::new();
        let code = format!("#ifndef __HIP_DEVICE_COMPILE__\n{absent}\n#endif\nON_GPU(a, 1)");
        let source = scratch.hip("a.hip", &code);
        let program = scratch.link_with_clang([Path::new("-nogpuinc"), &source], ["a"]);
        let log = run_resolving(&program, ARCH).fails().stderr;
        assert_eq!(
            log.lines().rfind(|line| line.starts_with("resolving")),
            Some("resolving absent")
        );
    }
}
