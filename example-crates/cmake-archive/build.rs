use std::env;
use std::path::Path;

use hip_build::{HipBuild, Toolchain};

fn main() {
    // CMake must compile with the toolchain that links, and for the same GPUs.
    let archs = match env::var("HIP_BUILD_ARCH") {
        Ok(list) if list != "native" => list.replace([',', ' '], ";"),
        _ => hip_build::local_gpus().join(";"),
    };
    let mut project = cmake::Config::new("polynomial");
    // CMake remembers its compilers, so each choice of GPUs gets a folder of its own.
    project.out_dir(Path::new(&env::var("OUT_DIR").unwrap()).join(archs.replace([';', ':'], "-")));
    if archs.starts_with("gfx") {
        let toolchain = Toolchain::find().unwrap();
        project.define("CMAKE_CXX_COMPILER", toolchain.clang());
        project.define("HIP_FLAGS", toolchain.clang_flags().join(";")).define("GPU_TARGETS", archs);
    } else {
        let archs = if archs.is_empty() { "native".to_owned() } else { archs.replace("sm_", "") };
        project.define("CMAKE_CUDA_ARCHITECTURES", archs);
        env::var_os("NVCC").map(|nvcc| project.define("CMAKE_CUDA_COMPILER", nvcc));
    }
    println!("cargo::rerun-if-changed=polynomial");
    let archive = project.build().join("lib/libpolynomial.a");

    HipBuild::new().rdc_archive(archive).compile("polynomial");
}
