//! Asks clang about itself.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::cache::{Stamp, Step, Store};
use crate::error::{Error, IoContext, Result, ToolchainCause};
use crate::formats::digest::Digest;
use crate::settings::env::Env;
use crate::sys::command::Command;

/// How much of a program we hash. A compiler can be hundreds of megabytes, but the linker put a hash
/// of all of it, the build id, near its start.
const IDENTIFYING_BYTES: u64 = 16 << 10;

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
            let run = || {
                let printed =
                    command.run(|tool| ToolchainCause::ClangFails { clang: clang.into(), tool })?;
                Ok(printed.stdout + &printed.stderr)
            };
            let Some(store) = store else { return run() };
            let stamp = Stamp::of(depends_on).map(Stamp::digest).unwrap_or_default();
            store.text(&Step::new(command.to_string()).input("the compiler", stamp), run)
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

/// A hash of `files` that is the same wherever the same packages are installed.
pub(super) fn identity(files: &[PathBuf], description: &str, store: &Store) -> Result<Digest> {
    let stamps =
        files.iter().map(|file| Ok(Stamp::of(file)?.digest())).collect::<Result<Vec<_>>>()?;
    store.value(&Step::new(description).input("the toolchain", Digest::of_all(stamps)), || {
        let mut bytes = description.as_bytes().to_vec();
        for path in files {
            let file = File::open(path).cannot("read", path)?;
            let metadata = file.metadata().cannot("read", path)?;
            bytes.extend(format!("{} {:?}", metadata.len(), metadata.modified().ok()).bytes());
            file.take(IDENTIFYING_BYTES).read_to_end(&mut bytes).cannot("read", path)?;
        }
        Ok(Digest::of(bytes))
    })
}
