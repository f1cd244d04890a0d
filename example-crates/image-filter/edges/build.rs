use hip_build::{HipBuild, Output};

fn main() {
    // The header and device code of `color` arrive through the dependency in Cargo.toml.
    HipBuild::new()
        .rdc_source("hip/sobel.hip")
        // Both crates' kernels then take the same Rust type.
        .bind_type("Rgb", "color::Rgb")
        .emit(Output::Bindings)
        .compile("edges");
}
