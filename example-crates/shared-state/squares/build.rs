fn main() {
    hip_build::HipBuild::new().rdc_source("hip/squares.hip").compile("squares");
}
