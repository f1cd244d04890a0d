//! Code that others wrote builds, links into a Rust program and holds the same kernels as clang's
//! own link gives.

#![allow(clippy::disallowed_methods, reason = "tests read variables and start processes")]

#[allow(dead_code, reason = "the tests of bindings use the rest")]
#[path = "bindings/program.rs"]
mod rust_program;
mod support;

use std::fs;
use std::path::{Path, PathBuf};

use hip_build::{Output, Platform};

use support::registry::fetch;
use support::{ARCH, PROJECT, Package, Scratch, Workspace, assert_mentions, kernels, toolchain};

/// Builds `sources` both ways, and returns the kernels that both programs hold.
fn kernels_of_both_links(
    sources: &[PathBuf],
    includes: &[PathBuf],
    entries: &[&str],
) -> Vec<String> {
    let script = format!(
        r#"let includes: &[&str] = &{includes:?};
           HipBuild::new().rdc_sources({sources:?}).includes(includes).early_rdc(true).compile("theirs");"#
    );
    let mut main = String::from("use theirs as _;\nfn main() {\n");
    for entry in entries {
        main += &format!(
            "unsafe extern \"C\" {{ fn {entry}(); }}\nstd::hint::black_box({entry} as *const ());\n"
        );
    }
    let mut workspace = Workspace::of([
        Package::library("theirs").script(&script),
        Package::program("app").depends_on(["theirs"]).file("src/main.rs", &(main + "}")),
    ]);

    let include_flags = includes.iter().map(|folder| format!("-I{}", folder.display()).into());
    let arguments: Vec<PathBuf> = include_flags.chain(sources.iter().cloned()).collect();
    let expected = comparable_kernels(&workspace.scratch.link_with_clang(arguments, []));
    workspace.under_both_linkers(|workspace| {
        assert_eq!(workspace.run("app").registered_images(), sources.len());
        assert_eq!(comparable_kernels(&workspace.output("app")), expected);
    });
    expected
}

/// A template kernel that two sources instantiate is in each one's image, and clang keeps one. The
/// name of a kernel with internal linkage ends in a hash that differs between builds.
fn comparable_kernels(program: &Path) -> Vec<String> {
    let without_hash = |name: String| name.split(".intern.").next().unwrap().to_owned();
    let mut names: Vec<_> = kernels(program, ARCH).into_iter().map(without_hash).collect();
    names.dedup();
    names
}

#[test]
fn mwa_hyperbeam() {
    let source = fetch("mwa_hyperbeam", "0.13.1").join("src");
    let kernels = kernels_of_both_links(
        &[source.join("fee/gpu/fee.cu"), source.join("analytic/gpu/analytic.cu")],
        &[source.join("gpu_common"), toolchain().include_dir().join("hip")],
        &["gpu_fee_calc_jones", "gpu_analytic_calc_jones"],
    );
    assert_eq!(kernels, ["analytic_kernel", "fee_kernel"]);
}

#[test]
fn mwa_hyperbeam_gets_bindings() {
    let (scratch, source) = (Scratch::new(), fetch("mwa_hyperbeam", "0.13.1").join("src"));
    let mut build = scratch.bare_builder();
    build
        .arch(ARCH)
        .sources(["fee/gpu/fee.cu", "analytic/gpu/analytic.cu"].map(|it| source.join(it)));
    build.includes([source.join("gpu_common"), toolchain().include_dir().join("hip")]);
    let artifacts = build.emit(Output::Bindings).try_compile("gpu").unwrap();

    let text = fs::read_to_string(artifacts.bindings().unwrap()).unwrap();
    let items =
        ["fn fee_kernel(", "fn analytic_kernel(", "fn gpu_fee_calc_jones(", "struct FEECoeffs"];
    assert_mentions(&text, items);
    assert!(!text.contains("// Left out"), "{text}");
    rust_program::compile(&scratch, &artifacts, &rust_program::main_source("")).succeeds();
}

/// Its sources test `__CUDACC__`, and include either vendor's headers themselves.
#[test]
fn mwa_hyperbeam_builds_for_both_vendors_from_one_chain() {
    let (scratch, source) = (Scratch::new(), fetch("mwa_hyperbeam", "0.13.1").join("src"));
    let mut build = scratch.bare_builder();
    build.sources(["fee/gpu/fee.cu", "analytic/gpu/analytic.cu"].map(|it| source.join(it)));
    build.include(source.join("gpu_common")).archs([ARCH, "sm_90"]).emit(Output::Bindings);
    // On AMD it includes `hip_complex.h` without its folder.
    build.include(toolchain().include_dir().join("hip"));
    for (platform, arch) in [(Platform::Amd, ARCH), (Platform::Nvidia, "sm_90")] {
        let artifacts = build.platform(platform).try_compile("gpu").unwrap();
        assert_eq!(artifacts.archs(), [arch]);
        let text = fs::read_to_string(artifacts.bindings().unwrap()).unwrap();
        let items =
            ["fn fee_kernel(", "fn analytic_kernel(", "fn gpu_fee_calc_jones(", "struct FEECoeffs"];
        assert_mentions(&text, items);
    }
}

#[test]
fn rocprim_sort_and_scan() {
    let folder = Path::new(PROJECT).join("tests/real_code");
    let sources = [folder.join("sort.hip"), folder.join("scan.hip")];
    let kernels = kernels_of_both_links(&sources, &[], &["sort", "scan"]);
    for algorithm in ["sort", "scan"] {
        assert!(kernels.iter().any(|name| name.contains(algorithm)), "{kernels:?}");
    }
}
