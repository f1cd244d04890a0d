fn main() {
    hip_build::HipBuild::new().source("hip/saxpy.hip").compile("saxpy");
}
