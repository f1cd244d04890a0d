//! HIP's and CUDA's names for the runtime, on either vendor.

use std::fs;
use std::path::Path;

use hip_build::HipBuild;

use crate::cuda;
use crate::support::{ARCH, PROJECT, Scratch};

/// A source that mentions each of these names from the table, whatever kind of thing it is.
fn mentioning_each(headers: &[&str], name_in: impl Fn([&str; 3]) -> Option<String>) -> String {
    let table = fs::read_to_string(Path::new(PROJECT).join("include/names.txt")).unwrap();
    let rows = table.lines().filter(|line| !line.starts_with('#'));
    let rows = rows.filter_map(|row| Vec::from_iter(row.split_whitespace()).try_into().ok());
    // A number is a macro, and anything else can be named by `using`.
    let mention =
        |name| format!("#ifndef {name}\nnamespace mentioned {{ using ::{name}; }}\n#endif\n");
    let mentions = Vec::from_iter(rows.filter_map(name_in).map(mention));
    assert!(mentions.len() > 150);
    let includes = headers.iter().map(|header| format!("#include <{header}>\n"));
    includes.chain(mentions).collect()
}

fn with_hip_api(mut build: HipBuild) -> HipBuild {
    let folder = Path::new(PROJECT).join("tests/on-gpu/hip-api/hip");
    build.sources(["device.hip", "runtime.hip"].map(|name| folder.join(name)));
    build.host_sources(["plain.c", "plain_cxx.cpp"].map(|name| folder.join(name)));
    build
}

#[test]
fn every_cuda_name_leads_to_something_of_hips() {
    let scratch = Scratch::new();
    let text = mentioning_each(&["cuComplex.h"], |[hip, way, _]| (way != ">").then(|| hip.into()));
    cuda(&scratch).source(scratch.write("names.cu", text)).try_compile("names").unwrap();
}

/// Only a real GPU can run this: see `tests/on-gpu`.
#[test]
fn hips_api_builds_under_nvcc_without_warnings() {
    let scratch = Scratch::new();
    let headers = ["hip/hip_bf16.h", "hip/hip_complex.h", "hip/hip_fp8.h"];
    let text = mentioning_each(&headers, |[_, way, cuda]| (way != "<").then(|| cuda.into()));
    let mut build = with_hip_api(scratch.bare_builder());
    build.source(scratch.write("names.hip", text)).warnings_into_errors(true);
    build.arch("sm_90").try_compile("api").unwrap();
}

#[test]
fn checks_of_hips_api_hold_with_amds_own_headers() {
    let scratch = Scratch::new();
    let artifacts = with_hip_api(scratch.bare_builder()).arch(ARCH).try_compile("api").unwrap();
    let checks = ["check_device_functions", "check_runtime", "check_from_c", "check_from_cxx"];
    let outcome = scratch.run(&artifacts, checks);
    assert_eq!(outcome.values(), [0; 4], "{outcome}");
}
