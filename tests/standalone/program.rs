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
            ("host_flag", flag) => build.host_flag(flag),
            ("device_flag", flag) => build.device_flag(flag),
            ("file_flag", both) => {
                let (path, flag) = both.split_once(' ').unwrap();
                build.file_flag(path, flag)
            }
            ("host_source", path) => build.host_source(path),
            ("compiler", path) => build.compiler(path),
            ("std", standard) => build.std(standard),
            ("warnings", on) => build.warnings(on == "true"),
            ("extra_warnings", on) => build.extra_warnings(on == "true"),
            ("cargo_warnings", on) => build.cargo_warnings(on == "true"),
            ("enabled", on) => build.enabled(on == "true"),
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
