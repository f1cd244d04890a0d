use hip_build::{HipBuild, Output};

fn main() {
    HipBuild::new().rdc_source("hip/primes.hip").emit(Output::Bindings).compile("primes");
}
