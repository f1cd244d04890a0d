use hip_build::{HipBuild, Module, Output};

fn main() {
    let mut build = HipBuild::new();
    for tile in ["8", "16"] {
        let module = Module::new(&format!("tile{tile}")).source("hip/transpose.hip");
        build.module(module.define("TILE", tile));
    }
    build.emit(Output::Bindings).compile("kernels");
}
