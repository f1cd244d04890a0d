//! What `hip-launch` does at run time, on the simulator and on machines that lack something.

mod bound_types;
mod devices;
mod generated;
#[path = "../bindings/program.rs"]
#[allow(dead_code, reason = "each test program uses a part")]
mod program;
mod runtimes;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::Path;

use hip_build::{Artifacts, HipBuild, Output};

use program::{compile, lines};
use support::{ARCH, PROJECT, Scratch, assert_mentions, simulated};

/// Builds the library `gpu` with bindings.
#[track_caller]
fn with_bindings(build: &mut HipBuild) -> Artifacts {
    build.emit(Output::Bindings).try_compile("gpu").unwrap()
}

/// Builds one of the programs that check themselves on a real GPU, as its build script does.
fn on_gpu_program(name: &str, sources: impl Fn(&mut HipBuild, &Path)) -> Scratch {
    let (scratch, folder) = (Scratch::new(), Path::new(PROJECT).join("tests/on-gpu").join(name));
    let mut build = scratch.bare_builder();
    sources(build.arch(ARCH), &folder.join("hip"));
    let main = fs::read_to_string(folder.join("src/main.rs")).unwrap();
    compile(&scratch, &with_bindings(&mut build), &main).succeeds();
    scratch
}

#[test]
fn each_feature_works_for_linked_code_and_for_a_module() {
    let scratch = on_gpu_program("launches", |build, folder| {
        let kernels = folder.join("kernels.hip");
        build.source(&kernels).source(folder.join("host.hip")).modules([kernels]);
    });
    let printed = lines(&mut simulated(scratch.path("main")));
    assert_mentions(&printed[0], ["all that hip-launch offers works", ARCH]);
}

#[test]
fn random_work_on_streams_equals_a_sequential_model() {
    let scratch =
        on_gpu_program("ordering", |build, folder| _ = build.source(folder.join("mix.hip")));
    for devices in ["1", "2"] {
        let mut program = simulated(scratch.path("main"));
        let printed = lines(program.args(["3", "400", "5"]).env("GPU_SIM_DEVICES", devices));
        assert_mentions(&printed[0], ["1200 random steps", "equal a sequential model"]);
    }
}
