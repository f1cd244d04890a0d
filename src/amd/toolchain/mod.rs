//! The HIP compiler and the folders that belong to it.

pub(crate) mod architectures;
mod gpus;
mod probe;
mod search;
pub(crate) mod syntax;

use std::path::{Path, PathBuf};

use architectures::Processors;
pub use gpus::local_gpus;
#[cfg(feature = "cli")]
pub(crate) use gpus::local_gpus_in;
use probe::Probe;
pub(crate) use probe::driver_jobs;
use search::Search;

use crate::cache::{Store, programs};
use crate::error::{CompileCause, Error, MissingTool, Result, ToolchainCause};
use crate::formats::digest::Digest;
use crate::settings::env::Env;
use crate::sys::command::Command;
use crate::sys::paths;

/// Older versions write typed pointers, which our reader of LLVM IR does not know.
const OLDEST_CLANG: u32 = 15;

/// The LLVM tools that every build needs. They must come from clang's own installation, and AMD's
/// packages have few others.
const REQUIRED_TOOLS: [&str; 2] = ["lld", "llvm-link"];

/// A HIP installation: clang, its LLVM tools, the headers, the runtime and the device libraries.
///
/// ```
/// match hip_build::Toolchain::find() {
///     Ok(hip) => println!("HIP {} with clang {}", hip.hip_version(), hip.clang_version()),
///     Err(error) => println!("{error}"),
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Toolchain {
    clang: PathBuf,
    llvm_bin_dir: PathBuf,
    root: PathBuf,
    include_dir: PathBuf,
    library_dir: PathBuf,
    device_library_dir: PathBuf,
    clang_version: String,
    clang_major: u32,
    hip_version: String,
    flags: Vec<String>,
    archs: Vec<String>,
    origin: String,
    /// What every tool gets on top of this process's environment.
    variables: Vec<(String, String)>,
}

impl Toolchain {
    /// Finds the toolchain that a build would use. An error lists every place tried.
    pub fn find() -> std::result::Result<Self, Error> {
        Self::locate(&Env::snapshot(), None, None)
    }

    /// With a store, the compiler is asked about itself only when it has changed.
    pub(crate) fn locate(
        env: &Env,
        compiler: Option<&Path>,
        store: Option<&Store>,
    ) -> Result<Self> {
        if !cfg!(target_os = "linux") {
            return Err(Error::of(ToolchainCause::UnsupportedHost {
                system: std::env::consts::OS,
            }));
        }
        let search = Search::new(env, Path::new("/"));
        let found = search.installation(compiler)?;
        let probe = Probe::run(&found.clang, env, store)?;
        if probe.major < OLDEST_CLANG {
            return Err(Error::of(ToolchainCause::ClangTooOld {
                clang: found.clang,
                version: probe.version,
                oldest: OLDEST_CLANG,
            }));
        }
        let llvm_bin_dir = tool_folder(&found.clang, &probe)?;
        let device_library_dir = search.device_libraries(&found, &probe.resource_dir)?;
        let has_library = |name: &String| {
            let isa = name.trim_start_matches("gfx");
            device_library_dir.join(format!("oclc_isa_version_{isa}.bc")).exists()
        };
        let include_dir = found.hip_root.join("include");
        let hip_version = search::hip_version(&found.hip_root)?;
        let mut flags = vec![
            format!("--rocm-path={}", found.root.display()),
            format!("--hip-version={hip_version}"),
            format!("--hip-device-lib-path={}", device_library_dir.display()),
        ];
        if found.hip_root != found.root {
            flags.push(format!("--hip-path={}", found.hip_root.display()));
        }
        // clang searches HIP's headers last, so a distribution's copy would shadow them.
        if !paths::is_same(&include_dir, "/usr/include") {
            flags.push(format!("-isystem{}", include_dir.display()));
        }
        Ok(Self {
            library_dir: search::library_dir(&found)?,
            archs: probe.processors.into_iter().filter(has_library).collect(),
            clang: found.clang,
            root: found.root,
            origin: found.origin,
            variables: env.added().to_vec(),
            clang_version: probe.version,
            clang_major: probe.major,
            llvm_bin_dir,
            include_dir,
            device_library_dir,
            hip_version,
            flags,
        })
    }

    /// Whether host code registers a `const` variable that nothing in the device's IR marks.
    pub(crate) fn registers_unmarked_constants(&self) -> bool {
        self.clang_major >= 23
    }

    /// The compiler.
    pub fn clang(&self) -> &Path {
        &self.clang
    }

