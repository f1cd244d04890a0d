use hip_build::{HipBuild, Output};

const SOURCE: &str = "hip/mix.hip";

fn compile(way: &str, build: &mut HipBuild) {
    let instance = format!("{way}::fill<unsigned, 4>");
    build.define("WAY", way).instantiate(SOURCE, &instance).emit(Output::Bindings).compile(way);
}

fn main() {
    compile("ordinary", HipBuild::new().source(SOURCE));
    compile("relocatable", HipBuild::new().rdc_source(SOURCE).incremental(true));
    compile("optimised", HipBuild::new().rdc_source(SOURCE).incremental(false));
    compile("in_module", HipBuild::new().modules([SOURCE]));
    compile("device_only", HipBuild::new().source(SOURCE).device_only(true));
}
