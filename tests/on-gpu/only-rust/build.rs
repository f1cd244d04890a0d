use hip_build::{HipBuild, Output};

const SOURCE: &str = "hip/mix.hip";

fn with_namespace(way: &str) -> HipBuild {
    let instance = format!("{way}::fill<unsigned, 4>");
    HipBuild::new().define("WAY", way).instantiate(SOURCE, &instance).emit(Output::Bindings).clone()
}

fn main() {
    with_namespace("ordinary").source(SOURCE).compile("ordinary");
    // The same names again, as a second version of a crate would have them.
    with_namespace("ordinary").source(SOURCE).define("MARK", "5").compile("namesake");
    with_namespace("plain").rdc_source(SOURCE).incremental(true).compile("relocatable");
    with_namespace("lto").rdc_source(SOURCE).incremental(false).compile("optimised");
    with_namespace("loaded").modules([SOURCE]).compile("in_module");
    with_namespace("loaded").source(SOURCE).device_only(true).compile("device_only");
}
