fn main() {
    hip_build::HipBuild::new()
        .rdc_source("hip/random.hip")
        .export_include("include")
        .early_rdc(false)
        .compile("random");
}
