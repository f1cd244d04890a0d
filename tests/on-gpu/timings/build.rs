use hip_build::{HipBuild, Output};

fn main() {
    HipBuild::new()
        .sources(["hip/launches.hip", "hip/one_file.hip"])
        .rdc_source("hip/across_crates.hip")
        // For cudarc, which launches only what it has loaded itself.
        .modules(["hip/add.hip"])
        .emit(Output::Bindings)
        .compile("gpu");
}
