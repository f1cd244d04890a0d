fn main() {
    hip_build::HipBuild::new().rdc_source("hip/step.hip").export_include("include").compile("step");
}
