//! Builds in a process of their own but without Cargo, for tests that set variables, read the
//! verbose log or kill the build.

#![allow(dead_code, reason = "each test file uses a part")]

pub mod rocm;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use hip_build::{ErrorKind, HipBuild};

use crate::support::{
    ARCH, Outcome, Scratch, TEST_INCLUDE, program_using_hip_build, simulated, toolchain,
};

/// A folder of sources that `program.rs` builds into `out`, verbosely and for [`ARCH`].
pub struct Project {
    pub scratch: Scratch,
    calls: Vec<String>,
    variables: BTreeMap<String, OsString>,
}

impl Project {
    pub fn new() -> Self {
        let mut project = Self::with_real_headers();
        project.call("flag", "-nogpuinc");
        project
    }

    pub fn with_real_headers() -> Self {
        let mut project =
            Self { scratch: Scratch::new(), calls: Vec::new(), variables: BTreeMap::new() };
        project.call("include", TEST_INCLUDE);
        project.env("GPU_TARGETS", ARCH).env("HIP_BUILD_VERBOSE", "1");
        project
    }

    /// A project whose function `value` returns `expression` from a kernel in `value.hip`.
    pub fn of(expression: &str) -> Self {
        let mut project = Self::new();
        project.rdc("value.hip", &format!("ON_GPU(value, {expression})"));
        project
    }

    pub fn call(&mut self, method: &str, value: &str) -> &mut Self {
        self.calls.extend([method, value].map(str::to_owned));
        self
    }

    pub fn rdc(&mut self, file: &str, code: &str) -> &mut Self {
        self.scratch.hip(file, code);
        self.call("rdc_source", file)
    }

    pub fn ordinary(&mut self, file: &str, code: &str) -> &mut Self {
        self.scratch.hip(file, code);
        self.call("source", file)
    }

    pub fn env(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.variables.insert(name.to_owned(), value.as_ref().to_owned());
        self
    }

    #[track_caller]
    pub fn edit(&self, file: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.scratch.path(file)).unwrap();
        assert!(text.contains(old), "no {old:?} in {file}");
        self.scratch.write(file, text.replace(old, new));
    }

    /// Removes all that earlier builds left in the folder.
    pub fn clean(&self) -> &Self {
        fs::remove_dir_all(self.scratch.path("out")).ok();
        self
    }

    pub fn command(&self) -> Command {
        self.command_after(Command::new("env"))
    }

    /// The build as the last arguments of `launcher`.
    pub fn command_after(&self, mut launcher: Command) -> Command {
        launcher.arg(program()).args(&self.calls).current_dir(self.scratch.path(""));
        for name in ["ROCM_PATH", "HIP_PATH", "HIP_CLANG_PATH", "HIP_DEVICE_LIB_PATH"] {
            // A test that chooses a toolchain must not get half of the outer one.
            if self.variables.contains_key("PRINT_TOOLCHAIN") {
                launcher.env_remove(name);
            }
        }
        launcher.envs(&self.variables);
        launcher
    }

    #[track_caller]
    pub fn build(&self) -> Outcome {
        Outcome::of(&mut self.command()).succeeds()
    }

    #[track_caller]
    pub fn error(&self) -> String {
        Outcome::of(&mut self.command()).fails().stderr
    }

    /// Links what `build` made, and returns what the functions give on the simulator.
    #[track_caller]
    pub fn values<const N: usize>(&self, build: &Outcome, functions: [&str; N]) -> Vec<i32> {
        call_functions(&self.scratch, &printed(build, "archive"), &["-rdynamic"], &functions)
    }

    /// Builds, and returns what the function `value` gives.
    #[track_caller]
    pub fn value(&self) -> i32 {
        self.values(&self.build(), ["value"])[0]
    }
}

