use hip_build::{HipBuild, Output};

fn main() {
    HipBuild::new()
        .rdc_source("hip/color.hip")
        .export_include("include")
        .emit(Output::Bindings)
        .compile("color");
}
