//! Compiles a Rust program against a library's bindings, with rustc alone, which is quicker than Cargo.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use hip_build::Artifacts;

use crate::support::{Outcome, PROJECT, Scratch, cargo, simulated, toolchain};

/// A `main` in which the bindings are `gpu`, and the statements may use `?` and launch kernels.
pub fn main_source(statements: &str) -> String {
    format!(
        "#![allow(unused_imports, unused_unsafe)]
         use hip_launch::{{Buffer, ErrorKind, Launch}};
         mod gpu {{ hip_launch::bindings!(\"gpu\"); }}
         fn main() -> hip_launch::Result<()> {{
             unsafe {{ {statements} }}
             Ok(())
         }}"
    )
}

/// A program of Rust's, such as `rustc`, from the toolchain that built the tests.
pub fn rust_tool(name: &str) -> Command {
    Command::new(Path::new(env!("CARGO")).with_file_name(name))
}

/// `rustc` or `clippy-driver`, able to find hip-launch and the bindings.
pub fn compiler(name: &str, scratch: &Scratch) -> Command {
    static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("hip-launch");
        let mut build = cargo();
        build.current_dir(PROJECT).args(["build", "--package", "hip-launch"]);
        Outcome::of(build.env("CARGO_TARGET_DIR", &target)).succeeds();
        target.join("debug")
    });
    let mut command = rust_tool(name);
    command.arg(format!("--extern=hip_launch={}", BUILT.join("libhip_launch.rlib").display()));
    command.arg("-L").arg(BUILT.join("deps")).arg("--out-dir").arg(scratch.path(""));
    command.env("OUT_DIR", scratch.path("out"));
    command
}

fn cuda_libraries() -> PathBuf {
    let nvcc = PathBuf::from(std::env::var_os("NVCC").expect("NVCC names a compiler"));
    nvcc.with_file_name("../targets/x86_64-linux/lib")
}

/// Makes the program `main` in the scratch folder, if `source` compiles.
pub fn compile(scratch: &Scratch, artifacts: &Artifacts, source: &str) -> Outcome {
    let mut rustc = compiler("rustc", scratch);
    rustc.args(["--edition=2024", "-Dwarnings"]).arg(scratch.write("main.rs", source));
    for archive in artifacts.archives() {
        let file = archive.file_name().unwrap().to_str().unwrap();
        rustc.arg(format!("-lstatic:+whole-archive,+verbatim={file}"));
    }
    rustc.arg("-L").arg(scratch.path("out"));
    if artifacts.archs().iter().all(|arch| arch.starts_with("sm_")) {
        rustc.arg("-L").arg(cuda_libraries()).args(["-lcudart_static", "-lstdc++"]);
    } else if !artifacts.archives().is_empty() {
        rustc.arg("-L").arg(toolchain().library_dir()).arg("-lamdhip64");
    }
    Outcome::of(&mut rustc)
}

/// The command that runs the statements on the simulator.
#[track_caller]
pub fn command(scratch: &Scratch, artifacts: &Artifacts, statements: &str) -> Command {
    compile(scratch, artifacts, &main_source(statements)).succeeds();
    simulated(scratch.path("main"))
}

/// The lines that the statements print.
#[track_caller]
pub fn run(scratch: &Scratch, artifacts: &Artifacts, statements: &str) -> Vec<String> {
    lines(&mut command(scratch, artifacts, statements))
}

#[track_caller]
pub fn lines(command: &mut Command) -> Vec<String> {
    Outcome::of(command).succeeds().stdout.lines().map(str::to_owned).collect()
}

/// What rustc says against the statements.
#[track_caller]
pub fn compile_error(scratch: &Scratch, artifacts: &Artifacts, statements: &str) -> String {
    compile(scratch, artifacts, &main_source(statements)).fails().stderr
}
