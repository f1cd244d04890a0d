//! Has hip-build write its headers, the generated ones among them, under the folder in the argument.

use std::path::PathBuf;

fn main() {
    let folder = PathBuf::from(std::env::args_os().nth(1).expect("the argument is a folder"));
    let source = folder.join("empty.cu");
    std::fs::write(&source, "").expect("the folder can be written to");
    let mut build = hip_build::HipBuild::new();
    build.cuda(true).source(source).arch("gfx90a").out_dir(folder).cargo_metadata(false);
    build.compile("empty");
}
