fn main() {
    hip_build::HipBuild::new()
        .rdc_source("hip/tally.hip")
        .export_include("include")
        .compile("tally");
}
