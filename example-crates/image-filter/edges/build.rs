fn main() {
    // The header and device code of `color` arrive through the dependency in Cargo.toml.
    hip_build::HipBuild::new().rdc_source("hip/sobel.hip").compile("edges");
}
