//! Asks clang about itself.

use std::path::{Path, PathBuf};

use crate::cache::{Store, programs};
use crate::error::{Error, Result, ToolchainCause};
use crate::settings::env::Env;
use crate::sys::command::Command;

pub(super) struct Probe {
    /// The real compiler, behind any link or wrapper script.
    pub program: PathBuf,
    /// Where clang keeps its own headers and libraries.
    pub resource_dir: PathBuf,
    pub version: String,
    pub major: u32,
    /// The GPUs that it can compile for, such as `gfx90a`.
    pub processors: Vec<String>,
}

impl Probe {
    /// With a `store`, the answers are kept until the compiler's file changes.
    pub fn run(clang: &Path, env: &Env, store: Option<&Store>) -> Result<Self> {
        let ask = |args: &[&str], depends_on: &Path| {
            let command = Command::new(clang).variables(env.added()).args(args);
            let blame = |tool| ToolchainCause::ClangFails { clang: clang.into(), tool };
            programs::ask(&command, depends_on, store, blame)
        };
        let unrecognised = |printed: &str| {
            Error::of(ToolchainCause::UnrecognisedClang {
                clang: clang.into(),
                printed: printed.into(),
            })
        };

        // The command that clang starts to compile, which has `-cc1`, names the real program.
        let jobs = ask(&["-###", "-x", "c++", "-c", "/dev/null"], clang)?;
        let compile = driver_jobs(&jobs).find(|job| job.iter().any(|arg| arg == "-cc1"));
        let compile = compile.ok_or_else(|| unrecognised(&jobs))?;
        let program = PathBuf::from(&compile[0]);
        let resource_dir = compile.iter().skip_while(|arg| *arg != "-resource-dir").nth(1);

        let about =
            ask(&["--target=amdgcn-amd-amdhsa", "-nogpulib", "--print-supported-cpus"], &program)?;
        let version =
            about.split_once("clang version ").and_then(|(_, rest)| rest.split_whitespace().next());
        let version = version.ok_or_else(|| unrecognised(&about))?;
        let processors = about.lines().map(str::trim).filter(|line| line.starts_with("gfx"));
        Ok(Self {
            resource_dir: resource_dir.ok_or_else(|| unrecognised(&jobs))?.into(),
            major: version.split('.').next().and_then(|major| major.parse().ok()).unwrap_or(0),
            version: version.to_owned(),
            processors: processors.map(str::to_owned).collect(),
            program,
        })
    }
}

/// The commands in the output of `clang -###`, which prints what clang would run and runs nothing.
pub(crate) fn driver_jobs(printed: &str) -> impl Iterator<Item = Vec<String>> {
    printed.lines().filter(|line| line.starts_with(" \"")).filter_map(shlex::split)
}
