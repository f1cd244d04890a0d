//! nvcc, the host compiler that it drives, and the folders that belong to it.

pub(crate) mod architectures;
mod search;
pub(crate) mod syntax;

use std::fs;
use std::path::{Path, PathBuf};

pub(crate) use search::{has_driver, is_installed, is_nvcc};

use crate::cache::{Store, programs};
use crate::error::{Error, NvidiaCause, Result};
use crate::formats::digest::Digest;
use crate::settings::env::Env;
use crate::sys::command::Command;
use crate::sys::paths;

/// Older versions cannot be told to give static variables the same names in every compile.
const OLDEST: [u32; 2] = [12, 9];

/// The programs that nvcc starts, or that we do.
const TOOLS: [&str; 5] = ["cicc", "cudafe++", "ptxas", "nvlink", "fatbinary"];
pub(crate) const STATIC_RUNTIME: &str = "libcudart_static.a";

/// A CUDA installation.
#[derive(Clone, Debug)]
pub struct Toolchain {
    /// The path by which nvcc was found. It may be a script that starts the real one.
    pub nvcc: PathBuf,
    /// In words, what led to this nvcc and not another.
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only `doctor` shows it"))]
    pub origin: String,
    /// Such as `13.0.88`.
    pub version: String,
    /// The C++ compiler that preprocesses every source, and compiles its host code.
    pub host_compiler: PathBuf,
    pub include_dir: PathBuf,
    pub library_dir: PathBuf,
    /// The folder of the optimiser, which `nvlink` loads.
    pub(crate) nvvm_dir: PathBuf,
    /// The architectures for which this nvcc can make machine code, such as `sm_90`.
    pub archs: Vec<String>,
    /// Where nvcc looks for the programs that it starts.
    tool_folders: Vec<PathBuf>,
    /// What every tool gets on top of this process's environment.
    variables: Vec<(String, String)>,
}

impl Toolchain {
    /// With a store, nvcc is asked about itself only when it has changed.
    pub(crate) fn locate(
        env: &Env,
        compiler: Option<&Path>,
        store: Option<&Store>,
    ) -> Result<Self> {
        let (nvcc, origin) = search::nvcc(env, compiler)?;
        let host_compiler = search::host_compiler(env)?;
        let ask = |args: &[&str]| {
            let command =
                Command::new(&nvcc).variables(env.added()).arg("-ccbin").path(&host_compiler);
            let blame = |tool| NvidiaCause::NvccFails { nvcc: nvcc.clone(), tool };
            programs::ask(&command.args(args), &nvcc, store, blame)
        };
        // Before the commands that it would run, nvcc prints the variables of its `nvcc.profile`.
        let plan = ask(&["--dryrun", "-x", "cu", "-E", "/dev/null"])?;
        let variable = |name: &str| {
            let start = format!("#$ {name}=");
            plan.lines().rev().find_map(|line| line.strip_prefix(&start)).unwrap_or_default().trim()
        };
        let folders = |name, option: &str| {
            let words = shlex::split(variable(name)).unwrap_or_default();
            Vec::from_iter(words.iter().filter_map(|it| it.strip_prefix(option)).map(PathBuf::from))
        };
        let number = |part: &str| {
            let (_, rest) = plan.split_once(&format!("-D__CUDACC_VER_{part}__="))?;
            rest.split_whitespace().next()?.parse::<u32>().ok()
        };
        let [Some(major), Some(minor), Some(build)] = ["MAJOR", "MINOR", "BUILD"].map(number)
        else {
            return Err(Error::of(NvidiaCause::UnrecognisedNvcc { nvcc, printed: plan }));
        };
        let version = format!("{major}.{minor}.{build}");
        if [major, minor] < OLDEST {
            return Err(Error::of(NvidiaCause::NvccTooOld { nvcc, version, oldest: OLDEST }));
        }
        // A distribution's package puts its files where the system's compiler looks anyway.
        let holding = |file: &str, mut tried: Vec<PathBuf>, system: &[&str]| {
            tried.extend(system.iter().map(PathBuf::from));
            let found = paths::folder_with(file, &tried);
            found.ok_or_else(|| Error::of(NvidiaCause::Incomplete { file: file.into(), tried }))
        };
        let own_folders = ["CICC_PATH", "_HERE_"].map(|name| PathBuf::from(variable(name)));
        let tool_folders: Vec<_> =
            own_folders.into_iter().chain(std::env::split_paths(variable("PATH"))).collect();
        for tool in TOOLS {
            holding(tool, tool_folders.clone(), &[])?;
        }
        let libraries = ["/usr/lib/x86_64-linux-gnu", "/usr/lib64"];
        Ok(Self {
            include_dir: holding("cuda_runtime.h", folders("INCLUDES", "-I"), &["/usr/include"])?,
            library_dir: holding(STATIC_RUNTIME, folders("LIBRARIES", "-L"), &libraries)?,
            nvvm_dir: Path::new(variable("NVVMIR_LIBRARY_DIR")).with_file_name(""),
            archs: ask(&["--list-gpu-code"])?.split_whitespace().map(str::to_owned).collect(),
            variables: env.added().to_vec(),
            nvcc,
            origin,
            version,
            host_compiler,
            tool_folders,
        })
    }

    /// A call of any program in the environment that this toolchain was found in.
    pub(crate) fn command(&self, program: impl Into<PathBuf>) -> Command {
        Command::new(program).variables(&self.variables)
    }

    fn tool_path(&self, name: &str) -> PathBuf {
        paths::folder_with(name, &self.tool_folders).unwrap_or_default().join(name)
    }

    /// A call of one of CUDA's tools.
    pub(crate) fn tool(&self, name: &str) -> Command {
        self.command(self.tool_path(name))
    }

    /// What two crates must share for one to link the other's code.
    pub(crate) fn description(&self) -> String {
        format!("nvcc {}", self.version)
    }

    /// Changes when any program is replaced. Headers are tracked one by one.
    pub(crate) fn identity(&self, store: &Store) -> Result<Digest> {
        let tools = TOOLS.iter().map(|tool| self.tool_path(tool));
        let files: Vec<_> = tools.chain([self.nvcc.clone(), self.host_compiler.clone()]).collect();
        programs::identity(&files, &self.description(), store)
    }

    /// What Cargo should watch. An upgraded package's files keep old times, but their folder does not.
    pub(crate) fn watched_paths(&self) -> [PathBuf; 3] {
        [self.nvcc.clone(), self.host_compiler.clone(), self.tool_path("cicc").with_file_name("")]
    }

    /// The newest version of GCC that this nvcc accepts, and an installed one that it does.
    pub(crate) fn accepted_host_compiler(&self, env: &Env) -> (Option<u32>, Option<String>) {
        let header =
            fs::read_to_string(self.include_dir.join("crt/host_config.h")).unwrap_or_default();
        let limit = header.split_once("gcc versions later than ").map(|(_, rest)| rest);
        let newest = limit.and_then(|rest| rest.split(' ').next()?.parse().ok());
        let mut installed =
            (1..=newest.unwrap_or(0)).rev().filter_map(|it| env.program(&format!("g++-{it}")));
        (newest, installed.next().map(|path| paths::text(&path)))
    }
}
