use hip_build::{HipBuild, Output};

fn main() {
    HipBuild::new().source("hip/collatz.hip").emit(Output::Bindings).compile("collatz");
}