/// Links the archives whole. `flags` must export the functions.
#[track_caller]
pub fn call_functions(
    scratch: &Scratch,
    archives: &[impl AsRef<OsStr>],
    flags: &[&str],
    functions: &[&str],
) -> Vec<i32> {
    let mut inputs = vec![OsStr::new("-Wl,--push-state,--whole-archive")];
    inputs.extend(archives.iter().map(AsRef::as_ref));
    inputs.extend(["-Wl,--pop-state", "-ldl"].iter().chain(flags).map(OsStr::new));
    let program = host_program(scratch, include_str!("call.cpp"), &inputs);
    Outcome::of(simulated(program).args(functions)).succeeds().values()
}

/// Compiles plain C++ that may call the HIP runtime.
#[track_caller]
pub fn host_program(scratch: &Scratch, code: &str, inputs: &[&OsStr]) -> PathBuf {
    let (source, program) = (scratch.write("host.cpp", code), scratch.path("host"));
    let mut compiler = Command::new("c++");
    compiler.arg(source).args(inputs).arg("-L").arg(toolchain().library_dir());
    Outcome::of(compiler.args(["-lamdhip64", "-o"]).arg(&program)).succeeds();
    program
}

fn program() -> &'static Path {
    static PROGRAM: LazyLock<PathBuf> =
        LazyLock::new(|| program_using_hip_build("standalone", include_str!("program.rs")));
    &PROGRAM
}

/// The values of a build's `key=value` lines.
pub fn printed<'a>(build: &'a Outcome, key: &str) -> Vec<&'a str> {
    build.stdout.lines().filter_map(|line| line.strip_prefix(key)?.strip_prefix('=')).collect()
}

/// The content of a build's archives.
pub fn archives(build: &Outcome) -> Vec<Vec<u8>> {
    printed(build, "archive").iter().map(|path| fs::read(path).unwrap()).collect()
}

/// What each step of one kind worked on, such as `a.hip for host`, sorted.
pub fn subjects<'a>(build: &'a Outcome, verb: &str) -> Vec<&'a str> {
    let start = format!("hip-build: {verb} ");
    let subject = |line: &'a str| Some(line.split_once(&start)?.1.split_once(" in ")?.0);
    let mut subjects: Vec<_> = build.stderr.lines().filter_map(subject).collect();
    subjects.sort_unstable();
    subjects
}

/// Writes an executable bash script.
pub fn script(scratch: &Scratch, path: impl AsRef<Path>, body: &str) -> PathBuf {
    let path = scratch.write(path, format!("#!/bin/bash\n{body}\n"));
    fs::set_permissions(&path, Permissions::from_mode(0o755)).unwrap();
    path
}

/// Runs a tool of the toolchain's LLVM on a file, and returns what it printed.
#[track_caller]
pub fn llvm(tool: &str, flags: &[&str], file: &Path) -> String {
    let mut command = Command::new(toolchain().llvm_bin_dir().join(tool));
    Outcome::of(command.args(flags).arg(file)).succeeds().stdout
}

pub fn c_object(scratch: &Scratch, file: &str, code: &str) -> PathBuf {
    let mut compiler = Command::new("cc");
    compiler.args(["-fPIC", "-c"]).arg(scratch.write(format!("{file}.c"), code));
    Outcome::of(compiler.arg("-o").arg(scratch.path(file))).succeeds();
    scratch.path(file)
}

/// `mode` is ar's: `qc`, or `qcT` for a thin archive.
pub fn archive(scratch: &Scratch, mode: &str, name: &str, members: &[&str]) -> PathBuf {
    let mut ar = Command::new(toolchain().llvm_bin_dir().join("llvm-ar"));
    Outcome::of(ar.current_dir(scratch.path("")).args([mode, name]).args(members)).succeeds();
    scratch.path(name)
}

/// The text of the error with which a build in this process must fail.
#[track_caller]
pub fn refusal(kind: ErrorKind, build: &mut HipBuild) -> String {
    let error = build.try_compile("kernels").expect_err("the build must fail");
    assert_eq!(error.kind(), kind, "{error}");
    error.to_string()
}
