fn main() {
    // This also links the device code that `random` deferred.
    hip_build::HipBuild::new().rdc_source("hip/darts.hip").compile("darts");
}
