use hip_build::{HipBuild, Toolchain};

fn main() {
    // CMake must compile with the toolchain that links, and for the same GPUs.
    let toolchain = Toolchain::find().unwrap();
    let archs = match std::env::var("HIP_BUILD_ARCH") {
        Ok(list) if list != "native" => list.replace([',', ' '], ";"),
        _ => hip_build::local_gpus().join(";"),
    };
    assert!(!archs.is_empty(), "no GPU was found; set HIP_BUILD_ARCH, to gfx90a for example");

    println!("cargo::rerun-if-changed=polynomial");
    let installed = cmake::Config::new("polynomial")
        .define("CMAKE_CXX_COMPILER", toolchain.clang())
        .define("HIP_FLAGS", toolchain.clang_flags().join(";"))
        .define("GPU_TARGETS", archs)
        .build();

    HipBuild::new().rdc_archive(installed.join("lib/libpolynomial.a")).compile("polynomial");
}
