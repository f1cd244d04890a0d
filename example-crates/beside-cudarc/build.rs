use hip_build::{HipBuild, Output};

fn main() {
    HipBuild::new().source("hip/squares.hip").emit(Output::Bindings).compile("squares");
}
