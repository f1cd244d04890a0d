//! Plays any crate's build script. Its arguments are pairs of a builder method and a value.

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let mut build = hip_build::HipBuild::new();
    for call in arguments.chunks(2) {
        match (call[0].as_str(), call[1].as_str()) {
            ("source", path) => build.source(path),
            ("rdc_source", path) => build.rdc_source(path),
            ("rdc_object", path) => build.rdc_object(path),
            ("include", folder) => build.include(folder),
            ("flag", flag) => build.flag(flag),
            ("std", standard) => build.std(standard),
            ("opt_level", level) => build.opt_level(level.parse().unwrap()),
            ("debug", on) => build.debug(on == "true"),
            ("early_rdc", on) => build.early_rdc(on == "true"),
            ("whole_program", on) => build.whole_program(on == "true"),
            unknown => panic!("unknown call {unknown:?}"),
        };
    }
    for archive in build.compile("kernels").archives() {
        println!("archive={}", archive.display());
    }
}
