use hip_build::{HipBuild, Output};

fn main() {
    HipBuild::new().source("hip/saxpy.hip").emit(Output::Bindings).compile("saxpy");
}
