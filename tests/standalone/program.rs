//! Calls the builder methods that its arguments name, each with one value, and prints the result.

use hip_build::{HipBuild, Toolchain};

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let mut build = HipBuild::new();
    for call in arguments.chunks(2) {
        match (call[0].as_str(), call[1].as_str()) {
            ("source", path) => build.source(path),
            ("rdc_source", path) => build.rdc_source(path),
            ("host_source", path) => build.host_source(path),
            ("include", folder) => build.include(folder),
            ("flag", flag) => build.flag(flag),
            ("unity", on) => build.unity(on == "true"),
            unknown => panic!("unknown call {unknown:?}"),
        };
    }
    let artifacts = build.out_dir("out").cargo_metadata(false).compile("kernels");
    for archive in artifacts.archives() {
        println!("archive={}", archive.display());
    }
    for arch in artifacts.archs() {
        println!("arch={arch}");
    }
    if std::env::var_os("PRINT_TOOLCHAIN").is_some() {
        let toolchain = Toolchain::find().unwrap();
        println!("clang={}", toolchain.clang().display());
        println!("library_dir={}", toolchain.library_dir().display());
        println!("device_library_dir={}", toolchain.device_library_dir().display());
    }
}
