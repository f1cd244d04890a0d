//! Each mode, and the `Artifacts` that it gives.

use std::fs;

use crate::support::crates::{app, caller};
use crate::support::{ARCH, Package, Scratch, Workspace, images, kernels};

const RDC: &str = "ON_GPU(relocatable, 1)";
const ORDINARY: &str = "ON_GPU(ordinary, 2)";

/// Has the script check that its `Artifacts` exist, and write down their names.
const DESCRIBE: &str = r#"
    let name = |path: &std::path::Path| {
        assert!(path.is_file(), "{path:?} is missing");
        path.file_name().unwrap().to_str().unwrap().to_owned()
    };
    name(artifacts.manifest());
    let mut lines: Vec<_> = artifacts.archives().iter().map(|it| format!("linked {}", name(it))).collect();
    lines.sort();
    lines.extend(artifacts.host_archive().map(|it| format!("host {}", name(it))));
    lines.extend(artifacts.device_archive().map(|it| format!("device {}", name(it))));
    lines.extend(artifacts.is_interface().then(|| "interface".to_owned()));
    assert!(artifacts.fatbin().is_none() && artifacts.code_object("gfx90a").is_none());
    std::fs::write(std::env::var("OUT_DIR").unwrap() + "/described", lines.join("\n")).unwrap();"#;

fn library() -> Package {
    Package::library("pack").compiles_as("code").then(DESCRIBE)
}

fn described(workspace: &Workspace, package: &str) -> Vec<String> {
    let text = fs::read_to_string(workspace.out_dir(package).join("described")).unwrap();
    text.lines().map(str::to_owned).collect()
}

fn kernels_in(workspace: &Workspace, archive: &str) -> Vec<String> {
    kernels(workspace.out_dir("pack").join(archive), ARCH)
}

const BASE: &str = "libpack-0.1.0-code.a";
const DEVICE: &str = "libpack-0.1.0-code_earlyrdc_device.a";
const ALL_RDC: [&str; 3] = [
    "linked libpack-0.1.0-code_earlyrdc_device.a",
    "host libpack-0.1.0-code_earlyrdc_host.a",
    "device libpack-0.1.0-code_earlyrdc_device.a",
];

#[test]
fn ordinary_sources_give_one_archive_and_keep_their_names_apart() {
    // With -fgpu-rdc the two definitions would clash.
    let source = |name, value| {
        format!(
            "#ifdef __HIP_DEVICE_COMPILE__\n__device__ int value() {{ return {value}; }}\n#endif
                 __device__ int value();\nON_GPU({name}, value())"
        )
    };
    let pack = library().ordinary("a.hip", &source("a", 1)).ordinary("b.hip", &source("b", 2));
    let mut workspace = Workspace::of([pack, app(["pack"], ["a", "b"])]);
    workspace.under_both_linkers(|it| assert_eq!(it.run("app").values(), [1, 2]));
    assert_eq!(described(&workspace, "pack"), [format!("linked {BASE}")]);
}

#[test]
fn deferred_library_ships_host_code_and_no_image() {
    let pack = library().rdc("rdc.hip", RDC).deferred();
    let workspace = Workspace::of([pack, app(["pack"], ["relocatable"]).compiles()]);
    assert_eq!(workspace.run("app").values(), [1]);
    assert_eq!(described(&workspace, "pack"), [format!("linked {BASE}")]);
    assert!(images(workspace.out_dir("pack").join(BASE)).is_empty());
}

#[test]
fn early_library_keeps_ordinary_sources_in_the_base_archive() {
    let pack = library().rdc("rdc.hip", RDC).ordinary("plain.hip", ORDINARY);
    let mut workspace = Workspace::of([pack, app(["pack"], ["relocatable", "ordinary"])]);
    workspace.under_both_linkers(|it| assert_eq!(it.run("app").values(), [1, 2]));
    let lines = described(&workspace, "pack");
    assert_eq!(lines[0], format!("linked {BASE}"));
    assert_eq!(lines[1..], ALL_RDC);
    assert_eq!(kernels_in(&workspace, BASE), ["ordinary_kernel"]);
    assert_eq!(kernels_in(&workspace, DEVICE), ["relocatable_kernel"]);
    assert!(kernels_in(&workspace, "libpack-0.1.0-code_earlyrdc_host.a").is_empty());
}

