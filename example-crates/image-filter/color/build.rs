fn main() {
    hip_build::HipBuild::new()
        .rdc_source("hip/color.hip")
        .export_include("include")
        .compile("color");
}
