use hip_build::{HipBuild, Output};

fn main() {
    HipBuild::new()
        .source("hip/kernels.hip")
        .source("hip/host.hip")
        .modules(["hip/kernels.hip"])
        .emit(Output::Bindings)
        .compile("gpu");
}
