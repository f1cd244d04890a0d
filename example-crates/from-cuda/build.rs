use hip_build::{HipBuild, Output};

fn main() {
    HipBuild::new()
        .cuda(true)
        .source("cuda/softmax.cu")
        .flag("--use_fast_math")
        .emit(Output::Bindings)
        .compile("softmax");
}