#[test]
fn library_that_is_all_rdc_has_no_base_archive() {
    let pack = library().rdc("rdc.hip", RDC).with(".early_rdc(true)");
    let workspace = Workspace::of([pack, app(["pack"], ["relocatable"])]);
    assert_eq!(workspace.run("app").values(), [1]);
    assert_eq!(described(&workspace, "pack"), ALL_RDC);
    assert!(!workspace.out_dir("pack").join(BASE).exists());
}

#[test]
fn package_without_links_always_links_its_own_and_received_units() {
    let workspace = Workspace::of([
        Package::library("base").rdc("base.hip", "ON_GPU(base, 7)").deferred(),
        library().without_links().depends_on(["base"]).rdc("rdc.hip", RDC).deferred(),
        app(["pack"], ["base", "relocatable"]),
    ]);
    assert_eq!(workspace.run("app").values(), [7, 1]);
    assert_eq!(described(&workspace, "pack"), ALL_RDC);
    assert_eq!(kernels_in(&workspace, DEVICE), ["base_kernel", "relocatable_kernel"]);
}

#[test]
fn executable_whose_sources_are_all_rdc_links_them() {
    let program = app([], ["sum"])
        .rdc("part.hip", "__device__ int part() { return 20; }")
        .rdc("sum.hip", "__device__ int part();\nON_GPU(sum, part() + 1)")
        .deferred();
    Workspace::of([program]).under_both_linkers(|it| assert_eq!(it.run("app").values(), [21]));
}

#[test]
fn headers_alone_make_an_interface() {
    let pack = library()
        .header("scale.h", "inline __device__ int scale(int x) { return FACTOR * x; }")
        .with(r#".export_define("FACTOR", "6")"#)
        .then(r#"assert!(artifacts.include_dirs().iter().any(|it| it.join("scale.h").exists()));"#);
    let user = caller("user", "pack", "scale.h", "scale(7)");
    let workspace = Workspace::of([pack, user, app(["user"], ["user"])]);
    assert_eq!(workspace.run("app").values(), [42]);
    assert_eq!(described(&workspace, "pack"), ["interface"]);
    assert!(workspace.directives("pack", "rustc-link-lib").iter().all(|it| !it.contains("pack")));
}

#[test]
fn suffix_goes_into_the_archive_names() {
    let pack = library().rdc("rdc.hip", RDC).with(r#".early_rdc_suffix("_gpu")"#);
    let workspace = Workspace::of([pack, app(["pack"], ["relocatable"])]);
    assert_eq!(workspace.run("app").values(), [1]);
    assert_eq!(described(&workspace, "pack"), ALL_RDC.map(|it| it.replace("_earlyrdc", "_gpu")));
}

#[test]
fn rdc_makes_every_source_relocatable_whatever_its_extension() {
    let scratch = Scratch::new();
    let sources = [
        scratch.hip("one.cu", "__device__ int one() { return 1; }"),
        scratch.hip("two.cpp", "__device__ int two() { return 2; }"),
        scratch.hip("sum.hip", "__device__ int one(), two();\nON_GPU(sum, one() + two())"),
    ];
    let artifacts = scratch.builder().sources(sources).rdc(true).try_compile("all").unwrap();
    assert_eq!(artifacts.archives(), [scratch.path("out/liball_earlyrdc_device.a")]);
    assert_eq!(scratch.run(&artifacts, ["sum"]).values(), [3]);
}

#[test]
fn source_in_both_lists_is_compiled_once_as_rdc() {
    let scratch = Scratch::new();
    let source = scratch.hip("both.hip", RDC);
    let artifacts =
        scratch.builder().source(&source).rdc_source(&source).try_compile("both").unwrap();
    assert_eq!(artifacts.archives(), [artifacts.device_archive().unwrap()]);
    let run = scratch.run(&artifacts, ["relocatable"]);
    assert_eq!((run.values(), run.registered_images()), (vec![1], 1));
}
