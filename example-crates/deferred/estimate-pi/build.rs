use hip_build::{HipBuild, Output};

fn main() {
    // This also links the device code that `random` deferred.
    HipBuild::new().rdc_source("hip/darts.hip").emit(Output::Bindings).compile("darts");
}
