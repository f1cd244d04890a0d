//! Machines whose GPU, runtime or driver is missing, or is not the one that the program needs.

use std::fs;
use std::process::Command;

use hip_build::Artifacts;

use crate::program::{command, compile, lines, main_source};
use crate::support::{ARCH, OTHER_ARCH, Outcome, Scratch, assert_mentions, simulated, toolchain};
use crate::with_bindings;

const FILL: &str = "__device__ int value = 7;\n__global__ void fill(int* out) { *out = value; }";

/// Prints what the module's kernel gives, or why it cannot.
const TRY_MODULE: &str = r#"
    let fill = || {
        let mut out = Buffer::zeroed(1)?;
        gpu::extra::fill(Launch::over(1), &mut out).and_then(|()| out.to_vec())
    };
    match fill() {
        Ok(values) => println!("{values:?}"),
        Err(error) => println!("{:?}: {error}", error.kind()),
    }"#;

#[test]
fn linked_code_for_another_gpu_is_an_error_and_no_crash() {
    let scratch = Scratch::new();
    let artifacts = with_bindings(scratch.builder().source(scratch.hip("fill.hip", FILL)));
    let main = r#"
        let launch = gpu::fill(Launch::over(1), std::ptr::null_mut());
        for error in [launch.unwrap_err(), gpu::value.read().unwrap_err()] {
            println!("{:?}: {error}", error.kind());
        }"#;
    let printed = lines(command(&scratch, &artifacts, main).env("GPU_SIM_ARCH", OTHER_ARCH));
    let [gpu, built] = [format!("which is {OTHER_ARCH}"), format!("built for {ARCH}")];
    assert_mentions(&printed[0], ["NoCodeForGpu: `fill`", &gpu, &built]);
    assert_mentions(&printed[1], ["NoCodeForGpu: `value`", &gpu, &built]);
}

/// A program of one module.
struct Program {
    scratch: Scratch,
    artifacts: Artifacts,
}

impl Program {
    fn new(archs: &[&str]) -> Self {
        let scratch = Scratch::new();
        let mut build = scratch.bare_builder();
        let artifacts = with_bindings(build.archs(archs).modules([scratch.hip("extra.hip", FILL)]));
        Self { scratch, artifacts }
    }

    /// Compiles it as if the build had recorded other facts about its machine.
    fn compile_with(&self, changes: &[(&str, &str)]) {
        let path = self.scratch.path("out/gpu.archs.rs");
        let mut tables = fs::read_to_string(&path).unwrap();
        for (old, new) in changes {
            assert_mentions(&tables, [*old]);
            tables = tables.replace(old, new);
        }
        fs::remove_file(&path).and_then(|()| fs::write(&path, tables)).unwrap();
        compile(&self.scratch, &self.artifacts, &main_source(TRY_MODULE)).succeeds();
    }

    /// Makes a shared library in the folder `lib`, from C.
    fn library(&self, name: &str, code: &str) {
        let (source, library) = (self.scratch.write("lib/stub.c", code), format!("lib/{name}"));
        let mut cc = Command::new("cc");
        Outcome::of(cc.arg("-shared").arg(source).arg("-o").arg(self.scratch.path(library)))
            .succeeds();
    }

    /// Runs it where the system's loader finds the folder `lib` first. That loader stops at a file of
    /// the right name that is no library, which hides the machine's own.
    fn run(&self) -> String {
        for name in ["so", "so.5", "so.6", "so.7"].map(|it| format!("libamdhip64.{it}")) {
            self.hide(&name);
        }
        self.hide("libcuda.so.1");
        let mut program = simulated(self.scratch.path("main"));
        program.env("LD_LIBRARY_PATH", self.scratch.path("lib")).env_remove("HIP_PATH");
        lines(program.env_remove("ROCM_PATH")).concat()
    }

    /// Expects the error of a machine without HIP. One with AMD's own folder, which a test cannot
    /// hide, must run the kernel instead.
    #[track_caller]
    fn lacks_hip<'a>(&self, error: impl IntoIterator<Item = &'a str>) {
        match fs::exists("/opt/rocm/lib/libamdhip64.so").unwrap() {
            true => assert_eq!(self.run(), "[7]"),
            false => assert_mentions(self.run(), error),
        }
    }

    fn hide(&self, name: &str) {
        if !self.scratch.path("lib").join(name).exists() {
            self.scratch.write(format!("lib/{name}"), "not a library");
        }
    }
}

/// How the tables of the bindings name a HIP runtime.
fn runtime(folder: &str, major: &str) -> String {
    format!("({folder:?}, {major})")
}

fn this_runtime() -> String {
    let major = toolchain().hip_version().split('.').next().unwrap();
    runtime(toolchain().library_dir().to_str().unwrap(), major)
}

#[test]
fn modules_find_the_runtime_that_built_them_and_pass_over_one_that_is_too_old() {
    let program = Program::new(&[ARCH]);
    program.compile_with(&[]);
    assert_eq!(program.run(), "[7]");

    program.compile_with(&[(&this_runtime(), &runtime("/no/such/folder", "6"))]);
    program.lacks_hip(["NoRuntime: cannot load the HIP runtime"]);

    program.library("libamdhip64.so.5", "int hipMalloc(void) { return 0; }");
    program.lacks_hip(["RuntimeTooOld: libamdhip64.so.5 is too old for code that HIP 6 built"]);
}

#[test]
fn missing_or_old_nvidia_driver_is_an_error() {
    let program = Program::new(&["sm_90"]);
    program.compile_with(&[]);
    assert_mentions(program.run(), ["NoRuntime: cannot load NVIDIA's driver"]);

    program.library("libcuda.so.1", "int cuDriverGetVersion(int* it) { *it = 11040; return 0; }");
    assert_mentions(program.run(), ["RuntimeTooOld: NVIDIA's driver is for CUDA 11.4"]);
}

#[test]
fn modules_for_both_vendors_run_on_the_gpu_that_is_there_and_start_without_any() {
    let program = Program::new(&[ARCH, "sm_90"]);
    program.compile_with(&[]);
    assert_eq!(program.run(), "[7]");

    program.compile_with(&[(&this_runtime(), &runtime("/no/such/folder", "0"))]);
    program.lacks_hip(["NoRuntime: cannot load NVIDIA's driver", "cannot load the HIP runtime"]);
}
