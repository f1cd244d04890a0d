//! Outputs beside the archives, and inputs beside the sources.

mod assembly;
mod bitcode;
mod fatbins;
mod prebuilt;
#[path = "../standalone/mod.rs"]
mod standalone;
#[path = "../support/mod.rs"]
mod support;
mod unity;

use std::path::{Path, PathBuf};

use standalone::host_program;
use support::{ARCH, Outcome, Scratch, clang, simulated};

const TWICE: &str = "__device__ int twice(int x) { return 2 * x; }";
const CALLS_TWICE: &str = "__device__ int twice(int);\nON_GPU(value, twice(21))";

/// Loads a fat binary or code object on a simulated `arch`, and runs kernels of `ON_GPU`.
#[track_caller]
fn load(scratch: &Scratch, module: &Path, arch: &str, functions: &[&str]) -> Vec<i32> {
    let mut loader = simulated(host_program(scratch, include_str!("load.cpp"), &[]));
    loader.arg(module).args(functions.iter().map(|name| format!("{name}_kernel")));
    Outcome::of(loader.env("GPU_SIM_ARCH", arch)).succeeds().values()
}

/// Compiles `code` to `output` with plain clang.
#[track_caller]
fn compile_with_clang(scratch: &Scratch, output: &str, code: &str, flags: &[&str]) -> PathBuf {
    let source = scratch.hip(format!("{output}.hip"), code);
    let mut command = clang();
    if !flags.iter().any(|flag| flag.starts_with("--offload-arch")) {
        command.arg(format!("--offload-arch={ARCH}"));
    }
    command.args(["-nogpuinc", "-O3", "-fPIC", "-c"]).args(flags).args(["-x", "hip"]).arg(source);
    Outcome::of(command.arg("-o").arg(scratch.path(output))).succeeds();
    scratch.path(output)
}
