use hip_build::{HipBuild, Output};

fn main() {
    HipBuild::new()
        .rdc_source("hip/tally.hip")
        .export_include("include")
        .emit(Output::Bindings)
        .compile("tally");
}
