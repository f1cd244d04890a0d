use hip_build::{HipBuild, Output};

fn main() {
    HipBuild::new().source("hip/mix.hip").emit(Output::Bindings).compile("gpu");
}
