use hip_build::{HipBuild, Output};

fn main() {
    HipBuild::new().source("hip/scale.hip").emit(Output::Bindings).compile("scale");
}
