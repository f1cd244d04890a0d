use hip_build::{HipBuild, Output};

fn main() {
    let artifacts = HipBuild::new()
        .source("hip/collatz.hip")
        .device_only(true)
        .emit(Output::Fatbin)
        .compile("collatz");
    let fatbin = artifacts.fatbin().expect("the build was asked for a fat binary");
    println!("cargo::rustc-env=COLLATZ_FATBIN={}", fatbin.display());
}