    /// The flags that a plain call of [`clang`](Self::clang) needs to find this installation.
    pub fn clang_flags(&self) -> &[String] {
        &self.flags
    }

    /// clang's version, such as `17.0.6`.
    pub fn clang_version(&self) -> &str {
        &self.clang_version
    }

    /// HIP's version, such as `6.4.43484`.
    pub fn hip_version(&self) -> &str {
        &self.hip_version
    }

    /// The folder that ROCm is installed under, such as `/opt/rocm` or `/usr`.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder of `lld`, `llvm-link` and the other tools that belong to the compiler.
    pub fn llvm_bin_dir(&self) -> &Path {
        &self.llvm_bin_dir
    }

    /// The folder that holds `hip/hip_runtime.h`.
    pub fn include_dir(&self) -> &Path {
        &self.include_dir
    }

    /// The folder that holds `libamdhip64.so`.
    pub fn library_dir(&self) -> &Path {
        &self.library_dir
    }

    /// The folder that holds `ocml.bc` and the other device libraries.
    pub fn device_library_dir(&self) -> &Path {
        &self.device_library_dir
    }

    /// The processors that both clang and the device libraries know, such as `gfx90a`.
    pub fn supported_archs(&self) -> &[String] {
        &self.archs
    }

    pub(crate) fn architectures(&self) -> Processors<'_> {
        Processors { known: Some(&self.archs), clang_version: &self.clang_version }
    }

    /// In words, what led to this installation and not another.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// A call of any program in the environment that this toolchain was found in.
    pub(crate) fn command(&self, program: impl Into<PathBuf>) -> Command {
        Command::new(program).variables(&self.variables)
    }

    pub(crate) fn set_temporary_folder(&mut self, folder: &Path) {
        self.variables.push(("TMPDIR".to_owned(), paths::text(folder)));
    }

    /// A call of one of LLVM's tools.
    pub(crate) fn tool(&self, name: &str) -> Command {
        self.command(self.llvm_bin_dir.join(name))
    }

    /// A bitcode file as text. Messages call it `shown`.
    pub(crate) fn print_bitcode(&self, file: &Path, shown: &str) -> Result<String> {
        // From a plain input, `llvm-link` would leave out the inline definitions that nothing uses.
        let command = self.tool("llvm-link").args(["-S", "-o", "-", "/dev/null", "--override"]);
        // Until version 17, bitcode may have typed pointers, and would be printed with them.
        let has_typed_pointers = self.clang_major < 17;
        let command = command.path(file).args(has_typed_pointers.then_some("-opaque-pointers"));
        let (file, toolchain) = (shown.to_owned(), self.description());
        Ok(command
            .run(|failure| CompileCause::UnreadableBitcode { file, toolchain, failure })?
            .stdout)
    }

    /// What two crates must share for one to link the other's bitcode.
    pub(crate) fn description(&self) -> String {
        format!("clang {} with HIP {}", self.clang_version, self.hip_version)
    }

    /// Changes when any program or device library is replaced. Headers are tracked one by one.
    pub(crate) fn identity(&self, store: &Store) -> Result<Digest> {
        let tools =
            REQUIRED_TOOLS.iter().chain(&["clang"]).map(|tool| self.llvm_bin_dir.join(tool));
        let mut files: Vec<_> = tools.chain(paths::entries(&self.device_library_dir)).collect();
        files.push(self.clang.clone());
        files.retain(|file| file.is_file());
        programs::identity(&files, &self.description(), store)
    }

    /// What Cargo should watch. It reruns a script only for a newer file, and the files of an
    /// upgraded package keep the times they were built at. So we name folders, whose times do change.
    pub(crate) fn watched_paths(&self) -> [PathBuf; 4] {
        let hip_headers = self.include_dir.join("hip");
        [
            self.clang.clone(),
            self.llvm_bin_dir.clone(),
            self.device_library_dir.clone(),
            hip_headers,
        ]
    }
}

/// The folder with the required tools: that of the real compiler, or else that of the name for it.
fn tool_folder(clang: &Path, probe: &Probe) -> Result<PathBuf> {
    let mut missing = Vec::new();
    for folder in [&*probe.program, clang].into_iter().filter_map(Path::parent) {
        match REQUIRED_TOOLS.into_iter().find(|tool| !folder.join(tool).exists()) {
            Some(tool) => missing.push(MissingTool { folder: folder.to_owned(), tool }),
            None => return Ok(folder.to_owned()),
        }
    }
    let (clang, major) = (clang.to_owned(), probe.major);
    Err(Error::of(ToolchainCause::IncompleteTools { clang, major, missing }))
}
