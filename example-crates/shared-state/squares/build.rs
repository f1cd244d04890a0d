use hip_build::{HipBuild, Output};

fn main() {
    HipBuild::new().rdc_source("hip/squares.hip").emit(Output::Bindings).compile("squares");
}
